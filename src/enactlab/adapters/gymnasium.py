"""A one-body world as a Gymnasium environment. Importing this registers `enactlab/STUDY-v0` for each study."""

from typing import Any

import numpy as np

from enactlab.adapters.episodes import Episodes
from enactlab.errors import EnactlabError
from enactlab.studies.catalogue import STUDIES
from enactlab.studies.load import StudySource

import gymnasium  # isort: skip  (after episodes, which says how to install it)


class WorldEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    def __init__(self, study: StudySource, overrides: dict[str, Any] | None = None, render_mode: None = None) -> None:
        """`study` is a study's name or file, or a `World`."""
        self._episodes = Episodes(study, overrides)
        if self._episodes.world.bodies != 1:
            raise EnactlabError("This world has several bodies. Use enactlab.adapters.pettingzoo.WorldParallelEnv.")
        self.observation_space, self.action_space = self._episodes.spaces()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        observations, infos = self._episodes.reset(self.np_random, options)
        return observations[0], infos[0]

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observations, rewards, ended, infos = self._episodes.step(action)
        return observations[0], rewards[0], ended, False, infos[0]


for _name in STUDIES:
    gymnasium.register(f"enactlab/{_name}-v0", f"{__name__}:WorldEnv", kwargs={"study": _name})
