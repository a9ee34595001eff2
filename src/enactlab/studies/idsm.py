"""A robot that is led to and fro keeps the movement up by itself (Egbert and Barandiaran 2014)."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat

from enactlab.brains.idsm import IDSM
from enactlab.engine import Brain, Intervention, World, simulate
from enactlab.errors import EnactlabError
from enactlab.settings import Settings
from enactlab.studies.base import Context, SeedRun, Study
from enactlab.worlds.lamp import Lamp

if TYPE_CHECKING:
    from enactlab.report.page import Page

_CYCLES = 3  # measured at the end
_SAMPLES = 100  # in a cycle
_FEWEST_STEPS = 4  # in a cycle
_MAX_STEPS = 1_000_000


class Lesson(Settings):
    """The robot is led with the motor state 0.5 + 0.5 a cos(2πt / T). Each seed draws a, T and the start."""

    cycles: float = Field(2.0, ge=0)
    """Cycles for which the robot is led. With 0 it is never led: the control."""
    strength: tuple[PositiveFloat, PositiveFloat] = (0.4, 0.6)
    """Range of a, the top speed as a share of the robot's."""
    period: tuple[PositiveFloat, PositiveFloat] = (11.0, 14.0)
    """Range of T."""
    middle: tuple[float, float] = (-2.0, -1.5)
    """Range of the place about which the robot sways. The lamp is at 0."""
    shove: float = -0.5
    """Distance by which the robot is moved, half way through the trial."""


def sway(times: np.ndarray, x: np.ndarray) -> tuple[float, float]:
    """The period of a movement, from upward passes through its middle (NaN without two), and its extent."""
    below = x < (x.min() + x.max()) / 2
    passes = times[1:][below[:-1] & ~below[1:]]
    return float(np.diff(passes).mean()) if len(passes) > 1 else np.nan, float(np.ptp(x))


class Swaying(Study):
    """One seed is one robot, led through one movement and then left alone."""

    world: Lamp = Lamp()
    brain: IDSM = IDSM()
    lesson: Lesson = Lesson()

    title: ClassVar = "A habit that keeps itself up"
    headline: ClassVar = ("kept_up", "period_ratio", "extent_ratio")

    def check(self) -> None:
        world, lesson = self.world, self.lesson
        self.brain.check(world.sensors, world.motors, world.dt)
        if max(lesson.strength) > 1:
            raise EnactlabError("lesson.strength may be at most 1, the robot's top speed.")
        if min(lesson.period) < _FEWEST_STEPS * world.dt:
            raise EnactlabError(f"lesson.period must be at least {_FEWEST_STEPS} steps of world.dt = {world.dt:g}.")
        if world.duration < (least := 2 * max(lesson.cycles, _CYCLES) * max(lesson.period)):
            raise EnactlabError(f"world.duration must be at least {least:g}, to leave the robot time on its own.")
        if world.steps > _MAX_STEPS:
            raise EnactlabError(f"This study may last at most {_MAX_STEPS:,} steps, not {world.steps:,}.")

    def run_seed(self, context: Context) -> SeedRun:
        world, lesson, draws = self.world, self.lesson, np.random.default_rng(context.seed).random(3)
        strength, period, middle = (
            np.interp(draw, (0, 1), ends)
            for draw, ends in zip(draws, (lesson.strength, lesson.period, lesson.middle), strict=True)
        )
        led = np.arange(0, lesson.cycles * period, world.dt)
        robot = self.brain.replace(lead=(0.5 + 0.5 * strength * np.cos(2 * np.pi * led / period))[:, None].tolist())
        life = simulate(
            world,
            robot,
            {"start": middle},
            interventions=[Intervention("world.x", lesson.shove, "add", start=world.duration / 2)],
            record=["x", "motors", "sensors"],
            every=max(1, round(period / _SAMPLES / world.dt)),
            seed=context.seed,
            keep_brains=True,
            jobs=1,
        )
        assert life.samples is not None
        times, (x, motor, sensor) = life.samples.times[1:], life.samples.values[0, 1:].T
        late = times > world.duration - _CYCLES * period
        own_period, extent = sway(times[late], x[late])
        ratios = own_period / period, extent / (strength * world.top_speed * period / np.pi)
        metrics = {
            "kept_up": all(2 / 3 <= ratio <= 1.5 for ratio in ratios),
            "period_ratio": float(ratios[0]),
            "extent_ratio": float(ratios[1]),
            "nodes": int(life.brains[0]["count"][0]),
        }
        data = {"times": times, "x": x, "motor": motor, "sensor": sensor, "led": times < lesson.cycles * period}
        return SeedRun(context.seed, robot.developed(life.brains[0]), metrics, data)

    def rig(self, agent: Brain) -> tuple[World, Brain]:
        return self.world, agent.frozen() if isinstance(agent, IDSM) else agent

    def standard_trials(self) -> int:
        return 10

    def report(self, page: "Page", runs: list[SeedRun], jobs: int) -> None:
        from enactlab.report.habits_idsm import add_swaying

        kept_up = sum(run.metrics["kept_up"] for run in runs)
        tiles: list[tuple[str, Any, str]] = [
            ("Kept it up", f"{kept_up} of {len(runs)}", "period and extent within a factor of 1.5")
        ]
        for label, name in (("Period ratio", "period_ratio"), ("Extent ratio", "extent_ratio")):
            ratios = [
                run.metrics[name] for run in runs if not np.isnan(run.metrics[name])
            ]  # a still robot has no period
            detail = f"last {_CYCLES} cycles against the lesson" + (f"; median of {len(ratios)}" if runs[1:] else "")
            tiles.append((label, np.median(ratios) if ratios else None, detail))
        page.tiles(tiles)
        page.heading(f"One robot: seed {runs[0].seed}")
        add_swaying(page, runs[0].data, self.world.duration / 2 if self.lesson.shove else None)


STUDY = Swaying(study="habits-idsm")
