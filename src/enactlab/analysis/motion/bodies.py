"""Which points form a body, and in what order along it. Names play no part."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra, minimum_spanning_tree

from enactlab.analysis.motion.correlation import correlate
from enactlab.analysis.motion.scene import Kinematics, distances
from enactlab.analysis.motion.smoothing import spaced

FEWEST_SHARED = 6
CLEAR = 4.0
"""A point moves if it travels this many times its jitter."""


@dataclass(frozen=True)
class Distances:
    """How the distance between two points behaves, as [point, point]. NaN if seldom seen together."""

    median: np.ndarray
    spread: np.ndarray
    """From its 5th to its 95th percentile, scaled to match a standard deviation."""
    deviation: np.ndarray
    variation: np.ndarray
    """The spread, over what it is once one point's track is rotated in time: 0 if rigid, 1 if unrelated."""
    returns: np.ndarray
    """How often it crosses its median."""


def _summary(apart: np.ndarray) -> np.ndarray:
    """The median, spread and standard deviation of each column."""
    ordered = np.sort(np.ascontiguousarray(apart.T), axis=1)
    count = (~np.isnan(ordered)).sum(axis=1)
    low, middle, high = (
        ordered[np.arange(len(count)), (q * (count - 1)).round().astype(int)] for q in (0.05, 0.5, 0.95)
    )
    deviation = np.sqrt(np.nansum((ordered - middle[:, None]) ** 2, axis=1) / np.maximum(count, 1))
    return np.where(count >= FEWEST_SHARED, [middle, (high - low) / 3.29, deviation], np.nan)


def distance_variation(scene: Kinematics) -> Distances:
    points = len(scene.names)
    frames = np.flatnonzero(~np.isnan(scene.smooth[..., 0]).all(axis=1))
    sample = scene.smooth[frames[spaced(len(frames), max(150, 15_000_000 // points**2))]]
    turns = [sign * round(part * len(sample)) for part in (0.19, 0.43) for sign in (1, -1)]
    found = np.full((5, points, points), np.nan)
    for i in range(points if len(sample) else 0):
        later, track = sample[:, i:], sample[:, i]
        apart = distances(later, track)
        median, spread, deviation = _summary(apart)
        rotated = np.vstack([distances(later, np.roll(track, turn, axis=0)) for turn in turns])
        _, free_spread, free_deviation = _summary(rotated)
        floor = 1e-7 * median  # rounding error is no movement
        brief = free_spread < 0.3 * free_deviation  # percentiles miss a movement that is brief
        with np.errstate(all="ignore"):
            variation = np.where(brief, (deviation + floor) / free_deviation, (spread + floor) / free_spread)
        above, below = apart - median > floor, median - apart > floor
        returns = ((above[1:] & below[:-1]) | (below[1:] & above[:-1])).sum(axis=0)
        found[:, i, i:] = found[:, i:, i] = median, spread, deviation, np.minimum(variation, 2), returns
    np.fill_diagonal(found[3], 0)
    return Distances(*found)


def travel(scene: Kinematics) -> tuple[np.ndarray, np.ndarray]:
    """Each point's root mean square distance from its mean place, and the part of it that is jitter."""
    moved, jitter = np.zeros((2, len(scene.names)))
    unbroken = scene.times[2:] - scene.times[:-2] < 6.1 * scene.step
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a point that is never seen
        for point in range(len(scene.names)):
            track = scene.position[:, point].T.copy()
            moved[point] = np.nanvar(track, axis=1).sum()
            # A second difference of white noise has six times its variance.
            jitter[point] = np.nanmean((np.diff(track, 2)[:, unbroken] ** 2).sum(axis=0)) / 6
    return np.sqrt(np.nan_to_num(moved)), np.sqrt(np.nan_to_num(jitter))


@dataclass(frozen=True)
class Grouping:
    bodies: list[np.ndarray]
    """The points of each, as positions in the scene's list."""
    still: np.ndarray
    """The points of the one body, if any, that is only a collection of points that don't move."""
    noisy: bool
    """Whether, for most points, movement is lost in jitter."""


def find_bodies(scene: Kinematics, apart: Distances, correlation: np.ndarray) -> Grouping:
    """Join points whose distance varies far less than their movements would make it, and chain the joins."""
    moved, jitter = travel(scene)
    clear = moved > CLEAR * jitter
    moving = (clear & (moved > 0.02 * scene.spacing)) | (moved > scene.spacing)
    seen = ~np.isnan(scene.velocity[..., 0]).all(axis=0)
    with np.errstate(all="ignore"):
        stretch = apart.spread / apart.median
        # A few slow swings can match by chance, as two runners' do: weaker evidence must be repeated.
        steady = (apart.variation < 0.08) | ((apart.variation < 0.3) & ((apart.returns >= 10) | (stretch < 0.02)))
        # A chaser also keeps near its quarry. A link that stretches must show common fate as well.
        sample = scene.acceleration[spaced(len(scene.times), 10_000)]
        together = (correlation > 0.8) & (correlate(sample, sample) > 0.5)
        joined = steady & ((stretch < 0.25) | together) & (moving[:, None] | moving | (clear[:, None] & clear))
        # A pivot stays put while another point circles it, far more exactly than a straight path would.
        pivot = (moved[:, None] < 0.05 * moved) & ~moving[:, None] & moving
        joined |= pivot & (apart.deviation < 0.05 * moved * np.minimum(1, moved / apart.median))
    labels = connected_components(joined, directed=False)[1]
    labels[~np.isin(labels, labels[moving])] = -1
    bodies = [np.flatnonzero(seen & (labels == label)) for label in dict.fromkeys(labels[seen])]
    linked = moving & (np.bincount(labels + 1)[labels + 1] > 1)
    return Grouping(bodies, np.flatnonzero(seen & (labels == -1)), bool((clear | linked)[seen].mean() < 0.5))


def skeleton(scene: Kinematics, apart: Distances, body: np.ndarray) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """A body's points from proximal to distal, and the (parent, child) links of its tree.

    The tree takes the steadiest and shortest links. Its root is the slowest point, since each joint adds
    its own movement to all that lie beyond it.
    """
    if len(body) == 1:
        return body, []
    among = np.ix_(body, body)
    length = np.nan_to_num(apart.median[among] / scene.spacing, nan=1e6) + 1e-6
    tree = minimum_spanning_tree(np.nan_to_num(apart.spread[among]) / scene.spacing + 0.05 * length).toarray() > 0
    squares = (scene.velocity[spaced(len(scene.times), 10_000)[:, None], body] ** 2).sum(axis=2)
    count = (~np.isnan(squares)).sum(axis=0)
    speed = np.where(count > 0, np.nansum(squares, axis=0) / np.maximum(count, 1), np.inf)
    slowest = speed <= speed.min() * (1 + 1e-6)  # in a body that only glides, take the most central
    root = np.where(slowest, length.sum(axis=1), np.inf).argmin()
    depth, parents = dijkstra(tree * length, directed=False, indices=root, return_predecessors=True)
    order = np.argsort(depth)
    return body[order], [(int(body[parents[k]]), int(body[k])) for k in order[1:]]


def mirror_mismatch(apart: Distances, correlation: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """How unlike two bodies of as many points are: in inner velocity correlations or proportions, if more."""
    pairs = np.triu_indices(len(a), 1)
    moves, shapes = (
        np.sort([matrix[np.ix_(body, body)][pairs] for body in (a, b)]) for matrix in (correlation, apart.median)
    )
    shapes = shapes / shapes.mean(axis=1, keepdims=True)
    return float(np.sqrt(np.max([np.mean(np.diff(each, axis=0) ** 2) for each in (moves, shapes)])))
