"""Causality against its peers, its false-positive rate, and the scaling of `enactlab motion`.

python benchmarks/motion.py [speed] [errors] [scale]
"""

import itertools
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from scipy.spatial import cKDTree
from scipy.special import digamma
from threadpoolctl import threadpool_limits

from enactlab.analysis.causality import causality
from enactlab.analysis.estimators import discretise
from enactlab.analysis.stats import share_of
from enactlab.formats.tables import to_csv

PAIRS = list(itertools.permutations(range(7), 2))
# A small parent of its own, because a child inherits its parent's peak memory.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} CPU s, {used.ru_maxrss / 1e6:.2f} GB")
"""


def seconds(work, repeat=1):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def tree_ksg(source, target, lag):
    def past(series):
        return np.column_stack([series[lag - d : -d] for d in range(1, lag + 1)])

    x, y, z = past(source), target[lag:, None], past(target)
    joint = np.hstack([x, y, z])
    radii = np.nextafter(cKDTree(joint).query(joint, [5], p=np.inf)[0][:, 0], 0)
    n_xz, n_yz, n_z = (
        cKDTree(part).query_ball_point(part, radii, p=np.inf, return_length=True)
        for part in (np.hstack([x, z]), np.hstack([y, z]), z)
    )
    return digamma(4) + np.mean(digamma(n_z) - digamma(n_xz) - digamma(n_yz))


def speed():
    from pyinform import transfer_entropy
    from statsmodels.tsa.stattools import grangercausalitytests

    x = lfilter([1], [1, -0.7], np.random.default_rng(1).normal(size=(50_000, 7)), axis=0)
    x[1:, 1:] += 0.4 * x[:-1, :-1]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    binned = np.array([discretise(series, 4) for series in x.T])

    def compare(name, table, measure, lag, peer, pairs, repeat):
        causality(table[:200], measure, lag)
        ours = seconds(lambda: causality(table, measure, lag, surrogates=0, jobs=1), repeat)
        theirs = seconds(lambda: [peer(i, j) for i, j in pairs], min(repeat, 3)) * len(PAIRS) / len(pairs)
        print(f"{measure}, lag {lag}: {ours:.4f} s; {name} {theirs:.3f} s; {theirs / ours:.1f}×")

    print("CPU time for all 42 pairs of 7 signals × 50,000 samples")
    compare("statsmodels", x, "granger", 5, lambda i, j: grangercausalitytests(x[:, [j, i]], [5]), PAIRS, 5)
    compare("pyinform", binned.T, "te-binned", 1, lambda i, j: transfer_entropy(binned[i], binned[j], k=1), PAIRS, 20)
    for lag in 1, 2:
        compare("cKDTree", x, "te-ksg", lag, lambda i, j, lag=lag: tree_ksg(x[:, i], x[:, j], lag), PAIRS[::7], 1)
    gap = causality(x[:, :2], "te-ksg", surrogates=0).values[0, 1] - tree_ksg(x[:, 0], x[:, 1], 1)
    print(f"cKDTree's time is scaled up from 6 pairs. Its estimate differs by {gap:.1e}")


def errors():
    print("Share of data sets (3 independent series × 400 samples, lag 1) with any link at 5%")
    rng = np.random.default_rng(2)
    filters = {
        "AR(1), 0.9": ([1], [1, -0.9]),
        "AR(2), smooth": ([1], [1, -1.8, 0.82]),
        "moving average": (np.hanning(9), [1]),
        "random walk": ([1], [1, -1]),
    }
    for name, (b, a) in filters.items():
        for measure, runs in ("granger", 2000), ("te-binned", 500), ("te-ksg", 300):
            sets = (lfilter(b, a, rng.normal(size=(700, 3)), axis=0)[300:] for _ in range(runs))
            surrogates = 19 if measure == "te-ksg" else None
            found = [bool(causality(x, measure, surrogates=surrogates, jobs=1).links) for x in sets]
            print(f"{name:15} {measure:10}", share_of(found))


def write_herd(path, frames, dims):
    """Ten bodies of ten points, as a wide table with 2% of the positions missing."""
    rng = np.random.default_rng(3)
    centres = 2000 * gaussian_filter1d(rng.normal(size=(frames, 10, 1, dims)), 40, axis=0)
    position = (centres + 10 * rng.normal(size=(10, 10, dims))).reshape(frames, 100, dims)
    position += 0.3 * rng.normal(size=position.shape)
    position[rng.random((frames, 100)) < 0.02] = np.nan
    names = [f"p{i}_{axis}" for i in range(100) for axis in "xyz"[:dims]]
    table = pd.DataFrame(position.reshape(frames, -1).round(4), columns=names)
    Path(path).write_text(to_csv(table.reset_index(names="frame")))


def scale():
    print("enactlab motion FILE --out DIR, on 100 points")
    with tempfile.TemporaryDirectory() as folder:
        for frames, dims in (1000, 2), (25_000, 2), (50_000, 2), (100_000, 2), (100_000, 3):
            path = Path(folder, "herd.csv")
            write_herd(path, frames, dims)
            command = [sys.executable, "-m", "enactlab", "motion", path, "--out", Path(folder, "out")]
            lines = subprocess.run(
                [sys.executable, "-c", METER, *command], capture_output=True, text=True, check=True
            ).stdout.splitlines()
            print(f"{dims}-D, {lines[0]} {lines[-1]}")


if __name__ == "__main__":
    with threadpool_limits(1):
        for job in speed, errors, scale:
            if job.__name__ in sys.argv or len(sys.argv) == 1:
                job()
