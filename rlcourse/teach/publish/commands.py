"""The command line of this package. Imports wait until a command runs, to keep --help quick."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rlcourse.teach.publish.outline import Outline

Names = tuple[str, ...]
FOLDER = click.Path(file_okay=False, path_type=Path)
ASSIGNMENTS = click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
THROUGH = click.option(
    "--through", metavar="LECTURE", help="Stop after this lecture, and its row of the start page."
)
NO_ASSIGNMENTS = click.option("--no-assignments", is_flag=True, help="Publish lectures alone.")


@click.command()
@click.argument("directory", type=FOLDER)
def init(directory: Path) -> None:
    """Write a new course folder: lectures, solutions and settings."""
    from rlcourse.teach.publish.init import init

    init(directory)
    click.echo(f"Wrote the course to {directory}. Run `rlcourse lab` there to open it.")


@click.command()
@click.argument("file", metavar="FILE.zip", type=click.Path(dir_okay=False, path_type=Path))
@ASSIGNMENTS
@THROUGH
@NO_ASSIGNMENTS
def bundle(file: Path, assignments: Names, through: str | None, no_assignments: bool) -> None:
    """Write the student edition, which holds no answers.

    Name assignments to publish just those with the lectures.
    """
    from rlcourse.teach.publish.edition import bundle

    outline = _outline(through, assignments, no_assignments)
    bundle(outline, file, _say)
    lectures = (
        f"the lectures up to {Path(outline.lectures[-1]).stem}" if through else "the lectures"
    )
    click.echo(
        f"Wrote {file} with {lectures} and {', '.join(outline.assignments) or 'no assignment'}."
    )


@click.command()
@click.argument("lectures", metavar="[LECTURE]...", nargs=-1)
@THROUGH
@click.option("--to", type=FOLDER, help="Where to write.  [default: slides in the course folder]")
@click.option("--still", is_flag=True, help="Be quick: draw each slider at one setting.")
@click.option("--review", type=FOLDER, help="Measure each slide, and put pictures of them here.")
def slides(
    lectures: Names, through: str | None, to: Path | None, still: bool, review: Path | None
) -> None:
    """Turn each lecture, or those named, into slides that need no network."""
    from rlcourse.teach.publish.review import review_decks
    from rlcourse.teach.publish.slides import write_slides

    outline = _outline(through, no_assignments=True)
    decks = write_slides(outline, to or outline.course.root / "slides", _say, lectures, not still)
    for deck in decks:
        click.echo(f"Wrote {deck}")
    for finding in review_decks(decks, review) if review else ():
        click.echo(finding)


@click.command()
@ASSIGNMENTS
@THROUGH
@NO_ASSIGNMENTS
@click.option("--to", type=FOLDER, help="Where to write.  [default: site in the course folder]")
def site(assignments: Names, through: str | None, no_assignments: bool, to: Path | None) -> None:
    """Build a static website from the student edition, with the API reference.

    Name assignments to publish just those with the lectures.
    """
    from rlcourse.teach.publish.site.build import write_site

    outline = _outline(through, assignments, no_assignments)
    to = to or outline.course.root / "site"
    write_site(outline, to, _say)
    click.echo(f"Wrote the site. Open {to / 'index.html'}")


def _outline(
    through: str | None, assignments: Names = (), no_assignments: bool = False
) -> "Outline":
    from rlcourse.teach.course import Course
    from rlcourse.teach.publish.outline import Outline

    if assignments and no_assignments:
        raise click.UsageError("Name assignments or give --no-assignments, but not both.")
    outline = Outline(Course.find(), through, () if no_assignments else assignments or None)
    for loose_end in outline.loose_ends():
        _say(loose_end)
    return outline


def _say(message: str) -> None:
    click.echo(message, err=True)


@click.command()
@click.argument("assignment")
@click.argument("file", type=click.Path(path_type=Path), metavar="FILE.zip")
@click.option("--trusted", is_flag=True, help="Grade even where code cannot be isolated.")
def gradescope(assignment: str, file: Path, trusted: bool) -> None:
    """Write an autograder for Gradescope."""
    from rlcourse.teach.course import Course
    from rlcourse.teach.publish.gradescope import write_autograder

    write_autograder(Course.find(), assignment, file, trusted=trusted)
    click.echo(f"Wrote {file}. It holds the solutions: upload it to Gradescope and nowhere else.")


@click.command()
@click.argument("directory", type=click.Path(path_type=Path), default="demo")
@click.option("--students", type=click.IntRange(1, 5000), default=30, show_default=True)
def demo(directory: Path, students: int) -> None:
    """Run the whole cycle on a generated class, in DIRECTORY (default: demo)."""
    from rlcourse.teach.publish.demo import demo

    demo(directory, students)


COMMANDS: list[click.Command] = [init, bundle, slides, site, gradescope, demo]
