"""The command line of this package. Imports wait until a command runs, to keep --help quick."""

from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("directory", type=FOLDER)
def init(directory: Path) -> None:
    """Write a new course folder: lectures, solutions and settings."""
    from rlcourse.teach.publish.init import init

    init(directory)
    click.echo(f"Wrote the course to {directory}. Run `rlcourse lab` there to open it.")


@click.command()
@click.argument("file", metavar="FILE.zip", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
def bundle(file: Path, assignments: tuple[str, ...]) -> None:
    """Write the student edition, which holds no answers.

    It has every lecture, and the assignments named (by default, all).
    """
    from rlcourse.teach.course import Course
    from rlcourse.teach.publish.edition import bundle

    included = bundle(Course.find(), file, assignments)
    click.echo(f"Wrote {file} with the lectures and {', '.join(included) or 'no assignment'}.")


@click.command()
@click.option("--to", type=FOLDER, help="Where to write.  [default: slides in the course folder]")
def slides(to: Path | None) -> None:
    """Turn each lecture into slides that need no network."""
    from rlcourse.home import course_folder
    from rlcourse.teach.publish.slides import write_slides

    root = course_folder()
    for deck in write_slides(root / "lectures", to or root / "slides"):
        click.echo(f"Wrote {deck}")


@click.command()
@click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
@click.option("--to", type=FOLDER, help="Where to write.  [default: site in the course folder]")
def site(assignments: tuple[str, ...], to: Path | None) -> None:
    """Build a static website from the student edition.

    It has every lecture, the API reference, and the assignments named (by default, all).
    """
    from rlcourse.teach.course import Course
    from rlcourse.teach.publish.site import write_site

    course = Course.find()
    to = to or course.root / "site"
    for warning in write_site(course, to, assignments):
        click.echo(warning, err=True)
    click.echo(f"Wrote the site. Open {to / 'index.html'}")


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
