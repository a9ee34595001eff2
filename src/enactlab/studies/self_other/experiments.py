"""The analyses behind the paper's Figures 2, 3 and 5 to 7."""

import numpy as np

from enactlab.analysis.causality import causality
from enactlab.analysis.motion import (
    acceleration_transfer,
    analyse_motion,
    motor_correlation,
    velocity_correlation,
)
from enactlab.analysis.motion.conclusions import strong_edges
from enactlab.errors import EnactlabError
from enactlab.studies.base import Arrays
from enactlab.studies.self_other.trials import ARMS, Trials
from enactlab.worlds.arms import BALL, POINTS

CONDITIONS = ("all", "no contact", "lower", "upper", "either")
BODIES = [list(POINTS[ARMS[0]]), list(POINTS[ARMS[1]]), [POINTS[BALL]]]


def babbling(trials: Trials) -> tuple[dict[str, bool], Arrays]:
    """Figures 2 and 3, and what each arm can conclude from its own commands."""
    scene, touching = trials.scene, trials.touching > 0
    either = touching.any(axis=2)
    conditions = None, ~either, touching[..., 0], touching[..., 1], either
    views = [analyse_motion(scene, motors=trials.commands[..., arm]) for arm in ARMS]
    found = {
        "bodies_right": views[0].bodies == BODIES,
        "order_right": views[0].order == [body[::-1] for body in BODIES],
        "self_right": all(v.own is not None and v.bodies[v.own] == BODIES[k] for k, v in enumerate(views)),
        "arms_mirror": views[0].bodies == BODIES and views[0].mirrors == [(0, 1)],
    }
    signals = np.column_stack(
        [scene.per_frame(trials.commands, "motors"), scene.velocity[..., 0], scene.acceleration[..., 0]]
    )
    known = signals[~np.isnan(signals[:, 6])]
    return found, {
        "velocity": np.array([velocity_correlation(scene, axis=0, where=each) for each in conditions]),
        "motor": np.array([motor_correlation(scene, trials.commands, where=each) for each in conditions]),
        "base_scatter": known[:: max(1, len(known) // 1500), [0, 6, 7, 8]],
        "dickey_fuller": np.array(list(causality(known, targets=[0]).dickey_fuller.values())),
        "at_babbling": acceleration_transfer(scene),
    }


def first_contacts(trials: Trials, span: int = 8) -> np.ndarray:
    """Figure 5: x accelerations as (trial, pusher's tip or ball, time), around each trial's first contact."""
    acceleration = trials.scene.acceleration[..., 0].reshape(len(trials), -1, len(POINTS))
    found = [np.empty((0, 2, 3 * span))]
    for a, touching in zip(acceleration, trials.touching > 0, strict=True):
        step, arm = np.unravel_index(touching.argmax(), touching.shape)
        if span < step < len(a) - 2 * span:
            found.append(a[None, step - span : step + 2 * span, [ARMS[arm].start, BALL]].mT)
    return np.concatenate(found)


def _only_sink(transfer: np.ndarray) -> bool:
    edges = strong_edges(transfer)
    return np.flatnonzero(edges.any(axis=0) & ~edges.any(axis=1)).tolist() == [BALL]


def reaching(trials: Trials, lag: int) -> tuple[dict[str, bool], Arrays]:
    """Figures 6 and 7, from all the trials and from those in which the ball went each way."""
    found, transfers, pushes = {}, [], []
    for way, kept in (
        ("overall", trials.moved < np.inf),
        ("rightward", trials.moved > 0),
        ("leftward", trials.moved < 0),
    ):
        scene = (trials[kept] if kept.any() else trials).scene
        motion, transfer = analyse_motion(scene), acceleration_transfer(scene)
        found[f"sink_{way}"] = bool(kept.any()) and motion.sinks == motion.passive == [POINTS[BALL]]
        found[f"at_sink_{way}"] = bool(kept.any()) and _only_sink(transfer)
        transfers.append(transfer)
        pushes.append(np.zeros_like(transfer))
        for source, target, weight in motion.graph:
            pushes[-1][POINTS.index(source), POINTS.index(target)] = weight
    passed = np.zeros((len(POINTS),) * 2)
    for series in trials.accelerations():
        try:
            passed += np.asarray(causality(series, "granger", lag).f_test_p_values) < 0.05
        except EnactlabError:  # the ball was seen too briefly for a test
            continue
    return found, {
        "at": np.array(transfers),
        "push_graph": np.array(pushes),
        "granger_passed": passed / len(trials),
        "te": causality(trials.scene.acceleration[..., 0], "te-binned", surrogates=0, jobs=1).values,
        "contacts": first_contacts(trials),
        "example": trials.position[np.abs(trials.moved).argmax()],
    }
