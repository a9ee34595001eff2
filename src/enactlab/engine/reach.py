"""All that a kernel reaches: its helper functions and constants, in whatever file they are.

The compile cache is keyed by a digest of these, so it can't go stale.
"""

import builtins
import dis
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from enum import Enum
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from enactlab.engine import ops

_STANDARD = sysconfig.get_path("stdlib")


def in_library(function: FunctionType) -> bool:
    """Whether `function` is installed code that Numba either knows by name or can't compile."""
    package = (function.__module__ or "").partition(".")[0]
    # The path tells the standard library from a user's own code.py or signal.py.
    standard = package in sys.stdlib_module_names and function.__code__.co_filename.startswith((_STANDARD, "<frozen"))
    return standard or package in ("numpy", "numba", "scipy")


def helper(value: Any) -> FunctionType | None:
    """The function behind `value`, if it is one that gets compiled into the kernel."""
    value = getattr(value, "py_func", value) if type(value).__module__.startswith("numba.") else value
    if isinstance(value, FunctionType) and value.__module__ != ops.__name__ and not in_library(value):
        return value
    return None


@cache
def names(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that `code` reads, and the attributes that it reads off them, inner functions included."""
    loaded, attributes, chained = set(), set(), False
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            loaded.add(instruction.argval)
        if chained and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes.add(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            chained = instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            loaded.update(names(inner)[0])
            attributes.update(names(inner)[1])
    return tuple(sorted(loaded)), tuple(sorted(attributes))


def globals_of(function: FunctionType) -> dict[str, Any]:
    scope = {**vars(builtins), **function.__globals__}
    return {name: scope[name] for name in names(function.__code__)[0] if name in scope}


def attributes_of(module: ModuleType, wanted: tuple[str, ...]) -> dict[str, Any]:
    listed = vars(module).get("__all__", ())  # some modules import these only on first use
    return {name: getattr(module, name) for name in wanted if name in vars(module) or name in listed}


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
