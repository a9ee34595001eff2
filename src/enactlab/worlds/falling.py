"""Beer's discrimination task: catch circles, avoid the other shapes."""

import math
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from enactlab.engine import Columns, Number, Vector, View, anywhere, where
from enactlab.errors import EnactlabError
from enactlab.settings import PositiveRange
from enactlab.worlds import rays
from enactlab.worlds.watcher import Watcher, aim, reading, see_circle

Shape = Literal["circle", "diamond", "line"]
SHAPES = ("circle", "diamond", "line")
CIRCLE, DIAMOND, LINE = 0.0, 1.0, 2.0


def _look(s: View, shape: Number, width: Number, seen: Vector) -> None:
    """What each ray would read of an object of this shape. A batch skips the shapes that it lacks."""
    x, y, half = s.object_x - s.x, s.object_y, 0.5 * width
    if anywhere(shape == CIRCLE):
        see_circle(s, seen, half)
    if anywhere(shape == DIAMOND):
        for k in range(len(seen)):
            seen[k] = where(shape == DIAMOND, reading(s, rays.diamond(s._a[k], s._b[k], x, y, half)), seen[k])
    if anywhere(shape == LINE):
        for k in range(len(seen)):
            seen[k] = where(shape == LINE, reading(s, rays.line(s._ux[k], s._uy[k], x, y, half)), seen[k])


class Falling(Watcher):
    """Beer's agent under a falling circle, diamond or line.

    For probes, ray k sees an object of `decoy_shape` and `decoy_width` while `decoy[k]` is 1.
    """

    shapes: tuple[Shape, ...] = Field(("circle", "diamond"), min_length=1)
    """The shapes of random trials, in equal shares."""
    circle_width: PositiveFloat = 30.0
    """Diameter of a circle."""
    diamond_width: PositiveFloat = 30.0 * math.sqrt(2.0)
    """Width of a diamond from corner to corner. Beer's has sides of 30."""
    line_width: PositiveFloat = 30.0
    """Length of a line."""
    width_range: PositiveRange | None = None
    """If given as [low, high], random trials draw every shape's width from this range."""
    binary: float = Field(0.0, ge=0)
    """If above 0, what a ray reads for a hit at any distance."""

    columns: ClassVar[dict[str, Any]] = {"shape": "circle", "offset": 25.0, "width": 30.0}
    categories: ClassVar = {"shape": SHAPES, "decoy_shape": SHAPES}
    dims: ClassVar = {"decoy": "sensor"}
    host_only: ClassVar = (*Watcher.host_only, "end_height", "width_range", *(f"{s}_width" for s in SHAPES))

    @property
    def kinds(self) -> int:
        return len(self.shapes)

    def parameters(self) -> dict[str, Any]:
        decoy = {"decoy": np.zeros(self.rays), "decoy_shape": DIAMOND, "decoy_width": self.diamond_width}
        return super().parameters() | decoy

    def state(self) -> dict[str, Any]:
        return super().state() | {"_tricked": 0.0} | {name: np.zeros(self.rays) for name in ("_a", "_b", "_seen")}

    @staticmethod
    def derive(s: View) -> None:
        aim(s)
        s._tricked = s.binary
        for k in range(len(s._ux)):
            s._a[k], s._b[k] = rays.slants(s._ux[k], s._uy[k])
            s._tricked += abs(s.decoy[k])

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        _look(s, s.shape, s.width, sensors)
        if anywhere(s._tricked > 0.0):
            _look(s, s.decoy_shape, s.decoy_width, s._seen)
            for k in range(len(sensors)):
                seen = where(s.decoy[k] != 0.0, s._seen[k], sensors[k])
                sensors[k] = where((s.binary > 0.0) & (seen > 0.0), s.binary, seen)

    def usual_width(self, shape: np.ndarray) -> np.ndarray:
        other = np.where(shape == "diamond", self.diamond_width, self.line_width)
        return np.where(shape == "circle", self.circle_width, other)

    def trials(self, rng: np.random.Generator, kind: np.ndarray, size: np.ndarray) -> Columns:
        shape = np.array(self.shapes)[kind]
        width = np.interp(size, (0, 1), self.width_range) if self.width_range else self.usual_width(shape)
        return {"shape": shape, "width": width}

    def complete(self, trials: Columns, count: int) -> Columns:
        table = super().complete(trials, count)
        if "width" not in trials:
            table["width"] = self.usual_width(table["shape"])
        if (table["width"] <= 0).any():
            raise EnactlabError(f"Trial {np.argmax(table['width'] <= 0)} (counting from 0) needs a width above 0.")
        return table

    def should_catch(self, trials: View) -> np.ndarray:
        return trials.shape == "circle"

    def labels(self, trials: View) -> np.ndarray:
        return trials.shape

    def picture(self, scene: Any, trial: Any) -> None:
        x, y, half, shape = trial["object_x"], trial["object_y"], trial["width"] / 2, trial["shape"]
        if shape == "circle":
            scene.circle(x, y, half)
        elif shape == "diamond":
            scene.path([(x - half, y), (x, y + half), (x + half, y), (x, y - half)], "#D55E00", fill=True)
        else:
            scene.path([(x - half, y), (x + half, y)], "#D55E00", width=3)
