"""The `rlcourse` command. Imports wait until a command runs, to keep --help quick."""

import atexit
import gc
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from rlcourse.errors import CourseError
from rlcourse.home import START_PAGE, course_folder, is_instructors

CAN_TEACH = find_spec("rlcourse.teach") is not None  # The student edition leaves it out.


class Commands(click.Group):
    """Prints a CourseError, a full disk or a refused file as a plain message."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CourseError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # Click ends quietly.
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{place}") from error


@click.group(cls=Commands)
@click.version_option(package_name="rlcourse", prog_name="rlcourse")
def main() -> None:
    """A reinforcement-learning course in Jupyter. Run these commands in a course folder."""
    # jsonschema, which reads notebooks, would load this optional parser of web addresses.
    # No notebook needs it, and it builds its grammars on import, the slowest step of a start-up.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Imports make many objects that live to the end. Do not keep searching them for garbage.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Open the course in JupyterLab.

    OPTIONS go to JupyterLab, for example --no-browser or --port=8900.
    """
    from rlcourse.lab import launch

    root = course_folder()
    if CAN_TEACH and is_instructors(root):
        from rlcourse.teach.publish.edition import add_working_copies

        for problem in add_working_copies(root):
            click.echo(problem, err=True)
    launch(root, f"/lab/tree/{START_PAGE}", options)


@main.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def check(notebook: Path) -> None:
    """Run an assignment's visible tests as the grader would.

    Exits with status 1 if any of them fails.
    """
    from rlcourse.checks.notebook import check_notebook

    sys.exit(0 if check_notebook(notebook) else 1)


@main.command()
@click.argument("file", metavar="[FILE.zip]", required=False, type=click.Path(True, path_type=Path))
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to update, or to start.  [default: the course folder that you are in]",
)
def update(file: Path | None, folder: Path | None) -> None:
    """Take newer material, and keep your own work.

    A student names the newer edition. An instructor names no file, and gets the course that came
    with the installed version. Each file that changes is first copied to updates/.
    """
    from rlcourse.update.edition import take_edition

    root = folder or course_folder()
    try:
        if file:
            click.echo(take_edition(root, file))
        elif CAN_TEACH and is_instructors(root):
            from rlcourse.teach.publish.refresh import take_installed

            click.echo(take_installed(root))
        else:
            raise CourseError(
                "Name the zip that your instructor gave you: rlcourse update FILE.zip"
            )
    except OSError as error:
        raise CourseError(
            f"The update stopped: {error}. None of your work is lost. Mend that, and run it again."
        ) from error


if CAN_TEACH:
    from rlcourse.teach.grading import commands as grading
    from rlcourse.teach.publish import commands as publish
    from rlcourse.teach.term import commands as term

    for command in (*publish.COMMANDS, *grading.COMMANDS, *term.COMMANDS):
        main.add_command(command)
