"""Numba's pages of errors, boiled down to the user's line and the mend."""

import linecache
import re
from pathlib import Path

from enactlab.errors import EnactlabError


class CompileError(EnactlabError):
    """A world or brain can't be compiled in the way that was asked for."""


class SlowWayWarning(UserWarning):
    """A world or brain runs, but in a slower way than it could."""


_MENDS = (
    (
        r"bool\(lane_|(not_|truth)\(lane_",
        "a branch (`if`, `while`, `and`, `or`, `not`) depends on a value that differs between trials. "
        "Write `np.where(condition, a, b)`, and join conditions with `&`, `|` and `~`",
    ),
    (r"Unknown attribute '(\w+)' of type record_", "`{0}` is not a setting, a column or in `state()`"),
    (r"Cannot resolve setattr: \(record_\w+\)\.(\w+)", "`{0}` is not in `state()`"),
    (
        r"(?:getitem|setitem)\(vector_\w+, lane_|(?:range|int)\(lane_",
        "an index or loop length differs between trials. Loop over a fixed range and choose with `np.where`",
    ),
    (
        r">>> \w+\([^\n]*vector_|can't be assigned as a whole|of type vector_",
        "a vector is used as a whole. Loop over it: `for i in range(len(v))`",
    ),
    (
        r"Untyped global name '(\w+)'",
        "`{0}` is a Python object that can't be compiled. Use numbers, tuples and functions",
    ),
    (
        r">>> [^\n]*lane_|can't resolve ufunc",
        "a function here has no lane version. Write it with the functions listed in docs/extending.md",
    ),
)


def diagnose(error: Exception) -> CompileError:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    mend = "Numba can't compile this. Keep to arithmetic, fixed loops and the functions in docs/extending.md"
    for pattern, advice in _MENDS:
        if found := re.search(pattern, text):
            mend = advice.format(*found.groups())
            break
    for name, line in re.findall(r'File "([^"]+)", line (\d+)', text):
        if Path(name).resolve().parent != Path(__file__).resolve().parent and "numba" not in Path(name).parts:
            source = linecache.getline(name, int(line)).strip()
            return CompileError(f"{Path(name).name}, line {line}: {mend}.\n    {source}")
    return CompileError(f"{mend}.")
