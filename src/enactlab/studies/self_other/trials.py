"""Trials of the two arms, as the arrays that the measures take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enactlab.analysis.motion import Kinematics, kinematics
from enactlab.engine import Brain, simulate
from enactlab.worlds.arms import BALL, POINTS, Arms

ARMS = (slice(0, 3), slice(3, 6))
"""The lower and upper arm's points, or their motors."""
_RECORDED = ("commands", "haptics", "touching", "pushed", "ball_x")


@dataclass(frozen=True)
class Trials:
    """Arrays over (trial, time, ...), NaN once a trial has ended."""

    dt: float
    position: np.ndarray
    commands: np.ndarray
    haptics: np.ndarray
    touching: np.ndarray
    pushed: np.ndarray
    ball_x: np.ndarray

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, which: np.ndarray) -> "Trials":
        return Trials(self.dt, self.position[which], *(getattr(self, name)[which] for name in _RECORDED))

    @cached_property
    def scene(self) -> Kinematics:
        return kinematics(self.position, np.arange(self.position.shape[1]) * self.dt, POINTS, smoothing=0)

    @property
    def moved(self) -> np.ndarray:
        """How far along the rail the ball ended from where it began."""
        last = (~np.isnan(self.ball_x)).sum(axis=1) - 1
        return self.ball_x[range(len(self)), last] - self.ball_x[:, 0]

    def accelerations(self) -> list[np.ndarray]:
        """For each trial, the x accelerations as (time, point), up to the last sight of the ball."""
        each = self.scene.acceleration[..., 0].reshape(len(self), -1, len(POINTS))
        return [a[1 : np.flatnonzero(~np.isnan(a[:, BALL])).max(initial=0) + 1] for a in each]


def run(
    world: Arms, pair: tuple[Brain, Brain], count: int, rng: np.random.Generator, side: float | None = None
) -> Trials:
    """`count` random trials. The first policy has the lower arm in half of them, then the upper."""
    parts = []
    for brains, share in ((pair, count - count // 2), (pair[::-1], count // 2)):
        table = world.draw(rng, share) | ({} if side is None else {"side": np.full(share, side)})
        record = simulate(world, brains, table, record=["x", "y", *_RECORDED], seed=int(rng.integers(2**31))).record
        parts.append([np.stack([record.x, record.y], axis=-1), *(record[name].values for name in _RECORDED)])
    return Trials(world.dt, *map(np.concatenate, zip(*parts, strict=True)))
