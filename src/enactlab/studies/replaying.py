"""Replays of an agent in any world."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from enactlab.engine import Brain, Simulator, World
from enactlab.report import any_world, crossing, falling
from enactlab.report.replay import Scene
from enactlab.studies.load import StudySource, agent_for, load_study
from enactlab.worlds.crossing import Crossing
from enactlab.worlds.watcher import Watcher


def scenes(world: World, brain: Brain, trials: Any, jobs: int | None = None, seed: int = 0) -> list[Scene]:
    """One scene a trial."""
    draw: Any = any_world.scene
    if isinstance(world, Watcher | Crossing):
        draw = falling.scene if isinstance(world, Watcher) else crossing.scene
    simulator = Simulator(world, brain, jobs=jobs)
    last = world.steps
    if simulator.layout.done >= 0:  # trials may end early: spend the frames on the time that they last
        coarse = simulator.run(trials, record=["motors"], every=-(-last // 2000), seed=seed).record
        last = max(1, round(float(coarse["motors"].dropna("time", how="all")["time"][-1]) / world.dt))
    times = np.linspace(0, last * world.dt, 640 if isinstance(world, Crossing) else 180)
    record = simulator.run(trials, record=True, times=times, seed=seed).record
    each = (record.isel(trial=k) for k in range(record.sizes["trial"]))
    return [draw(world, trial.dropna("time", how="all", subset=["motors"]), brain) for trial in each]


def replay(
    agent: Brain | str | Path, study: StudySource, trial: Mapping[str, Any] | None = None, *,
    overrides: Mapping[str, Any] | None = None, seed: int = 0,
) -> Scene:  # fmt: skip
    """One trial, given by its columns or drawn with `seed`. The scene plays in Jupyter, and has `save_gif`."""
    loaded = load_study(study, overrides)
    return scenes(*loaded.rig(agent_for(agent, loaded)), trial or 1, seed=seed)[0]
