"""The two main jobs against JAX and C++, on one core: python benchmarks/kernels.py [falling] [crossing]

Needs g++ and the `bench` extra; the vector peer also needs AVX-512. All sides run in turn, several times, and each
keeps its best CPU time.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

CORES = sorted(os.sched_getaffinity(0))
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false --xla_cpu_prefer_vector_width=512"
os.sched_setaffinity(0, CORES[-1:])  # JAX sizes its thread pool by this

import numpy as np  # noqa: E402
from peers import in_jax  # noqa: E402

import enactlab  # noqa: E402
from enactlab.engine.ways import Runner  # noqa: E402
from enactlab.studies.base import Context  # noqa: E402

ROUNDS = 7
BATCHES = (64, 128, 256, 512, 1024, 2048, 4096)
CPP_FLAGS = ("-O3", "-march=native", "-fno-math-errno", "-shared", "-fPIC")


def f32(values):
    return np.ascontiguousarray(values, "f4")


def seconds(call, clock=time.process_time):
    start = clock()
    call()
    return clock() - start


def in_cpp(file, name, arguments, *flags):
    """A call of a C++ peer, whose last argument is its output."""
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).parent / "peers" / file, f"{folder}/peer.so"
        subprocess.run(["g++", *CPP_FLAGS, *flags, source, "-o", library], check=True)
        function = ctypes.CDLL(library)[name]

    def call():
        function(*(a if isinstance(a, int) else ctypes.c_void_p(a.ctypes.data) for a in arguments))
        return arguments[-1]

    return call


def cpp_peers(name, *arguments):
    """The scalar peer and, where it can run, the fastest build of the hand-written vector one."""
    peers = {"scalar C++": in_cpp("scalar.cpp", name, arguments)}
    if "avx512dq" in Path("/proc/cpuinfo").read_text():
        builds = [in_cpp("vector.cpp", name, arguments, f"-DBLOCKS={blocks}") for blocks in (1, 2, 4)]
        peers["AVX-512 C++"] = min(builds, key=lambda call: min(seconds(call) for _ in range(9)))
    return peers


def best_jax(function, parameters, columns):
    """The fastest form and batch size, as a call and its number of trials."""
    options = []
    for form in in_jax.FORMS:
        for batch in BATCHES:
            given = [np.repeat(f32(p)[..., None], batch, -1) for p in parameters] + [f32(c[:batch]) for c in columns]
            given = [in_jax.jnp.asarray(each) for each in given]
            call = partial(lambda given, form: np.asarray(function(*given, form=form)), given, form)
            call()
            options.append((min(seconds(call) for _ in range(3)) / batch, f"JAX, {form}, batch {batch}", batch, call))
    return min(options)[1:]


def steps_run(call):
    """How many trial steps a call simulates."""
    with mock.patch.object(Runner, "run", autospec=True, side_effect=Runner.run) as spy:
        call()
    return sum(len(each.args[1].order) * each.args[1].steps for each in spy.call_args_list)


def compare(study, agent, trials, outcome, cpp, jax):
    steps, count = study.world.steps, len(next(iter(trials.values())))
    generations = 2 * study.search.validate_every

    def search():
        """The same generations each time, with their validations."""
        evolution = study.evolution(Context(seed=0), study.encoding(), None)
        for _ in range(generations):
            evolution.advance()

    searched = steps_run(search)
    label, batch, jax_call = jax
    evaluate = partial(enactlab.evaluate, agent, study, trials)
    ours = evaluate()[outcome].to_numpy()
    for name, call in (cpp | {"JAX": jax_call}).items():
        theirs = call()
        print(f"  {name} differs from ours by {np.median(np.abs(theirs - ours[: len(theirs)])):.1e} at the median")

    repeats = max(1, 4096 // batch)
    sides = {
        "enactlab evaluate": (count * steps, partial(evaluate, jobs=1)),
        "enactlab search": (searched, search),
        label: (repeats * batch * steps, lambda: [jax_call() for _ in range(repeats)]),
    } | {name: (len(call()) * steps, call) for name, call in cpp.items()}
    rates = dict.fromkeys(sides, 0.0)
    for _ in range(ROUNDS):
        for name, (work, call) in sides.items():
            rates[name] = max(rates[name], work / seconds(call))
    for name, rate in rates.items():
        ratios = " ".join(f"{rate / rates[peer]:6.2f}× {peer.partition(',')[0]}" for peer in (label, *cpp))
        print(f"  {name:<40}{rate / 1e6:7.1f} M steps/s {ratios}")

    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), CORES)
    walls = np.min([[seconds(partial(evaluate, jobs=n), time.perf_counter) for n in (1, 2)] for _ in range(ROUNDS)], 0)
    print(f"  two threads are {walls[0] / walls[1]:.2f}× one")
    os.sched_setaffinity(0, CORES[-1:])


def sample(study, count):
    rng, encoding = np.random.default_rng(0), study.encoding()
    return encoding.brain(rng.uniform(-1, 1, encoding.size)), study.world.draw(rng, count)


def falling():
    study = enactlab.load_study("discrimination")
    agent, trials = sample(study, 100_000)
    trials["shape"][:4096].sort()  # the peers' share, which the vector one wants in batches of one shape
    trials["width"] = study.world.usual_width(trials["shape"])
    neurons, weights = [agent.taus, agent.biases, agent.gains], np.array(agent.weights)
    columns = [trials["shape"] == "diamond", trials["offset"], trials["width"]]
    cpp = cpp_peers("falling", *map(f32, [*neurons, weights]), 4096, *map(f32, columns), np.empty(4096, "f4"))
    jax = best_jax(in_jax.falling, [*neurons, weights[:12, 7:12], weights[7:12, 12:]], columns)
    compare(study, agent, trials, "separation", cpp, jax)


def crossing():
    study = enactlab.load_study("crossing")
    agent, trials = sample(study, 8192)
    parameters = [f32(p) for p in (agent.taus, agent.biases, agent.weights, agent.input_weights[0])]
    columns, steps = list(map(f32, trials.values())), study.world.steps
    cpp = cpp_peers("crossing", *parameters, 256, steps, *columns, np.empty(256, "f4"))
    jax = best_jax(partial(in_jax.crossing, steps=steps), [p[..., None] for p in parameters], columns)
    compare(study, agent, trials, "score", cpp, jax)


if __name__ == "__main__":
    for job in sys.argv[1:] or ("falling", "crossing"):
        print(job)
        {"falling": falling, "crossing": crossing}[job]()
