"""Running trials: from a world, brains and a table to a `Result`."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from enactlab.engine import loop, plain
from enactlab.engine.diagnosis import CompileError, SlowWayWarning
from enactlab.engine.fields import Array, Object, Stream
from enactlab.engine.interventions import Intervention, as_edits
from enactlab.engine.layout import Layout, Stage, Variable
from enactlab.engine.parts import Brain, World, seat
from enactlab.engine.random import stream_starts, trial_seeds
from enactlab.engine.result import Result, Samples
from enactlab.engine.threads import cores, share
from enactlab.engine.trials import cell_table, prepare
from enactlab.errors import EnactlabError, suggest

Way = Literal["lanes", "exact", "python"]
WAYS: tuple[Way, ...] = ("lanes", "exact", "python")
LANES = 32
MAX_WORK = 1e13  # trials × steps
MAX_BYTES = 4e9  # of a record, or of the final states


def _aligned(cells: int, width: int) -> np.ndarray:
    dtype = np.dtype(np.float32 if width > 1 else np.float64)
    raw = np.zeros(cells * width * dtype.itemsize + 256, np.uint8)
    return raw[-raw.ctypes.data % 256 :][: cells * width * dtype.itemsize].view(dtype).reshape(cells, width)


def _cells(variables: Iterable[Variable]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *(variable.cells for variable in variables)])


class Simulator:
    """A world and its brains, laid out and compiled once, for running many batches.

    `way` is the fastest that may be used. A part that can't run that way gets the next one that works.
    """

    def __init__(
        self, world: World, brains: Brain | Sequence[Brain], way: Way = "lanes", jobs: int | None = None
    ) -> None:
        if way not in WAYS:
            raise EnactlabError(f"'{way}' is no way of running. {suggest(way, WAYS)}")
        self.world, self.jobs = world, cores(jobs)
        self.brains = seat(world, brains if isinstance(brains, Brain) else list(brains))
        self.layout = Layout(world, self.brains)
        self._run_batch = loop.build(world, self.brains)
        self._kernel: Any = None
        self.way = way
        if self.layout.has(Object) or not all(part.compiled for part in (world, *self.brains)):
            self.way = "python"
        elif way == "lanes" and (self.layout.has(Array) or max(world.steps, len(self.layout.image)) >= 2**24):
            self.way = "exact"  # a float32 counts only to 2^24

    def run(
        self,
        trials: Any = None,
        *,
        interventions: Sequence[Intervention] = (),
        record: bool | Sequence[str] = False,
        every: int = 1,
        times: Any = None,
        seed: int = 0,
        keep_brains: bool = False,
        genomes: Mapping[str, np.ndarray] | None = None,
        genome_of: np.ndarray | None = None,
    ) -> Result:
        """See `simulate`. `genomes` holds parameters with one row a genome, and `genome_of` each trial's row."""
        world, layout = self.world, self.layout
        table, count = prepare(world, trials, seed)
        if count * world.steps > MAX_WORK:
            raise EnactlabError(
                f"{count:,} trials of {world.steps:,} steps pass the limit of {MAX_WORK:.0e} steps."
            )
        seeds = table["seed"] if "seed" in table else trial_seeds(seed, count)
        column_cells, columns = cell_table(
            world, layout, {k: v for k, v in table.items() if k != "seed"}, count
        )
        rows = np.zeros(count, int) if genome_of is None else np.ascontiguousarray(genome_of, int)
        genome_cells, values = cell_table(world, layout, genomes or {}, int(rows.max()) + 1)

        def first_value(cell: np.ndarray) -> np.ndarray:
            value = layout.image[cell]
            for cells, source, row in (
                (genome_cells, values, rows),
                (column_cells, columns, np.arange(count)),
            ):
                for k in np.flatnonzero(np.isin(cells, cell)):
                    value = np.where(cell == cells[k], source[row, k], value)
            return value

        edits = as_edits(interventions, world, layout, count, first_value)
        named = [*table, *(change.target for change in interventions)]
        noisy = bool(
            world.sensor_noise or world.motor_noise or any(name.endswith("_noise") for name in named)
        )
        for number, variable in enumerate(self._streams()):
            if noisy or variable.owner != "engine":
                column_cells = np.concatenate([column_cells, variable.cells])
                columns = np.hstack([columns, stream_starts(seeds, number)])

        kept = [
            v for v in layout.variables
            if v.stage in (Stage.WORLD, Stage.BRAIN) and not v.name.startswith("_")
            and not isinstance(v.declared, Stream) and (v.owner == "world" or (keep_brains and v.owner == "brain"))
        ]  # fmt: skip
        recorded, steps = self._to_record(record, every, times, count)
        final_cells, record_cells = _cells(kept), _cells(v for each in recorded.values() for v in each)
        if 8 * count * max(len(final_cells), len(steps) * len(record_cells)) > MAX_BYTES:
            raise EnactlabError("The results would pass the limit of 4 GB. Record less, or run fewer trials.")

        # A batch skips the shapes and the intervention times that none of its trials has.
        keys = [
            columns[:, column_cells == layout.find(name)[0].start][:, 0]
            for name in world.categories
            if name in table
        ]
        keys += [edits[:, k, item] for item in (0, 2) for k in range(min(edits.shape[1], 2))]
        done = [v.start for v in layout.variables if (v.owner, v.name) == ("world", "done")]
        job = loop.Job(
            steps=world.steps,
            noisy=noisy,
            done=done[0] if done else -1,
            image=layout.image,
            order=np.lexsort(keys) if keys else np.arange(count),
            column_cells=column_cells,
            columns=columns,
            genome_cells=genome_cells,
            genomes=values,
            genome_of=rows,
            edits=edits,
            final_cells=final_cells,
            final=np.empty((count, len(final_cells))),
            record_cells=record_cells,
            record_steps=np.append(steps, loop.NEVER),
            record=np.full((count, len(steps), len(record_cells)), np.nan),
            cancelled=np.zeros(1, bool),
        )
        objects = self._execute(job)

        states: dict[int | None, dict[str, Any]] = {None: {}} | {
            b: {} for b in range(world.bodies) if keep_brains
        }
        at = 0
        for variable in kept:
            cells = job.final[:, at : at + variable.size]
            states[variable.body][variable.name] = objects.get(variable.start) or variable.unpack(cells)
            at += variable.size
        final = states.pop(None)
        outcomes = world.outcomes(SimpleNamespace(**(dict(world) | table | final)))
        samples = Samples(steps * world.dt, recorded, job.record) if recorded else None
        return Result(world, table, outcomes, final, list(states.values()), seeds, self.way, samples)

    def _streams(self) -> list[Variable]:
        """The engine's and the world's come first, so that changing the brain leaves their draws alone."""
        streams = [v for v in self.layout.variables if isinstance(v.declared, Stream)]
        return sorted(streams, key=lambda v: ("engine", "world", "brain").index(v.owner))

    def _to_record(
        self, record: bool | Sequence[str], every: int, times: Any, count: int
    ) -> tuple[dict[str, list[Variable]], np.ndarray]:
        if not record:
            return {}, np.zeros(0, int)
        if record is True:
            taken = {v.name for v in self.layout.variables if v.owner == "world"}
            shown = [v for v in self.layout.variables if v.plain]
            record = [f"brain.{v.name}" if v.owner == "brain" and v.name in taken else v.name for v in shown]
        recorded = {
            name: self.layout.find(name) for name in ([record] if isinstance(record, str) else record)
        }
        for name, (variable, *_) in recorded.items():
            if isinstance(variable.declared, Array | Object):
                raise EnactlabError(f"{name} is not a number or vector, so it can't be recorded.")
        last = self.world.steps
        if times is not None:
            return recorded, np.unique(
                np.clip(np.rint(np.asarray(times) / self.world.dt), 0, last).astype(int)
            )
        if every < 1 or 8 * count * last / every > MAX_BYTES:
            raise EnactlabError("`every` must be at least 1, and large enough to keep the record under 4 GB.")
        return recorded, np.append(np.arange(0, last, every), last)

    def _scratch(self, job: loop.Job) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        width = LANES if self.way == "lanes" else 1
        groups = job.edits.shape[1] * width
        return _aligned(len(job.image) + 4 * groups, width), np.zeros((groups, 4), int), np.zeros(width, bool)

    def _compile(self, job: loop.Job) -> None:
        from enactlab.engine.compiler import kernel

        while self._kernel is None and self.way != "python":
            memory, rows, ended = self._scratch(job)
            try:
                example = (memory, job, job.order, rows, ended)
                self._kernel = kernel(self._run_batch, self.layout.root, memory.shape[1], example)
            except CompileError as error:
                self.way = WAYS[WAYS.index(self.way) + 1]
                warnings.warn(f"{error}\nTrying the slower '{self.way}' way.", SlowWayWarning, stacklevel=5)

    def _execute(self, job: loop.Job) -> dict[int, list[Any]]:
        """Run the job. Returns the Python objects that the trials left behind, by cell."""
        if self.way != "python":
            self._compile(job)
        if self.way == "python":
            return self._interpret(job)

        def work(pieces: Iterable[np.ndarray]) -> None:
            memory, rows, ended = self._scratch(job)
            for trials in pieces:
                self._kernel(memory, job, trials, rows, ended)

        # Pieces of about 30 ms balance the load, and keep Ctrl-C quick.
        width, count = LANES if self.way == "lanes" else 1, len(job.order)
        size = width * max(1, min(-(-count // (width * self.jobs * 4)), 200_000 // job.steps))
        pieces = [job.order[first : first + size] for first in range(0, count, size)]
        try:
            share(work, pieces, self.jobs, lambda: job.cancelled.fill(True), long=job.steps > 500_000)
        except IndexError:
            # The same trials in plain Python show the line at fault.
            self._interpret(job)
            raise
        return {}

    def _interpret(self, job: loop.Job) -> dict[int, list[Any]]:
        held = [v for v in self.layout.variables if isinstance(v.declared, Object)]
        objects: dict[int, list[Any]] = {v.start: [] for v in held}
        memory, rows, ended = self._scratch(job)
        memory = np.zeros((len(memory), 1))
        with np.errstate(all="ignore"):  # both sides of a `where` are computed
            for trial in range(len(job.order)):
                m = plain.attach(self.layout, memory[:, 0])
                self._run_batch(m, memory, job, np.array([trial]), rows, ended)
                for v in held:
                    objects[v.start].append(getattr(m.world if v.body is None else m.brains[v.body], v.name))
        return objects


def simulate(
    world: World,
    brains: Brain | Sequence[Brain],
    trials: Any = None,
    *,
    interventions: Sequence[Intervention] = (),
    record: bool | Sequence[str] = False,
    every: int = 1,
    times: Any = None,
    seed: int = 0,
    keep_brains: bool = False,
    way: Way = "lanes",
    jobs: int | None = None,
) -> Result:
    """Run trials of `brains` in `world`. One brain is cloned for every body.

    `trials` is a mapping or DataFrame of columns, or a number of random trials. Besides the world's own
    columns it may hold any parameter or first state, such as `sensor_noise` or `brain.y`, and `seed`.
    `record` is True or the names to record, every `every` steps or at `times`. `way` is "lanes" (float32),
    "exact" (float64) or "python" (float64, for a debugger).
    """
    return Simulator(world, brains, way, jobs).run(
        trials, interventions=interventions, record=record, every=every, times=times, seed=seed,
        keep_brains=keep_brains,
    )  # fmt: skip
