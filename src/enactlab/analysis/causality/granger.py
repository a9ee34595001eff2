"""Pairwise Granger causality, its F test, and the Dickey-Fuller test of stationarity.

Series are shaped (signal, sample), with NaN for a gap. Every regression is read from one triangular factor
R of [1, regressors, y]: the squares of R's last column are what each regressor in turn adds to the fit.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import fdtrc

from enactlab.analysis.causality.series import fewest_rows, varying

MAX_ORDER = 30
"""The longest history that is tried in judging a signal's memory."""
SLOW = 150
"""Two squared Dickey-Fuller statistics that sum to less mean few independent stretches of data."""

Term = tuple[int, int]
"""A signal and a delay."""


def _past(signal: int, length: int) -> list[Term]:
    return [(signal, delay + 1) for delay in range(length)]


class _Regressions:
    """Least squares among the signals' delayed copies, from cross-products that all regressions share."""

    def __init__(self, series: np.ndarray, depth: int) -> None:
        self.whole = ~np.isnan(series).any(axis=1)
        centred = series - np.nanmean(series, axis=1, keepdims=True)
        top, bottom = np.fmax.reduce(centred, axis=1), np.fmin.reduce(centred, axis=1)
        self.series = centred / np.where(top > 0, top, -bottom)[:, None]  # a mean may round to the largest value
        self.n, self.depth = series.shape[1], depth
        filled = np.nan_to_num(self.series) if not self.whole.all() else self.series
        # products[d, a, b] = Σ a(t) b(t - d)
        self.products = np.stack([filled[:, d:] @ filled[:, : self.n - d].T for d in range(depth + 1)])
        self.sums = filled.sum(axis=1)

    def factor(self, terms: list[Term]) -> tuple[np.ndarray, int]:
        """R for a constant and `terms`, and the number of rows that have them all."""
        signals, delays = np.array(terms).T
        start = delays.max()
        if self.whole[signals].all():
            gram = self._gram(signals, delays)
            try:
                r = np.linalg.cholesky(gram).T
                if (np.diag(r) ** 2 > 1e-6 * np.diag(gram)).all():
                    return r, self.n - start
            except np.linalg.LinAlgError:
                pass  # cross-products lose the digits that very smooth series need: use the rows themselves
        r, rows = np.zeros((len(terms) + 1,) * 2), 0
        for first in range(start, self.n, 8192):
            last = min(first + 8192, self.n)
            block = np.array([np.ones(last - first), *(self.series[s, first - d : last - d] for s, d in terms)])
            block = block[:, ~np.isnan(block).any(axis=0)]
            r = np.asarray(np.linalg.qr(np.hstack([r.T, block]).T, mode="r"))
            rows += block.shape[1]
        return r, rows

    def _gram(self, signals: np.ndarray, delays: np.ndarray) -> np.ndarray:
        """Sums over series padded with zeros, less the rows that overhang either end."""
        ahead = delays[None, :] - delays[:, None]
        upper = self.products[np.abs(ahead), signals[:, None], signals[None, :]]
        gram = np.empty((len(signals) + 1,) * 2)
        gram[1:, 1:] = np.where(ahead >= 0, upper, upper.T)
        gram[0, 1:] = gram[1:, 0] = self.sums[signals]
        gram[0, 0] = self.n + delays.max()
        overhang = np.arange(delays.max())
        times = np.concatenate([overhang, self.n + overhang])[:, None] - delays
        edges = np.ones((len(times), len(signals) + 1))
        edges[:, 1:] = np.where((times >= 0) & (times < self.n), self.series[signals, times % self.n], 0)
        return gram - edges.T @ edges

    def order(self, signal: int) -> int:
        """The length of history that best predicts a signal alone, by the Hannan-Quinn criterion."""
        gaps = np.flatnonzero(np.r_[True, np.isnan(self.series[signal]), True])
        rows = np.maximum(np.diff(gaps)[:, None] - 1 - np.arange(1, MAX_ORDER + 1), 0).sum(axis=0)
        affordable = (2 * rows >= rows[0]) & (rows >= 10 * np.arange(1, MAX_ORDER + 1))
        longest = int(np.clip(affordable.sum(), 1, self.depth))
        r, n = self.factor([*_past(signal, longest), (signal, 0)])
        rss = np.cumsum(r[::-1, -1] ** 2)[::-1][2:] + 1e-24
        penalty = 2 * np.log(np.log(max(n, 3))) * np.arange(longest)
        return int(np.argmin(n * np.log(rss) + penalty)) + 1

    def innovations(self, signal: int, order: int) -> np.ndarray:
        """What a signal's own past fails to predict, with unit variance; zero where that is unknown."""
        r, _ = self.factor([*_past(signal, order), (signal, 0)])
        constant, *weights = np.linalg.lstsq(r[:-1, :-1], r[:-1, -1])[0]
        errors = np.convolve(self.series[signal], np.r_[1, np.negative(weights)], "valid") - constant
        return np.r_[np.zeros(order), np.nan_to_num(errors) / max(np.sqrt(np.nanmean(errors**2)), 1e-10)]

    def dickey_fuller(self, signal: int, order: int) -> tuple[float, bool]:
        """The augmented statistic (Σφ - 1) / its error, and whether it rejects a unit root at 5%."""
        r, n = self.factor([*_past(signal, order), (signal, 0)])
        weights = np.linalg.lstsq(r[:-1, :-1].T, np.r_[0, np.ones(order)])[0]
        error = abs(r[-1, -1]) * np.linalg.norm(weights) / np.sqrt(max(n - order - 1, 1))
        statistic = float((weights @ r[:-1, -1] - 1) / max(error, 1e-12))
        return statistic, statistic < -2.86154 - 2.8903 / max(n, 1) - 4.234 / max(n, 1) ** 2  # MacKinnon

    def gain(self, target: int, own: int, source: int, lag: int) -> tuple[float, float]:
        """ln(RSS0 / RSS1) for adding the source's past to `own` samples of the target's, and its F test."""
        r, n = self.factor([*_past(target, own), *_past(source, lag), (target, 0)])
        if n - own - lag - 1 < 3:
            return np.nan, np.nan
        floor = 1e-20 * n  # below this, a residual is rounding error
        from_source = np.arange(len(r) - 1) > own
        # A regressor that repeats earlier ones would stand for a direction made of rounding error: leave it out.
        while (repeats := np.flatnonzero(np.diag(r)[:-1] ** 2 < 1e-4 * floor)).size:
            r = np.asarray(np.linalg.qr(np.delete(r, repeats[0], axis=1), mode="r"))
            from_source = np.delete(from_source, repeats[0])
        added, rss = np.sum(r[:-1, -1][from_source] ** 2), r[-1, -1] ** 2
        if not from_source.any() or added + rss <= floor:
            return 0.0, 1.0
        ratio, tested, freedom = added / max(rss, floor), from_source.sum(), n - len(from_source)
        return float(np.log1p(ratio)), float(fdtrc(tested, freedom, ratio * freedom / tested))


def _haugh(source: np.ndarray, target: np.ndarray, lag: int) -> float:
    """The p-value of Haugh's test: do the source's last innovations correlate with the target's?"""
    products = np.fft.irfft(np.fft.rfft(source).conj() * np.fft.rfft(target), len(source))
    # Rotations in time give the products' covariance, whatever autocorrelation the fits have left.
    near, far = products[1 : lag + 1], products[lag + 1 : -lag]
    covariance = toeplitz([far[: len(far) - h] @ far[h:] / len(far) for h in range(lag)])
    # Gaps that the two series share leave more terms in a near product than in a far one.
    terms = np.count_nonzero(source) * np.count_nonzero(target) / len(source)
    covariance *= max(1, np.count_nonzero(source * target) / max(terms, 1))
    return float(fdtrc(lag, len(far) / 2, near @ np.linalg.lstsq(covariance, near)[0] / lag))


def f_tests(series: np.ndarray, lag: int, pairs: np.ndarray) -> np.ndarray:
    """Only the textbook test's p-values, for `pairs`, a mask over [source, target]. NaN where there is none."""
    p_values = np.full(pairs.shape, np.nan)
    if series.shape[1] >= fewest_rows(lag):
        live = np.flatnonzero(varying(series))
        fits = _Regressions(series[live], lag)
        for i, j in np.argwhere(pairs[np.ix_(live, live)]):
            p_values[live[i], live[j]] = fits.gain(j, lag, i, lag)[1]
    return p_values


class Granger(NamedTuple):
    """Three matrices over [source, target], then two vectors over the signals."""

    values: np.ndarray
    p_values: np.ndarray
    f_test_p_values: np.ndarray
    dickey_fuller: np.ndarray
    stationary: np.ndarray


def granger(series: np.ndarray, lag: int, pairs: np.ndarray) -> Granger:
    """Granger causality for `pairs`, a mask over [source, target].

    The F test assumes white residuals. So where `lag` samples don't exhaust a target's own memory, the test
    (not the value) grants it a longer history. Even then it is too lenient with series that are slow beside
    the recording, or both smoothed: those get Haugh's test.
    """
    count = len(series)
    fits = _Regressions(series, min(max(lag, MAX_ORDER), series.shape[1] - 1))
    orders = [fits.order(signal) for signal in range(count)]
    statistics, stationary = zip(*map(fits.dickey_fuller, range(count), orders), strict=True)
    innovations = cache(lambda signal: fits.innovations(signal, orders[signal]))
    values, p_values, plain = np.full((3, count, count), np.nan)
    for i, j in np.argwhere(pairs):
        values[i, j], p_values[i, j] = fits.gain(j, lag, i, lag)
        plain[i, j] = p_values[i, j]
        if np.isnan(values[i, j]):
            continue
        if not stationary[i] or statistics[i] ** 2 + statistics[j] ** 2 < SLOW or min(orders[i], orders[j]) > 3:
            p_values[i, j] = _haugh(innovations(i), innovations(j), lag)
        elif orders[j] > lag:
            p_values[i, j] = fits.gain(j, orders[j], i, lag)[1]
    return Granger(values, p_values, plain, np.array(statistics), np.array(stationary))
