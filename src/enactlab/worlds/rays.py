"""Where a ray meets a shape.

A ray starts at the origin with unit direction (ux, uy), and the shape's centre is at (x, y). Each function
gives the stretch (near, far) of the ray's line that lies in the shape; near > far, or NaN, is a miss.
"""

import numpy as np

from enactlab.engine import Number, fma, maximum, minimum, where


def circle(ux: Number, uy: Number, x: Number, y: Number, radius: Number) -> tuple[Number, Number]:
    along, across = fma(x, ux, y * uy), fma(x, uy, -(y * ux))
    half = np.sqrt(fma(-across, across, radius * radius))
    return along - half, along + half


def slants(ux: Number, uy: Number) -> tuple[Number, Number]:
    """1/(uy + ux) and 1/(uy - ux): what `diamond` needs to know of a ray."""
    a, b = uy + ux, uy - ux
    return 1.0 / where(a == 0.0, 1e-12, a), 1.0 / where(b == 0.0, 1e-12, b)


def diamond(a: Number, b: Number, x: Number, y: Number, half_width: Number) -> tuple[Number, Number]:
    """A diamond is where two diagonal bands cross. `a` and `b` are the ray's `slants`."""
    middle_a, middle_b, reach_a, reach_b = (y + x) * a, (y - x) * b, abs(a), abs(b)
    near = maximum(fma(-half_width, reach_a, middle_a), fma(-half_width, reach_b, middle_b))
    return near, minimum(fma(half_width, reach_a, middle_a), fma(half_width, reach_b, middle_b))


def line(ux: Number, uy: Number, x: Number, y: Number, half_width: Number) -> tuple[Number, Number]:
    """A horizontal segment."""
    along = y / uy
    return along, where(abs(fma(along, ux, -x)) <= half_width, along, -np.inf)


def closeness(near: Number, far: Number, start: Number, end: Number) -> Number:
    """How much of a ray that runs from `start` to `end` lies beyond the hit: 0 if it sees nothing.

    A ray that starts inside the shape is hit at once, and nothing behind its start is seen.
    """
    hit = maximum(near, start)
    return where(hit <= far, maximum(end - hit, 0.0), 0.0)
