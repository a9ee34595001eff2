"""Velocity and acceleration from noisy, gappy, unevenly timed positions, by local quadratic fits."""

import numpy as np

from enactlab.analysis.jit import kernel

WIDTHS = (0.4, 0.7, 1.0, 1.5, 2.2, 3.3, 5.0, 8.0)
"""Standard deviations of the Gaussian window, in frames. The first amounts to plain differences."""
JUMP = 5.0


def stretches(track: np.ndarray) -> np.ndarray:
    """For one point, a label for each run of frames without a jump; -1 where it is missing or a lone outlier.

    A jump is a step many times both those beside it and the point's usual large step: a tracker's slip,
    a cut in the video, or an object put back. No velocity is taken across one.
    """
    labels = np.full(len(track), -1, np.int32)
    seen = np.flatnonzero(~np.isnan(track[:, 0]))

    def steps(apart: int) -> np.ndarray:
        return np.linalg.norm(track[seen[apart:]] - track[seen[:-apart]], axis=1)

    step = steps(1)
    if len(seen) < 5 or not step.any():
        labels[seen] = 0
        return labels
    usual = np.quantile(step[step > 0], 0.9)
    spikes = np.minimum(step[1:], step[:-1]) > JUMP * np.maximum(steps(2), usual)
    if spikes.any():
        seen = np.delete(seen, np.flatnonzero(spikes) + 1)
        step = steps(1)
    beside = np.maximum(np.r_[0, step[:-1]], np.r_[step[1:], 0])
    labels[seen] = np.r_[0, np.cumsum(step > JUMP * np.maximum(beside, usual))]
    return labels


@kernel
def _coefficients(offsets: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Rows of `out` turn samples into the value, slope and curvature at 0 of their weighted parabola."""
    s0 = s1 = s2 = s3 = s4 = 0.0
    for k in range(len(offsets)):
        u, w = offsets[k], weights[k]
        s0, s1, s2, s3, s4 = s0 + w, s1 + w * u, s2 + w * u**2, s3 + w * u**3, s4 + w * u**4
    a, b, c = s2 * s4 - s3 * s3, s2 * s3 - s1 * s4, s1 * s3 - s2 * s2
    d, e, f = s0 * s4 - s2 * s2, s1 * s2 - s0 * s3, s0 * s2 - s1 * s1
    scale = 1 / (s0 * a + s1 * b + s2 * c)
    for k in range(len(offsets)):
        u, w = offsets[k], weights[k] * scale
        out[0, k], out[1, k] = w * (a + b * u + c * u * u), w * (b + d * u + e * u * u)
        out[2, k] = 2 * w * (c + e * u + f * u * u)


@kernel
def fit(
    frames: np.ndarray, positions: np.ndarray, labels: np.ndarray, width: float, at: np.ndarray, held_out: bool
) -> np.ndarray:
    """Position, velocity and acceleration as (3, len(at), point, axis), with `frames` as the clock.

    A fit needs the point itself and a sample on each side of it. `held_out` ignores the frame's own sample.
    """
    n, points, dims = positions.shape
    result = np.full((3, len(at), points, dims), np.nan)
    reach, most = max(3 * width, 3.01), 200
    offsets, weights, own = np.empty(2 * most + 1), np.empty(2 * most + 1), np.empty(2 * most + 1)
    # One set of coefficients is shared by the points seen throughout a window. One with gaps needs a special set.
    shared, special = np.empty((3, 2 * most + 1)), np.empty((3, 2 * most + 1))
    for row, t in enumerate(at):
        first = last = t  # the window's ends
        while first > max(0, t - most) and frames[t] - frames[first - 1] <= reach:
            first -= 1
        while last < min(n - 1, t + most) and frames[last + 1] - frames[t] <= reach:
            last += 1
        size = last - first + 1
        for k in range(size):
            offsets[k] = frames[first + k] - frames[t]
            weights[k] = np.exp(-0.5 * (offsets[k] / width) ** 2) + 1e-7
        if held_out:
            weights[t - first] = 0.0
        _coefficients(offsets[:size], weights, shared)
        for p in range(points):
            before = after = 0
            for k in range(size):
                same = labels[first + k, p] == labels[t, p]
                own[k] = weights[k] * same
                before, after = before + (same and first + k < t), after + (same and first + k > t)
            if labels[t, p] < 0 or before == 0 or after == 0 or before + after < 2 + held_out:
                continue
            whole = before + after == size - 1
            if not whole:
                _coefficients(offsets[:size], own, special)
            for d in range(dims):
                x = v = a = 0.0
                for k in range(size):
                    if own[k] > 0:
                        change = positions[first + k, p, d] - positions[t, p, d]
                        x += change * (shared[0, k] if whole else special[0, k])
                        v += change * (shared[1, k] if whole else special[1, k])
                        a += change * (shared[2, k] if whole else special[2, k])
                result[0, row, p, d] = positions[t, p, d] + x
                result[1, row, p, d], result[2, row, p, d] = v, a
    return result


def best_width(frames: np.ndarray, positions: np.ndarray, labels: np.ndarray) -> float:
    """The window that best predicts a frame from its neighbours, for the typical point."""
    at = spaced(len(frames), max(200, 40_000 // positions.shape[1]))
    misses = [((fit(frames, positions, labels, w, at, True)[0] - positions[at]) ** 2).sum(axis=2) for w in WIDTHS]
    errors = np.where(np.isnan(misses[0]), 0, misses).sum(axis=1)
    errors = errors[:, errors.min(axis=0) > 1e-12 * errors.max()]
    return WIDTHS[int(np.log(errors).sum(axis=1).round(6).argmin())]


def spaced(length: int, most: int) -> np.ndarray:
    """At most `most` frames, one from each equal part of the recording, so that no rhythm is favoured."""
    if length <= most:
        return np.arange(length)
    edges = np.arange(most + 1) * length // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
