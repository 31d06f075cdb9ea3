"""The command line of this package. Imports wait until a command runs, to keep --help quick."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rlcourse.teach.course import Course

PATH = click.Path(path_type=Path)
ROSTER = click.option("--roster", type=PATH, help="The Canvas or Moodle sheet, for names and ids.")


def _course() -> "Course":
    from rlcourse.teach.course import Course

    return Course.find()


def _list(title: str, lines: Iterable[str]) -> None:
    from rlcourse.teach.grading.summary import printable

    for n, line in enumerate(map(printable, lines)):
        click.echo(f"  {line}" if n else f"{title}:\n  {line}")


def _grouped(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """Each remark once, with everyone whom it is about."""
    students = defaultdict(list)
    for student, remark in remarks:
        students[remark].append(student)
    return [f"{'; '.join(names)}: {remark}" for remark, names in students.items()]


@click.command()
@click.argument("assignment")
@click.argument("path", type=PATH)
@ROSTER
@click.option("--student", metavar="ID", help="All of PATH is this student's latest work.")
@click.option("--force", is_flag=True, help="Grade this download even if it seems older.")
def collect(
    assignment: str, path: Path, roster: Path | None, student: str | None, force: bool
) -> None:
    """Sort an LMS download, or a folder, into submitted/."""
    from rlcourse.teach.term.collect import collect

    done = collect(_course(), assignment, path, roster=roster, student=student, force=force)
    click.echo(
        f"Read a {done.layout} download: {len(done.new)} new, {len(done.updated)} updated, "
        f"{len(done.unchanged)} unchanged."
    )
    _list("Notes", done.notes)
    _list("Not placed (collect such a file by itself, with --student ID)", done.unplaced)


@click.command()
@click.argument("assignment")
@click.argument("when", nargs=-1, required=True)
@click.option("--student", metavar="ID", help="Extend it for this student alone.")
@ROSTER
def due(assignment: str, when: tuple[str, ...], student: str | None, roster: Path | None) -> None:
    """Set a due date, such as "2027-02-01 23:59"."""
    from rlcourse.teach.term.lateness import set_due

    click.echo(set_due(_course(), assignment, " ".join(when), student, roster))


@click.command()
@click.argument("assignment")
@click.option("--zip", "to_zip", type=PATH, help="Also zip the pages, named for upload to the LMS.")
def feedback(assignment: str, to_zip: Path | None) -> None:
    """Write each student's feedback page."""
    from rlcourse.teach.term.feedback import feedback

    course = _course()
    statuses = Counter(feedback(course, assignment, to_zip).values())
    click.echo(
        f"Wrote {statuses.total()} pages to {course.coursedir.feedback_directory}/"
        f"{f' and {to_zip}' if to_zip else ''}: "
        f"{', '.join(f'{n} {status}' for status, n in statuses.most_common())}."
    )


@click.command()
@click.argument("assignment")
@click.option("--to", type=PATH, required=True, metavar="FILE.csv", help="The file to write.")
@click.option("--template", type=PATH, metavar="LMS.csv", help="A Canvas or Moodle sheet to fill.")
@click.option("--column", metavar="TITLE", help="The template's column, if that is not clear.")
def export(assignment: str, to: Path, template: Path | None, column: str | None) -> None:
    """Write the grades as a CSV file, less late penalties."""
    from rlcourse.teach.term.export import export

    done = export(_course(), assignment, to, template=template, column=column)
    click.echo(f"Wrote {done.written} grades to {to}{f', {done.target}' if done.target else ''}.")
    _list(f"No grade was written for {len(done.empty)}", _grouped(done.empty))
    _list("Notes", _grouped(done.notes))


@click.command()
@click.argument("assignment")
def report(assignment: str) -> None:
    """Write one page about how the class did."""
    from rlcourse.teach.term.report import report

    click.echo(f"Wrote {report(_course(), assignment)}")


COMMANDS: list[click.Command] = [collect, due, feedback, export, report]
