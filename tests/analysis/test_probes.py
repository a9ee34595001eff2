"""Probes and findings, on agents whose mechanism is known because it is written here."""

import json
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, strategies as st

import enactlab as el
from enactlab.analysis import findings, probes
from enactlab.analysis.findings import examine
from enactlab.analysis.information import information_over_time
from enactlab.analysis.playback import double_tv
from enactlab.analysis.probes import Subject
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain, Intervention, World, clip, simulate, where
from enactlab.errors import EnactlabError
from enactlab.formats.agents import load_agent
from enactlab.report.crossing import space_time
from enactlab.report.page import Page
from enactlab.report.probes import kick_figure
from enactlab.studies.load import load_study
from enactlab.studies.probing import add_main_findings, probe, subject_of
from enactlab.worlds.crossing import Crossing
from enactlab.worlds.falling import Falling

AGENTS = Path(__file__).parents[1] / "agents"
LOOKS_AT = 56.7  # the object is then 105 up, where ray 5 meets it only if it is over 37 wide


class Gauge(Brain):
    """Centres on the object, looks once, and flees if it is wide or pointed. Neuron 1 holds the choice."""

    by_width: float = 0.0
    by_shape: float = 0.0
    sight: float = 1.0
    dims: ClassVar = {"y": "neuron"}

    def state(self, sensors, motors):
        return {"y": np.zeros(3)}

    @staticmethod
    def step(s, v):
        s.y[0] = s.sight * (v[4] + v[5] + v[6] - v[0] - v[1] - v[2])
        wide, pointed = where(v[5] > 0.0, 1.0, 0.0), where(2.0 * v[3] - v[2] - v[4] > 0.45, 1.0, 0.0)
        looked = s.sight * (s.by_width * wide + s.by_shape * pointed)
        s.y[1] = s.y[1] + where(abs(s.t - LOOKS_AT) < 0.05, looked, 0.0)

    @staticmethod
    def output(s, motors):
        fleeing = (s.y[1] > 0.75) & (s.t > LOOKS_AT)
        motors[0], motors[1] = where(fleeing, 1.0, clip(2.0 * s.y[0], -1.0, 1.0)), 0.0


def gauge(world=None, trials=200, **settings):
    return Subject(world or Falling(), Gauge(**settings), trials, jobs=1)


@pytest.fixture(scope="module")
def by_width():
    return examine(gauge(by_width=1))


@pytest.mark.parametrize("world", [Falling(), Falling(width_range=(24, 48))], ids=["usual widths", "any width"])
@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"by_width": 1}, "width"),
        ({"by_shape": 1}, "shape"),
        ({"by_width": 0.5, "by_shape": 0.5}, "mixed"),
        ({}, "none"),
        ({"by_width": 1, "sight": 0}, "none"),
    ],
)
def test_the_cue_is_the_one_that_was_built_in(world, settings, verdict):
    assert findings.cue(gauge(world, **settings)).verdict == verdict


def test_it_commits_when_it_looks(by_width):
    assert by_width["commitment"].verdict == "commits"
    assert by_width["commitment"].details["time"] == pytest.approx(LOOKS_AT, abs=1)


def test_the_sensor_and_neuron_that_decide_are_found(by_width):
    assert by_width["sensors"].details["sensors"] == {"the left": [5], "the right": [5]}
    assert by_width["neurons"].details["neurons"] == {"the left": [1], "the right": [1]}
    assert by_width["neurons"].effect.low > 0.9
    assert by_width["lesions"].details["neurons"] == [0, 1]


def test_only_the_agent_that_judges_shape_needs_distances(by_width):
    assert by_width["binary"].verdict == "binary"
    subject = gauge(by_shape=1)
    assert findings.binary_sensing(subject, probes.make_binary(subject)).verdict == "graded"


def test_the_choice_neuron_knows_the_shape_only_after_the_look(by_width):
    bits = by_width.probes["information"].sel(about="shape")
    choice = bits.information.sel(source="neuron 1")
    assert choice.sel(time=slice(None, LOOKS_AT)).max() == 0
    assert choice.sel(time=slice(LOOKS_AT + 1, None)).min() > 0.95
    assert bits.information.sel(source="neuron 2").max() == 0


def test_nothing_is_found_in_a_blind_agent():
    agent = load_agent(AGENTS / "standard.json")
    blind = agent.replace(biases=[-1000.0] * 7 + agent.biases[7:])
    assert {finding.verdict for finding in probe(blind, "discrimination", jobs=1).findings} == {"none"}


@pytest.mark.parametrize(("name", "verdict"), [("standard", "width"), ("any-width", "shape")])
def test_the_cues_of_evolved_agents(name, verdict):
    subject = Subject(Falling(), load_agent(AGENTS / f"{name}.json"), jobs=1)
    assert findings.cue(subject).verdict == verdict


def test_twins_differ_in_kind_alone_and_a_swap_at_the_start_gives_the_twin():
    subject = gauge(by_width=1, trials=20)
    trials = pd.DataFrame(subject.trials)
    assert trials["offset"][::2].tolist() == trials["offset"][1::2].tolist()
    assert trials["shape"].tolist() == ["circle", "diamond"] * 10
    swapped = probes.swap_shape(subject, [0, 1000]).separation.values
    assert swapped[0].reshape(-1, 2)[:, ::-1].ravel().tolist() == subject.baseline["separation"].tolist()
    assert swapped[1].tolist() == subject.baseline["separation"].tolist()


@given(st.floats(0, 80), st.floats(-20, 20))
def test_a_sweep_is_the_same_as_its_runs_one_by_one(time, push):
    subject = gauge(by_width=1, trials=4)
    swept = subject.sweep(
        lambda t: [Intervention("world.x", t.push, "add", start=t.time)], time=[1, time], push=[push, 2, 3]
    )
    change = Intervention("world.x", push, "add", start=time)
    alone = subject.simulator.run(subject.trials, interventions=[change])
    assert swept.separation.values[1, 0].tolist() == alone["separation"].tolist()


def test_the_gap_is_set_to_what_was_asked():
    # An agent that can't steer sweeps its rays over the object whatever they read.
    world, trials = Falling(), {"offset": [-40.0], "shape": ["circle"], "width": [12.0]}
    subject = Subject(world, Gauge(sight=0), trials, jobs=1)
    assert np.isnan(probes.vary_gap(subject, 6, 5, [0]).score).all()  # neither ray ever meets it

    run, seen = subject.simulator.run, []

    def watched(table, **options):
        result = run(table, **options | {"record": "sensors"})
        seen.append(result.record.sensors.values[:, :, 0])
        return result

    subject.simulator.run = watched
    natural = probes.handovers(subject, 1, 0).gap.item()
    assert natural > 1
    probes.vary_gap(subject, 1, 0, [-3, natural + 2])
    for readings, wanted in zip(next(each for each in seen if len(each) == 2), (-3, natural + 2), strict=True):
        off, on = np.flatnonzero(readings[:, 1])[-1] + 1, np.flatnonzero(readings[:, 0])[0]
        assert (on - off) * world.dt == pytest.approx(wanted, abs=0.06)


def test_lesions_equal_editing_the_circuit():
    agent = load_agent(AGENTS / "standard.json")
    subject = Subject(Falling(), agent, 64, jobs=1)

    def separation(weights):
        return simulate(Falling(), agent.replace(weights=weights), subject.trials, jobs=1)["separation"]

    weights = np.array(agent.weights)
    weights[8, 12] = 1e-30  # not 0, which would be another wiring to compile
    cut = probes.lesion_connections(subject, "silenced")
    place = int(np.flatnonzero((cut.source == 8) & (cut.target == 12))[0])
    assert cut.separation[place].values == pytest.approx(separation(weights), abs=1e-3)
    weights[8] = np.sign(agent.weights[8]) * 1e-30
    silenced = probes.lesion_neurons(subject, "silenced").separation[8].values
    assert np.median(np.abs(silenced - separation(weights))) < 0.5  # its first step is not yet silent


class Lamp(World):
    """A user's world: the motor is to copy the first sensor. The second is a distraction."""

    duration: float = 4.0
    dt: float = 0.5
    sensors: ClassVar = 2
    motors: ClassVar = 1
    columns: ClassVar = {"light": 0.0}
    compiled: ClassVar = False

    def state(self):
        return {"answer": 0.0}

    @staticmethod
    def sense(s, sensors):
        sensors[0], sensors[1] = s.light, 1.0

    @staticmethod
    def act(s, motors):
        s.answer = motors[0]

    def draw(self, rng, count):
        return {"light": rng.uniform(-1, 1, count)}

    def outcomes(self, s):
        return {"score": 1 - np.abs(s.answer - (s.light > 0))}


# Neuron 1 is a constant that cancels neuron 0's bias.
COPIER = CTRNN(
    taus=[0.5, 0.5], biases=[-10, 30], gains=[1, 1], weights=[[0, 0], [10, 0]],
    input_weights=[[20, 0], [0, 0]], motor_neurons=[0],
)  # fmt: skip


def test_a_users_world_gets_the_general_probes(tmp_path, monkeypatch):
    monkeypatch.setitem(findings.battery.STEPS, "python", 2000)
    done = probe(COPIER, Lamp(), tmp_path)
    assert done["blinding"].details["sensors"] == done["lesions"].details["neurons"] == [0]
    assert done["information"].details["sources"] == ["neuron 0"]
    assert done.skipped == ["kicks"]
    for part, constant in (("neurons", 1), ("connections", 0)):
        assert done.probes[f"{part}_silenced"].loss[constant].mean() > 0.1
        assert abs(done.probes[f"{part}_mean"].loss[constant].mean()) < 1e-6
    assert (np.diff(done.probes["noise"].loss.sel(port="motors").mean("trial")) > 0).all()
    assert "It needs sensor 0." in (tmp_path / "report.html").read_text()


@given(st.floats(0.02, 0.5))
def test_information_through_a_noisy_channel_has_its_closed_form(error):
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=4000)
    heard = np.column_stack([label ^ (rng.permutation(4000) < 4000 * error), rng.random(4000)])
    record = xr.Dataset({"heard": (("trial", "time"), heard)}, {"label": ("trial", label), "time": [0, 1]})
    found = information_over_time(record, "label").squeeze()
    assert found.information[0] == pytest.approx(
        1 + error * np.log2(error) + (1 - error) * np.log2(1 - error), abs=0.005
    )
    assert found.information[1] < found.ceiling < 0.006
    assert found.shuffled[1] == pytest.approx(7 / (2 * 4000 * np.log(2)), rel=0.4)  # Miller and Madow's bias


@pytest.mark.parametrize(("slips", "verdict"), [(0, "explains"), (0.1, "mixed"), (0.5, "refuted")])
def test_a_threshold_on_duration_is_found_only_if_there_is_one(slips, verdict):
    rng = np.random.default_rng(1)
    duration = rng.uniform(0, 15, 2000)
    stayed = ((duration > 3) & (duration < 10.5)) ^ (rng.random(2000) < slips)
    columns = {"trial": np.arange(2000) // 10, "duration": duration, "stayed": stayed * 1.0}
    found = findings.duration_threshold(pd.DataFrame(columns).assign(object="static", ended=True))
    assert found.verdict == verdict
    if not slips:
        assert found.details["band"] == pytest.approx([3, 10.5], abs=0.05)


def test_a_resized_object_is_felt_for_as_long_as_it_takes_to_pass():
    runner = CTRNN(
        taus=[1, 1], biases=[50, -50], gains=[1, 1], weights=np.zeros((2, 2)), input_weights=[[0, 0]],
        motor_neurons=[0, 1],
    )  # fmt: skip
    world = Crossing(duration=300)
    subject = Subject(world, runner, {"start_up": [100, 200], "start_down": [60, 160]}, jobs=1)
    static = probes.resize_before_contact(subject, "static", [2, 10], number=0)
    assert static.duration.values[:, 0] == pytest.approx([4 + 2, 4 + 10], abs=0.15)
    assert static.stayed.values[:, 0].tolist() == [0, 0]
    assert static.score[:, 1].isnull().all()  # this one starts past its static object
    partner = probes.resize_before_contact(subject, "partner", [4, 10], number=0)
    assert partner.duration.values[:, 0] == pytest.approx([4, 10], abs=0.15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (probes.swap_shape, "two kinds"),
        (probes.sweep_width, "needs a world with width"),
        (lambda s: probes.lesion_neurons(s, "meen"), "Did you mean 'mean'"),
        (lambda s: probes.kick_neurons(s, [2]), "from 0 to 1"),
        (lambda s: probes.kick_neurons(s, times=np.arange(1e6)), "from 1 to 5,000,000 runs"),
        (lambda s: probes.add_noise(s, [-1]), "0 or more"),
        (lambda s: probes.resize_before_contact(s, "static", [-8]), "0 or more"),
        (lambda s: s.sweep(colour=[1]), "no trial column"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(EnactlabError, match=message):
        call(Subject(Lamp(), COPIER, 10))


def test_a_runs_report_gets_the_main_findings():
    page = Page("A run")
    done = add_main_findings(page, load_study("discrimination"), load_agent(AGENTS / "standard.json"), 1)
    assert [f.topic for f in done.findings] == ["discrimination", "cue", "commitment", "sensors", "neurons"]
    assert page.html().count("<figure>") == 2


def test_the_command_writes_findings_and_figures(cli, tmp_path):
    printed = cli("probe", AGENTS / "standard.json", "--study", "discrimination", "--out", tmp_path, "--jobs", 1)
    saved = {each["topic"]: each for each in json.loads((tmp_path / "findings.json").read_text())["findings"]}
    assert saved["cue"]["verdict"] == "width"
    assert saved["cue"]["statement"] in printed
    assert len(list(tmp_path.glob("figures/*.svg"))) == 11


@pytest.mark.parametrize(("agent", "study"), [("standard", "discrimination"), ("crossing", "crossing")])
def test_the_main_findings_are_those_of_the_full_battery(agent, study):
    subject = subject_of(AGENTS / f"{agent}.json", study, jobs=1)
    full = examine(subject)
    for finding in examine(subject, quick=True).findings:
        assert (finding.statement, finding.effect) == (full[finding.topic].statement, full[finding.topic].effect)


def test_kicks_that_fail_on_fresh_trials_give_a_mixed_verdict(by_width):
    kicks = by_width.probes["kicks"]
    mislaid = kicks.assign_coords(neuron=[0, 2, 1])  # as if luck had favoured the idle neuron
    found = findings.deciding_neurons(by_width.subject, mislaid)
    assert (found.verdict, found.effect.value) == ("mixed", 0)


def test_findings_say_so_when_there_is_nothing_to_test(by_width):
    subject = gauge(trials=20)  # it catches everything
    assert findings.deciding_neurons(subject, probes.kick_neurons(subject, times=[50])).verdict == "none"
    assert findings.deciding_neurons(by_width.subject, by_width.probes["kicks"], until=-1).verdict == "none"
    assert "could not be tested" in findings.gap_control(probes.vary_gap(subject, 0, 6, before=1)).statement


def test_a_neuron_that_costs_next_to_nothing_is_not_needed():
    loss = np.array([[0.0], [0.01]]) + np.random.default_rng(0).normal(0, 0.001, (2, 100))
    held = xr.Dataset({"loss": (("neuron", "trial"), loss)}, attrs={"lesion": "mean"})
    assert [findings.reliance_on_neurons(held, gain=gain).verdict for gain in (0.02, 0.4)] == ["needed", "none"]


def test_records_are_made_a_few_trials_at_a_time(monkeypatch):
    subject = gauge(by_width=1, trials=20)
    whole = probes.handovers(subject, 4, 2)
    monkeypatch.setattr("enactlab.analysis.probes.subject._BATCH_CELLS", 3 * 7 * subject.world.steps)
    assert [record.sizes["trial"] for record in subject.full_records("sensors")] == [3] * 6 + [2]
    assert whole.gap.notnull().any()
    assert probes.handovers(subject, 4, 2).equals(whole)


def test_a_noisy_recording_is_the_live_partner_until_the_switch():
    world, agent = Crossing(duration=400, motor_noise=0.3), load_agent(AGENTS / "crossing.json")
    test = double_tv(world, agent, world.draw(np.random.default_rng(0), 8), jobs=1)
    live, playback = test.position
    assert live.sel(time=slice(400)).values == pytest.approx(playback.sel(time=slice(400)).values, abs=0.01)
    assert not np.allclose(live, playback, atol=1)


def test_figures_show_only_the_objects_that_a_trial_has():
    world, trials = Crossing(duration=5), {"has_shadow": [0, 1], "has_static": [1, 0]}
    record = simulate(world, load_agent(AGENTS / "crossing.json"), trials, record=True, jobs=1).record
    figure = space_time(world, {str(k): record.isel(trial=k) for k in range(2)})
    labels = [" ".join(axes.get_legend_handles_labels()[1]) for axes in figure.axes]
    assert [("shadow" in each, "static" in each) for each in labels] == [(False, True), (True, False)]


def test_kicks_at_uneven_times_are_drawn_at_those_times():
    figure = kick_figure(probes.kick_neurons(gauge(by_width=1, trials=20), times=[0, 10, 80], sizes=[3]))
    assert figure.axes[0].collections[0].get_coordinates()[0, 1:-1, 0].tolist() == [5, 45]


def test_an_aperture_agent_is_not_asked_to_tell_circles_from_apertures():
    encoding = el.load_study("aperture").encoding()
    subject = el.subject_of(encoding.brain(np.random.default_rng(0).uniform(-1, 1, encoding.size)), "aperture", 32)
    topics = [finding.topic for finding in examine(subject, quick=True).findings]
    assert topics
    assert "discrimination" not in topics
