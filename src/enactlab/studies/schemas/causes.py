"""The five-schema example: does a babbling agent find which motor moves which percept, and how much later?"""

from typing import TYPE_CHECKING, Any, ClassVar, get_args

from enactlab.brains.schemas import Babbling, SchemaAgent, live
from enactlab.engine import Brain, World
from enactlab.errors import EnactlabError
from enactlab.studies.base import Arrays, Context, SeedRun, Study
from enactlab.studies.schemas.lives import MAX_STEPS
from enactlab.studies.schemas.seeds import newborn
from enactlab.worlds.causes import Causes, Effect

if TYPE_CHECKING:
    from enactlab.report.page import Page

EFFECTS: tuple[Effect, ...] = get_args(Effect)
RULES = ("partial", "paper")


class CausesStudy(Study):
    """Each seed meets every kind of effect, and tries both rules on the same activity.

    `recovered` and the saved agent are for `world.effect` and `brain.learner.rule`.
    """

    world: Causes = Causes()
    brain: SchemaAgent = newborn(Causes, connections={}, babbling=Babbling(trials=1, activity=0.1))

    title: ClassVar = "Finding causes among five schemas"
    headline: ClassVar = ("recovered", "missed", "invented")
    holds_gil: ClassVar = True

    def check(self) -> None:
        self.brain.check(self.world.sensors, self.world.motors, self.world.dt)
        if self.world.steps > MAX_STEPS + 1:
            raise EnactlabError(f"world.duration may be at most {MAX_STEPS:,} steps.")

    def run_seed(self, context: Context) -> SeedRun:
        run = SeedRun(context.seed, None, {})
        table: dict[str, Any] = {}
        data: Arrays = run.data
        for k, effect in enumerate(EFFECTS):
            context.progress(k / len(EFFECTS), effect)
            world = self.world.replace(effect=effect)
            born = self.brain.replace({"babbling.activity": 1.0} if effect == "dense" else {})
            ((_, grown),) = live(world, born, 1, seed=context.seed)
            for rule in RULES:
                judge = grown.replace({"learner.rule": rule})
                found = {(each.cause, each.effect, each.delay) for each in judge.relations_found()}
                table[f"{effect}_{rule}"] = found == world.truth
                data[f"{effect}.{rule}"] = judge.evidence()
                if (effect, rule) == (self.world.effect, self.brain.learner.rule):
                    run.agent = grown
                    counts = len(world.truth - found), len(found - world.truth)
                    run.metrics = dict(zip(self.headline, (found == world.truth, *counts), strict=True))
        run.metrics |= table
        return run

    def rig(self, agent: Brain) -> tuple[World, Brain]:
        raise EnactlabError("schemas-causes has no task to test an agent on. What it found is in its `relations`.")

    def report(self, page: "Page", runs: list[SeedRun], jobs: int) -> None:
        from enactlab.studies.schemas.reports import report_causes

        report_causes(self, page, runs)
