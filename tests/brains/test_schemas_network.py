"""The architecture, wired by hand and stepped with given readings."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from enactlab.brains.schemas import (
    SILENT,
    Detector,
    Drive,
    Dual,
    Gains,
    Goal,
    Motor,
    Percept,
    Predictor,
    Reflex,
    SchemaAgent,
    find_causes,
)
from enactlab.brains.schemas.network import Network
from enactlab.errors import EnactlabError

PARTS = (
    Percept(name="x", sensor=0),
    Percept(name="cue", sensor=1),
    Reflex(name="push", weights=(0.5,)),
    Motor(name="muscle", motor=0),
)
WIRES = {"push": {"input": ["x"]}, "muscle": {"command": ["push"]}}


def wired(*more, connections=None, **settings):
    schemas = {schema.name: schema for schema in (*PARTS, *more)}.values()
    return SchemaAgent.parse({"schemas": tuple(schemas), "connections": WIRES | (connections or {})} | settings)


def outputs(agent, name, *readings):
    network = Network(agent.graph())
    state, seen = network.start(agent.imagination), []
    for sensors in readings:
        network.step(state, sensors)
        seen.append(state.outputs[agent.index(name)])
    return seen


def same(values):
    return pytest.approx(values, nan_ok=True)


def test_silence_passes_along_connections_and_commands_saturate():
    assert outputs(wired(), "muscle", [1, 0], [SILENT, 0], [9, 0]) == same([0.5, SILENT, 1.0])
    assert outputs(wired(connections={"push": {"input": ["cue"]}}), "muscle", [1, -1]) == [-0.5]


def test_support_asserts_and_inhibition_deasserts():
    readings = [1, 0], [1, SILENT]
    assert outputs(wired(support={"push": {"cue": 1}}), "muscle", *readings) == same([0.5, SILENT])
    assert outputs(wired(support={"push": {"cue": -1}}), "muscle", *readings) == same([SILENT, 0.5])


def test_activation_is_equation_2_and_meets_a_threshold():
    agent = wired(Reflex(name="push", weights=(0.5,), bias=0.1), support={"push": {"cue": 0.4, "x": -0.2}})
    network = Network(agent.graph())
    network.step(state := network.start(), [1, 1])
    assert state.activations[agent.index("push")] == pytest.approx(math.tanh(0.3))
    strict = wired(Reflex(name="push", weights=(0.5,), threshold=0.5), support={"push": {"cue": 0.4}})
    assert outputs(strict, "muscle", [1, 1]) == same([SILENT])


def test_a_detector_needs_every_row():
    band = Detector(name="band", weights=((1,), (-1,)), offsets=(-1, 2))
    agent = wired(band, connections={"band": {"input": ["x"]}})
    assert outputs(agent, "band", [0.5, 0], [1.5, 0], [2.5, 0], [SILENT, 0]) == same([SILENT, 1, SILENT, SILENT])


def test_drives_follow_their_closed_forms():
    quiet = [[0, SILENT]] * 10
    assert outputs(wired(Drive(name="d", rate=0.1)), "d", *quiet) == same(1 - 0.9 ** np.arange(1, 11))
    fear = Drive(name="d", rate=0.1, level=1, aversive=True)
    assert outputs(wired(fear), "d", *quiet) == same(0.9 ** np.arange(1, 11))


def test_a_sated_agent_rests_until_it_is_hungry_again():
    agent = wired(
        Drive(name="hunger", level=1, rate=0.02),
        connections={"hunger": {"reduction": ["cue"]}},
        support={"push": {"hunger": 1}},
    )
    moves = outputs(agent, "muscle", [1, SILENT], [1, 1], *[[1, SILENT]] * 3)
    assert moves == same([0.5, SILENT, SILENT, SILENT, 0.5])


@given(st.floats(0, 1), st.floats(0, 50), st.booleans(), st.lists(st.floats(-9, 9), min_size=2, max_size=20))
def test_a_drive_stays_within_bounds(rate, incentive, aversive, inputs):
    drive = Drive(name="d", rate=rate, incentive=incentive, aversive=aversive)
    agent = wired(drive, connections={"d": {"reduction": ["x"], "incentive": ["cue"]}})
    levels = outputs(agent, "d", *zip(inputs, reversed(inputs), strict=True))
    assert -1e-12 <= min(levels) <= max(levels) <= 1 + 1e-12


def with_dual(**settings):
    return wired(
        Predictor(name="model", delays=(2,), gains=Gains(weights=((1.0,),))),
        Goal(name="aim", offset=2),
        Dual(name="inverse", gains=Gains(weights=((0.25,),))),
        Motor(name="muscle", motor=0, modulated=True),
        connections={
            "model": {"effect": ["x"], "cause": ["muscle"]},
            "aim": {"objective": ["x"]},
            "inverse": {"forecast": ["model"], "goal": ["aim"]},
            "muscle": {"command": ["push"], "modulation": ["inverse"]},
        },
        support={"aim": {"cue": 1}},
        **settings,
    )


def test_modulation_overrides_the_reflex_unless_it_is_silent():
    assert outputs(with_dual(), "muscle", [1, 1], [1, SILENT]) == [0.25, 0.5]


def test_a_dual_allows_for_commands_already_sent():
    assert outputs(with_dual(), "muscle", [0, 1], [0, 1]) == [0.5, 0.25 * (2 - 0.5)]
    assert outputs(with_dual(imagination=False), "muscle", [0, 1], [0, 1]) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"connections": {"push": {"input": ["cu"]}}}, "no schema 'cu'. Did you mean 'cue'"),
        ({"connections": {"push": {"inputs": ["x"]}}}, "no port 'inputs'"),
        ({"connections": {"push": {"input": ["x", "cue"]}}}, "needs 1 source"),
        ({"connections": {"muscle": {"command": ["x"]}}}, "takes type command, but 'x' gives type percept"),
        ({"connections": {"muscle": {"modulation": ["push"]}}}, "no port 'modulation'"),
        ({"support": {"x": {"cue": 1}}}, "takes no support"),
        ({"schemas": (*PARTS, PARTS[0])}, "two schemas have the name 'x'"),
        ({"schemas": (*PARTS, Motor(name="twin", motor=0))}, "two schemas have the motor 0"),
        ({"cut": ["pull"]}, "no schema 'pull'"),
        ({"memory": {"steps": "AAAA"}}, "memory is damaged"),
        ({"relations": [{"cause": "x", "effect": "x", "delay": 1, "reliability": 1}]}, "motor to a percept"),
    ],
)
def test_bad_wiring_is_refused(changes, message):
    with pytest.raises(EnactlabError, match=message):
        wired(**changes)


@given(st.integers(0, 2), st.integers(1, 4), st.floats(0.01, 100), st.booleans(), st.floats(0, 1))
def test_a_cause_is_found_at_any_scale_sign_and_persistence(motor, delay, size, inverted, keep):
    rng = np.random.default_rng(delay)
    commands, x = rng.uniform(-1, 1, (300, 3, 4)), np.zeros(301)
    for t in range(300):
        x[t + 1] = keep * x[t] + size * (-1) ** inverted * (commands[t, motor, delay - 1] + 0.3 * rng.normal())
    assert find_causes(x[:-1], x[1:], commands).found == [(motor, delay)]


def test_scores_match_direct_computation():
    rng = np.random.default_rng(0)
    commands, now = rng.uniform(-1, 1, (200, 2, 4)), rng.normal(size=200)
    then = 0.5 * now + commands[:, 1, 2] + rng.normal(size=200)
    precision = np.linalg.inv(np.cov([commands[:, 1, 2], then, now]))
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    assert find_causes(now, then, commands).scores[1, 2] == pytest.approx(partial)
    # Both active and 0.5 apart; only the effect active; neither.
    effect, cause = np.array([1.0, 1.0, 0.0]), np.array([0.5, 0.0, 0.0]).reshape(3, 1, 1)
    assert find_causes(effect, effect, cause, "paper").scores[0, 0] == pytest.approx((0.75 - 1 + 0) / 3)
