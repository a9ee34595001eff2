"""Transfer entropy, I(source's past; target's present | target's past), binned or by KSG.

Series are shaped (signal, sample), with NaN for a gap.
"""

from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from enactlab.analysis.causality.binned import Binned
from enactlab.analysis.estimators import KsgTarget, standardise
from enactlab.analysis.significance import shifts

FEWEST_ROWS = 10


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
    count, gaps = len(series), np.isnan(series)
    whole = ~gaps.any(axis=1)
    no_past = np.zeros_like(gaps[:, lag:])
    for i in np.flatnonzero(~whole):
        no_past[i] = sliding_window_view(gaps[i, :-1], lag).any(axis=1)
    values = np.zeros((surrogates + 1, count, count))
    stopped = Event()

    def fill(j: int) -> None:
        shared = None
        for i in np.flatnonzero(pairs[:, j]):
            kept: Any = slice(None, None, stride)
            if not (whole[i] and whole[j]):
                kept = np.flatnonzero(~(no_past[i] | no_past[j] | gaps[j, lag:]))[kept]
            past = signals[i].past[..., kept]
            if past.shape[-1] < max(FEWEST_ROWS, getattr(signals[j], "k", 0) + 1):
                values[:, i, j] = np.nan
                continue
            if whole[i]:  # the same rows serve every source that has no gaps
                target = shared = shared or signals[j].target(kept)
            else:
                target = signals[j].target(kept)
            for replicate, shift in enumerate(shifts(past.shape[-1], surrogates) if surrogates else [0]):
                if stopped.is_set():  # Ctrl-C
                    return
                values[replicate, i, j] = target.information(np.roll(past, shift, axis=-1) if shift else past)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list((pool.map if jobs > 1 else map)(fill, range(count)))
        finally:
            stopped.set()
    return values
