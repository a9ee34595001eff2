"""Woolford and Egbert's world: a lifetime in which the falling object keeps returning, or one descent."""

import math
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enactlab.engine import Array, Columns, Stream, Vector, View, World, uniform
from enactlab.errors import EnactlabError
from enactlab.worlds import rays

Shape = Literal["circle", "diamond"]
SHAPES = ("circle", "diamond")
CIRCLE = 0.0
SHAPE_COLOURS = {"circle": "#0072B2", "diamond": "#D55E00"}
_GROUND, _RAY, _ROBOT = "#8A8F98", "#E69F00", "#1F2328"
PATH_POINTS = 50
"""Heights at which a descent's path is logged, evenly spaced from `near_height` down."""
FIRST_PATHS, LAST_PATHS = 200, 50
"""Descents of each shape whose paths are logged."""


def _fall(s: View, motor: float) -> bool:
    """Move on a step, unless the robot has just felt the object hit it. Returns whether the fall is over."""
    if s.touching:
        return True
    s.x += s.top_speed * (2.0 * min(max(motor, 0.0), 1.0) - 1.0) * s.dt
    if not 0.0 <= s.x < s.arena:
        s.x %= s.arena
    s.object_y -= s.speed * s.dt
    return s.object_y <= 0.0


def _beside(s: View) -> float:
    """Object minus robot, the short way round."""
    gap = s.object_x - s.x
    return gap if abs(gap) <= 0.5 * s.arena else gap - s.arena * np.rint(gap / s.arena)


def _draw(s: View) -> None:
    """Choose the next object."""
    if s._both and uniform(s.stream) < s.swap:
        s.shape = 1.0 - s.shape
    s.width = s.circle_width if s.shape == CIRCLE else s.diamond_width
    s.offset = s.max_offset * (2.0 * uniform(s.stream) - 1.0)
    s.speed = s.speed_range[0] + (s.speed_range[1] - s.speed_range[0]) * uniform(s.stream)


def _drop(s: View, height: float) -> None:
    s.object_x, s.object_y = s.x + s.offset, height
    s._point, s._next_height = 0, s.near_height


def _log_path(s: View) -> None:
    shape, point = int(s.shape), int(s._point)
    number, before_last = int(s.landed[shape]), s.caught.shape[1] - s.paths.shape[1]
    if number < s.caught.shape[1] and (number < FIRST_PATHS or number - before_last >= FIRST_PATHS):
        s.paths[shape, number if number < FIRST_PATHS else number - before_last, point] = -_beside(s)
    s._point = point + 1
    s._next_height = s.near_height * (1.0 - s._point / PATH_POINTS) if s._point < PATH_POINTS else -np.inf


class Returning(World):
    """A lifetime as one trial. The object returns soon after a correct response, late after a wrong one.

    A point robot on a ring looks up through a fan of rays. Its one motor runs from 0 (left) to 1 (right).
    The delay is all that tells the shapes' roles apart: the robot gets no reward. When a trial ends,
    `caught[shape, n]` says what came of the nth descent of a shape (-1 if there was none), and `paths` holds
    robot minus object through the first and the last descents.
    """

    descents: int = Field(2000, ge=1, le=200_000)
    """A lifetime lasts until each shape has come down this many times."""
    dt: PositiveFloat = 0.01
    """Size of a step, in time units."""
    duration: float | None = Field(None, gt=0)  # type: ignore[assignment]
    """If given, a trial is cut off after this time."""
    catch: Shape = "circle"
    """The shape that is to be caught. The other is to be avoided."""
    shapes: tuple[Shape, ...] = Field(("circle", "diamond"), min_length=1, max_length=2)
    """The shapes that fall."""
    rays: int = Field(7, ge=1, le=99)
    """Number of rays. It is odd, since the middle one feels collisions."""
    fan: float = Field(120.0, ge=0, lt=180)
    """Angle between the outermost rays, in degrees."""
    ray_length: PositiveFloat = 115.0
    """A reading falls from 1 at the robot to 0 at this distance."""
    contact: float = Field(0.98, gt=0, le=1)
    """The reading of the middle ray that counts as a collision."""
    arena: PositiveFloat = 300.0
    """Distance round the ring."""
    top_speed: float = Field(30.0, ge=0)
    """Speed of the robot at either end of its motor's range."""
    circle_width: PositiveFloat = 36.0
    """Diameter of a circle."""
    diamond_width: PositiveFloat = 36.0 * math.sqrt(2.0)
    """Width of a diamond from corner to corner. The paper's has sides of 36."""
    near_height: PositiveFloat = 100.0
    """Height from which the object starts, and to which it returns after a correct response."""
    far_height: PositiveFloat = 300.0
    """Height to which the object returns after a wrong response."""
    swap: float = Field(0.5, ge=0.01, le=1)
    """Chance that the object changes shape when it returns."""
    max_offset: float = Field(50.0, ge=0)
    """The object starts up to this far to either side of the robot."""
    speed_range: tuple[PositiveFloat, PositiveFloat] = (12.0, 16.0)
    """The object's speed is drawn from this range."""

    motors: ClassVar = 1
    categories: ClassVar = {"shape": SHAPES}
    dims: ClassVar = {"landed": "shape_kind"}

    @property
    def sensors(self) -> int:
        return self.rays

    @property
    def angles(self) -> np.ndarray:
        """Each ray's angle to the right of straight up, in radians."""
        return np.radians(self.fan) * np.linspace(-0.5, 0.5, self.rays) * (self.rays > 1)

    @property
    def longest(self) -> float:
        """A time by which every trial is over."""
        # The commoner shape's lead is a random walk: allow it ten standard deviations, and the longest runs.
        count = 2 * self.descents + 15 * math.sqrt(self.descents / self.swap) + 30 / self.swap
        return count * (max(self.near_height, self.far_height) / self.speed_range[0] + self.dt)

    @property
    def steps(self) -> int:
        if self.duration is not None:
            return super().steps
        return math.ceil(min(self.longest / self.dt, 1e18)) + 1  # finite, so that it can be refused

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.rays % 2 == 0:
            raise ValueError("rays must be odd, since the middle one feels collisions.")
        if self.speed_range[0] > self.speed_range[1]:
            raise ValueError("speed_range should be [slowest, fastest].")
        if len(set(self.shapes)) < len(self.shapes):
            raise ValueError("shapes names one shape twice.")
        return self

    def parameters(self) -> dict[str, Any]:
        ux, uy = np.sin(self.angles), np.cos(self.angles)
        a, b = rays.slants(ux, uy)
        used = {k: v for k, v in super().parameters().items() if k not in ("duration", "rays", "fan", "descents")}
        rules = {"_both": len(self.shapes) == 2, "_wanted": SHAPES.index(self.catch), "_returns": not self.columns}
        return used | rules | {"_ux": ux, "_uy": uy, "_a": a, "_b": b}

    def state(self) -> dict[str, Any]:
        # What `Descent` has as columns comes first, in the same cells, so that the two share a kernel.
        first = {"shape": SHAPES.index(self.shapes[0]), "offset": 0.0, "width": 0.0, "speed": 0.0}
        logged = min(self.descents, FIRST_PATHS + LAST_PATHS)
        return {
            **({} if self.columns else first),
            **dict.fromkeys(("object_x", "object_y", "touching", "correct", "done", "_point", "_next_height"), 0.0),
            "x": 0.5 * self.arena,
            "landed": np.zeros(2),
            "stream": Stream(),
            "caught": Array(np.full((2, self.descents), -1, np.int8)),
            "paths": Array(np.full((2, logged, PATH_POINTS), np.nan, np.float32)),
        }

    @staticmethod
    def reset(s: View) -> None:
        if s._returns:
            _draw(s)
        _drop(s, s.near_height)

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        x, y, half, gain = _beside(s), s.object_y, 0.5 * s.width, 1.0 / s.ray_length
        for k in range(len(sensors)):
            if s.shape == CIRCLE:
                near, far = rays.circle(s._ux[k], s._uy[k], x, y, half)
            else:
                near, far = rays.diamond(s._a[k], s._b[k], x, y, half)
            sensors[k] = gain * rays.closeness(near, far, 0.0, s.ray_length)
        s.touching = sensors[len(sensors) // 2] >= s.contact

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        while s.object_y <= s._next_height:
            _log_path(s)
        if _fall(s, motors[0]):
            shape, wanted = int(s.shape), s.caught.shape[1]
            correct = (s.touching != 0.0) == (s.shape == s._wanted)
            if s.landed[shape] < wanted:
                s.caught[shape, int(s.landed[shape])] = s.touching
            s.landed[shape] += 1.0
            s.correct += correct
            fewest = min(s.landed[0], s.landed[1]) if s._both else s.landed[shape]
            s.done = fewest >= wanted or not s._returns
            if s._returns:
                _draw(s)
                _drop(s, s.near_height if correct else s.far_height)

    def outcomes(self, s: View) -> Columns:
        return {"score": s.correct / np.maximum(s.landed.sum(axis=1), 1)}

    def picture(self, scene: Any, trial: Any) -> None:
        """The ring, cut open, with the object and the robot's rays."""
        x, height, shape = (np.asarray(trial[name]) for name in ("x", "object_y", "shape"))
        circle = shape == ("circle" if shape.dtype.kind in "UO" else CIRCLE)  # a column holds words, a state numbers
        half, place = np.asarray(trial["width"]) / 2, np.asarray(trial["object_x"]) % self.arena
        scene.bounds = (0, self.arena, -half.max(), max(height.max() + half.max(), self.ray_length))
        scene.path([(0, 0), (self.arena, 0)], _GROUND, width=1)
        # Rays reach across the cut, so the object is drawn there too when that is the short way round.
        turns = np.rint((x - place) / self.arena)
        across = place + turns * self.arena
        for at, shown in ((place, True), (across, (turns != 0) & (abs(across - x) < self.ray_length + half))):
            corners = [(at - half, height), (at, height + half), (at + half, height), (at, height - half)]
            if (circle & shown).any():
                scene.circle(at, height, half, SHAPE_COLOURS["circle"], alpha=0.8 * (circle & shown))
            if (~circle & shown).any():
                scene.path(corners, SHAPE_COLOURS["diamond"], fill=True, alpha=0.8 * (~circle & shown))
        for angle, reading in zip(self.angles, np.asarray(trial["sensors"]).reshape(len(x), -1).T, strict=True):
            reach = self.ray_length * (1 - reading)
            tip = (x + reach * np.sin(angle), reach * np.cos(angle))
            scene.path([(x, 0), tip], _RAY, width=1, alpha=np.where(reading > 0, 1.0, 0.25))
        scene.circle(x, 0, 3, _ROBOT)

    def one_descent(self) -> "Descent":
        """The same robot's body and objects, a descent at a time."""
        return Descent.parse(dict(self) | {"descents": 1, "duration": None})


class Descent(Returning):
    """One descent a trial, for testing a robot. It ends at a collision, or when the object's centre lands."""

    descents: int = Field(1, ge=1, le=1)

    columns: ClassVar[dict[str, Any]] = {"shape": "circle", "offset": 25.0, "width": 36.0, "speed": 14.0}

    @property
    def longest(self) -> float:
        return self.near_height / self.speed_range[0]

    def usual_width(self, shape: np.ndarray) -> np.ndarray:
        return np.where(shape == "circle", self.circle_width, self.diamond_width)

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        shape = np.resize(self.shapes, count)
        offset = rng.uniform(-self.max_offset, self.max_offset, count)
        speed = rng.uniform(*self.speed_range, count)
        return {"shape": shape, "offset": offset, "width": self.usual_width(shape), "speed": speed}

    def complete(self, trials: Columns, count: int) -> Columns:
        table = super().complete({"speed": np.full(count, np.mean(self.speed_range))} | trials, count)
        if "width" not in trials:
            table["width"] = self.usual_width(table["shape"])
        slowest = self.speed_range[0]
        for wrong, need in (
            (table["width"] <= 0, "a width above 0"),
            (table["speed"] < slowest, f"a speed of at least {slowest:g}, or a wider world.speed_range"),
        ):
            if wrong.any():
                raise EnactlabError(f"Trial {np.argmax(wrong)} (counting from 0) needs {need}.")
        return table

    def should_catch(self, trials: View) -> np.ndarray:
        return trials.shape == self.catch

    def outcomes(self, s: View) -> Columns:
        gap, caught = (s.object_x - s.x) % s.arena, s.touching != 0
        score = (caught == self.should_catch(s)).astype(float)
        return {"separation": np.minimum(gap, s.arena - gap), "caught": caught, "score": score}
