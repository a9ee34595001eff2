"""Every root of f(y) = -y + σ(g(y + θ))·W + I, by interval branch and prune.

A box of states is dropped only when bounds on f show that it holds no root. Krawczyk's test shows that a
small box holds exactly one. So when no box is left, no root has been missed. Boxes go in NumPy batches.
"""

from typing import NamedTuple

import numpy as np

from enactlab.analysis.dynamics.field import reach
from enactlab.engine import sigmoid

_BATCH = 4096
_WORK = 8e7  # boxes × (neurons + 2)²: a few seconds
_MARGIN = 1e-8  # added round a box for the test, so that a root on its face is inside
_SMALLEST = 1e-5


class Roots(NamedTuple):
    states: np.ndarray
    cases: np.ndarray
    """The row of the inputs that each root belongs to."""
    proven: np.ndarray
    """False where the Jacobian is singular to rounding, so that there may be no root or several."""
    exhausted: bool
    """Whether the search ran out of work with boxes left."""


class Loop:
    """One group of neurons that all reach each other, with one row of `external` input a case."""

    def __init__(self, weights: np.ndarray, gains: np.ndarray, biases: np.ndarray, external: np.ndarray) -> None:
        self.weights, self.gains, self.biases, self.external = weights, gains, biases, external
        self.n, self.own = len(gains), np.diag(weights)
        self.others = weights - np.diag(self.own)
        self.sway = np.abs(weights).sum(axis=1)
        # A generous bound on the rounding error in f.
        self.slack = 16 * np.finfo(float).eps * (1 + np.abs(weights).sum(axis=0) + np.abs(external).max(axis=0))
        # y - wσ turns where w·g·σ' = 1.
        half = 2 * np.arccosh(np.sqrt(np.maximum(self.own * gains, 4) / 4))
        scale = 1 / np.where(gains == 0, 1, np.abs(gains))
        self.turns = (-biases - half * scale, -biases + half * scale)
        self.steep = (-biases - 5 * scale, -biases + 5 * scale)

    def outputs(self, y: np.ndarray) -> np.ndarray:
        return sigmoid(self.gains * (y + self.biases))

    def _newton(self, y: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse Jacobian at y, and Newton's next point."""
        o = self.outputs(y)
        slope = self.weights.T * (self.gains * o * (1 - o))[:, None, :] - np.eye(self.n)
        try:
            inverse = np.linalg.inv(slope)
        except np.linalg.LinAlgError:  # any matrix keeps the test sound
            inverse = np.linalg.pinv(slope)
        return inverse, y - np.einsum("bij,bj->bi", inverse, o @ self.weights + self.external[case] - y)

    def _bound(self, low: np.ndarray, high: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, ...]:
        """Shrink boxes to where y = σ·W + I can hold, and drop those where some fᵢ can't be 0."""
        a, b = self.outputs(low), self.outputs(high)
        middle, radius = (a + b) / 2, np.abs(b - a) / 2
        net, spread = middle @ self.others + self.external[case], radius @ np.abs(self.others) + self.slack
        # Each term of fᵢ has one variable, so the range of fᵢ is exact.
        turns = [np.clip(turn, low, high) for turn in self.turns]
        own = np.array([low - self.own * a, high - self.own * b, *(y - self.own * self.outputs(y) for y in turns)])
        possible = (own.min(axis=0) <= net + spread) & (own.max(axis=0) >= net - spread)
        net, spread = net + self.own * middle, spread + np.abs(self.own) * radius
        low, high = np.maximum(low, net - spread), np.minimum(high, net + spread)
        keep = (possible & (low <= high)).all(axis=1)
        return low[keep], high[keep], case[keep]

    def _krawczyk(self, low: np.ndarray, high: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, ...]:
        """The centre and radius of a box round all of each box's roots, and whether there is just one."""
        middle, radius = (low + high) / 2, (high - low) / 2 + _MARGIN
        inverse, centre = self._newton(middle, case)
        distance = np.abs(middle + self.biases)
        # σ' is greatest at the box's nearest point to the sigmoid's centre, and least at its farthest.
        near, far = (sigmoid(-np.abs(self.gains) * np.maximum(distance + d, 0)) for d in (-radius, radius))
        most, least = near * (1 - near), far * (1 - far)
        # K = centre + (1 - C·J(box))·(box - middle), where J = Wᵀ·diag(gσ') - 1
        through = inverse @ (self.weights.T * self.gains)
        mean = np.eye(self.n) + inverse - through * ((most + least) / 2)[:, None, :]
        bound = np.abs(mean) + np.abs(through) * ((most - least) / 2)[:, None, :]
        spread = np.einsum("bij,bj->bi", bound, radius) + np.abs(inverse) @ self.slack
        return centre, spread, (np.abs(centre - middle) + spread < radius).all(axis=1)

    def _split(self, low: np.ndarray, high: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, ...]:
        """Cut each box across the neuron whose output matters most, in the steep part of its sigmoid."""
        smear = np.abs(self.outputs(high) - self.outputs(low)) * self.sway + 1e-6 * (high - low)
        cut = smear.argmax(axis=1)[:, None] == np.arange(self.n)
        a, b = np.maximum(low, self.steep[0]), np.minimum(high, self.steep[1])
        at = np.where(b - a > _MARGIN, 0.51 * a + 0.49 * b, (low + high) / 2)
        lows, highs = [low, np.where(cut, at, low)], [np.where(cut, at, high), high]
        return np.vstack(lows), np.vstack(highs), np.tile(case, 2)

    def _search(self, *boxes: np.ndarray) -> Roots:
        stack, found, work = [boxes], [], 0
        while stack and work * (self.n + 2) ** 2 < _WORK:
            boxes = stack.pop()
            while stack and len(boxes[0]) < _BATCH:
                boxes = tuple(np.concatenate(pair) for pair in zip(stack.pop(), boxes, strict=True))
            if len(boxes[0]) > _BATCH:
                stack.append(tuple(each[:-_BATCH] for each in boxes))
            work += min(len(boxes[0]), _BATCH)
            low, high, case = self._bound(*(each[-_BATCH:] for each in boxes))
            low, high, case = self._bound(low, high, case)
            before = (high - low).max(axis=1)
            centre, spread, single = self._krawczyk(low, high, case)
            low, high = np.fmax(low, centre - spread), np.fmin(high, centre + spread)
            after, alive = (high - low).max(axis=1), (low <= high).all(axis=1)
            shrinking, tiny = after < 0.7 * before, before < _SMALLEST
            done = alive & tiny & (single | ~shrinking)
            found.append((np.where(single[:, None], centre, (low + high) / 2)[done], case[done], single[done]))
            again, cut = alive & ~done & shrinking, alive & ~done & ~shrinking
            for more in (low[again], high[again], case[again]), self._split(low[cut], high[cut], case[cut]):
                if len(more[0]):
                    stack.append(more)
        states, cases, proven = (np.concatenate(each) for each in zip(*found, strict=True))
        states[proven] = self._newton(states[proven], cases[proven])[1]
        return Roots(states, cases, proven, bool(stack))

    def _guess(self) -> Roots:
        """Roots by Newton's method from random states, half of which first relax towards an attractor."""
        rng, count = np.random.default_rng(0), min(4000, 500_000 // self.n**2)
        case = np.arange(count) % len(self.external)
        y = rng.random((count, self.n)) @ self.weights + self.external[case]
        y[::4] = rng.integers(2, size=y[::4].shape) @ self.weights + self.external[case[::4]]
        for _ in range(300):
            y[::2] += 0.1 * (self.outputs(y[::2]) @ self.weights + self.external[case[::2]] - y[::2])
        for _ in range(40):
            step = self._newton(y, case)[1] - y
            y += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / 2)
        return self._search(y - 1e-6, y + 1e-6, case)

    def roots(self) -> Roots:
        """All the roots for all cases, each once."""
        low, high = reach(self.weights, self.external)
        cases = np.arange(len(low))
        if not self.weights.any():
            return Roots(low, cases, np.ones(len(low), bool), False)
        with np.errstate(over="ignore", invalid="ignore"):
            found = self._search(low - self.slack, high + self.slack, cases)
            if found.exhausted:
                both = zip(found[:3], self._guess()[:3], strict=True)
                states, cases, proven = (np.concatenate(pair) for pair in both)
                found = Roots(states, cases, proven, True)
        return _distinct(found)


def _clusters(points: np.ndarray, distance: float) -> np.ndarray:
    """A label for each point, shared by those that no gap wider than `distance` parts along an axis."""
    labels = np.zeros(len(points), int)
    for axis in points.T:
        order = np.lexsort((axis, labels))
        breaks = (np.diff(labels[order], prepend=0) != 0) | (np.diff(axis[order], prepend=-np.inf) > distance)
        labels[order] = np.cumsum(breaks) - 1
    return labels


def _distinct(found: Roots) -> Roots:
    """Neighbouring boxes share a root on their face, and a degenerate root leaves a cloud of boxes."""
    parts = []
    for proven, distance in ((True, _MARGIN), (False, 1e-2)):
        points = np.column_stack([found.cases, found.states])[found.proven == proven]
        labels = _clusters(points, distance)
        centres = np.zeros((labels.max(initial=-1) + 1, points.shape[1]))
        np.add.at(centres, labels, points)
        parts.append(centres / np.bincount(labels)[:, None])
    points = np.vstack(parts)
    proven_rows = np.arange(len(points)) < len(parts[0])
    return Roots(points[:, 1:], points[:, 0].round().astype(int), proven_rows, found.exhausted)
