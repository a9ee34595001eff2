"""Learning to detour: a frog goes round a barrier to its prey."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from enactlab.engine import Columns, Stream, Vector, View, clip, normal, where
from enactlab.errors import EnactlabError
from enactlab.worlds.rewarding import BODY, SOLID, TARGET, Rewarding, hear, judge

PREY_Y, STRIDE, CAPTURE = 30.0, 2.0, 1.0
_GAP = 0.1  # how near to the barrier a bump leaves the frog
_NOISE = 0.05


class Detour(Rewarding):
    """The frog starts at y = 0 and the prey sits at y = 30. Lengths are in centimetres."""

    duration: float = Field(default=300.0, gt=0)
    """Steps after which a trial has failed."""
    barrier_width: float = Field(default=20.0, ge=0)
    """Width of the barrier; 0 for none."""
    barrier_x: float = 0.0
    """Where its middle is, from side to side."""
    barrier_y: float = Field(default=20.0, gt=0)
    """How far ahead of the start it is."""

    sensor_names: ClassVar = ("prey x", "prey y", "left edge", "right edge", "depth", "bump", "noise", "reward")
    motor_names: ClassVar = ("sidestep", "forward", "idle")
    sensors: ClassVar = len(sensor_names)
    motors: ClassVar = len(motor_names)
    columns: ClassVar[dict[str, Any]] = {"start_x": 0.0, "prey_x": 0.0}

    @property
    def barrier(self) -> list[tuple[float, float]]:
        """Its two ends."""
        return [(self.barrier_x + side * self.barrier_width / 2, self.barrier_y) for side in (-1, 1)]

    def state(self) -> dict[str, Any]:
        return super().state() | dict.fromkeys(("x", "y", "bumped", "bumps", "path"), 0.0) | {"_noise": Stream()}

    @staticmethod
    def reset(s: View) -> None:
        s.x = s.start_x

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        seen, middle = (s.barrier_width > 0.0) & (s.y < s.barrier_y), s.barrier_x - s.x
        sensors[0] = s.prey_x - s.x + _NOISE * normal(s._noise)
        sensors[1] = PREY_Y - s.y + _NOISE * normal(s._noise)
        sensors[2] = hear(s, seen, middle - 0.5 * s.barrier_width + _NOISE * normal(s._noise))
        sensors[3] = hear(s, seen, middle + 0.5 * s.barrier_width + _NOISE * normal(s._noise))
        sensors[4] = hear(s, seen, s.barrier_y - s.y + _NOISE * normal(s._noise))
        sensors[5] = hear(s, s.bumped > 0.0, 1.0)
        sensors[6] = normal(s._noise)
        sensors[7] = hear(s, s.success > 0.0, 1.0)

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        stride = where(s.success > 0.0, 0.0, STRIDE)
        dx, dy = stride * clip(motors[0], -1.0, 1.0), stride * clip(motors[1], -1.0, 1.0)
        depth = s.barrier_y - s.y
        crossing = ((depth > 0.0) & (dy >= depth)) | ((depth <= 0.0) & (dy < depth))
        at = s.x + dx * depth / where(crossing, dy, 1.0)
        bump = crossing & (abs(at - s.barrier_x) < 0.5 * s.barrier_width)
        dy = where(bump, depth - where(depth > 0.0, _GAP, -_GAP), dy)  # the frog slides along the barrier
        s.x, s.y = s.x + dx, s.y + dy
        s.bumped = where(bump, 1.0, 0.0)
        s.bumps += s.bumped
        s.path += np.sqrt(dx * dx + dy * dy)
        never = s.bumps < 0.0  # only time loses a trial, but the lanes need a mask to say so
        judge(s, (s.prey_x - s.x) ** 2 + (PREY_Y - s.y) ** 2 <= CAPTURE**2, never)

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        return {"start_x": rng.uniform(-2, 2, count), "prey_x": rng.uniform(-2, 2, count)}

    def complete(self, trials: Columns, count: int) -> Columns:
        if (trials.get("barrier_width", np.zeros(1)) < 0).any():
            raise EnactlabError("barrier_width can't be negative.")
        return super().complete(trials, count)

    def picture(self, scene: Any, trial: Any) -> None:
        own = {name: float(trial[name]) for name in ("barrier_width", "barrier_x", "barrier_y") if name in trial}
        if (world := self.model_copy(update=own)).barrier_width:  # a trial may have a barrier of its own
            scene.path(world.barrier, SOLID, width=4)
        scene.circle(trial["prey_x"], PREY_Y, CAPTURE, TARGET)
        scene.circle(trial["x"], trial["y"], 0.8, BODY)

    def outcomes(self, s: View) -> Columns:
        """`excess` is the path's length, with what was left to the prey, over that of the shortest path."""
        half, y = 0.5 * s.barrier_width, s.barrier_y
        in_the_way = (y < PREY_Y) & (abs(s.start_x + (s.prey_x - s.start_x) * y / PREY_Y - s.barrier_x) < half)
        edges = s.barrier_x - half, s.barrier_x + half
        round_it = np.minimum(*(np.hypot(x - s.start_x, y) + np.hypot(x - s.prey_x, PREY_Y - y) for x in edges))
        shortest = np.where(in_the_way, round_it, np.hypot(s.prey_x - s.start_x, PREY_Y))
        excess = (s.path + np.hypot(s.prey_x - s.x, PREY_Y - s.y)) / shortest
        score = s.success * (s.bumps == 0)
        return {"reached": s.success, "bumps": s.bumps, "steps": s.taken, "excess": excess, "score": score}
