"""Running trials: from a world, brains and a table to a `Result`."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from enactlab.engine import loop
from enactlab.engine.fields import Array, Object, Stream
from enactlab.engine.interventions import Intervention, as_edits
from enactlab.engine.layout import Layout, Stage, Variable, cells_of
from enactlab.engine.parts import Brain, World, seat
from enactlab.engine.result import Result, Samples
from enactlab.engine.trials import Batch
from enactlab.engine.ways import Runner, Way
from enactlab.errors import EnactlabError

MAX_WORK = 1e13  # trials × steps
MAX_BYTES = 4e9  # of a record, or of the final states


class Simulator:
    """A world and its brains, laid out and compiled once, for running many batches."""

    def __init__(
        self, world: World, brains: Brain | Sequence[Brain], way: Way = "lanes", jobs: int | None = None
    ) -> None:
        self.world = world
        self.brains = seat(world, brains if isinstance(brains, Brain) else list(brains))
        self.layout = Layout(world, self.brains)
        self._runner = Runner(world, self.brains, self.layout, way, jobs)
        self._state = [
            v
            for v in self.layout.variables
            if v.stage in (Stage.WORLD, Stage.BRAIN)
            and not v.name.startswith("_")
            and not isinstance(v.declared, Stream)
        ]

    @property
    def way(self) -> Way:
        return self._runner.way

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
    ) -> Result:
        """See `simulate`. `genomes` holds parameters with one row a genome; each genome meets every trial."""
        world, layout = self.world, self.layout
        noisy = world.sensor_noise or world.motor_noise or any(c.target.endswith("_noise") for c in interventions)
        batch = Batch(world, layout, trials, seed, genomes or {}, bool(noisy))
        count = batch.count
        if count * world.steps > MAX_WORK:
            raise EnactlabError(f"{count:,} trials of {world.steps:,} steps pass the limit of {MAX_WORK:.0e} steps.")
        edits = as_edits(interventions, world, layout, count, batch.first_value)
        kept = [v for v in self._state if v.owner == "world" or (keep_brains and v.owner == "brain")]
        recorded, steps = self._to_record(record, every, times, count)
        final_cells, record_cells = cells_of(kept), cells_of(v for each in recorded.values() for v in each)
        if 8 * count * max(len(final_cells), len(steps) * len(record_cells)) > MAX_BYTES:
            raise EnactlabError("The results would pass the limit of 4 GB. Record less, or run fewer trials.")

        # Like goes with like, since a batch skips the shapes and intervention times that none of its trials has.
        keys = batch.kinds + [edits[:, k, item] for item in (0, 2) for k in range(min(edits.shape[1], 2))]
        if len(batch.genomes) > 1 and count >= len(batch.genomes) * layout.lanes:
            keys.append(batch.genome_of)  # whole batches of one genome share its weights
        job = loop.Job(
            steps=world.steps,
            noise_steps=world.noise_steps * batch.noisy,
            done=layout.done,
            image=layout.image,
            changing=layout.changing,
            order=np.lexsort(keys) if keys else np.arange(count),
            column_cells=batch.cells,
            columns=batch.columns,
            genome_cells=batch.genome_cells,
            genomes=batch.genomes,
            genome_of=batch.genome_of,
            edits=edits,
            final_cells=final_cells,
            final=np.empty((count, len(final_cells))),
            record_cells=record_cells,
            record_steps=np.append(steps, loop.NEVER),
            record=np.full((count, len(steps), len(record_cells)), np.nan),
            cancelled=np.zeros(1, bool),
        )
        objects = self._runner.run(job)

        states: dict[int | None, dict[str, Any]] = {None: {}} | {b: {} for b in range(world.bodies) if keep_brains}
        at = 0
        for variable in kept:
            cells = job.final[:, at : at + variable.size]
            states[variable.body][variable.name] = objects.get(variable.start) or variable.unpack(cells)
            at += variable.size
        final = states.pop(None)
        outcomes = world.outcomes(SimpleNamespace(**(vars(world) | batch.table | final)))
        samples = Samples(steps * world.dt, recorded, job.record) if recorded else None
        return Result(world, batch.table, outcomes, final, list(states.values()), batch.seeds, self.way, samples)

    def _to_record(
        self, record: bool | Sequence[str], every: int, times: Any, count: int
    ) -> tuple[dict[str, list[Variable]], np.ndarray]:
        if not record:
            return {}, np.zeros(0, int)
        if record is True:
            taken = {v.name for v in self.layout.variables if v.owner == "world"}
            shown = [v for v in self.layout.variables if v.plain]
            record = [f"brain.{v.name}" if v.owner == "brain" and v.name in taken else v.name for v in shown]
        recorded = {name: self.layout.find(name) for name in ([record] if isinstance(record, str) else record)}
        for name, (variable, *_) in recorded.items():
            if isinstance(variable.declared, Array | Object):
                raise EnactlabError(f"{name} is not a number or vector, so it can't be recorded.")
        last = self.world.steps
        if times is not None:
            return recorded, np.unique(np.clip(np.rint(np.asarray(times) / self.world.dt), 0, last).astype(int))
        if every < 1 or 8 * count * last / every > MAX_BYTES:
            raise EnactlabError("`every` must be at least 1, and large enough to keep the record under 4 GB.")
        return recorded, np.append(np.arange(0, last, every), last)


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
