import re
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()


@pytest.fixture(scope="session")
def small():
    """Settings that make any evolving study take a moment."""
    return {
        "search.generations": 6, "search.validate_every": 2, "search.validation_trials": 64,
        "search.test_trials": 64, "search.population": 8,
    }  # fmt: skip


@pytest.fixture
def chemotaxis(tmp_path):
    """The tutorial's world, in a file of the user's."""
    path = tmp_path / "chemotaxis.py"
    path.write_text(re.search(r'title="chemotaxis.py"\n(.*?)```', TUTORIAL, re.DOTALL)[1])
    return path
