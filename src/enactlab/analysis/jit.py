"""Compiling the analyses' small loops."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the code on disk if there is anywhere to write it.

    Numba's cache notices changes in one file only, so a kernel may call only kernels of its own file.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # both the install folder and the user's cache folder are read-only
        compiled.enable_caching()
    return compiled
