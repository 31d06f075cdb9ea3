"""`python -m rlcourse.teach.judging [ASSIGNMENT]...`: judge the sample answers and print totals."""

from collections import Counter
from pathlib import Path

import click

from rlcourse.errors import CourseError
from rlcourse.teach.judging import catalogue
from rlcourse.teach.judging.audit import audit

LINE = (
    "{name:32} right answers accepted {t[accepted]:3}/{t[right]:<3}  "
    "wrong ones caught {t[caught]:3}/{t[wrong]:<3}  diagnosed {t[diagnosed]:3}"
)


@click.command()
@click.argument("assignments", nargs=-1)
def main(assignments: tuple[str, ...]) -> None:
    """Try the hidden checks of ASSIGNMENTS (all by default) on their sample answers."""
    overall: Counter[str] = Counter()
    problems = []
    try:
        root = catalogue.root_above(Path.cwd())
        known = catalogue.assignments(root)
        for assignment in assignments or known:
            if assignment not in known:
                raise CourseError(f"{assignment} is not one of: {', '.join(known)}.")
            for name in catalogue.exercises(root, assignment):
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
