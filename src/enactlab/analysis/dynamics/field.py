"""A circuit's vector field: its Jacobian, its bounds, its wiring and its trajectories."""

from collections.abc import Callable
from itertools import count
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from enactlab.brains.ctrnn import CTRNN
from enactlab.errors import EnactlabError

MAX_NEURONS = 50
MAX_SIZE = 1e6  # of a weight, bias, gain or input: beyond it rounding hides the roots
MAX_EVALUATIONS = 200_000  # of the flow, in one integration: some seconds
_STIFF = 1e5  # the time to integrate over, in units of the shortest time in which the state can change

Field = Callable[[float, np.ndarray], np.ndarray]


class TooSlowError(EnactlabError):
    """An integration reached its limit of work."""


def checked_inputs(brain: object, inputs: ArrayLike | None) -> np.ndarray:
    """One finite reading a sensor, for a brain that can be analysed. None means all 0."""
    if not isinstance(brain, CTRNN):
        raise EnactlabError(f"Dynamical analysis needs a CTRNN, and this agent is a {type(brain).__name__}.")
    if brain.size > MAX_NEURONS:
        raise EnactlabError(f"Dynamical analysis takes up to {MAX_NEURONS} neurons, not {brain.size}.")
    sensors = len(brain.input_weights)
    try:
        values = np.zeros(sensors) if inputs is None else np.atleast_1d(np.asarray(inputs, float))
    except (TypeError, ValueError):
        raise EnactlabError("Inputs must be numbers, one a sensor.") from None
    if values.shape != (sensors,):
        raise EnactlabError(f"Give one input a sensor: the agent has {sensors}, and you gave {values.size}.")
    numbers = (values, brain.weights, brain.input_weights, brain.biases, brain.gains)
    if not all((np.abs(each) <= MAX_SIZE).all() for each in numbers):
        raise EnactlabError(f"Inputs, weights, biases and gains must be numbers within ±{MAX_SIZE:,.0f}.")
    return values


def drive(brain: CTRNN, inputs: np.ndarray) -> np.ndarray:
    """What each neuron gets from the sensors."""
    return inputs @ np.reshape(brain.input_weights, (-1, brain.size))


def reach(weights: ArrayLike, external: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box that every trajectory enters and stays in, since outputs lie between 0 and 1."""
    return external + np.minimum(weights, 0).sum(axis=0), external + np.maximum(weights, 0).sum(axis=0)


def jacobian(brain: CTRNN, y: ArrayLike) -> np.ndarray:
    """∂ẏᵢ/∂yⱼ = (wⱼᵢ gⱼ oⱼ(1 - oⱼ) - δᵢⱼ) / τᵢ, over the last two axes. It doesn't depend on the input."""
    outputs = brain.outputs(y)
    slopes = outputs * (1 - outputs) * brain.gains
    coupling = np.transpose(brain.weights) * slopes[..., None, :] - np.eye(brain.size)
    return coupling / np.array(brain.taus)[:, None]


def loops(brain: CTRNN) -> list[np.ndarray]:
    """The neurons in groups that all reach each other. No group feeds an earlier one."""
    feeds = (np.array(brain.weights) != 0) | np.eye(brain.size, dtype=bool)
    for _ in range(brain.size.bit_length()):
        feeds = feeds @ feeds
    groups = [np.flatnonzero(row) for row in np.unique(feeds & feeds.T, axis=0)]
    return sorted(groups, key=lambda group: (feeds[:, group[0]].sum(), group[0]))


def recurrent(brain: CTRNN) -> list[int]:
    """The neurons that feed back on themselves, directly or through others."""
    return sorted(int(i) for g in loops(brain) for i in g if len(g) > 1 or brain.weights[i][i])


def limited(field: Field) -> Field:
    """`field`, for one integration that may not go on for ever."""
    calls = count()

    def counted(time: float, state: np.ndarray) -> np.ndarray:
        if next(calls) > MAX_EVALUATIONS:
            raise TooSlowError(
                f"Following this circuit takes more than the limit of {MAX_EVALUATIONS:,} evaluations of its flow: "
                "it changes very fast for so long a time."
            )
        return field(time, state)

    return counted


def _fastest_rate(brain: CTRNN) -> float:
    """Gershgorin's bound on the Jacobian's eigenvalues, at any state."""
    return float(((1 + np.abs(brain.gains) @ np.abs(brain.weights) / 4) / brain.taus).max())


def integrate(brain: CTRNN, starts: ArrayLike, times: ArrayLike, inputs: ArrayLike | None = None) -> np.ndarray:
    """The states at `times` from `starts` at time 0, shaped (..., time, neuron).

    The method is adaptive Runge-Kutta, or LSODA if the circuit may be stiff.
    """
    from scipy.integrate import solve_ivp

    sensors, first, at = checked_inputs(brain, inputs), np.asarray(starts, float), np.atleast_1d(times)
    if first.shape[-1:] != (brain.size,) or not np.isfinite(first).all():
        raise EnactlabError(f"A state of this circuit has {brain.size} finite numbers.")
    if at.ndim > 1 or not (len(at) and 0 <= at[0] <= at[-1] < np.inf and (np.diff(at) > 0).all()):
        raise EnactlabError("The times must be finite, and rise from 0 or later.")
    if not at[-1]:
        return first[..., None, :].copy()

    # LSODA needs each state's numbers together, for a banded Jacobian. `flow` is faster with each neuron's together.
    stiff = at[-1] * _fastest_rate(brain) > _STIFF
    order: Literal["C", "F"] = "C" if stiff else "F"
    method = {"method": "LSODA", "lband": brain.size - 1, "uband": brain.size - 1} if stiff else {}

    def field(_: float, flat: np.ndarray) -> np.ndarray:
        return brain.flow(flat.reshape(first.shape, order=order), sensors).ravel(order)

    path = solve_ivp(limited(field), (0, at[-1]), first.ravel(order), t_eval=at, rtol=1e-6, atol=1e-6, **method)
    if not path.success:
        raise TooSlowError(f"This circuit is too stiff to follow. {path.message}")
    return path.y.reshape(*first.shape, len(at), order=order).swapaxes(-1, -2)
