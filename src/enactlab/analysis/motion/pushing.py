"""Who pushes whom, in a way that no mirror or rotation changes."""

from typing import Any

import numpy as np

from enactlab.analysis.jit import kernel
from enactlab.analysis.motion.scene import kinematics
from enactlab.errors import EnactlabError


@kernel
def _push(
    x: np.ndarray, v: np.ndarray, a: np.ndarray, durations: np.ndarray, half: float, reach: float, parts: int
) -> np.ndarray:
    """Totals for each of `parts` equal parts of the recording. `half` is half a step of time."""
    frames, points, dims = x.shape
    totals = np.zeros((parts, points, points))
    rows, square = np.empty((dims, points)), np.empty(points)
    for t in range(frames):
        for i in range(points):
            for d in range(dims):
                rows[d, i] = x[t, i, d]
        for j in range(points):
            power = 0.0
            for d in range(dims):
                power += v[t, j, d] * a[t, j, d]
            if not power > 0:
                continue
            square[:] = 0.0
            for d in range(dims):
                for i in range(points):
                    square[i] += (rows[d, i] - rows[d, j]) ** 2
            for i in range(points):
                if 0 < square[i] < 25 * reach * reach:  # beyond, the weight is under e^-25
                    receives = approaches = 0.0  # aⱼ·n and vᵢ·n, each times the distance
                    for d in range(dims):
                        receives += (x[t, j, d] - x[t, i, d]) * a[t, j, d]
                        approaches += (x[t, j, d] - x[t, i, d]) * (v[t, i, d] - half * a[t, i, d])
                    if receives > 0 and approaches > 0:
                        weight = np.exp(-square[i] / reach**2) * durations[t]
                        totals[t * parts // frames, i, j] += receives * approaches / square[i] * weight
    return totals


def push(tracks: Any, *, reach: float | None = None, by_trial: bool = False) -> np.ndarray:
    """Σₜ [aⱼ·n]₊ [vᵢ·n]₊ 1[vⱼ·aⱼ > 0] exp(-(d/σ)²) Δt as [i, j], or with `by_trial` [trial, i, j].

    n points from i to j, d is their distance, and σ is `reach`: by default, the scene's spacing.
    """
    scene = kinematics(tracks)
    if reach is not None and not 0 < reach < np.inf:
        raise EnactlabError(f"reach must be a positive distance, not {reach}.")
    reach, parts = float(reach or scene.spacing), scene.trials if by_trial else 1
    totals = _push(scene.smooth, scene.velocity, scene.acceleration, scene.durations, scene.step / 2, reach, parts)
    return totals if by_trial else totals[0]
