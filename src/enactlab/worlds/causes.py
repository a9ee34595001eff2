"""The five-schema example: motors A, B and C, and two percepts that follow B and C after a delay."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from enactlab.engine import Stream, Vector, View, normal
from enactlab.worlds.rewarding import Rewarding

Effect = Literal["sparse", "dense", "noisy", "rescaled", "inverted", "integrating", "none"]
# The gain, the share of its last value that a percept keeps, and its noise.
_EFFECTS = {
    "noisy": (1.0, 0.0, 0.5),
    "rescaled": (5.0, 0.0, 0.0),
    "inverted": (-1.0, 0.0, 0.0),
    "integrating": (1.0, 1.0, 0.0),
    "none": (0.0, 0.9, 0.5),
}


class Causes(Rewarding):
    """Percept 1 follows motor B two steps later, and percept 2 follows motor C one step later."""

    duration: float = Field(default=1000.0, ge=100)
    """Steps of babbling."""
    effect: Effect = "sparse"
    """A clean copy of the cause (sparse, or dense if the motors are always active), a copy that is noisy, 5
    times as large, inverted or summed over time; or none, in which the percepts drift at random."""

    sensor_names: ClassVar = ("1", "2")
    motor_names: ClassVar = ("A", "B", "C")
    sensors: ClassVar = 2
    motors: ClassVar = 3

    @property
    def truth(self) -> set[tuple[str, str, int]]:
        """Each true cause, effect and delay, as the agent feels it: a sensor delay adds to the lag."""
        late = round(self.sensor_delay)
        return set() if self.effect == "none" else {("B", "1", 2 + late), ("C", "2", 1 + late)}

    def parameters(self) -> dict[str, Any]:
        numbers = _EFFECTS.get(self.effect, (1.0, 0.0, 0.0))
        return super().parameters() | dict(zip(("gain", "keep", "noise"), numbers, strict=True))

    def state(self) -> dict[str, Any]:
        return {"first": 0.0, "second": 0.0, "_pending": 0.0, "_chance": Stream()}

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        sensors[0], sensors[1] = s.first, s.second

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        s.first = s.keep * s.first + s.gain * s._pending + s.noise * normal(s._chance)
        s.second = s.keep * s.second + s.gain * motors[2] + s.noise * normal(s._chance)
        s._pending = motors[1]
