"""From a user's table to evenly sampled series."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from enactlab.errors import EnactlabError, suggest

_CLOCK = re.compile(r"(t|time|timestamp|frames?|index|idx|samples?|step|ms|s|sec|seconds|year)([\W_].*)?", re.I)
_TRIAL = re.compile(r"(trial|episode|session)[\W_]?(id|no|number)?", re.I)


def fewest_rows(lag: int) -> int:
    return 3 * lag + 10


def varying(series: np.ndarray) -> np.ndarray:
    """Which of the series, shaped (signal, sample), are neither constant nor empty."""
    return np.fmax.reduce(series, axis=1) > np.fmin.reduce(series, axis=1)


def _is_clock(name: str, values: np.ndarray) -> bool:
    """Whether a column only counts time. One named so may also repeat a coarse stamp, or start again."""
    if len(values) < 2:
        return False
    rises = values[1:] > values[:-1]
    if rises.all():
        steps = np.diff(values.astype(float))
        return bool(_CLOCK.fullmatch(name) or np.ptp(steps) < 1e-6 * steps[0])
    if not _CLOCK.fullmatch(name) or not np.isfinite(values).all():
        return False
    restarts = values[1:][values[1:] < values[:-1]]
    return bool(rises.mean() > 0.8 and (restarts == values[0]).all() if len(restarts) else rises.mean() > 0.1)


def _trial_starts(found: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each column that labels trials, the rows at which a new one starts."""
    starts = {}
    for name in filter(_TRIAL.fullmatch, found):
        codes = pd.factorize(found[name], use_na_sentinel=False)[0]
        # Each label has one run of rows. A table with one row a trial is itself the series.
        if len(codes) and (np.diff(codes) >= 0).all() and 2 * codes[-1] < len(codes) - 1:
            starts[name] = np.flatnonzero(np.diff(codes)) + 1
    return starts


def _holes(clock: np.ndarray, name: str, notes: list[str]) -> np.ndarray:
    """The rows before which the clock skips samples or starts again."""
    steps = np.diff(clock.astype(float))
    restarts = np.flatnonzero(steps < 0) + 1
    steps /= np.median(steps[steps > 0])
    forward = steps[steps >= 0]
    if np.mean(np.abs(forward - forward.round().clip(min=1)) > 0.25) > 0.05:
        notes.append(f"The steps of '{name}' are uneven. Lags count rows, so they span unequal times.")
    skips = np.flatnonzero(steps > 1.5) + 1
    if len(skips):
        notes.append(f"'{name}' skips samples in {len(skips)} places, which count as gaps.")
    if len(restarts):
        notes.append(f"'{name}' starts again in {len(restarts)} places, which count as gaps.")
    return np.union1d(skips, restarts)


def as_series(table: Any, columns: Sequence[Any] | None) -> tuple[list[str], np.ndarray, list[str]]:
    """The names, the series as (signal, sample) with NaN for gaps, and notes on what was left out."""
    if np.ndim(table) != 2:
        raise EnactlabError("Causality needs a table: one row a sample and one column a series.")
    given = table.infer_objects().items() if isinstance(table, pd.DataFrame) else enumerate(np.transpose(table))
    found = {str(name): np.asarray(column) for name, column in given}
    if len(found) < np.shape(table)[1]:
        raise EnactlabError("Two columns have the same name.")
    numeric = {name: values for name, values in found.items() if values.dtype.kind in "fiub"}
    clocks = [name for name, values in numeric.items() if _is_clock(name, values)]
    clocks.sort(key=lambda name: (numeric[name][1:] == numeric[name][:-1]).any())  # a coarse one hides skips
    trials, notes = _trial_starts(found), []
    if columns is None:
        names = [name for name in numeric if name not in clocks and name not in trials]
        if left := [name for name in found if name not in names]:
            notes.append(f"Left out, as they hold text or only count time or trials: {', '.join(left)}.")
    else:
        names = list(dict.fromkeys(map(str, columns)))
        if unknown := [name for name in names if name not in numeric]:
            raise EnactlabError(f"There is no column of numbers named '{unknown[0]}'. {suggest(unknown[0], numeric)}")
    if len(names) < 2:
        raise EnactlabError(" ".join([f"Causality needs two series of numbers or more; found {len(names)}.", *notes]))
    series = np.array([numeric[name] for name in names], np.float64)
    if not np.isfinite(series).all():
        gaps = ~np.isfinite(series)
        series[gaps] = np.nan
        counts = ", ".join(f"{name} ({n})" for name, n in zip(names, gaps.sum(axis=1), strict=True) if n)
        notes.append(f"Missing or infinite values in {counts}. Histories that touch one are skipped.")
    breaks = _holes(numeric[clocks[0]], clocks[0], notes) if clocks else np.arange(0)
    for name, starts in trials.items():
        if len(starts):
            notes.append(f"'{name}' splits the rows into {len(starts) + 1} trials. No history reaches across two.")
            breaks = np.union1d(breaks, starts)
    return names, np.insert(series, breaks, np.nan, axis=1) if len(breaks) else series, notes
