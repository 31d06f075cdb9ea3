"""`python -m rlcourse.teach.judging [NAME]...`: test the hidden checks."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from rlcourse.errors import CourseError
from rlcourse.teach.judging import catalogue, survivors
from rlcourse.teach.judging.audit import audit
from rlcourse.teach.judging.contest import Contest
from rlcourse.teach.judging.export import generated_examples
from rlcourse.teach.judging.witnesses import witnesses, write_witnesses

SAMPLES = (
    "{name:26} right answers accepted {t[accepted]:3}/{t[right]:<3}  "
    "wrong ones caught {t[caught]:3}/{t[wrong]:<3}  diagnosed {t[diagnosed]:3}  "
    "with a tick {t[ticked]}"
)
MUTANTS = (
    "{name:26} mutants {t[mutants]:5}  caught {t[killed]:5}  equivalent {t[equivalent]:3}  "
    "missed {t[missed]}  caught but with a tick {t[slipped]}"
)
TALLIES = {
    survivors.CAUGHT: ["killed"],
    survivors.TICKED: ["killed", "slipped"],
    survivors.IDENTICAL: ["equivalent"],
    survivors.ALLOWED: ["equivalent"],
    survivors.MISSED: ["missed"],
}


def _chosen(root: Path, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    assignments = catalogue.assignments(root)
    for name in names or assignments:
        if name in assignments:
            yield from ((name, exercise) for exercise in catalogue.exercises(root, name))
        else:
            assignment, checks = catalogue.find(root, name)
            if isinstance(checks, Contest):
                raise CourseError(f"{name} is a contest: try agents on its notebook's scoreboard.")
            yield assignment, name


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--mutants", type=click.IntRange(0), help="Try only this many an exercise; by default, all."
)
@click.option("--survivors", "listed", is_flag=True, help="List each mutant that was not caught.")
@click.option("--write-examples", is_flag=True, help="Only write each assignment's examples.json.")
@click.option(
    "--write-witnesses", "search", is_flag=True, help="Search for witnesses, then write examples."
)
def main(
    names: tuple[str, ...], mutants: int | None, listed: bool, write_examples: bool, search: bool
) -> None:
    """Try the hidden checks on samples and mutants. NAMES are assignments or exercises."""
    try:
        root = catalogue.root_above(Path.cwd())
        chosen = list(_chosen(root, names))
        if search:
            _search(root, chosen)
        if write_examples or search:
            for assignment in dict.fromkeys(assignment for assignment, _ in chosen):
                path, text = generated_examples(root, assignment)
                path.write_text(text, encoding="utf-8")
                click.echo(f"Wrote {path}")
            return
        problems = _try_samples(root, chosen)
        if mutants != 0:
            problems += _try_mutants(root, chosen, mutants, listed)
    except CourseError as error:
        raise click.ClickException(str(error)) from error
    if problems:
        raise click.ClickException("these answers were misjudged.\n\n" + "\n".join(problems))


def _search(root: Path, chosen: list[tuple[str, str]]) -> None:
    for assignment, name in chosen:
        if not catalogue.exercises(root, assignment)[name].recipe:
            click.echo(f"{name:26} has no recipe to draw witnesses from")
            continue
        seeds, escapes = witnesses(root, assignment, name)
        write_witnesses(root, assignment, {name: seeds})
        click.echo(f"{name:26} witnesses {len(seeds):3}  hazards that only they catch {escapes}")


def _try_samples(root: Path, chosen: list[tuple[str, str]]) -> list[str]:
    overall: Counter[str] = Counter()
    problems = []
    for assignment, name in chosen:
        totals, misjudged = audit(root, assignment, name)
        click.echo(SAMPLES.format(name=name, t=totals))
        overall.update(totals)
        problems += misjudged
    click.echo(SAMPLES.format(name="In all", t=overall))
    return problems


def _try_mutants(
    root: Path, chosen: list[tuple[str, str]], most: int | None, listed: bool
) -> list[str]:
    overall: Counter[str] = Counter()
    problems = []
    click.echo()
    for assignment, name in chosen:
        fates = survivors.mutation_audit(root, assignment, name, most)
        totals = Counter(key for fate in fates for key in ["mutants", *TALLIES[fate.outcome]])
        click.echo(MUTANTS.format(name=name, t=totals))
        overall.update(totals)
        for mutant, outcome in fates:
            if listed and outcome != survivors.CAUGHT:
                click.echo(f"    {mutant.change}\n        {outcome}")
            if outcome == survivors.MISSED:
                problems.append(f"{mutant.source}\nThe mutant `{mutant.change}` was {outcome}.\n")
    click.echo(MUTANTS.format(name="In all", t=overall))
    return problems


if __name__ == "__main__":
    main()
