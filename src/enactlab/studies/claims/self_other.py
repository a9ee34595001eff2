"""What "Distinguishing Self, Other, and Autonomy From Visual Feedback" claims, put to the test."""

import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from enactlab.analysis.causality import causality
from enactlab.analysis.motion import instant_transfer
from enactlab.analysis.stats import Estimate, mean_of, share_of
from enactlab.studies.base import Arrays, SeedRun
from enactlab.studies.claims.base import Claim, Lab, decided
from enactlab.studies.self_other.experiments import CONTACT
from enactlab.studies.self_other.scenarios import f1
from enactlab.studies.self_other.signals import measure_pairs, synthetic_pairs
from enactlab.worlds.arms import BALL

_AT = "Version 3's inequality is our reading: |a| + |b| - |a + b| > 0.01. Physics is Pymunk's."
_TABLE = (
    "Table 1's figures and thresholds were not to hand: ours are set on other trials. The truth is touch. "
    "AT is taken without its sign, which follows the direction of the push."
)
_SIGNALS = "The pulses' widths, the lag and the noise are our own."
_INNER = np.triu_indices(3, 1)


def _over(runs: list[SeedRun], statistic: Callable[[Arrays], Any]) -> Estimate:
    return mean_of([statistic(run.data) for run in runs])


def _usually(claim: str, published: str, what: str, flags: Any, departure: str = "", more: str = "") -> Claim:
    share = share_of(flags)
    rule = f"Holds if {what} in 80% of cases; differs from 50%."
    verdict = decided(rule, holds=share.value >= 0.8, differs=share.value >= 0.5)
    return Claim(claim, published, f"{share} of {share.n} cases{more}", verdict, departure)


def _above(claim: str, published: str, what: str, ours: Estimate, level: float = 0, departure: str = "") -> Claim:
    rule = f"Holds if the interval is above {level:g}; differs if only the mean is."
    verdict = decided(rule, holds=ours.low > level, differs=ours.value > level)
    return Claim(claim, published, f"{what}: {ours}", verdict, departure)


def _correlations(runs: list[SeedRun]) -> Iterator[Claim]:
    def inner(data: Arrays) -> np.ndarray:
        """[arm, (tip-wrist, tip-elbow, wrist-elbow)]"""
        return np.array([data["velocity"][0, k : k + 3, k : k + 3][_INNER] for k in (0, 3)])

    yield _above(
        "Velocity correlation separates the two arms",
        "Two blocks (Fig. 2A)",
        "least r within an arm, less the greatest between",
        _over(runs, lambda d: inner(d).min() - np.abs(d["velocity"][0, :3, 3:6]).max()),
    )
    yield _above(
        "Nearer joints correlate more",
        "Proximo-distal pattern (Fig. 2A)",
        "r of neighbours, less r of tip and elbow",
        _over(runs, lambda d: (inner(d)[:, ::2].min(axis=1) - inner(d)[:, 1]).mean()),
    )
    yield _above(
        "The proximal pair correlates more than the distal pair",
        "r(v0, v1) < r(v1, v2)",
        "r(v1, v2) - r(v0, v1)",
        _over(runs, lambda d: (inner(d)[:, 2] - inner(d)[:, 0]).mean()),
    )
    gaps = [np.ptp(inner(run.data), axis=0).max() for run in runs]
    yield _usually(
        "The two arms' patterns mirror each other",
        "Nearly identical",
        "no inner r differs by 0.1",
        np.less(gaps, 0.1),
        more=f"; largest difference {mean_of(gaps)}",
    )

    def follows(data: Arrays) -> float:
        _, no_contact, lower, upper, _ = data["velocity"][..., BALL]
        return np.min([lower[:3], upper[3:6]]) - np.abs(no_contact[:BALL]).max()

    yield _above(
        "The ball's velocity follows the arm that touches it",
        "Fig. 2B-E",
        "the touching arm's least r, less the greatest without contact",
        _over(runs, follows),
    )
    yield _above(
        "The base motor correlates strongly with its own arm's points",
        "Strongly negative (Fig. 3A)",
        "the weakest r, negated",
        _over(runs, lambda d: np.min([-d["motor"][0, 0, :3], d["motor"][0, 3, 3:6]])),
        0.5,
        "The upper arm's r is taken in its own frame, in which x is reversed.",
    )
    yield _usually(
        "Motor correlations tell self from other",
        "Fig. 3A",
        "each arm's commands pick out its own body",
        [run.metrics["self_right"] for run in runs],
    )
    overall = [np.abs(run.data["motor"][0, :, BALL]).max() for run in runs]
    yield _usually(
        "Over all the data, the ball correlates with no motor",
        "No correlation (Fig. 3A)",
        "every |r| is under 0.1",
        np.less(overall, 0.1),
        "A trial lasts 0.5 s at most, so contact may fill more of our data.",
        f"; largest |r| {mean_of(overall)}",
    )
    yield _above(
        "In contact the ball correlates with the motors, with opposite signs for the two arms",
        "Fig. 3C-D",
        "the weaker of -r (lower base) and r (upper base)",
        _over(runs, lambda d: min(-d["motor"][2, 0, BALL], d["motor"][3, 3, BALL])),
    )


def _signals(runs: list[SeedRun], draws: int, lag: int) -> Iterator[Claim]:
    rng = np.random.default_rng([run.seed for run in runs])
    found = [measure_pairs(synthetic_pairs(rng), lag) for _ in range(draws)]
    at = np.array([each["pairs_at"][:, 4].sum(axis=1) for each in found])
    granger, te = (np.array([each[name] <= 0.05 for each in found]) for name in ("pairs_granger_p", "pairs_te_p"))
    effect = np.abs(at) > 0.01 * at[:, :1]
    yield _usually(
        "AT finds transfer only between signals of opposite sign, and less with a lag",
        "Pairs 1, 2 and 6 (Fig. 4)",
        "just those pairs pass 1% of the first, and the second is smaller",
        (effect == [1, 1, 0, 0, 0, 1]).all(axis=1) & (at[:, 1] < at[:, 0]),
        _SIGNALS,
    )
    for name, passed, pattern, pairs in (
        ("Granger causality", granger, [1, 1, 1, 1, 0, 0], "1 to 4"),
        ("Transfer entropy", te, [0, 1, 0, 1, 1, 1], "2, 4, 5 and 6"),
    ):
        yield _usually(
            f"{name} finds an effect in synthetic pairs {pairs}",
            "Fig. 4",
            "just those pairs have p ≤ 0.05",
            (passed == pattern).all(axis=1),
            f"{_SIGNALS} An effect is a test passed, not a raw value.",
            f"; share passed by pair {passed.mean(axis=0).round(2).tolist()}",
        )


def _autonomy(runs: list[SeedRun]) -> Iterator[Claim]:
    def between_arms(transfer: np.ndarray) -> float:
        return float(np.abs(transfer[:BALL, :BALL]).max() / np.abs(transfer[:, BALL]).max())

    contacts = np.concatenate([run.data["contacts"][:, :, CONTACT] for run in runs])
    yield _usually(
        "At first contact the tip loses acceleration as the ball gains it",
        "Fig. 5",
        "their signs are opposite",
        contacts.prod(axis=1) < 0,
        _AT,
    )
    ours = sum(run.metrics["ball_is_only_sink"] for run in runs)
    yield _usually(
        "By AT, the ball is the only sink of the sensorimotor graph",
        "Fig. 6B",
        "it is so",
        [run.metrics["at_sink_overall"] for run in runs],
        f"{_AT} An edge is 5% of the strongest or more.",
        f"; by the push measure, both ways, {ours} of {len(runs)}",
    )
    ratios = [between_arms(run.data["at"][0]) for run in runs]
    yield _usually(
        "AT finds nothing among the arms' points",
        "Fig. 6A",
        "the most is under a fifth of the most to the ball",
        np.less(ratios, 0.2),
        _AT,
        f"; ratio {mean_of(ratios)}",
    )
    yield _above(
        "Under babbling, AT has many false positives",
        "Section 3.2",
        "the most among the arms over the most to the ball",
        _over(runs, lambda d: between_arms(d["at_babbling"])),
        0.2,
        _AT,
    )
    yield _usually(
        "Commands, velocities and accelerations are stationary",
        "Dickey-Fuller test",
        "all 20 signals reject a unit root",
        [run.data["dickey_fuller"].max() < -2.87 for run in runs],
    )

    def inward(matrix: np.ndarray) -> np.ndarray:
        return matrix[:BALL, BALL] > matrix[BALL, :BALL]

    yield _usually(
        "TE is higher from the arms to the ball than back",
        "Fig. 7B",
        "a point's is",
        [inward(run.data["te"]) for run in runs],
        "Four bins of equal count, and one step of history.",
    )
    yield _usually(
        "Granger causality doesn't show the direction from arms to ball",
        "Inconsistent (Fig. 7A)",
        "some point passes no more tests toward the ball than from it",
        [not inward(run.data["granger_passed"]).all() for run in runs],
    )


def _scenarios(runs: list[SeedRun]) -> Iterator[Claim]:
    def score(data: Arrays, measure: str, scenarios: Any = slice(None)) -> float:
        calls = data["calls"][1, data["measures"].tolist().index(measure)]
        return float(f1(calls[scenarios].reshape(-1, 2), data["truth"][1][scenarios].reshape(-1, 2)))

    def lead(a: str, b: str) -> Estimate:
        return _over(runs, lambda d: score(d, a) - score(d, b))

    for name, measure in (("AT", "AT 4, unsigned"), ("TE", "TE binned")):
        f1s = f"F1 {mean_of([score(run.data, measure) for run in runs])}"
        yield _above(
            f"{name} tells which arm pushed",
            "Reliable (Table 1)",
            f"{f1s}; lead over naming every arm",
            lead(measure, "every arm"),
            0.05,
            _TABLE,
        )
        yield _above(
            f"{name} does so better than Granger causality",
            "Table 1",
            "lead in F1",
            lead(measure, "Granger"),
            0,
            _TABLE,
        )
    ranges = [np.ptp([score(run.data, "AT 4, unsigned", k) for k in range(4)]) for run in runs]
    yield _usually(
        "AT is stable over the four scenarios with a static arm",
        "Table 1",
        "F1 varies by under 0.1",
        np.less(ranges, 0.1),
        _TABLE,
        f"; range {mean_of(ranges)}",
    )
    yield _above(
        "TE declines as the pushing policy gets more complex",
        "Table 1",
        "F1 in scenario 1 less scenario 4",
        _over(runs, lambda d: score(d, "TE binned", 0) - score(d, "TE binned", 3)),
        0,
        _TABLE,
    )
    yield _above(
        "AT and TE both do worse when the other arm moves at random",
        "Scenarios 5 and 7",
        "the smaller fall in F1",
        _over(
            runs,
            lambda d: min(score(d, m, [0, 1, 2, 3, 5]) - score(d, m, [4, 6]) for m in ("AT 4, unsigned", "TE binned")),
        ),
        0,
        _TABLE,
    )


def _cost() -> Claim:
    series = np.random.default_rng(0).normal(size=(20_000, 2))

    def seconds(work: Callable[[], Any]) -> float:
        return min(timeit.repeat(work, timer=time.process_time, number=3, repeat=3))

    at = seconds(lambda: instant_transfer(*series.T))
    ratios = [
        seconds(partial(causality, series, m, surrogates=0, jobs=1)) / max(at, 1e-6) for m in ("te-binned", "te-ksg")
    ]
    verdict = decided(
        "Holds if both kinds of TE take longer; differs if one does.", holds=min(ratios) > 1, differs=max(ratios) > 1
    )
    return Claim(
        "AT is cheaper than TE",
        "Section 4",
        "binned TE takes {:.0f}× as long, and KSG {:.0f}×".format(*ratios),
        verdict,
    )


def claims(lab: Lab) -> Iterator[Claim]:
    small = {"repetitions": 12, "trials": 4, "calibration": 4}
    study, runs = lab.run("self-other", "self-other", 2 if lab.quick else 6, small if lab.quick else None)
    yield from _correlations(runs)
    yield from _signals(runs, 2 if lab.quick else 50, dict(study)["lag"])
    yield from _autonomy(runs)
    yield from _scenarios(runs)
    yield _cost()
