"""Beer's genetic algorithm: rank selection, elitism, and mutation with no crossover."""

import math

import numpy as np

from enactlab.search.optimiser import Optimiser


class BeerGA(Optimiser):
    def __init__(self, genomes: np.ndarray, variance: float, elite: float = 0.05, pressure: float = 1.5) -> None:
        """`pressure` is the number of offspring that the best genome can expect."""
        self.genomes, self.variance, self.pressure = genomes, variance, pressure
        self.elite = math.ceil(elite * len(genomes))

    def ask(self, rng: np.random.Generator) -> np.ndarray:
        return self.genomes

    def tell(self, fitness: np.ndarray, rng: np.random.Generator) -> None:
        size, genes = self.genomes.shape
        ranked = self.genomes[np.argsort(-fitness, kind="stable")]
        # Baker's linear ranking, drawn by stochastic universal sampling.
        expected = np.cumsum(np.linspace(self.pressure, 2 - self.pressure, size))
        children = size - self.elite
        parents = np.searchsorted(expected / expected[-1], (rng.random() + np.arange(children)) / children)
        direction = rng.standard_normal((children, genes))
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        mutation = direction * rng.normal(0, math.sqrt(self.variance), (children, 1))
        self.genomes = np.vstack([ranked[: self.elite], np.clip(ranked[parents] + mutation, -1, 1)])

    def best(self) -> np.ndarray:
        return self.genomes[0]
