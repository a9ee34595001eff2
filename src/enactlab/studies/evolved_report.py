"""The sections that the report of every evolved agent has."""

import contextlib
from typing import TYPE_CHECKING

import numpy as np

from enactlab.analysis.stats import Estimate, mean_of
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain, simulate
from enactlab.errors import EnactlabError
from enactlab.report import any_world
from enactlab.report.circuit import circuit_diagram, neuron_traces, roles
from enactlab.report.evolution import intervals, learning_curve, score_histogram
from enactlab.report.page import Page
from enactlab.studies.base import SeedRun, best_of
from enactlab.studies.probing import add_main_findings
from enactlab.studies.replaying import scenes

if TYPE_CHECKING:
    from enactlab.studies.evolved import Evolved


def stored_trials(run: SeedRun) -> dict[str, np.ndarray]:
    """The columns and outcomes of a seed's test trials."""
    return {name.removeprefix("test."): run.data[name] for name in run.data if name.startswith("test.")}


def _held_out(run: SeedRun) -> Estimate:
    return Estimate(run.metrics["held_out"], run.metrics["held_out_low"], run.metrics["held_out_high"], 0)


def _add_summary(page: Page, runs: list[SeedRun]) -> SeedRun:
    best = best_of(runs, "held_out")
    metrics, held_out = best.metrics, _held_out(best)
    tiles = [
        ("Held-out score", held_out.value, f"95% interval {held_out.low:.4f} to {held_out.high:.4f}"),
        (
            "At a tenth of the step",
            metrics["held_out_fine"],
            "check passed" if metrics["step_check_passed"] else "check FAILED",
        ),
        ("Generations", metrics["generations"], f"restarts: {metrics['restarts']}"),
    ]
    if len(runs) > 1:
        mean = mean_of([run.metrics["held_out"] for run in runs])
        tiles.append((f"Mean of {len(runs)} seeds", mean.value, f"95% interval {mean.low:.4f} to {mean.high:.4f}"))
    page.tiles(tiles)
    page.text(
        f"The champion was chosen on validation trials, then scored in float64 on {len(best.data['test.score']):,} "
        "trials that played no part in the search."
        + f" This page shows seed {best.seed}, which had the best validation score."
        * (len(runs) > 1)
    )
    return best


def _add_search(page: Page, runs: list[SeedRun], best: SeedRun) -> None:
    if len(history := best.data["history"]):
        page.heading("Search")
        others = [run.data["history"] for run in runs[:50] if run is not best]
        caption = "Training trials are drawn afresh in each generation; validation trials stay the same."
        page.figure("learning-curve", learning_curve(history, *others), caption)
    if len(runs) > 1:
        scores = {f"seed {run.seed}": _held_out(run) for run in runs}
        page.figure("seeds", intervals(scores, "held-out score"), "Each seed's champion, with its 95% interval.")


def _add_circuit(page: Page, agent: Brain | None) -> None:
    if not isinstance(agent, CTRNN):
        return
    page.heading("Circuit")
    page.figure("circuit", circuit_diagram(agent), "Blue connections excite and red ones inhibit; wider is stronger.")
    rows = zip(roles(agent), agent.taus, agent.biases, agent.gains, strict=True)
    page.table(
        {"neuron": i, "role": role, "time constant": tau, "bias": bias, "gain": gain}
        for i, (role, tau, bias, gain) in enumerate(rows)
    )


def add_stored(page: Page, runs: list[SeedRun]) -> None:
    """What can be shown without running a trial."""
    if "held_out" not in runs[0].metrics:
        return
    best = _add_summary(page, runs)
    page.figure("scores", score_histogram(best.data["test.score"]), "The champion's score in each test trial.")
    _add_search(page, runs, best)
    with contextlib.suppress(EnactlabError):  # a brain of the author's own can't be read without their code
        _add_circuit(page, best.agent)


def add_sections(page: Page, study: "Evolved", runs: list[SeedRun], jobs: int) -> None:
    best = _add_summary(page, runs)
    agent = best.brain
    study.show_behaviour(page, best, jobs)
    add_main_findings(page, study, agent, jobs)
    _add_circuit(page, agent)
    _add_search(page, runs, best)


def add_any_behaviour(page: Page, study: "Evolved", run: SeedRun, jobs: int) -> None:
    world, agent = study.world, run.brain
    page.heading("Behaviour")
    shown = scenes(world, agent, 4, jobs)
    blank = " The world has no `picture`, so only the bars move." * (not shown[0].shapes)
    page.replay(shown, f"Four random trials. Bars for the ports span each one's own range.{blank}")
    record = simulate(world, agent, 12, record=True, every=-(-world.steps // 300), jobs=jobs).record
    if any_world.numbers_of(record):
        page.figure("state", any_world.state_traces(record), "The world's state in twelve random trials.")
    if isinstance(agent, CTRNN):
        page.figure("neurons", neuron_traces(record, agent, ["trial 0", "trial 1"]), "Sensors and neuron outputs.")
    page.figure("scores", score_histogram(run.data["test.score"]), "The champion's score in each test trial.")
