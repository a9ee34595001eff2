import numpy as np
import pytest

from enactlab.brains.idsm import IDSM
from enactlab.brains.packed import Packed
from enactlab.engine import simulate
from enactlab.errors import EnactlabError
from enactlab.formats.agents import load_agent, save_agent
from enactlab.report.page import Page
from enactlab.studies.base import Context
from enactlab.studies.idsm import STUDY, sway
from enactlab.worlds.lamp import Lamp


def test_one_step_matches_the_equations():
    rng = np.random.default_rng(0)
    x, w = np.array([0.5, 0.2]), rng.uniform(-300, 300, 6)  # the lamp reads 0.2 from 2 away
    p, v, age = x + rng.normal(0, 0.03, (6, 2)), rng.normal(0, 0.1, (6, 2)), np.array([20, 20, 20, 20, 20, 3])
    robot = IDSM(memory=Packed.of(np.column_stack([w, age, p, v]), "<f8"))
    after = simulate(Lamp(duration=0.01), robot, {"start": 2.0}, keep_brains=True).brains[0]
    d = 2 / (1 + np.exp(1000 * ((p - x) ** 2).sum(axis=1)))
    pull, unit = 2 / (1 + np.exp(-0.0025 * w)) * d, v / np.linalg.norm(v, axis=1, keepdims=True)
    across = p - x - unit * ((p - x) * unit).sum(axis=1, keepdims=True)
    assert after["density"][0] == pytest.approx(pull.sum())
    assert after["rate"][0, 0] == pytest.approx(np.average((v + across)[:5, 0], weights=pull[:5]))
    assert after["nodes"][0, :6, 0] == pytest.approx(w + 0.01 * (10 * d - 1))


def test_a_led_robot_keeps_the_movement_up_and_still_does_when_loaded(tmp_path):
    run = STUDY.run_seed(Context(3))
    assert run.metrics["period_ratio"] == pytest.approx(1, abs=0.1)
    assert run.metrics["extent_ratio"] == pytest.approx(1, abs=0.1)
    save_agent(run.agent, tmp_path / "robot.json")
    world, frozen = STUDY.rig(load_agent(tmp_path / "robot.json"))
    x = simulate(world, frozen, {"start": run.data["x"][-1]}, record=["x"], every=10).record["x"][0, 1000:]
    assert 11 < sway(x["time"].to_numpy(), x.to_numpy())[0] < 15
    page = Page("IDSM")
    STUDY.report(page, [run], 1)
    assert "figures/swaying.svg" in page.files


@pytest.mark.parametrize("control", [{"lesson.cycles": 0}, {"brain.latency": 1e6}])
def test_without_the_lesson_or_the_medium_it_does_not(control):
    assert not STUDY.replace(control).run_seed(Context(3)).metrics["kept_up"]


def test_memory_is_bounded():
    assert STUDY.replace({"brain.capacity": 20}).run_seed(Context(3)).metrics["nodes"] == 20


def test_a_lead_for_another_body_is_refused():
    with pytest.raises(EnactlabError, match="needs 1 numbers"):
        simulate(Lamp(), IDSM(lead=[[0.5, 0.5]]))


def test_a_lesson_too_quick_for_the_step_is_refused():
    with pytest.raises(EnactlabError, match="at least 4 steps"):
        STUDY.replace({"lesson.period": (1e-9, 1e-9), "world.duration": 200.004}).check()


def test_a_still_robot_does_not_hide_the_others_period():
    runs = [study.run_seed(Context(1)) for study in (STUDY, STUDY.replace({"lesson.cycles": 0}))]
    STUDY.report(page := Page(STUDY.title), runs, 1)
    assert float(page.blocks[0]["tiles"][1][1]) == pytest.approx(1, abs=0.05)
