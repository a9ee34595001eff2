"""What the worlds of schema agents share: silent sensors, and a reward felt through the last sensor."""

import math
from typing import Any, ClassVar, Literal

from pydantic import field_validator

from enactlab.engine import Number, View, World, where

TARGET, BODY, SOLID = "#009E73", "#0072B2", "#1F2328"
"""Colours in pictures."""


def hear(s: View, present: Number, reading: Number) -> Number:
    return where(present, reading, s._silence)


def judge(s: View, won: Number, lost: Number) -> None:
    """End a step. A trial that is won lasts on, with the world frozen, until the reward is felt."""
    felt = s.success > 0.0
    s._felt += s.success
    s.taken += where(felt, 0.0, 1.0)
    s.success = where(felt | (won & (where(lost, 1.0, 0.0) == 0.0)), 1.0, 0.0)
    s.done = where((s._felt > s.sensor_delay + 0.5) | lost | ((s.success == 0.0) & (s.taken >= s.duration)), 1.0, 0.0)


class Rewarding(World):
    """A world that moves in whole steps, and in which a trial ends at success or failure."""

    dt: float = 1.0
    """Always 1: this world is a map from one step to the next."""
    silence: Literal["nan", "zero"] = "nan"
    """What a sensor reads with nothing to report. A schema agent takes NaN for ♯; a network needs zero."""

    motor_range: ClassVar = (-1.0, 1.0)
    sensor_names: ClassVar[tuple[str, ...]]
    motor_names: ClassVar[tuple[str, ...]]

    @field_validator("dt")
    @classmethod
    def _whole_steps(cls, dt: float) -> float:
        if dt != 1:
            raise ValueError("this world moves in whole steps, so dt must be 1.")
        return dt

    @property
    def steps(self) -> int:
        return super().steps + 1 + math.ceil(self.sensor_delay)

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"_silence": math.nan if self.silence == "nan" else 0.0}

    def state(self) -> dict[str, Any]:
        return dict.fromkeys(("success", "taken", "done", "_felt"), 0.0)
