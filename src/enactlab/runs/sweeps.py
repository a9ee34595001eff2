"""Sweeps: every combination of some settings, across seeds. Each condition is a run folder of its own."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from enactlab.errors import EnactlabError
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.runs.folder import FORMAT, Run, locked, read_plan, require_empty
from enactlab.runs.run import MAX_SEEDS, plan_of, seed_range, study_of, tasks_of
from enactlab.runs.schedule import run_tasks
from enactlab.settings import parse_overrides, parse_value
from enactlab.studies.base import Study
from enactlab.studies.load import StudySource, load_study

if TYPE_CHECKING:
    import pandas as pd

MAX_CONDITIONS = 2000


def parse_vary(items: Iterable[str]) -> dict[str, list[Any]]:
    """`key=1,2,3` strings as a mapping. Values may be lists, as in `brain.taus=[1,2],[1,10]`."""
    vary = {}
    for item in items:
        (key,), text = parse_overrides([item]), item.partition("=")[2]
        values = parse_value(f"[{text}]")
        if key in vary:
            raise EnactlabError(f"{key} is varied twice. Give all its values at once, with commas between them.")
        vary[key] = values if isinstance(values, list) else [parse_value(word) for word in text.split(",")]
    return vary


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict) else "none" if value is None else value


class Sweep:
    """A sweep's folder, finished or not. Opening one runs none of its author's code."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        plan = read_plan(self.folder / "sweep.json", "conditions", "plans")
        self.conditions: list[dict[str, Any]] = plan["conditions"]
        self.plans: list[dict[str, Any]] = plan["plans"]
        self.folders = [self.folder / f"condition-{k}" for k in range(len(self.conditions))]
        self.report = self.folder / "report.html"

    @property
    def runs(self) -> list[Run]:
        return [Run(folder) for folder in self.folders if (folder / "run.json").exists()]

    def table(self) -> "pd.DataFrame":
        """One row a finished seed: its condition, the varied settings, the seed and the metrics."""
        import pandas as pd

        return pd.DataFrame(
            [
                {"condition": k}
                | {key: _cell(value) for key, value in self.conditions[k].items()}
                | {"seed": run.seed}
                | run.metrics
                for k, stored in enumerate(self.runs)
                for run in stored.runs
            ]
        )

    def summary(self) -> "pd.DataFrame":
        """For each headline metric and condition: the mean, and its difference from the first condition."""
        from enactlab.analysis.comparison import compare

        return compare(self.table(), list(self.conditions[0]), self.plans[0]["headline"])

    def write_report(self) -> Path:
        from enactlab.formats.tables import to_csv
        from enactlab.report.comparison import comparison_page

        if (table := self.table()).empty:
            raise EnactlabError(f"No seed in {self.folder} has finished. Run `enactlab resume {self.folder}`.")
        write_atomic(self.folder / "results.csv", to_csv(table))
        write_atomic(self.folder / "comparison.csv", to_csv(summary := self.summary()))
        study = self.plans[0]["settings"]["study"]
        return comparison_page(study, table, summary, list(self.conditions[0])).write(self.folder)

    def __repr__(self) -> str:
        return self.summary().to_string(index=False, float_format="{:.4g}".format)

    def _repr_html_(self) -> str:
        return str(self.summary().to_html(index=False, float_format="%.4g"))


def _complete(
    stored: Sweep, studies: list[Study | None], jobs: int | None, executor: Executor | None, progress: bool
) -> Sweep:
    for folder, plan in zip(stored.folders, stored.plans, strict=True):
        if not (folder / "run.json").exists():
            write_atomic(folder / "run.json", to_json(plan))
    pending = [(run, study) for run, study in zip(stored.runs, studies, strict=True) if run.unfinished]
    run_tasks(
        [task for run, study in pending for task in tasks_of(study_of(run, study), run)],
        jobs,
        executor,
        progress,
        "sweep",
    )
    for run in stored.runs:
        run.summarise()
    stored.write_report()
    return stored


def sweep(
    study: StudySource, out: str | Path, vary: Mapping[str, Iterable[Any]], *, seed: int = 1, seeds: int = 10,
    overrides: Mapping[str, Any] | None = None, jobs: int | None = None, executor: Executor | None = None,
    progress: bool = True,
) -> Sweep:  # fmt: skip
    """Run every combination of the values in `vary`, such as `{"brain.neurons": [2, 3, 4]}`, on the same seeds."""
    base, folder, numbers = load_study(study, overrides), Path(out), seed_range(seed, seeds)
    if any(isinstance(each, str) or not isinstance(each, Iterable) for each in vary.values()):
        raise EnactlabError("Give a list of values for each setting to vary.")
    values = {
        key: [v.tolist() if isinstance(v, np.generic | np.ndarray) else v for v in each] for key, each in vary.items()
    }
    count = math.prod(map(len, values.values())) if values else 0
    if not 1 <= count <= MAX_CONDITIONS or count * seeds > MAX_SEEDS:
        raise EnactlabError(f"A sweep has from 1 to {MAX_CONDITIONS:,} conditions and up to {MAX_SEEDS:,} runs in all.")
    conditions = [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]
    studies = [load_study(base, condition) for condition in conditions]
    for each in studies:
        each.check()
    plan = {"format": FORMAT, "conditions": conditions, "plans": [plan_of(each, numbers) for each in studies]}
    require_empty(folder)
    with locked(folder):
        require_empty(folder)
        write_atomic(folder / "sweep.json", to_json(plan))
        return _complete(Sweep(folder), list(studies), jobs, executor, progress)


def resume_sweep(
    folder: str | Path, *, study: StudySource | None = None, jobs: int | None = None,
    executor: Executor | None = None, progress: bool = True,
) -> Sweep:  # fmt: skip
    """Finish a sweep that was stopped. `study` is needed only if its classes came from a notebook or script."""
    stored = Sweep(folder)
    with locked(stored.folder):
        studies = [None if study is None else load_study(study, each) for each in stored.conditions]
        return _complete(stored, studies, jobs, executor, progress)
