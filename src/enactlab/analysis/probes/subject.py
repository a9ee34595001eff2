"""An agent under test, and the one batched sweep that every probe is made of."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from enactlab.engine import Array, Brain, Columns, Intervention, Object, Result, Simulator, World
from enactlab.engine.layout import Variable
from enactlab.engine.trials import Batch
from enactlab.errors import EnactlabError

TRIALS = 256
MAX_TRIALS = 5_000_000  # in one sweep
_BATCH_CELLS = 2_000_000  # recorded at once
Design = Callable[[Any], Sequence[Intervention]]


@dataclass(frozen=True)
class Contrast:
    """The two kinds of trial that an agent is to tell apart."""

    column: str
    values: dict[str, np.ndarray]
    """Both kinds' values of `column`, and of each column that goes with it, as width may with shape."""

    @classmethod
    def of(cls, world: World, trials: Columns) -> "Contrast | None":
        """From the first column that holds several words, or just two numbers."""
        for name in world.columns:
            present = np.unique(trials[name])
            words = [word for word in world.categories.get(name, ()) if word in present]
            if trials[name].ndim > 1 or (len(words) < 2 and len(present) != 2) or len(trials[name]) < 3:
                continue
            kinds = [trials[name] == level for level in (words or present)[:2]]
            tied = [c for c in world.columns if all(len(np.unique(trials[c][kind])) == 1 for kind in kinds)]
            values = {c: np.array([trials[c][kind][0] for kind in kinds]) for c in tied}
            return cls(name, {c: pair for c, pair in values.items() if np.any(pair[0] != pair[1])})
        return None

    @property
    def names(self) -> list[str]:
        """Such as `circles`, or `objects with sway 3`."""
        levels = self.values[self.column].tolist()
        return [f"{v}s" if isinstance(v, str) else f"objects with {self.column} {v:g}" for v in levels]

    def kind(self, values: ArrayLike) -> np.ndarray:
        """0 or 1 for each value of `column`."""
        return (np.asarray(values) != self.values[self.column][0]).astype(int)


class Subject:
    """A brain in a world, with the trials that every probe repeats.

    `trials` is a table, or a number to draw. If drawn trials are of two kinds, such as circles and diamonds,
    they come in twins that differ in kind alone. `score` takes the place of the world's own.
    """

    def __init__(
        self,
        world: World,
        brain: Brain,
        trials: Any = TRIALS,
        *,
        seed: int = 0,
        jobs: int | None = None,
        score: Callable[[Result], Any] | None = None,
    ) -> None:
        self.world, self.brain, self.seed, self._score = world, brain, seed, score
        self.simulator = Simulator(world, brain, jobs=jobs)
        self._use(trials, seed)

    def _use(self, trials: Any, seed: int) -> None:
        drawn = isinstance(trials, int | np.integer)
        batch, sample = (Batch(self.world, self.simulator.layout, each, seed, {}, False) for each in (trials, 64))
        self.contrast = Contrast.of(self.world, sample.table if drawn else batch.table)
        self.trials: Columns = {"seed": batch.seeds} | batch.table
        self.twinned = drawn and self.contrast is not None
        if drawn and self.contrast:
            rows = np.arange(batch.count + batch.count % 2)
            self.trials = {name: values[rows // 2] for name, values in self.trials.items()}
            self.trials |= {name: pair[rows % 2] for name, pair in self.contrast.values.items()}

    def redrawn(self, trials: Any, seed: int | None = None) -> Self:
        """The same agent on other trials, with nothing compiled again."""
        other = self.head(0)
        other._use(trials, self.seed if seed is None else seed)
        return other

    def head(self, count: int) -> Self:
        """The same agent on the first `count` trials."""
        return self.only(slice(count))

    def only(self, chosen: np.ndarray | slice) -> Self:
        """The same agent on the trials that a mask or slice picks."""
        other = copy(self)
        other.trials = {name: values[chosen] for name, values in self.trials.items()}
        other.twinned = self.twinned and isinstance(chosen, slice)
        for cached in ("baseline", "record"):
            vars(other).pop(cached, None)
        return other

    def __len__(self) -> int:
        return len(self.trials["seed"])

    @property
    def duration(self) -> float:
        return self.world.steps * self.world.dt

    def times(self, count: int) -> np.ndarray:
        """Up to `count` evenly spaced times at which a step starts."""
        return np.unique(np.arange(count) * self.world.steps // count) * self.world.dt

    def has(self, *names: str) -> bool:
        """Whether the world has all these columns, parameters or states."""
        return {*names} <= {v.name for v in self.simulator.layout.variables if v.owner == "world"}

    def need(self, *names: str) -> None:
        if not self.has(*names):
            raise EnactlabError(f"This probe needs a world with {', '.join(names)}.")

    def two_kinds(self) -> Contrast:
        if self.contrast is None:
            raise EnactlabError("This probe needs trials of two kinds, such as circles and diamonds.")
        return self.contrast

    @property
    def neurons(self) -> Variable | None:
        """The state that stands for the brain's neurons: `y`, or else its first number or vector.

        A brain that keeps a memory in arrays has none, since its numbers may be places in them.
        """
        own = [v for v in self.simulator.layout.variables if (v.owner, v.body) == ("brain", 0)]
        if any(isinstance(v.declared, Array | Object) for v in own):
            return None
        return min((v for v in own if v.plain and v.size), key=lambda v: v.name != "y", default=None)

    @property
    def recordable(self) -> list[str]:
        """The sensors, the motors and the neurons, by the names that records use."""
        ports = [port for port in ("sensors", "motors") if getattr(self.world, port)]
        return ports + ([f"brain.{self.neurons.name}"] if self.neurons else [])

    @cached_property
    def record(self) -> xr.Dataset:
        """The untouched trials' sensors, motors and neurons, at about 200 times after the start."""
        every = max(1, self.world.steps // 200)
        return self.simulator.run(self.trials, record=self.recordable, every=every).record.isel(time=slice(1, None))

    def _batch_size(self, record: Sequence[str]) -> int:
        """How many runs may be made at once, if these variables are recorded at every step."""
        cells = sum(v.size for name in record for v in self.simulator.layout.find(name))
        size, lanes = max(1, _BATCH_CELLS // max(64, cells * self.world.steps)), self.simulator.layout.lanes
        return size // lanes * lanes or size

    def full_records(self, name: str) -> Iterator[xr.Dataset]:
        """A variable at every step of the untouched trials, a few trials at a time to spare memory."""
        size, numbers = self._batch_size([name]), np.arange(len(self))
        for first in range(0, len(self), size):
            some = slice(first, first + size)
            result = self.simulator.run({k: values[some] for k, values in self.trials.items()}, record=name)
            yield result.record.assign_coords(trial=numbers[some])

    def _measures(self, result: Result) -> Columns:
        outcomes = result.outcomes | ({"score": self._score(result)} if self._score else {})
        arrays = {name: np.asarray(values) for name, values in outcomes.items()}
        measures = {name: a.astype(float) for name, a in arrays.items() if a.ndim == 1 and a.dtype.kind in "biuf"}
        if "separation" in measures and "caught" not in measures and hasattr(self.world, "max_separation"):
            measures["caught"] = (measures["separation"] < self.world.max_separation / 2).astype(float)
        return measures

    @cached_property
    def baseline(self) -> Columns:
        """The untouched trials' outcomes. An object is `caught` within half of `max_separation`."""
        return self._measures(self.simulator.run(self.trials))

    def sweep(
        self,
        design: Design | None = None,
        /,
        *,
        record: Sequence[str] = (),
        measure: Callable[[xr.Dataset, Any], Columns] | None = None,
        **axes: Any,
    ) -> xr.Dataset:
        """Run every trial at every combination of the `axes`' values, as one batch.

        `design(t)` returns the interventions. `t` has an array for each axis, for each trial column and for
        `trial`, the trial's number, with one item a run. An axis that is named after a column replaces it.
        The result has the outcomes over the axes and `trial`; `loss`, the fall in score; and `flipped`, which
        is 1 where a catch became a miss or a miss a catch. `measure(record, t)` may add outcomes of its own,
        from the variables named in `record`, at every step.
        """
        coords = {name: np.atleast_1d(values) for name, values in axes.items()} | {"trial": np.arange(len(self))}
        if design is None and (idle := axes.keys() - self.trials.keys()):
            raise EnactlabError(f"The axis '{min(idle)}' is no trial column, and there is no design to use it.")
        shape = tuple(map(len, coords.values()))
        if not 0 < np.prod(shape, dtype=float) <= MAX_TRIALS:
            raise EnactlabError(f"A sweep may have from 1 to {MAX_TRIALS:,} runs, not {' × '.join(map(str, shape))}.")
        runs, size, batches = int(np.prod(shape)), self._batch_size(record), []
        for first in range(0, runs, size):
            places = np.unravel_index(np.arange(first, min(first + size, runs)), shape)
            grid = {name: values[place] for (name, values), place in zip(coords.items(), places, strict=True)}
            table = {
                name: grid[name] if name in axes else values[grid["trial"]] for name, values in self.trials.items()
            }
            t = SimpleNamespace(**(table | grid))
            result = self.simulator.run(table, interventions=design(t) if design else (), record=record)
            batches.append(self._measures(result) | (measure(result.record, t) if measure else {}))
        return self._labelled(coords, batches)

    def vary(self, axis: str, parameters: Columns) -> xr.Dataset:
        """Like `sweep`, along an axis of the rows of `parameters`, such as `brain.weights`."""
        result = self.simulator.run(self.trials, genomes=parameters)
        coords = {axis: np.arange(len(result) // len(self)), "trial": np.arange(len(self))}
        return self._labelled(coords, [self._measures(result)])

    def _labelled(self, coords: Columns, batches: list[Columns]) -> xr.Dataset:
        shape = tuple(map(len, coords.values()))
        data = {name: np.concatenate([batch[name] for batch in batches]).reshape(shape) for name in batches[0]}
        if "score" in data:
            data["loss"] = self.baseline["score"] - data["score"]
        if "caught" in data:
            data["flipped"] = np.abs(self.baseline["caught"] - data["caught"])
        labels = {k: ("trial", v) for k, v in self.trials.items() if v.ndim == 1 and k not in {*coords, *data}}
        if "caught" in data:
            labels["usually_caught"] = ("trial", self.baseline["caught"] > 0)
        if self.contrast:
            kinds = self.contrast.kind(self.trials[self.contrast.column])
            labels["kind"] = ("trial", np.array(self.contrast.names)[kinds])
        return xr.Dataset({name: (tuple(coords), values) for name, values in data.items()}, labels | coords)
