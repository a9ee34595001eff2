from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import enactlab as el
from enactlab.analysis.contacts import contacts, mutual_share
from enactlab.analysis.playback import double_tv
from enactlab.brains.playback import Playback
from enactlab.worlds.crossing import ShadowSeeking

RUNNER, SITTER = Playback(commands=[[1, 0]]), Playback(commands=[[0, 0]])


def test_published_circuits_end_where_they_do_in_izquierdo_s_program(shared):
    for row, expected in pd.read_csv(shared / "crossing" / "bestparams_3n-expected.csv").groupby("row"):
        agent = el.load_agent(shared / "crossing" / "bestparams_3n.csv", row=row)
        table = el.evaluate(agent, "crossing-smooth", expected[["start_up", "start_down"]], exact=True)
        np.testing.assert_allclose(table[["final_up", "final_down"]], expected[["final_up", "final_down"]], atol=1e-3)


@pytest.mark.parametrize(("row", "passes"), [(0, True), (3, False), (9, False)])
def test_the_step_check_tells_fragile_circuits_from_sound_ones(shared, row, passes):
    agent = el.load_agent(shared / "crossing" / "bestparams_3n.csv", row=row)
    assert el.evaluate(agent, "crossing-smooth", check_step=True).attrs["step_check"].passed == passes


def test_a_runner_meets_each_object_for_as_long_as_geometry_says():
    starts = {"start_up": 100.05, "start_down": 300}
    record = el.simulate(el.Crossing(duration=400), [RUNNER, SITTER], starts, record=True, way="python").record
    table = contacts(record).query("body == 0")
    assert table.object.tolist() == ["static", "partner", "shadow"]
    np.testing.assert_allclose(table.start, [46, 196, 244])
    np.testing.assert_allclose(table.duration, 8)
    felt = record.sensors.isel(trial=0, body=0, sensor=0)
    assert float(felt.idxmax()) == pytest.approx(46.1 + 25)
    assert mutual_share(record) == 0  # passing is not crossing


def test_swapping_gives_each_brain_the_other_s_touch():
    normal, swapped = (
        el.simulate(el.Crossing(duration=100, swapped=s), RUNNER, record=True, way="python").record.sensors
        for s in (False, True)
    )
    assert normal.max() == 1
    assert np.array_equal(normal[:, :, ::-1], swapped)


def test_scores_match_their_closed_forms():
    assert el.simulate(el.Crossing(duration=300), RUNNER, way="python")["score"] == pytest.approx(0.5, abs=1e-3)
    seeking = el.simulate(ShadowSeeking(duration=1), SITTER, {"start_up": 148, "start_down": 100}, way="python")
    assert (seeking["score_up"][0], seeking["score_down"][0]) == pytest.approx((1, 1 - 96 / 300))


def test_a_recorded_partner_is_the_live_one_until_the_switch():
    world, agent = (el.Crossing(duration=400), el.load_agent(Path(__file__).parents[1] / "agents" / "crossing.json"))
    test = double_tv(world, agent, world.draw(np.random.default_rng(0), 8))
    live, playback = test.position
    assert np.array_equal(live.sel(time=slice(400)), playback.sel(time=slice(400)))
    assert not np.allclose(live, playback)
