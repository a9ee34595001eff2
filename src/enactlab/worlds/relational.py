"""Relational categorisation (Williams, Beer and Gasser 2008): is the second circle smaller than the first?"""

from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from enactlab.engine import Columns, Vector, View, where
from enactlab.settings import PositiveRange
from enactlab.worlds.watcher import Watcher, move, see_circle


class Relational(Watcher):
    """Two circles fall in turn. The agent is held still for the first, and is to catch the second if it is smaller."""

    max_offset: NonNegativeFloat = 0.0
    max_separation: PositiveFloat = 75.0
    size_range: PositiveRange = (20.0, 50.0)
    """Range of the circles' diameters in random trials."""

    columns: ClassVar[dict[str, Any]] = {"first": 40.0, "second": 30.0, "offset": 0.0}

    @property
    def steps(self) -> int:
        return super().steps * (2 if self.duration is None else 1)

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"_release": self.fall_steps}

    def state(self) -> dict[str, Any]:
        return super().state() | {"size": 0.0}

    @staticmethod
    def reset(s: View) -> None:
        s.object_x, s.object_y, s.size = s.x, s.start_height, s.first

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        see_circle(s, sensors, 0.5 * s.size)

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        before, swap = s.x, s._release == s.step + 1
        move(s, motors)
        s.x = where(s._release > s.step, before, s.x)
        s.object_x = where(swap, s.x + s.offset, s.object_x)
        s.object_y, s.size = where(swap, s.start_height, s.object_y), where(swap, s.second, s.size)

    def trials(self, rng: np.random.Generator, kind: np.ndarray, size: np.ndarray) -> Columns:
        small, large = np.interp(np.sort([size, rng.random(len(size))], axis=0), (0, 1), self.size_range)
        return {"first": np.where(kind, small, large), "second": np.where(kind, large, small)}

    def should_catch(self, trials: View) -> np.ndarray:
        return trials.second < trials.first

    def labels(self, trials: View) -> np.ndarray:
        return np.where(self.should_catch(trials), "smaller second circle", "larger second circle")

    def picture(self, scene: Any, trial: Any) -> None:
        scene.circle(trial["object_x"], trial["object_y"], trial["size"] / 2)
