import numpy as np
import pytest

from enactlab.brains.policies import Babbling, ConstantPush, Random, RandomPush, Reaching, StaggeredPush, Static
from enactlab.engine import simulate
from enactlab.errors import EnactlabError
from enactlab.worlds.arms import LENGTHS, LIMITS, RAIL_END, Arm, Arms, make_space


def test_an_arm_follows_its_motors_and_forward_kinematics():
    space = make_space(0.002)
    arm = Arm(space, (1, 2), 0.3, (0.1, -0.2, 0.4), torque=1000)
    arm.drive((2, -3, 1))
    for _ in range(100):
        space.step(0.002)
    assert arm.angles() == pytest.approx((0.5, -0.8, 0.6), abs=0.02)
    tip = 1 + 2j + (LENGTHS * np.exp(1j * (0.3 + np.cumsum(arm.angles())))).sum()
    assert complex(*arm.points()[0]) == pytest.approx(tip, abs=0.005)


@pytest.mark.parametrize("policy", [ConstantPush, StaggeredPush, RandomPush, Reaching])
def test_pushing_sends_the_ball_away_from_the_arm_that_pushed(policy):
    result = simulate(Arms(), [policy(), Static()], {"side": [1, -1]})
    assert (result["ball_end"] * [1, -1] > 0.45).all()
    assert (result["pushed_lower"] > 0.3).all()
    assert (result["pushed_upper"] < 0.03).all()


def test_one_policy_serves_either_arm():
    lower, upper = (
        simulate(Arms(stops=False, duration=0.07), pair)["ball_end"]
        for pair in ([Reaching(), Static()], [Static(), Reaching()])
    )
    assert lower > 0.05
    assert upper == pytest.approx(-lower, abs=0.01)


def test_the_boxes_hide_the_ball_and_haptics_fade():
    record = simulate(Arms(stops=False), [ConstantPush(), Static()], record=True).record.isel(trial=0)
    assert (np.isnan(record.x[:, 6]) == (abs(record.ball_x) >= 0.5)).all()
    felt, touching = record.haptics[:, 6].values, record.touching.any("arm").values
    assert felt[touching] == pytest.approx(1 - 0.3 / 0.5, abs=0.05)
    assert felt[1:][~touching[1:]] == pytest.approx(felt[:-1][~touching[1:]] / 1.3)


@pytest.mark.parametrize("policy", [Babbling, Random])
def test_joints_and_rail_hold_under_rough_use(policy):
    world = Arms(stops=False, boxes=False, duration=1.5)
    record = simulate(world, policy(), 4, record=True, seed=2).record
    assert (abs(record.angles) < np.tile(LIMITS, 2) + 0.15).all()
    assert abs(record.y[..., 6] - 1.5).max() < 0.05
    assert 0.2 < abs(record.ball_x).max() < RAIL_END + 0.1
    assert abs(np.corrcoef(record.commands.values.reshape(-1, 6).T)[0, 3]) < 0.3


def test_impossible_trials_are_refused():
    with pytest.raises(EnactlabError, match="ball_start"):
        simulate(Arms(), Static(), {"ball_start": [2.0]})
