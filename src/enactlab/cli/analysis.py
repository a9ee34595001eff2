"""The commands that cross-examine an agent: `probe` and `dynamics`."""

from pathlib import Path
from typing import Annotated

import typer

from enactlab.cli.app import AsJson, Jobs, MaybeOut, Overrides, app

Agent = Annotated[Path, typer.Argument(metavar="AGENT", help="An agent file: .json or .ns.")]


@app.command()
def probe(
    agent: Agent,
    study: Annotated[str, typer.Option("--study", metavar="STUDY", help="A study's name, or a TOML file.")],
    out: MaybeOut = None,
    overrides: Overrides = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seed of the test trials.")] = 0,
    as_json: AsJson = False,
    jobs: Jobs = None,
) -> None:
    """Find out how an agent works: its cue, when it commits, and which parts matter."""
    from enactlab.settings import parse_overrides
    from enactlab.studies import probing

    found = probing.probe(agent, study, out, jobs, overrides=parse_overrides(overrides), seed=seed)
    typer.echo(found.json() if as_json else f"{found}\n", nl=False)
    if out:
        typer.echo(f"Report: {out / 'report.html'}", err=True)


@app.command()
def dynamics(
    agent: Agent,
    inputs: Annotated[
        list[float] | None,
        typer.Option("--input", metavar="VALUE", help="A sensor's reading; once a sensor. [default: all 0]"),
    ] = None,
    vary: Annotated[
        tuple[str, float, float] | None,
        typer.Option(
            metavar="NAME FROM TO",
            help="Follow the equilibria along input, input[0], biases[2], weights[0][1] or the like.",
        ),
    ] = None,
    neurons: Annotated[
        tuple[int, int] | None, typer.Option(metavar="A B", help="The plane of the phase portrait.")
    ] = None,
    study: Annotated[
        str | None, typer.Option("--study", metavar="STUDY", help="Lay this study's trials over the figures.")
    ] = None,
    as_json: AsJson = False,
    out: MaybeOut = None,
) -> None:
    """Find a CTRNN's equilibria, limit cycles, basins and bifurcations."""
    from enactlab.studies.dynamics import analyse_dynamics

    found = analyse_dynamics(agent, inputs or None, out, vary=vary, neurons=neurons, study=study)
    typer.echo(found.json() if as_json else f"{found}\n", nl=False)
    if out:
        typer.echo(f"Report: {out / 'report.html'}", err=True)
