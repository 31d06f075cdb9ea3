"""The command line of this package. Imports wait until a command runs, to keep --help quick."""

import click

COMMANDS: list[click.Command] = []
