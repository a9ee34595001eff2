"""Commands that run studies and handle agents."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from enactlab.cli.app import Jobs, Out, Overrides, app

StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="A study's name, a .toml file, or my_task.py:MyWorld.")]
Agent = Annotated[Path, typer.Argument(help="An agent file.")]
InStudy = Annotated[str, typer.Option("--study", metavar="STUDY", help="A study's name or .toml file.")]
TrialSeed = Annotated[int, typer.Option(min=0, metavar="N", help="Seed of random trials and of noise.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The first seed.")]
Seeds = Annotated[int, typer.Option(metavar="K", help="How many seeds to run.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the seeds on this Dask cluster.")]


@contextmanager
def resumable(*command: object) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        again = shlex.join(["enactlab", *map(str, command)])
        print(f"Interrupted. Finished work is saved. To carry on, run: {again}", file=sys.stderr)
        raise


def _print(done: Any) -> None:
    """A run, a sweep or a ledger."""
    print(done)
    print(f"Report: {done.report}")


@app.command("list")
def list_studies() -> None:
    """List the studies."""
    from enactlab.studies.catalogue import STUDIES

    for name, (_, summary) in STUDIES.items():
        print(f"{name:<28}{summary}")


@app.command()
def init(study: StudyName, file: Annotated[Path | None, typer.Argument(help="[default: STUDY.toml]")] = None) -> None:
    """Write a study's settings as a commented TOML file to edit."""
    from enactlab.runs import run as runs

    print(runs.init(study, file))


@app.command()
def run(
    study: StudyName,
    out: Out,
    seed: Seed = 1,
    seeds: Seeds = 1,
    overrides: Overrides = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run a study into a new folder, and write its report."""
    from enactlab.runs import run as runs
    from enactlab.runs.schedule import cluster
    from enactlab.settings import parse_overrides

    changes = parse_overrides(overrides)
    with resumable("resume", out), cluster(scheduler) as executor:
        _print(runs.run(study, out, seed=seed, seeds=seeds, overrides=changes, jobs=jobs, executor=executor))


@app.command()
def sweep(
    study: StudyName,
    out: Out,
    vary: Annotated[list[str], typer.Option(metavar="KEY=A,B", help="A setting and its values. May be repeated.")],
    seed: Seed = 1,
    seeds: Seeds = 10,
    overrides: Overrides = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run every combination of some settings across seeds, and compare them."""
    from enactlab.runs import sweeps
    from enactlab.runs.schedule import cluster
    from enactlab.settings import parse_overrides

    values, changes = sweeps.parse_vary(vary), parse_overrides(overrides)
    with resumable("resume", out), cluster(scheduler) as executor:
        _print(
            sweeps.sweep(study, out, values, seed=seed, seeds=seeds, overrides=changes, jobs=jobs, executor=executor)
        )


@app.command()
def resume(folder: Folder, jobs: Jobs = None, scheduler: Scheduler = None) -> None:
    """Finish a run, sweep or ledger that was stopped. If it has its own code, this runs that code."""
    from enactlab.runs import reopening
    from enactlab.runs.schedule import cluster

    with resumable("resume", folder), cluster(scheduler) as executor:
        _print(reopening.resume(folder, jobs=jobs, executor=executor))


@app.command()
def report(folder: Folder, jobs: Jobs = None) -> None:
    """Write a run's report again. No code from the folder is run."""
    from enactlab.runs import reopening

    print(reopening.write_report(folder, jobs=jobs))


@app.command()
def evaluate(
    agent: Agent,
    study: InStudy,
    trials: Annotated[Path | None, typer.Option(metavar="FILE", help="A table with one trial a row.")] = None,
    overrides: Overrides = None,
    exact: Annotated[bool, typer.Option("--exact", help="Use float64.")] = False,
    check_step: Annotated[
        bool, typer.Option("--check-step", help="Also run at a tenth of the step. Implies --exact.")
    ] = False,
    seed: TrialSeed = 0,
    jobs: Jobs = None,
) -> None:
    """Test an agent, and print one CSV row a trial."""
    from enactlab.formats.tables import to_csv
    from enactlab.runs import evaluate as runs
    from enactlab.settings import parse_overrides

    changes = parse_overrides(overrides)
    table = runs.evaluate(
        agent, study, trials, overrides=changes, exact=exact, check_step=check_step, seed=seed, jobs=jobs
    )
    sys.stdout.write(to_csv(table))
    if check_step:
        print(table.attrs["step_check"], file=sys.stderr)


@app.command()
def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A .json or .ns agent, or a .csv of gene rows.")],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="A .json or .ns file.")],
    row: Annotated[int | None, typer.Option(metavar="N", help="The row of a .csv, counting from 0.")] = None,
    sensors: Annotated[int | None, typer.Option(metavar="N", help="Rays of a .ns circuit. [default: 7]")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace OUT if it exists.")] = False,
) -> None:
    """Convert an agent between file formats."""
    from enactlab.formats import agents

    agents.convert(source, target, row=row, sensors=sensors, overwrite=overwrite)


@app.command()
def check(study: StudyName, overrides: Overrides = None) -> None:
    """Test your own world or brain for faults. Exits 1 if it finds one."""
    from enactlab.runs import checking
    from enactlab.settings import parse_overrides

    print(checked := checking.check(study, overrides=parse_overrides(overrides)))
    raise typer.Exit(0 if checked.passed else 1)


@app.command()
def replay(
    agent: Agent,
    study: InStudy,
    out: Annotated[Path, typer.Option("--out", metavar="FILE.gif", help="A new GIF file.")],
    trial: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="As in shape=diamond. [default: random]")
    ] = None,
    overrides: Overrides = None,
    seed: TrialSeed = 0,
) -> None:
    """Save one trial of an agent as an animated GIF."""
    from enactlab.settings import parse_overrides
    from enactlab.studies import replaying

    scene = replaying.replay(agent, study, parse_overrides(trial), overrides=parse_overrides(overrides), seed=seed)
    scene.save_gif(out, overwrite=False)


@app.command()
def reproduce(
    out: Out,
    paper: Annotated[
        str | None, typer.Argument(help="iguana, crossing, habits, self-other or schemas. [default: all]")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only try the machinery, on runs too short to judge.")] = False,
    jobs: Jobs = None,
) -> None:
    """Test the papers' claims on fresh seeds. Run it again to carry on."""
    from enactlab.runs import ledger

    with resumable("resume", out):
        _print(ledger.reproduce(paper, out, jobs=jobs, quick=quick))
