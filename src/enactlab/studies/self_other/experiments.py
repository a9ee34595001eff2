"""The analyses behind the paper's Figures 2, 3 and 5 to 7."""

import numpy as np

from enactlab.analysis.causality import causality
from enactlab.analysis.causality.granger import f_tests
from enactlab.analysis.motion import acceleration_transfer, analyse_motion, motor_correlation, velocity_correlation
from enactlab.analysis.motion.conclusions import strong_edges
from enactlab.studies.base import Arrays
from enactlab.studies.self_other.trials import ARMS, Trials
from enactlab.worlds.arms import BALL, POINTS

CONDITIONS = ("all", "no contact", "lower", "upper", "either")
BODIES = [list(POINTS[ARMS[0]]), list(POINTS[ARMS[1]]), [POINTS[BALL]]]
CONTACT = 8
"""The step of first contact in each stretch that `first_contacts` gives. Twice as many follow it."""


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
    first_velocity = trials.commands.shape[2]
    known = signals[~np.isnan(signals[:, first_velocity])]
    lower_base_and_points = [0, *range(first_velocity, first_velocity + 3)]
    return found, {
        "velocity": np.array([velocity_correlation(scene, axis=0, where=each) for each in conditions]),
        "motor": np.array([motor_correlation(scene, trials.commands, where=each) for each in conditions]),
        "base_scatter": known[:: max(1, len(known) // 1500), lower_base_and_points],
        "dickey_fuller": np.array(list(causality(known, targets=[0]).dickey_fuller.values())),
        "at_babbling": acceleration_transfer(scene),
    }


def first_contacts(trials: Trials) -> np.ndarray:
    """Figure 5: x accelerations as (trial, pusher's tip or ball, time), around each trial's first contact."""
    acceleration = trials.scene.acceleration[..., 0].reshape(len(trials), -1, len(POINTS))
    found = [np.empty((0, 2, 3 * CONTACT))]
    for a, touching in zip(acceleration, trials.touching > 0, strict=True):
        step, arm = np.unravel_index(touching.argmax(), touching.shape)
        if CONTACT < step < len(a) - 2 * CONTACT:
            found.append(a[None, step - CONTACT : step + 2 * CONTACT, [ARMS[arm].start, BALL]].mT)
    return np.concatenate(found)


def _only_sink(transfer: np.ndarray) -> bool:
    edges = strong_edges(transfer)
    return np.flatnonzero(edges.any(axis=0) & ~edges.any(axis=1)).tolist() == [BALL]


def reaching(trials: Trials, lag: int) -> tuple[dict[str, bool], Arrays]:
    """Figures 6 and 7, from all the trials and from those in which the ball went each way."""
    found, transfers, pushes = {}, [], []
    ways = {"overall": np.ones(len(trials), bool), "rightward": trials.moved > 0, "leftward": trials.moved < 0}
    for way, kept in ways.items():
        scene = (trials[kept] if 0 < kept.sum() < len(trials) else trials).scene
        motion, transfer = analyse_motion(scene), acceleration_transfer(scene)
        found[f"sink_{way}"] = bool(kept.any()) and motion.sinks == motion.passive == [POINTS[BALL]]
        found[f"at_sink_{way}"] = bool(kept.any()) and _only_sink(transfer)
        transfers.append(transfer)
        pushes.append(np.zeros_like(transfer))
        for source, target, weight in motion.graph:
            pushes[-1][POINTS.index(source), POINTS.index(target)] = weight
    pairs = ~np.eye(len(POINTS), dtype=bool)
    passed = [f_tests(series.T, lag, pairs) < 0.05 for series in trials.accelerations()]
    return found, {
        "at": np.array(transfers),
        "push_graph": np.array(pushes),
        "granger_passed": np.mean(passed, axis=0),
        "te": causality(trials.scene.acceleration[..., 0], "te-binned", surrogates=0, jobs=1).values,
        "contacts": first_contacts(trials),
        "example": trials.position[np.abs(trials.moved).argmax()],
    }
