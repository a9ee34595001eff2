"""Transfer entropy, I(source's past; target's present | target's past), binned or by KSG.

Series are shaped (signal, sample), with NaN for a gap.
"""

from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from enactlab.analysis.estimators import KsgTarget, discretise, entropy_of_counts, standardise
from enactlab.analysis.significance import shifts

FEWEST_ROWS = 10
_DENSE = 1 << 16  # the largest histogram that is laid out in full


def _compact(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1] if codes.max() >= _DENSE else codes


def _entropy(codes: np.ndarray, states: int) -> float:
    return entropy_of_counts(np.bincount(codes) if states <= _DENSE else np.unique_counts(codes).counts)


class _BinnedTarget:
    """The counterpart of `KsgTarget` for symbols: H(y | z) - H(y | x, z)."""

    def __init__(self, y: np.ndarray, given: np.ndarray) -> None:
        self.levels, self.pasts = int(y.max()) + 1, int(given.max()) + 1
        self.given, self.known = given, given * self.levels + y
        self.alone = _entropy(self.known, self.pasts * self.levels) - _entropy(given, self.pasts)

    def information(self, x: np.ndarray) -> float:
        joint = x * (self.pasts * self.levels) + self.known
        states = (int(x.max()) + 1) * self.pasts * self.levels
        if states <= _DENSE:
            counts = np.bincount(joint, minlength=states).reshape(-1, self.levels)
            return max(0.0, self.alone - entropy_of_counts(counts) + entropy_of_counts(counts.sum(axis=1)))
        return max(0.0, self.alone - _entropy(joint, states) + _entropy(joint // self.levels, states))


class Binned:
    """A signal's presents and pasts as symbols. By default, 4 bins, or up to 8 values as they are."""

    def __init__(self, signal: np.ndarray, lag: int, bins: int | None) -> None:
        seen = ~np.isnan(signal)
        if bins is None:
            bins = 8 if len(np.unique(signal[seen][:100])) <= 8 and len(np.unique(signal[seen])) <= 8 else 4
        codes = np.zeros(len(signal), np.int64)
        codes[seen] = discretise(signal[seen], bins)
        self.present, self.past, levels = codes[lag:], codes[lag - 1 : -1], codes.max() + 1
        for delay in range(2, lag + 1):
            self.past = _compact(self.past * levels + codes[lag - delay : -delay])

    def target(self, rows: Any) -> _BinnedTarget:
        return _BinnedTarget(self.present[rows], self.past[rows])


class Continuous:
    """A signal's presents and pasts as z-scores, for KSG."""

    def __init__(self, signal: np.ndarray, lag: int, k: int, rng: np.random.Generator) -> None:
        seen = ~np.isnan(signal)
        scores = np.zeros(len(signal))
        scores[seen] = standardise(signal[seen], rng)[0]
        windows = sliding_window_view(scores, lag + 1).T
        self.present, self.past, self.k = windows[-1:], windows[:-1], k

    def target(self, rows: Any) -> KsgTarget:
        return KsgTarget(self.present[:, rows], self.past[:, rows], self.k)


def transfer_entropy(
    series: np.ndarray, signals: list[Binned] | list[Continuous], lag: int, pairs: np.ndarray, *,
    surrogates: int = 0, stride: int = 1, jobs: int = 1,
) -> np.ndarray:  # fmt: skip
    """Values for the `pairs` as [replicate, source, target], from every `stride`th whole row.

    Replicate 0 is the data. In each other one the source is rotated in time, which keeps the autocorrelation
    of both signals and breaks only the tie between them.
    """
    count, rows = len(series), series.shape[1] - lag
    has_past = [
        np.convolve(gap[:-1], np.ones(lag), "valid") == 0 if gap.any() else True for gap in np.isnan(series)
    ]
    values = np.zeros((surrogates + 1, count, count))
    stopped = Event()

    def fill(j: int) -> None:
        has_own = has_past[j] & ~np.isnan(series[j, lag:])
        shared = None
        for i in np.flatnonzero(pairs[:, j]):
            usable = has_own & has_past[i]
            kept: Any = slice(0, rows, stride) if usable.all() else np.flatnonzero(usable)[::stride]
            past = signals[i].past[..., kept]
            if past.shape[-1] < max(FEWEST_ROWS, getattr(signals[j], "k", 0) + 1):
                values[:, i, j] = np.nan
                continue
            if has_past[i] is True:  # the same rows serve every source that has no gaps
                target = shared = shared or signals[j].target(kept)
            else:
                target = signals[j].target(kept)
            for replicate, shift in enumerate(shifts(past.shape[-1], surrogates)):
                if stopped.is_set():  # Ctrl-C
                    return
                values[replicate, i, j] = target.information(np.roll(past, shift, axis=-1) if shift else past)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list((pool.map if jobs > 1 else map)(fill, range(count)))
        finally:
            stopped.set()
    return values
