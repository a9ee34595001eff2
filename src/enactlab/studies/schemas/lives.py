"""Lives with a turning point: the agent babbles and practises, then is lesioned or meets a wide barrier."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from enactlab.brains.schemas import Dual, Motor, Reflex, SchemaAgent, live
from enactlab.engine import Brain, Intervention, Result, World, simulate
from enactlab.errors import EnactlabError, suggest
from enactlab.studies.base import Arrays, Context, SavedAgent, SeedRun, Study
from enactlab.studies.schemas import seeds
from enactlab.worlds.detour import PREY_Y, Detour
from enactlab.worlds.grip import Grip
from enactlab.worlds.reaching import Reaching
from enactlab.worlds.rewarding import Rewarding

if TYPE_CHECKING:
    from enactlab.report.page import Page

Lesion = Literal["cut", "dead", "flipped", "none"]
MAX_TRIALS, MAX_STEPS = 100_000, 100_000
_PATHS = 30  # trials whose paths are kept
_GROWN = {"schemas", "connections", "support", "relations", "memory"}


def recovery(scores: np.ndarray) -> int:
    """The number of trials before the first three successes in a row; all of them if there are none."""
    starts = np.flatnonzero((scores[:-2] > 0) & (scores[1:-1] > 0) & (scores[2:] > 0))
    return int(starts[0]) if len(starts) else len(scores)


def _trace(result: Result) -> Arrays:
    """One trial's record and columns, up to its end."""
    record = result.record.isel(trial=0, body=0)
    lasted = int(np.isfinite(record["x"].values).sum())
    series = {str(name): values.values[:lasted] for name, values in record.data_vars.items()}
    return {name: column[0] for name, column in result.trials.items()} | series


class LifeStudy(Study):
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
        first = babbling + max(0, self.practice - max(0, agent.memory.trials - agent.babbling.trials))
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
                if first <= trial < first + _PATHS:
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
    errors, changes = (expected - seen[1:]) ** 2, np.diff(seen, axis=0) ** 2
    rows = np.isfinite(errors + changes)
    return float(errors[rows].sum() / changes[rows].sum()) if changes[rows].any() else np.nan


class LesionStudy(LifeStudy):
    world: Grip | Reaching
    lesion: Lesion = "cut"
    """A cut silences the muscle's reflexes; a dead muscle has no effect, and a flipped one the opposite."""
    muscle: str
    """The motor that is lesioned. `reach` stands for both `reach x` and `reach y`."""

    @model_validator(mode="after")
    def _known_muscle(self) -> Self:
        if not self._motors:
            raise ValueError(f"'{self.muscle}' is no muscle. {suggest(self.muscle, self.world.motor_names)}")
        return self

    @property
    def change(self) -> str:
        return {
            "cut": f"the pathway to the {self.muscle} is cut",
            "dead": f"the {self.muscle} muscle dies",
            "flipped": f"the {self.muscle} muscle's polarity is flipped",
            "none": "nothing is lesioned",
        }[self.lesion]

    @property
    def _motors(self) -> list[int]:
        return [k for k, name in enumerate(self.world.motor_names) if self.muscle in (name, name.split()[0])]

    @property
    def _strength(self) -> float:
        return {"dead": 0.0, "flipped": -1.0}.get(self.lesion, 1.0)

    def _pathways(self, agent: Brain) -> list[str]:
        """The reflexes that a cut silences."""
        if self.lesion != "cut":
            return []
        if not isinstance(agent, SchemaAgent):
            raise EnactlabError("Only a schema agent has a pathway to cut. Set lesion to dead, flipped or none.")
        graph = agent.graph()
        feeding = [n for m in graph.of(Motor) if m.motor in self._motors for n in graph.sources(m, "command")]
        if not (reflexes := [name for name in feeding if isinstance(graph.schemas[name], Reflex)]):
            raise EnactlabError(f"No reflex drives the {self.muscle}, so there is no pathway to cut.")
        return reflexes

    def lesions(self, agent: SchemaAgent) -> list[Intervention]:
        cuts = [Intervention("brain.pathway", 0.0, index=agent.index(name)) for name in self._pathways(agent)]
        return cuts + [Intervention("world.strength", self._strength, "scale", index=k) for k in self._motors]

    def rig(self, agent: Brain) -> tuple[World, Brain]:
        """`evaluate` takes no interventions, so here the lesion is in the world's and agent's settings."""
        world, brain = super().rig(agent)
        strength = [s * self._strength if k in self._motors else s for k, s in enumerate(self.world.strength)]
        cut = self._pathways(brain)
        if isinstance(brain, SchemaAgent):
            brain = brain.replace(cut=(*brain.cut, *cut))
        return world.replace(strength=strength), brain


class GripStudy(LesionStudy):
    world: Grip = Grip()
    brain: SchemaAgent = seeds.gripper()
    muscle: str = "grip"

    title: ClassVar = "Learning to grip again"
    pose: ClassVar = ("x", "y", "aperture")


class ArmStudy(LesionStudy):
    world: Reaching = Reaching()
    brain: SchemaAgent = seeds.reacher()
    lesion: Lesion = "dead"
    muscle: str = "elbow"

    title: ClassVar = "Learning to reach again"
    pose: ClassVar = ("x", "y", "angles")


class DetourStudy(LifeStudy):
    world: Detour = Detour()
    brain: SchemaAgent = seeds.frog()
    trials: int = Field(default=10, ge=1, le=MAX_TRIALS)
    late: int = Field(default=5, ge=1)
    practice_width: float = Field(default=10.0, ge=0)
    """Width of the barrier during babbling and practice; 0 for none. The seed schemas cope with under 12."""

    title: ClassVar = "Learning to detour"
    headline: ClassVar = ("late_success", "recovery", "late_path")
    pose: ClassVar = ("x", "y")

    @property
    def change(self) -> str:
        return f"a barrier {self.world.barrier_width:g} cm wide arrives"

    def practice_world(self) -> World:
        return self.world.replace(barrier_width=self.practice_width)

    def more_metrics(self, agent: SchemaAgent, late: Arrays, seed: int) -> dict[str, Any]:
        """Paths over the shortest: late in life, and with the barrier to either side or behind the prey."""
        aside = 0.5 * self.world.barrier_width + 5.0
        places = {"barrier_x": [-aside, aside, 0.0], "barrier_y": [self.world.barrier_y] * 2 + [PREY_Y + 5.0]}
        trials = self.world.draw(np.random.default_rng(seed), 3) | places
        clear = simulate(*self.rig(agent), trials, seed=seed)
        return {"late_path": float(late["excess"].mean()), "clear_path": float(clear["excess"].max())}
