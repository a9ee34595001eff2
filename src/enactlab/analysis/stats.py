"""Means and shares with 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

_Z = 1.959964


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.value:.3f}" if np.isnan(self.low) else f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


def mean_of(values: ArrayLike) -> Estimate:
    """The mean of independent values, with Student's interval. One value has none, and gives NaN ends."""
    x = np.asarray(values, float).ravel()
    mean = float(x.mean()) if len(x) else np.nan
    half = float(stdtrit(len(x) - 1, 0.975) * x.std(ddof=1) / np.sqrt(len(x))) if len(x) > 1 else np.nan
    return Estimate(mean, mean - half, mean + half, len(x))


def share_of(flags: ArrayLike) -> Estimate:
    """The share of true values, with Wilson's interval."""
    x = np.asarray(flags, bool).ravel()
    if not (n := len(x)):
        return Estimate(np.nan, np.nan, np.nan, 0)
    p, k = float(x.mean()), _Z**2 / n
    middle, half = (p + k / 2) / (1 + k), float(np.sqrt(k * p * (1 - p) + k**2 / 4)) / (1 + k)
    return Estimate(p, max(0.0, middle - half), min(1.0, middle + half), n)


def difference(a: ArrayLike, b: ArrayLike) -> Estimate:
    """mean(a) - mean(b) for independent samples, with Welch's interval."""
    x, y = np.asarray(a, float), np.asarray(b, float)
    gap, n = mean_of(x).value - mean_of(y).value, len(x) + len(y)
    if min(len(x), len(y)) < 2:
        return Estimate(gap, np.nan, np.nan, n)
    u, v = x.var(ddof=1) / len(x), y.var(ddof=1) / len(y)
    freedom = (u + v) ** 2 / (u**2 / (len(x) - 1) + v**2 / (len(y) - 1)) if u + v else 1
    half = float(stdtrit(freedom, 0.975) * np.sqrt(u + v))
    return Estimate(gap, gap - half, gap + half, n)


def hedges_g(a: ArrayLike, b: ArrayLike) -> Estimate:
    """The difference of means in pooled standard deviations, corrected for small samples."""
    x, y = np.asarray(a, float), np.asarray(b, float)
    n = len(x) + len(y)
    if min(len(x), len(y)) < 2 or not (spread := np.sqrt((len(x) * x.var() + len(y) * y.var()) / (n - 2))):
        return Estimate(np.nan, np.nan, np.nan, n)
    g = float((1 - 3 / (4 * n - 9)) * (x.mean() - y.mean()) / spread)
    half = _Z * float(np.sqrt(n / (len(x) * len(y)) + g**2 / (2 * n)))
    return Estimate(g, g - half, g + half, n)
