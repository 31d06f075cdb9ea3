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
@click.option("--changed", is_flag=True, help="Only where marks or comments have changed since.")
def feedback(assignment: str, to_zip: Path | None, changed: bool) -> None:
    """Write each student's feedback page."""
    from rlcourse.teach.term.feedback import PAGE, ZIP, changed_since, feedback
    from rlcourse.teach.term.feedback_zip import pack

    course, only = _course(), None
    assignment = course.assignment(assignment)
    if changed:
        changes = changed_since(course, assignment, ZIP if to_zip else PAGE)
        since = f"since feedback was last {'zipped' if to_zip else 'written'}"
        if not changes:
            click.echo(f"No mark or comment has changed {since}, so nothing was written.")
            return
        _list(f"Changed {since}", (f"{student}: {how}" for student, how in changes.items()))
        only = list(changes)
    written = feedback(course, assignment, only)
    by_hand = pack(course, assignment, list(written), to_zip) if to_zip else []
    statuses = Counter(written.values())
    click.echo(
        f"Wrote {statuses.total()} pages to {course.coursedir.feedback_directory}/"
        f"{f' and {to_zip}' if to_zip else ''}: "
        f"{', '.join(f'{n} {status}' for status, n in statuses.most_common())}."
    )
    _list("The LMS will not match these pages", _grouped(by_hand))


@click.command()
@click.argument("assignment", required=False)
@click.option("--to", type=PATH, required=True, metavar="FILE.csv", help="The file to write.")
@click.option("--template", type=PATH, metavar="LMS.csv", help="The LMS's grade sheet, to fill.")
@click.option("--column", metavar="TITLE", help="The template's column, if that is not clear.")
def export(assignment: str | None, to: Path, template: Path | None, column: str | None) -> None:
    """Write the grades as a CSV file, less late penalties.

    With no ASSIGNMENT, it writes the whole term: one row a student, with a total.
    """
    from rlcourse.teach.term.export import export
    from rlcourse.teach.term.term_sheet import export_term

    if assignment:
        done = export(_course(), assignment, to, template=template, column=column)
    elif template or column:
        raise click.UsageError("An LMS's sheet is filled for one assignment. Name it.")
    else:
        done = export_term(_course(), to)
    click.echo(f"Wrote {done.written} grades to {to}{f', {done.target}' if done.target else ''}.")
    _list(f"No grade was written for {len(done.empty)}", _grouped(done.empty))
    _list("Notes", _grouped(done.notes))
    if done.next_step:
        click.echo(done.next_step)


@click.command()
@click.argument("assignment")
def report(assignment: str) -> None:
    """Write one page about how the class did."""
    from rlcourse.teach.term.ranking import for_students
    from rlcourse.teach.term.report import report

    course = _course()
    click.echo(f"Wrote {report(course, assignment)}")
    if (ranking := for_students(course, course.assignment(assignment))).exists():
        click.echo(f"Wrote {ranking}, which names nobody.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("assignment")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
@click.option("--sheets", metavar="ANN,BO", help="Deal the unmarked answers to these markers.")
@click.option("--merge", is_flag=True, help="Take in the sheets, or folders of them, that follow.")
@click.option("--force", is_flag=True, help="Deal again what is out; let a merged sheet overrule.")
def mark(
    assignment: str, options: tuple[str, ...], sheets: str | None, merge: bool, force: bool
) -> None:
    """Open the page for marking written answers.

    OPTIONS go to JupyterLab, for example --no-browser or --port=8900.
    """
    if (merge and (sheets is not None or not options)) or (sheets is not None and options):
        raise click.UsageError("Give either --sheets ANN,BO or --merge SHEET.csv ...")
    if merge:
        _merge(assignment, [Path(name) for name in options], force)
    elif sheets is not None:
        from rlcourse.teach.term.marking.sheets import deal

        sizes = deal(_course(), assignment, [name.strip() for name in sheets.split(",")], force)
        title = "Send each marker their sheet, and the .html page of the same name"
        _list(title, (f"{path}: {size} answer(s)" for path, size in sizes.items()))
        click.echo(f"When they come back: `rlcourse mark {assignment} --merge SHEET.csv ...`.")
    else:
        from rlcourse.teach.term.marking.opening import open_page

        open_page(_course(), assignment, options)


def _merge(assignment: str, paths: list[Path], force: bool) -> None:
    from rlcourse.teach.term.marking.sheets import merge

    done = merge(_course(), assignment, paths, force)
    click.echo(f"Saved {done.saved} answer(s); {done.same} unchanged, {done.blank} left blank.")
    _list("Conflicts, not saved (--force overrules the gradebook's mark)", done.conflicts)
    _list("Not understood, and not saved", done.refused)
    if done.conflicts or done.refused:
        raise SystemExit(1)


COMMANDS: list[click.Command] = [collect, due, mark, feedback, export, report]
