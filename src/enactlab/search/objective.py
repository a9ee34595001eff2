"""From genomes to scores, a whole population in one batch."""

from collections.abc import Callable

import numpy as np

from enactlab.engine import Columns, Result, Simulator, Way, World
from enactlab.errors import EnactlabError
from enactlab.search.genes import Encoding

Score = Callable[[Result], np.ndarray]


def scores_of(result: Result, score: Score | None = None) -> np.ndarray:
    """One score a trial: the world's own, or that of a custom function."""
    if score is None and "score" not in result.outcomes:
        raise EnactlabError(f"{type(result.world).__name__}.outcomes must return a 'score' for each trial.")
    scores = np.asarray(result.outcomes["score"] if score is None else score(result), float)
    if scores.shape != (len(result),):
        raise EnactlabError(f"A score is one number a trial: expected shape ({len(result)},), got {scores.shape}.")
    return scores


def rank_weighted_mean(scores: np.ndarray) -> np.ndarray:
    """Over the last axis, with weight 1/k for the k-th worst."""
    weights = 1 / np.arange(1, scores.shape[-1] + 1)
    return np.sort(scores, axis=-1) @ (weights / weights.sum())


class Objective:
    """Scores genomes in a world."""

    def __init__(
        self, world: World, encoding: Encoding, score: Score | None = None, jobs: int | None = None, way: Way = "lanes"
    ) -> None:
        self.world, self.encoding, self.score = world, encoding, score
        self.simulator = Simulator(world, encoding.template, way, jobs)

    def run(self, genomes: np.ndarray, trials: Columns | int, seed: int = 0) -> Result:
        """All genomes meet the same trials and the same noise, one genome after another."""
        values = {f"brain.{name}": value for name, value in self.encoding.decode(genomes).items()}
        return self.simulator.run(trials, seed=seed, genomes=values)

    def table(self, genomes: np.ndarray, trials: Columns, count: int, seed: int = 0) -> np.ndarray:
        """Scores indexed (genome, trial). `count` stands in for the trials of a world that has no columns."""
        return scores_of(self.run(genomes, trials or count, seed), self.score).reshape(len(genomes), -1)

    def duels(self, genomes: np.ndarray, trials: Columns, count: int, seed: int = 0) -> np.ndarray:
        """The same, but genomes 2k and 2k + 1 meet each other, and each takes each of the two bodies in turn.

        The world gives each body's score as the outcomes named in its `body_scores`.
        """
        rival = np.minimum(np.arange(len(genomes)) ^ 1, len(genomes) - 1)
        decoded = self.encoding.decode(genomes)
        values = {f"brain0.{name}": v for name, v in decoded.items()}
        values |= {f"brain1.{name}": v[rival] for name, v in decoded.items()}
        result = self.simulator.run(trials or count, seed=seed, genomes=values)
        first, second = (result[name].reshape(len(genomes), -1) for name in self.world.body_scores)
        return np.hstack([first, second[rival]])
