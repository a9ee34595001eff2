from types import SimpleNamespace

import numpy as np
import pytest

from enactlab.report.page import Page
from enactlab.studies.base import Context
from enactlab.studies.claims.self_other import claims
from enactlab.studies.self_other import STUDY
from enactlab.studies.self_other.scenarios import best_threshold, f1

SMALL = STUDY.replace(repetitions=24, trials=12, calibration=8)


@pytest.fixture(scope="module")
def run():
    return SMALL.run_seed(Context(3))


def test_f1_and_its_threshold():
    score, truth = np.array([[1.0, 2], [3, 4], [5, 6]]), np.array([[0, 0], [1, 0], [1, 1]], bool)
    assert best_threshold(score, truth) == 2.5
    assert f1(score > 2.5, truth) == 6 / 7


def test_push_beats_the_baselines_and_finds_the_ball(run):
    metrics = run.metrics
    assert metrics["f1"] > max(metrics["f1_nearest_arm"], metrics["f1_arm_that_moved"], metrics["f1_at"], 0.9)
    assert all(metrics[name] for name in ("ball_is_only_sink", "bodies_right", "order_right", "self_right"))
    assert run.data["truth"].shape == (2, 7, 12, 2)


def test_the_report_has_the_papers_figures(run):
    page = Page("")
    SMALL.report(page, [run], 1)
    assert all(f"Figure {name}" in page.html() for name in ("2", "3", "4", "5", "6B"))
    assert len(next(block for block in page.blocks if block["kind"] == "table")["rows"]) == 15


def test_the_ledger_can_both_uphold_and_reject(run):
    lab = SimpleNamespace(jobs=1, quick=True, run=lambda *_: (SMALL, [run, run]))
    verdicts = {claim.claim: claim.judgement.verdict for claim in claims(lab)}
    assert verdicts["Velocity correlation separates the two arms"] == "holds"
    assert verdicts["By AT, the ball is the only sink of the sensorimotor graph"] == "fails"
