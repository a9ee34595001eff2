"""Compiling the trial loop, and finding it again in Numba's cache."""

import contextlib
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core.registry import cpu_target

from enactlab.engine import loop, ops, reach
from enactlab.engine.diagnosis import CompileError, diagnose
from enactlab.engine.layout import Field
from enactlab.errors import EnactlabError

Kernel = Callable[..., None]
_kernels: dict[str, Kernel | CompileError] = {}
_lock = threading.Lock()
_run_batch: Any = None
_attach: Any = None


def _entry(memory: np.ndarray, job: loop.Job, trials: np.ndarray, rows: np.ndarray, ended: np.ndarray) -> None:
    """A template: each kernel is a copy of this with its own `_run_batch` and `_attach`."""
    for first in range(0, len(trials), memory.shape[1]):
        _run_batch(_attach(memory), memory, job, trials[first : first + memory.shape[1]], rows, ended)


@cache
def _toolchain() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    processor = numba.config.CPU_NAME, numba.config.CPU_FEATURES, binding.get_host_cpu_features().flatten()
    return reach.digest(sources, numba.__version__, np.__version__, processor, binding.get_host_cpu_name())


class _Copier:
    """Compiles copies of plain functions.

    So helpers need no decorator, NumPy's names can take their lane meanings, and Numba can't reuse a
    version that it compiled before a constant changed.
    """

    def __init__(self, key: str) -> None:
        from enactlab.engine.lane_math import STAND_INS

        self.key, self.stand_ins = key, STAND_INS
        self.copies: dict[Any, Any] = {}

    def __call__(self, value: Any, wanted: tuple[str, ...] = ()) -> Any:
        if isinstance(value, ModuleType):
            if value.__name__ in ("random", "numpy.random"):
                raise EnactlabError(
                    "A world or brain draws from a global random generator, so its trials could not be "
                    "repeated. Put `'random': Stream()` in its state, and call `uniform(s.random)` or `normal`."
                )
            if (value, wanted) not in self.copies:
                module = self.copies[value, wanted] = ModuleType(value.__name__)
                vars(module).update({k: self(v, wanted) for k, v in reach.attributes_of(value, wanted).items()})
            return self.copies[value, wanted]
        if function := reach.helper(value):
            return self.copies.get(function) or self._compile(function, getattr(value, "targetoptions", None))
        with contextlib.suppress(TypeError):  # unhashable
            return self.stand_ins.get(value, value)
        return value

    def _compile(self, function: FunctionType, own_options: dict[str, Any] | None) -> Any:
        cells = tuple(CellType() for _ in function.__closure__ or ())
        scope: dict[str, Any] = {"__name__": ops.__name__}
        copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
        # Cached kernels share one table of symbols, so no two may use a name for different code.
        copy.__qualname__ = f"{function.__name__}_{self.key}_{len(self.copies)}"
        options = {"forceinline": True, "_nrt": function.__module__ != loop.__name__}
        if own_options is not None:  # already decorated with numba.njit: keep the author's choices
            options = {name: own_options[name] for name in ("fastmath", "forceinline") if name in own_options}
        self.copies[function] = numba.njit(
            copy, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
        )
        wanted = reach.names(function.__code__)[1]
        scope.update({name: self(item, wanted) for name, item in reach.globals_of(function).items()})
        for cell, old in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self(old.cell_contents, wanted)
        return self.copies[function]


class _Scope(dict[str, Any]):
    """The entry's globals. They are made only when Numba asks, which it doesn't on a cache hit."""

    def __init__(self, make: Callable[[], dict[str, Any]]) -> None:
        super().__init__(__name__=__name__, __builtins__=__builtins__)
        self.make = make

    def __missing__(self, name: str) -> Any:
        if name not in ("_run_batch", "_attach"):
            raise KeyError(name)
        self.update(self.make())
        return self[name]


def kernel(run_batch: Callable[..., None], root: Field, width: int, shared: bool, example: tuple[Any, ...]) -> Kernel:
    """The compiled loop for arguments like `example`. Raises `CompileError` if the code can't be compiled."""
    key = reach.digest(run_batch, repr(root), width, shared, _toolchain())

    def make() -> dict[str, Any]:
        from enactlab.engine.views import attacher

        scope = {"_run_batch": _Copier(key)(run_batch), "_attach": attacher(root, width, shared)}
        cpu_target.typing_context.refresh()  # the compile is under way, and has yet to hear of the lane types
        cpu_target.target_context.refresh()
        return scope

    with _lock:
        if key not in _kernels:
            entry = FunctionType(_entry.__code__, _Scope(make), "trials")
            entry.__qualname__ = f"trials_{key}"  # a cache file of its own, so that no two kernels race for one
            compiled = numba.njit(entry, nogil=True, _nrt=False, no_cfunc_wrapper=True)
            with contextlib.suppress(RuntimeError):  # no folder can be written
                compiled.enable_caching()
            try:
                _compile(compiled, tuple(map(numba.typeof, example)))
                _kernels[key] = compiled
            except (numba.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
                _kernels[key] = diagnose(error)
    found = _kernels[key]
    if isinstance(found, CompileError):
        raise found
    return found


def _compile(compiled: Any, signature: tuple[Any, ...]) -> None:
    try:
        try:
            compiled.compile(signature)
        except (UnpicklingError, EOFError):  # Numba's cache file was cut short, as by a power cut
            compiled.recompile()  # which empties it
            compiled.compile(signature)
    except OSError:
        if not compiled.signatures:  # else only saving to the cache failed, as on a full disk
            raise
    compiled.disable_compile()
