import json
from pathlib import Path

import numpy as np
import pytest

import enactlab as el
from enactlab.search.circuit import Circuit

STANDARD = Path(__file__).parents[1] / "agents" / "standard.json"


def test_an_agent_survives_ns_exactly(tmp_path):
    el.convert(STANDARD, tmp_path / "a.NS")
    el.convert(tmp_path / "a.NS", tmp_path / "b.json")
    assert el.load_agent(tmp_path / "b.json") == el.load_agent(STANDARD)
    with pytest.raises(el.EnactlabError, match="exists already"):
        el.convert(STANDARD, tmp_path / "b.json")


def test_reversed_motors_are_put_in_beer_s_order(tmp_path):
    agent = el.load_agent(STANDARD).replace(motor_neurons=[13, 12])
    el.save_agent(agent, tmp_path / "a.ns")
    before, after = (el.evaluate(each, "discrimination", 8, exact=True).score for each in (agent, tmp_path / "a.ns"))
    np.testing.assert_allclose(before, after, atol=1e-9)


@pytest.mark.parametrize(
    ("design", "rays", "message"), [(Circuit(sensor_neurons=False), 7, "input weights"), (Circuit(), 9, "--sensors 9")]
)
def test_what_ns_cannot_hold_is_refused(tmp_path, design, rays, message):
    with pytest.raises(el.EnactlabError, match=message):
        el.save_agent(design.encoding(rays, 2).template, tmp_path / "a.ns")


def changed(**brain):
    document = json.loads(STANDARD.read_text())
    return json.dumps(document | {"brain": document["brain"] | brain})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", STANDARD.read_text()[:200], "cut short"),
        ("a.json", changed(biases=[float("nan")] * 14), "biases.0: .*finite"),
        ("a.json", changed(gains=[1.0]), "gains has a list of 1"),
        ("a.json", changed(kind="os:system"), "not a built-in kind"),
        ("a.json", '{"format": 7}', "format 7"),
        ("a.ns", "2 1 1 0 0 1 1 0 0 0", "cut short"),
        ("a.ns", "1 1 nan 1 0", "number 3 in it is NaN"),
        ("a.csv", "0.1,0.2,0.3\n", "18 for three neurons"),
    ],
    ids=range(8),
)
def test_a_damaged_file_gets_its_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(el.EnactlabError, match=message):
        el.load_agent(tmp_path / name)


def test_keys_from_a_later_release_do_no_harm(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(json.loads(STANDARD.read_text()) | {"note": "mine"}))
    el.convert(tmp_path / "a.json", tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text())["note"] == "mine"
