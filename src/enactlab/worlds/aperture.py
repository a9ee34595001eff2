"""Size and aperture (Izquierdo): catch circles smaller than the body, and pass through gaps wider than it."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from enactlab.engine import Columns, Number, Vector, View, anywhere, maximum, where
from enactlab.settings import PositiveRange
from enactlab.worlds import rays
from enactlab.worlds.watcher import Watcher, reading, see_circle

TASKS = ("circle", "aperture")


def _wall(s: View, k: int, middle: Number) -> Number:
    return reading(s, rays.line(s._ux[k], s._uy[k], middle, s.object_y, 0.5 * s.wall_length))


class Aperture(Watcher):
    rays: int = Field(15, ge=1, le=200)
    sensor_gain: PositiveFloat = 1.0
    motor_gain: float = 8.0
    start_height: PositiveFloat = 240.0
    end_height: float = 30.0
    max_separation: PositiveFloat = 75.0
    max_offset: float = Field(25.0, ge=0)
    wall_length: PositiveFloat = 30.0
    """Length of the line on each side of an aperture."""
    size_range: PositiveRange = (20.0, 40.0)
    """Range of a circle's diameter and of an aperture's width, in random trials."""

    columns: ClassVar[dict[str, Any]] = {"task": "circle", "offset": 10.0, "size": 25.0}
    categories: ClassVar = {"task": TASKS}

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        x = s.object_x - s.x
        if anywhere(s.task == 0):
            see_circle(s, sensors, 0.5 * s.size)
        if anywhere(s.task == 1):
            aside = 0.5 * (s.size + s.wall_length)
            for k in range(len(sensors)):
                sensors[k] = where(s.task == 1, maximum(_wall(s, k, x - aside), _wall(s, k, x + aside)), sensors[k])

    def trials(self, rng: np.random.Generator, kind: np.ndarray, size: np.ndarray) -> Columns:
        return {"task": np.array(TASKS)[kind], "size": np.interp(size, (0, 1), self.size_range)}

    def labels(self, trials: View) -> np.ndarray:
        return np.where(trials.size < self.body_diameter, "small ", "large ") + trials.task

    def should_catch(self, trials: View) -> np.ndarray:
        return (trials.size < self.body_diameter) == (trials.task == "circle")

    def picture(self, scene: Any, trial: Any) -> None:
        x, y, half = trial["object_x"], trial["object_y"], float(trial["size"]) / 2
        if trial["task"] == "circle":
            scene.circle(x, y, half)
            return
        for side in (-1, 1):
            scene.path([(x + side * half, y), (x + side * (half + self.wall_length), y)], width=4)
