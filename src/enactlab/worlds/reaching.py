"""Reaching with one arm of the two-arm world: a body whose motors' effects depend on its posture."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from enactlab.engine import Columns, Object, Stream, Vector, View, normal
from enactlab.errors import EnactlabError
from enactlab.worlds.arms import LENGTHS, LIMITS, Arm, make_space
from enactlab.worlds.rewarding import BODY, SOLID, TARGET, Rewarding, hear, judge

JOINTS = ("shoulder", "elbow", "wrist")
POSTURE = (0.0, 1.0, 0.9)
"""The joint angles about which trials start."""
TURN = 0.12
"""Radians that a joint turns in one step at full command."""
_TICK, _TICKS = 0.002, 5  # of the physics, in each step
_NOISE = 0.005


def joints(angles: Any) -> np.ndarray:
    """Where each link ends, as x + iy, for joint angles along the last axis."""
    return (np.array(LENGTHS) * np.exp(1j * (np.pi / 2 + np.cumsum(angles, axis=-1)))).cumsum(axis=-1)


def tip(angles: Any) -> np.ndarray:
    return joints(angles)[..., -1]


class _Body:
    def build(self, angles: list[float]) -> None:
        self.space = make_space(_TICK)
        self.arm = Arm(self.space, angles=angles)


def _look(s: View) -> None:
    s.angles, (s.x, s.y) = s._body.arm.angles(), s._body.arm.points()[0]


class Reaching(Rewarding):
    """A three-joint arm must bring its tip to a target and keep it there for three steps."""

    duration: float = Field(default=60.0, gt=0)
    """Steps after which a trial has failed."""
    strength: tuple[float, float, float, float] = (1.0,) * 4
    """What each motor makes of its command: 0 if its joint is locked, −1 if its polarity is flipped."""
    tolerance: PositiveFloat = 0.05
    """How near the tip must come. The arm is 1.82 long."""

    sensor_names: ClassVar = ("offset x", "offset y", "shoulder angle", "elbow angle", "wrist angle", "noise", "reward")
    motor_names: ClassVar = (*JOINTS, "idle")
    sensors: ClassVar = len(sensor_names)
    motors: ClassVar = len(motor_names)
    compiled: ClassVar = False
    dims: ClassVar = {"angles": "joint"}
    columns: ClassVar[dict[str, Any]] = {"target_x": -0.6, "target_y": 0.9} | dict(zip(JOINTS, POSTURE, strict=True))

    def state(self) -> dict[str, Any]:
        arm = {"x": 0.0, "y": 0.0, "angles": np.zeros(3), "_body": Object(_Body)}
        return super().state() | arm | {"_holding": 0.0, "_noise": Stream()}

    @staticmethod
    def reset(s: View) -> None:
        s._body.build([s.shoulder, s.elbow, s.wrist])
        _look(s)

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        for k, reading in enumerate((s.target_x - s.x, s.target_y - s.y, *s.angles)):
            sensors[k] = reading + _NOISE * normal(s._noise)
        sensors[5], sensors[6] = normal(s._noise), hear(s, s.success > 0.0, 1.0)

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        if not s.success:
            speeds = TURN / (_TICK * _TICKS) * s.strength[:3] * np.clip(np.nan_to_num(motors[:3]), -1, 1)
            s._body.arm.drive(speeds.tolist())
            for _ in range(_TICKS):
                s._body.space.step(_TICK)
            _look(s)
        s._holding = (s._holding + 1) * (np.hypot(s.target_x - s.x, s.target_y - s.y) <= s.tolerance)
        judge(s, s._holding >= 3, False)

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        """Targets are 0.95 to 1.55 from the base, and within 0.6 radians of the usual posture's tip."""
        bearing = np.angle(tip(POSTURE)) + rng.uniform(-0.6, 0.6, count)
        target = rng.uniform(0.95, 1.55, count) * np.exp(1j * bearing)
        angles = np.array(POSTURE)[:, None] + rng.uniform(-0.1, 0.1, (3, count))
        return dict(zip(self.columns, (target.real, target.imag, *angles), strict=True))

    def complete(self, trials: Columns, count: int) -> Columns:
        trials = super().complete(trials, count)
        for joint, limit in zip(JOINTS, LIMITS, strict=True):
            if (np.abs(trials[joint]) > limit).any():
                raise EnactlabError(f"{joint} must lie between {-limit:.3f} and {limit:.3f} radians.")
        return trials

    def picture(self, scene: Any, trial: Any) -> None:
        ends = joints(np.asarray(trial["angles"])).T
        scene.circle(trial["target_x"], trial["target_y"], self.tolerance, TARGET)
        scene.path([(0, 0), *((end.real, end.imag) for end in ends)], BODY, width=5)
        for end in (0j, *ends[:-1]):
            scene.circle(end.real, end.imag, 0.04, SOLID)

    def outcomes(self, s: View) -> Columns:
        return {"miss": np.hypot(s.target_x - s.x, s.target_y - s.y), "steps": s.taken, "score": s.success}
