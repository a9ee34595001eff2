"""Replays of an agent in any world."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from enactlab.engine import Brain, World, simulate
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
    frames = 640 if isinstance(world, Crossing) else 180
    record = simulate(
        world, brain, trials, record=True, every=-(-world.steps // frames), seed=seed, jobs=jobs
    ).record
    return [draw(world, record.isel(trial=k), brain) for k in range(record.sizes["trial"])]


def replay(
    agent: Brain | str | Path, study: StudySource, trial: Mapping[str, Any] | None = None, *,
    overrides: Mapping[str, Any] | None = None, seed: int = 0,
) -> Scene:  # fmt: skip
    """One trial, given by its columns or drawn with `seed`. The scene plays in Jupyter, and has `save_gif`."""
    loaded = load_study(study, overrides)
    return scenes(*loaded.rig(agent_for(agent, loaded)), trial or 1, seed=seed)[0]
