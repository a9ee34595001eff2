"""Every example in the docs runs, in an empty folder. Long commands, in `console` blocks, are only parsed."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from enactlab.cli import app
from enactlab.settings import parse_overrides
from enactlab.studies.catalogue import STUDIES
from enactlab.studies.load import load_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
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
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@each_page
def test_long_commands_parse(page):
    for language, _, body in BLOCK.findall(page.read_text()):
        for line in commands(body, "$ ") if language == "console" else ():
            _, name, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
            given = typer.main.get_command(app).commands[name].make_context(name, arguments).params
            if given.get("study") in STUDIES and not any("start=" in item for item in given.get("overrides") or ()):
                load_study(given["study"], parse_overrides(given.get("overrides")))


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text())):
        assert (page.parent / target).exists(), target


def test_the_reference_pages_match_the_code():
    for name, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run python docs/generate.py"
