"""What every study is: settings, a way to run one seed, and a report on the seeds."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from enactlab.engine import Brain, World
from enactlab.errors import EnactlabError
from enactlab.formats import agents
from enactlab.settings import Settings

if TYPE_CHECKING:
    from enactlab.report.page import Page

Arrays = dict[str, np.ndarray]
settings_folder: ContextVar[Path] = ContextVar("settings_folder")
"""While a TOML file is read, its folder: paths in the file are relative to it."""


def _as_brain(value: Any) -> Any:
    if isinstance(value, str | Path):
        return agents.load_agent(settings_folder.get(Path()) / Path(value).expanduser())
    return agents.build(value) if isinstance(value, Mapping) else value


SavedAgent = Annotated[
    Brain | None, BeforeValidator(_as_brain), PlainSerializer(lambda brain: brain and agents.describe(brain))
]
"""A setting that takes an agent's path. The agent itself is kept, so a run doesn't depend on the file."""


@dataclass
class Context:
    """What a run gives the study for one seed. The defaults suit a direct call of `run_seed`."""

    seed: int
    jobs: int = 1
    progress: Callable[[float, str], None] = lambda share, text: None
    """Report the share of this seed's work that is done. Call it often: Ctrl-C takes effect here."""
    restored: Arrays | None = None
    """The last checkpoint, if the seed is being resumed."""
    checkpoint: Callable[[Callable[[], Arrays]], None] = lambda state: None
    """Offer a checkpoint. The function is called only if one is due. A seed that takes seconds needs none."""


@dataclass
class SeedRun:
    """What one seed leaves behind."""

    seed: int
    agent: Brain | None
    metrics: dict[str, Any]
    """Numbers and truth values, for `summary.json`."""
    data: Arrays = field(default_factory=dict)
    """Arrays that the report needs. They are read from disk only when asked for."""
    doubts: list[str] = field(default_factory=list)
    """Reasons not to trust the agent, in plain words."""
    others: dict[str, Brain] = field(default_factory=dict)
    """Further agents to save, each as NAME.json."""

    @property
    def brain(self) -> Brain:
        """The agent, in a study that always has one."""
        if (agent := self.agent) is None:
            raise EnactlabError(f"Seed {self.seed} has no agent file.")
        return agent


def best_of(runs: list[SeedRun], metric: str) -> SeedRun:
    """The seed to show. Choosing by validation, where there is one, leaves its test score unbiased."""
    return max(runs, key=lambda run: np.nan_to_num(run.metrics.get("validation", run.metrics[metric]), nan=-np.inf))


class Study(Settings):
    """Subclasses add settings, by custom as `world`, `brain` and `search`, each typed as its exact class.

    Import what only the report needs inside `report`, so that `evaluate` starts quickly.
    """

    study: str
    """The study's name."""
    world: World

    title: ClassVar[str]
    headline: ClassVar[tuple[str, ...]]
    """The metrics that the command line prints and that sweeps compare, the main one first."""
    holds_gil: ClassVar[bool] = False
    """True if a seed spends its time in plain Python, so that seeds need processes rather than threads."""

    def check(self) -> None:
        """Raise `EnactlabError` for settings that can't be run, before a folder is made for them."""

    def run_seed(self, context: Context) -> SeedRun:
        """Do the work for one seed. The result may depend only on the settings and `context.seed`."""
        raise NotImplementedError

    def report(self, page: "Page", runs: list[SeedRun], jobs: int) -> None:
        """Add this study's sections. The page already has the doubts, and ends with metrics and settings."""
        raise NotImplementedError

    def rig(self, agent: Brain) -> tuple[World, Brain]:
        """The world and brain in which `evaluate` and `probe` test an agent. A learner is frozen here."""
        return self.world, agent

    def standard_trials(self) -> Any:
        """What `evaluate` runs if it is given no trials: a table, or a number of random ones."""
        return 100
