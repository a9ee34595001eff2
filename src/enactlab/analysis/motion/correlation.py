"""What moves together: Pearson's correlation over the frames that two signals share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.motion.scene import Kinematics, kinematics


def correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between signals shaped (frame, signal, axis), as Σ a·b over the root of Σ a·a Σ b·b after centring.

    With one axis this is Pearson's r; with more, it doesn't change when the scene is turned.
    NaN marks a pair with a constant signal, or fewer than three frames in common.
    """
    count, ab, aa, bb = np.zeros((4, a.shape[1], b.shape[1]))
    sum_a, sum_b = np.zeros((2, a.shape[2], *count.shape))
    for start in range(0, len(a), 4096):
        x, y = (np.ascontiguousarray(each[start : start + 4096].transpose(2, 1, 0)) for each in (a, b))
        has_x, has_y = (1.0 - np.isnan(each[0]) for each in (x, y))
        x, y = np.where(has_x, x, 0), np.where(has_y, y, 0).mT
        count += has_x @ has_y.T
        ab += (x @ y).sum(axis=0)
        aa += (x * x).sum(axis=0) @ has_y.T
        bb += has_x @ (y * y).sum(axis=0)
        sum_a += x @ has_y.T
        sum_b += has_x @ y
    with np.errstate(all="ignore"):
        var_a, var_b = aa - (sum_a**2).sum(axis=0) / count, bb - (sum_b**2).sum(axis=0) / count
        r = (ab - (sum_a * sum_b).sum(axis=0) / count) / np.sqrt(var_a * var_b)
    return np.where((count > 2) & (var_a > 1e-12 * aa) & (var_b > 1e-12 * bb), r.clip(-1, 1), np.nan)


def _frames(scene: Kinematics, where: ArrayLike | None) -> Any:
    return slice(None) if where is None else scene.per_frame(where, "conditions")[:, 0] > 0


def velocity_correlation(tracks: Any, *, axis: int | None = None, where: ArrayLike | None = None) -> np.ndarray:
    """[point, point], of whole velocity vectors or along one `axis`, over the frames `where` is true."""
    scene = kinematics(tracks)
    velocity = scene.velocity[_frames(scene, where)]
    if axis is not None:
        scene.check_axis(axis)
        velocity = velocity[..., axis, None]
    return correlate(velocity, velocity)


def motor_correlation(tracks: Any, motors: ArrayLike, *, axis: int = 0, where: ArrayLike | None = None) -> np.ndarray:
    """[motor, point], between commands and the velocity along `axis`, over the frames `where` is true."""
    scene = kinematics(tracks)
    scene.check_axis(axis)
    frames = _frames(scene, where)
    return correlate(scene.per_frame(motors, "motors")[frames, :, None], scene.velocity[frames, :, axis, None])
