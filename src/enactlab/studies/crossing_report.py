"""The behaviour sections of a report on perceptual crossing."""

import math

import numpy as np

from enactlab.analysis.contacts import BOUT_GAP, contacts
from enactlab.analysis.playback import double_tv
from enactlab.analysis.stats import mean_of
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain, simulate
from enactlab.report import crossing
from enactlab.report.circuit import neuron_traces
from enactlab.report.page import Page
from enactlab.studies.base import SeedRun
from enactlab.studies.evolved_report import stored_trials
from enactlab.studies.replaying import scenes
from enactlab.worlds.crossing import Crossing, ShadowSeeking, SmoothCrossing

_INPUTS = {"normal": False, "swapped": True}


def _add_scores(page: Page, world: Crossing, run: SeedRun, agent: Brain, jobs: int) -> None:
    published = None if isinstance(world, SmoothCrossing) else 0.80 if isinstance(world, ShadowSeeking) else 0.87
    page.table(
        (
            {
                "inputs": name,
                "held-out score": run.metrics.get(f"held_out_{name}", run.metrics["held_out"]),
                "Froese and Di Paolo (2010)": published,
                "time in mutual crossing": run.metrics.get(f"mutual_crossing_{name}", run.metrics["mutual_crossing"]),
            }
            for name in _INPUTS
        ),
        f"Mutual crossing is a bout of contacts with the partner that are less than {BOUT_GAP:g} time units apart.",
    )
    side = max(10, min(200, math.isqrt(700_000_000 // world.steps)))
    maps = {
        f"{name} inputs": simulate(world.replace(swapped=swapped), agent, world.grid(side), jobs=jobs)
        for name, swapped in _INPUTS.items()
    }
    page.figure("starts", crossing.start_maps(maps), f"The score at {side} × {side} pairs of starts.")


def add_behaviour(page: Page, world: Crossing, run: SeedRun, jobs: int) -> None:
    agent, test = run.brain, stored_trials(run)
    page.heading("Behaviour")
    ranks = {
        "A typical start (the median)": 0.5,
        "A hard start (the 5th percentile)": 0.05,
        "The worst start": 0.0,
    }
    chosen = np.argsort(test["score"])[[int(rank * len(test["score"])) for rank in ranks.values()]]
    inputs = {*world.draw(np.random.default_rng(0), 1), "seed"}
    shown = {name: test[name][chosen] for name in test if name in inputs}
    page.replay(
        scenes(world, agent, shown, jobs),
        "Up is blue and down red. Open circles are their shadows, bars their static objects, and a glow is a touch.",
    )
    record = simulate(world, agent, shown, record=True, way="exact", jobs=jobs).record
    trials = {f"{name}: score {float(record['score'][k]):.2f}": record.isel(trial=k) for k, name in enumerate(ranks)}
    page.figure("space-time", crossing.space_time(world, trials), "Three of the test trials.")
    _add_scores(page, world, run, agent, jobs)
    if isinstance(agent, CTRNN):
        thinned = record.isel(trial=[0], time=slice(None, None, max(1, world.steps // 2000)))
        page.figure(
            "neurons",
            neuron_traces(thinned, agent, ["up, in the typical trial"]),
            "Input, after the delay, and neuron outputs.",
        )

    count = max(4, min(64, 1_100_000 // world.steps))
    few = {name: column[:count] for name, column in test.items() if name in inputs}
    page.heading("Contacts")
    table = contacts(simulate(world, agent, few, record=["touching"], jobs=jobs).record)
    page.figure(
        "contacts",
        crossing.contact_figure(table, len(few["seed"])),
        "Contacts by the kind of object touched.",
    )

    page.heading("Live against playback")
    test_tv = double_tv(world, agent, few, jobs)
    example = int(np.argsort(test_tv["score"].sel(condition="playback").to_numpy())[test_tv.sizes["trial"] // 2])
    runs = {str(name): test_tv.sel(condition=name).isel(trial=example) for name in test_tv["condition"].to_numpy()}
    page.figure(
        "playback", crossing.space_time(world, runs, test_tv.attrs["switch"]),
        "The double-TV test. In the shaded time, down either stays live or repeats its own last movements.",
    )  # fmt: skip
    page.table(
        (
            {
                "partner": name,
                "score": mean_of(part["score"]),
                "time in mutual crossing": mean_of(part["mutual"]),
            }
            for name, part in ((name, test_tv.sel(condition=name)) for name in runs)
        ),
        f"Over the shaded time of {test_tv.sizes['trial']} trials, with 95% intervals.",
    )

    page.heading("Delay")
    many = {name: column[: 8 * count] for name, column in test.items() if name in inputs}
    delays = np.linspace(0, 2 * (world.sensor_delay or 12.5), 21)
    scores = {d: mean_of(simulate(world.replace(sensor_delay=d), agent, many, jobs=jobs)["score"]) for d in delays}
    page.figure(
        "delay",
        crossing.delay_curve(scores, world.sensor_delay),
        "The same agent under other delays, with 95% intervals.",
    )
