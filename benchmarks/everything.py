"""Time every command and public function: python benchmarks/everything.py [WORD ...]

Each job runs in a new process three times: small with an empty compile cache, small again, and at ten times
the size. A WORD picks the jobs whose name holds it. sampled.py splits a command's time by the kind of work. A function
is called twice in its process. The other public functions are what the commands of the same name call.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from multiprocessing import Process
from pathlib import Path
from typing import NamedTuple

START_UP = 1.5  # seconds that a command may take before its work counts
HERE = Path(__file__).resolve().parent
AGENTS = HERE.parent / "tests" / "agents"
AGENT, CROSSER = AGENTS / "standard.json", AGENTS / "crossing.json"
EVALUATE = f"evaluate {AGENT} --study discrimination"
SEARCH = "--set search.target=none --set search.generations"

# {n} is 1, then 10, and {dt} is 0.1, then 0.01. A job with neither has no size.
COMMANDS = {
    "--help": "--help",
    "list": "list",
    "init": "init discrimination {out}.toml",
    "convert, 3 neurons": "convert circuit{n}.json {out}.json",
    "evaluate, a few trials": f"{EVALUATE} --trials few.csv",
    "evaluate, 100,000 trials": f"{EVALUATE} --trials trials{{n}}.csv",
    "evaluate --exact, 2,000 trials": f"{EVALUATE} --exact --trials some{{n}}.csv",
    "evaluate --check-step, 2,000 trials": f"{EVALUATE} --check-step --trials some{{n}}.csv",
    "run discrimination, 100 generations": f"run discrimination --out {{out}} {SEARCH}={{n}}00",
    "report, 1 seed": "report finished{n}",
    "resume, 1 finished seed": "resume finished{n}",
    "run crossing, 100 generations": f"run crossing --out {{out}} {SEARCH}={{n}}00",
    "run habits, 1 seed": "run habits --out {out} --seeds {n}",
    "run self-other, 100 trials": "run self-other --out {out} --set repetitions={n}00 --set trials={n}00",
    "run schemas-grip, 1 seed": "run schemas-grip --out {out} --seeds {n}",
    "sweep, 2 runs": f"sweep discrimination --vary world.fan=30,60 --out {{out}} --seeds {{n}} {SEARCH}=25",
    "check, 867 steps": "check discrimination --set world.dt={dt}",
    "replay, 867 steps": f"replay {AGENT} --study discrimination --out {{out}}.gif --set world.dt={{dt}}",
    "probe, 867 steps": f"probe {AGENT} --study discrimination --out {{out}} --set world.dt={{dt}}",
    "dynamics, 3 neurons": "dynamics circuit{n}.json --out {out}",
    "dynamics, 3 neurons, no report": "dynamics circuit{n}.json --json",
    "motion, 20 points, 5,000 frames": "motion tracks{n}.csv --out {out}",
    "causality, 7 series, 5,000 rows": "causality series{n}.csv --measure granger --lag 5",
    "causality, binned": "causality series{n}.csv --measure te-binned --lag 1",
    "causality, KSG, 100 rows": "causality series1.csv --measure te-ksg --lag 1 --rows 0:{n}00",
    "reproduce --quick": "reproduce crossing --quick --out {out}",
}
FUNCTIONS = {
    "load_study": "el.load_study('discrimination')",
    "load_agent, save_agent": "el.save_agent(el.load_agent(agent), 'a.json')",
    "open_run, 1 seed": "el.open_run('finished{n}').table()",
    "simulate, 20,000 trials": "el.simulate(el.Falling(), el.load_agent(agent), 20_000 * {n})",
    "simulate, 100 recorded": "el.simulate(el.Falling(), el.load_agent(agent), 100 * {n}, record=True).record",
    "simulate, 36,000 crossing starts": (
        f"el.simulate(w := el.Crossing(), el.load_agent('{CROSSER}'), w.grid(round(600 * ({{n}} / 10) ** 0.5)))"
    ),
    "batch_function, 500 genomes": "el.batch_function('discrimination')(np.zeros((500 * {n}, 47)))",
    "subject_of": "el.subject_of(agent, 'discrimination').baseline",
    "read_tracks": "el.read_tracks('tracks{n}.csv')",
}
TWICE = """
import sys, time, numpy as np, enactlab as el
agent = {agent!r}
{call}
start = time.perf_counter()
{call}
print(time.perf_counter() - start, file=open("again", "w"))
"""


def make_inputs():
    import numpy as np
    import pandas as pd

    from enactlab import CTRNN, save_agent

    rng = np.random.default_rng(0)
    for name, count in {"few": 4, "trials1": 10**5, "trials10": 10**6, "some1": 2000, "some10": 20_000}.items():
        table = {"shape": rng.choice(["circle", "diamond"], count), "offset": rng.uniform(-50, 50, count)}
        pd.DataFrame(table).to_csv(f"{name}.csv", index=False)
    for n in (1, 10):
        pd.DataFrame(rng.normal(size=(5000 * n, 7))).to_csv(f"series{n}.csv", index=False, header=False)
        bodies = rng.normal(size=(5000 * n, 4, 1, 2)).cumsum(axis=0) + rng.normal(0, 5, (4, 5, 2))
        names = [f"p{k}_{axis}" for k in range(20) for axis in "xy"]
        points = bodies.reshape(-1, 40) + rng.normal(0, 0.1, (5000 * n, 40))
        pd.DataFrame(points.round(3), columns=names).to_csv(f"tracks{n}.csv", index=False)
        weights = rng.uniform(-8, 8, (3 * n, 3 * n))
        neurons = {"taus": rng.uniform(1, 4, 3 * n), "biases": -weights.sum(axis=0) / 2, "gains": np.ones(3 * n)}
        save_agent(
            CTRNN(**neurons, weights=weights, input_weights=weights[:1], motor_neurons=[0, 1]), f"circuit{n}.json"
        )
        run = f"run discrimination --out finished{n} --seeds {n} {SEARCH}=25"
        measure(["-m", "enactlab", *shlex.split(run)], "setup")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    shares: Counter

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def over(self, *kinds):
        """The time past start-up, as a multiple of what these kinds of work took."""
        return max(0.0, self.seconds - START_UP) / max(sum(self.shares[kind] for kind in kinds), 0.01)


def measure(arguments, cache):
    """Run Python in a new process."""
    Path("shares.json").write_text("{}")
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(cache).resolve())}
    with Path("errors").open("w") as errors:
        process = subprocess.Popen(
            [sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(Path("errors").read_text())
    return Cost(
        time.perf_counter() - start, usage.ru_maxrss / 1024, Counter(json.loads(Path("shares.json").read_text()))
    )


def costs(number, job, arguments_for):
    """Cold, warm, and if the job has a size, warm at ten times that."""
    sizes = (1, 1, 10) if "{n}" in job or "{dt}" in job else (1, 1)
    texts = [job.format(n=n, dt=0.1 / n, out=f"out{number}-{turn}") for turn, n in enumerate(sizes)]
    return [measure(arguments_for(text), f"cache{number}") for text in texts]


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def main(words):
    maker = Process(target=make_inputs)  # a child's peak memory starts at its parent's, so keep this one small
    maker.start()
    maker.join()

    def chosen(jobs):
        return [(name, job) for name, job in jobs.items() if not words or any(word in name for word in words)]

    header("Command", "Cold", "Warm", "Ten times the size", "Computation", "Figures", "Ratio", "Without figures")
    for number, (name, job) in enumerate(chosen(COMMANDS)):
        cold, *warm = costs(number, job, lambda text: [HERE / "sampled.py", *shlex.split(text)])
        shares = (" / ".join(f"{cost.shares[kind]:.1f}" for cost in warm) for kind in ("computation", "figures"))
        ratios = (max(cost.over(*kinds) for cost in warm) for kinds in (("computation", "figures"), ("computation",)))
        row(name, cold, warm[0], warm[1] if warm[1:] else "", *shares, *(f"{ratio:.1f}" for ratio in ratios))

    header("Function", "Cold", "Warm", "Ten times the size", "Second call alone")
    for number, (name, job) in enumerate(chosen(FUNCTIONS), len(COMMANDS)):
        cold, *warm = costs(number, job, lambda text: ["-c", TWICE.format(agent=str(AGENT), call=text)])
        row(name, cold, warm[0], warm[1] if warm[1:] else "", f"{float(Path('again').read_text()):.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(sys.argv[1:])
