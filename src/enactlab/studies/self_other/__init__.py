"""Self, other and autonomy from motion alone: two arms and a ball, after Sánchez-Fibla and colleagues."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from enactlab.brains.policies import Babbling, Reaching
from enactlab.errors import EnactlabError
from enactlab.studies.base import Arrays, Context, SeedRun, Study
from enactlab.studies.self_other import experiments, scenarios, signals
from enactlab.studies.self_other.trials import run
from enactlab.worlds.arms import Arms

if TYPE_CHECKING:
    from enactlab.report.page import Page

MAX_STEPS = 1_500_000
OTHER_MEASURES = {
    "f1_nearest_arm": "nearest arm",
    "f1_arm_that_moved": "arm that moved",
    "f1_at": "AT 4",
    "f1_granger": "Granger",
    "f1_te_binned": "TE binned",
    "f1_te_ksg": "TE KSG",
}
"""The metrics that hold the F1 of measures other than push."""


class SelfOther(Study):
    study: str = "self-other"
    world: Arms = Arms()
    repetitions: int = Field(200, ge=4, le=5000)
    """Trials of babbling (Figures 2 and 3), and again of reaching beside babbling (Figures 5 to 7)."""
    trials: int = Field(100, ge=2, le=5000)
    """Trials of each scenario on which F1 is scored."""
    calibration: int = Field(50, ge=2, le=5000)
    """Other trials of each scenario, on which each measure's threshold is set."""
    lag: int = Field(3, ge=1, le=10)
    """Steps of history for Granger causality."""

    title: ClassVar[str] = "Self, other and autonomy"
    headline: ClassVar[tuple[str, ...]] = ("f1", "f1_nearest_arm", "f1_arm_that_moved", "f1_at", "ball_is_only_sink")
    holds_gil: ClassVar[bool] = True

    def check(self) -> None:
        steps = max(self.repetitions, self.trials + self.calibration) * self.world.steps
        if self.world.steps < 50 or steps > MAX_STEPS:
            raise EnactlabError(
                f"A trial needs 50 steps or more, and an experiment may have {MAX_STEPS:,} in all. "
                "Change world.duration or the numbers of trials."
            )

    def _table(self, context: Context, rng: np.random.Generator) -> Arrays:
        """Every measure's calls on the scored trials, as (truth, measure, scenario, trial, arm)."""
        scores, truths, count = [], [], self.calibration + self.trials
        for k, (a, b) in enumerate(scenarios.SCENARIOS.values()):
            context.progress(0.35 + 0.09 * k, f"scenario {k + 1}")
            trials = run(self.world, (a(), b()), count, rng)[rng.permutation(count)]
            measured = scenarios.scores(trials, self.lag)
            scores.append(list(measured.values()))
            truths.append(scenarios.truths(trials))
        score, truth, split = np.swapaxes(scores, 0, 1), np.swapaxes(truths, 0, 1), self.calibration
        calls = [[s[:, split:] > scenarios.best_threshold(s[:, :split], t[:, :split]) for s in score] for t in truth]
        return {"measures": np.array(list(measured)), "calls": np.array(calls), "truth": truth[:, :, split:]}

    def run_seed(self, context: Context) -> SeedRun:
        for_babbling, for_reaching, for_signals, for_table = np.random.default_rng(context.seed).spawn(4)
        context.progress(0.0, "babbling")
        trials = run(self.world, (Babbling(), Babbling()), self.repetitions, for_babbling, side=1)
        found, data = experiments.babbling(trials)
        context.progress(0.15, "reaching")
        trials = run(self.world, (Reaching(), Babbling()), self.repetitions, for_reaching, side=1)
        sinks, more = experiments.reaching(trials, self.lag)
        data |= more | signals.measure_pairs(signals.synthetic_pairs(for_signals), self.lag)
        data |= self._table(context, for_table)

        truth = data["truth"][0].reshape(-1, 2)
        calls = dict(zip(data["measures"], data["calls"][0].reshape(-1, *truth.shape), strict=True))
        metrics: dict[str, Any] = {"f1": float(scenarios.f1(calls["push"], truth))}
        metrics["f1_low"], metrics["f1_high"] = scenarios.f1_interval(calls["push"], truth).tolist()
        metrics |= {key: float(scenarios.f1(calls[name], truth)) for key, name in OTHER_MEASURES.items()}
        metrics["ball_is_only_sink"] = all(sinks[f"sink_{way}"] for way in ("overall", "rightward", "leftward"))
        doubts = [] if metrics["ball_is_only_sink"] else ["The ball was not the only sink in both directions."]
        return SeedRun(context.seed, None, metrics | found | sinks, data, doubts)

    def report(self, page: "Page", runs: list[SeedRun], jobs: int) -> None:
        from enactlab.studies.self_other.sections import add_sections

        add_sections(page, runs, self.world.dt)


STUDY = SelfOther()
