"""The form that every measure of motion takes as input."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.motion.smoothing import best_width, fit, spaced, stretches
from enactlab.errors import EnactlabError

FEWEST_FRAMES = 8


def _numbers(values: ArrayLike, what: str) -> np.ndarray:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise EnactlabError(f"The {what} should be an array of numbers: {error}") from None


def distances(positions: np.ndarray, track: np.ndarray) -> np.ndarray:
    """From one point's track to each of `positions`, as (frame, point)."""
    squares = np.zeros(positions.shape[:2])
    for axis in range(positions.shape[2]):  # NumPy is slow along an axis of two or three
        apart = positions[..., axis] - track[:, axis, None]
        squares += np.square(apart, out=apart)
    return np.sqrt(squares, out=squares)


@dataclass(frozen=True)
class Kinematics:
    """Arrays over (frame, point, axis), NaN where unknown. Trials lie end to end."""

    names: list[str]
    times: np.ndarray
    step: float
    """The usual time between frames."""
    position: np.ndarray
    """As recorded."""
    smooth: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    smoothing: float
    """Standard deviation of the smoothing window, in frames."""
    trials: int = 1

    @cached_property
    def durations(self) -> np.ndarray:
        """The time that each frame stands for. A hole in the recording counts for no more than two steps."""
        steps = np.minimum(np.diff(self.times), 2 * self.step)
        return (np.r_[self.step, steps] + np.r_[steps, self.step]) / 2

    @cached_property
    def spacing(self) -> float:
        """The scene's own scale: the median distance from a point to its nearest neighbour."""
        sample = self.position[spaced(len(self.times), 500)]
        nearest = []
        for point in range(len(self.names)):
            apart = distances(sample, sample[:, point])
            nearest.append(np.fmin.reduce(np.where(apart > 0, apart, np.nan), axis=1))
        return 1.0 if np.isnan(nearest).all() else float(np.nanmedian(nearest))

    def check_axis(self, axis: int) -> None:
        if axis not in range(-self.position.shape[2], self.position.shape[2]):
            raise EnactlabError(f"The tracks have axes 0 to {self.position.shape[2] - 1}, not {axis}.")

    def per_frame(self, values: ArrayLike, what: str) -> np.ndarray:
        """Signals given as (frame, ...) or (trial, frame, ...), as (frame, signal)."""
        array = _numbers(values, what)
        if array.shape[:2] == (self.trials, len(self.times) // self.trials):
            array = array.reshape(len(self.times), -1)
        if array.ndim not in (1, 2) or len(array) != len(self.times):
            raise EnactlabError(f"The {what} are shaped {array.shape}, but there are {len(self.times)} frames.")
        return array.reshape(len(array), -1)


def _unpack(tracks: Any) -> tuple[np.ndarray, Any, Any]:
    """Positions, and the times and names that an xarray object carries."""
    if hasattr(tracks, "data_vars"):
        axes = [axis for axis in "xyz" if axis in tracks]
        if len(axes) < 2:
            raise EnactlabError("A record of motion needs the variables x and y, over time and point.")
        tracks = tracks[axes].to_dataarray("axis").transpose(..., "axis")
    if not hasattr(tracks, "dims") or "time" not in tracks.dims or tracks.ndim < 3:
        return _numbers(tracks, "tracks"), None, None
    tracks = tracks.transpose(*(name for name in ("trial", "time") if name in tracks.dims), ...)
    return _numbers(tracks, "tracks"), tracks["time"].values, tracks[tracks.dims[-2]].values


def kinematics(
    tracks: Any, times: ArrayLike | None = None, names: Sequence[str] | None = None, *, smoothing: float | None = None
) -> Kinematics:
    """Smooth and differentiate 2-D or 3-D tracks, in which NaN marks a missing point.

    `tracks` is an array over (time, point, axis) or (trial, time, point, axis), the result of `read_tracks`,
    or a record with `x` and `y`. `smoothing` is the window's standard deviation in frames: 0 for plain
    differences, and by default the one that best predicts held-out frames.
    """
    if isinstance(tracks, Kinematics):
        return tracks
    position, own_times, own_names = _unpack(tracks)
    if position.ndim not in (3, 4) or position.shape[-1] not in (2, 3) or not position.size:
        raise EnactlabError(f"Tracks should be shaped (time, point, 2 or 3), not {position.shape}.")
    length, points = position.shape[-3:-1]
    if length < FEWEST_FRAMES:
        raise EnactlabError(f"Motion needs at least {FEWEST_FRAMES} frames; there are {length}.")
    clock = _numbers(next(t for t in (times, own_times, range(length)) if t is not None), "times")
    labels = [str(name) for name in next(n for n in (names, own_names, range(points)) if n is not None)]
    if clock.shape != (length,) or not (np.diff(clock) > 0).all() or not np.isfinite(clock).all():
        raise EnactlabError(f"The times should be {length} numbers that increase.")
    if len(labels) != points or len(set(labels)) != points:
        raise EnactlabError(f"The {points} points need {points} different names.")
    if smoothing is not None and not 0 <= smoothing <= 60:
        raise EnactlabError(f"smoothing must be from 0 to 60 frames, not {smoothing}.")
    step, trials = float(np.median(np.diff(clock))), position.shape[0] if position.ndim == 4 else 1
    # Trials lie end to end, with a hole between them that no fit reaches across.
    clock = (clock + (np.ptp(clock) + 1000 * step) * np.arange(trials)[:, None]).ravel()
    position = np.ascontiguousarray(position.reshape(len(clock), points, -1))
    finite = np.isfinite(position)
    if np.isinf(position).any() or any((finite[..., 0] != finite[..., d]).any() for d in (1, -1)):
        position = np.where(finite.all(axis=2, keepdims=True), position, np.nan)  # one axis missing: all are
    runs = np.column_stack([stretches(track.copy()) for track in position.swapaxes(0, 1)])
    frames = (clock - clock[0]) / step
    width = best_width(frames, position, runs) if smoothing is None else max(smoothing, 0.3)
    smooth, velocity, acceleration = fit(frames, position, runs, float(width), np.arange(len(clock)), False)
    velocity /= step
    acceleration /= step**2
    return Kinematics(labels, clock, step, position, smooth, velocity, acceleration, width, trials)
