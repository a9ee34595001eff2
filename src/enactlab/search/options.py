"""The settings of a search."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from enactlab.search.beer import BeerGA
from enactlab.search.cmaes import CMAES
from enactlab.search.microbial import MicrobialGA
from enactlab.search.optimiser import Optimiser, first_population
from enactlab.settings import Settings

MAX_BATCH = 2_000_000  # trials in one generation


class Stage(Settings):
    """An easier version of the task, to be mastered first."""

    world: dict[str, Any]
    """The world's settings that differ in this stage."""
    until: float
    """The validation score that ends the stage."""


class Search(Settings):
    method: Literal["cmaes", "beer", "microbial"] = "cmaes"
    """CMA-ES, Beer's mutation-only GA, or the microbial GA on a ring of demes."""
    generations: int = Field(2000, ge=0, le=10_000_000)
    """The most generations to run, all restarts together. With 0, the starting agent is only tested."""
    target: float | None = None
    """Stop early once the champion's validation score reaches this."""
    population: int = Field(64, ge=4, le=100_000)
    """Genomes in a generation."""
    trials: int = Field(32, ge=1, le=100_000)
    """Training trials for each genome, drawn afresh in each generation."""
    rank_weighted: bool = False
    """Whether a genome's k-th worst trial counts 1/k as much as its worst, instead of all counting alike."""
    sigma: float = Field(0.3, gt=0, le=4)
    """CMA-ES: the first step size, where a gene's range is 2."""
    start_sigma: float = Field(0.03, gt=0, le=4)
    """CMA-ES: the first step size when starting from a saved or pruned agent."""
    mutation_variance: float = Field(0.2, gt=0)
    """Beer's GA: variance of a mutation's length. Microbial GA: variance for each gene, on [0, 1]."""
    demes: int = Field(10, ge=1)
    """Microbial GA: number of demes that the population is split into."""
    patience: int | None = Field(300, ge=1)
    """Restart after this many generations without progress. Left out, the search never restarts."""
    progress: float = Field(0.1, ge=0, lt=1)
    """What counts as progress: closing this share of the gap between the validation score and 1."""
    hop_sigma: float | None = Field(None, gt=0, le=4)
    """CMA-ES: if given, every other restart begins at the champion, with this step size."""
    validate_every: int = Field(10, ge=1)
    """Generations between validations."""
    validation_trials: int = Field(1024, ge=1, le=1_000_000)
    """Trials on which the champion is chosen. They are never trained on."""
    test_trials: int = Field(10_000, ge=2, le=1_000_000)
    """Fresh trials on which the champion is scored, in float64, for `held_out`."""
    keep: int = Field(1, ge=1, le=1000)
    """How many of the best agents to save."""
    stages: tuple[Stage, ...] = ()
    """Easier tasks to master first, as in [{world = {max_offset = 20}, until = 0.9}]."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.population * self.trials > MAX_BATCH:
            raise ValueError(f"population × trials may be at most {MAX_BATCH:,}.")
        if self.method == "microbial" and self.population % (2 * self.demes):
            raise ValueError(f"the microbial GA needs a population that is a multiple of 2 × demes = {2 * self.demes}.")
        return self

    def optimiser(
        self, rng: np.random.Generator, genes: int, start: np.ndarray | None, champion: np.ndarray | None = None
    ) -> Optimiser:
        """`champion` is offered to the restarts that may hop from it."""
        if self.method == "cmaes":
            if champion is not None and self.hop_sigma:
                return CMAES(champion, self.hop_sigma, self.population)
            if start is not None:
                return CMAES(start, self.start_sigma, self.population)
            return CMAES(rng.uniform(-0.5, 0.5, genes), self.sigma, self.population)
        genomes = first_population(rng, self.population, genes, start)
        if self.method == "beer":
            return BeerGA(genomes, self.mutation_variance)
        return MicrobialGA(genomes, self.mutation_variance, self.demes)
