"""What format 1 stored must open in every later release. The samples are never to be rewritten."""

import json
import shutil
from pathlib import Path

import pytest

import enactlab as el

STORED = Path(__file__).parent / "stored" / "format-1"


@pytest.mark.parametrize("path", sorted(STORED.glob("agents/*.json")), ids=lambda path: path.stem)
def test_an_agent_of_each_kind_opens_whole(path, tmp_path):
    el.convert(path, tmp_path / "again.json")
    before, after = (json.loads(each.read_text())["brain"] for each in (path, tmp_path / "again.json"))
    assert before.items() <= after.items()


def test_a_run_folder_opens_reports_and_finishes_its_stopped_seed(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    run = el.open_run(folder)
    assert (run.seeds, run.unfinished) == ([1, 2], [2])
    (first,) = run.runs
    trials = {name: first.data[f"test.{name}"] for name in ("shape", "offset", "width")}
    table = el.evaluate(first.agent, folder / "settings.toml", trials, exact=True)
    assert (table.score - first.data["test.score"]).abs().median() < 1e-9
    second = el.resume(folder, progress=False).runs[1]
    stopped = el.Run(STORED / "run").restored(2)["0/history"]
    assert (second.data["history"][: len(stopped)] == stopped).all()
    assert second.metrics["generations"] == 8
    assert "2 seeds" in run.report.read_text()


def test_a_sweep_opens_and_reports(tmp_path):
    sweep = el.open_run(shutil.copytree(STORED / "sweep", tmp_path / "sweep"))
    assert sweep.table()["world.fan"].tolist() == [30, 60]
    assert "Sweep of world.fan" in sweep.write_report().read_text()


def test_a_finished_ledger_keeps_its_claims_and_reports(tmp_path):
    ledger = el.resume(shutil.copytree(STORED / "ledger", tmp_path / "ledger"), progress=False)
    stored = json.loads((STORED / "ledger" / "claims.json").read_text())["claims"]
    assert ledger.claims == stored
    assert stored[0]["claim"] in ledger.report.read_text()
    assert not list((tmp_path / "ledger").rglob("run.json"))  # nothing was run again
