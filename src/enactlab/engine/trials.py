"""Checking a table of trials, and turning it into values for cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from enactlab.engine.fields import Array, Object
from enactlab.engine.interventions import encode
from enactlab.engine.layout import Layout, cells_of
from enactlab.engine.parts import Columns, World
from enactlab.engine.random import stream_starts, trial_seeds
from enactlab.errors import EnactlabError

MAX_TRIALS = 10_000_000
_SHARED = ("dt", "duration", "sensor_delay", "noise_steps")


def _within_limit(count: int) -> int:
    if not 1 <= count <= MAX_TRIALS:
        raise EnactlabError(f"There must be from 1 to {MAX_TRIALS:,} trials, not {count:,}.")
    return count


def _structure(world: World, apart_from: str) -> str:
    return repr((world.steps, world.parameters() | {apart_from: None}))


def structural(world: World, table: Columns) -> list[str]:
    """The columns that set the trial's length or other parameters, as `fall_speed` does. A batch can't vary them.

    Raises `EnactlabError` if a column that is a setting holds a value that the setting refuses.
    """

    def reshapes(name: str) -> bool:
        values = {float(table[name].min()), float(table[name].max())} - {getattr(world, name)}
        return any(_structure(world.replace({name: v}), name) != _structure(world, name) for v in values)

    settings = [name for name in table if name in type(world).model_fields and name not in world.columns]
    return [name for name in settings if isinstance(world.parameters().get(name), int | float) and reshapes(name)]


def prepare(world: World, trials: Any, seed: int) -> tuple[Columns, int]:
    """The complete table, with the world's columns first and its words spelt one way; and its length."""
    count = 1
    if isinstance(trials, int | np.integer):
        count = _within_limit(int(trials))
        trials = world.draw(np.random.default_rng(seed), count)
    given = {str(name): np.asarray(values) for name, values in ({} if trials is None else trials).items()}
    lengths = {len(values) for values in given.values() if values.ndim}
    if len(lengths) > 1:
        raise EnactlabError(f"The trial columns differ in length: {', '.join(map(str, sorted(lengths)))}.")
    count = _within_limit(lengths.pop() if lengths else count)
    table = {}
    for name, values in given.items():
        name = name.removeprefix("world.")
        if name in _SHARED:
            raise EnactlabError(f"'{name}' is the same in all trials of a batch. Set it on the world.")
        numbers = encode(world, name, values if values.ndim else np.full(count, values))
        if not np.isfinite(numbers).all():
            trial = np.argwhere(~np.isfinite(numbers))[0, 0]
            raise EnactlabError(f"Trial {trial} (counting from 0) has no finite number for '{name}'.")
        words = world.categories.get(name)
        table[name] = np.array(words)[numbers.astype(int)] if words else numbers
    if "seed" in table:
        table["seed"] = table["seed"].astype(np.int64)
    table = world.complete(table, count)
    return {name: table[name] for name in world.columns} | table, count


def _cell_table(
    world: World, layout: Layout, table: Mapping[str, np.ndarray], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The cells that the table's columns name, and their values with one row an entry of the table."""
    named = [(variable, values) for name, values in table.items() for variable in layout.find(name)]
    cells = cells_of(variable for variable, _ in named)
    numbers, at = np.empty((count, len(cells))), 0
    for variable, values in named:
        block = encode(world, variable.name, values).reshape(count, -1)
        if block.shape[1] not in (1, variable.size) or isinstance(variable.declared, Array | Object):
            raise EnactlabError(f"'{variable.name}' needs {variable.size} numbers a trial, not {block.shape[1]}.")
        numbers[:, at : at + variable.size] = block
        at += variable.size
    return cells, numbers


class Batch:
    """Trials as the loop loads them. With `genomes`, each of their rows meets every trial in turn."""

    def __init__(
        self, world: World, layout: Layout, trials: Any, seed: int, genomes: Mapping[str, np.ndarray], noisy: bool
    ) -> None:
        table, count = prepare(world, trials, seed)
        if names := structural(world, table):
            raise EnactlabError(
                f"'{names[0]}' sets how long a trial lasts, or other parameters, so a batch can't vary it. "
                "Set it on the world, or give the table to `evaluate`, which runs each value apart."
            )
        seeds = table["seed"] if "seed" in table else trial_seeds(seed, count)
        cells, columns = _cell_table(world, layout, {k: v for k, v in table.items() if k != "seed"}, count)
        self.noisy = noisy or any(name.endswith("_noise") for name in table)
        for number, stream in enumerate(layout.streams):
            if self.noisy or stream.owner != "engine":
                cells, columns = (np.append(cells, stream.cells), np.hstack([columns, stream_starts(seeds, number)]))

        copies = max(map(len, genomes.values()), default=1)
        self.genome_cells, self.genomes = _cell_table(world, layout, genomes, copies)
        self.count = _within_limit(count * copies)
        self.genome_of, trial_of = np.divmod(np.arange(self.count), count)

        def repeated(values: np.ndarray) -> np.ndarray:
            return values if copies == 1 else values.take(trial_of, axis=0)

        self.table = {name: repeated(values) for name, values in table.items()}
        self.seeds, self.cells, self.columns = repeated(seeds), cells, repeated(columns)
        self.kinds = [self.columns[:, k] for k, cell in enumerate(cells.tolist()) if cell in layout.categorical]
        self._image = layout.image

    def first_value(self, cell: np.ndarray) -> np.ndarray:
        """What each trial starts with in its entry of `cell`."""
        value = self._image[cell]
        for k in np.flatnonzero(np.isin(self.genome_cells, cell)):
            value = np.where(cell == self.genome_cells[k], self.genomes[self.genome_of, k], value)
        for k in np.flatnonzero(np.isin(self.cells, cell)):
            value = np.where(cell == self.cells[k], self.columns[:, k], value)
        return value
