"""Entropy and mutual information from samples, in nats.

A variable is an array with one sample a row: shape (n,) or (n, dimensions).
KSG is Kraskov, Stögbauer and Grassberger's first algorithm, in Frenzel and Pompe's conditional form.
Its error has either sign, so an estimate of a true zero is as often negative as positive.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from enactlab.analysis.neighbours import Tree
from enactlab.errors import EnactlabError


def _finite(values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, np.float64)
    if not array.size or not np.isfinite(array).all():
        raise EnactlabError("An information estimate needs samples, and none of them NaN or infinite.")
    return array


def _same_length(*variables: np.ndarray) -> None:
    if len(lengths := {variable.shape[-1] for variable in variables}) > 1:
        raise EnactlabError(f"The variables have different numbers of samples: {sorted(lengths)}.")


def discretise(values: ArrayLike, bins: int) -> np.ndarray:
    """A series as symbols 0, 1, ... in at most `bins` bins of about equal count.

    Equal values share a bin, and a value that fills a bin alone (the zero of a mostly-zero channel) gets
    its own. A series with no more than `bins` distinct values keeps them all apart.
    """
    if bins < 2:
        raise EnactlabError(f"bins must be at least 2, not {bins}.")
    series = _finite(values)
    if series.ndim != 1:
        raise EnactlabError(f"discretise takes one series, not an array shaped {series.shape}.")
    ordered = np.sort(series)
    steps = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1  # the ranks at which a new value starts
    if len(steps) >= bins:  # cut at the step nearest to each quantile, but first on both sides of a heavy value
        wanted = np.arange(1, bins) * len(series) / bins
        after = np.searchsorted(steps, wanted).clip(1, len(steps) - 1)
        sides = np.column_stack([steps[after - 1], steps[after]])
        nearest = sides[np.arange(bins - 1), np.abs(sides - wanted[:, None]).argmin(axis=1)]
        heavy = sides[np.diff(sides)[:, 0] >= len(series) / bins].ravel()
        cuts = list(dict.fromkeys([*heavy, *nearest]))
        steps = np.sort(cuts[: bins - 1])
    symbols = np.zeros(len(series), np.int32)
    for edge in ordered[steps]:
        symbols += series >= edge
    return symbols


def symbols(*variables: ArrayLike) -> np.ndarray:
    """One integer, from 0, for each distinct combination of the discrete variables' values."""
    if not variables or not all(np.size(v) for v in variables):
        raise EnactlabError("An information estimate needs samples.")
    columns = [column for v in map(np.asarray, variables) for column in v.reshape(len(v), -1).T]
    _same_length(*columns)
    joint = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        levels, codes = np.unique(column, return_inverse=True)
        joint = np.unique(joint * len(levels) + codes, return_inverse=True)[1]
    return joint


def entropy_of_counts(counts: np.ndarray) -> float:
    """The plug-in entropy of a histogram."""
    p = counts[counts > 0] / counts.sum()
    return float(-(p * np.log(p)).sum())


def entropy(*variables: ArrayLike) -> float:
    """The joint entropy of discrete variables: labels, or the output of `discretise`."""
    return entropy_of_counts(np.bincount(symbols(*variables)))


def binned_information(x: ArrayLike, y: ArrayLike, given: ArrayLike | None = None) -> float:
    """The plug-in estimate of I(x; y | given) for discrete variables, biased upward in small samples."""
    if given is None:
        return max(0.0, entropy(x) + entropy(y) - entropy(x, y))
    return max(0.0, entropy(x, given) + entropy(y, given) - entropy(x, y, given) - entropy(given))


def standardise(values: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """A variable as z-scores shaped (dimension, sample), with noise of 1e-8: ties would bias KSG."""
    array = _finite(values)
    array = np.ascontiguousarray(array.reshape(len(array), -1).T)
    centred = array - array.mean(axis=1, keepdims=True)
    spread = np.where(np.ptp(array, axis=1) > 0, centred.std(axis=1), np.inf)
    return centred / spread[:, None] + 1e-8 * rng.standard_normal(array.shape)


def _check_neighbours(k: int, samples: int) -> None:
    if not isinstance(k, int | np.integer) or not 1 <= k < samples:
        raise EnactlabError(f"KSG with k={k} needs k ≥ 1 and more than k samples; there are {samples}.")


class KsgTarget:
    """I(x; y | given) for one y and many x. All are shaped (dimension, sample), as from `standardise`."""

    def __init__(self, y: np.ndarray, given: np.ndarray, k: int) -> None:
        _check_neighbours(k, y.shape[1])
        self.k, self.given, self.known = k, given, np.vstack([y, given])
        self.known_tree = Tree(self.known)
        self.given_tree = Tree(given) if len(given) else None
        self.psi = digamma(np.arange(1, y.shape[1] + 1))  # ψ(count + 1)

    def information(self, x: np.ndarray) -> float:
        """ψ(k) + ⟨ψ(n_z + 1) - ψ(n_xz + 1) - ψ(n_yz + 1)⟩"""
        radii = Tree(np.vstack([x, self.known])).kth_distance(self.k)
        n_xz = Tree(np.vstack([x, self.given])).count_within(radii)
        n_z = self.given_tree.count_within(radii) if self.given_tree else -1
        n_yz = self.known_tree.count_within(radii)
        return float(self.psi[self.k - 1] + np.mean(self.psi[n_z] - self.psi[n_xz] - self.psi[n_yz]))


def ksg_information(x: ArrayLike, y: ArrayLike, given: ArrayLike | None = None, *, k: int = 4, seed: int = 0) -> float:
    """The KSG estimate of I(x; y | given) for continuous variables."""
    rng = np.random.default_rng(seed)
    source, target = standardise(x, rng), standardise(y, rng)
    condition = target[:0] if given is None else standardise(given, rng)
    _same_length(source, target, condition)
    return KsgTarget(target, condition, k).information(source)


def label_information(x: ArrayLike, labels: ArrayLike, *, k: int = 4, seed: int = 0) -> float:
    """I(x; labels) for a continuous x and discrete labels, by Ross's nearest-neighbour estimator."""
    points, classes = standardise(x, np.random.default_rng(seed)), symbols(labels)
    _same_length(points, classes)
    sizes = np.bincount(classes)
    _check_neighbours(k, int(sizes.min()))
    radii = np.empty(len(classes))
    for each in range(len(sizes)):
        radii[classes == each] = Tree(points[:, classes == each]).kth_distance(k)
    within = Tree(points).count_within(radii) + 1
    return float(digamma(len(classes)) + digamma(k) - np.mean(digamma(sizes[classes]) + digamma(within)))
