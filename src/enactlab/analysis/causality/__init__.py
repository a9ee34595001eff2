"""Which series helps to predict which: Granger causality and transfer entropy between all pairs."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from enactlab.analysis.causality.granger import granger
from enactlab.analysis.causality.series import as_series, fewest_rows, varying
from enactlab.analysis.significance import ALPHA, holm, rank_tests
from enactlab.errors import EnactlabError, suggest

MAX_LAG = {"granger": 200, "te-binned": 20, "te-ksg": 20}
MAX_SERIES = 300
MAX_NEIGHBOURS = 1000
MAX_PAIR_ROWS = {"granger": 10**11, "te-binned": 10**10, "te-ksg": 10**9}
TESTED_ROWS = {"te-binned": 50_000, "te-ksg": 4_000}
"""Unless a number of surrogates is asked for, longer series are thinned to this many rows for the test."""


@dataclass(repr=False)
class Causality:
    """Matrices are [source, target]. NaN marks a pair with too few rows in common, or no test."""

    measure: str
    lag: int
    columns: list[str]
    values: np.ndarray
    """Granger as ln(RSS0 / RSS1), transfer entropy in nats."""
    p_values: np.ndarray
    """Corrected for the number of pairs."""
    uncorrected_p_values: np.ndarray
    notes: list[str]
    dickey_fuller: dict[str, float]
    """Granger only: each series' statistic. Below about -2.9, it is stationary."""
    f_test_p_values: np.ndarray | None
    """Granger only: the textbook test, uncorrected, for comparison with other software."""

    @property
    def links(self) -> list[tuple[str, str]]:
        """The pairs that are significant at 5%, strongest first."""
        found = sorted(np.argwhere(self.p_values <= ALPHA), key=lambda pair: -self.values[tuple(pair)])
        return [(self.columns[i], self.columns[j]) for i, j in found]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"links": self.links}

    def __repr__(self) -> str:
        unit = "ln(RSS0/RSS1)" if self.measure == "granger" else "nats"
        matrix = pd.DataFrame(self.values, self.columns, self.columns).to_string(float_format="{:.4f}".format)
        lines = [f"{self.measure}, lag {self.lag}, in {unit}, from row to column:", matrix]
        if np.isfinite(self.p_values[~np.eye(len(self.columns), dtype=bool)]).any():
            p = pd.DataFrame(self.p_values, self.columns, self.columns)
            lines.append(f"Significant at 5%, corrected for the number of pairs:{'' if self.links else ' none.'}")
            lines += [f"  {a} -> {b}  p = {p.loc[a, b]:.2g}" for a, b in self.links]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])


def _check(measure: str, lag: int, shape: tuple[int, ...], surrogates: int | None) -> None:
    count, length = shape
    if not isinstance(lag, Integral) or not 1 <= lag <= MAX_LAG[measure]:
        raise EnactlabError(f"The lag for {measure} must be from 1 to {MAX_LAG[measure]}, not {lag}.")
    if length < (fewest := fewest_rows(lag)):
        raise EnactlabError(f"A lag of {lag} needs at least {fewest} rows; there are {length}.")
    if not 0 <= (surrogates or 0) <= 9999:
        raise EnactlabError(f"surrogates must be from 0 to 9999, not {surrogates}.")
    if count > MAX_SERIES or count * (count - 1) * length * (surrogates or 1) > MAX_PAIR_ROWS[measure]:
        raise EnactlabError(
            f"{count} series of {length} rows are too many: {measure} takes up to {MAX_SERIES} series and "
            f"{MAX_PAIR_ROWS[measure]:.0e} pairs × rows × surrogates. Choose some with --columns or --rows."
        )


def _transfer(
    series: np.ndarray, pairs: np.ndarray, measure: str, lag: int, bins: int | None, k: int,
    surrogates: int | None, jobs: int, notes: list[str],
) -> tuple[np.ndarray, np.ndarray | None]:  # fmt: skip
    """Transfer entropies, and the replicates for their test."""
    from enactlab.analysis.causality.transfer import Binned, Continuous, transfer_entropy

    rng, rows, stride = np.random.default_rng(0), series.shape[1] - lag, 1
    binned = measure == "te-binned"
    if not binned and not 1 <= k <= (most := min(MAX_NEIGHBOURS, rows - 1)):
        raise EnactlabError(f"With {rows} rows, KSG takes from 1 to {most} neighbours, not k={k}.")
    signals = [Binned(s, lag, bins) for s in series] if binned else [Continuous(s, lag, k, rng) for s in series]
    if surrogates is None:
        surrogates = 199 if binned else 99 if rows <= 1500 else 39
        stride = -(-rows // TESTED_ROWS[measure])
    surrogates = min(surrogates, max(19, rows // (lag + 1) - 1), rows - 1)  # rotations must clear the history
    replicates = transfer_entropy(series, signals, lag, pairs, surrogates=surrogates, stride=stride, jobs=jobs)
    values = replicates[0] if stride == 1 else transfer_entropy(series, signals, lag, pairs, jobs=jobs)[0]
    if surrogates:
        notes.append(f"Tested against {surrogates} rotations in time, so no p is below {1 / (surrogates + 1):.2g}.")
    if stride > 1:
        notes.append(f"The test used one row in {stride}. --surrogates N uses all, and finds weaker links.")
    if (values < 0).any():
        notes.append("KSG's error has either sign: a negative estimate means no detectable transfer.")
    if binned and 5 * max(int(s.present.max()) + 1 for s in signals) ** (2 * lag + 1) > rows:
        notes.append("Few rows for so many states: the values are biased upward, though the test allows for it.")
    return values, replicates if surrogates else None


def causality(
    table: Any, measure: str = "granger", lag: int = 1, *, columns: Sequence[Any] | None = None,
    targets: Sequence[Any] | None = None, bins: int | None = None, k: int = 4, surrogates: int | None = None,
    jobs: int | None = None,
) -> Causality:  # fmt: skip
    """A measure for every ordered pair of columns of `table`, a DataFrame or an array of (sample, series).

    `measure` is "granger", "te-binned" (with `bins`) or "te-ksg" (with `k` neighbours), and `lag` is the
    length of history of both source and target. With `surrogates=0`, transfer entropy is not tested.
    `columns` picks the series, and `targets` limits the pairs to those that end in the ones named.
    """
    if measure not in MAX_LAG:
        raise EnactlabError(f"There is no measure '{measure}'. {suggest(measure, MAX_LAG)}")
    names, series, notes = as_series(table, columns)
    _check(measure, lag, series.shape, surrogates)
    live = varying(series)
    if not live.all():
        flat = ", ".join(np.array(names)[~live])
        if live.sum() < 2:
            raise EnactlabError(f"Causality needs two series that vary, and these are constant or empty: {flat}.")
        notes.append(f"Constant or empty, so they neither give nor receive anything: {flat}.")
        series = series[live]
    wanted = names if targets is None else [str(name) for name in targets]
    if unknown := [name for name in wanted if name not in names]:
        raise EnactlabError(f"Among the targets, '{unknown[0]}' is not a series. {suggest(unknown[0], names)}")
    asked = np.isin(names, wanted)
    if not (asked & live).any():
        raise EnactlabError(f"None of the targets {targets} is a series that varies.")
    pairs = ~np.eye(len(series), dtype=bool) & asked[live]
    statistics, plain = {}, None
    if measure == "granger":
        values, p, plain, dickey_fuller, stationary = granger(series, lag, pairs)
        own, corrected = p[pairs], holm(p[pairs])
        statistics = dict(zip(np.array(names)[live].tolist(), dickey_fuller.tolist(), strict=True))
        if drifting := ", ".join(np.array(names)[live][~stationary]):
            notes.append(f"Not shown to be stationary (Dickey-Fuller, 5%): {drifting}. Consider their differences.")
    else:
        if jobs is not None and jobs < 0:
            raise EnactlabError(f"jobs must be at least 1, not {jobs}.")
        jobs = jobs or os.cpu_count() or 1
        values, replicates = _transfer(series, pairs, measure, lag, bins, k, surrogates, jobs, notes)
        own, corrected = np.full((2, pairs.sum()), np.nan) if replicates is None else rank_tests(replicates[:, pairs])
    if np.isnan(values[pairs]).all():
        raise EnactlabError(f"No two series share enough unbroken stretches of {lag + 1} rows.")

    def matrix(entries: np.ndarray, rest: float) -> np.ndarray:
        """The pairs' entries among all the columns, with `rest` on the diagonal and for constant columns."""
        full = np.tile(np.where(asked, rest, np.nan), (len(names), 1))
        full[np.outer(live, live & asked) & ~np.eye(len(names), dtype=bool)] = entries
        return full

    return Causality(
        measure=measure,
        lag=lag,
        columns=names,
        values=matrix(values[pairs], 0.0),
        p_values=matrix(corrected, 1.0),
        uncorrected_p_values=matrix(own, 1.0),
        notes=notes,
        dickey_fuller=statistics,
        f_test_p_values=None if plain is None else matrix(plain[pairs], 1.0),
    )
