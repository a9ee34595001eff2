"""Beer's falling-object world: catch circles, avoid the other shapes."""

import math
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enactlab.engine import Columns, Number, Vector, View, World, anywhere, clip, fma, where
from enactlab.errors import EnactlabError
from enactlab.worlds import rays

Shape = Literal["circle", "diamond", "line"]
SHAPES = ("circle", "diamond", "line")
CIRCLE, DIAMOND, LINE = 0.0, 1.0, 2.0


def _look(s: View, shape: Number, width: Number, seen: Vector) -> None:
    """What each ray would read of an object of this shape. A batch skips the shapes that it lacks."""
    x, y, half = s.object_x - s.x, s.object_y, 0.5 * width
    start, end, gain = s._start, s._end, s._gain
    if anywhere(shape == CIRCLE):
        for k in range(len(seen)):
            near, far = rays.circle(s._ux[k], s._uy[k], x, y, half)
            seen[k] = gain * rays.closeness(near, far, start, end)
    if anywhere(shape == DIAMOND):
        for k in range(len(seen)):
            near, far = rays.diamond(s._a[k], s._b[k], x, y, half)
            seen[k] = where(shape == DIAMOND, gain * rays.closeness(near, far, start, end), seen[k])
    if anywhere(shape == LINE):
        for k in range(len(seen)):
            near, far = rays.line(s._ux[k], s._uy[k], x, y, half)
            seen[k] = where(shape == LINE, gain * rays.closeness(near, far, start, end), seen[k])


def _spread(rng: np.random.Generator, count: int) -> np.ndarray:
    """One draw from each of `count` equal parts of [0, 1), shuffled."""
    return (rng.permutation(count) + rng.random(count)) / count


class Falling(World):
    """An agent on a line looks up through a fan of rays at one falling object.

    Two variables serve probes: ray k sees an object of `decoy_shape` and `decoy_width` while `decoy[k]` is 1.
    """

    duration: float | None = Field(None, gt=0)  # type: ignore[assignment]
    """Length of a trial, in time units. Left out, a trial lasts until the object is down to `end_height`."""
    rays: int = Field(7, ge=1, le=200)
    """Number of rays."""
    fan: float = Field(30.0, ge=0, lt=180)
    """Angle between the outermost rays, in degrees. Beer has 30, Fitzpatrick 60."""
    ray_length: PositiveFloat = 220.0
    """Length of a ray, from the body's surface."""
    sensor_gain: PositiveFloat = 10.0
    """Reading of a ray that is hit at its start. It falls linearly to 0 at the ray's end."""
    binary: float = Field(0.0, ge=0)
    """If above 0, what a ray reads for a hit at any distance."""
    body_diameter: float = Field(30.0, ge=0)
    """Diameter of the agent."""
    motor_gain: float = 5.0
    """Velocity for each unit of difference between the two motors."""
    wall: PositiveFloat = 200.0
    """The agent stays within this distance of the middle."""
    start_height: PositiveFloat = 275.0
    """Height of the object's centre at the start."""
    end_height: float = 15.0
    """Height at which the object has landed."""
    fall_speed: PositiveFloat = 3.0
    """Speed of the object."""
    shapes: tuple[Shape, ...] = Field(("circle", "diamond"), min_length=1)
    """The shapes of random trials, in equal shares."""
    circle_width: PositiveFloat = 30.0
    """Diameter of a circle."""
    diamond_width: PositiveFloat = 30.0 * math.sqrt(2.0)
    """Width of a diamond from corner to corner. Beer's has sides of 30."""
    line_width: PositiveFloat = 30.0
    """Length of a line."""
    width_range: tuple[PositiveFloat, PositiveFloat] | None = None
    """If given, random trials draw every shape's width from this range."""
    max_offset: float = Field(50.0, ge=0)
    """Random trials start the object up to this far to either side of the agent."""
    max_separation: PositiveFloat = 45.0
    """The final separation at which a catch scores 0 and an avoidance scores 1."""

    motors: ClassVar = 2
    columns: ClassVar[dict[str, Any]] = {"shape": "circle", "offset": 25.0, "width": 30.0}
    categories: ClassVar = {"shape": SHAPES, "decoy_shape": SHAPES}
    dims: ClassVar = {"decoy": "sensor"}

    @property
    def sensors(self) -> int:  # type: ignore[override]
        return self.rays

    @property
    def steps(self) -> int:
        if self.duration is not None:
            return super().steps
        return math.ceil((self.start_height - self.end_height) / self.fall_speed / self.dt - 1e-9)

    @property
    def kinds(self) -> int:
        """How many kinds of object random trials take in turn."""
        return len(self.shapes)

    @property
    def angles(self) -> np.ndarray:
        """Each ray's angle to the right of straight up, in radians."""
        return np.radians(self.fan) * (np.arange(self.rays) - (self.rays - 1) / 2) / max(self.rays - 1, 1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.width_range and self.width_range[0] > self.width_range[1]:
            raise ValueError("width_range should be [smallest, largest].")
        return self

    def parameters(self) -> dict[str, Any]:
        # Settings that only say how trials are drawn stay out, so that all falling studies share a kernel.
        drawing = (
            "duration",
            "rays",
            "width_range",
            "max_offset",
            "end_height",
            *(f"{s}_width" for s in SHAPES),
        )
        used = {name: value for name, value in super().parameters().items() if name not in drawing}
        return used | {
            "decoy": np.zeros(self.rays),
            "decoy_shape": DIAMOND,
            "decoy_width": self.diamond_width,
        }

    def state(self) -> dict[str, Any]:
        numbers = ("x", "object_x", "object_y", "_start", "_end", "_gain", "_tricked")
        vectors = ("_ux", "_uy", "_a", "_b", "_seen")
        return dict.fromkeys(numbers, 0.0) | dict.fromkeys(vectors, np.zeros(self.rays))

    @staticmethod
    def reset(s: View) -> None:
        s.object_x, s.object_y = s.x + s.offset, s.start_height

    @staticmethod
    def derive(s: View) -> None:
        s._start = 0.5 * s.body_diameter
        s._end, s._gain, s._tricked = s._start + s.ray_length, s.sensor_gain / s.ray_length, s.binary
        gaps = len(s._ux) - 1
        for k in range(len(s._ux)):
            angle = s.fan * (math.pi / 180.0 * (k - 0.5 * gaps) / (gaps if gaps else 1))
            s._ux[k], s._uy[k] = np.sin(angle), np.cos(angle)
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

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        s.x = clip(fma(s.motor_gain * s.dt, motors[0] - motors[1], s.x), -s.wall, s.wall)
        s.object_y = fma(-s.fall_speed, s.dt, s.object_y)

    def usual_width(self, shape: np.ndarray) -> np.ndarray:
        other = np.where(shape == "diamond", self.diamond_width, self.line_width)
        return np.where(shape == "circle", self.circle_width, other)

    def _trials(
        self, rng: np.random.Generator, kind: np.ndarray, place: np.ndarray, size: np.ndarray
    ) -> Columns:
        """The trials for a kind of object and two numbers in [0, 1)."""
        shape = np.array(self.shapes)[kind % len(self.shapes)]
        width = np.interp(size, (0, 1), self.width_range) if self.width_range else self.usual_width(shape)
        return {"shape": shape, "offset": self.max_offset * (2 * place - 1), "width": width}

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        return self._trials(rng, np.arange(count), rng.random(count), rng.random(count))

    def grid(self, offsets: int) -> Columns:
        """Each kind of object at evenly spaced offsets. Widths, if they vary, are random but always the same."""
        rng, kind = np.random.default_rng(0), np.repeat(np.arange(self.kinds), offsets)
        return self._trials(rng, kind, np.tile(np.linspace(0, 1, offsets), self.kinds), rng.random(len(kind)))

    def draw_training(self, rng: np.random.Generator, count: int) -> Columns:
        # Trials come in sets that differ in kind alone. Distances from the agent are spread evenly, on random
        # sides, because a mirror-symmetric agent would learn nothing from the same distance on both.
        sets = -(-count // self.kinds)
        place = 0.5 + _spread(rng, sets) * (rng.integers(2, size=sets) - 0.5)
        member = np.arange(count) // self.kinds
        return self._trials(rng, np.arange(count), place[member], _spread(rng, sets)[member])

    def complete(self, trials: Columns, count: int) -> Columns:
        table = super().complete(trials, count)
        if "width" not in trials:
            table["width"] = self.usual_width(table["shape"])
        if (table["width"] <= 0).any():
            raise EnactlabError(
                f"Trial {np.argmax(table['width'] <= 0)} (counting from 0) needs a width above 0."
            )
        return table

    def should_catch(self, trials: View) -> np.ndarray:
        return trials.shape == "circle"

    def outcomes(self, s: View) -> Columns:
        separation = np.abs(s.object_x - s.x)
        distance = np.minimum(separation / s.max_separation, 1.0)
        return {"separation": separation, "score": np.where(self.should_catch(s), 1.0 - distance, distance)}
