import json

import pytest

import enactlab as el
from enactlab.analysis.stats import Estimate
from enactlab.runs.ledger import PAPERS
from enactlab.studies.claims.base import near, reaches


def test_the_ledger_keeps_to_its_format_and_carries_on(tmp_path):
    first = el.reproduce("crossing", tmp_path, quick=True, progress=False)
    claims = json.loads((tmp_path / "claims.json").read_text())["claims"]
    assert len(claims) >= 6
    assert all(claim.keys() >= {"paper", "claim", "published", "measured", "verdict"} for claim in claims)
    assert claims[0]["verdict"] == "fails"  # two generations find nothing
    written = (tmp_path / "crossing/set-up-1/seed-5000/agent.json").stat().st_mtime_ns
    (tmp_path / "crossing" / "claims.json").unlink()
    assert el.resume(tmp_path, progress=False).claims == first.claims
    assert (tmp_path / "crossing/set-up-1/seed-5000/agent.json").stat().st_mtime_ns == written


def test_resume_carries_on_with_the_papers_that_were_asked_for_last(tmp_path):
    for paper in PAPERS:  # all are done, so nothing runs
        (tmp_path / paper).mkdir()
        (tmp_path / paper / "claims.json").write_text('{"claims": []}')
    (tmp_path / "ledger.json").write_text('{"format": 1, "quick": true, "paper": "schemas"}')
    el.reproduce(None, tmp_path, quick=True, progress=False)
    assert json.loads((tmp_path / "ledger.json").read_text())["paper"] is None


@pytest.mark.parametrize(
    ("low", "high", "verdict"), [(0.8, 0.88, "holds"), (0.7, 0.8, "differs"), (0.4, 0.55, "fails")]
)
def test_verdicts_follow_their_rules(low, high, verdict):
    ours = Estimate((low + high) / 2, low, high, 5)
    assert reaches(ours, 0.87, 0.5).verdict == near(ours, 0.87, 0.01, 0.2).verdict == verdict
