"""The search loop: generations, stages, restarts, and the choice of champions on validation trials."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np

from enactlab.engine import Brain, World
from enactlab.errors import EnactlabError
from enactlab.search.genes import Encoding
from enactlab.search.objective import Objective, Score, rank_weighted_mean
from enactlab.search.options import Search
from enactlab.search.step_check import with_fine_step

HISTORY = ("generation", "restart", "stage", "mean", "best", "validation", "champion")


class Draw(IntEnum):
    """Each use of randomness has a generator of its own, so that no two share trials."""

    START = 0
    GENERATION = 1
    VALIDATION = 2
    TEST = 3


def generator(seed: int, use: Draw, *numbers: int) -> np.random.Generator:
    """Generators are made afresh from the seed and the count, so a checkpoint needs to hold none."""
    return np.random.default_rng([int(use), *numbers, seed])


class Evolution:
    """One search. Call `advance` until `finished`; `champions` then holds the best genomes, the best first."""

    def __init__(
        self, world: World, encoding: Encoding, search: Search, seed: int, *, judged_in: World | None = None,
        start: np.ndarray | None = None, score: Score | None = None, jobs: int | None = None, phase: int = 0,
    ) -> None:  # fmt: skip
        """Champions are chosen in `judged_in`, if that differs from the world of training.

        A search that carries on from another takes a new `phase`, and so meets new training trials.
        """
        self.encoding, self.search, self.seed, self.start, self.phase = encoding, search, seed, start, phase
        judged_in = judged_in or world
        easier = [world.replace(stage.world) for stage in search.stages]
        self._training = [Objective(each, encoding, score, jobs) for each in (*easier, world)]
        self._judge, self._fine = (Objective(w, encoding, score, jobs) for w in (judged_in, with_fine_step(judged_in)))
        self._exact = Objective(judged_in, encoding, score, jobs, "exact")
        self._validation = [
            each.draw(generator(seed, Draw.VALIDATION), search.validation_trials) for each in (*easier, judged_in)
        ]
        self.generation, self.restart = 0, -1
        self.champions, self.scores = np.zeros((0, self.encoding.size)), np.zeros(0)
        self.history: list[list[float]] = []
        self._begin()
        if start is not None or not search.generations:
            first = self.optimiser.best() if start is None else start
            self._consider(first, self._validate(first, len(easier)))

    def _begin(self) -> None:
        self.restart += 1
        self.stage, self.mark, self.marked_at = 0, -np.inf, self.generation
        rng = generator(self.seed, Draw.START, self.phase, self.restart)
        champion = self.champions[0] if self.restart % 2 else None
        self.optimiser = self.search.optimiser(rng, self.encoding.size, self.start, champion)

    @property
    def finished(self) -> bool:
        target = np.inf if self.search.target is None else self.search.target
        return self.generation >= self.search.generations or self.best_score >= target

    @property
    def agents(self) -> list[Brain]:
        """The champions as brains."""
        return [self.encoding.brain(genome) for genome in self.champions]

    @property
    def best_score(self) -> float:
        return float(self.scores[0]) if len(self.scores) else np.nan

    def advance(self) -> None:
        """Run one generation."""
        search, objective = self.search, self._training[self.stage]
        rng = generator(self.seed, Draw.GENERATION, self.phase, self.generation)
        play = objective.duels if objective.world.body_scores else objective.table
        for _ in range(self.optimiser.ROUNDS):
            trials = objective.world.draw_training(rng, search.trials)
            scores = play(self.optimiser.ask(rng), trials, search.trials, int(rng.integers(2**48)))
            fitness = rank_weighted_mean(scores) if search.rank_weighted else scores.mean(axis=1)
            valid = np.isfinite(fitness)
            if not valid.any():
                raise EnactlabError("Every genome scored NaN. `enactlab check` shows where the NaN starts.")
            self.optimiser.tell(np.where(valid, fitness, -np.inf), rng)
        self.generation += 1
        if self.generation % search.validate_every == 0 or self.finished:
            self._review(fitness[valid])

    def _validate(self, genome: np.ndarray, stage: int) -> np.ndarray:
        objective = self._training[stage] if stage < len(self.search.stages) else self._judge
        return objective.table(genome[None], self._validation[stage], self.search.validation_trials, self.seed)[0]

    def _losses(self, other: Objective, genome: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        """What each of the first `count` validation trials loses when `other` runs it."""
        trials = {name: column[:count] for name, column in self._validation[-1].items()}
        again = other.table(genome[None], trials, min(count, len(scores)), self.seed)[0]
        return np.nan_to_num(scores[:count] - again, nan=1e9)

    def _consider(self, genome: np.ndarray, scores: np.ndarray) -> float:
        """Rank a genome among the champions. Returns its score, less whatever it owes to numerical error."""
        score = float(np.nan_to_num(scores.mean(), nan=-np.inf))
        if len(self.scores) == self.search.keep and score <= self.scores[-1]:
            return score
        # Small differences are the luck of a few trials; they would only add noise to the ranking.
        score -= max(0.0, self._losses(self._fine, genome, scores, 128).mean() - 0.015)
        # A symmetric agent can learn to break a tie by float32's rounding. Float64 is slow, so only a genome
        # that comes near the target is run in it.
        if self.search.target is not None and score > self.search.target - 0.015:
            lost = self._losses(self._exact, genome, scores, max(32, 2_000_000 // self._exact.world.steps))
            if lost.mean() > 3 * lost.std() / np.sqrt(len(lost)):
                score -= lost.mean()
        if not (self.champions == genome).all(axis=1).any():
            order = np.argsort(-np.append(self.scores, score), kind="stable")[: self.search.keep]
            self.champions, self.scores = (
                np.vstack([self.champions, genome])[order],
                np.append(self.scores, score)[order],
            )
        return score

    def _review(self, fitness: np.ndarray) -> None:
        search, genome, stage = self.search, self.optimiser.best(), self.stage
        scores = self._validate(genome, stage)
        score = float(scores.mean())
        if stage == len(search.stages):
            score = self._consider(genome, scores)
        elif self.finished or not len(self.scores):
            self._consider(genome, self._validate(genome, len(search.stages)))
        self.history.append(
            [self.generation, self.restart, stage, fitness.mean(), fitness.max(), score, self.best_score]
        )

        left = search.generations - self.generation
        if stage < len(search.stages) and score >= search.stages[stage].until:
            self.stage, self.mark, self.marked_at = stage + 1, -np.inf, self.generation
        elif self.mark == -np.inf or score > self.mark + search.progress * abs(1 - self.mark):
            self.mark, self.marked_at = score, self.generation
        # With few generations left, polishing is a better bet than a restart.
        elif search.patience and search.patience <= self.generation - self.marked_at and search.patience < left:
            self._begin()

    _SAVED = ("generation", "restart", "stage", "mark", "marked_at", "champions", "scores", "history")

    def state(self) -> dict[str, np.ndarray]:
        """Everything that `restore` needs to carry on bit for bit."""
        own = {name: np.asarray(getattr(self, name)) for name in self._SAVED}
        return own | {f"optimiser.{name}": value for name, value in self.optimiser.state().items()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        for name in self._SAVED:
            setattr(self, name, state[name] if name in ("champions", "scores") else state[name].tolist())
        self.optimiser.restore({k.removeprefix("optimiser."): v for k, v in state.items() if "." in k})


def joined_history(phases: Sequence[Evolution]) -> np.ndarray:
    """One row a validation, with the columns of `HISTORY`. Generations and restarts count on through phases."""
    blocks, before = [], np.zeros(len(HISTORY))
    for phase in phases:
        blocks.append(np.reshape(phase.history, (-1, len(HISTORY))) + before)
        before[:2] += phase.generation, phase.restart + 1
    return np.vstack(blocks)
