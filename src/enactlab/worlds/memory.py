"""Short-term memory (Slocum, Downey and Beer 2000): catch a circle, though moving makes you blind."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from enactlab.engine import Vector, View, where
from enactlab.worlds.watcher import Watcher, move, see_circle


class Memory(Watcher):
    rays: int = Field(9, ge=1, le=200)
    ray_length: PositiveFloat = 205.0
    fall_speed: PositiveFloat = 2.0
    max_offset: NonNegativeFloat = 55.0
    size: PositiveFloat = 26.0
    """Diameter of the circle."""
    stillness: NonNegativeFloat = 1.0
    """The agent goes blind for good once it is farther than this from where it began."""

    columns: ClassVar[dict[str, Any]] = {"offset": 25.0}

    @property
    def kinds(self) -> int:
        return 1

    def state(self) -> dict[str, Any]:
        return super().state() | {"blind": 0.0}

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        see_circle(s, sensors, 0.5 * s.size)
        for k in range(len(sensors)):
            sensors[k] = where(s.blind != 0.0, 0.0, sensors[k])

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        move(s, motors)
        s.blind = where(abs(s.x) > s.stillness, 1.0, s.blind)

    def should_catch(self, trials: View) -> np.ndarray:
        return np.ones(len(trials.offset), bool)

    def labels(self, trials: View) -> np.ndarray:
        return np.full(len(trials.offset), "circle")

    def picture(self, scene: Any, trial: Any) -> None:
        scene.circle(trial["object_x"], trial["object_y"], self.size / 2)
