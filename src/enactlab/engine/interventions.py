"""Interventions: changes to a running trial, given as data so that each trial may have its own."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from enactlab.engine.fields import Array, Object
from enactlab.engine.layout import Layout, Stage, Variable
from enactlab.engine.parts import World
from enactlab.errors import EnactlabError, suggest

_MODES = ("set", "add", "hold", "scale")
_MAX_EDITS = 40_000_000  # trials × cells edited: 2 GB


@dataclass(frozen=True)
class Intervention:
    """Change a variable at a time or over a window. `value`, `start`, `stop` and `index` may hold one item a trial.

    `set` and `add` act once, at `start`; given a `stop`, they act at every step until then. `hold` and `scale`
    act at every step until `stop` or the end. A parameter or trial column is changed once, at `start`, and is
    put back at `stop`. A trial whose `start` is infinite is left alone.
    """

    target: str
    """`sensors`, `motors`, or a name such as `world.x` or `brain.y`."""
    value: Any
    mode: Literal["set", "add", "hold", "scale"] = "set"
    _: KW_ONLY
    start: Any = 0.0
    stop: Any = None
    index: Any = None
    """Which item of a vector; all of them if None."""
    body: int | None = None
    """Which body; all of them if None."""


def encode(world: World, name: str, values: Any) -> np.ndarray:
    """Numbers for `values`, which may be words from one of the world's categories."""
    values = np.asarray(values)
    words = world.categories.get(name)
    if values.dtype.kind in "biuf":
        if words and not np.isin(values, np.arange(len(words))).all():
            raise EnactlabError(f"'{name}' holds a number that stands for nothing. Use {', '.join(words)}.")
        return values.astype(float, copy=False)
    text = values.astype(str, copy=False)
    if words is None:
        raise EnactlabError(f"'{name}' should hold numbers, not '{text.flat[0]}'.")
    codes = np.full(text.shape, -1.0)
    for code, word in enumerate(words):
        codes[text == word] = code
    for other in np.unique(text[codes < 0]):
        if other.strip().lower() not in words:
            raise EnactlabError(f"'{other}' is not a {name}. {suggest(other, words)}")
        codes[text == other] = words.index(other.strip().lower())
    return codes


def _each_trial(change: Intervention, name: str, values: Any, count: int) -> np.ndarray:
    values = np.asarray(values, float)
    if values.shape not in ((), (count,)):
        raise EnactlabError(
            f"The intervention on {change.target} has {values.size} items of `{name}` for {count} trials."
        )
    if name != "value" and np.isnan(values).any():
        raise EnactlabError(f"The intervention on {change.target} has NaN in `{name}`.")
    return np.broadcast_to(values, count)


def _cells(change: Intervention, variable: Variable, count: int) -> list[np.ndarray]:
    if isinstance(variable.declared, Array | Object):
        raise EnactlabError(f"{change.target} is not a number or vector, so it can't be intervened on.")
    if change.index is None:
        return [np.broadcast_to(cell, count) for cell in variable.cells]
    index = _each_trial(change, "index", change.index, count)
    if not np.isin(index, np.arange(variable.size)).all():
        raise EnactlabError(f"An index of {change.target} must be a whole number from 0 to {variable.size - 1}.")
    return [variable.start + index.astype(int)]


def as_edits(
    changes: Sequence[Intervention],
    world: World,
    layout: Layout,
    count: int,
    first_value: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The table that the loop reads: (trial, edit, [cell, stage, start, stop, keep, value])."""
    edits: list[tuple[Any, ...]] = []
    restores: list[tuple[Any, ...]] = []
    for change in changes:
        if change.mode not in _MODES:
            raise EnactlabError(f"'{change.mode}' is no kind of intervention. {suggest(change.mode, _MODES)}")
        variables = [v for v in layout.find(change.target) if change.body in (None, v.body)]
        if not variables:
            raise EnactlabError(f"Body {change.body} has no variable {change.target}.")
        value = _each_trial(change, "value", encode(world, variables[0].name, change.value), count)
        keep = value if change.mode == "scale" else float(change.mode == "add")
        value = np.zeros(count) if change.mode == "scale" else value
        start, stop = (
            np.clip(np.rint(_each_trial(change, name, time, count) / world.dt), 0, world.steps)
            for name, time in (("start", change.start), ("stop", np.inf if change.stop is None else change.stop))
        )
        for variable in variables:
            lasting = variable.stage == Stage.PARAMETER
            once = lasting or (change.stop is None and change.mode in ("set", "add"))
            for cell in _cells(change, variable, count):
                edits.append((cell, variable.stage, start, np.minimum(start + 1, stop) if once else stop, keep, value))
                if lasting and change.stop is not None:
                    restores.append((cell, variable.stage, stop, stop + (start < stop), 0.0, first_value(cell)))
    if count * (len(restores) + len(edits)) > _MAX_EDITS:
        raise EnactlabError(f"Trials × intervened cells may be at most {_MAX_EDITS:,}. Run the trials in parts.")
    table = np.empty((count, len(restores) + len(edits), 6))
    for k, items in enumerate(restores + edits):  # restore first: another window may open at that step
        for column, item in enumerate(items):
            table[:, k, column] = item
    return table
