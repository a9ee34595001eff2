"""The data behind pictures of state space: a phase plane, a hysteresis loop, principal components."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.dynamics.field import checked_inputs, drive, integrate, reach, recurrent
from enactlab.brains.ctrnn import CTRNN
from enactlab.errors import EnactlabError

if TYPE_CHECKING:
    import xarray as xr

_SETTLING = 20  # time constants
MAX_SIDE = 1000  # of a phase plane's grid


def main_neurons(brain: CTRNN, neurons: tuple[int, ...] | None = None) -> tuple[int, ...]:
    """`neurons`, checked. By default two recurrent ones: the motor neurons, else the strongest."""
    if neurons is not None:
        if not 1 <= len(set(neurons)) == len(neurons) <= 2 or not all(0 <= i < brain.size for i in neurons):
            raise EnactlabError(f"Choose two different neurons from 0 to {brain.size - 1}, not {neurons}.")
        return tuple(neurons)
    looped = recurrent(brain)
    strength = np.abs(np.array(brain.weights)[:, looped]).sum(axis=1)
    ranked = sorted(range(brain.size), key=lambda i: (i not in looped, i not in brain.motor_neurons, -strength[i]))
    return tuple(sorted(ranked[:2]))


def rest(brain: CTRNN, inputs: ArrayLike | None = None, start: ArrayLike | None = None) -> np.ndarray:
    """Where the circuit has come to after a while, from `start` or y = 0."""
    first = np.zeros(brain.size) if start is None else start
    return integrate(brain, first, settling_times(brain, 2)[-1], inputs)[0]


def settling_times(brain: CTRNN, count: int) -> np.ndarray:
    """Times from 0 until the circuit has had time to settle, closest together while it moves fast."""
    last = min(_SETTLING * max(brain.taus), 4000 * min(brain.taus))
    return np.append(0, np.geomspace(min(brain.taus) / 50, last, count))


def phase_plane(
    brain: CTRNN,
    inputs: ArrayLike | None = None,
    neurons: tuple[int, ...] | None = None,
    *,
    through: ArrayLike | None = None,
    covering: ArrayLike = (),
    size: int = 241,
) -> "xr.Dataset":
    """A grid of states `y` over two neurons, with the `flow` at each. Nullclines are its zeros.

    The grid's axes are named `y3` and the like, and span every attractor and the states in `covering`. The
    other neurons are fixed at the state `through`: by default, where the circuit settles from y = 0.
    """
    import xarray as xr

    if not 2 <= size <= MAX_SIDE:
        raise EnactlabError(f"The grid's `size` must be from 2 to {MAX_SIDE:,}, not {size:,}.")
    sensors, chosen = checked_inputs(brain, inputs), main_neurons(brain, neurons)
    corners = np.vstack([*reach(brain.weights, drive(brain, sensors)), np.reshape(covering, (-1, brain.size))])
    low, high = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
    margin = 0.08 * (high - low) + 0.5
    axes = {f"y{i}": np.linspace(low[i] - margin[i], high[i] + margin[i], size) for i in chosen}
    states = np.empty((*(size for _ in chosen), brain.size))
    states[:] = rest(brain, sensors) if through is None else through
    states[..., chosen] = np.stack(np.meshgrid(*axes.values(), indexing="ij"), axis=-1)
    data = {"y": ((*axes, "neuron"), states), "flow": ((*axes, "neuron"), brain.flow(states, sensors))}
    return xr.Dataset(data, axes | {"neuron": np.arange(brain.size)}, {"neurons": chosen})


def hysteresis(brain: CTRNN, off: ArrayLike | None, on: ArrayLike) -> "xr.Dataset":
    """The way from rest under the input `off` to rest under `on`, and the way back.

    `y`, `outputs` and `speed` (of the outputs) are over `leg` ("on", "off") and time.
    """
    import xarray as xr

    times = settling_times(brain, 600)
    there = integrate(brain, rest(brain, off), times, on)
    y = np.stack([there, integrate(brain, there[-1], times, off)])
    outputs, axes = brain.outputs(y), ("leg", "time", "neuron")
    speed = np.linalg.norm(np.gradient(outputs, times, axis=1), axis=-1)
    return xr.Dataset(
        {"y": (axes, y), "outputs": (axes, outputs), "speed": (axes[:2], speed)},
        {"leg": ["on", "off"], "time": times, "neuron": np.arange(brain.size)},
    )


def principal_components(states: "xr.DataArray", dim: str = "neuron") -> "xr.Dataset":
    """The PCA of recorded states, such as `record.outputs`: `scores`, `loadings` and `explained` shares."""
    import xarray as xr

    centred = states - states.mean([d for d in states.dims if d != dim])
    rows = centred.transpose(..., dim).values.reshape(-1, states.sizes[dim])
    rows = rows[np.isfinite(rows).all(axis=1)]  # a trial that ended early is padded with NaN
    variances, vectors = np.linalg.eigh(rows.T @ rows)
    variances, vectors = np.maximum(variances[::-1], 0), vectors[:, ::-1].T
    vectors *= np.sign(vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)])[:, None]
    loadings = xr.DataArray(vectors, {"component": np.arange(len(vectors)), dim: states[dim].values})
    explained = ("component", variances / (variances.sum() or 1))
    return xr.Dataset({"scores": xr.dot(centred, loadings, dim=dim), "loadings": loadings, "explained": explained})
