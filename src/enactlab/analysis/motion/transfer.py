"""Acceleration Transfer (AT), the measure of Sánchez-Fibla and colleagues.

It works along one axis, and mirroring that axis turns every source into a sink. `push` doesn't.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.motion.scene import distances, kinematics
from enactlab.errors import EnactlabError


def instant_transfer(source: ArrayLike, target: ArrayLike, version: int = 4, epsilon: float = 0.01) -> np.ndarray:
    """The transfer at each moment between two accelerations scaled to [-1, 1]; 0 where either is missing.

    Version 0 is target - source. 1 caps it at the smaller of the two, 2 fades it where either is near zero,
    3 keeps it only where their signs are opposite, and 4 does all three.
    """
    if version not in range(5):
        raise EnactlabError(f"Acceleration Transfer has versions 0 to 4, not {version}.")
    a, b = np.asarray(source, float), np.asarray(target, float)
    transfer = b - a
    if version in (1, 4):
        smaller = np.minimum(np.abs(a), np.abs(b))
        transfer = np.clip(transfer, -smaller, smaller)
    if version in (2, 4):
        transfer = transfer * np.minimum(1, np.abs(a * b))
    if version in (3, 4):
        transfer = transfer * (np.abs(a) + np.abs(b) - np.abs(a + b) > epsilon)
    return np.where(np.isnan(transfer), 0.0, transfer)


def acceleration_transfer(
    tracks: Any, version: int = 4, *, axis: int = 0, epsilon: float = 0.01, within: float | None = None,
    haptics: ArrayLike | None = None, by_trial: bool = False,
) -> np.ndarray:  # fmt: skip
    """AT summed over frames, as [source, target] or with `by_trial` [trial, source, target].

    Accelerations are scaled by the largest in the scene. Optional filters keep only the frames in which two
    points are `within` a distance, or in which both their `haptics`, shaped (time, point), exceed 0.01.
    """
    scene = kinematics(tracks)
    scene.check_axis(axis)
    points, acceleration = len(scene.names), scene.acceleration
    largest = np.sqrt(np.fmax.reduce(np.einsum("tpd,tpd->tp", acceleration, acceleration), axis=None))
    signal = acceleration[..., axis] / (largest or 1.0)
    felt = None if haptics is None else scene.per_frame(haptics, "haptics") > 0.01
    if felt is not None and felt.shape[1] != points:
        raise EnactlabError(f"There are {points} points, but {felt.shape[1]} haptic signals.")
    totals = np.zeros((scene.trials, points, points))
    for i in range(points - 1):  # AT is antisymmetric, so each pair is worked out once
        later = slice(i + 1, None)
        transfer = instant_transfer(signal[:, i, None], signal[:, later], version, epsilon)
        if within is not None:
            transfer *= distances(scene.position[:, later], scene.position[:, i]) <= within
        if felt is not None:
            transfer *= felt[:, i, None] & felt[:, later]
        totals[:, i, later] = transfer.reshape(scene.trials, -1, transfer.shape[1]).sum(axis=1)
    totals = totals - totals.mT
    return totals if by_trial else totals.sum(axis=0)
