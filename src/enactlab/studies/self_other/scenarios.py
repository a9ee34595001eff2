"""The paper's Table 1: which arm pushed the ball, by each measure, in seven scenarios."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from enactlab.analysis.causality import causality
from enactlab.analysis.causality.granger import f_tests
from enactlab.analysis.motion import acceleration_transfer, push
from enactlab.brains.policies import ConstantPush, Random, RandomPush, StaggeredPush, Static
from enactlab.errors import EnactlabError
from enactlab.studies.self_other.trials import ARMS, Trials
from enactlab.worlds.arms import BALL, LENGTHS, RADIUS

SCENARIOS = {
    "constant, static": (ConstantPush, Static),
    "staggered, static": (StaggeredPush, Static),
    "random push, static": (RandomPush, Static),
    "random, static": (Random, Static),
    "random, constant": (Random, ConstantPush),
    "random push, constant": (RandomPush, ConstantPush),
    "random, random": (Random, Random),
}
PUSHED = RADIUS / 10
"""An arm has pushed if it drove the ball this far."""


def _by_arm(values: np.ndarray, combine: Callable[..., np.ndarray] = np.max) -> np.ndarray:
    return np.column_stack([combine(values[:, arm], axis=1) for arm in ARMS])


def granger_on_ball(trials: Trials, lag: int) -> np.ndarray:
    """Each point's influence on the ball in each trial, as -ln p. Where there is no test, none is found."""
    to_ball = np.zeros((BALL + 1, BALL + 1), bool)
    to_ball[:BALL, BALL] = True
    p_values = np.array([f_tests(series.T, lag, to_ball)[:, BALL] for series in trials.accelerations()])
    return np.nan_to_num(-np.log(p_values + 1e-300))


def entropy_on_ball(trials: Trials, measure: str) -> np.ndarray:
    """The transfer entropy from each point to the ball in each trial."""
    found = np.zeros((len(trials), BALL + 1))
    for k, series in enumerate(trials.accelerations()):
        with suppress(EnactlabError):  # nothing moved, or the ball was seen too briefly: no influence is found
            found[k] = causality(series, measure, targets=[BALL], surrogates=0, jobs=1).values[:, BALL]
    return np.nan_to_num(found)


def scores(trials: Trials, lag: int) -> dict[str, np.ndarray]:
    """For each measure, its evidence that each arm pushed, as (trial, arm)."""
    scene = trials.scene

    def transfer(version: int, **filters: Any) -> np.ndarray:
        return acceleration_transfer(scene, version, by_trial=True, **filters)[..., BALL]

    points = {f"AT {version}": transfer(version) for version in range(5)}
    points |= {
        "AT 4, unsigned": np.abs(points["AT 4"]),
        "AT 4, near": transfer(4, within=LENGTHS[1]),
        "AT 4, haptic": transfer(4, haptics=trials.haptics),
        "Granger": granger_on_ball(trials, lag),
        "TE binned": entropy_on_ball(trials, "te-binned"),
        "TE KSG": entropy_on_ball(trials, "te-ksg"),
    }
    apart = np.linalg.norm(trials.position - trials.position[:, :, BALL, None], axis=3)
    nearest = _by_arm(np.fmin.reduce(apart, axis=1), np.min)
    travel = np.fmax.reduce(np.linalg.norm(trials.position - trials.position[:, :1], axis=3), axis=1)
    ball_moved = travel[:, BALL, None] > PUSHED  # both baselines are told whether anyone pushed at all
    return {
        "push": _by_arm(push(scene, by_trial=True)[..., BALL], np.sum),
        **{name: _by_arm(values) for name, values in points.items()},
        "nearest arm": 1.0 * (ball_moved & (nearest == nearest.min(axis=1, keepdims=True))),
        "arm that moved": _by_arm(travel) * ball_moved,
        "every arm": np.ones((len(trials), 2)),
    }


def truths(trials: Trials) -> np.ndarray:
    """(kind, trial, arm): whether it drove the ball; and, as in the paper, whether it touched it in view."""
    seen = ~np.isnan(trials.position[:, :, BALL, :1])
    return np.array([np.fmax.reduce(trials.pushed, axis=1) > PUSHED, ((trials.touching > 0) & seen).any(axis=1)])


def best_threshold(score: np.ndarray, truth: np.ndarray) -> float:
    """The threshold with the highest F1: halfway between the scores on either side of it."""
    levels, which = np.unique(score, return_inverse=True)
    hits, calls = (np.cumsum(np.bincount(which.ravel(), w)[::-1])[::-1] for w in (truth.ravel(), None))
    best = int(np.argmax(hits / (calls + truth.sum())))
    return float(levels[best - 1 : best + 1].mean()) if best else -np.inf


def f1(calls: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Over the last two axes, (trial, arm). NaN if there is nothing to find and nothing is found."""
    with np.errstate(invalid="ignore"):
        return 2 * (calls & truth).sum(axis=(-2, -1)) / (calls.sum(axis=(-2, -1)) + truth.sum(axis=(-2, -1)))


def f1_interval(calls: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The 95% bootstrap interval, resampling trials."""
    rng = np.random.default_rng(0)
    hits, total = (calls & truth).sum(axis=1), calls.sum(axis=1) + truth.sum(axis=1)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(1000))
    with np.errstate(invalid="ignore"):
        return np.quantile([2 * hits[draw].sum() / total[draw].sum() for draw in draws], [0.025, 0.975])
