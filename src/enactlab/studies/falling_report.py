"""The behaviour section of a report on the falling-object world."""

import numpy as np

from enactlab.analysis.stats import mean_of, share_of
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import simulate
from enactlab.report import falling
from enactlab.report.circuit import neuron_traces
from enactlab.report.page import Page
from enactlab.studies.base import SeedRun
from enactlab.studies.evolved_report import stored_trials
from enactlab.studies.replaying import scenes
from enactlab.worlds.watcher import Watcher


def add_behaviour(page: Page, world: Watcher, run: SeedRun, jobs: int) -> None:
    agent, test, grid = run.brain, stored_trials(run), world.grid(20)
    page.heading("Behaviour")
    first = np.arange(world.kinds) * 20
    shown = {name: column[np.concatenate([first + 17, first + 5])] for name, column in grid.items()}
    page.replay(scenes(world, agent, shown, jobs), "Rays that hit are orange. Bars show each neuron's output.")
    record = simulate(world, agent, grid, record=True, every=-(-world.steps // 220), jobs=jobs).record
    page.figure(
        "trajectories",
        falling.trajectories(world, record),
        "Each line is a trial. Time runs downward.",
    )
    kind = falling.labels(world, test)
    page.table(
        (
            {
                "object": name,
                "test trials": int(chosen.sum()),
                "score": mean_of(test["score"][chosen]),
                "right response": share_of(test["score"][chosen] > 0.5),
                "final separation": mean_of(test["separation"][chosen]),
            }
            for name, chosen in ((name, kind == name) for name in sorted(set(kind)))
        ),
        f"Brackets hold 95% intervals. An object is caught if it lands within {world.max_separation / 2:g}.",
    )
    page.figure("separations", falling.separations(world, test), "Each dot is a test trial.")
    if isinstance(agent, CTRNN):
        pair = record.isel(trial=first + 17)
        titles = [falling.title(world, pair.isel(trial=k)) for k in range(world.kinds)]
        page.figure(
            "neurons",
            neuron_traces(pair, agent, titles),
            "Ray readings and neuron outputs, in single trials.",
        )
