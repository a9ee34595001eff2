"""The continuous-time recurrent neural network (Beer 1995).

τ ẏ = -y + Σ w·o + Σ v·sensor, with outputs o = σ(g(y + θ)), stepped by Euler's method from y = 0.
"""

import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeInt, PositiveFloat, model_validator

from enactlab.engine import Brain, Number, Vector, View, Wiring, each, fma, inflow, sigmoid2
from enactlab.errors import EnactlabError

MAX_NEURONS = 1000
# A neuron at rest would decay into subnormal numbers, on which some processors crawl.
_REST = 1e-20
_LOG2E = math.log2(math.e)


def _derive(s: View, i: Any) -> None:
    s._rate[i], s._slope[i] = s.dt / s.taus[i], s.gains[i] * _LOG2E
    s._shift[i] = s._slope[i] * s.biases[i]


def _output(s: View, i: Any) -> Number:
    return sigmoid2(fma(s._slope[i], s.y[i], s._shift[i]))


def _pull(s: View, sensors: Vector, i: Any) -> Number:
    """τ ẏ. A trial takes it for one neuron `i` at a time, and dynamical analysis for all at once, as `...`."""
    return inflow(s.weights, s.outputs, i, inflow(s.input_weights, sensors, i, s.drive[i])) - s.y[i]


def _activate(s: View) -> None:
    # From the motors back, here and in `_advance`: what the next part of the step waits for is ready first.
    for i in range(len(s.y) - 1, -1, -1):
        s.outputs[i] = _output(s, i)


def _advance(s: View, sensors: Vector, k: int) -> None:
    i = len(s.y) - 1 - k
    s.y[i] = fma(s._rate[i], _pull(s, sensors, i), s.y[i])


def _command(s: View, motors: Vector, k: int) -> None:
    motors[k] = inflow(s._motor_weights, s.outputs, k, 0.0)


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

    read_only: ClassVar = True
    dims: ClassVar = dict.fromkeys(("y", "outputs", "taus", "biases", "gains", "drive"), "neuron")

    @model_validator(mode="before")
    @classmethod
    def _arrays_as_lists(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in given.items()}

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        n = self.size
        if not 1 <= n <= MAX_NEURONS:
            raise ValueError(f"a circuit has from 1 to {MAX_NEURONS} neurons, not {n}.")
        rows: dict[str, Any] = {
            "biases": [self.biases],
            "gains": [self.gains],
            "weights": [self.weights, *self.weights],
        }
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
        vectors = {"taus": self.taus, "biases": self.biases, "gains": self.gains, "drive": [_REST] * self.size}
        vectors |= {name: [0.0] * self.size for name in ("_rate", "_slope", "_shift")}
        return vectors | {name: Wiring.of(matrix) for name, matrix in matrices.items()}

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        return dict.fromkeys(("y", "outputs"), np.zeros(self.size))

    def with_parameters(self, values: Mapping[str, np.ndarray]) -> Self:
        changes = dict(values)
        for name in values.keys() & {"weights", "input_weights"}:
            changes[name] = np.array(getattr(self, name))
            changes[name][changes[name] != 0] = values[name]
        return super().with_parameters(changes)

    @staticmethod
    def reset(s: View) -> None:
        each(s.y, _derive, s)
        _activate(s)

    @staticmethod
    def derive(s: View) -> None:
        each(s.y, _derive, s)

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        each(s.y, _advance, s, sensors)

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        _activate(s)
        each(motors, _command, s, motors)

    def _repr_html_(self) -> str:
        """Jupyter shows one row a neuron, with the weights that lead to it."""
        import pandas as pd

        table = {"tau": self.taus, "bias": self.biases, "gain": self.gains}
        table |= {f"from sensor {k}": row for k, row in enumerate(self.input_weights)}
        table |= {f"from {i}": row for i, row in enumerate(self.weights) if any(row)}
        shown = pd.DataFrame(table).rename_axis("neuron").round(2)._repr_html_()
        return f"<p>A CTRNN with motor neurons {self.motor_neurons}</p>{shown}"

    def _at(self, y: ArrayLike) -> View:
        """A view of states whose last axis is the neuron."""
        s = SimpleNamespace(dt=1.0, y=np.asarray(y, float), taus=np.array(self.taus), gains=np.array(self.gains))
        s.biases, s.weights = np.array(self.biases), np.array(self.weights)
        s.input_weights = np.reshape(self.input_weights, (-1, self.size))
        s.drive, s._rate, s._slope, s._shift = np.zeros((4, self.size))
        _derive(s, ...)
        s.outputs = _output(s, ...)
        return s

    def outputs(self, y: ArrayLike) -> np.ndarray:
        """The outputs at states `y`, whose last axis is the neuron."""
        return self._at(y).outputs

    def flow(self, y: ArrayLike, sensors: ArrayLike) -> np.ndarray:
        """ẏ at states `y` (last axis: neuron) under `sensors` (last axis: sensor)."""
        s = self._at(y)
        return _pull(s, np.asarray(sensors, float), ...) / s.taus
