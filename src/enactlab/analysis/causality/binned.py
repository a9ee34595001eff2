"""Signals as symbols, for transfer entropy from histograms."""

from typing import Any

import numpy as np

from enactlab.analysis.estimators import discretise, entropy_of_counts
from enactlab.analysis.jit import kernel
from enactlab.errors import EnactlabError

_DENSE = 1 << 16  # the largest histogram that is laid out in full, and the range of a 16-bit code
FEW = 8


@kernel
def _look_up(signal: np.ndarray, levels: np.ndarray, codes: np.ndarray) -> bool:
    """Add to `codes` each value's place among the sorted `levels`. False if some value is not among them."""
    found = 0
    for k, level in enumerate(levels):
        for t in range(len(signal)):
            found += signal[t] == level
            codes[t] += np.uint16(k) if signal[t] == level else np.uint16(0)
    return found == len(signal)


@kernel
def _uncertainty(known: np.ndarray, source: np.ndarray, sources: int, states: int, levels: int) -> float:
    """H(y | x, z), where `known` is z · levels + y and has `states` values, and `source` is x."""
    counts = np.zeros((sources, states), np.uint32)
    for t in range(len(known)):
        counts[source[t], known[t]] += np.uint32(1)
    total = 0.0
    for row in counts.reshape(-1, levels):
        size = row.sum()
        for count in row:
            if count:
                total += count * np.log(size / count)
    return total / len(known)


def _join(high: np.ndarray, low: np.ndarray, levels: int) -> np.ndarray:
    """high · levels + low, in 16 bits if that fits."""
    kind = np.uint16 if (int(high.max()) + 1) * levels < _DENSE else np.int64
    return high.astype(kind, copy=False) * levels + low


class BinnedTarget:
    """The counterpart of `KsgTarget` for symbols: H(y | z) - H(y | x, z)."""

    def __init__(self, y: np.ndarray, given: np.ndarray) -> None:
        self.levels = int(y.max()) + 1
        self.known, self.states = _join(given, y, self.levels), (int(given.max()) + 1) * self.levels
        self.alone = self._left(np.zeros(len(y), np.uint16))

    def _left(self, x: np.ndarray) -> float:
        sources = int(x.max()) + 1
        if sources * self.states < _DENSE:
            return _uncertainty(self.known, x.astype(np.uint16, copy=False), sources, self.states, self.levels)
        joint = _join(x, self.known, self.states)
        with_y, without = (np.unique_counts(codes).counts for codes in (joint, joint // self.levels))
        return entropy_of_counts(with_y) - entropy_of_counts(without)

    def information(self, x: np.ndarray) -> float:
        return max(0.0, self.alone - self._left(x))


def _symbols(signal: np.ndarray, bins: int | None) -> np.ndarray:
    codes, glimpse = np.zeros(len(signal), np.uint16), np.unique(signal[:256])
    if len(glimpse) <= (bins or FEW) and _look_up(signal, glimpse, codes):  # spares symbols a sort
        return codes
    seen = ~np.isnan(signal)
    few = bins is None and len(glimpse) <= FEW + 1 and len(np.unique(signal[seen])) <= FEW
    codes[seen] = discretise(signal[seen], FEW if few else bins or 4)
    return codes


class Binned:
    """A signal's presents and pasts as symbols. By default, 4 bins, or up to 8 values as they are."""

    def __init__(self, signal: np.ndarray, lag: int, bins: int | None) -> None:
        if bins is not None and not 2 <= bins <= 256:
            raise EnactlabError(f"bins must be from 2 to 256, not {bins}.")
        codes = _symbols(signal, bins)
        self.present, self.past, levels = codes[lag:], codes[lag - 1 : -1], int(codes.max()) + 1
        for delay in range(2, lag + 1):
            self.past = _join(self.past, codes[lag - delay : -delay], levels)
            if self.past.dtype != np.uint16:  # number only the histories that occur
                self.past = np.unique_inverse(self.past).inverse_indices

    def target(self, rows: Any) -> BinnedTarget:
        return BinnedTarget(self.present[rows], self.past[rows])
