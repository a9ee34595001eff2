"""From a user's table to evenly sampled series."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from enactlab.errors import EnactlabError, suggest

_CLOCK = re.compile(r"(t|time|timestamp|frames?|index|idx|samples?|step|ms|s|sec|seconds|year)([\W_].*)?", re.I)


def _is_clock(name: object, values: np.ndarray) -> bool:
    if len(values) < 2 or not (values[1:] > values[:-1]).all():
        return False
    steps = np.diff(values)
    return bool(_CLOCK.fullmatch(str(name))) or np.ptp(steps) < 1e-6 * steps[0]


def _on_grid(series: np.ndarray, clock: np.ndarray, name: str, notes: list[str]) -> np.ndarray:
    """Put gaps where the clock skips, so that no history reaches across a hole."""
    steps = np.diff(clock) / np.median(np.diff(clock))
    if np.mean(np.abs(steps - steps.round().clip(min=1)) > 0.25) > 0.05:
        notes.append(f"The steps of '{name}' are uneven. Lags count rows, so they span unequal times.")
    holes = np.flatnonzero(steps > 1.5) + 1
    if len(holes):
        notes.append(f"'{name}' skips samples in {len(holes)} places, which count as gaps.")
    return np.insert(series, holes, np.nan, axis=1)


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
    notes = []
    if columns is None:
        names = [name for name in numeric if name not in clocks]
        if left := [name for name in found if name not in names]:
            notes.append(f"Left out, as they hold text or only count time: {', '.join(left)}.")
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
    return names, _on_grid(series, numeric[clocks[0]], clocks[0], notes) if clocks else series, notes
