"""Habit robots: the index against a full scan, growth with the length of a life, scores, and their cue.

python benchmarks/habits.py speed
python benchmarks/habits.py scores [SEEDS]
python benchmarks/habits.py cues [SEEDS]
"""

import resource
import sys
import time
from collections import Counter

import numpy as np

from enactlab.analysis.findings import cue
from enactlab.analysis.stats import mean_of
from enactlab.studies.base import Context, SeedRun
from enactlab.studies.habits import INVERTED, STANDARD, Habits, correct
from enactlab.studies.probing import subject_of

FIRST_SEED = 5000  # as in the replication ledger


def timed(study: Habits, seed: int) -> tuple[float, SeedRun]:
    start = time.process_time()
    run = study.run_seed(Context(seed))
    return time.process_time() - start, run


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def speed(seeds: int = 3) -> None:
    timed(STANDARD.replace({"world.descents": 1}), 0)  # compile
    times = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        (fast, indexed), (slow, scanned) = (timed(STANDARD.replace({"brain.index": on}), seed) for on in (True, False))
        assert indexed.agent.memory == scanned.agent.memory
        times.append((fast, slow))
    fast, slow = np.mean(times, axis=0)
    print(f"A life: {fast:.2f} CPU-s; with a vectorised scan {slow:.2f} ({slow / fast:.1f}x), to the same nodes")
    before = peak()
    long = timed(STANDARD.replace({"world.descents": 20_000}), FIRST_SEED)[0]
    print(f"Ten times the descents: {long / times[0][0]:.1f}x the time; peak {before:.0f} MB, then {peak():.0f}")


def scores(seeds: int = 64) -> None:
    for name, study, count in (
        ("habits", STANDARD, seeds),
        ("inverted", INVERTED, seeds // 2),
        ("no inhibition", STANDARD.replace({"brain.inhibition": False}), seeds // 8),
    ):
        caught = np.array([study.live(FIRST_SEED + k).final["caught"][0].copy() for k in range(count)])
        for shape in study.world.shapes:
            right = correct(study.world, caught, shape)
            rates = (mean_of(right[:, part].mean(axis=1)) for part in (slice(20), slice(180, 200), slice(-100, None)))
            print("{}, {} robots, {}s right: first 20 {}, 181-200 {}, last 100 {}".format(name, count, shape, *rates))


def cues(seeds: int = 20) -> None:
    findings, frozen = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        subject = subject_of(STANDARD.run_seed(Context(seed)).agent, STANDARD, jobs=1)
        findings.append(cue(subject))
        frozen.append(subject.baseline["score"].mean())
    shares = [finding.details["width_share"] for finding in findings]
    print(dict(Counter(finding.verdict for finding in findings)), f"frozen score {mean_of(frozen)}")
    print(f"Width's share of the two effects: {mean_of(shares)}, from {min(shares):.2f} to {max(shares):.2f}")
    print("Caught, by width and shape:", np.mean([finding.details["caught"] for finding in findings], axis=0))


if __name__ == "__main__":
    {"speed": speed, "scores": scores, "cues": cues}[sys.argv[1] if sys.argv[1:] else "speed"](*map(int, sys.argv[2:]))
