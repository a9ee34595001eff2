"""A robot on a line, with one motor and one eye for a lamp at the origin."""

from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat

from enactlab.engine import Columns, Vector, View, World


class Lamp(World):
    """The eye reads 1 / (1 + x²). The motor runs from 0 (full speed left) to 1 (full speed right)."""

    dt: PositiveFloat = 0.01
    """Size of a step, in time units."""
    duration: PositiveFloat = 200.0
    """Length of a trial, in time units."""
    top_speed: PositiveFloat = 1.0
    """Speed at either end of the motor's range."""

    sensors: ClassVar = 1
    motors: ClassVar = 1
    columns: ClassVar[dict[str, Any]] = {"start": -2.0}

    def state(self) -> dict[str, Any]:
        return dict.fromkeys(("x", "travel"), 0.0)

    @staticmethod
    def reset(s: View) -> None:
        s.x = s.start

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        sensors[0] = 1.0 / (1.0 + s.x * s.x)

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        move = s.top_speed * (2.0 * motors[0] - 1.0) * s.dt
        s.x += move
        s.travel += abs(move)

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        return {"start": rng.uniform(-2.5, -1.0, count)}

    def outcomes(self, s: View) -> Columns:
        return {"final_x": s.x, "travel": s.travel}
