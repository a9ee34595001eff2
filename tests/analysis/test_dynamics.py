import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, strategies as st
from scipy.optimize import fsolve

from enactlab.analysis import dynamics
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import simulate
from enactlab.errors import EnactlabError
from enactlab.formats.agents import load_agent, save_agent
from enactlab.studies.dynamics import analyse_dynamics
from enactlab.worlds.falling import Falling


def circuit(weights, biases=None, taus=None, gains=None, inputs=None):
    """By default centre-crossing, with one sensor that feeds neuron 0."""
    weights = np.array(weights, float)
    n = len(weights)
    return CTRNN(
        weights=weights,
        biases=-weights.sum(axis=0) / 2 if biases is None else biases,
        taus=np.ones(n) if taus is None else taus,
        gains=np.ones(n) if gains is None else gains,
        input_weights=np.eye(1, n) if inputs is None else inputs,
        motor_neurons=[0, n - 1],
    )


NINE = circuit([[6.5, 1], [1, 6.5]])
OSCILLATOR = circuit([[4.5, -1], [1, 4.5]])


def random_circuit(seed, n):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(-6, 6, (n, n)) * (rng.random((n, n)) < 0.7) + np.diag(rng.uniform(0, 10, n))
    biases = -weights.sum(axis=0) / 2 + rng.normal(0, 0.5, n)
    return circuit(weights, biases, rng.uniform(0.5, 5, n), rng.choice([-1, 0.5, 1, 3], n))


def states(found):
    return np.array([point.state for point in found])


def test_beers_two_neuron_circuit_has_nine_equilibria():
    found = dynamics.equilibria(NINE)
    kinds = [point.kind for point in found]
    assert found.complete
    assert [kinds.count(k) for k in ("stable node", "saddle", "unstable node")] == [4, 4, 1]
    assert found[4].state == pytest.approx([3.75, 3.75])
    assert found[4].eigenvalues == pytest.approx([7.5 / 4 - 1, 5.5 / 4 - 1])


@pytest.mark.parametrize("own", [9, 16])
def test_all_243_equilibria_of_five_bistable_neurons(own):
    brain = circuit(np.random.default_rng(own).uniform(-0.2, 0.2, (5, 5)) + own * np.eye(5))
    found = dynamics.equilibria(brain)
    assert (len(found), len(found.stable), found.complete) == (3**5, 2**5, True)
    assert np.abs(brain.flow(states(found), [0])).max() < 1e-12


@given(st.integers(0, 10_000), st.integers(1, 4), st.floats(-2, 2))
def test_newton_from_many_starts_finds_no_other_equilibrium(seed, n, reading):
    brain = random_circuit(seed, n)
    found = dynamics.equilibria(brain, [reading])
    assert found.complete
    assert np.abs(brain.flow(states(found), [reading])).max() < 1e-11
    # The flow points inwards on a large box, so the indices of all its zeros sum to 1.
    assert sum(np.sign(np.prod(-point.eigenvalues).real) for point in found) == 1
    for outputs in np.random.default_rng(seed).random((8, n)):
        root, info, *_ = fsolve(brain.flow, outputs @ brain.weights, ([reading],), full_output=True, xtol=1e-12)
        if np.abs(info["fvec"]).max() < 1e-10:
            assert np.abs(states(found) - root).max(axis=1).min() < 1e-6


@given(st.integers(0, 10_000))
def test_jacobian_is_the_derivative_of_the_flow(seed):
    brain, y = random_circuit(seed, 4), np.random.default_rng(seed).normal(0, 3, 4)
    nudges = 1e-6 * np.eye(4)
    differences = (brain.flow(y + nudges, [1]) - brain.flow(y - nudges, [1])).T / 2e-6
    assert dynamics.jacobian(brain, y) == pytest.approx(differences, abs=1e-7)


def test_the_flow_is_the_one_that_trials_follow():
    agent, world = (
        load_agent(Path(__file__).parents[1] / "agents" / "standard.json"),
        Falling(duration=0.1, start_height=90),
    )
    y = np.random.default_rng(0).normal(0, 3, (1, 14))
    record = simulate(world, agent, {"brain.y": y}, record=["y", "sensors"], way="python").record.isel(trial=0, body=0)
    assert record.sensors[1].any()
    assert record.y.diff("time").values[0] / world.dt == pytest.approx(agent.flow(y[0], record.sensors.values[1]))


def test_a_layered_agent_is_solved_completely(shared):
    brain, readings = load_agent(shared / "falling" / "categorize.ns"), np.arange(7.0)
    found = dynamics.landscape(brain, readings)
    assert found.equilibria.complete
    end = dynamics.integrate(brain, np.zeros(14), 200, readings)[0]
    assert np.abs(states(found.equilibria.stable) - end).max(axis=1).min() < 1e-4


def test_a_cusp_and_a_large_circuit_are_not_called_complete(monkeypatch):
    cusp = dynamics.equilibria(circuit([[4]]))
    assert not cusp.complete
    assert [(p.kind, round(p.state[0], 3)) for p in cusp] == [("degenerate", 2)]
    monkeypatch.setattr("enactlab.analysis.dynamics.roots._WORK", 2e6)
    brain = circuit(np.random.default_rng(0).uniform(-8, 8, (12, 12)))
    large = dynamics.equilibria(brain)
    assert "limit of work" in str(large)
    assert np.abs(states(large) + brain.biases).max(axis=1).min() < 1e-9  # the centre is always one


@pytest.mark.parametrize("w", [4.001, 4.5, 8, 20])
def test_one_neurons_folds_match_the_closed_form(w):
    edge = np.sqrt(w * (w - 4)) / 2 - 2 * np.arccosh(np.sqrt(w / 4))
    diagram = dynamics.continuation(circuit([[w]], [-3.0]), "input", -20, 20)
    assert [b.kind for b in diagram.bifurcations] == ["fold", "fold"]
    assert [b.value for b in diagram.bifurcations] == pytest.approx(3 - w / 2 + np.array([-edge, edge]), abs=1e-9)
    (branch,) = diagram.branches
    assert [key for key, _ in itertools.groupby(branch.stable)] == [True, False, True]


def test_a_hopf_point_and_the_cycle_that_it_makes():
    # At the centre the trace is (4.5 g - 4) / 4 + 1/8, which is 0 at g = 7/9.
    (hopf,) = dynamics.continuation(OSCILLATOR, "gains[0]", 0.7, 1.2).bifurcations
    period = 2 * np.pi / np.sqrt(7 / 9 / 16 - 1 / 64)
    assert (hopf.kind, hopf.value, hopf.period) == ("hopf", pytest.approx(7 / 9, abs=1e-9), pytest.approx(period))
    assert not dynamics.landscape(OSCILLATOR.replace(gains=[0.76, 1])).cycles
    (cycle,) = dynamics.landscape(OSCILLATOR.replace(gains=[0.785, 1])).cycles
    assert cycle.period == pytest.approx(period, rel=0.03)


def test_a_cycle_obeys_liouvilles_formula():
    found = dynamics.landscape(OSCILLATOR)
    (cycle,) = found.attractors
    divergence = np.trace(dynamics.jacobian(OSCILLATOR, cycle.states[1:]), axis1=1, axis2=2).mean()
    assert cycle.multipliers == pytest.approx([np.exp(divergence * cycle.period)], rel=1e-3)
    assert dynamics.integrate(OSCILLATOR, cycle.states[0], cycle.period)[0] == pytest.approx(cycle.states[0], abs=1e-3)
    assert found.shares.tolist() == [1]


def test_a_pitchfork_is_a_branch_point():
    diagram = dynamics.continuation(circuit([[6]]), "gains[0]", 0.2, 2)
    assert [(b.kind, b.value) for b in diagram.bifurcations] == [("branch", pytest.approx(4 / 6, abs=1e-5))]


def test_every_equilibrium_on_the_way_lies_on_a_branch():
    diagram = dynamics.continuation(NINE, "weights[0][1]", -2, 3)
    for value in (-1.7, 0.3, 1.2, 2.9):
        crossings = sum(np.count_nonzero(np.diff(b.values > value)) for b in diagram.branches)
        assert crossings == len(dynamics.equilibria(NINE.replace(weights=[[6.5, value], [1, 6.5]])))


def test_uncoupled_bistable_neurons_have_quadrants_as_basins():
    brain = circuit([[8, 0], [0, 8]])
    found = dynamics.landscape(brain)
    assert found.shares == pytest.approx(0.25, abs=0.06)
    basins = dynamics.basin_map(brain, found, dynamics.phase_plane(brain, size=40))
    assert (basins == 2 * (basins.y0 > 4) + (basins.y1 > 4)).all()
    plane = dynamics.phase_plane(brain, size=21)
    assert plane.flow.sel(neuron=0).isel(y0=10).values == pytest.approx(0, abs=1e-12)


def test_a_bistable_neuron_remembers_its_input_and_a_plain_one_forgets():
    for weight, kept in ((8, True), (2, False)):
        outputs = dynamics.hysteresis(circuit([[weight]]), [0], [6]).outputs.values[..., 0]
        assert (outputs[1, -1] - outputs[0, 0] > 0.5) == kept


def test_principal_components_of_a_line():
    line = np.outer(np.linspace(-1, 1, 50), [3, 0, 4]) + 7
    line[-1] = np.nan
    found = dynamics.principal_components(xr.DataArray(line, dims=("time", "neuron")))
    assert found.explained.values == pytest.approx([1, 0, 0])
    assert found.loadings.values[0] == pytest.approx([0.6, 0, 0.8])
    assert np.diff(found.scores.values[:-1, 0]) == pytest.approx(10 / 49)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": [1, 2]}, "one input a sensor"),
        ({"inputs": [np.nan]}, "must be numbers"),
        ({"vary": ("bias[0]", 0, 1)}, "Did you mean 'biases'"),
        ({"vary": ("weights[0]", 0, 1)}, r"weights\[1\]\[1\]"),
        ({"vary": ("biases[-1]", 0, 1)}, r"biases\[0\] to"),
        ({"vary": ("taus[0]", 0, 1)}, "above 0"),
        ({"vary": ("taus[0]", 1, np.inf)}, "finite"),
        ({"inputs": ["a"]}, "must be numbers"),
        ({"neurons": (0, 2)}, "from 0 to 1"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(EnactlabError, match=message):
        analyse_dynamics(NINE, **options)


def test_another_commands_report_is_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("a run's report")
    with pytest.raises(EnactlabError, match="another report"):
        analyse_dynamics(NINE, out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "a run's report"


def test_the_command_prints_states_as_json(cli, tmp_path):
    save_agent(NINE, tmp_path / "agent.json")
    printed = json.loads(cli("dynamics", tmp_path / "agent.json", "--input", "-0.1", "--json"))
    assert [sum(point["stable"] for point in printed["equilibria"]), len(printed["equilibria"])] == [4, 9]
    assert np.abs(NINE.flow([point["state"] for point in printed["equilibria"]], [-0.1])).max() < 1e-12


@pytest.mark.parametrize(("brain", "figures"), [(circuit([[8]]), 2), (OSCILLATOR, 4)])
def test_the_report_has_its_figures(tmp_path, brain, figures):
    found = analyse_dynamics(brain, out=tmp_path)
    assert (tmp_path / "report.html").read_text().count("<figure>") == figures
    assert (tmp_path / "dynamics.json").read_text() == found.json()


def test_a_stiff_circuit_settles():
    # Its eigenvalue is -25,001, so Runge-Kutta would take thousands of steps for each unit of time.
    assert dynamics.landscape(circuit([[-1e5]]), starts=20).shares.tolist() == [1]
    leaky = circuit(np.zeros((2, 2)), taus=[1e-7, 2])
    expected = np.array([[[0, 3], [0, 3 / np.e]], [[0, -1], [0, -1 / np.e]]]) / np.e
    assert dynamics.integrate(leaky, [[1, 3], [5, -1]], [2, 4]) == pytest.approx(expected, abs=1e-4)


def test_integration_has_a_limit_of_work(monkeypatch):
    monkeypatch.setattr("enactlab.analysis.dynamics.field.MAX_EVALUATIONS", 20)
    with pytest.raises(EnactlabError, match="limit of 20"):
        dynamics.integrate(OSCILLATOR, [0, 0], 1e9)
    found = dynamics.landscape(OSCILLATOR)
    assert (len(found.equilibria), found.unsettled) == (1, 1)


def test_at_time_zero_the_state_is_the_start():
    assert dynamics.integrate(NINE, [[1, 2]], 0).tolist() == [[[1, 2]]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dynamics.integrate(NINE, [0, 0], [2, 1]), "rise"),
        (lambda: dynamics.integrate(NINE, [0, 0], []), "rise"),
        (lambda: dynamics.integrate(NINE, [0, 0], np.inf), "finite"),
        (lambda: dynamics.integrate(NINE, [0, np.nan], 1), "2 finite numbers"),
        (lambda: dynamics.landscape(NINE, starts=0), "from 1 to 100,000"),
        (lambda: dynamics.landscape(NINE, starts=10**9), "from 1 to 100,000"),
        (lambda: dynamics.phase_plane(NINE, size=10**5), "from 2 to 1,000"),
        (lambda: dynamics.phase_plane(circuit(np.eye(3)), neurons=(0, 1, 2)), "two different"),
    ],
)
def test_absurd_sizes_and_times_are_refused(call, message):
    with pytest.raises(EnactlabError, match=message):
        call()
