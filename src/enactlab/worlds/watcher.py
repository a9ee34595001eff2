"""Beer's visual agent, on which all falling-object tasks are built."""

import math
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from enactlab.engine import Columns, Number, Vector, View, World, clip, fma
from enactlab.worlds import rays


def aim(s: View) -> None:
    """Derive each ray's direction (`_ux`, `_uy`), where rays `_start` and `_end`, and the `_gain` of a hit."""
    s._start = 0.5 * s.body_diameter
    s._end, s._gain = s._start + s.ray_length, s.sensor_gain / s.ray_length
    gaps = len(s._ux) - 1
    for k in range(len(s._ux)):
        angle = s.fan * (math.pi / 180.0 * (k - 0.5 * gaps) / (gaps if gaps else 1))
        s._ux[k], s._uy[k] = np.sin(angle), np.cos(angle)


def reading(s: View, hit: tuple[Number, Number]) -> Number:
    """What a ray reads of a hit from `enactlab.worlds.rays`."""
    return s._gain * rays.closeness(hit[0], hit[1], s._start, s._end)


def see_circle(s: View, sensors: Vector, radius: Number) -> None:
    x, y = s.object_x - s.x, s.object_y
    for k in range(len(sensors)):
        sensors[k] = reading(s, rays.circle(s._ux[k], s._uy[k], x, y, radius))


def move(s: View, motors: Vector) -> None:
    """Move the agent, and let the object fall."""
    s.x = clip(fma(s.motor_gain * s.dt, motors[0] - motors[1], s.x), -s.wall, s.wall)
    s.object_y = fma(-s.fall_speed, s.dt, s.object_y)


def _spread(rng: np.random.Generator, count: int) -> np.ndarray:
    """One draw from each of `count` equal parts of [0, 1), shuffled."""
    return (rng.permutation(count) + rng.random(count)) / count


class Watcher(World):
    """An agent on a line looks up through a fan of rays at a falling object, and catches it or keeps away.

    A task adds `sense`, `trials`, `should_catch` and `labels`.
    """

    duration: float | None = Field(None, gt=0)  # type: ignore[assignment]
    """Length of a trial, in time units. With "none", it lasts until the object is down to `end_height`."""
    rays: int = Field(7, ge=1, le=200)
    """Number of rays."""
    fan: float = Field(30.0, ge=0, lt=180)
    """Angle between the outermost rays, in degrees. Beer has 30, Fitzpatrick 60."""
    ray_length: PositiveFloat = 220.0
    """Length of a ray, from the body's surface."""
    sensor_gain: PositiveFloat = 10.0
    """Reading of a ray that is hit at its start. It falls linearly to 0 at the ray's end."""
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
    max_offset: float = Field(50.0, ge=0)
    """Random trials start the object up to this far to either side of the agent."""
    max_separation: PositiveFloat = 45.0
    """The final separation at which a catch scores 0 and an avoidance scores 1."""

    motors: ClassVar = 2
    host_only: ClassVar[tuple[str, ...]] = ("duration", "rays", "max_offset")

    @property
    def sensors(self) -> int:
        return self.rays

    @property
    def fall_steps(self) -> int:
        return math.ceil((self.start_height - self.end_height) / self.fall_speed / self.dt - 1e-9)

    @property
    def steps(self) -> int:
        return self.fall_steps if self.duration is None else super().steps

    @property
    def kinds(self) -> int:
        """How many kinds of trial random ones take in turn."""
        return 2

    @property
    def angles(self) -> np.ndarray:
        """Each ray's angle to the right of straight up, in radians."""
        return np.radians(self.fan) * (np.arange(self.rays) - (self.rays - 1) / 2) / max(self.rays - 1, 1)

    def state(self) -> dict[str, Any]:
        numbers = dict.fromkeys(("x", "object_x", "object_y", "_start", "_end", "_gain"), 0.0)
        return numbers | {"_ux": np.zeros(self.rays), "_uy": np.zeros(self.rays)}

    @staticmethod
    def reset(s: View) -> None:
        s.object_x, s.object_y = s.x + s.offset, s.start_height

    @staticmethod
    def derive(s: View) -> None:
        aim(s)

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        move(s, motors)

    def trials(self, rng: np.random.Generator, kind: np.ndarray, size: np.ndarray) -> Columns:
        """Every column but `offset`, from each trial's kind and a number in [0, 1) for its size."""
        return {}

    def should_catch(self, trials: View) -> np.ndarray:
        raise NotImplementedError

    def labels(self, trials: View) -> np.ndarray:
        """What reports call each trial's object."""
        return np.where(self.should_catch(trials), "object to catch", "object to avoid")

    def _placed(self, rng: np.random.Generator, kind: np.ndarray, place: np.ndarray, size: np.ndarray) -> Columns:
        return {"offset": self.max_offset * place} | self.trials(rng, kind % self.kinds, size)

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        return self._placed(rng, np.arange(count), rng.uniform(-1, 1, count), rng.random(count))

    def grid(self, offsets: int) -> Columns:
        """Each kind at evenly spaced offsets. Sizes, if they vary, are random but always the same."""
        rng, kind = np.random.default_rng(0), np.repeat(np.arange(self.kinds), offsets)
        return self._placed(rng, kind, np.tile(np.linspace(-1, 1, offsets), self.kinds), rng.random(len(kind)))

    def draw_training(self, rng: np.random.Generator, count: int) -> Columns:
        # Trials come in sets that differ in kind alone. Distances from the agent are spread evenly, on random
        # sides, because a mirror-symmetric agent would learn nothing from the same distance on both.
        sets, member = -(-count // self.kinds), np.arange(count) // self.kinds
        place = _spread(rng, sets) * (2 * rng.integers(2, size=sets) - 1)
        return self._placed(rng, np.arange(count), place[member], _spread(rng, sets)[member])

    def outcomes(self, s: View) -> Columns:
        separation = np.abs(s.object_x - s.x)
        distance = np.minimum(separation / s.max_separation, 1.0)
        return {"separation": separation, "score": np.where(self.should_catch(s), 1.0 - distance, distance)}
