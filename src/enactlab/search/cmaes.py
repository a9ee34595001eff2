"""CMA-ES. Equation numbers are those of Hansen's tutorial (arXiv:1604.00772), with positive weights only."""

import math

import numpy as np

from enactlab.search.optimiser import Optimiser

MAX_GENES = 3000  # the covariance matrix is genes × genes


class CMAES(Optimiser):
    """Searches an unbounded space that a sine folds into [-1, 1], so that a bound is just a smooth turn."""

    def __init__(self, start: np.ndarray, sigma: float, population: int) -> None:
        n, self.population = len(start), population
        weights = math.log((population + 1) / 2) - np.log(np.arange(1, population // 2 + 1))  # (49)
        self.weights = weights / weights.sum()
        mu = self.mu_effective = float(1 / (self.weights**2).sum())
        self.c_sigma = (mu + 2) / (n + mu + 5)  # (55)
        self.damping = 1 + 2 * max(0.0, math.sqrt((mu - 1) / (n + 1)) - 1) + self.c_sigma
        self.c_path = (4 + mu / n) / (n + 4 + 2 * mu / n)  # (56)
        self.c_one = 2 / ((n + 1.3) ** 2 + mu)  # (57)
        self.c_mu = min(1 - self.c_one, 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 + mu))  # (58)

        self.mean, self.sigma = np.arcsin(start) * (2 / np.pi), sigma
        self.covariance, self.root = np.eye(n), np.eye(n)
        self.sigma_path, self.path = np.zeros(n), np.zeros(n)
        self.normals = np.zeros((population, n))
        self.generation = 0

    def ask(self, rng: np.random.Generator) -> np.ndarray:
        self.normals = rng.standard_normal(self.normals.shape)
        return np.sin(np.pi / 2 * (self.mean + self.sigma * self.normals @ self.root))  # (38-40)

    def tell(self, fitness: np.ndarray, rng: np.random.Generator) -> None:
        n, mu, c_sigma, c_path = len(self.mean), self.mu_effective, self.c_sigma, self.c_path
        z = self.normals[np.argsort(-fitness, kind="stable")[: len(self.weights)]]
        y = z @ self.root
        step = self.weights @ y
        self.generation += 1
        self.mean = self.mean + self.sigma * step  # (42)

        # The root is symmetric, so C^(-1/2) y is z.
        self.sigma_path = (1 - c_sigma) * self.sigma_path + math.sqrt(c_sigma * (2 - c_sigma) * mu) * self.weights @ z
        length = math.sqrt(self.sigma_path @ self.sigma_path) / (math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n)))
        self.sigma *= math.exp(c_sigma / self.damping * (length - 1))  # (44)

        steady = length / math.sqrt(1 - (1 - c_sigma) ** (2 * self.generation)) < 1.4 + 2 / (n + 1)
        self.path = (1 - c_path) * self.path + steady * math.sqrt(c_path * (2 - c_path) * mu) * step  # (45)
        kept = 1 - self.c_one - self.c_mu + (not steady) * self.c_one * c_path * (2 - c_path)
        self.covariance = (
            kept * self.covariance + self.c_one * np.outer(self.path, self.path) + self.c_mu * (y.T * self.weights) @ y
        )  # (47)

        # C changes slowly, so its root is renewed only once about a tenth of it is new.
        if self.generation % max(1, min(n // 8, int(0.1 / (self.c_one + self.c_mu)))) == 0:
            values, vectors = np.linalg.eigh(self.covariance)
            top = values[-1]
            # Moving C's scale into sigma keeps both finite in a long, noisy search.
            self.covariance, self.path = self.covariance / top, self.path / math.sqrt(top)
            self.sigma = min(max(self.sigma * math.sqrt(top), 1e-12), 4.0)
            self.root = (vectors * np.sqrt(np.maximum(values / top, 1e-14))) @ vectors.T

    def best(self) -> np.ndarray:
        return np.sin(np.pi / 2 * self.mean)
