"""The behaviour sections of a report on perceptual crossing."""

import math

import numpy as np

from enactlab.analysis.contacts import BOUT_GAP, contacts
from enactlab.analysis.playback import double_tv
from enactlab.analysis.stats import mean_of
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain, Columns, simulate
from enactlab.report import crossing
from enactlab.report.circuit import neuron_traces
from enactlab.report.page import Page
from enactlab.studies.base import SeedRun
from enactlab.studies.evolved_report import stored_trials
from enactlab.studies.replaying import scenes
from enactlab.worlds.crossing import Crossing, ShadowSeeking, SmoothCrossing

_INPUTS = {"normal": False, "swapped": True}
_RANKS = {"A typical start (the median)": 0.5, "A hard start (the 5th percentile)": 0.05, "The worst test start": 0.0}


def _rows(trials: Columns, chosen: np.ndarray | slice) -> Columns:
    return {name: column[chosen] for name, column in trials.items()}


def _add_scores(page: Page, world: Crossing, run: SeedRun, jobs: int) -> None:
    rows, metrics = [], run.metrics
    for name in _INPUTS:
        # The inputs that the study itself has are those of the metrics without a suffix.
        row = {"inputs": name, "held-out score": metrics.get(f"held_out_{name}", metrics["held_out"])}
        if not isinstance(world, SmoothCrossing):
            row["Froese and Di Paolo (2010)"] = "0.80" if isinstance(world, ShadowSeeking) else "0.87"
        row["time in mutual crossing"] = metrics.get(f"mutual_crossing_{name}", metrics["mutual_crossing"])
        rows.append(row)
    caption = f"Mutual crossing is a bout of contacts with the partner less than {BOUT_GAP:g} time units apart."
    page.table(rows, caption)

    side = max(10, min(140, math.isqrt(320_000_000 // world.steps)))
    maps = {
        f"{name} inputs": simulate(world.replace(swapped=swapped), run.brain, world.grid(side), jobs=jobs)
        for name, swapped in _INPUTS.items()
    }
    page.figure("starts", crossing.start_maps(maps), f"The score at {side} × {side} pairs of starts.")


def _add_examples(page: Page, world: Crossing, run: SeedRun, shown: Columns, jobs: int) -> None:
    agent = run.brain
    page.heading("Behaviour")
    caption = (
        "Up is blue and down red. Open circles are their shadows, bars their static objects, and a glow is a touch."
    )
    page.replay(scenes(world, agent, shown, jobs), caption)
    names = ["position", "touching", *(["sensors", "outputs"] if isinstance(agent, CTRNN) else [])]
    record = simulate(world, agent, shown, record=names, way="exact", jobs=jobs).record
    trials = {f"{name}: score {float(record['score'][k]):.2f}": record.isel(trial=k) for k, name in enumerate(_RANKS)}
    page.figure("space-time", crossing.space_time(world, trials), "Three of the test trials.")
    if isinstance(agent, CTRNN):
        thinned = record.isel(trial=[0], time=slice(None, None, max(1, world.steps // 2000)))
        traces = neuron_traces(thinned, agent, ["up, from the typical start"])
        page.figure("neurons", traces, "Input, after the delay, and neuron outputs.")


def _add_contacts(page: Page, world: Crossing, agent: Brain, trials: Columns, jobs: int) -> None:
    record = simulate(world, agent, trials, record=["touching"], jobs=jobs).record
    count = record.sizes["trial"]
    page.heading("Contacts")
    caption = f"Contacts in {count} trials, by the kind of object touched."
    page.figure("contacts", crossing.touched_objects(contacts(record), count), caption)


def _add_playback(page: Page, world: Crossing, agent: Brain, trials: Columns, jobs: int) -> None:
    test = double_tv(world, agent, trials, jobs)
    conditions = {name: test.sel(condition=name) for name in ("live", "playback")}
    median = int(np.argsort(conditions["playback"]["score"].to_numpy())[test.sizes["trial"] // 2])
    example = {name: part.isel(trial=median) for name, part in conditions.items()}
    page.heading("Live against playback")
    caption = "The double-TV test. In the shaded time, down either stays live or repeats its own last movements."
    page.figure("playback", crossing.space_time(world, example, test.attrs["switch"]), caption)
    rows = [
        {"partner": name, "score": mean_of(part["score"]), "time in mutual crossing": mean_of(part["mutual"])}
        for name, part in conditions.items()
    ]
    page.table(rows, f"Over the shaded time of {test.sizes['trial']} trials, with 95% intervals.")


def _add_delays(page: Page, world: Crossing, agent: Brain, trials: Columns, jobs: int) -> None:
    delays = np.linspace(0, 2 * (world.sensor_delay or 12.5), 21)
    scores = {d: mean_of(simulate(world.replace(sensor_delay=d), agent, trials, jobs=jobs)["score"]) for d in delays}
    page.heading("Delay")
    caption = "The same agent under other delays, with 95% intervals."
    page.figure("delay", crossing.delay_curve(scores, world.sensor_delay), caption)


def add_behaviour(page: Page, world: Crossing, run: SeedRun, jobs: int) -> None:
    test, inputs = stored_trials(run), {*world.draw(np.random.default_rng(0), 1), "seed"}
    trials = {name: column for name, column in test.items() if name in inputs}
    ranked = np.argsort(test["score"])[[int(rank * len(test["score"])) for rank in _RANKS.values()]]
    few = max(4, min(64, 1_100_000 // world.steps))  # that can be recorded at every step
    _add_examples(page, world, run, _rows(trials, ranked), jobs)
    _add_scores(page, world, run, jobs)
    _add_contacts(page, world, run.brain, _rows(trials, slice(few)), jobs)
    _add_playback(page, world, run.brain, _rows(trials, slice(few)), jobs)
    _add_delays(page, world, run.brain, _rows(trials, slice(8 * few)), jobs)
