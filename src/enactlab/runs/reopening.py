"""Going back to a folder, whether it holds a run, a sweep or a ledger."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from enactlab.runs.folder import Run, read_plan
from enactlab.runs.ledger import reproduce
from enactlab.runs.run import resume_run
from enactlab.runs.sweeps import Sweep, resume_sweep
from enactlab.studies.load import StudySource


def open_run(folder: str | Path) -> Any:
    """The `Run` or `Sweep` in a folder. No code from the folder is run."""
    return Sweep(folder) if Path(folder, "sweep.json").exists() else Run(folder)


def resume(
    folder: str | Path, *, study: StudySource | None = None, jobs: int | None = None,
    executor: Executor | None = None, progress: bool = True,
) -> Any:  # fmt: skip
    """Finish a run, sweep or ledger that was stopped, with the result that it would have had.

    If seeds are left and the folder has its own code, that code is run. `study` is needed only if its classes
    were defined in a notebook or script.
    """
    if (marker := Path(folder, "ledger.json")).exists():
        plan = read_plan(marker, "paper", "quick")
        return reproduce(plan["paper"], folder, jobs=jobs, quick=plan["quick"], progress=progress)
    finish = resume_sweep if Path(folder, "sweep.json").exists() else resume_run
    return finish(folder, study=study, jobs=jobs, executor=executor, progress=progress)


def write_report(folder: str | Path, *, jobs: int | None = None) -> Path:
    """Write a run's or a sweep's report again, from its finished seeds. No code from the folder is run."""
    from enactlab.runs.reporting import write_run_report

    stored = open_run(folder)
    return stored.write_report() if isinstance(stored, Sweep) else write_run_report(stored, None, jobs)
