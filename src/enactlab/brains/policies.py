"""Fixed ways to move an arm: babbling, reaching, and the policies of Sánchez-Fibla and colleagues' scenarios.

A policy draws a command for each motor, and holds it. Those that push read an arm's first sensor, the angle
of its base, to learn which way to swing.
"""

from typing import Any

import numpy as np
from pydantic import Field

from enactlab.engine import Brain, Stream, Vector, View, clip, uniform, where
from enactlab.errors import EnactlabError


class Static(Brain):
    """No motor is ever on."""

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        return {"command": np.zeros(motors)}

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        for k in range(len(motors)):
            motors[k] = s.command[k]


class _Held(Static):
    hold: int = Field(10, ge=1)
    """Steps for which a command is held."""

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        return super().state(sensors, motors) | {"way": 0.0, "left": np.zeros(motors), "random": Stream()}


def _way(s: View, sensors: Vector) -> Any:
    """+1 or -1: the swing that takes the arm from its first pose across the middle."""
    s.way = where(s.way == 0.0, where(sensors[0] > 0.0, -1.0, 1.0), s.way)
    return s.way


class ConstantPush(_Held):
    """Every joint swings toward the ball at one speed."""

    level: float = Field(0.5, gt=0, le=1)
    """The command."""

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        for k in range(len(s.command)):
            s.command[k] = _way(s, sensors) * s.level


class StaggeredPush(ConstantPush):
    """The constant push or nothing, with equal odds."""

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        if s.step % s.hold == 0:
            level = where(uniform(s.random) < 0.5, _way(s, sensors) * s.level, 0.0)
            for k in range(len(s.command)):
                s.command[k] = level


class RandomPush(_Held):
    """Each joint swings toward the ball at a speed drawn from [0, 1]."""

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        if s.step % s.hold == 0:
            for k in range(len(s.command)):
                s.command[k] = _way(s, sensors) * uniform(s.random)


class Random(_Held):
    """Each motor's command is drawn from [-1, 1]."""

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        if s.step % s.hold == 0:
            for k in range(len(s.command)):
                s.command[k] = 2.0 * uniform(s.random) - 1.0


class Babbling(_Held):
    """Like `Random`, but each motor keeps its own time, so that no two change in step."""

    hold: int = Field(30, ge=1)
    """Mean number of steps for which a command is held."""

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        for k in range(len(s.command)):
            # Two draws a step whether or not they are used, so that a trial doesn't depend on its batch.
            due, fresh, span = s.left[k] <= 0.0, 2.0 * uniform(s.random) - 1.0, uniform(s.random)
            s.command[k] = where(due, fresh, s.command[k])
            s.left[k] = where(due, (0.5 + span) * s.hold, s.left[k]) - 1.0


class Reaching(Static):
    """Turns each joint the way that brings the tip nearer the ball, and rests while the ball is hidden."""

    level: float = Field(0.5, gt=0, le=1)
    """The largest command."""

    def check(self, sensors: int, motors: int, dt: float) -> None:
        if (sensors, motors) != (25, 3):
            raise EnactlabError("Reaching needs an arm of the Arms world, with 25 sensors and 3 motors.")

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        tip_x, tip_y = sensors[3], sensors[10]
        to_x, to_y = sensors[9] - tip_x, sensors[16] - tip_y
        gain = sensors[24] / np.sqrt(to_x * to_x + to_y * to_y + 1e-9)
        for k in range(3):  # the Jacobian's transpose; joint k sits at the base, the elbow or the wrist
            x, y = (tip_x - sensors[6 - k], tip_y - sensors[13 - k]) if k else (tip_x, tip_y)
            s.command[k] = s.level * clip(gain * (x * to_y - y * to_x), -1.0, 1.0)
