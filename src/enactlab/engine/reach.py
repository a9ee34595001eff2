"""All that a kernel reaches: its helper functions and constants, in whatever file they are.

The compile cache is keyed by a digest of these, so it can't go stale.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from enactlab.engine import ops

_LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names} - {"__main__"}


def in_library(value: Any) -> bool:
    """Whether `value` is installed code that Numba either knows by name or can't compile."""
    home = sys.modules.get(getattr(value, "__module__", None) or "")
    if home is None or home.__name__.partition(".")[0] not in _LIBRARIES:
        return False
    # A user's own file may be called code.py or signal.py.
    return (
        getattr(home, "__file__", None) is None
        or str(home.__file__).startswith((sys.base_prefix, sys.prefix))
        or (home.__name__.partition(".")[0] not in sys.stdlib_module_names)
    )


def helper(value: Any) -> FunctionType | None:
    """The function behind `value`, if it is one that gets compiled into the kernel."""
    value = getattr(value, "py_func", value) if type(value).__module__.startswith("numba.") else value
    if isinstance(value, FunctionType) and value.__module__ != ops.__name__ and not in_library(value):
        return value
    return None


@cache
def names(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that `code` reads, and all the names in it, inner functions included."""
    loaded = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    every = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            loaded.update(names(inner)[0])
            every.update(names(inner)[1])
    return tuple(sorted(loaded)), tuple(sorted(every))


def globals_of(function: FunctionType) -> dict[str, Any]:
    scope = {**function.__builtins__, **function.__globals__}
    return {name: scope[name] for name in names(function.__code__)[0] if name in scope}


def attributes_of(module: ModuleType, wanted: tuple[str, ...]) -> dict[str, Any]:
    found = {name: vars(module)[name] for name in wanted if name in vars(module)}
    return found | {name: getattr(module, name) for name in wanted if name in vars(module).get("__all__", ())}


def _describe(value: Any, wanted: tuple[str, ...], seen: dict[Any, int]) -> Iterator[str]:
    function = helper(value)
    if function is not None or isinstance(value, ModuleType):
        key = function or (value, wanted)
        known = key in seen
        yield f"#{seen.setdefault(key, len(seen))}"
        if known:
            return
    if function is not None:
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        options = sorted(getattr(value, "targetoptions", {}).items())
        parts = (function.__code__, function.__defaults__, closure, globals_of(function), repr(options))
        yield from _describe(parts, names(function.__code__)[1], seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in ("numpy", "math"):
            yield from _describe(attributes_of(value, wanted), wanted, seen)
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames, value.co_freevars, value.co_argcount))
        yield from _describe(value.co_consts, wanted, seen)
    elif isinstance(value, tuple | list | dict):
        yield f"{type(value).__name__}{len(value)}{getattr(value, '_fields', '')}"
        for item in value.items() if isinstance(value, dict) else value:
            yield from _describe(item, wanted, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, type) and issubclass(value, Enum):
        yield repr(list(value))
    elif hasattr(value, "_defn"):  # a Numba intrinsic
        yield from _describe(value._defn, wanted, seen)
    elif callable(value) and hasattr(value, "__qualname__"):
        yield f"{getattr(value, '__module__', '')}.{value.__qualname__}{getattr(value, '_fields', '')}"
    else:
        yield repr(value)  # one that shows an address never matches again, which is safe


def digest(*values: Any) -> str:
    """A fingerprint of `values` and of everything that the functions among them reach."""
    return hashlib.sha256("\0".join(_describe(values, (), {})).encode()).hexdigest()[:32]
