import os
import subprocess
import sys

import pytest

import enactlab as el
from enactlab.engine.diagnosis import SlowWayWarning

TASK = """
import enactlab, helpers

class Counter(enactlab.World):
    duration: float = 1.0
    sensors = motors = 0
    def state(self):
        return {"x": 0.0}
    @staticmethod
    def act(s, motors):
        s.x += helpers.increment()

simulator = enactlab.Simulator(Counter(), enactlab.Brain())
total = simulator.run().final["x"][0]
(kernel,) = simulator._runner._kernels.values()
print(total, sum(kernel.stats.cache_hits.values()))
"""


def test_the_cache_hits_in_a_new_process_and_follows_edits_in_other_files(tmp_path):
    (tmp_path / "task.py").write_text(TASK)
    options = {
        "cwd": tmp_path,
        "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        "stdout": subprocess.PIPE,
        "text": True,
    }

    def run(helpers, processes=1):
        (tmp_path / "helpers.py").write_text(helpers)
        started = [subprocess.Popen([sys.executable, "-B", "task.py"], **options) for _ in range(processes)]
        return [process.communicate()[0].split() for process in started]

    first = "STEP = 1\ndef increment():\n    return STEP"
    assert [total for total, _ in run(first, processes=2)] == ["10.0", "10.0"]  # two at once share one cache
    assert run(first) == [["10.0", "1"]]
    for file in tmp_path.glob("cache/*/*.nb[ci]"):
        os.truncate(file, 100)
    assert run(first) == [["10.0", "0"]]  # a damaged cache is made anew
    assert run(first.replace("STEP = 1", "STEP = 2")) == [["20.0", "0"]]
    assert run(first + " * 3") == [["30.0", "0"]]


RATE = 1.0


def rate():
    return RATE


class Counter(el.World):
    duration: float = 1.0
    sensors = motors = 0

    def state(self):
        return {"x": 0.0, "v": [0.0, 0.0]}

    @staticmethod
    def act(s, motors):
        s.x += rate()


def test_a_constant_changed_within_a_process_takes_effect(monkeypatch):
    assert el.simulate(Counter(), el.Brain()).final["x"] == 10
    monkeypatch.setitem(globals(), "RATE", 4.0)
    assert el.simulate(Counter(), el.Brain()).final["x"] == 40


class Branching(Counter):
    @staticmethod
    def act(s, motors):
        if s.x < 3:
            s.x += 1


class Uncompilable(Counter):
    @staticmethod
    def act(s, motors):
        s.x += len(f"{s.step:03d}".encode().hex())


class OutOfBounds(Counter):
    @staticmethod
    def act(s, motors):
        s.v[s.step] = 1.0


def test_an_if_on_a_lane_names_the_line_and_the_mend_and_still_runs():
    with pytest.warns(SlowWayWarning, match=r"test_compiler.py, line \d+: a branch.*np.where.*\n +if s.x < 3:"):
        result = el.simulate(Branching(), el.Brain())
    assert (result.way, result.final["x"]) == ("exact", 3)


def test_code_that_numba_refuses_runs_as_python():
    with pytest.warns(SlowWayWarning):
        result = el.simulate(Uncompilable(), el.Brain())
    assert (result.way, result.final["x"]) == ("python", 60)


def test_a_bad_index_is_an_error_at_the_user_s_line():
    with pytest.raises(IndexError) as caught:
        el.simulate(OutOfBounds(), el.Brain())
    assert "s.v[s.step]" in str(caught.traceback[-1].statement)
