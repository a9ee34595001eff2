"""A world with any number of bodies as a PettingZoo parallel environment."""

from typing import Any

import numpy as np

from enactlab.adapters.episodes import Episodes
from enactlab.errors import EnactlabError
from enactlab.studies.load import StudySource

try:
    from pettingzoo import ParallelEnv
except ImportError:
    raise EnactlabError('This needs PettingZoo. In the checkout, run: pip install ".[pettingzoo]"') from None


class WorldParallelEnv(ParallelEnv):
    """The agents are called body_0, body_1 and so on."""

    def __init__(self, study: StudySource, overrides: dict[str, Any] | None = None) -> None:
        """`study` is a study's name or file, or a `World`."""
        self._episodes, self._rng = Episodes(study, overrides), np.random.default_rng()
        self.metadata, self.render_mode = {"name": "enactlab_v0", "render_modes": []}, None
        self.possible_agents = [f"body_{k}" for k in range(self._episodes.world.bodies)]
        self.agents: list[str] = []
        self._spaces = {agent: self._episodes.spaces() for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Any:
        return self._spaces[agent][1]

    def _by_agent(self, *lists: Any) -> Any:
        return tuple(dict(zip(self.possible_agents, values, strict=True)) for values in lists)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        return self._by_agent(*self._episodes.reset(self._rng, options))

    def step(self, actions: dict[str, Any]) -> Any:
        observations, rewards, ended, infos = self._episodes.step([actions[a] for a in self.possible_agents])
        self.agents = [] if ended else self.agents
        return self._by_agent(observations, rewards, [ended] * len(rewards), [False] * len(rewards), infos)
