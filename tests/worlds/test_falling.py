from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import enactlab as el
from enactlab.worlds import rays
from enactlab.worlds.memory import Memory
from enactlab.worlds.relational import Relational
from enactlab.worlds.swaying import Swaying

AGENT = el.load_agent(Path(__file__).parents[1] / "agents" / "standard.json")


def test_beer_s_agent_does_what_it_does_in_his_program(shared):
    expected = pd.read_csv(shared / "falling" / "categorize-expected.csv")
    given = (shared / "falling" / "categorize.ns", "discrimination", shared / "falling" / "categorize-expected.csv")
    assert (el.evaluate(*given, exact=True).separation - expected.separation).abs().max() < 1e-3
    assert (el.evaluate(*given).separation - expected.separation).abs().median() < 0.05


def test_izquierdo_s_aperture_agent_does_what_it_does_in_his_program(shared):
    expected = pd.read_csv(shared / "falling" / "aperture-expected.csv")
    trials = {"task": expected.task, "offset": expected.object_x, "size": expected["size"]}
    table = el.evaluate(shared / "falling" / "aperture-agent.txt", "aperture", trials, exact=True)
    assert (table.separation - expected.final_separation).abs().max() < 1e-6
    assert table.score.mean() > 0.95


@given(st.integers(0, 2**32))
def test_rays_hit_where_a_march_along_them_does(seed):
    angle, x, y, half = np.random.default_rng(seed).uniform([-1.2, -30, -5, 5], [1.2, 30, 60, 30])
    ux, uy, along = np.sin(angle), np.cos(angle), np.linspace(15, 235, 220_001)
    dx, dy = along * ux - x, along * uy - y
    with np.errstate(invalid="ignore"):
        hits = rays.circle(ux, uy, x, y, half), rays.diamond(*rays.slants(ux, uy), x, y, half)
    for hit, inside in zip(hits, (np.hypot(dx, dy) <= half, abs(dx) + abs(dy) <= half), strict=True):
        assert rays.closeness(*hit, 15.0, 235.0) == pytest.approx(
            inside.any() * (235 - along[inside.argmax()]), abs=2e-3
        )


def test_a_trial_has_the_same_bits_alone_recorded_threaded_or_with_its_own_weights():
    world = el.Falling()
    batch = el.simulate(world, AGENT, 200, jobs=1)
    assert np.array_equal(el.simulate(world, AGENT, 200, jobs=3).final["x"], batch.final["x"])
    alone = el.simulate(world, AGENT, {k: v[[77]] for k, v in batch.trials.items()}, record=True, every=100)
    assert alone.record.x[0, -1] == batch.final["x"][77]
    unshared = el.simulate(world, AGENT, batch.trials | {"brain.gains": np.tile(AGENT.gains, (200, 1))})
    assert np.array_equal(unshared.final["x"], batch.final["x"])


def test_the_python_and_exact_ways_agree():
    exact, python = (el.simulate(el.Falling(), AGENT, 2, way=way)["separation"] for way in ("exact", "python"))
    np.testing.assert_allclose(exact, python, atol=1e-8)


class Drifter(el.Brain):
    @staticmethod
    def output(s, motors):
        motors[0], motors[1] = 0.1, 0.0


def drift(world, trial):
    return el.simulate(world, Drifter(), trial, record=True, way="python").record.isel(trial=0, body=0)


def test_a_swaying_object_follows_its_sine():
    record = drift(Swaying(), {"offset": 10, "sway": 3, "phase": 1})
    np.testing.assert_allclose(record.object_x, 10 + 3 * np.sin(2 * np.pi * record.time / 10 + 1), atol=1e-9)


def test_the_relational_agent_is_held_for_the_first_circle_and_scored_on_the_second():
    record = drift(Relational(), {"first": 40, "second": 25})
    assert (record.x[:868] == 0).all()
    assert (record["size"][866], record["size"][867], record.object_y[867]) == (40, 25, 275)
    assert float(record.score) == pytest.approx(1 - 0.5 * 86.7 / 75)


def test_moving_blinds_the_memory_agent_for_good():
    seeing, blinded = (drift(Memory(stillness=s), {"offset": 20}).sensors.max("sensor") for s in (500, 20))
    assert np.array_equal(blinded.sel(time=slice(39.9)), seeing.sel(time=slice(39.9)))
    assert blinded.sel(time=slice(39.9)).max() > 0 == blinded.sel(time=slice(40.3, None)).max()
    assert seeing.sel(time=slice(40.3, None)).max() > 0
