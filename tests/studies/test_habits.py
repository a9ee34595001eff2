from types import SimpleNamespace

import numpy as np
import pytest

from enactlab.engine import Intervention, simulate
from enactlab.errors import EnactlabError
from enactlab.formats.agents import save_agent
from enactlab.report.page import Page
from enactlab.studies.base import Context
from enactlab.studies.claims.habits import claims
from enactlab.studies.habits import DIAMONDS_ONLY, INVERTED, STANDARD
from enactlab.studies.load import load_study
from enactlab.studies.replaying import replay, scenes
from enactlab.worlds.returning import Descent, Returning

STILL = STANDARD.brain.replace(sigma=0, capacity=10)


def lives(study, seeds=4, descents=300, **changes):
    study = study.replace({"world.descents": descents} | changes)
    return study, [study.run_seed(Context(seed)) for seed in range(seeds)]


def mean(runs, metric):
    return np.mean([run.metrics[metric] for run in runs])


@pytest.fixture(scope="module")
def learnt():
    return lives(STANDARD)


def test_readings_and_collisions_match_the_geometry():
    # A circle is felt from within 18; a diamond from within 18√2. The last trial is once round the ring.
    offsets = [0, 17.9, 18.1, 0, 25.3, 25.6, 300]
    shapes = ["circle"] * 3 + ["diamond"] * 3 + ["circle"]
    result = simulate(Descent(), STILL, {"shape": shapes, "offset": offsets}, record=["sensors"], times=[0.01])
    assert result["caught"].tolist() == [True, True, False, True, True, False, True]
    assert result["score"].tolist() == [1, 1, 0, 0, 0, 1, 1]
    assert result["separation"] == pytest.approx([*offsets[:-1], 0])
    middle = result.record["sensors"].to_numpy()[[0, 3], 0, 0, 3]
    assert middle == pytest.approx(1 - (100 - np.array([18, 18 * np.sqrt(2)])) / 115)


def test_the_shape_can_be_changed_in_mid_descent():
    widen = [Intervention("shape", "diamond", start=3.0), Intervention("width", 60, start=3.0)]
    caught = [simulate(Descent(), STILL, {"offset": 25.0}, interventions=each)["caught"][0] for each in ([], widen)]
    assert caught == [False, True]


@pytest.mark.parametrize("catch", ["circle", "diamond"])
def test_the_object_returns_late_after_a_wrong_response(catch):
    life = simulate(Returning(descents=15, catch=catch), STILL, record=["object_y", "shape", "offset"])
    height, shape, offset = (life.record[name].to_numpy()[0] for name in ("object_y", "shape", "offset"))
    last = np.flatnonzero(np.diff(height) > 0)
    hit = np.abs(offset[last]) <= np.where(shape[last] == 0, 18, 18 * np.sqrt(2))
    right = hit == (shape[last] == ("circle", "diamond").index(catch))
    assert height[last + 1].tolist() == np.where(right, 100, 300).tolist() and 0 < right.mean() < 1
    assert life.final["caught"][0, 0].tolist() == hit[shape[last] == 0][:15].tolist()


def test_robots_learn_and_the_control_does_not(learnt):
    assert mean(learnt[1], "circles_caught") > 0.85 and mean(learnt[1], "diamonds_avoided") > 0.85
    assert mean(lives(STANDARD, **{"brain.inhibition": False})[1], "circles_caught") < 0.5


def test_the_same_robot_learns_the_opposite_in_the_inverted_world():
    runs = lives(INVERTED)[1]
    assert mean(runs, "diamonds_caught") > 0.8 and mean(runs, "circles_avoided") > 0.8


def test_a_world_of_diamonds_has_no_circles():
    run = lives(DIAMONDS_ONLY, 1, 50)[1][0]
    assert "circles_caught" not in run.metrics
    assert (run.data["caught"][0] == -1).all() and (run.data["caught"][1] >= 0).all()


def test_a_saved_robot_keeps_its_skill(learnt, tmp_path):
    study, runs = learnt
    assert np.mean([simulate(*study.rig(run.agent), 100)["score"].mean() for run in runs]) > 0.85
    save_agent(runs[0].agent, tmp_path / "robot.json")
    again, anew = (lives(STANDARD, 3, 20, start=start)[1] for start in (tmp_path / "robot.json", None))
    assert mean(again, "circles_caught") > 0.8 > 0.6 > mean(anew, "circles_caught")
    with pytest.raises(EnactlabError, match="other units"):
        study.replace({"start": runs[0].agent, "brain.units": study.brain.units[:4]}).check()


def test_the_report_has_every_figure(learnt):
    page = Page("Habits")
    learnt[0].report(page, learnt[1][:2], 1)
    names = {block["name"] for block in page.blocks if block["kind"] == "figure"}
    assert names >= {"learning", "transitions-and-responses", "stages", "nodes", "transition-graph", "robots"}
    assert any(block["kind"] == "replay" for block in page.blocks)


@pytest.mark.parametrize("nodes", [100, 10_000])
def test_the_young_robot_is_the_one_that_lived(monkeypatch, nodes):
    monkeypatch.setattr("enactlab.studies.habits._YOUNG_NODES", nodes)
    study, (run,) = lives(STANDARD, 1, 10)
    assert study.young(run.seed) == run.agent


def test_a_replay_draws_the_object_where_the_rays_meet_it():
    # From 150 on a ring of 300, an offset of 300 is straight above.
    for shape, kind, bottom in (("circle", "circle", 18), ("diamond", "path", 18 * np.sqrt(2))):
        scene = replay(STILL, STANDARD, {"shape": shape, "offset": 300.0})
        _, drawn, *rays, _ = scene.shapes
        alpha, *numbers = drawn["frames"][5]
        x, y = numbers[:2] if shape == "circle" else np.reshape(numbers, (4, 2)).mean(axis=0)
        assert drawn["kind"] == kind and alpha > 0 and len(rays) == 7
        assert rays[3]["frames"][5, 3:] == pytest.approx([x, y - bottom], abs=0.2)


def test_a_whole_life_can_be_drawn_too():
    (scene,) = scenes(Returning(descents=3), STILL, 1)
    circle, diamond = (shape["frames"][:, 0] > 0 for shape in scene.shapes[1:3])
    assert circle.any() and diamond.any() and (circle != diamond).all()


def test_the_ledger_judges_every_claim():
    def run(label, study, seeds, changes):
        study = load_study(study, changes)
        return study, [study.run_seed(Context(seed)) for seed in range(seeds)]

    found = {claim.claim: claim for claim in claims(SimpleNamespace(jobs=1, quick=True, run=run))}
    assert len(found) >= 20 and not any("nan" in claim.measured for claim in found.values())
    # Two robots of 60 descents can't pass for developed ones.
    assert found["Developed robots catch circles"].judgement.verdict != "holds"
