"""The three ways of running, against NumPy, closed forms and each other."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

import enactlab as el
from enactlab import Intervention, simulate
from enactlab.search.step_check import with_fine_step

WAYS = ("lanes", "exact", "python")


class Bench(el.World):
    """Two bodies read the clock and integrate their motors."""

    duration: float = 2.0
    gain: float = 1.0
    bodies = 2
    sensors = 1
    motors = 1
    columns = {"limit": 1e9}

    def state(self):
        return {"x": [0.0, 0.0], "done": 0.0}

    @staticmethod
    def sense(s, sensors):
        sensors[0], sensors[-1] = s.t, 2 * s.t

    @staticmethod
    def act(s, motors):
        up, down = motors
        s.x[0] += s.gain * up
        s.x[1] += s.gain * down
        s.done = s.x[0] > s.limit


class Wire(el.Brain):
    def state(self, sensors, motors):
        return {"held": 0.0}

    @staticmethod
    def step(s, sensors):
        s.held = sensors[0]

    @staticmethod
    def output(s, motors):
        motors[0] = s.held


@pytest.mark.parametrize("way", WAYS)
def test_the_delay_shifts_each_body_s_readings(way):
    record = simulate(Bench(sensor_delay=0.5), Wire(), record=True, way=way).record.isel(trial=0, sensor=0)
    sensed_at = np.maximum(record.time - 0.1 - 0.5, 0).to_numpy()
    np.testing.assert_allclose(record.sensors, sensed_at[:, None] * [1, 2], atol=1e-6)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("change", "total"),
    [
        (Intervention("sensors", 1, "hold"), 20),
        (Intervention("motors", 0, "hold", start=1.0), 4.5),
        (Intervention("motors", -1, "scale", stop=1.0), 10),
        (Intervention("held", 5, "add", start=0.3), 24),
        (Intervention("x", 100, "set", start=1.9, index=0), 101.9),
        (Intervention("gain", 0, "hold", start=0.5, stop=1.0), 15.5),
        (Intervention("sensors", 7, "hold", body=1), 19),
        (Intervention("sensors", 7, "hold", start=np.inf), 19),
    ],
)
def test_interventions_match_their_sums(way, change, total):
    assert simulate(Bench(), Wire(), interventions=[change], way=way).final["x"][0, 0] == pytest.approx(total)


@given(st.integers(0, 2**32), st.integers(1, 150))
def test_each_trial_gets_its_own_intervention_and_ending(seed, count):
    rng = np.random.default_rng(seed)
    kick = Intervention(
        "x", rng.normal(size=count), "add", start=rng.uniform(0, 1.9, count), index=rng.integers(2, size=count)
    )
    trials = {"limit": rng.uniform(0, 30, count)}
    lanes, exact = (simulate(Bench(), Wire(), trials, interventions=[kick], way=w).final["x"] for w in WAYS[:2])
    np.testing.assert_allclose(lanes, exact, atol=1e-4)
    free = simulate(Bench(), Wire(), count, interventions=[kick]).final["x"]
    np.testing.assert_allclose(free - [19, 38], np.eye(2)[kick.index] * kick.value[:, None], atol=1e-4)


def test_noise_is_gaussian_independent_and_the_same_in_every_way():
    world = Bench(sensor_noise=0.5, motor_noise=2.0)
    result = simulate(world, Wire(), 500, record=True)
    record = result.record.isel(time=slice(1, None), sensor=0, motor=0)
    sensor = (record.sensors - (record.time - 0.1) * (record.body + 1)).to_numpy() / 0.5
    motor = (record.motors - record.sensors).to_numpy() / 2.0
    for noise in (sensor, motor):
        assert stats.kstest(noise.ravel(), "norm").pvalue > 0.001
    pairs = [
        (sensor, motor),
        (sensor[1:], sensor[:-1]),
        (sensor[:, 1:], sensor[:, :-1]),
        (sensor[..., 0], sensor[..., 1]),
    ]
    assert max(abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) for a, b in pairs) < 0.04
    for way in WAYS:
        alone = simulate(world, Wire(), {"seed": result.seeds[[7]]}, way=way)
        np.testing.assert_allclose(alone.final["x"][0], result.final["x"][7], atol=1e-3)


def test_a_step_check_meets_the_same_noise():
    world = Bench(motor_noise=1.0)
    coarse, fine = (
        simulate(w, Wire(), 8, record=True, interventions=[Intervention("sensors", 0, "hold")])
        for w in (world, with_fine_step(world))
    )
    assert np.array_equal(np.repeat(coarse.record.motors.to_numpy()[:, 1:], 10, axis=1), fine.record.motors[:, 1:])


def everything(a, b):
    positive = abs(a) + 0.01
    return (
        np.exp(a), np.log(positive), np.sin(5 * a), np.cos(5 * a), np.tanh(a), np.arctan2(a, b), el.sigmoid(9 * a),
        a % 1.5, positive**b, a**2, np.hypot(a, b), np.clip(a, -1, b * b), np.where((a > 0) & ~(b > 0), a, 2.0),
        max(a, b) * (a < 1), np.arccos(np.tanh(0.3 * a)), np.sign(a) + np.floor(b),
    )  # fmt: skip


class Mathematics(el.World):
    duration: float = 0.1
    sensors = motors = 0
    columns = {"a": 0.0, "b": 0.0}

    def state(self):
        return {"values": np.zeros(16)}

    @staticmethod
    def act(s, motors):
        for k, value in enumerate(everything(s.a, s.b)):
            s.values[k] = value


def test_numpy_s_functions_keep_their_meaning_on_the_lanes():
    a, b = np.random.default_rng(0).uniform(-4, 4, (2, 500)).astype("f4").astype(float)
    result = simulate(Mathematics(), el.Brain(), {"a": a, "b": b})
    assert result.way == "lanes"
    np.testing.assert_allclose(
        result.final["values"], [everything(*pair) for pair in zip(a, b, strict=True)], rtol=1e-5, atol=2e-6
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": {"limt": [1.0]}}, "Did you mean 'limit'"),
        ({"trials": {"limit": [np.nan]}}, "no finite number"),
        ({"trials": {"limit": [1, 2], "gain": [1, 2, 3]}}, "differ in length"),
        ({"trials": 10**9}, "10,000,000 trials"),
        ({"interventions": [Intervention("x", 1, index=2)]}, "from 0 to 1"),
        ({"interventions": [Intervention("x", [1, 2])]}, "2 items of `value` for 1 trials"),
        ({"trials": 5_000_000, "record": True}, "4 GB"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(el.EnactlabError, match=message):
        simulate(Bench(), Wire(), **options)
