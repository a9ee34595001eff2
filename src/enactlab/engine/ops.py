"""Branch-free arithmetic for worlds and brains.

These are the plain Python meanings, which also take NumPy arrays. `lanes.py`, `lane_math.py` and
`views.py` give the same names their compiled meanings.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Number = Any
"""One value a trial: a float, or on the lanes a vector of them."""


def where(condition: Number, yes: Number, no: Number) -> Number:
    """`yes` where `condition` holds, else `no`. Both are always computed."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)
    return yes if condition else no


def anywhere(condition: Number) -> bool:
    """Whether `condition` holds in any trial of the batch. Use it only to skip work that changes nothing."""
    return bool(condition.any() if isinstance(condition, np.ndarray) else condition)


def minimum(a: Number, b: Number) -> Number:
    return where(a < b, a, b)


def maximum(a: Number, b: Number) -> Number:
    return where(a > b, a, b)


def clip(x: Number, low: Number, high: Number) -> Number:
    return minimum(high, maximum(low, x))  # in this order NaN comes through, as in NumPy


def fma(a: Number, b: Number, c: Number) -> Number:
    """a·b + c, as one instruction on the lanes."""
    return a * b + c


def sigmoid(x: Number) -> Number:
    """1 / (1 + e^-x)."""
    return 1.0 / (1.0 + np.exp(minimum(700.0, -x)))


def sigmoid2(x: Number) -> Number:
    """1 / (1 + 2^-x). It saves a multiplication where log2(e) can be folded into a gain."""
    return 1.0 / (1.0 + np.exp2(minimum(1000.0, -x)))


def inflow(weights: Any, source: Any, target: Any, start: Number) -> Number:
    """start + Σ w · source[i], over the connections i → `target` of a `Wiring`.

    Outside a trial, a matrix of weights and the target `...` give the sums for all targets at once.
    """
    if target is ...:
        return source @ weights + start
    for k, i in weights.into.get(target, ()):
        start = weights.values[k] * source[i] + start
    return start


def each(vector: Any, function: Callable[..., None], *arguments: Any) -> None:
    """Call function(*arguments, i) for each index of `vector`. Compiled, the calls are written out one by one,
    so that an `inflow` among them becomes straight-line multiply-adds."""
    for i in range(len(vector)):
        function(*arguments, i)


def whole(x: Number) -> Any:
    """A float that holds a whole number, as an integer."""
    return int(x)


def real(n: Any) -> Number:
    return np.float64(n)
