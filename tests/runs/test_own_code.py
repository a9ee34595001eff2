import shutil

import numpy as np
import pytest

import enactlab as el
from enactlab.runs.run import resume_run

QUIET = {"progress": False, "report": False}
BRAIN = """

class Vehicle(enactlab.Brain):
    crossed: float = 0.0
    rest: float = 0.5
    genes = {"crossed": (-5, 5), "rest": (0, 1)}

    def state(self, sensors, motors):
        return {"turn": 0.0}

    @staticmethod
    def step(s, sensors):
        s.turn = s.crossed * (sensors[0] - sensors[1])

    @staticmethod
    def output(s, motors):
        motors[0], motors[1] = s.rest - s.turn, s.rest + s.turn


def nearness(result):
    return -result["away"]
"""


def test_own_world_brain_and_score_evolve_resume_and_evaluate(tmp_path, chemotaxis, small):
    chemotaxis.write_text(chemotaxis.read_text() + BRAIN)
    changes = small | {
        "brain.kind": f"{chemotaxis}:Vehicle",
        "score": f"{chemotaxis}:nearness",
        "search.generations": 20,
    }
    first = el.run(f"{chemotaxis}:Chemotaxis", tmp_path / "a", overrides=changes, **QUIET)
    agent = first.agent
    assert agent.crossed > 0
    assert -5 < first.best.metrics["held_out"] < 0
    chemotaxis.unlink()  # the folder has its own copy
    shutil.rmtree(tmp_path / "a" / "seed-1")
    assert resume_run(tmp_path / "a", **QUIET).agent.model_dump() == agent.model_dump()
    assert el.evaluate(tmp_path / "a/seed-1/agent.json", tmp_path / "a/settings.toml").away.mean() < 5


def test_opening_and_reporting_run_none_of_the_folder_s_code(tmp_path, chemotaxis, small, cli):
    marker = tmp_path / "ran"
    chemotaxis.write_text(chemotaxis.read_text() + f"\nopen({str(marker)!r}, 'w').close()\n")
    el.run(f"{chemotaxis}:Chemotaxis", tmp_path / "a", overrides=small, **QUIET)
    marker.unlink()
    assert el.open_run(tmp_path / "a").agent.size == 4
    cli("resume", tmp_path / "a")
    el.write_report(tmp_path / "a")
    assert "Held-out score" in (tmp_path / "a" / "report.html").read_text()
    assert not marker.exists()


def test_a_class_from_a_notebook_runs_and_resumes_through_the_api(tmp_path, small):
    class Still(el.World):
        duration: float = 2.0
        sensors = motors = 1

        def state(self):
            return {"x": 0.0}

        @staticmethod
        def act(s, motors):
            s.x = motors[0]

        def outcomes(self, s):
            return {"score": 1 - np.abs(s.x - 0.25)}

    study = el.load_study(Still(), small | {"search.generations": 40, "brain.neurons": 1})
    assert el.run(study, tmp_path, **QUIET).best.metrics["held_out"] > 0.95
    shutil.rmtree(tmp_path / "seed-1")
    with pytest.raises(el.EnactlabError, match="notebook"):
        el.resume(tmp_path)
    assert resume_run(tmp_path, study=study, **QUIET).best.metrics["held_out"] > 0.95


@pytest.mark.parametrize(
    ("old", "new", "failing", "words"),
    [
        ("np.exp(-away / 15.0)", "np.log(12.0 - away)", "has no NaN", "'sensors' is NaN"),
        ("range(2)", "range(3)", "runs in Python", "line 29: IndexError"),
        ("s.heading += s.dt * (right - left)", "s.heading = 2 * s.heading + 1", "stays bounded", "'heading'"),
        ("rng.uniform(10, 20", "np.random.uniform(10, 20", "is deterministic", "`draw`"),
        ("1 - away / s.distance", "1 - away / s.distance.max()", "leaks nothing between trials", "'score'"),
        ("s.x += s.dt", "s.x = s.x + 1e7 - 1e7 + s.dt", "agrees in all ways", "lanes and the exact"),
        ("np.exp(-away / 15.0)", "(1.0 if away < 9 else 0.0)", "compiles", "line 29: a branch"),
        ("np.exp(-away / 15.0)", "np.cbrt(away)", "compiles", "line 29: a function here has no lane version"),
    ],
    ids=lambda value: value[:12],
)
def test_check_finds_each_kind_of_fault(chemotaxis, old, new, failing, words):
    text = chemotaxis.read_text()
    line = text[: text.index("sensors[k] =")].count("\n") + 1
    chemotaxis.write_text(text.replace(old, new))
    checked = el.check(f"{chemotaxis}:Chemotaxis", overrides={"world.duration": 10})
    assert words.replace("29", str(line)) in checked.problems[failing]


def test_an_error_in_the_user_s_file_shows_its_line_and_no_traceback(tmp_path, chemotaxis, cli):
    chemotaxis.write_text(chemotaxis.read_text().replace("rng.uniform(10, 20", "rng.unifrom(10, 20"))
    said = cli("run", f"{chemotaxis}:Chemotaxis", "--out", tmp_path / "a", fails=True)
    assert "chemotaxis.py, line" in said
    assert "unifrom" in said
