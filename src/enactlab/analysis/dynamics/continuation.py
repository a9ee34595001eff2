"""Following equilibria along an input or parameter, by pseudo-arclength continuation."""

import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.dynamics.equilibria import equilibria, spectrum
from enactlab.analysis.dynamics.field import checked_inputs, jacobian
from enactlab.brains.ctrnn import CTRNN
from enactlab.errors import EnactlabError, suggest

_INDICES = {"input": 1, "taus": 1, "biases": 1, "gains": 1, "weights": 2, "input_weights": 2}
_SPAN = 20.0  # the length of the parameter's range, in the units of a step
# Inner levels are off round numbers, where users' circuits have their bifurcations.
_LEVELS = _SPAN * np.array([0, 0.1193, 0.2441, 0.3719, 0.5087, 0.6271, 0.7559, 0.8807, 1])
_MAX_POINTS = 100_000


@dataclass(frozen=True)
class Bifurcation:
    kind: Literal["fold", "hopf", "branch"]
    """At a `branch` point two branches cross, as in the pitchforks of symmetric circuits."""
    value: float
    state: np.ndarray
    period: float | None = None
    """Of the cycle that is born at a Hopf point."""


@dataclass(frozen=True)
class Branch:
    values: np.ndarray
    states: np.ndarray
    stable: np.ndarray


@dataclass(frozen=True)
class Diagram:
    parameter: str
    start: float
    stop: float
    branches: list[Branch]
    bifurcations: list[Bifurcation]
    """In order of value."""
    doubt: str
    """Why a branch may be missing or cut short. Empty if there is no sign of it."""

    def as_dict(self) -> dict[str, Any]:
        lists = {name: [vars(each) for each in getattr(self, name)] for name in ("bifurcations", "branches")}
        return vars(self) | lists


class _Point(NamedTuple):
    z: np.ndarray  # the scaled state, then the scaled parameter
    tangent: np.ndarray
    slope: np.ndarray  # ∂f/∂z
    eigenvalues: np.ndarray

    @property
    def unstable(self) -> int:
        return int((self.eigenvalues.real > 0).sum())


class _Family:
    """The circuits along a parameter, in coordinates where one step size suits every direction."""

    def __init__(self, brain: CTRNN, sensors: np.ndarray, parameter: str, start: float, stop: float) -> None:
        self.name, *numbers = re.findall(r"[^\[\],.\s]+", parameter) or [""]
        if self.name not in _INDICES:
            raise EnactlabError(f"'{parameter}' can't be varied. {suggest(self.name, _INDICES)}")
        self.values = np.array(sensors if self.name == "input" else getattr(brain, self.name), float)
        self.index = tuple(int(number) if number.isdecimal() else -1 for number in numbers)
        fits = len(numbers) == _INDICES[self.name] or (self.name, numbers) == ("input", [])
        if not self.values.size:
            raise EnactlabError(f"'{parameter}' can't be varied: the agent has no sensors.")
        if not fits or not all(0 <= i < n for i, n in zip(self.index, self.values.shape, strict=False)):
            first, last = "[0]" * self.values.ndim, "".join(f"[{n - 1}]" for n in self.values.shape)
            raise EnactlabError(f"'{parameter}' should be from {self.name}{first} to {self.name}{last}.")
        if not -np.inf < start < stop < np.inf or (self.name == "taus" and start <= 0):
            raise EnactlabError(
                f"The range of {parameter} must be finite and rise, and a time constant's must be above 0."
            )
        self.brain, self.sensors, self.start, self.stop = brain, sensors, start, stop
        ends = [self.at(0)[0], self.at(_SPAN)[0]]
        for level in (0, _SPAN):
            checked_inputs(*self.at(level))
        self.scale = np.maximum(1, np.abs([end.gains for end in ends]).max(axis=0))

    def value(self, level: Any) -> Any:
        return self.start + (self.stop - self.start) * level / _SPAN

    def at(self, level: float) -> tuple[CTRNN, np.ndarray]:
        values = self.values.copy()
        values[self.index] = self.value(level)
        if self.name == "input":
            return self.brain, values
        return self.brain.model_copy(update={self.name: values.tolist()}), self.sensors

    def f(self, z: np.ndarray) -> np.ndarray:
        brain, sensors = self.at(z[-1])
        return brain.flow(z[:-1] / self.scale, sensors) * brain.taus

    def point(self, z: np.ndarray, heading: np.ndarray) -> _Point:
        brain, y, nudge = self.at(z[-1])[0], z[:-1] / self.scale, np.append(np.zeros(len(z) - 1), 1e-6)
        by_state = jacobian(brain, y) * np.array(brain.taus)[:, None] / self.scale
        slope = np.column_stack([by_state, (self.f(z + nudge) - self.f(z - nudge)) / 2e-6])
        tangent = np.linalg.svd(slope)[2][-1]
        return _Point(z, tangent if tangent @ heading >= 0 else -tangent, slope, spectrum(brain, y))

    def advance(self, origin: _Point, step: float) -> _Point | None:
        """The point of the branch that lies `step` along the tangent, by Broyden's method."""
        z = origin.z + step * origin.tangent
        system, error = np.vstack([origin.slope, origin.tangent]), self.f(z)
        for _ in range(12):
            move = np.linalg.lstsq(system, np.append(-error, 0))[0]
            z = z + move
            if (size := move @ move) < 1e-20:
                return self.point(z, origin.tangent)
            if size > step**2:
                return None
            error = self.f(z)
            system[:-1] += np.outer(error, move) / size
        return None


def _between(family: _Family, a: _Point, b: _Point, test: Any) -> _Point:
    """The point between two of a branch at which `test` changes sign."""
    from scipy.optimize import brentq

    length = float((b.z - a.z) @ a.tangent)

    def at(step: float) -> _Point:
        if step in (0, length):
            return b if step else a
        # At a branch point the corrector has two answers, and the chord is as good.
        return family.advance(a, step) or family.point(a.z + (b.z - a.z) * step / length, a.tangent)

    return at(brentq(lambda step: test(at(step)), 0, length, xtol=1e-10))


def _bifurcations(family: _Family, a: _Point, b: _Point) -> list[tuple[_Point, Bifurcation]]:
    """Each eigenvalue, in order of real part, that crosses the imaginary axis between two points."""
    found = []
    for k in range(*sorted((a.unstable, b.unstable))):
        point = _between(family, a, b, lambda p, k=k: p.eigenvalues[k].real)
        value, state = float(family.value(point.z[-1])), point.z[:-1] / family.scale
        if (frequency := abs(point.eigenvalues[k].imag)) > 1e-6:
            found.append((point, Bifurcation("hopf", value, state, float(2 * np.pi / frequency))))
        else:
            # Where branches cross, even ∂f/∂z loses rank.
            crossing = np.linalg.svd(point.slope, compute_uv=False)[-1] < 1e-3 * np.abs(point.slope[:, -1]).max()
            turns = a.tangent[-1] * b.tangent[-1] < 0
            found.append((point, Bifurcation("fold" if turns and not crossing else "branch", value, state)))
    return sorted(found, key=lambda pair: pair[0].z @ a.tangent)


class _Tracer:
    """Traces branches from seeds: the equilibria at a few levels. A seed that a branch passes is used up."""

    def __init__(self, family: _Family) -> None:
        self.family, self.bifurcations, self.points = family, list[Bifurcation](), 0
        found = [equilibria(*family.at(level)) for level in _LEVELS]
        self.doubts = [each.doubt for each in found if not each.complete and all(p.proven for p in each)]
        self.seeds = [[p.state * family.scale for p in each if p.proven] for each in found]

    def _use_seed(self, index: int, z: np.ndarray) -> None:
        self.seeds[index] = [seed for seed in self.seeds[index] if np.abs(seed - z[:-1]).max() > 1e-4]

    def _step(self, here: _Point, step: float) -> tuple[_Point | None, float]:
        # Near a cusp λτ ≈ ε - s²/4, so a step of √|λτ| can't jump over both of a pair of folds.
        margin = np.abs(here.eigenvalues.real).min() * max(self.family.at(here.z[-1])[0].taus)
        step = min(1.5 * step, 0.7, max(np.sqrt(margin), 2e-3))
        while step > 1e-8:
            there = self.family.advance(here, step)
            if there is not None and there.tangent @ here.tangent > 0.98:
                return there, step
            step /= 2
        return None, step

    def trace(self, first: _Point) -> tuple[list[_Point], bool]:
        """The points after `first`, until the branch leaves the range; and whether it closed instead."""
        path, here, step = list[_Point](), first, 0.1
        while 0 < here.z[-1] + 1e-6 * here.tangent[-1] < _SPAN:
            there, step = self._step(here, step)
            self.points += 1
            if there is None or self.points > _MAX_POINTS:
                self.doubts.append("A branch could not be followed to its end.")
                break
            # Folds come first: a step that holds one may cross a level twice.
            stops = [*_bifurcations(self.family, here, there), (there, None)]
            for point, bifurcation in stops:
                ends = sorted((here.z[-1], point.z[-1]))
                for index in np.flatnonzero((ends[0] < _LEVELS) & (ends[1] > _LEVELS)).tolist():
                    met = _between(self.family, here, point, lambda p, i=index: p.z[-1] - _LEVELS[i])
                    self._use_seed(index, met.z)
                    closed = np.abs(met.z - first.z).max() < 1e-5
                    if closed or index in (0, len(_LEVELS) - 1):
                        return [*path, met], closed
                self.bifurcations += [bifurcation] if bifurcation else []
                path.append(here := point)
        return path, False

    def branch(self, index: int) -> Branch:
        z = np.append(self.seeds[index].pop(), _LEVELS[index])
        first = self.family.point(z, np.eye(len(z))[-1])
        ahead, closed = self.trace(first)
        behind = [] if closed else self.trace(first._replace(tangent=-first.tangent))[0]
        points = [*behind[::-1], first, *ahead]
        z, stable = np.array([p.z for p in points]), np.array([p.eigenvalues[0].real < 1e-8 for p in points])
        return Branch(self.family.value(z[:, -1]), z[:, :-1] / self.family.scale, stable)


def continuation(brain: CTRNN, parameter: str, start: float, stop: float, inputs: ArrayLike | None = None) -> Diagram:
    """The branches of equilibria as `parameter` goes from `start` to `stop`, with their bifurcations.

    `parameter` is `input` (every sensor at once), `input[k]`, `taus[i]`, `biases[i]`, `gains[i]`,
    `weights[from][to]` or `input_weights[k][i]`. Branches start from all the equilibria at nine values.
    """
    tracer = _Tracer(_Family(brain, checked_inputs(brain, inputs), parameter, start, stop))
    branches = []
    for index in range(len(_LEVELS)):
        while tracer.seeds[index] and tracer.points <= _MAX_POINTS:
            branches.append(tracer.branch(index))
    distinct: list[Bifurcation] = []
    for each in sorted(tracer.bifurcations, key=lambda b: b.value):  # both branches meet a branch point
        near = [b for b in distinct if b.kind == each.kind and each.value - b.value < 1e-5 * (stop - start)]
        if not any(np.abs(b.state - each.state).max() < (1e-2 if b.kind == "branch" else 1e-5) for b in near):
            distinct.append(each)
    return Diagram(parameter, start, stop, branches, distinct, " ".join(dict.fromkeys(tracer.doubts)))
