"""All the equilibria of a circuit, with their stability."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.dynamics.field import checked_inputs, drive, jacobian, loops
from enactlab.analysis.dynamics.roots import Loop
from enactlab.brains.ctrnn import CTRNN
from enactlab.errors import EnactlabError

MAX_EQUILIBRIA = 100_000
NEUTRAL = 1e-10  # a real part this small, relative to the largest eigenvalue, counts as 0


@dataclass(frozen=True)
class Equilibrium:
    state: np.ndarray
    outputs: np.ndarray
    eigenvalues: np.ndarray
    """Of the Jacobian, with the largest real part first."""
    proven: bool
    """True if it is shown to exist and to be alone. False at a fold or branch point, to within rounding."""

    @property
    def kind(self) -> str:
        """Stable or unstable node or spiral, saddle, saddle spiral, or degenerate."""
        real, noise = self.eigenvalues.real, NEUTRAL * np.abs(self.eigenvalues).max()
        if not self.proven or np.abs(real).min() <= noise:
            return "degenerate"
        turning = np.abs(self.eigenvalues.imag).max() > 1e4 * noise
        if real[0] > 0 > real[-1]:
            return "saddle spiral" if turning else "saddle"
        return f"{'stable' if real[0] < 0 else 'unstable'} {'spiral' if turning else 'node'}"

    @property
    def stable(self) -> bool:
        """Whether every eigenvalue has a negative real part."""
        return self.kind.startswith("stable")

    def as_dict(self) -> dict[str, Any]:
        pairs = np.column_stack([self.eigenvalues.real, self.eigenvalues.imag])
        about = {"kind": self.kind, "eigenvalues": pairs, "outputs": self.outputs, "proven": self.proven}
        return {"state": self.state, "stable": self.stable} | about


@dataclass(frozen=True)
class Equilibria:
    """A sequence of `Equilibrium`, in order of state."""

    points: tuple[Equilibrium, ...]
    inputs: np.ndarray
    doubt: str
    """Why the list can't be shown to be complete. Empty if it is."""

    @property
    def complete(self) -> bool:
        return not self.doubt

    @property
    def stable(self) -> list[Equilibrium]:
        return [point for point in self.points if point.stable]

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[Equilibrium]:
        return iter(self.points)

    def __getitem__(self, index: int) -> Equilibrium:
        return self.points[index]

    def __str__(self) -> str:
        count = f"{len(self)} equilibri{'um' if len(self) == 1 else 'a'}, {len(self.stable)} stable."
        return f"{count} {self.doubt or 'The search was exhaustive: there are no others.'}"


def spectrum(brain: CTRNN, y: ArrayLike) -> np.ndarray:
    """The Jacobian's eigenvalues, with the largest real part first."""
    return np.sort_complex(np.linalg.eigvals(jacobian(brain, y)))[..., ::-1]


def equilibria(brain: CTRNN, inputs: ArrayLike | None = None) -> Equilibria:
    """Every state at which ẏ = 0 under constant `inputs`, one a sensor.

    Groups of neurons are solved in the order in which they feed each other, so the cost is that of the
    largest recurrent group: five neurons in Beer's 14-neuron agent.
    """
    sensors = checked_inputs(brain, inputs)
    weights, gains, biases = map(np.array, (brain.weights, brain.gains, brain.biases))
    states, net = np.zeros((1, brain.size)), drive(brain, sensors)[None]
    proven, doubts = np.ones(1, bool), []
    for group in loops(brain):
        loop = Loop(weights[np.ix_(group, group)], gains[group], biases[group], net[:, group])
        roots = loop.roots()
        if len(roots.cases) > MAX_EQUILIBRIA:
            raise EnactlabError(f"This circuit has more than the limit of {MAX_EQUILIBRIA:,} equilibria.")
        if roots.exhausted:
            doubts.append(f"the search of {len(group)} interconnected neurons reached its limit of work")
        states, proven = states[roots.cases], proven[roots.cases] & roots.proven
        states[:, group] = roots.states
        net = net[roots.cases] + loop.outputs(roots.states) @ weights[group]
        if not len(states):
            break
    if not proven.all():
        doubts.append("the circuit is at a bifurcation, where a degenerate point may stand for none or several")
    order = np.lexsort(states.round(7).T[::-1])
    states = states[order]
    rows = zip(states, brain.outputs(states), spectrum(brain, states), proven[order].tolist(), strict=True)
    doubt = f"The list may be incomplete: {' and '.join(dict.fromkeys(doubts))}." if doubts else ""
    return Equilibria(tuple(Equilibrium(*row) for row in rows), sensors, doubt)
