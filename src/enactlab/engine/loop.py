"""The trial loop. Evolution, probes, recording and lifetime learning all run this one, in all three ways.

`m` is the view of a batch's cells, and `memory` is the same cells as an array of shape (cells, lanes).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from enactlab.engine.layout import Stage
from enactlab.engine.ops import anywhere, fma, where
from enactlab.engine.parts import Brain, View, World
from enactlab.engine.random import add_noise

PARAMETER, WORLD, SENSORS, BRAIN, MOTORS = (int(stage) for stage in Stage)
NEVER = 2**62


class Job(NamedTuple):
    """Everything that a call of the loop reads and writes. None of it is compiled in."""

    steps: int
    noise_steps: int  # for how many steps a draw of noise is held; 0 if there is no noise
    done: int  # the cell that ends a trial early, or -1
    image: np.ndarray  # the first value of every cell
    changing: int  # how many of them a trial can change
    order: np.ndarray  # the trials, in the order in which they fill batches
    column_cells: np.ndarray
    columns: np.ndarray  # (trial, cell)
    genome_cells: np.ndarray
    genomes: np.ndarray  # (genome, cell)
    genome_of: np.ndarray  # (trial)
    edits: np.ndarray  # (trial, edit, [cell, stage, start, stop, keep, value])
    final_cells: np.ndarray
    final: np.ndarray  # out: (trial, cell)
    record_cells: np.ndarray
    record_steps: np.ndarray  # ends with NEVER
    record: np.ndarray  # out: (trial, sample, cell)
    cancelled: np.ndarray  # one flag, which another thread may raise


def load(memory: np.ndarray, job: Job, trials: np.ndarray) -> None:
    if memory.shape[1] == 1:
        for cell in range(job.changing):
            memory[cell, 0] = job.image[cell]
    else:
        for cell in range(job.changing):
            value = job.image[cell]
            for lane in range(memory.shape[1]):
                memory[cell, lane] = value
    for lane in range(memory.shape[1]):
        trial = trials[lane if lane < len(trials) else 0]  # spare lanes repeat a real trial
        for k in range(len(job.genome_cells)):
            memory[job.genome_cells[k], lane] = job.genomes[job.genome_of[trial], k]
        for k in range(len(job.column_cells)):
            memory[job.column_cells[k], lane] = job.columns[trial, k]


def gather(memory: np.ndarray, job: Job, trials: np.ndarray, rows: np.ndarray) -> int:
    """Group the batch's edits by cell, so that each group is one vector operation. Returns how many.

    A group has a row (cell, stage, first start, last stop), and after the image four cells: start, stop,
    keep and value.
    """
    count = 0
    for k in range(job.edits.shape[1]):
        first = count
        for lane in range(len(trials)):
            trial = trials[lane]
            cell, start, stop = int(job.edits[trial, k, 0]), job.edits[trial, k, 2], job.edits[trial, k, 3]
            if start >= stop:
                continue
            row = first
            while row < count and rows[row, 0] != cell:
                row += 1
            at = len(job.image) + 4 * row
            if row == count:
                count += 1
                rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3] = (cell, job.edits[trial, k, 1], NEVER, 0)
                for other in range(memory.shape[1]):
                    memory[at + 1, other] = 0.0
            rows[row, 2] = start if start < rows[row, 2] else rows[row, 2]
            rows[row, 3] = stop if stop > rows[row, 3] else rows[row, 3]
            for item in range(4):
                memory[at + item, lane] = job.edits[trial, k, 2 + item]
    return count


def next_edit(rows: np.ndarray, count: int, step: int) -> int:
    """The first step from `step` on at which an edit acts."""
    soonest = NEVER
    for row in range(count):
        if rows[row, 3] > step and rows[row, 2] < soonest:
            soonest = rows[row, 2]
    return soonest if soonest > step else step


def edit(cells: Any, base: int, rows: np.ndarray, count: int, stage: int, step: int) -> bool:
    """cell ← keep · cell + value, in the lanes whose window holds `step`."""
    touched = False
    for row in range(count):
        if rows[row, 1] == stage and rows[row, 2] <= step < rows[row, 3]:
            cell, at = rows[row, 0], base + 4 * row
            keep, value = cells[at + 2], cells[at + 3]
            new = where(keep == 0.0, value, fma(keep, cells[cell], value))  # 0 · NaN would stay NaN
            cells[cell] = where((cells[at] <= step) & (cells[at + 1] > step), new, cells[cell])
            touched = True
    return touched


def sample(memory: np.ndarray, job: Job, trials: np.ndarray, ended: np.ndarray, index: int) -> None:
    for lane in range(len(trials)):
        if not ended[lane]:
            for k in range(len(job.record_cells)):
                job.record[trials[lane], index, k] = memory[job.record_cells[k], lane]


def collect(memory: np.ndarray, job: Job, trials: np.ndarray, ended: np.ndarray, everyone: bool) -> bool:
    """Copy out the trials that have just ended. Returns whether all have."""
    all_ended = True
    for lane in range(len(trials)):
        if not ended[lane] and (everyone or memory[job.done, lane] != 0.0):
            ended[lane] = True
            for k in range(len(job.final_cells)):
                job.final[trials[lane], k] = memory[job.final_cells[k], lane]
        all_ended = all_ended and ended[lane]
    return all_ended


def convey(m: View, head: int, step: int, noise_steps: int) -> int:
    """Take the readings from the world to the brains: delay, then noise. Returns the queue's new head."""
    sensors, queue = m.sensors, m.queue
    if len(queue):
        for k in range(len(sensors)):
            sensors[k], queue[head + k] = queue[head + k], sensors[k]
        head += len(sensors)
    if noise_steps:
        add_noise(sensors, m.world.sensor_noise, m.sensor_stream, step, noise_steps)
    return 0 if head == len(queue) else head


class Minds(NamedTuple):
    """Each function calls the matching one of every body's brain."""

    reset: Callable[..., None]
    derive: Callable[..., None]
    step: Callable[..., None]
    output: Callable[..., None]


def _nothing(m: View, now: int) -> None:
    pass


def _minds(brains: Sequence[Brain], body: int = 0) -> Minds:
    """Numba can't loop over functions, so each body's closure calls the next one's."""
    if body == len(brains):
        return Minds(_nothing, _nothing, _nothing, _nothing)
    brain = brains[body]
    own_reset, own_derive, own_step, own_output = brain.reset, brain.derive, brain.step, brain.output
    next_reset, next_derive, next_step, next_output = _minds(brains, body + 1)

    def reset(m: View, now: int) -> None:
        own_reset(m.brains[body])
        next_reset(m, now)

    def derive(m: View, now: int) -> None:
        own_derive(m.brains[body])
        next_derive(m, now)

    def step(m: View, now: int) -> None:
        m.brains[body].step = now
        own_step(m.brains[body], m.sensors_of[body])
        next_step(m, now)

    def output(m: View, now: int) -> None:
        own_output(m.brains[body], m.motors_of[body])
        next_output(m, now)

    return Minds(reset, derive, step, output)


def build(world: World, brains: Sequence[Brain]) -> Callable[..., None]:
    """The loop for these kinds of world and brain."""
    reset_world, derive_world, sense, act = world.reset, world.derive, world.sense, world.act
    reset_brains, derive_brains, advance, output = _minds(brains)

    def run_batch(
        m: View, memory: np.ndarray, job: Job, trials: np.ndarray, rows: np.ndarray, ended: np.ndarray
    ) -> None:
        load(memory, job, trials)
        for lane in range(len(ended)):
            ended[lane] = False
        count, base = gather(memory, job, trials, rows), len(job.image)
        reset_world(m.world)
        reset_brains(m, 0)
        head = samples = due = 0
        sample_at = job.record_steps[0]
        if sample_at == 0:
            sample(memory, job, trials, ended, 0)
            samples, sample_at = 1, job.record_steps[1]

        for step in range(job.steps):
            m.world.step = step
            editing = step == due
            if editing:
                if edit(m.cells, base, rows, count, PARAMETER, step) or step == 0:
                    derive_world(m.world)
                    derive_brains(m, step)
                edit(m.cells, base, rows, count, WORLD, step)
                due = next_edit(rows, count, step + 1)
            sense(m.world, m.sensors)
            head = convey(m, head, step, job.noise_steps)
            if editing:
                edit(m.cells, base, rows, count, SENSORS, step)
            advance(m, step)
            if editing:
                edit(m.cells, base, rows, count, BRAIN, step)
            output(m, step)
            if job.noise_steps:
                add_noise(m.motors, m.world.motor_noise, m.motor_stream, step, job.noise_steps)
            if editing:
                edit(m.cells, base, rows, count, MOTORS, step)
            act(m.world, m.motors)

            if step + 1 == sample_at:
                sample(memory, job, trials, ended, samples)
                samples += 1
                sample_at = job.record_steps[samples]
            if job.done >= 0 and anywhere(m.cells[job.done]) and collect(memory, job, trials, ended, False):
                return
            if step & 1023 == 0 and job.cancelled[0]:
                return
        collect(memory, job, trials, ended, True)

    return run_batch
