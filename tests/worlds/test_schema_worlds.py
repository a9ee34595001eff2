"""The grip, detour and reaching worlds, driven by fixed commands."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from enactlab.brains.schemas import Motor, SchemaAgent
from enactlab.engine import Brain, Intervention, simulate
from enactlab.errors import EnactlabError
from enactlab.worlds.detour import Detour
from enactlab.worlds.grip import Grip
from enactlab.worlds.reaching import POSTURE, TURN, Reaching, tip

IDLE = SchemaAgent(schemas=[Motor(name="m", motor=0)], learning=False)


def push(motor, value, start=0, stop=None):
    return Intervention("motors", value, "hold", index=motor, start=start, stop=stop)


def drive(world, trial, *pushes, brain=IDLE, **options):
    return simulate(world, brain, trial, interventions=pushes, record=True, **options)


@pytest.mark.parametrize(("motor", "delay", "gain"), [(2, 2, 0.15), (3, 3, 0.08)])
def test_a_muscle_closes_the_hand_after_its_delay(motor, delay, gain):
    aperture = drive(Grip(duration=6), {}, push(motor, 0.5, stop=1)).record["aperture"].values[0]
    assert aperture[:7] == pytest.approx(1 - gain * np.tanh(0.5) * (np.arange(7) >= delay))


def test_a_grip_ends_in_four_ways():
    near = {"target_x": 0.5, "target_y": 0, "size": 1 - 4 * 0.15 * np.tanh(1)}
    held = drive(Grip(), near, push(2, 1, stop=4))
    assert (held["ending"][0], held["steps"][0]) == ("success", 7)
    assert np.nansum(held.record["sensors"].values[0, :, 0, 6]) == 1  # the reward is felt, once
    assert drive(Grip(), near, push(2, 1))["ending"] == "crushed"
    assert drive(Grip(), near | {"target_x": 6}, push(2, 1, stop=4), push(0, 1))["ending"] == "arrived closed"
    idle = drive(Grip(), near)
    assert (idle["ending"][0], idle["steps"][0]) == ("timed out", 60)


def test_a_delayed_reward_is_still_felt():
    result = drive(Detour(barrier_width=0, sensor_delay=2), {}, push(1, 1))
    assert result["steps"] == 15 and np.nansum(result.record["sensors"].values[0, :, 0, 7]) == 1


@given(st.floats(-1, 1), st.floats(0.3, 1))
def test_the_frog_bumps_exactly_when_its_line_meets_the_barrier(side, forward):
    result = drive(Detour(duration=40), {"prey_x": 100}, push(0, side), push(1, forward))
    assert (result["bumps"][0] > 0) == (abs(20 * side / forward) < 10) or abs(side / forward) == 0.5


def test_the_barrier_stops_the_frog_and_is_silent_once_passed():
    assert drive(Detour(duration=20), {}, push(1, 1)).final["y"] == pytest.approx(19.9)
    clear = drive(Detour(barrier_x=11), {}, push(1, 1))
    depth = clear.record["sensors"].values[0, 1:16, 0, 4]
    assert depth[:10] == pytest.approx(np.arange(20, 0, -2), abs=0.25) and np.isnan(depth[10:]).all()
    assert clear["score"] == 1 and clear["excess"] == pytest.approx(1)


def test_path_excess_is_against_the_way_round_the_edge():
    moves = push(0, 1, stop=5), push(1, 1, start=5, stop=20), push(0, -1, start=20)
    assert drive(Detour(), {}, *moves)["excess"] == pytest.approx(50 / (np.hypot(10, 20) + np.hypot(10, 10)))


def test_a_compiled_brain_meets_the_same_world():
    world, pushes = Detour(silence="zero", duration=20), (push(0, 0.2), push(1, 0.9))
    exact, plain = (drive(world, 3, *pushes, brain=Brain(), way=way) for way in ("exact", "python"))
    assert exact.way == "exact" and np.isfinite(exact.record["sensors"].values[:, :21]).all()
    np.testing.assert_allclose(exact.record["sensors"], plain.record["sensors"], atol=1e-9)


def test_the_arm_turns_as_commanded_unless_its_joint_is_locked():
    for strength in (1, 0, -1):
        final = drive(Reaching(duration=9, strength=(1, strength, 1, 1)), {}, push(1, 0.5, stop=5)).final
        assert final["angles"][0] == pytest.approx(np.add(POSTURE, (0, 2.5 * TURN * strength, 0)), abs=0.03)
        assert final["x"] + 1j * final["y"] == pytest.approx(tip(final["angles"]), abs=0.01)


def test_impossible_settings_are_refused():
    with pytest.raises(EnactlabError, match="dt must be 1"):
        Grip().replace(dt=0.1)
    with pytest.raises(EnactlabError, match="elbow must lie between"):
        drive(Reaching(), {"elbow": 3})
