"""The `rlcourse` command."""

from typing import Any

import click

from rlcourse.errors import CourseError
from rlcourse.teach.grading import commands as grading
from rlcourse.teach.publish import commands as publish
from rlcourse.teach.term import commands as term


class Commands(click.Group):
    """Prints a CourseError as a plain message."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CourseError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, commands=[*publish.COMMANDS, *grading.COMMANDS, *term.COMMANDS])
def main() -> None:
    """A reinforcement-learning course in Jupyter. Run these commands in a course folder."""
