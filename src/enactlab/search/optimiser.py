"""The interface that every search method has."""

from collections.abc import Mapping

import numpy as np


class Optimiser:
    """Maximises over genomes in [-1, 1] by ask and tell.

    All attributes are numbers or arrays, and the caller supplies the randomness, so `state` is all there is
    to save.
    """

    ROUNDS = 1
    """Calls of ask and tell that make a generation."""

    def ask(self, rng: np.random.Generator) -> np.ndarray:
        """The genomes to score, one a row."""
        raise NotImplementedError

    def tell(self, fitness: np.ndarray, rng: np.random.Generator) -> None:
        """Take the fitness of each genome of the last `ask`."""
        raise NotImplementedError

    def best(self) -> np.ndarray:
        """The genome that the method would now bet on."""
        raise NotImplementedError

    def state(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        for name in vars(self):
            setattr(self, name, state[name].item() if state[name].ndim == 0 else state[name].copy())


def first_population(rng: np.random.Generator, size: int, genes: int, start: np.ndarray | None) -> np.ndarray:
    return rng.uniform(-1, 1, (size, genes)) if start is None else np.tile(start, (size, 1))
