"""`python -m benchmarks [NAME] [--no-peers] [--json]`."""

import importlib
import json
import pkgutil
from pathlib import Path

import click

NAMES = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name[0] != "_"]


@click.command()
@click.argument("name", required=False, type=click.Choice(NAMES), metavar="[NAME]")
@click.option("--peers/--no-peers", default=True, help="Also time the tools we compare with.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(name: str | None, peers: bool, as_json: bool) -> None:
    """Run one benchmark, or all. Close other programs first."""
    results = {}
    for each in [name] if name else NAMES:
        module = importlib.import_module(f"benchmarks.{each}")
        try:
            results[each] = module.measure(peers)
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f'{error.name} is missing: pip install -e ".[peers]", or pass --no-peers'
            ) from error
        if not as_json:
            click.secho(f"{each}: {str(module.__doc__).splitlines()[0]}", bold=True)
            for key, value in results[each].items():
                shown = (
                    f"{value:,.{3 if abs(value) < 100 else 0}f}" if type(value) is float else value
                )
                click.echo(f"  {key:<48} {shown}")
    if as_json:
        click.echo(json.dumps(results[name] if name else results))


main.epilog = "NAME is one of: " + ", ".join(NAMES)

if __name__ == "__main__":
    main()
