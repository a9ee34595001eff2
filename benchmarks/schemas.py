"""The figures of docs/schemas.md: recovery, causes, speed and memory.

python benchmarks/schemas.py [lives] [causes] [speed] [memory]
"""

import resource
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from enactlab.brains.schemas import live
from enactlab.runs.run import run
from enactlab.studies.base import Context
from enactlab.studies.schemas import ARM, CAUSES, DETOUR, GRIP
from enactlab.studies.schemas.causes import EFFECTS, RULES

FIRST = 2000  # the learner was tuned on seeds below 1000
OFF = {"brain.construction": False}
LIVES = [
    (GRIP, {}, True),
    (GRIP, {"muscle": "reach"}, True),
    (GRIP, {"lesion": "dead"}, True),
    (GRIP, {"lesion": "flipped"}, True),
    (GRIP, {"lesion": "none"}, False),
    (DETOUR, {}, True),
    (DETOUR, {"world.barrier_width": 32}, False),
    (DETOUR, {"practice_width": 0}, False),
    (ARM, {}, True),
    (ARM, {"lesion": "flipped"}, False),
    (ARM, {"brain.learner.nonlinear": False}, False),
]


def metrics(study, seeds):
    rows = [study.run_seed(Context(seed)).metrics for seed in range(FIRST, FIRST + seeds)]
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def lives():
    for study, changes, controlled in LIVES:
        m = metrics(study.replace(changes), 30)
        line = f"{study.study} {changes}: late success {m['late_success'].mean():.3f}"
        if controlled:
            line += f", construction off {metrics(study.replace(changes | OFF), 30)['late_success'].mean():.3f}"
        line += f", median recovery {np.median(m['recovery']):g}, duals {m['duals'].mean():.2f}"
        line += f" ({m['duals_before'].sum():g} in all before)"
        line += f", prediction error {m['prediction_error'].mean():.3f}"
        if "late_path" in m:
            line += f", worst late path {m['late_path'].max():.2f}, worst clear path {m['clear_path'].max():.2f}"
        print(line, flush=True)


def causes():
    m = metrics(CAUSES, 100)
    for effect in EFFECTS:
        print(effect, *(f"{rule} {m[f'{effect}_{rule}'].sum():g}/100" for rule in RULES), flush=True)


def speed():
    for study in (GRIP, DETOUR, ARM):
        with tempfile.TemporaryDirectory() as folder:
            wall, cpu = time.perf_counter(), time.process_time()
            run(study, Path(folder, "run"), seed=FIRST, seeds=30, jobs=1, progress=False)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{study.study}: 30 seeds and the report on one core, {cpu:.1f} CPU-s, {wall:.1f} s", flush=True)


def memory():
    tracemalloc.start()
    for trial, (_, agent) in enumerate(live(GRIP.world, GRIP.brain, 2000, seed=FIRST), 1):
        if trial in (200, 2000):
            held, saved = tracemalloc.get_traced_memory()[0], len(agent.model_dump_json())
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(f"{trial} trials: {held / 1e6:.2f} MB, file {saved / 1e3:.0f} kB, peak {peak / 1e3:.0f} MB")
    tracemalloc.stop()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lives, causes, speed, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
