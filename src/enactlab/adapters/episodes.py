"""What the Gymnasium and PettingZoo adapters share."""

from typing import Any

import numpy as np

from enactlab.engine.stepper import Stepper
from enactlab.errors import EnactlabError
from enactlab.studies.load import StudySource, load_study

try:
    from gymnasium.spaces import Box
except ImportError:
    raise EnactlabError('This needs Gymnasium. In the checkout, run: pip install ".[gymnasium,pettingzoo]"') from None

_LARGEST = np.finfo(np.float32).max


class Episodes:
    """A world as episodes. The only reward is the trial's score, at its last step."""

    def __init__(self, study: StudySource, overrides: dict[str, Any] | None) -> None:
        self.world = load_study(study, overrides).world
        self.stepper = Stepper(self.world)

    def spaces(self) -> tuple[Box, Box]:
        """One body's observations and actions."""
        return Box(-_LARGEST, _LARGEST, (self.world.sensors,)), Box(*self.world.motor_range, (self.world.motors,))

    def _seen(self, sensors: np.ndarray) -> tuple[np.ndarray, list[dict[str, Any]]]:
        # A space can't hold NaN, which some worlds use for a silent sensor.
        return np.nan_to_num(sensors).astype(np.float32), [{"silent": np.isnan(row)} for row in sensors]

    def reset(
        self, rng: np.random.Generator, options: dict[str, Any] | None
    ) -> tuple[np.ndarray, list[dict[str, Any]]]:
        """`options["trial"]` gives the trial's columns; without it the trial is random."""
        # Worlds deal kinds of trial in turn, so the first of a draw is not a random one.
        pick = rng.integers(60)
        trial = (options or {}).get("trial") or {k: v[pick] for k, v in self.world.draw(rng, 60).items()}
        return self._seen(self.stepper.reset(int(rng.integers(2**48)), trial))

    def step(self, actions: Any) -> tuple[np.ndarray, list[float], bool, list[dict[str, Any]]]:
        observations, infos = self._seen(self.stepper.step(np.clip(actions, *self.world.motor_range)))
        outcomes = self.stepper.outcomes() if self.stepper.ended else {}
        rewards = [float(outcomes.get(name, 0.0)) for name in self.world.body_scores or ["score"] * self.world.bodies]
        return observations, rewards, self.stepper.ended, [info | outcomes for info in infos]
