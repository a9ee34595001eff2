"""Surrogate tests that respect autocorrelation, and corrections for the number of tests."""

import numpy as np

ALPHA = 0.05


def shifts(length: int, surrogates: int) -> np.ndarray:
    """Zero, then evenly spaced rotations. They form a group, so under the null none of them is special."""
    return np.arange(surrogates + 1) * length // (surrogates + 1)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction of a vector of p-values: it bounds the chance of any false positive. NaN stays."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def rank_tests(replicates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each test's own p-value and its corrected one, from [replicate, test] with the data as replicate 0.

    The correction is Westfall and Young's: a standardised statistic is ranked among each replicate's largest.
    """
    spread = replicates.std(axis=0)
    varies = spread > 1e-9 * np.abs(replicates).max(axis=0)
    scores = np.where(varies, replicates - replicates.mean(axis=0), 0) / np.where(varies, spread, 1)
    own = (scores >= scores[0] - 1e-9).mean(axis=0)
    corrected = (scores.max(axis=1, initial=0)[:, None] >= scores[0] - 1e-9).mean(axis=0)
    missing = np.isnan(replicates[0])
    return np.where(missing, np.nan, own), np.where(missing, np.nan, corrected)
