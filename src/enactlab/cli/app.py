"""The Typer application and the options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from enactlab._version import __version__

app = typer.Typer(
    help="Evolve or grow a tiny agent in a tiny world, then find out how it works.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # importing Rich would double the time that --help takes
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"enactlab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder for the results and report.html.")]
MaybeOut = Annotated[Path | None, typer.Option(metavar="DIR", help="Also write a report to this folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. [default: all]")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in world.dt=0.05.")
]
