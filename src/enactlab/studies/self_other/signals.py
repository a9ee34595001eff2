"""The paper's Figure 4: six synthetic pairs of accelerations."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from enactlab.analysis.causality import causality
from enactlab.analysis.motion import instant_transfer

PAIRS = ("opposite signs", "opposite, lagged", "same sign", "same, lagged", "random, same sign", "random, opposite")
LENGTH = 200


def synthetic_pairs(rng: np.random.Generator) -> np.ndarray:
    """(pair, x or y, time): Gaussian pulses or smoothed noise, each with a little white noise."""
    now, later = (np.exp(-0.5 * ((np.arange(LENGTH) - centre) / 12) ** 2) for centre in (90, 105))
    a, b, c, d = gaussian_filter1d(rng.random((4, LENGTH)), 2)
    pairs = np.array([(-now, now), (-now, later), (now, now), (now, later), (a, b), (-c, d)])
    return pairs + 0.01 * rng.standard_normal(pairs.shape)


def measure_pairs(pairs: np.ndarray, lag: int) -> dict[str, np.ndarray]:
    granger, entropy = (
        [causality(pair.T, *how, jobs=1) for pair in pairs] for how in (("granger", lag), ("te-binned", 1))
    )
    return {
        "pairs": pairs,
        "pairs_at": np.array([[instant_transfer(x, y, version) for version in range(5)] for x, y in pairs]),
        "pairs_granger_p": np.array([found.f_test_p_values for found in granger])[:, 0, 1],
        "pairs_te": np.array([found.values[0, 1] for found in entropy]),
        "pairs_te_p": np.array([found.uncorrected_p_values[0, 1] for found in entropy]),
    }
