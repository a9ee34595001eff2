"""Random numbers inside a trial.

A `Stream` is a counter that is hashed, so a trial's draws depend on its seed alone: not on its batch,
on the number of threads, or on the way of running.
"""

from typing import Any

import numpy as np

from enactlab.engine.ops import Number, fma, real, where, whole

_WORD = 2.0**24  # the largest count that a float32 holds exactly


def _mix(x: Any) -> Any:
    """MurmurHash3's 32-bit finaliser."""
    x = ((x ^ (x >> 16)) * 0x85EBCA6B) & 0xFFFFFFFF
    x = ((x ^ (x >> 13)) * 0xC2B2AE35) & 0xFFFFFFFF
    return x ^ (x >> 16)


def uniform(stream: Any) -> Number:
    """The next draw from [0, 1)."""
    count = stream[0] + 1.0
    carry = count >= _WORD
    stream[0] = where(carry, 0.0, count)
    stream[1] += where(carry, 1.0, 0.0)
    return real(_mix(_mix(whole(stream[0])) ^ _mix(whole(stream[1]) ^ 0x9E3779B9)) >> 8) * (1.0 / _WORD)


def normal(stream: Any) -> Number:
    """The next standard normal draw, by Box and Muller's method."""
    radius = np.sqrt(-2.0 * np.log(1.0 - uniform(stream)))
    return radius * np.cos(2.0 * np.pi * uniform(stream))


def add_noise(values: Any, deviation: Number, stream: Any, step: int, held_for: int) -> None:
    """Add Gaussian noise that is drawn anew every `held_for` steps."""
    low, high = stream[0], stream[1]
    for k in range(len(values)):
        values[k] = fma(deviation, normal(stream), values[k])
    if (step + 1) % held_for:
        stream[0], stream[1] = low, high


def _splitmix(x: np.ndarray) -> np.ndarray:
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def trial_seeds(seed: int, count: int) -> np.ndarray:
    """A seed for each trial. They have 48 bits, so that they survive a table of floats."""
    first = _splitmix(np.array([seed], np.uint64))
    return (_splitmix(first + np.arange(count, dtype=np.uint64)) >> np.uint64(16)).astype(np.int64)


def stream_starts(seeds: np.ndarray, stream: int) -> np.ndarray:
    """The two words with which stream number `stream` starts in each trial."""
    bits = _splitmix(_splitmix(seeds.astype(np.uint64)) + np.uint64(stream))
    return np.column_stack([bits >> np.uint64(40), bits & np.uint64(2**23 - 1)]).astype(float)
