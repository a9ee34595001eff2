"""Every example in the docs runs, in an empty folder. Long commands, in `console` blocks, are cut short."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import typer
from distributed import LocalCluster
from typer.testing import CliRunner

from enactlab.cli import app
from enactlab.runs.ledger import PAPERS
from enactlab.studies.load import load_study, settings_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
SHORT = {
    "search.generations": 1, "search.validation_trials": 64, "search.test_trials": 16, "prune.generations": 1,
    "world.descents": 60, "repetitions": 12, "calibration": 4, "trials": 4, "practice": 9,
}  # fmt: skip
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(text, prompt=""):
    lines = text.replace("\\\n", " ").splitlines()
    return [line.removeprefix(prompt) for line in lines if line.startswith(f"{prompt}enactlab ")]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("```(python|sh|toml)", p.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path):
    script = ["import pathlib, subprocess"]
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            script.append(f"pathlib.Path({title!r}).write_text({body!r})")
        elif language == "python":
            script.append(body)
        elif language == "sh":
            script += [f"subprocess.run({line!r}, shell=True, check=True)" for line in commands(body)]
        elif language == "toml":
            script.append(f"__import__('tomllib').loads({body!r})")
    (tmp_path / "page.py").write_text("\n".join(script))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def cut_short(name, given):
    """Further arguments that make a long command take moments. The last value of an option is the one that counts."""
    if name == "reproduce":
        return ["--quick"]
    if name not in ("run", "sweep"):
        return []
    settings = settings_of(load_study(given["study"]))
    present = {*settings, *(f"{k}.{key}" for k, part in settings.items() if isinstance(part, dict) for key in part)}
    seeds = ["--seeds", str(min(given["seeds"], 2)), "--jobs", "1"]
    return seeds + [f"--set={key}={value}" for key, value in SHORT.items() if key in present]


@pytest.mark.parametrize("page", [p for p in PAGES if "$ enactlab " in p.read_text()], ids=lambda p: p.name)
@pytest.mark.filterwarnings("ignore:The agent was made with other settings")
def test_long_commands_run_when_cut_short(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("bestparams_3n.csv", np.random.default_rng(0).uniform(-1, 1, (4, 18)), delimiter=",")
    blocks = [body for language, _, body in BLOCK.findall(page.read_text()) if language == "console"]
    with ExitStack() as stack:
        for line in (line for body in blocks for line in commands(body, "$ ")):
            _, name, *arguments = shlex.split(line, comments=True)
            given = typer.main.get_command(app).commands[name].make_context(name, list(arguments)).params
            if given.get("scheduler"):
                workers = LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
                arguments += ["--scheduler", stack.enter_context(workers).scheduler_address]
            done = CliRunner().invoke(app, [name, *arguments, *cut_short(name, given)], catch_exceptions=False)
            assert done.exit_code == 0, f"{line}\n{done.output}"
            if out := given.get("out"):
                assert Path(out).is_file() or Path(out, "report.html").is_file()
    for ledger in tmp_path.glob("*/claims.json"):
        counts = Counter(claim["paper"] for claim in json.loads(ledger.read_text())["claims"])
        assert min(counts[paper] for paper in PAPERS) >= 6


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text())):
        assert (page.parent / target).exists(), target


def test_the_reference_pages_match_the_code():
    for name, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run python docs/generate.py"
