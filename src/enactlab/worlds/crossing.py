"""Perceptual crossing (Auvray, Lenay and Stewart 2009): two bodies on a ring, each with one touch sensor.

Body 0 is "up" and body 1 is "down". They face each other, so the same command moves them opposite ways.
"""

import math
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from enactlab.engine import Columns, Number, Vector, View, World, anywhere, fma, maximum, minimum, sigmoid, where

OBJECTS = ("nothing", "static", "shadow", "partner")
"""What the values of `touching` stand for."""
BODIES = ("up", "down")


def _apart(s: View, gap: Number) -> Number:
    """The shorter way round the ring."""
    return abs(fma(-s.length, np.rint(gap * s._turns), gap))


def _feel(s: View, body: int, gap: Number, static: Number, to_partner: Number) -> tuple[Number, Number]:
    """Set what `body` touches, and return how far it is from the shadow and from its static object."""
    to_shadow, to_static = _apart(s, gap - s.shadow_offset), _apart(s, s.position[body] - static)
    other = where(to_shadow < s._shadow_reach, 2.0, where(to_static < s._static_reach, 1.0, 0.0))
    s.touching[body] = where(to_partner < s.avatar_size, 3.0, other)
    return to_shadow, to_static


def _deliver(s: View, sensors: Vector, up: Number, down: Number) -> None:
    if anywhere(s.swapped):
        up, down = where(s.swapped != 0.0, down, up), where(s.swapped != 0.0, up, down)
    sensors[0], sensors[1] = up, down


def _counted(s: View, distance: Number) -> Number:
    return where(s._first_scored <= s.step, maximum(distance, s.close_enough), 0.0)


def _move(s: View, motors: Vector) -> None:
    up = fma(s._stride, motors[0] - motors[1], s.position[0])
    down = fma(s._stride, motors[3] - motors[2], s.position[1])
    if anywhere((minimum(up, down) < 0.0) | (maximum(up, down) * s._turns >= 1.0)):  # most steps need no wrap
        up, down = fma(-s.length, np.floor(up * s._turns), up), fma(-s.length, np.floor(down * s._turns), down)
    s.position[0], s.position[1] = up, down


class Crossing(World):
    """Each body feels its partner, its partner's shadow and one static object, all alike. It is to stay close."""

    duration: PositiveFloat = 1600.0
    sensor_delay: NonNegativeFloat = 25.0
    length: PositiveFloat = 600.0
    """Circumference of the ring."""
    avatar_size: NonNegativeFloat = 4.0
    """Width of a body. Two things touch when they overlap."""
    shadow_size: NonNegativeFloat = 4.0
    """Width of a shadow."""
    static_size: NonNegativeFloat = 4.0
    """Width of a static object."""
    shadow_offset: float = 48.0
    """Where each body's shadow lies, from the body."""
    static_up: float = 150.0
    """Centre of the static object that "up" feels."""
    static_down: float = 450.0
    """Centre of the static object that "down" feels."""
    has_shadow: bool = True
    """Whether shadows can be felt."""
    has_static: bool = True
    """Whether static objects can be felt."""
    swapped: bool = False
    """Whether each brain gets the other body's sensor."""
    motor_gain: float = 1.0
    """Velocity for each unit of difference between the two motors."""
    transient: NonNegativeFloat = 0.0
    """Time at the start of a trial that is not scored."""
    close_enough: NonNegativeFloat = 0.0
    """Distance within which the score is 1."""
    jitter_variance: float = Field(30.0, ge=0)
    """Variance of the displacement of each start in the training grid."""

    bodies: ClassVar = 2
    sensors: ClassVar = 1
    motors: ClassVar = 2
    columns: ClassVar[dict[str, Any]] = {"start_up": 100.0, "start_down": 500.0}
    dims: ClassVar = {"position": "body", "touching": "body"}

    @model_validator(mode="after")
    def _scorable(self) -> Self:
        if round(self.transient / self.dt) >= self.steps:
            raise ValueError(f"duration must be longer than transient, which is {self.transient:g}.")
        if self.close_enough >= self.length / 2:
            raise ValueError("close_enough must be less than half of the ring's length.")
        return self

    def state(self) -> dict[str, Any]:
        derived = ("_turns", "_stride", "_shadow_reach", "_static_reach", "_first_scored")
        return {"position": [0.0, 0.0], "touching": [0.0, 0.0], "distance_sum": 0.0} | dict.fromkeys(derived, 0.0)

    @staticmethod
    def reset(s: View) -> None:
        s.position[0], s.position[1] = s.start_up % s.length, s.start_down % s.length

    @staticmethod
    def derive(s: View) -> None:
        s._turns, s._stride, s._first_scored = (1.0 / s.length, s.motor_gain * s.dt, np.rint(s.transient / s.dt))
        s._shadow_reach = where(s.has_shadow != 0.0, 0.5 * (s.avatar_size + s.shadow_size), 0.0)
        s._static_reach = where(s.has_static != 0.0, 0.5 * (s.avatar_size + s.static_size), 0.0)

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        gap = s.position[0] - s.position[1]
        to_partner = _apart(s, gap)
        _feel(s, 0, gap, s.static_up, to_partner)
        _feel(s, 1, -gap, s.static_down, to_partner)
        _deliver(s, sensors, minimum(s.touching[0], 1.0), minimum(s.touching[1], 1.0))

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        _move(s, motors)
        s.distance_sum += _counted(s, _apart(s, s.position[0] - s.position[1]))

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        return {name: rng.uniform(0, self.length, count) for name in ("start_up", "start_down")}

    def grid(self, side: int) -> Columns:
        """Every pair of `side` evenly spaced starts; `start_up` changes fastest."""
        up, down = np.meshgrid(*[np.arange(side) * self.length / side] * 2)
        return {"start_up": up.ravel(), "start_down": down.ravel()}

    def draw_training(self, rng: np.random.Generator, count: int) -> Columns:
        """The paper's grid: shifted as a whole, and each start jittered."""
        side = math.ceil(math.sqrt(count))
        chosen, shift = rng.permutation(side * side)[:count], rng.uniform(0, self.length / side)
        return {
            name: (starts[chosen] + shift + rng.normal(0, math.sqrt(self.jitter_variance), count)) % self.length
            for name, starts in self.grid(side).items()
        }

    def _score(self, s: View, distance_sum: np.ndarray) -> np.ndarray:
        """F = 1 - mean distance / greatest distance."""
        mean = distance_sum / (self.steps - np.rint(s.transient / self.dt))
        return 1 - (mean - s.close_enough) / (s.length / 2 - s.close_enough)

    def outcomes(self, s: View) -> Columns:
        return {"final_up": s.position[:, 0], "final_down": s.position[:, 1], "score": self._score(s, s.distance_sum)}


class ShadowSeeking(Crossing):
    """Each body is to stay close to the other's shadow, which they can't both do."""

    body_scores: ClassVar = ("score_up", "score_down")

    def state(self) -> dict[str, Any]:
        return super().state() | {"distance_sum": [0.0, 0.0]}

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        _move(s, motors)
        gap = s.position[0] - s.position[1]
        s.distance_sum[0] += _counted(s, _apart(s, gap - s.shadow_offset))
        s.distance_sum[1] += _counted(s, _apart(s, gap + s.shadow_offset))

    def outcomes(self, s: View) -> Columns:
        up, down = (self._score(s, total) for total in s.distance_sum.T)
        finals = {"final_up": s.position[:, 0], "final_down": s.position[:, 1]}
        return finals | {"score": (up + down) / 2, "score_up": up, "score_down": down}


def _smooth(s: View, body: int, gap: Number, static: Number, to_partner: Number) -> Number:
    to_shadow, to_static = _feel(s, body, gap, static, to_partner)
    nearest = minimum(where(s.has_shadow != 0.0, to_shadow, np.inf), where(s.has_static != 0.0, to_static, np.inf))
    return sigmoid(s.steepness * (s.half_distance - minimum(to_partner, nearest)))


class SmoothCrossing(Crossing):
    """Izquierdo's variant: the sensor falls smoothly with the distance to the nearest thing, with no delay.

    Sizes decide only what counts as a contact in reports.
    """

    duration: PositiveFloat = 800.0
    sensor_delay: NonNegativeFloat = 0.0
    avatar_size: NonNegativeFloat = 2.0
    shadow_size: NonNegativeFloat = 2.0
    static_size: NonNegativeFloat = 2.0
    static_up: float = 450.0
    static_down: float = 150.0
    motor_gain: float = 2.0
    transient: NonNegativeFloat = 400.0
    close_enough: NonNegativeFloat = 2.0
    steepness: PositiveFloat = 8.0
    """How sharply the sensor falls with distance."""
    half_distance: NonNegativeFloat = 1.0
    """Distance at which the sensor reads one half."""

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        gap = s.position[0] - s.position[1]
        to_partner = _apart(s, gap)
        up, down = _smooth(s, 0, gap, s.static_up, to_partner), _smooth(s, 1, -gap, s.static_down, to_partner)
        _deliver(s, sensors, up, down)

    def _in_conditions(self, starts: Columns) -> Columns:
        """Trials take turns: static objects only, shadows only, both."""
        turn = np.arange(len(starts["start_up"])) % 3
        return starts | {
            "has_static": (turn != 1) * float(self.has_static),
            "has_shadow": (turn != 0) * float(self.has_shadow),
        }

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        return self._in_conditions(super().draw(rng, count))

    def draw_training(self, rng: np.random.Generator, count: int) -> Columns:
        return self._in_conditions(super().draw_training(rng, count))

    def published_trials(self) -> Columns:
        """Izquierdo's 78 starts, each in the three conditions."""
        grid = self.grid(12)
        kept = grid["start_up"] + grid["start_down"] < self.length * (1 - 1e-9)
        return self._in_conditions({name: np.repeat(starts[kept], 3) for name, starts in grid.items()})
