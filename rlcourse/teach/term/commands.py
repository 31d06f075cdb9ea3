"""The command line of this package. Imports wait until a command runs, to keep --help quick."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rlcourse.teach.course import Course

PATH = click.Path(path_type=Path)
ROSTER = click.option("--roster", type=PATH, metavar="SHEET", help="The LMS's grade sheet.")


def _course() -> "Course":
    from rlcourse.teach.course import Course

    return Course.find()


def _list(title: str, lines: Iterable[str]) -> None:
    from rlcourse.teach.grading.summary import printable

    for n, line in enumerate(map(printable, lines)):
        click.echo(f"  {line}" if n else f"{title}:\n  {line}")


def _grouped(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """Each remark once, with everyone whom it is about."""
    students: dict[str, dict[str, None]] = defaultdict(dict)
    for student, remark in remarks:
        students[remark][student] = None
    return [
        f"{'; '.join(names)}: {remark}".removeprefix(": ") for remark, names in students.items()
    ]


@click.command()
@click.argument("assignment")
@click.argument("path", type=PATH, required=False)
@ROSTER
@click.option("--groups", type=PATH, metavar="SHEET", help="A sheet of students and their groups.")
@click.option("--times", type=PATH, metavar="SHEET", help="A sheet of hand-in times or due dates.")
@click.option("--student", metavar="ID", help="All of PATH is this student's work to grade.")
@click.option("--date", metavar="WHEN", help='When that was handed in, as "2027-02-01 23:59".')
@click.option("--force", is_flag=True, help="Grade this download even if it seems older.")
def collect(assignment: str, path: Path | None, **options: Any) -> None:
    """Sort an LMS download, or a folder, into submitted/.

    Without a PATH, it takes in the sheets alone.
    """
    from rlcourse.teach.term.collect import collect

    done = collect(_course(), assignment, path, **options)
    counts = f"{len(done.new)} new, {len(done.updated)} updated, {len(done.unchanged)} unchanged"
    click.echo(f"Read a {done.layout} download: {counts}." if path else "Updated the gradebook.")
    if done.groups:
        click.echo(f"{done.groups} group(s) will each be graded once, for all of their members.")
    _list("Notes", _grouped(done.notes))
    _list("Not placed (collect such a file by itself, with --student ID)", done.unplaced)
    _list(
        "Kept, but not graded, since nothing shows which attempt is newer (collect the LMS's own "
        "zip; or, if this download is the latest, add --force)",
        done.undecided,
    )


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
    from rlcourse.teach.term.feedback_zip import pack

    course = _course()
    written = feedback(course, assignment)
    by_hand = pack(course, assignment, list(written), to_zip) if to_zip else []
    statuses = Counter(written.values())
    click.echo(
        f"Wrote {statuses.total()} pages to {course.coursedir.feedback_directory}/"
        f"{f' and {to_zip}' if to_zip else ''}: "
        f"{', '.join(f'{n} {status}' for status, n in statuses.most_common())}."
    )
    _list("The LMS will not match these pages", _grouped(by_hand))


@click.command()
@click.argument("assignment")
@click.option("--to", type=PATH, required=True, metavar="FILE.csv", help="The file to write.")
@click.option("--template", type=PATH, metavar="LMS.csv", help="The LMS's grade sheet, to fill.")
@click.option("--column", metavar="TITLE", help="The template's column, if that is not clear.")
def export(assignment: str, to: Path, template: Path | None, column: str | None) -> None:
    """Write the grades as a CSV file, less late penalties."""
    from rlcourse.teach.term.export import export

    done = export(_course(), assignment, to, template=template, column=column)
    click.echo(f"Wrote {done.written} grades to {to}{f', {done.target}' if done.target else ''}.")
    _list(f"No grade was written for {len(done.empty)}", _grouped(done.empty))
    _list("Notes", _grouped(done.notes))
    if done.next_step:
        click.echo(done.next_step)


@click.command()
@click.argument("assignment")
def report(assignment: str) -> None:
    """Write one page about how the class did."""
    from rlcourse.teach.term.report import report

    click.echo(f"Wrote {report(_course(), assignment)}")


COMMANDS: list[click.Command] = [collect, due, feedback, export, report]
