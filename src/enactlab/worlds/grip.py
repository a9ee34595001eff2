"""Reach and grip: a hand goes to a target and closes on it without crushing it."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from enactlab.engine import Columns, Stream, Vector, View, clip, normal, where
from enactlab.worlds.rewarding import BODY, SOLID, TARGET, Rewarding, hear, judge

ENDINGS = ("timed out", "success", "crushed", "arrived closed")
_CRUSHED, _ARRIVED_CLOSED = 2.0, 3.0  # places in `ENDINGS`


class Grip(Rewarding):
    """The hand moves by its reach commands. Two muscles close it, each after a delay."""

    duration: float = Field(default=60.0, gt=0)
    """Steps after which a trial has failed."""
    strength: tuple[float, float, float, float, float] = (1.0,) * 5
    """What each muscle makes of its command: 0 if it is dead, −1 if its polarity is flipped."""
    max_aperture: float = Field(default=1.2, ge=1)
    """The widest that the hand opens. It starts at 1."""
    tolerance: PositiveFloat = 0.04
    """Success is an aperture within this of the target's size, for three steps in touch."""

    sensor_names: ClassVar = ("offset x", "offset y", "size", "aperture", "touch", "noise", "reward")
    motor_names: ClassVar = ("reach x", "reach y", "grip", "wrist", "idle")
    sensors: ClassVar = len(sensor_names)
    motors: ClassVar = len(motor_names)
    columns: ClassVar[dict[str, Any]] = {"target_x": 6.0, "target_y": 4.0, "size": 0.4}

    def state(self) -> dict[str, Any]:
        numbers = ("x", "y", "touching", "fault", "_arrived", "_holding", "_grip", "_wrist", "_wrist_before")
        return super().state() | dict.fromkeys(numbers, 0.0) | {"aperture": 1.0, "_noise": Stream()}

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        sensors[0] = s.target_x - s.x + 0.03 * normal(s._noise)
        sensors[1] = s.target_y - s.y + 0.03 * normal(s._noise)
        sensors[2] = s.size + 0.005 * normal(s._noise)
        sensors[3] = s.aperture + 0.005 * normal(s._noise)
        sensors[4] = hear(s, s.touching > 0.0, 1.0)
        sensors[5] = normal(s._noise)
        sensors[6] = hear(s, s.success > 0.0, 1.0)

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        live = s.success == 0.0
        s.x += where(live, s.strength[0] * clip(motors[0], -1.0, 1.0), 0.0)
        s.y += where(live, s.strength[1] * clip(motors[1], -1.0, 1.0), 0.0)
        closing = 0.15 * s.strength[2] * np.tanh(s._grip) + 0.08 * s.strength[3] * np.tanh(s._wrist_before)
        s.aperture = clip(s.aperture - where(live, closing, 0.0), 0.0, s.max_aperture)
        s._wrist_before = s._wrist
        s._grip, s._wrist = clip(motors[2], -1.0, 1.0), clip(motors[3], -1.0, 1.0)

        dx, dy = s.target_x - s.x, s.target_y - s.y
        touching = dx * dx + dy * dy <= 1.0
        s.fault = where(touching & (s.aperture < s.size - 0.1), _CRUSHED, 0.0)
        s.fault = where(touching & (s._arrived == 0.0) & (s.aperture < 0.8), _ARRIVED_CLOSED, s.fault)
        s.touching = where(touching, 1.0, 0.0)
        s._arrived = where(touching, 1.0, s._arrived)
        s._holding = where(touching & (abs(s.aperture - s.size) <= s.tolerance), s._holding + 1.0, 0.0)
        judge(s, s._holding >= 3.0, s.fault > 0.0)

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        distance, angle = rng.uniform(5, 10, count), rng.uniform(0, 2 * np.pi, count)
        size = rng.uniform(0.2, 0.6, count)
        return {"target_x": distance * np.cos(angle), "target_y": distance * np.sin(angle), "size": size}

    def picture(self, scene: Any, trial: Any) -> None:
        """The hand's travel on the left, and a close view of its fingers on the right."""
        x, y, aperture, target_x, target_y, size = (
            np.asarray(trial[name]) for name in ("x", "y", "aperture", *self.columns)
        )
        scene.bounds = (-12, 28, -12, 12)
        scene.circle(target_x, target_y, 1.0, TARGET, fill=False)
        scene.circle(target_x, target_y, size / 2, TARGET)
        scene.circle(np.where(x < 12, x, np.nan), y, aperture / 2, BODY, fill=False)
        scene.path([(12.5, -12), (12.5, 12)], SOLID, width=0.3)
        scene.circle(20, 1, 5 * size, TARGET, alpha=np.where(np.hypot(x - target_x, y - target_y) <= 1, 1, 0.15))
        left, right = 20 - 5 * aperture, 20 + 5 * aperture
        scene.path([(left, 4), (left, -4), (right, -4), (right, 4)], BODY, width=4)
        scene.path([(20, -4), (20, -9)], BODY, width=4)

    def outcomes(self, s: View) -> Columns:
        ending = np.array(ENDINGS)[np.where(s.success > 0, 1, s.fault).astype(int)]
        return {"ending": ending, "steps": s.taken, "score": s.success}
