"""What all studies that evolve an agent share."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, PlainSerializer, field_validator

from enactlab.analysis.stats import mean_of
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain, Result, Simulator, World, simulate
from enactlab.errors import EnactlabError
from enactlab.search import cmaes
from enactlab.search.circuit import Circuit
from enactlab.search.evolution import Draw, Evolution, generator, joined_history
from enactlab.search.genes import Encoding
from enactlab.search.objective import Objective, scores_of
from enactlab.search.options import Search
from enactlab.search.pruning import Pruning, prune
from enactlab.search.step_check import StepCheck, with_fine_step
from enactlab.studies import code
from enactlab.studies.base import Arrays, Context, SavedAgent, SeedRun, Study

if TYPE_CHECKING:
    from enactlab.report.page import Page

ScoreFunction = Annotated[
    Callable[[Result], Any] | None,
    BeforeValidator(lambda value: code.resolve(value) if isinstance(value, str) else value),
    PlainSerializer(lambda function: function and code.reference_to(function)),
]


class Evolved(Study):
    brain: Circuit = Circuit()
    search: Search = Search()
    prune: Pruning = Pruning()
    start: SavedAgent = None
    """An agent file to start the search from, such as "earlier-run/seed-1/agent.json"."""
    score: ScoreFunction = None
    """A function from a Result to one score a trial, as "my_file.py:my_score", in place of the world's."""

    title: ClassVar = "An evolved agent"
    headline: ClassVar[tuple[str, ...]] = ("held_out", "held_out_fine", "generations")
    fine_trials: ClassVar[int] = 1000
    """How many of the test trials are run again for the step-size check."""

    @field_validator("brain", mode="wrap")
    @classmethod
    def _or_own_brain(cls, value: Any, check: Callable[[Any], Any]) -> Any:
        return value if isinstance(value, Brain) else check(value)

    @property
    def holds_gil(self) -> bool:  # type: ignore[override]
        return Simulator(self.world, self.encoding().template).way == "python"

    def encoding(self) -> Encoding:
        if isinstance(self.brain, Brain):
            return Encoding.of(self.brain)
        return self.brain.encoding(self.world.sensors, self.world.motors)

    def training_world(self) -> World:
        return self.world

    def validation_world(self) -> World:
        return self.world

    def check(self) -> None:
        if type(self.world) is World:
            raise EnactlabError('Name your world in the settings: world.kind = "my_task.py:MyWorld".')
        self.world.check()
        encoding, world = self.encoding(), self.training_world()
        for each in (self.world, world, *(world.replace(stage.world) for stage in self.search.stages)):
            Simulator(each, encoding.template)
        with_fine_step(self.world)
        search = self.search
        if search.method == "cmaes" and encoding.size > cmaes.MAX_GENES:
            raise EnactlabError(
                f'CMA-ES takes up to {cmaes.MAX_GENES} genes, not {encoding.size}. Try search.method = "beer".'
            )
        if search.population * encoding.size > 5e7:
            raise EnactlabError("search.population × genes may be at most 50 million.")
        if search.population * search.trials * world.steps > 1e11 or search.test_trials * self.world.steps > 1e11:
            raise EnactlabError(
                "A generation or the final test would pass the limit of 1e11 steps. Shorten the trials."
            )
        if self.score is not None and self.world.body_scores:
            raise EnactlabError(
                "A custom score gives one number a trial, but these bodies compete and each needs its own. "
                "Subclass the world and change its `outcomes`."
            )
        if self.prune.enabled and not isinstance(encoding.template, CTRNN):
            raise EnactlabError("Only a CTRNN can be pruned.")
        if self.start is not None:
            encoding.encode(self.start)

    def evolution(self, context: Context, encoding: Encoding, start: Brain | None, phase: int = 0) -> Evolution:
        return Evolution(
            self.training_world(), encoding, self.search, context.seed, judged_in=self.validation_world(),
            start=None if start is None else encoding.encode(start), score=self.score, jobs=context.jobs, phase=phase,
        )  # fmt: skip

    def phases(self, context: Context) -> Iterator[Evolution]:
        """The searches of one seed. Each is run to its end before the next is asked for."""
        yield from self._search_and_prune(context, self.start)

    def _search_and_prune(self, context: Context, start: Brain | None, phase: int = 0) -> Iterator[Evolution]:
        yield (first := self.evolution(context, self.encoding(), start, phase))
        if self.prune.enabled:
            world = self.validation_world()
            trials = world.draw(generator(context.seed, Draw.VALIDATION), self.search.validation_trials)
            objective = Objective(world, first.encoding, self.score, context.jobs)
            progress = partial(context.progress, 1 - self.prune.generations / max(1, self.planned_generations()))
            encoding, agent = prune(
                objective, first.champions[0], trials or self.search.validation_trials, self.prune.tolerance, progress
            )
            search = self.search.replace(generations=self.prune.generations, stages=())
            yield self.model_copy(update={"search": search}).evolution(context, encoding, agent, phase + 1)

    def planned_generations(self) -> int:
        return self.search.generations + self.prune.enabled * self.prune.generations

    def run_seed(self, context: Context) -> SeedRun:
        done: list[Evolution] = []

        def state() -> Arrays:
            return {f"{k}/{name}": v for k, each in enumerate(done) for name, v in each.state().items()}

        for number, evolution in enumerate(self.phases(context)):
            saved = {k.partition("/")[2]: v for k, v in (context.restored or {}).items() if k.startswith(f"{number}/")}
            if saved:
                evolution.restore(saved)
            before = sum(each.search.generations for each in done)
            done.append(evolution)
            while not evolution.finished:
                evolution.advance()
                context.checkpoint(state)
                words = f"generation {evolution.generation}"
                words += f", validation {evolution.best_score:.3f}" if len(evolution.scores) else ""
                context.progress((before + evolution.generation) / self.planned_generations(), words)

        agent, *others = done[-1].agents
        run = self.test(agent, context)
        run.others = {f"agent-{rank}": other for rank, other in enumerate(others, 1)}
        run.data["history"] = joined_history(done)
        run.metrics |= {
            "validation": done[-1].best_score,
            "generations": sum(each.generation for each in done),
            "restarts": sum(each.restart for each in done),
        }
        if self.prune.enabled and isinstance(agent, CTRNN):
            run.others["unpruned"] = done[-2].agents[0]
            connections = np.count_nonzero(agent.weights) + np.count_nonzero(agent.input_weights)
            run.metrics |= {"neurons": agent.size, "connections": connections}
        return run

    def test(self, agent: Brain, context: Context) -> SeedRun:
        """Score the champion in float64 on trials that played no part in finding it."""
        rng, count = generator(context.seed, Draw.TEST), self.search.test_trials
        trials = self.world.draw(rng, count) | {"seed": rng.integers(2**48, size=count)}
        result = simulate(self.world, agent, trials, way="exact", jobs=context.jobs)
        scores = scores_of(result, self.score)
        few = {name: column[: self.fine_trials] for name, column in trials.items()}
        fine = scores_of(simulate(with_fine_step(self.world), agent, few, way="exact", jobs=context.jobs), self.score)
        check = StepCheck(self.world.dt, float(scores[: len(fine)].mean()), float(fine.mean()))
        held_out = mean_of(scores)
        metrics = {"held_out": held_out.value, "held_out_low": held_out.low, "held_out_high": held_out.high}
        metrics |= {"held_out_fine": check.score_fine, "step_check_passed": check.passed}
        table = result.trials | result.outcomes | {"score": scores}
        data: Arrays = {f"test.{name}": np.asarray(column) for name, column in table.items()}
        run = SeedRun(context.seed, agent, metrics, data, [] if check.passed else [str(check)])
        self.examine(run, result, context.jobs)
        return run

    def examine(self, run: SeedRun, test: Result, jobs: int) -> None:
        """Add the study's own metrics and data."""

    def report(self, page: "Page", runs: list[SeedRun], jobs: int) -> None:
        from enactlab.studies.evolved_report import add_sections

        add_sections(page, self, runs, jobs)

    def show_behaviour(self, page: "Page", run: SeedRun, jobs: int) -> None:
        """Add the figures that are particular to the world."""
        from enactlab.studies.evolved_report import add_any_behaviour

        add_any_behaviour(page, self, run, jobs)


CUSTOM = Evolved(
    study="custom",
    world=World(),
    brain=Circuit(topology="full", neurons=4, symmetric=False, weights=(-10, 10), biases=(-10, 10), taus=(1, 10)),
    search=Search(generations=300, patience=100),
)
