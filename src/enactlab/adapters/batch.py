"""A task as a plain function from genomes to scores, for pyribs or any other optimiser."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.engine import Brain
from enactlab.errors import EnactlabError
from enactlab.search.objective import Objective, scores_of
from enactlab.studies.evolved import Evolved
from enactlab.studies.load import StudySource, load_study


class BatchFunction:
    """Call it with genomes of shape (n, size) to get n mean scores, to be maximised. Genes are clipped to [-1, 1]."""

    def __init__(self, study: Evolved, trials: int, seed: int, jobs: int | None) -> None:
        world, self._encoding = study.training_world(), study.encoding()
        self._objective = Objective(world, self._encoding, study.score, jobs)
        self._trials, self._seed = world.draw_training(np.random.default_rng(seed), trials) or trials, seed
        self.size = self._encoding.size
        self.bounds = [(-1.0, 1.0)] * self.size

    def _checked(self, genomes: ArrayLike) -> np.ndarray:
        genomes = np.atleast_2d(np.asarray(genomes, float))
        if genomes.shape[1:] != (self.size,) or not np.isfinite(genomes).all():
            raise EnactlabError(f"Genomes must be finite, in an array of shape (n, {self.size}); got {genomes.shape}.")
        return np.clip(genomes, -1, 1)

    def outcomes(self, genomes: ArrayLike) -> dict[str, np.ndarray]:
        """Every trial column and outcome, indexed (genome, trial): the stuff of behaviour descriptors."""
        checked = self._checked(genomes)
        result = self._objective.run(checked, self._trials, self._seed)
        table = result.trials | result.outcomes | {"score": scores_of(result, self._objective.score)}
        return {name: values.reshape(len(checked), -1, *values.shape[1:]) for name, values in table.items()}

    def __call__(self, genomes: ArrayLike) -> np.ndarray:
        return self.outcomes(genomes)["score"].mean(axis=1)

    def agent(self, genome: ArrayLike) -> Brain:
        return self._encoding.brain(self._checked(genome)[0])


def batch_function(
    study: StudySource, *, trials: int = 64, seed: int = 0, overrides: Mapping[str, Any] | None = None,
    jobs: int | None = None,
) -> BatchFunction:  # fmt: skip
    """The study's training score on one fixed set of trials. Test what you find on others, with `evaluate`."""
    loaded = load_study(study, overrides)
    if not isinstance(loaded, Evolved):
        raise EnactlabError(f"The study {loaded.study} has no genes: its agents learn in their lifetime.")
    loaded.check()
    return BatchFunction(loaded, trials, seed, jobs)
