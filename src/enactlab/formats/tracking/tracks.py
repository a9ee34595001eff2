"""What every tracking reader produces, and the checks that they share."""

from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np

from enactlab.errors import EnactlabError

MAX_POINTS = 1000
MAX_POSITIONS = 50_000_000
PLACEHOLDERS = (0, -1, -999, -9999, 9999)


@dataclass
class Tracks:
    kind: str
    names: list[str]
    times: np.ndarray
    positions: np.ndarray
    """(time, point, axis), with NaN where a point is missing."""
    confidence: np.ndarray | None = None
    """(time, point), if the tracker gave one."""
    notes: list[str] = field(default_factory=list)
    individuals: list[str] | None = None
    """Whose each point is, if the file says."""


def check_size(frames: int, points: int) -> None:
    if points > MAX_POINTS or frames * points > MAX_POSITIONS:
        raise EnactlabError(
            f"{points:,} points over {frames:,} frames is past the limit of {MAX_POINTS:,} points and "
            f"{MAX_POSITIONS:,} points × frames. Split the recording."
        )


def distinct(names: list[str]) -> list[str]:
    """Motion capture often repeats a label: number the repeats."""
    numbered: list[str] = []
    taken: set[str] = set()
    for name in names:
        choices = chain([name], (f"{name} ({n})" for n in count(2)))
        numbered.append(next(choice for choice in choices if choice not in taken))
        taken.add(numbered[-1])
    return numbered


def _placeholders(track: np.ndarray) -> np.ndarray:
    """Frames at which a point jumps to (0, 0) or the like. One that travels there is really there."""
    marked = np.isin(track[:, 0], PLACEHOLDERS) & (track[:, 0] == track[:, 1])
    marked &= (track[:, -1] == track[:, 0]) | (track[:, -1] == 0)
    if not marked.any():
        return marked
    seen = ~np.isnan(track[:, 0])
    steps, at = np.linalg.norm(np.diff(track[seen], axis=0), axis=1), marked[seen]
    visits, others = steps[at[1:] != at[:-1]], steps[~at[1:] & ~at[:-1]]
    if len(visits) and len(others) and np.median(visits) <= 3 * np.quantile(others, 0.9):
        marked[:] = False
    return marked


def tidy(tracks: Tracks, confidence: float) -> None:
    """Make NaN of every way to say "missing", drop an unused third axis, and put the frames in order."""
    if not tracks.positions.size:
        raise EnactlabError("It holds no tracked points.")
    if tracks.positions.shape[2] == 3:
        flat = [not np.isfinite(p[:, 2]).any() for p in tracks.positions.swapaxes(0, 1) if np.isfinite(p[:, 0]).any()]
        if any(flat):
            tracks.positions = tracks.positions[..., :2].copy()
            tracks.notes += [] if all(flat) else ["Only some points have a z, so all are taken as 2-D."]
    if not np.isfinite(tracks.times).all():
        raise EnactlabError(f"Row {np.isfinite(tracks.times).argmin() + 1} of the data has no time or frame.")
    if (np.diff(tracks.times) <= 0).any():
        times, first = np.unique(tracks.times, return_index=True)
        if repeats := len(tracks.times) - len(times):
            if (np.diff(tracks.times) < 0).any() or repeats > len(times) / 4:
                raise EnactlabError(
                    f"{repeats} rows repeat an earlier time. If they belong to several animals or trials, "
                    "add a column named 'id' or 'trial'."
                )
            tracks.notes.append(f"{repeats} rows repeat the time before them and were left out.")
        tracks.times, tracks.positions = times, tracks.positions[first]
        tracks.confidence = None if tracks.confidence is None else tracks.confidence[first]
    marked = doubted = 0
    for point, track in enumerate(tracks.positions.swapaxes(0, 1)):
        track[~np.isfinite(track).all(axis=1)] = np.nan
        marked += (where := _placeholders(track)).sum()
        track[where] = np.nan
        if tracks.confidence is not None:
            doubted += (where := (tracks.confidence[:, point] < confidence) & ~np.isnan(track[:, 0])).sum()
            track[where] = np.nan
    if marked:
        tracks.notes.append(f"{marked:,} positions were stored as zeros or a like placeholder, and count as missing.")
    if doubted:
        tracks.notes.append(f"{doubted:,} positions have a confidence below {confidence:g}, and count as missing.")
    if np.isnan(tracks.positions[..., 0]).all():
        raise EnactlabError(
            " ".join(["Every position is missing.", *tracks.notes, "See --confidence." if doubted else ""])
        )
