"""The microbial GA on a ring of demes, as in Froese and Di Paolo (2010, section 3.2)."""

import math

import numpy as np

from enactlab.search.optimiser import Optimiser


def reflect(genes: np.ndarray) -> np.ndarray:
    """Fold values back into [-1, 1]."""
    return 1 - np.abs((genes + 1) % 4 - 2)


class MicrobialGA(Optimiser):
    """Each `ask` is a round of tournaments that share no member: rows 2k and 2k + 1 meet.

    Two rounds make one offspring a member, which is the paper's generation. After them, two members of each
    deme meet the latest best of the demes to either side.
    """

    ROUNDS = 3

    def __init__(self, genomes: np.ndarray, variance: float, demes: int) -> None:
        """`variance` is for a gene on [0, 1], as in the paper."""
        self.genomes = genomes.reshape(demes, -1, genomes.shape[1])
        self.deviation = 2 * math.sqrt(variance)
        self.leaders, self.leader_fitness = self.genomes[:, 0].copy(), np.zeros(demes)
        self.members = np.zeros(self.genomes.shape[:2], int)
        self.round = 0

    @property
    def _migrating(self) -> bool:
        return self.round % self.ROUNDS == self.ROUNDS - 1

    def _contestants(self) -> np.ndarray:
        """Indexed (deme, tournament, side, gene)."""
        demes, size, genes = self.genomes.shape
        drawn = np.take_along_axis(self.genomes, self.members[..., None], axis=1)
        if not self._migrating:
            return drawn.reshape(demes, size // 2, 2, genes)
        visitors = np.stack([np.roll(self.leaders, 1, axis=0), np.roll(self.leaders, -1, axis=0)], axis=1)
        return np.stack([drawn[:, :2], visitors], axis=2)

    def ask(self, rng: np.random.Generator) -> np.ndarray:
        self.members = np.argsort(rng.random(self.members.shape), axis=1)
        return self._contestants().reshape(-1, self.genomes.shape[2])

    def tell(self, fitness: np.ndarray, rng: np.random.Generator) -> None:
        contestants = self._contestants()
        fitness = fitness.reshape(contestants.shape[:3])
        deme, bout = np.indices(fitness.shape[:2])
        side = fitness.argmax(axis=2)
        winners = contestants[deme, bout, side]
        if self._migrating:
            self.genomes[deme, self.members[:, :2]] = winners
        else:
            losers = self.members[deme, 2 * bout + 1 - side]
            self.genomes[deme, losers] = reflect(winners + rng.normal(0, self.deviation, winners.shape))
            top = fitness.max(axis=2).argmax(axis=1)
            self.leaders, self.leader_fitness = winners[deme[:, 0], top], fitness.max(axis=(1, 2))
        self.round += 1

    def best(self) -> np.ndarray:
        return self.leaders[np.argmax(self.leader_fitness)]
