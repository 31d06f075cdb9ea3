"""`python -m rlcourse.teach.judging [NAME]...`: judge the sample answers and print totals."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from rlcourse.errors import CourseError
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.audit import audit

LINE = (
    "{name:32} right answers accepted {t[accepted]:3}/{t[right]:<3}  "
    "wrong ones caught {t[caught]:3}/{t[wrong]:<3}  diagnosed {t[diagnosed]:3}"
)


def _chosen(root: Path, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    assignments = catalogue.assignments(root)
    for name in names or assignments:
        if name in assignments:
            yield from ((name, exercise) for exercise in catalogue.exercises(root, name))
        else:
            yield catalogue.find(root, name)[0], name


@click.command()
@click.argument("names", nargs=-1)
def main(names: tuple[str, ...]) -> None:
    """Try the hidden checks on their sample answers. NAMES are assignments or exercises."""
    overall: Counter[str] = Counter()
    problems = []
    try:
        root = catalogue.root_above(Path.cwd())
        for assignment, name in _chosen(root, names):
            totals, misjudged = audit(root, assignment, name)
            click.echo(LINE.format(name=name, t=totals))
            overall.update(totals)
            problems += misjudged
    except CourseError as error:
        raise click.ClickException(str(error)) from error
    share = overall["diagnosed"] / max(overall["wrong"], 1)
    click.echo(LINE.format(name="In all", t=overall) + f" ({share:.0%})")
    if problems:
        raise click.ClickException("these answers were misjudged.\n\n" + "\n".join(problems))


if __name__ == "__main__":
    main()
