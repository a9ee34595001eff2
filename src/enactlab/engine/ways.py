"""Running a job in one of the three ways, and falling back to a slower one where a part needs it."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from enactlab.engine import loop, plain
from enactlab.engine.diagnosis import CompileError, SlowWayWarning
from enactlab.engine.fields import Array, Object
from enactlab.engine.layout import Layout
from enactlab.engine.parts import Brain, World
from enactlab.engine.threads import cores, share
from enactlab.errors import EnactlabError, suggest

Way = Literal["lanes", "exact", "python"]
WAYS: tuple[Way, ...] = ("lanes", "exact", "python")


def _aligned(cells: int, width: int) -> np.ndarray:
    dtype = np.dtype(np.float32 if width > 1 else np.float64)
    raw = np.zeros(cells * width * dtype.itemsize + 256, np.uint8)
    return raw[-raw.ctypes.data % 256 :][: cells * width * dtype.itemsize].view(dtype).reshape(cells, width)


class Runner:
    """Runs jobs for one layout. `way` is the fastest that may be used, and becomes the one that is."""

    def __init__(self, world: World, brains: Sequence[Brain], layout: Layout, way: Way, jobs: int | None) -> None:
        if way not in WAYS:
            raise EnactlabError(f"'{way}' is no way of running. {suggest(way, WAYS)}")
        self.layout, self.way, self.jobs = layout, way, cores(jobs)
        self._run_batch = loop.build(world, brains)
        self._kernels: dict[tuple[Way, bool], Any] = {}
        if layout.has(Object) or not all(part.compiled for part in (world, *brains)):
            self.way = "python"
        elif way == "lanes" and (layout.has(Array) or max(world.steps, len(layout.image)) >= 2**24):
            self.way = "exact"  # a float32 counts only to 2^24

    @property
    def _width(self) -> int:
        return self.layout.lanes if self.way == "lanes" else 1

    def _scratch(self, job: loop.Job) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        width = self._width
        groups = job.edits.shape[1] * width
        memory = _aligned(len(job.image) + 4 * groups, width)
        memory[job.changing : len(job.image)] = job.image[job.changing :, None]
        return memory, np.zeros((groups, 4), int), np.zeros(width, bool)

    def _split(self, job: loop.Job) -> dict[bool, np.ndarray]:
        """The trials by whether they fill batches that have one set of brain parameters, and so can share loads."""
        shareable = self.layout.shareable
        varied = shareable[job.column_cells].any() or shareable[job.edits[:, :, 0].astype(int)].any()
        if self.way != "lanes" or varied or not shareable.any():
            return {False: job.order}
        if len(job.genomes) == 1:
            return {True: job.order}
        by_genome = job.order.reshape(len(job.genomes), -1)  # as `Simulator` sorts them, if they fill a batch
        whole = by_genome.shape[1] // self._width * self._width
        parts = {True: by_genome[:, :whole].ravel(), False: by_genome[:, whole:].ravel()}
        return {shared: trials for shared, trials in parts.items() if len(trials)}

    def _kernel(self, job: loop.Job, shared: bool) -> Any:
        """The compiled loop for this job, or None if it must run as plain Python."""
        while self.way != "python":
            if (variant := (self.way, shared and self.way == "lanes")) in self._kernels:
                return self._kernels[variant]
            from enactlab.engine.compiler import kernel

            memory, rows, ended = self._scratch(job)
            try:
                example = (memory, job, job.order, rows, ended)
                self._kernels[variant] = kernel(self._run_batch, self.layout.root, len(ended), variant[1], example)
            except CompileError as error:
                self.way = WAYS[WAYS.index(self.way) + 1]
                warnings.warn(f"{error}\nTrying the slower '{self.way}' way.", SlowWayWarning, stacklevel=1)
        return None

    def run(self, job: loop.Job) -> dict[int, list[Any]]:
        """Run the job. Returns the Python objects that the trials left behind, by cell."""
        way = self.way
        parts = [(self._kernel(job, shared), trials) for shared, trials in self._split(job).items()]
        if self.way == "python":
            return self._interpret(job)
        if self.way != way:  # a compile failed, and all parts must run in the way that is left
            return self.run(job)

        def work(pieces: Iterable[tuple[Any, np.ndarray]]) -> None:
            memory, rows, ended = self._scratch(job)
            for kernel, trials in pieces:
                kernel(memory, job, trials, rows, ended)

        # Pieces of about 30 ms balance the load, and keep Ctrl-C quick.
        width, count = self._width, len(job.order)
        size = width * max(1, min(-(-count // (width * (4 * self.jobs - 3))), 200_000 // job.steps))
        pieces = [(kernel, trials[at : at + size]) for kernel, trials in parts for at in range(0, len(trials), size)]
        try:
            share(work, pieces, self.jobs, lambda: job.cancelled.fill(True), long=job.steps > 500_000)
        except IndexError:
            # The same trials in plain Python show the line at fault.
            job.cancelled.fill(False)
            self._interpret(job)
            raise
        return {}

    def _interpret(self, job: loop.Job) -> dict[int, list[Any]]:
        held = [v for v in self.layout.variables if isinstance(v.declared, Object) and v.start in job.final_cells]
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
