"""Fitzpatrick's variation: circles that may sway as they fall."""

import math
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from enactlab.engine import Columns, Vector, View
from enactlab.worlds.falling import Falling, Shape
from enactlab.worlds.watcher import move


class Swaying(Falling):
    """Catch an object that falls straight, and avoid one whose `sway` is above 0."""

    shapes: tuple[Shape, ...] = Field(("circle",), min_length=1)
    amplitude: PositiveFloat = 3.0
    """How far a swaying object of a random trial moves each way."""
    period: PositiveFloat = 10.0
    """Time that one sway takes."""

    columns: ClassVar[dict[str, Any]] = Falling.columns | {"sway": 0.0, "phase": 0.0}

    @property
    def kinds(self) -> int:
        return 2 * len(self.shapes)

    def state(self) -> dict[str, Any]:
        return super().state() | {"_middle": 0.0}

    @staticmethod
    def reset(s: View) -> None:
        s._middle = s.x + s.offset
        s.object_x, s.object_y = s._middle + s.sway * np.sin(s.phase), s.start_height

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        move(s, motors)
        s.object_x = s._middle + s.sway * np.sin(2 * math.pi * (s.t + s.dt) / s.period + s.phase)

    def trials(self, rng: np.random.Generator, kind: np.ndarray, size: np.ndarray) -> Columns:
        swaying = {"sway": self.amplitude * (kind % 2), "phase": rng.uniform(0, 2 * math.pi, len(kind))}
        return super().trials(rng, kind // 2, size) | swaying

    def labels(self, trials: View) -> np.ndarray:
        return np.where(trials.sway == 0, trials.shape, "swaying " + trials.shape)

    def should_catch(self, trials: View) -> np.ndarray:
        return trials.sway == 0
