"""The continuous-time recurrent neural network (Beer 1995).

τ ẏ = -y + Σ w·o + Σ v·sensor, with outputs o = σ(g(y + θ)), stepped by Euler's method from y = 0.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeInt, PositiveFloat, model_validator

from enactlab.engine import Brain, Vector, View, Wiring, fma, propagate, sigmoid
from enactlab.errors import EnactlabError

MAX_NEURONS = 1000
# A neuron at rest would decay into subnormal numbers, on which some processors crawl.
_REST = 1e-20


def _activate(s: View) -> None:
    for i in range(len(s.y)):
        s.outputs[i] = sigmoid(s.gains[i] * (s.y[i] + s.biases[i]))


def _pull(s: View, sensors: Vector) -> None:
    """τ ẏ, for stepping and for dynamical analysis alike."""
    for i in range(len(s.y)):
        s._pull[i] = s.drive[i] - s.y[i]
    propagate(s.input_weights, sensors, s._pull)
    propagate(s.weights, s.outputs, s._pull)


class CTRNN(Brain):
    """A circuit with all its parameters. A weight of 0 is no connection, and costs nothing.

    In a trial, `weights` and `input_weights` are vectors of the connections that exist, in the order of
    `np.argwhere`, and `drive` is a constant input to each neuron.
    """

    kind: Literal["ctrnn"] = "ctrnn"
    taus: list[PositiveFloat]
    biases: list[float]
    gains: list[float]
    weights: list[list[float]]
    """Indexed [from][to]."""
    input_weights: list[list[float]]
    """Indexed [sensor][neuron]."""
    motor_neurons: list[NonNegativeInt]
    """The neuron whose output drives each motor."""

    dims: ClassVar = dict.fromkeys(("y", "outputs", "taus", "biases", "gains", "drive"), "neuron")

    @model_validator(mode="before")
    @classmethod
    def _arrays_as_lists(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {
            key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in given.items()
        }

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        n = self.size
        if not 1 <= n <= MAX_NEURONS:
            raise ValueError(f"a circuit has from 1 to {MAX_NEURONS} neurons, not {n}.")
        rows = {"biases": [self.biases], "gains": [self.gains], "weights": [self.weights, *self.weights]}
        for name, lists in (rows | {"input_weights": self.input_weights}).items():
            if wrong := [len(each) for each in lists if len(each) != n]:
                raise ValueError(f"taus gives {n} neurons, but {name} has a list of {wrong[0]}.")
        if any(neuron >= n for neuron in self.motor_neurons):
            raise ValueError(f"motor_neurons must be from 0 to {n - 1}, not {self.motor_neurons}.")
        return self

    @property
    def size(self) -> int:
        return len(self.taus)

    def check(self, sensors: int, motors: int, dt: float) -> None:
        if (len(self.input_weights), len(self.motor_neurons)) != (sensors, motors):
            raise EnactlabError(
                f"The agent doesn't fit this world: it has {len(self.input_weights)} sensors and "
                f"{len(self.motor_neurons)} motors, but the body has {sensors} and {motors}."
            )
        if dt > min(self.taus):
            raise EnactlabError(
                f"The step size world.dt = {dt:g} is above the smallest time constant, {min(self.taus):g}, "
                "so Euler's method would overshoot. Use a smaller dt."
            )

    def parameters(self) -> dict[str, Any]:
        motors = np.zeros((self.size, len(self.motor_neurons)))
        motors[self.motor_neurons, range(len(self.motor_neurons))] = 1.0
        matrices = {"weights": self.weights, "input_weights": self.input_weights, "_motor_weights": motors}
        vectors = {
            "taus": self.taus,
            "biases": self.biases,
            "gains": self.gains,
            "drive": [_REST] * self.size,
        }
        return vectors | {name: Wiring.of(matrix) for name, matrix in matrices.items()}

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        return dict.fromkeys(("y", "outputs", "_pull", "_rate"), np.zeros(self.size))

    def with_parameters(self, values: Mapping[str, np.ndarray]) -> Self:
        changes = dict(values)
        for name in values.keys() & {"weights", "input_weights"}:
            changes[name] = np.array(getattr(self, name))
            changes[name][changes[name] != 0] = values[name]
        return super().with_parameters(changes)

    @staticmethod
    def reset(s: View) -> None:
        _activate(s)

    @staticmethod
    def derive(s: View) -> None:
        for i in range(len(s.y)):
            s._rate[i] = s.dt / s.taus[i]

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        _pull(s, sensors)
        for i in range(len(s.y)):
            s.y[i] = fma(s._rate[i], s._pull[i], s.y[i])

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        _activate(s)
        for k in range(len(motors)):
            motors[k] = 0.0
        propagate(s._motor_weights, s.outputs, motors)

    def _at(self, y: ArrayLike) -> SimpleNamespace:
        states = np.moveaxis(np.asarray(y, float), -1, 0)
        s = SimpleNamespace(**self.parameters(), y=states, outputs=np.empty_like(states))
        _activate(s)
        return s

    def outputs(self, y: ArrayLike) -> np.ndarray:
        """The outputs at states `y`, whose last axis is the neuron."""
        return np.moveaxis(self._at(y).outputs, 0, -1)

    def flow(self, y: ArrayLike, sensors: ArrayLike) -> np.ndarray:
        """ẏ at states `y` (last axis: neuron) under `sensors` (last axis: sensor)."""
        s = self._at(y)
        s._pull = np.empty_like(s.y)
        _pull(s, np.moveaxis(np.asarray(sensors, float), -1, 0))
        return np.moveaxis(s._pull, 0, -1) / self.taus
