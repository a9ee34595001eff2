import errno
import io
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import enactlab as el
from enactlab.runs.folder import locked
from enactlab.runs.run import resume_run
from enactlab.studies.catalogue import STUDIES
from enactlab.studies.load import from_settings, settings_of

AGENTS = Path(__file__).parents[1] / "agents"
QUIET = {"progress": False, "report": False}


def test_the_agent_depends_on_the_seed_and_not_on_the_jobs(tmp_path, small):
    one = el.run("discrimination", tmp_path / "a", seed=3, seeds=2, overrides=small, jobs=1, **QUIET)
    many = el.run("discrimination", tmp_path / "b", seed=4, overrides=small, jobs=3, **QUIET)
    assert one.runs[0].agent != one.runs[1].agent == many.runs[0].agent
    summary = json.loads((tmp_path / "a" / "summary.json").read_text())
    assert summary["study"] == "discrimination"
    assert [(run["seed"], run["agent"]) for run in summary["runs"]] == [
        (3, "seed-3/agent.json"),
        (4, "seed-4/agent.json"),
    ]
    assert summary["runs"][1]["metrics"] == many.runs[0].metrics


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_agent(tmp_path, small, stop):
    changes = small | {"search.generations": 400, "search.validate_every": 20, "search.patience": 40}
    script = (
        "import signal, enactlab.runs.schedule as s, enactlab.cli as c; s.CHECKPOINT_SECONDS = 0.05;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); c.main()"
    )
    arguments = ["run", "discrimination", "--out", tmp_path / "a", *(f"--set={k}={v}" for k, v in changes.items())]
    process = subprocess.Popen([sys.executable, "-c", script, *arguments], stderr=subprocess.PIPE, text=True)
    while len(list(tmp_path.glob("a/*/checkpoint.npz"))) == 0 and process.poll() is None:
        time.sleep(0.01)
    time.sleep(0.2)
    process.send_signal(stop)
    said = process.communicate()[1]
    assert "Traceback" not in said
    assert ("enactlab resume" in said) == (stop == signal.SIGINT)
    assert el.Run(tmp_path / "a").unfinished == [1]
    resumed = resume_run(tmp_path / "a", **QUIET)
    assert resumed.agent == el.run("discrimination", tmp_path / "b", overrides=changes, **QUIET).agent


def test_a_folder_in_use_or_with_files_is_left_alone(tmp_path, small):
    with locked(tmp_path), pytest.raises(el.EnactlabError, match="Another run"):
        el.run("discrimination", tmp_path, overrides=small)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(el.EnactlabError, match="never overwrites"):
        el.run("discrimination", tmp_path, overrides=small)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["notes.txt"]


def test_a_full_disk_gives_its_cause_and_spares_finished_seeds(tmp_path, small, monkeypatch):
    def fsync(descriptor):
        if (tmp_path / "seed-1" / "result.json").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(el.EnactlabError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        el.run("discrimination", tmp_path, seeds=2, overrides=small, jobs=1, **QUIET)
    assert el.Run(tmp_path).unfinished == [2]
    assert not list(tmp_path.rglob("*.part"))
    assert len(resume_run(tmp_path, **QUIET).runs) == 2


@pytest.mark.parametrize("name", STUDIES)
def test_settings_survive_toml_and_json(tmp_path, name):
    study = el.load_study(name)
    assert el.load_study(el.init(name, tmp_path / "a.toml")) == study
    assert from_settings(json.loads(json.dumps(settings_of(study))), tmp_path) == study


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"search.generatons": 5}, "Did you mean 'search.generations'"),
        ({"generations": 5}, "Did you mean 'search.generations'"),
        ({"world.dt": -1}, "world.dt: .*greater than 0"),
        ({"world.dt": 1.5}, "above the smallest time constant"),
        ({"world.fan": True}, "should be a number"),
        ({"brain.taus": [2, 1]}, r"\[low, high\]"),
        ({"search.population": 10**9}, "search.population"),
        ({"world.duration": 1e15}, "2,000,000,000 steps"),
        ({"world.duration": 1e7}, "limit"),
        ({"start": "absent.json"}, "absent.json: No such file"),
    ],
)
def test_bad_settings_name_their_cause_and_leave_no_folder(tmp_path, change, message):
    with pytest.raises(el.EnactlabError, match=message):
        el.run("discrimination", tmp_path / "a", overrides=change)
    assert not (tmp_path / "a").exists()


def test_evaluate_reads_a_spreadsheet_s_file_and_prints_full_precision(tmp_path, cli):
    (tmp_path / "t.csv").write_text("My trials\n\nShape;Offset;Note\nCircle;12,5;near\n\nDIAMOND;-30;=1+x\n")
    printed = cli("evaluate", AGENTS / "standard.json", "--study", "discrimination", "--trials", tmp_path / "t.csv")
    expected = el.evaluate(
        AGENTS / "standard.json", "discrimination", {"shape": ["circle", "diamond"], "offset": [12.5, -30]}
    )
    table = pd.read_csv(io.StringIO(printed))
    assert table.pop("Note").tolist() == ["near", "'=1+x"]
    assert list(table) == ["shape", "offset", "width", "separation", "score"]
    pd.testing.assert_frame_equal(table, expected, rtol=1e-15)
    assert table.width.round(1).tolist() == [30, 42.4]


@pytest.mark.parametrize("check_step", [False, True])
def test_a_column_that_changes_a_trial_s_length_acts_as_the_setting_does(check_step):
    agent, speeds = AGENTS / "standard.json", [6.0, 1.5, 6.0]
    table = el.evaluate(agent, "discrimination", {"offset": [30, 20, 10], "fall_speed": speeds}, check_step=check_step)
    for row, speed in enumerate(speeds):
        study = el.load_study("discrimination", {"world.fall_speed": speed})
        alone = el.evaluate(el.load_agent(agent), study, {"offset": table.offset[row]}, check_step=check_step)
        assert table.drop(columns="fall_speed").iloc[row].tolist() == alone.iloc[0].tolist()


def test_a_batch_refuses_settings_that_it_cannot_vary():
    agent = el.load_agent(AGENTS / "standard.json")
    with pytest.raises(el.EnactlabError, match="'fall_speed' sets how long"):
        el.simulate(el.Falling(), agent, {"fall_speed": [3, 6]})
    with pytest.raises(el.EnactlabError, match=r"ray_length.*greater than 0"):
        el.simulate(el.Falling(), agent, {"ray_length": [220, 0]})
    fixed = el.simulate(el.Falling(duration=10), agent, {"fall_speed": [3, 6]})
    assert fixed.final["object_y"] == pytest.approx([245, 215], abs=0.01)


def test_resuming_names_a_changed_setting_and_allows_one_that_is_new(tmp_path, small):
    study = el.load_study("discrimination", small)
    el.run(study, tmp_path, **QUIET)
    with pytest.raises(el.EnactlabError, match=r"differs in world\.fan"):
        resume_run(tmp_path, study=study.replace({"world.fan": 40}), **QUIET)
    plan = json.loads((tmp_path / "run.json").read_text())
    del plan["settings"]["search"]["keep"]  # as if an earlier release had lacked it
    (tmp_path / "run.json").write_text(json.dumps(plan))
    assert resume_run(tmp_path, study=study, **QUIET).unfinished == []


def test_an_absurd_recording_is_refused_under_a_memory_cap():
    script = (
        "import resource, enactlab as el; resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29));"
        f"el.simulate(el.Falling(), el.load_agent({str(AGENTS / 'standard.json')!r}), 100_000, record=True)"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment).stderr
    assert "limit of 4 GB. Record less" in said


def test_an_agent_that_does_not_fit_gets_one_line(cli):
    said = cli("evaluate", AGENTS / "standard.json", "--study", "crossing", fails=True)
    assert said.count("\n") == 1
    assert "has 7 sensors" in said


def test_help_imports_nothing_heavy():
    script = "import sys, enactlab.cli; print({'numpy', 'pydantic', 'rich', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_every_public_name_exists():
    assert all(getattr(el, name).__doc__ for name in el.__all__)


@pytest.mark.parametrize(
    "absurd", ["search.population=100000000", "world.duration=1e12", "brain.neurons=100000", "world.sensor_delay=1e9"]
)
def test_an_absurd_size_is_refused_under_a_memory_cap(tmp_path, cli, absurd):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))

    changes = ["--set", "world.duration=1e7", "--set", absurd]
    said = cli("run", "crossing", "--out", tmp_path / "a", *changes, fails=True, preexec_fn=cap)
    assert absurd.partition("=")[0].partition(".")[2] in said
