"""A run's report: what all studies show, around each study's own sections."""

import json
from pathlib import Path

from enactlab.engine.threads import cores
from enactlab.errors import EnactlabError
from enactlab.report.page import Page
from enactlab.runs.folder import Run
from enactlab.studies import code
from enactlab.studies.base import Study
from enactlab.studies.load import from_settings, named

_MAX_DOUBTS = 10


def _has_code(stored: Run) -> bool:
    kinds = (value.get("kind") if isinstance(value, dict) else value for value in stored.settings.values())
    return any(map(code.is_reference, kinds))


def write_run_report(stored: Run, study: Study | None, jobs: int | None) -> Path:
    """Without `study`, a run with a user's code is reported from its stored data alone."""
    if not (runs := stored.runs):
        raise EnactlabError(f"No seed in {stored.folder} has finished. Run `enactlab resume {stored.folder}`.")
    if study is None and not _has_code(stored):
        study = from_settings(stored.settings, stored.folder)
    name = stored.settings["study"]
    seeds = f"seed {runs[0].seed}" if len(runs) == 1 else f"{len(runs)} seeds, {runs[0].seed} to {runs[-1].seed}"
    page = Page((study or named(name)).title, f"Study {name}, {seeds}")
    doubts = [(run.seed, doubt) for run in runs for doubt in run.doubts]
    for seed, doubt in doubts[:_MAX_DOUBTS]:
        page.note(f"A doubt about seed {seed}", doubt, warning=True)
    if len(doubts) > _MAX_DOUBTS:
        page.text(f"{len(doubts) - _MAX_DOUBTS} more doubts are in summary.json.")

    if study is not None:
        study.report(page, runs, cores(jobs))
    else:
        from enactlab.studies.evolved_report import add_stored

        page.text("This run has its author's own code, which was not run: the page shows only what was stored.")
        add_stored(page, runs)

    page.heading("Record")
    if len(runs) == 1:
        page.table({"metric": key, "value": value} for key, value in runs[0].metrics.items())
    else:
        page.table({"seed": run.seed} | run.metrics for run in runs)
    toml = stored.folder / "settings.toml"
    page.listing("Settings", toml.read_text("utf-8") if toml.exists() else json.dumps(stored.settings, indent=1))
    page.listing("Versions", "\n".join(f"{name} {version}" for name, version in stored.versions.items()))
    return page.write(stored.folder)
