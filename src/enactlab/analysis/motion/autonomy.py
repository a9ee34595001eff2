"""Whether a body speeds up of itself, or only when another comes up behind it."""

from dataclasses import dataclass

import numpy as np

from enactlab.analysis.jit import kernel
from enactlab.analysis.motion.scene import Kinematics, distances
from enactlab.analysis.motion.smoothing import spaced
from enactlab.analysis.significance import ALPHA, shifts

EVENTS = 200
"""How many of a body's moments of speeding up are examined."""
TOUCH = 0.05
"""Nearer than this share of the reach, two points coincide and the direction between them means nothing."""


def closest_approach(scene: Kinematics, body_of: np.ndarray) -> np.ndarray:
    """For each point, the nearest that a point of another body comes."""
    sample = scene.smooth[spaced(len(scene.times), max(200, 20_000_000 // len(body_of) ** 2))]
    apart = (distances(sample, sample[:, i])[:, body_of != body] for i, body in enumerate(body_of))
    return np.array([np.fmin.reduce(each, axis=None, initial=np.nan) for each in apart])


def _speeding_up(scene: Kinematics, body: np.ndarray) -> np.ndarray:
    """(frame, point) pairs, drawn evenly in proportion to the gain of kinetic energy, v·a."""
    power, square = (
        np.column_stack([np.einsum("td,td->t", scene.velocity[:, j], other[:, j]) for j in body])
        for other in (scene.acceleration, scene.velocity)
    )
    # Under a tenth of the top speed is rest, where a tracker's jitter would add up over a long recording.
    weight = np.where(square > 0.01 * np.fmax.reduce(square, axis=None), np.fmax(power, 0), 0)
    total = np.cumsum(weight.sum(axis=1) * scene.durations)
    if not total[-1]:
        return np.zeros((0, 2), np.int64)
    frames = np.searchsorted(total, (np.arange(EVENTS) + 0.5) / EVENTS * total[-1])
    # Of points that speed up alike, as a rigid body's do, take the one at the back.
    weight = weight[frames]
    heading = scene.acceleration[frames, body[weight.argmax(axis=1)]]
    ahead = np.einsum("tpd,td->tp", scene.smooth[frames[:, None], body], heading)
    alike = weight >= 0.5 * weight.max(axis=1, keepdims=True)
    return np.column_stack([frames, body[np.where(alike, ahead, np.inf).argmin(axis=1)]])


@kernel
def _explained(
    x: np.ndarray, v: np.ndarray, a: np.ndarray, events: np.ndarray, others: np.ndarray, turns: np.ndarray,
    lead: int, reach: float,
) -> np.ndarray:  # fmt: skip
    """For each turn of the others' clock, the events' mean of the best cos(aⱼ, n) exp(-(d/σ)²) among others
    that approach: first as it is, then with the weight taken relative to the nearest other's."""
    result = np.zeros((len(turns), 2))
    for t, j in events:
        size = np.sqrt(np.sum(a[t, j] ** 2))
        for k, turn in enumerate(turns):
            best, nearest, s = -np.inf, np.inf, (t + turn) % len(x)  # `best` is a logarithm, lest it underflow
            for i in others:
                # With n from i to j: (d/σ)², and aⱼ·n and vᵢ·n (now and a little before), each times d/σ.
                square = receives = now = before = 0.0
                for d in range(x.shape[2]):
                    offset = (x[t, j, d] - x[s, i, d]) / reach
                    square, receives = square + offset * offset, receives + offset * a[t, j, d]
                    now, before = now + offset * v[s, i, d], before + offset * v[max(s - lead, 0), i, d]
                if square < nearest:
                    nearest = square
                if square < TOUCH**2:
                    best = max(best, -square)
                elif -square > best and receives > 0 and (now > 0 or before > 0):  # a pusher may rebound
                    best = max(best, np.log(receives / (size * np.sqrt(square))) - square)
            if best > -np.inf:
                result[k, 0] += np.exp(best) / len(events)
                result[k, 1] += np.exp(best + nearest) / len(events)
    return result


def _range(scene: Kinematics, body: np.ndarray, events: np.ndarray) -> float:
    """The usual distance to the nearest point of another body, at the events."""
    frames, points = events.T
    apart = np.delete(distances(scene.smooth[frames], scene.smooth[frames, points]), body, axis=1)
    nearest = np.fmin.reduce(apart, axis=1, initial=np.nan)
    return np.nan if np.isnan(nearest).all() else float(np.nanmedian(nearest))


def _excursion(scene: Kinematics, point: int) -> float:
    """The furthest that a point gets, in any trial, from where it was first seen in it."""
    track = scene.position[:, point].reshape(scene.trials, -1, scene.position.shape[2])
    first = track[np.arange(scene.trials), np.isnan(track[..., 0]).argmin(axis=1)]
    return float(np.fmax.reduce(np.linalg.norm(track - first[:, None], axis=2), axis=None))


@dataclass(frozen=True)
class Driven:
    """For each body, how far its speeding up looks like being pushed."""

    from_behind: np.ndarray
    """1 if it always speeds up straight away from its nearest neighbour, as that one approaches."""
    p_values: np.ndarray
    """For the chance of so close and well aimed a neighbour, corrected for the number of bodies."""
    pushed: np.ndarray


def driven(scene: Kinematics, bodies: list[np.ndarray], closest: np.ndarray, reach: float) -> Driven:
    """Test each body against rotations in time of the others, with Westfall and Young's correction."""
    # A rotation shorter than an approach would repeat the real meeting, not break it up.
    length = len(scene.times)
    clear = min(length // 8, 200)
    turns = np.r_[0, clear + shifts(length - 2 * clear, min(99, length - 2 * clear - 1))[1:]]
    motion, everyone = (scene.smooth, scene.velocity, scene.acceleration), np.concatenate(bodies)
    lead = round(1 + 2 * scene.smoothing)
    found, ranges = np.empty((len(bodies), len(turns), 2)), np.empty(len(bodies))
    for k, body in enumerate(bodies):
        events = _speeding_up(scene, body)
        found[k] = _explained(*motion, events, np.setdiff1d(everyone, body), turns, lead, reach)
        ranges[k] = _range(scene, body, events)
    from_behind = found[:, 0, 1]
    p_values = (found[:, :, 0].max(axis=0)[:, None] >= found[:, 0, 0] - 1e-9).mean(axis=0)
    # One collision can't reach significance, but a clean one at the closest approach is evidence enough.
    clean = (from_behind >= 0.9) & (ranges <= [1.5 * np.fmin.reduce(closest[body]) for body in bodies])
    pushed = (p_values <= ALPHA) | clean
    for k in np.flatnonzero(pushed).tolist():  # a body that only gives way a little is not being moved
        pushed[k] = np.mean([_excursion(scene, point) for point in bodies[k]]) > 0.4 * ranges[k]
    return Driven(from_behind, p_values, pushed)
