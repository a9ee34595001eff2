"""The battery's time and memory, or the cues of many agents.

python benchmarks/probes.py            times `enactlab probe`, with a cold and then a warm compile cache
python benchmarks/probes.py AGENT...   counts the cues that agents of the standard study use
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

AGENT = Path(__file__).parents[1] / "tests" / "agents" / "standard.json"


def time_the_command():
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "enactlab", "probe", AGENT, "--study", "discrimination"]
        command += ["--out", f"{folder}/out"]
        for cache in ("cold", "warm"):
            start = time.perf_counter()
            child = subprocess.Popen(command, env=os.environ | {"NUMBA_CACHE_DIR": folder}, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(child.pid, 0)
            assert status == 0
            seconds, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
            print(f"{cache}: {seconds:.1f} s, {cpu:.1f} CPU-seconds, {used.ru_maxrss / 1024:.0f} MB")


def count_cues(paths):
    from enactlab.analysis.findings import cue
    from enactlab.analysis.stats import share_of
    from enactlab.studies.probing import subject_of

    verdicts = []
    for path in paths:
        subject = subject_of(path, "discrimination")
        found = cue(subject)
        verdicts.append(found.verdict)
        score, share = subject.baseline["score"].mean(), found.details["width_share"]
        print(f"{path}: score {score:.3f}, {found.verdict}, width's share of the effect {share:.2f}")
    print(dict(Counter(verdicts)), "share that use width:", share_of([each == "width" for each in verdicts]))


if __name__ == "__main__":
    count_cues(sys.argv[1:]) if sys.argv[1:] else time_the_command()
