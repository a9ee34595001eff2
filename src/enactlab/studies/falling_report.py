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

_OFFSETS = 20  # in the grid of trials, for each kind of object
_RIGHT, _LEFT = 17, 5  # the two of them that are shown singly


def _add_outcomes(page: Page, world: Watcher, test: dict[str, np.ndarray]) -> None:
    kind, rows = falling.labels(world, test), []
    for name in sorted(set(kind)):
        score, separation = test["score"][kind == name], test["separation"][kind == name]
        means = {
            "score": mean_of(score),
            "right response": share_of(score > 0.5),
            "final separation": mean_of(separation),
        }
        rows.append({"object": name, "test trials": len(score)} | means)
    page.table(
        rows, f"Brackets hold 95% intervals. An object is caught if it lands within {world.max_separation / 2:g}."
    )
    page.figure("separations", falling.separations(world, test), "Each dot is a test trial.")


def add_behaviour(page: Page, world: Watcher, run: SeedRun, jobs: int) -> None:
    agent, grid, firsts = run.brain, world.grid(_OFFSETS), np.arange(world.kinds) * _OFFSETS
    page.heading("Behaviour")
    shown = {name: column[np.concatenate([firsts + _RIGHT, firsts + _LEFT])] for name, column in grid.items()}
    page.replay(scenes(world, agent, shown, jobs), "Rays that hit are orange. Bars show each neuron's output.")
    record = simulate(world, agent, grid, record=True, every=-(-world.steps // 220), jobs=jobs).record
    page.figure("trajectories", falling.trajectories(world, record), "Each line is a trial. Time runs downward.")
    _add_outcomes(page, world, stored_trials(run))
    if isinstance(agent, CTRNN):
        single = record.isel(trial=firsts + _RIGHT)
        titles = [falling.title(world, single.isel(trial=k)) for k in range(world.kinds)]
        page.figure(
            "neurons", neuron_traces(single, agent, titles), "Ray readings and neuron outputs, in single trials."
        )
