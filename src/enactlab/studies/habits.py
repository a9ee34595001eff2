"""A robot learns in its lifetime to catch circles, with no reward (Woolford and Egbert 2022)."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from enactlab.brains.asm import ASMNetwork, Exit, Unit
from enactlab.engine import Brain, Result, World, simulate
from enactlab.errors import EnactlabError
from enactlab.studies.base import Arrays, Context, SavedAgent, SeedRun, Study
from enactlab.worlds.returning import SHAPES, Returning

if TYPE_CHECKING:
    from enactlab.report.page import Page

LAST = 100
"""The metrics count this many last descents of each shape."""
_TALLIES = ("world.landed", "world.correct", "brain.successes", "brain.failures")
_TALLY_EVERY = 100.0  # time units: about 14 descents
_YOUNG_NODES = 10_000  # more than a unit usually makes in 100 descents


def paper_units(rays: int = 7) -> tuple[Unit, ...]:
    """The five units of the paper's figure 11B (eq. 10 to 12), for a fan of `rays` and one motor."""

    def seen(to: str, ray: int, least: float) -> Exit:
        return Exit(to=to, low=tuple(least * (axis == 1 + ray) for axis in range(1 + rays)), high=(1,) * (1 + rays))

    def dark(to: str) -> Exit:
        return Exit(to=to, low=(0,) * (1 + rays), high=(1,) + (0,) * rays)

    sighted = (seen("ASM1", 1, 0.01), seen("ASM1", rays - 2, 0.01))
    return (
        Unit(name="ASM1", exits=(seen("ASM2", rays // 2, 0.98), dark("ASM3"))),
        *(Unit(name=name, exits=sighted) for name in ("ASM2", "ASM3", "ASM4")),
        Unit(name="ASM5", exits=(dark("ASM4"),)),
    )


def response(world: Returning, shape: str) -> str:
    """The name of the metric for a shape, such as `circles_caught`."""
    return f"{shape}s_{'caught' if shape == world.catch else 'avoided'}"


def correct(world: Returning, caught: np.ndarray, shape: str) -> np.ndarray:
    """Whether each descent of `shape` got the right response. `caught` ends in the axes (shape, descent)."""
    return caught[..., SHAPES.index(shape), :] == (shape == world.catch)


def _tallies(life: Result) -> Arrays:
    """The running counts of descents, correct responses and transitions, from birth to the end of the life."""
    assert life.samples is not None
    world, brain = life.final, life.brains[0]
    last = [*world["landed"][0], *world["correct"], *brain["successes"], *brain["failures"]]
    rows = np.vstack([life.samples.values[0], last])
    circles, diamonds, right, successes, failures = rows[~np.isnan(rows[:, 0])].astype(np.int32).T
    return {"descents": circles + diamonds, "correct": right, "successes": successes, "failures": failures}


def _late_successes(tallies: Arrays) -> float:
    """The share of transitions that succeeded in about the last `2 * LAST` descents."""
    descents = tallies["descents"]
    since = np.searchsorted(descents[1:], descents[-1] - 2 * LAST, "right")
    good, bad = (tallies[name][-1] - tallies[name][since] for name in ("successes", "failures"))
    return float(good / max(1, good + bad))


class Habits(Study):
    """One seed is one robot's lifetime."""

    world: Returning = Returning()
    brain: ASMNetwork = ASMNetwork(units=paper_units())
    start: SavedAgent = None
    """A saved robot to develop further. Its memory is taken over; the settings are those of [brain]."""

    title: ClassVar = "Habits: learning with no reward"

    @property
    def headline(self) -> tuple[str, ...]:  # type: ignore[override]
        shapes = sorted(self.world.shapes, key=lambda shape: shape != self.world.catch)
        return tuple(response(self.world, shape) for shape in shapes)

    def newborn(self) -> ASMNetwork:
        """The robot at the start of the lifetime."""
        if self.start is None:
            return self.brain
        if not isinstance(self.start, ASMNetwork):
            raise EnactlabError(f"start must be a habit robot (an ASM-network), not a {type(self.start).__name__}.")
        if self.start.units != self.brain.units:
            raise EnactlabError("The robot in start has other units or exits than brain.units. Make them the same.")
        return self.brain.model_copy(update={"memory": self.start.memory})

    def check(self) -> None:
        world = self.world
        self.newborn().check(world.sensors, world.motors, world.dt)
        if world.duration is not None:
            raise EnactlabError("A lifetime is counted in descents: set world.descents, not world.duration.")

    def live(self, seed: int, **options: Any) -> Result:
        """A whole lifetime. `options` are those of `simulate`."""
        return simulate(self.world, self.newborn(), seed=seed, keep_brains=True, jobs=1, **options)

    def young(self, seed: int) -> ASMNetwork:
        """A seed's robot after about 100 descents, which it lives through again."""
        descents = min(self.world.descents, 100 // len(self.world.shapes))
        newborn, world = self.newborn(), self.world.replace(descents=descents)
        # Laying out a full memory would take longer than this life, which is the same in any that doesn't fill up.
        for capacity in sorted({min(_YOUNG_NODES, newborn.capacity), newborn.capacity}):
            robot = newborn.model_copy(update={"capacity": capacity})
            state = simulate(world, robot, seed=seed, keep_brains=True, jobs=1).brains[0]
            if np.max(state.get("born", 0)) < capacity:
                break
        return newborn.developed(state)

    def run_seed(self, context: Context) -> SeedRun:
        world = self.world
        context.progress(0.0, "developing")
        life = self.live(context.seed, record=_TALLIES, every=max(1, round(_TALLY_EVERY / world.dt)))
        brain, caught, tallies = life.brains[0], life.final["caught"][0], _tallies(life)
        metrics = {
            response(world, shape): float(correct(world, caught, shape)[-LAST:].mean()) for shape in world.shapes
        }
        doubts = [
            f"It did not learn the task: {name} is only {metrics[name]:.0%} at the end."
            for name in self.headline
            if metrics[name] < 0.5
        ]
        metrics["successful_transitions"] = _late_successes(tallies)
        data = {"caught": caught, "paths": life.final["paths"][0], "transitions": brain["transitions"][0]} | tallies
        data = {name: values.copy() for name, values in data.items()}  # a view would keep the whole trial
        return SeedRun(context.seed, self.newborn().developed(brain), metrics, data, doubts)

    def rig(self, agent: Brain) -> tuple[World, Brain]:
        return self.world.one_descent(), agent.frozen() if isinstance(agent, ASMNetwork) else agent

    def report(self, page: "Page", runs: list[SeedRun], jobs: int) -> None:
        from enactlab.report import habits as figures
        from enactlab.studies.probing import add_main_findings

        world = self.world
        caught = np.array([run.data["caught"] for run in runs])
        curves = {response(world, shape): correct(world, caught, shape) for shape in world.shapes}
        figures.add_learning(page, curves, LAST)
        figures.add_agreement(page, [run.data for run in runs])

        # A typical robot, since the best would flatter the method.
        shown = sorted(runs, key=lambda run: sum(run.metrics[name] for name in curves))[len(runs) // 2]
        robot = shown.agent
        assert isinstance(robot, ASMNetwork)
        tested = simulate(*self.rig(robot), 10 * len(world.shapes), record=figures.RECORDED, every=5, jobs=jobs)

        page.heading(f"One robot: seed {shown.seed}" + (", the median" if len(runs) > 1 else ""))
        figures.add_replay(page, tested, robot.units)
        figures.add_stages(page, world, shown.data)
        figures.add_nodes(page, self.young(shown.seed), robot, tested)
        figures.add_graph(page, robot.units, shown.data["transitions"])
        if len(runs) > 1:
            figures.add_robots(page, world, {run.seed: run.data for run in runs[:8]})
        if len(world.shapes) > 1:
            add_main_findings(page, self, robot, jobs)


STANDARD = Habits(study="habits")
INVERTED = Habits(study="habits-inverted", world=Returning(catch="diamond"))
DIAMONDS_ONLY = Habits(study="habits-diamonds-only", world=Returning(shapes=("diamond",)))
