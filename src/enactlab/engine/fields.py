"""What a world or brain may keep in its state, beyond plain numbers and fixed-length vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Wiring:
    """The weights of the connections that exist, for `inflow`. Absent ones cost nothing."""

    edges: tuple[tuple[int, int], ...]
    values: Any

    @cached_property
    def into(self) -> dict[int, list[tuple[int, int]]]:
        """For each target, the number and the source of each connection that leads to it."""
        found: dict[int, list[tuple[int, int]]] = {}
        for k, (source, target) in enumerate(self.edges):
            found.setdefault(target, []).append((k, source))
        return found

    @classmethod
    def of(cls, matrix: Any) -> "Wiring":
        """From a matrix indexed [from][to], in which 0 means no connection."""
        matrix = np.asarray(matrix, float)
        return cls(tuple((i, j) for i, j in np.argwhere(matrix).tolist()), matrix[matrix != 0])


@dataclass(frozen=True)
class Stream:
    """A source of random numbers for `uniform` and `normal`, seeded for each trial."""


@dataclass(frozen=True)
class Tape:
    """A vector whose length may change without a recompile, such as one value a step."""

    values: Any


@dataclass(frozen=True)
class Array:
    """A NumPy array of any shape and dtype, copied for each trial. A part with one can't use the lanes.

    Only the dtype and the number of dimensions are compiled in. Among the parameters it must not be written,
    and is not copied again.
    """

    values: np.ndarray


@dataclass(frozen=True)
class Object:
    """Any Python object, made anew for each trial. A part with one runs as plain Python."""

    make: Callable[[], Any]
