"""Perceptual crossing: Froese and Di Paolo's (2010) three set-ups, and Izquierdo's variant."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import NonNegativeInt, PositiveFloat

from enactlab.engine import Result, simulate
from enactlab.search.circuit import Circuit
from enactlab.search.evolution import Evolution
from enactlab.search.objective import scores_of
from enactlab.search.options import Search
from enactlab.studies.base import Context, SeedRun
from enactlab.studies.evolved import Evolved
from enactlab.worlds.crossing import Crossing, ShadowSeeking, SmoothCrossing

if TYPE_CHECKING:
    from enactlab.report.page import Page

# The paper's range of input weights is lost. With ±8 few tries reach 0.87; with ±80 some reach 0.90.
_CIRCUIT = Circuit(
    topology="full",
    input_weights=(-80, 80),
    neurons=3,
    symmetric=False,
    weights=(-8, 8),
    biases=(-8, 8),
    taus=(1, 200),
    exponential_taus=True,
)
_SEARCH = Search(
    generations=4000, target=0.897, population=32, trials=64, sigma=0.5, patience=80, progress=0.05,
    validation_trials=2048, validate_every=20, mutation_variance=0.0025,
)  # fmt: skip


class FindingEachOther(Evolved):
    """Agents always evolve with their own inputs. `world.swapped` exchanges them in the test."""

    world: Crossing = Crossing()
    brain: Circuit = _CIRCUIT
    search: Search = _SEARCH
    training_duration: PositiveFloat = 800.0
    """Length of a training trial, if that is less than world.duration."""

    title: ClassVar = "Perceptual crossing"
    headline: ClassVar = ("held_out", "worst_start", "mutual_crossing", "generations")
    fine_trials: ClassVar = 400

    def validation_world(self) -> Crossing:
        return self.world.replace(swapped=False)

    def training_world(self) -> Crossing:
        return self.validation_world().replace(duration=min(self.training_duration, self.world.duration))

    def standard_trials(self) -> Any:
        return self.world.grid(20)

    def examine(self, run: SeedRun, test: Result, jobs: int) -> None:
        from enactlab.analysis.contacts import mutual_share

        run.metrics["worst_start"] = float(test["score"].min())
        few = {name: column[: max(8, min(256, 4_000_000 // self.world.steps))] for name, column in test.trials.items()}
        for suffix, swapped in (("", self.world.swapped), ("_normal", False), ("_swapped", True)):
            if suffix and swapped == self.world.swapped:
                continue
            world = self.world.replace(swapped=swapped)
            record = simulate(world, run.brain, few, record=["touching"], jobs=jobs).record
            run.metrics[f"mutual_crossing{suffix}"] = float(mutual_share(record).mean())
            if suffix:
                scores = scores_of(simulate(world, run.brain, test.trials, jobs=jobs), self.score)
                run.metrics[f"held_out{suffix}"] = float(scores.mean())

    def show_behaviour(self, page: "Page", run: SeedRun, jobs: int) -> None:
        from enactlab.studies.crossing_report import add_behaviour

        add_behaviour(page, self.world, run, jobs)


class SeekingShadows(FindingEachOther):
    """Different genomes meet in training. The champion is validated and tested against its clone."""

    world: ShadowSeeking = ShadowSeeking()
    seeding_generations: NonNegativeInt = 2000
    """Without a `start`: the most generations of set-up 1 that seed the competition. 0 starts from scratch."""

    title: ClassVar = "Perceptual crossing: seeking the other's shadow"

    def planned_generations(self) -> int:
        return super().planned_generations() + self.seeding_generations * (self.start is None)

    def phases(self, context: Context) -> Iterator[Evolution]:
        start = self.start
        if start is None and self.seeding_generations:
            cooperative = FindingEachOther(
                study="crossing",
                world=Crossing(**dict(self.world)),
                brain=self.brain,
                search=self.search.replace(
                    generations=self.seeding_generations, target=0.87, patience=_SEARCH.patience
                ),
                training_duration=self.training_duration,
            )
            yield (seeding := cooperative.evolution(context, self.encoding(), None))
            start = seeding.agents[0]
        yield from self._search_and_prune(context, start, phase=1)


class Smooth(FindingEachOther):
    world: SmoothCrossing = SmoothCrossing()

    title: ClassVar = "Perceptual crossing with a smooth sensor"

    def standard_trials(self) -> Any:
        return self.world.published_trials()


STANDARD = FindingEachOther(study="crossing")
SWAPPED = STANDARD.replace({"study": "crossing-swapped", "world.swapped": True})
SHADOW = SeekingShadows(study="crossing-shadow", search=_SEARCH.replace(generations=600, target=None, patience=None))
SMOOTH = Smooth(
    study="crossing-smooth",
    brain=_CIRCUIT.replace(taus=(1, 10), exponential_taus=False, input_weights=None, reverse_motors=True),
    search=_SEARCH.replace(target=0.99, generations=3000),
)
