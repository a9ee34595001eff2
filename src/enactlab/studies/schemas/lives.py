"""Lives with a turning point: the agent babbles and practises, then is lesioned or meets a wide barrier."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from enactlab.brains.schemas import Dual, SchemaAgent, live
from enactlab.engine import Brain, Intervention, Result, World
from enactlab.studies.base import Arrays, Context, SavedAgent, SeedRun, Study
from enactlab.worlds.rewarding import Rewarding

if TYPE_CHECKING:
    from enactlab.report.page import Page

MAX_TRIALS, MAX_STEPS = 100_000, 100_000
PATHS = 30  # trials whose paths are kept
_GROWN = {"schemas", "connections", "support", "relations", "memory"}


def recovery(scores: np.ndarray) -> int:
    """The number of trials before the first three successes in a row; all of them if there are none."""
    starts = np.flatnonzero((scores[:-2] > 0) & (scores[1:-1] > 0) & (scores[2:] > 0))
    return int(starts[0]) if len(starts) else len(scores)


def _trace(result: Result) -> Arrays:
    """One trial's record and columns, up to its end."""
    assert result.samples is not None
    values = result.samples.values[0]  # read directly: importing xarray would take as long as the life
    values = values[~np.isnan(values).all(axis=1)]
    trace, at = {name: column[0] for name, column in result.trials.items()}, 0
    for name, (variable,) in result.samples.variables.items():
        trace[name] = variable.unpack(values[:, at : at + variable.size])
        at += variable.size
    return trace


class LifeStudy(Study):
    """One seed is one life. Subclasses say what the change is."""

    world: Rewarding
    brain: SchemaAgent
    start: SavedAgent = None
    """A grown agent to carry on with. It brings its schemas and memory; `brain` gives the rest."""
    practice: int = Field(default=20, ge=0, le=MAX_TRIALS)
    """Normal trials between babbling and the change. Those that `start` has lived count too."""
    trials: int = Field(default=30, ge=1, le=MAX_TRIALS)
    """Trials after the change."""
    late: int = Field(default=10, ge=1)
    """`late_success` is the share of successes in this many last trials."""

    headline: ClassVar[tuple[str, ...]] = ("late_success", "recovery", "duals")
    holds_gil: ClassVar = True
    pose: ClassVar[tuple[str, ...]]
    """The world's variables that pictures need."""

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        if self.start is not None and not isinstance(self.start, SchemaAgent):
            raise ValueError("start must be a schema agent.")
        if self.world.steps > MAX_STEPS + 1:
            raise ValueError(f"world.duration may be at most {MAX_STEPS:,} steps.")
        return self

    @property
    def change(self) -> str:
        """The turning point, in words."""
        raise NotImplementedError

    def practice_world(self) -> World:
        return self.world

    def lesions(self, agent: SchemaAgent) -> list[Intervention]:
        return []

    def more_metrics(self, agent: SchemaAgent, late: Arrays, seed: int) -> dict[str, Any]:
        return {}

    def first_agent(self) -> SchemaAgent:
        if self.start is None:
            return self.brain
        return self.brain.parse(dict(self.brain) | {key: getattr(self.start, key) for key in _GROWN})

    def check(self) -> None:
        agent = self.first_agent()
        agent.check(self.world.sensors, self.world.motors, self.world.dt)
        self.lesions(agent)

    def run_seed(self, context: Context) -> SeedRun:
        agent, seed = self.first_agent(), context.seed
        babbling = max(0, agent.babbling.trials - agent.memory.trials) if agent.learning else 0
        practised_already = max(0, agent.memory.trials - agent.babbling.trials)
        first = babbling + max(0, self.practice - practised_already)  # the first trial after the change
        shown = {first - 1: "before", first + self.trials - 1: "last", first: "first"}
        names = [*self.pose, "sensors", "expected", "exploring", "activation"]
        rows: list[dict[str, Any]] = []
        data: Arrays = {}
        for stage, (world, count) in enumerate([(self.practice_world(), first), (self.world, self.trials)]):
            before, lesions = agent, self.lesions(agent) if stage else []
            # Each stage has its own seed, because an agent that doesn't learn doesn't age either.
            life = live(world, before, count, interventions=lesions, record=names, seed=2 * seed + stage)
            for result, after in life if count else ():
                trial = len(rows)
                rows.append({name: values[0] for name, values in result.outcomes.items()})
                if trial in shown:
                    data |= {f"{shown[trial]}.{name}": each for name, each in _trace(result).items()}
                    data[f"{shown[trial]}.schemas"] = np.array([schema.name for schema in agent.schemas])
                if first <= trial < first + PATHS:
                    kept = (*self.pose, *world.columns)
                    data |= {f"{trial - first}.{k}": v for k, v in _trace(result).items() if k in kept}
                agent = after
                context.progress(len(rows) / (first + self.trials), f"trial {len(rows)}")

        outcomes = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        scores, late = outcomes["score"], min(self.late, self.trials)
        practised = scores[babbling:first][-self.late :]
        metrics = {
            "late_success": float(scores[-late:].mean()),
            "recovery": recovery(scores[first:]),
            "success_before": float(practised.mean()) if len(practised) else np.nan,
            "duals_before": len(before.graph().of(Dual)),
            "duals": len(agent.graph().of(Dual)),
            "schemas_built": sum(schema.origin is not None for schema in agent.schemas),
            "prediction_error": _prediction_error(data, 1 + round(self.world.sensor_delay)),
        } | self.more_metrics(agent, {name: values[-late:] for name, values in outcomes.items()}, seed)
        data |= {
            "scores": scores,
            "stages": np.array([babbling, first]),
            "evidence_before": before.evidence(),
            "agent_before": np.array(before.model_dump_json(exclude={"memory"}).encode()),
        }
        doubts = []
        if metrics["success_before"] < 0.8:
            doubts.append("It often failed before the change, so later failures may not be due to the change.")
        return SeedRun(seed, agent, metrics, data, doubts, others={"before": before})

    def rig(self, agent: Brain) -> tuple[World, Brain]:
        agent.check(self.world.sensors, self.world.motors, self.world.dt)
        if isinstance(agent, SchemaAgent):
            return self.world, agent.replace(learning=False)
        return self.world.replace(silence="zero"), agent

    def report(self, page: "Page", runs: list[SeedRun], jobs: int) -> None:
        from enactlab.studies.schemas.reports import report_lives

        report_lives(self, page, runs)


def _prediction_error(data: Arrays, first: int) -> float:
    """The predictors' squared error in the last trial, as a share of that of expecting no change."""
    key = "last" if "last.sensors" in data else "first"
    seen, expected = data[f"{key}.sensors"][first:], data[f"{key}.expected"][first:-1]
    with np.errstate(over="ignore"):
        errors, changes = (expected - seen[1:]) ** 2, np.diff(seen, axis=0) ** 2
    rows = np.isfinite(errors + changes)
    return float(errors[rows].sum() / changes[rows].sum()) if changes[rows].any() else np.nan
