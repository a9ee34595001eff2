import json

import numpy as np
import pytest

from enactlab.brains.schemas import Dual
from enactlab.errors import EnactlabError
from enactlab.report.page import Page
from enactlab.runs.evaluate import evaluate
from enactlab.studies.base import Context
from enactlab.studies.claims.schemas import claims
from enactlab.studies.load import load_study
from enactlab.studies.replaying import replay
from enactlab.studies.schemas import ARM, CAUSES, DETOUR, GRIP
from enactlab.studies.schemas.causes import EFFECTS
from enactlab.studies.schemas.lives import recovery

SHORT = {"practice": 10, "trials": 8, "late": 4}


def test_recovery_counts_the_trials_before_three_successes_in_a_row():
    counts = [recovery(np.array(list(text), float)) for text in ("111", "01101110", "01101", "1")]
    assert counts == [0, 4, 5, 1]


@pytest.mark.parametrize("study", [DETOUR, ARM], ids=lambda study: study.study)
def test_the_agent_recovers_only_with_construction(study):
    study = study.replace(SHORT)
    run = study.run_seed(Context(7))
    assert run.metrics["late_success"] == 1 and run.metrics["duals_before"] == 0
    assert run.metrics.get("late_path", 1) < 1.5 and run.metrics.get("clear_path", 1) < 1.05
    assert study.replace({"brain.construction": False}).run_seed(Context(7)).metrics["late_success"] <= 0.25
    study.report(page := Page(study.title), [run], 1)
    figures = {block["name"] for block in page.blocks if block["kind"] == "figure"}
    assert figures == {"recovery", "graph-before", "graph-after", "causes", "predictions", "paths"}
    assert "incoherence" in page.html()


def test_a_grown_agent_can_be_tested_and_carried_on(cli, tmp_path):
    cli("run", "schemas-grip", "--out", tmp_path / "run", "--jobs", 1)
    metrics = json.loads((tmp_path / "run/summary.json").read_text())["runs"][0]["metrics"]
    assert (metrics["late_success"], metrics["recovery"], metrics["duals"]) == (1, 1, 1)
    grown, before = (tmp_path / "run/seed-1" / name for name in ("agent.json", "before.json"))
    assert evaluate(grown, "schemas-grip", 20)["score"].mean() == 1
    assert evaluate(before, "schemas-grip", 20)["score"].mean() <= 0.2
    assert evaluate(before, "schemas-grip", 20, overrides={"lesion": "none"})["score"].mean() == 1
    assert evaluate(grown, "schemas-grip", 20, overrides={"lesion": "dead"})["score"].mean() <= 0.2

    later = load_study("schemas-grip", {"start": str(grown), "lesion": "dead", "trials": 5, "late": 3})
    run = later.run_seed(Context(1))
    assert run.agent.memory.trials == 55 + 5 and run.metrics["late_success"] == 1
    assert "wrist for goal aperture" in [dual.name for dual in run.agent.graph().of(Dual)]


def test_a_lesion_can_take_both_reach_motors():
    assert GRIP.replace(muscle="reach").rig(GRIP.brain)[1].cut == ("approach x", "approach y")
    assert GRIP.replace(muscle="reach", lesion="flipped").rig(GRIP.brain)[0].strength == (-1, -1, 1, 1, 1)


def test_a_seed_is_repeatable_and_seeds_differ():
    study = GRIP.replace(practice=2, trials=2)
    first, again, other = (study.run_seed(Context(seed)).agent for seed in (1, 1, 2))
    assert first == again != other


def test_an_agent_that_never_learns_gets_a_report_too():
    study = GRIP.replace({"brain.learning": False, "practice": 0, "trials": 1})
    study.report(page := Page(study.title), [study.run_seed(Context(1))], 1)
    assert "never" in page.html()


def test_a_goal_may_be_unmet_and_discredited_in_one_trial():
    run = GRIP.replace({"brain.learner.rule": "paper", "practice": 9, "trials": 3}).run_seed(Context(1))
    assert run.agent.memory.trials == 17


def test_readings_too_large_to_remember_teach_nothing():
    run = GRIP.replace({"world.sensor_noise": 1e200, "practice": 0, "trials": 1}).run_seed(Context(1))
    assert run.metrics["schemas_built"] == 0 and not np.isinf(run.agent.remembered()[0].now).any()


def test_a_trace_does_not_keep_the_room_for_the_longest_trial():
    study = GRIP.replace(
        {"world.duration": 5000, "brain.learning": False, "lesion": "none", "practice": 0, "trials": 1}
    )
    trace = study.run_seed(Context(1)).data["first.x"]
    assert len(trace if trace.base is None else trace.base) < 50


def test_a_frozen_agent_is_not_shown_as_having_built_anything():
    grown = GRIP.replace(practice=9, trials=2).run_seed(Context(1)).agent
    study = GRIP.replace({"start": grown, "brain.learning": False, "practice": 0, "trials": 5})
    study.report(page := Page(study.title), [study.run_seed(Context(1))], 1)
    assert "The change came in trial 16." in page.html()


def test_a_replay_draws_the_trials_own_barrier():
    (barrier,) = (s for s in replay(DETOUR.brain, DETOUR, {"barrier_x": 15.0}).shapes if s["kind"] == "path")
    assert barrier["frames"][0, 1:].tolist() == [5, 20, 25, 20]


def test_a_sensor_delay_adds_to_the_true_delays():
    run = CAUSES.replace({"world.sensor_delay": 1}).run_seed(Context(1))
    assert run.metrics["recovered"] and {r.delay for r in run.agent.relations} == {2, 3}


def test_endless_babbling_is_refused():
    with pytest.raises(EnactlabError, match="at most 100,000 steps"):
        CAUSES.replace({"world.duration": 1e8}).check()


def test_only_partial_correlation_finds_every_kind_of_effect():
    run = CAUSES.run_seed(Context(1))
    assert {(r.cause, r.effect, r.delay) for r in run.agent.relations} == {("B", "1", 2), ("C", "2", 1)}
    assert all(run.metrics[f"{effect}_partial"] for effect in EFFECTS)
    assert [effect for effect in EFFECTS if run.metrics[f"{effect}_paper"]] == ["sparse", "none"]
    CAUSES.report(page := Page(CAUSES.title), [run], 1)
    assert "figures/causes-paper.svg" in page.files


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"muscle": "gripp"}, "Did you mean 'grip'"),
        ({"muscle": "wrist"}, "no pathway to cut"),
        ({"world.duration": 1e8}, "at most 100,000 steps"),
        ({"start": DETOUR.brain}, "this body has 7 sensors"),
    ],
)
def test_bad_settings_are_refused_before_a_run(changes, message):
    with pytest.raises(EnactlabError, match=message):
        GRIP.replace(changes).check()


class QuickLab:
    jobs, quick = 1, True

    def run(self, label, study, seeds, changes=None):
        loaded = load_study(study, changes)
        return loaded, [loaded.run_seed(Context(seed)) for seed in range(seeds)]


def test_the_ledger_judges_the_papers_rule_as_well_as_its_agent():
    verdicts = {claim.claim.split(":")[0]: claim.judgement.verdict for claim in claims(QuickLab())}
    assert len(verdicts) == 13
    assert verdicts["The rule relates signals that are alike only in their qualitative behaviour"] == "fails"
    assert verdicts["Self-repair"] != "fails"
