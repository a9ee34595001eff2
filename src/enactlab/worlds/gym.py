"""A Gymnasium environment as a world."""

from functools import cache
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat

from enactlab.engine import Columns, Object, Vector, View, World
from enactlab.errors import EnactlabError


def _make(name: str) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise EnactlabError('This needs Gymnasium. In the checkout, run: pip install ".[gymnasium]"') from None
    if ":" in name:  # Gymnasium would import that module, and a settings file must not be able to ask for it
        raise EnactlabError("world.env takes a registered id. Import the package that registers it yourself.")
    try:
        env = gymnasium.make(name, disable_env_checker=True)
    except gymnasium.error.Error as error:
        raise EnactlabError(f"world.env: {error}") from None
    if not isinstance(env.action_space, gymnasium.spaces.Box | gymnasium.spaces.Discrete):
        raise EnactlabError(f"{name} has actions of {env.action_space}; a world needs a Box or Discrete.")
    return gymnasium.wrappers.FlattenObservation(env)


_example = cache(_make)


class Gym(World):
    """The observation is the sensors and the score is the return. A discrete action is the strongest motor; for
    a box, motors in [0, 1] are stretched over it."""

    env: str = "CartPole-v1"
    """The id of a registered environment."""
    interval: PositiveFloat = 0.5
    """Time that the brain has for each step of the environment."""
    duration: PositiveFloat | None = None  # type: ignore[assignment]
    """Length of a trial, in time units. With "none", the environment's own limit, or 1000 of its steps."""

    columns: ClassVar[dict[str, Any]] = {"episode": 0}

    @property
    def sensors(self) -> int:
        return int(_example(self.env).observation_space.shape[0])

    @property
    def motors(self) -> int:
        space = _example(self.env).action_space
        return int(space.n if hasattr(space, "n") else np.prod(space.shape))

    @property
    def steps(self) -> int:
        if self.duration is not None:
            return super().steps
        return (_example(self.env).spec.max_episode_steps or 1000) * max(1, round(self.interval / self.dt))

    def state(self) -> dict[str, Any]:
        return {"_env": Object(lambda: _make(self.env)), "_seen": np.zeros(self.sensors), "reward": 0.0, "done": 0.0}

    @staticmethod
    def reset(s: View) -> None:
        s._seen[:] = s._env.reset(seed=int(s.episode))[0]

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        sensors[:] = s._seen

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        if (s.step + 1) % max(1, round(s.interval / s.dt)):
            return
        space = s._env.action_space
        if hasattr(space, "n"):
            action = int(space.start + motors.argmax())
        else:
            low, high = np.nan_to_num(space.low, neginf=-1), np.nan_to_num(space.high, posinf=1)
            action = (low + (high - low) * np.clip(motors, 0, 1).reshape(space.shape)).astype(space.dtype)
        s._seen[:], reward, terminated, truncated, _ = s._env.step(action)
        s.reward, s.done = s.reward + reward, terminated or truncated

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        return {"episode": rng.integers(2**31, size=count)}

    def outcomes(self, s: View) -> Columns:
        return {"score": s.reward}
