import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import enactlab as el
from enactlab.report.circuit import circuit_diagram
from enactlab.report.page import Page
from enactlab.report.replay import Scene

AGENTS = Path(__file__).parents[1] / "agents"
TEST_ONLY = {"search.generations": 10, "search.test_trials": 200, "search.validation_trials": 64}


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium on PATH, so the report was not tried in a browser")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.mark.parametrize(
    ("study", "changes", "figures"),
    [
        (
            "discrimination",
            {"start": AGENTS / "standard.json"},
            {"learning-curve", "trajectories", "circuit", "neurons"},
        ),
        (
            "crossing",
            {"start": AGENTS / "crossing.json", "world.duration": 500},
            {"starts", "space-time", "contacts", "playback", "delay"},
        ),
    ],
    ids=["discrimination", "crossing"],
)
def test_the_report_works_offline_and_its_replay_plays(tmp_path, browser, study, changes, figures):
    report = el.run(study, tmp_path / "run", overrides=TEST_ONLY | changes, progress=False).report
    for suffix in ("svg", "pdf"):
        assert figures <= {path.stem for path in report.parent.glob(f"figures/*.{suffix}")}
    alone = Path(shutil.copy(report, tmp_path))
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone.as_uri())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    def picture():
        return page.evaluate("document.querySelector('canvas').toDataURL()")

    first = picture()
    page.click(".replay button")
    page.wait_for_function("document.querySelector('.replay input').value > 5")
    page.locator(".replay input").fill("100")
    scrubbed = picture()
    assert page.inner_text(".replay button") == "Play"
    page.select_option(".replay select", index=1)
    assert len({first, scrubbed, picture()}) == 3
    assert (errors, [url for url in requests if not url.startswith("data:")]) == ([], [alone.as_uri()])


def test_users_text_stays_text(tmp_path, browser):
    name = "</script><img src=x onerror='window.hit=1'>"
    report = Page(name, name)
    report.table([{name: name}], name)
    report.replay([Scene(name, np.arange(2.0))], name)
    page = browser.new_page()
    page.goto(report.write(tmp_path).as_uri())
    assert (page.inner_text("td"), page.inner_text("option"), page.evaluate("window.hit")) == (name, name, None)


def test_a_replay_saves_as_a_moving_gif(tmp_path):
    el.replay(AGENTS / "standard.json", "discrimination", {"shape": "diamond"}).save_gif(tmp_path / "a.gif", 200)
    image = Image.open(io.BytesIO((tmp_path / "a.gif").read_bytes()))
    assert (image.width, image.n_frames > 100) == (200, True)


def test_things_display_in_a_notebook():
    agent = el.load_agent(AGENTS / "standard.json")
    result = el.simulate(el.Falling(), agent, 3, record=True)
    assert f"{agent.taus[9]:.2f}" in agent._repr_html_()
    assert "diamond" in result._repr_html_()
    assert "outputs" in result.record._repr_html_()
    assert circuit_diagram(agent)._repr_png_().startswith(b"\x89PNG")
    assert "&lt;b&gt;" in Named(name="<b>")._repr_html_()


class Named(el.Brain):
    name: str
