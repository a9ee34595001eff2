"""NumPy's functions on the lanes, to about float32's precision.

The compiler puts these in the place of the originals, so a world can be written with `np.exp` or `math.sin`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

from enactlab.engine import ops
from enactlab.engine.lanes import Lane, reinterpret, unary
from enactlab.engine.ops import Number, fma, real, where

INLINE = {"forceinline": True, "error_model": "numpy"}
STAND_INS: dict[Any, Any] = {}
_sqrt, _floor, _ceil, _rint, _trunc = map(unary, ("sqrt", "floor", "ceil", "rint", "trunc"))
_ROUNDER = 1.5 * 2.0**23 + 127  # adding it leaves round(x) + 127, a float32's exponent, in the lowest bits
_LOG2E, _LN2 = math.log2(math.e), math.log(2.0)

for _function in (ops.minimum, ops.maximum, ops.clip):
    register_jitable(**INLINE)(_function)


def _stands_for(original: Any, *aliases: Any, scalars_too: bool = False) -> Callable[[Any], Any]:
    """Use the decorated function when an argument is a lane, and each original when none is."""

    def register(on_lanes: Any) -> Any:
        register_jitable(**INLINE)(on_lanes)
        for each in (original, *aliases):
            STAND_INS[each] = _either(on_lanes, each, scalars_too)
        return on_lanes

    return register


def _either(on_lanes: Any, original: Any, scalars_too: bool) -> Any:
    def stand_in(*arguments: Any) -> Any: ...

    def unchanged(*arguments: Any) -> Any:
        return original(*arguments)

    @overload(stand_in, jit_options=INLINE, strict=False)
    def choose(*arguments: Any) -> Any:
        arrays = any(hasattr(a, "ndim") for a in arguments)
        if any(isinstance(a, Lane) for a in arguments) or (scalars_too and not arrays):
            return on_lanes
        return original if original in (ops.sigmoid, ops.sigmoid2) else unchanged

    return stand_in


def _simple(on_lanes: Any, *originals: Any, scalars_too: bool = False) -> None:
    _stands_for(*originals, scalars_too=scalars_too)(on_lanes)


# Numba's own np.where would allocate an array for each scalar call.
_simple(lambda condition, yes, no: where(condition, yes, no), np.where, scalars_too=True)
_simple(lambda x, low, high: ops.clip(x, low, high), np.clip, scalars_too=True)
_simple(lambda a, b: ops.minimum(a, b), np.minimum, min)
_simple(lambda a, b: ops.maximum(a, b), np.maximum, max)
_simple(lambda x: abs(x), np.abs, np.fabs, math.fabs)
_simple(lambda x: _sqrt(x), np.sqrt, math.sqrt)
_simple(lambda x: _floor(x), np.floor, math.floor)
_simple(lambda x: _ceil(x), np.ceil, math.ceil)
_simple(lambda x: _rint(x), np.rint, np.round, round)
_simple(lambda x: _trunc(x), np.trunc, math.trunc)
_simple(lambda x: real(x), float)
_simple(lambda x: x * x, np.square)
_simple(lambda x: x != x, np.isnan, math.isnan)
_simple(lambda x: where(x > 0.0, 1.0, where(x < 0.0, -1.0, x)), np.sign)
_simple(lambda a, b: _sqrt(fma(a, a, b * b)), np.hypot, math.hypot)
_simple(lambda x: x * (math.pi / 180.0), np.radians, np.deg2rad, math.radians)
_simple(lambda x: x * (180.0 / math.pi), np.degrees, np.rad2deg, math.degrees)
_simple(lambda a, b: (a != 0) & (b != 0), np.logical_and)
_simple(lambda a, b: (a != 0) | (b != 0), np.logical_or)
_simple(lambda a: a == 0, np.logical_not)


@register_jitable(**INLINE)
def _power_of_two(shifted: Number, f: Number) -> tuple[Number, Number, Number]:
    """2^(n + f) as scale · above / below, where `shifted` is n + `_ROUNDER` and |f| ≤ 1/2.

    The ratio is a minimax [2/2] fit of 2^f, with relative error 5e-7. A sigmoid's own division absorbs it.
    """
    even = fma(f, f, 25.039107)
    return reinterpret(reinterpret(shifted) << 23), fma(f, 8.677839, even), fma(f, -8.677839, even)


@_stands_for(ops.sigmoid2)
def sigmoid2(x: Number) -> Number:
    # Stopping at 2^-80 keeps products clear of subnormal numbers, on which some processors crawl.
    x = ops.clip(x, -80.0, 80.0)
    shifted = _ROUNDER - x
    scale, above, below = _power_of_two(shifted, (_ROUNDER - shifted) - x)
    return below / fma(scale, above, below)


@_stands_for(ops.sigmoid)
def sigmoid(x: Number) -> Number:
    return sigmoid2(_LOG2E * x)


@_stands_for(np.exp, math.exp)
def exp(x: Number) -> Number:
    shifted = fma(x, _LOG2E, _ROUNDER)
    scale, above, below = _power_of_two(shifted, fma(x, _LOG2E, _ROUNDER - shifted))
    return where(x < -87.0, 0.0, where(x > 88.0, np.inf, scale * (above / below)))


@_stands_for(np.tanh, math.tanh)
def tanh(x: Number) -> Number:
    square = x * x
    series = x * fma(square, fma(square, fma(square, -17.0 / 315.0, 2.0 / 15.0), -1.0 / 3.0), 1.0)
    return where(square < 0.04, series, fma(2.0, sigmoid(x + x), -1.0))


@_stands_for(np.log, math.log)
def log(x: Number) -> Number:
    """With x = 2^n · m and m near 1: ln m = 2 artanh z, where z = (m - 1)/(m + 1)."""
    bits = reinterpret(real(x)) + (0x3F800000 - 0x3F3504F3)
    m = reinterpret((bits & 0x007FFFFF) + 0x3F3504F3)
    z = (m - 1.0) / (m + 1.0)
    square = z * z
    series = z * fma(square, fma(square, fma(square, fma(square, 2 / 9, 2 / 7), 2 / 5), 2 / 3), 2.0)
    result = where(x < np.inf, fma(real(bits >> 23) - 127.0, _LN2, series), x)
    return where(x > 0.0, result, where(x == 0.0, -np.inf, np.nan))


@register_jitable(**INLINE)
def _sine(x: Number, quarter_turns: float) -> Number:
    """sin(x + quarter_turns · π/2), by Taylor's series about the nearest zero."""
    n = _rint(fma(x, 1.0 / math.pi, 0.5 * quarter_turns))
    k = n - 0.5 * quarter_turns
    r = fma(k, 8.742278e-8, fma(k, -3.1415927410125732, x))  # π in two parts, to keep the low bits
    q = r * r
    p = fma(q, fma(q, fma(q, -1 / 39916800, 1 / 362880), -1 / 5040), 1 / 120)
    value = fma(r * q, fma(q, p, -1 / 6), r)
    return where(_floor(0.5 * n) == 0.5 * n, value, -value)


_simple(lambda x: _sine(x, 0.0), np.sin, math.sin)
_simple(lambda x: _sine(x, 1.0), np.cos, math.cos)
_simple(lambda x: _sine(x, 0.0) / _sine(x, 1.0), np.tan, math.tan)


@_stands_for(np.arctan2, math.atan2)
def arctan2(y: Number, x: Number) -> Number:
    ratio = ops.minimum(abs(x), abs(y)) / ops.maximum(ops.maximum(abs(x), abs(y)), 1e-37)
    far = ratio > math.tan(math.pi / 8)
    z = where(far, (ratio - 1.0) / (ratio + 1.0), ratio)
    q = z * z
    p = fma(q, fma(q, fma(q, fma(q, fma(q, 1 / 13, -1 / 11), 1 / 9), -1 / 7), 1 / 5), -1 / 3)
    angle = fma(z * q, p, z) + where(far, math.pi / 4, 0.0)
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = where(x < 0.0, math.pi - angle, angle)
    return where(y < 0.0, -angle, angle)


_simple(lambda x: arctan2(x, 1.0), np.arctan, math.atan)
_simple(lambda x: arctan2(x, _sqrt(1.0 - x * x)), np.arcsin, math.asin)
_simple(lambda x: arctan2(_sqrt(1.0 - x * x), x), np.arccos, math.acos)


@_stands_for(np.mod)
def mod(a: Number, b: Number) -> Number:
    return fma(-_floor(a / b), b, a)


@_stands_for(np.floor_divide)
def floor_divide(a: Number, b: Number) -> Number:
    return _floor(a / b)


@_stands_for(np.power, math.pow)
def power(a: Number, b: Number) -> Number:
    # With a constant exponent, the compiler keeps just one of these cases.
    b = b + where(a == a, 0.0, 0.0)
    size = exp(b * log(abs(a) + 0.0 * b))
    signed = where(_floor(b) != b, np.nan, where(_floor(0.5 * b) == 0.5 * b, size, -size))
    general = where(b == 0.0, 1.0, where(a < 0.0, signed, size))
    return where(b == 2.0, a * a, where(b == 3.0, a * a * a, where(b == 1.0, a, general)))


for _names, _function in (("mod imod", mod), ("floordiv ifloordiv", floor_divide), ("pow ipow", power)):
    for _name in _names.split():
        overload(getattr(operator, _name), jit_options=INLINE, strict=False)(
            lambda *arguments, f=_function: f if any(isinstance(a, Lane) for a in arguments) else None
        )
