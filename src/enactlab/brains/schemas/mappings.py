"""The mappings M of predictive and dual schemas: y = Σ gᵢ(v)·zᵢ, for inputs z and context v.

With no context the gains g are constants and the mapping is linear. Otherwise each gain is a plane plus
radial basis functions of the context, so it can bend and change sign.
"""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from enactlab.settings import Settings

Matrix = tuple[tuple[float, ...], ...]
_CENTRES = 8  # for each context channel


def as_matrix(values: np.ndarray) -> Matrix:
    return tuple(map(tuple, values.tolist()))


def regress(design: np.ndarray, target: np.ndarray, ridge: float = 1e-9) -> tuple[np.ndarray, np.ndarray]:
    """Least-squares weights, and the residuals."""
    gram = design.T @ design
    gram[np.diag_indices_from(gram)] *= 1 + ridge
    weights = np.linalg.solve(gram + 1e-12 * np.eye(len(gram)), design.T @ target)
    return weights, target - design @ weights


def standardised(percepts: np.ndarray) -> dict[int, np.ndarray]:
    """Each percept that varies and is never silent, with mean 0 and variance 1, by channel."""
    spread = percepts.std(axis=0)
    return {k: (percepts[:, k] - percepts[:, k].mean()) / spread[k] for k in np.flatnonzero(spread > 0).tolist()}


class Basis(Settings):
    """Features of a context. Beyond the range that was seen, they stay as they are at its edge."""

    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    centres: Matrix = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if {len(row) for row in (self.high, *self.centres)} != {len(self.low)}:
            raise ValueError("low, high and each centre need one number for each context percept.")
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("low must be below high.")
        return self

    @classmethod
    def covering(cls, contexts: np.ndarray) -> "Basis":
        """Centres spread over the rows of `contexts`, each as far as can be from those before it."""
        if not contexts.shape[1]:
            return cls()
        low, high = contexts.min(axis=0), contexts.max(axis=0)
        z = 2 * (contexts - low) / (high - low) - 1
        distance, chosen = np.full(len(z), np.inf), [int(np.argmin((z**2).sum(axis=1)))]
        while len(chosen) < _CENTRES * z.shape[1]:
            distance = np.minimum(distance, ((z - z[chosen[-1]]) ** 2).sum(axis=1))
            chosen.append(int(np.argmax(distance)))
        return cls(low=low.tolist(), high=high.tolist(), centres=as_matrix(z[chosen]))

    @property
    def size(self) -> int:
        return 1 + len(self.low) + len(self.centres)

    @property
    def features(self) -> Callable[[np.ndarray], np.ndarray]:
        """A function from contexts (n, channels) to features (n, size)."""
        low, span = np.array(self.low), np.subtract(self.high, self.low)
        centres = np.array(self.centres).reshape(len(self.centres), len(low))
        norms = 0.5 * (centres**2).sum(axis=1)

        def features(contexts: np.ndarray) -> np.ndarray:
            z = np.minimum(np.maximum(2 * (contexts - low) / span - 1, -1), 1)
            bumps = np.exp(z @ centres.T - norms - 0.5 * (z * z).sum(axis=1, keepdims=True))
            return np.concatenate([np.ones((len(z), 1)), z, bumps], axis=1)

        return features


class Gains(Settings):
    """W: one row of weights for each input, one column for each feature of the context."""

    weights: Matrix
    basis: Basis = Basis()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if {len(row) for row in self.weights} != {self.basis.size}:
            raise ValueError(f"each row of weights needs {self.basis.size} numbers.")
        return self

    def at(self, contexts: np.ndarray) -> np.ndarray:
        """The gains (n, inputs) in contexts (n, channels)."""
        return self.basis.features(contexts) @ np.array(self.weights).T

    def reader(self, context: Sequence[int]) -> Callable[[list[float]], list[float]]:
        """A function from all schemas' outputs to the gains, where `context` says which outputs matter."""
        weights, features = np.array(self.weights), self.basis.features
        if not context:
            constants = weights[:, 0].tolist()
            return lambda outputs: constants
        return lambda outputs: (weights @ features(np.array([[outputs[i] for i in context]]))[0]).tolist()
