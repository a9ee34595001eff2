"""Which body is "self": the one whose velocity the motor commands explain."""

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.motion.scene import Kinematics
from enactlab.analysis.motion.smoothing import spaced
from enactlab.analysis.significance import rank_tests, shifts
from enactlab.errors import EnactlabError


def control(scene: Kinematics, motors: ArrayLike, bodies: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each body, its points' mean R² of velocity on the commands, and the corrected p-value of that."""
    commands = scene.per_frame(motors, "motors")
    known = np.isfinite(commands).all(axis=1)
    commands = commands[known]
    if not len(commands) or not np.ptp(commands, axis=0).any():
        raise EnactlabError("The motor commands never change, so they can't show which body they move.")
    frames = spaced(len(commands), 10_000)
    velocity = scene.velocity[np.flatnonzero(known)[frames]]
    seen = np.maximum((~np.isnan(velocity)).sum(axis=0), 1)
    velocity = np.nan_to_num(velocity - np.nansum(velocity, axis=0) / seen)
    total = (velocity**2).sum(axis=(0, 2))
    commands = (commands - commands.mean(axis=0)) / np.where(np.ptp(commands, axis=0), commands.std(axis=0), np.inf)
    replicates = []
    for turn in shifts(len(commands), min(100, len(commands) - 1)):  # 101 parts seldom line up with trials
        basis, sizes, _ = np.linalg.svd(commands[(frames + turn) % len(commands)], full_matrices=False)
        explained = (np.tensordot(basis[:, sizes > 1e-9 * sizes[0]], velocity, (0, 0)) ** 2).sum(axis=(0, 2))
        share = explained / np.where(total > 0, total, np.inf)
        replicates.append([share[body].mean() for body in bodies])
    return np.array(replicates[0]), rank_tests(np.array(replicates))[1]
