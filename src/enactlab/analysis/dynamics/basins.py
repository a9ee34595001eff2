"""Attractors and their basins: where trajectories end."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.dynamics.cycles import Cycle, cycle_near
from enactlab.analysis.dynamics.equilibria import Equilibria, Equilibrium, equilibria
from enactlab.analysis.dynamics.field import TooSlowError, drive, integrate, jacobian, reach
from enactlab.brains.ctrnn import CTRNN
from enactlab.errors import EnactlabError

if TYPE_CHECKING:
    import xarray as xr

UNSETTLED = -1
MAX_STARTS = 100_000
_ROUNDS = (10, 10, 20, 40, 80, 160)  # in units of the largest time constant
_MOST_STEPS = 15_000  # in units of the smallest, which sets the integrator's step


@dataclass(frozen=True)
class Landscape:
    """A circuit's equilibria and attractors under one input."""

    equilibria: Equilibria
    attractors: list[Equilibrium | Cycle]
    """The stable equilibria, then the attracting cycles that were found."""
    shares: np.ndarray
    """For each attractor, the share of random states that end in it."""

    @property
    def cycles(self) -> list[Cycle]:
        return [each for each in self.attractors if isinstance(each, Cycle)]

    @property
    def unsettled(self) -> float:
        """The share that reached none: chaos, a torus, or a very slow transient."""
        return max(0.0, round(1 - float(self.shares.sum()), 12))


def _caught(attractors: list[Equilibrium | Cycle], states: np.ndarray) -> np.ndarray:
    """Which attractor each state has come close to."""
    from scipy.spatial import KDTree

    if not attractors:
        return np.full(len(states), UNSETTLED)
    sets = [each.states if isinstance(each, Cycle) else each.state[None] for each in attractors]
    owner = np.repeat(np.arange(len(sets)), [len(points) for points in sets])
    gaps = np.array([np.linalg.norm(np.diff(points, axis=0), axis=1).max(initial=0) for points in sets])
    distance, nearest = KDTree(np.vstack(sets)).query(states)
    return np.where(distance < 2e-3 + gaps[owner[nearest]], owner[nearest], UNSETTLED)


def _add_cycles(brain: CTRNN, sensors: np.ndarray, attractors: list[Equilibrium | Cycle], states: np.ndarray) -> None:
    """Add to `attractors` the cycles that the states which are near none of them lie on."""
    while len(states := states[_caught(attractors, states) == UNSETTLED]):
        # The fastest of them is the least likely to be creeping towards an equilibrium.
        speed = np.abs(brain.flow(states, sensors) * brain.taus).max(axis=1)
        cycle = cycle_near(brain, sensors, states[speed.argmax()]) if speed.max() > 1e-3 else None
        if cycle is None or _caught(attractors, cycle.states[:1])[0] != UNSETTLED:
            return
        attractors.append(cycle)


def _settle(
    brain: CTRNN, sensors: np.ndarray, attractors: list[Equilibrium | Cycle], starts: np.ndarray, discover: bool
) -> np.ndarray:
    """The attractor that each start ends in. With `discover`, new cycles are added to `attractors`."""
    labels, states = np.full(len(starts), UNSETTLED), starts
    unit = min(max(brain.taus), _MOST_STEPS * min(brain.taus) / sum(_ROUNDS))
    with suppress(TooSlowError):  # the states that are left count as unsettled
        for number, length in enumerate(_ROUNDS):
            if not len(states):
                break
            states = integrate(brain, states, length * unit, sensors)[:, 0]
            if discover and number > 0 and brain.size > 1:
                _add_cycles(brain, sensors, attractors, states)
            found = _caught(attractors, states)
            labels[labels == UNSETTLED], states = found, states[found == UNSETTLED]
    return labels


def landscape(brain: CTRNN, inputs: ArrayLike | None = None, *, starts: int = 500, seed: int = 0) -> Landscape:
    """The equilibria, the attracting cycles, and each attractor's share of `starts` random states.

    The states are uniform in the box that holds every attractor. Cycles are also sought beside unstable
    spirals, where Hopf bifurcations leave small ones.
    """
    if not 1 <= starts <= MAX_STARTS:
        raise EnactlabError(f"`starts` must be from 1 to {MAX_STARTS:,}, not {starts:,}.")
    points = equilibria(brain, inputs)
    low, high = reach(brain.weights, drive(brain, points.inputs))
    states = list(np.random.default_rng(seed).uniform(low, high, (starts, brain.size)))
    for point in [p for p in points if p.eigenvalues[0].real > 0 and p.eigenvalues[0].imag][:200]:
        values, vectors = np.linalg.eig(jacobian(brain, point.state))
        states.append(point.state + 0.1 * vectors[:, values.real.argmax()].real)
    attractors: list[Equilibrium | Cycle] = [*points.stable]
    labels = _settle(brain, points.inputs, attractors, np.array(states), discover=True)[:starts]
    return Landscape(points, attractors, np.bincount(labels + 1, minlength=len(attractors) + 1)[1:] / starts)


def basin_map(brain: CTRNN, found: Landscape, plane: "xr.Dataset", every: int = 2) -> "xr.DataArray":
    """For a `phase_plane`, thinned by `every`: each state's place in `found.attractors`, or `UNSETTLED`."""
    starts = plane.y.thin({f"y{i}": every for i in plane.neurons})
    states = starts.values.reshape(-1, brain.size)
    labels = _settle(brain, found.equilibria.inputs, found.attractors, states, discover=False)
    return starts.isel(neuron=0, drop=True).copy(data=labels.reshape(starts.shape[:-1])).rename("attractor")
