"""Starting and resuming a run."""

import os
import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from enactlab.engine.result import versions
from enactlab.errors import EnactlabError
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.formats.template import template
from enactlab.runs.folder import FORMAT, Run, locked, require_empty
from enactlab.runs.schedule import Task, run_tasks
from enactlab.studies import code
from enactlab.studies.base import Study
from enactlab.studies.load import StudySource, from_settings, load_study, own_brain, own_code, settings_of

MAX_SEEDS = 100_000


def init(study: StudySource, file: str | Path | None = None) -> Path:
    """Write a study's settings as commented TOML, by default to STUDY.toml."""
    loaded = load_study(study)
    settings = settings_of(loaded)
    path = Path(file or f"{loaded.study}.toml")
    if path.suffix.lower() != ".toml":
        raise EnactlabError(f"The name of a settings file should end in .toml, which {path} doesn't.")
    if path.exists():
        raise EnactlabError(f"{path} exists already. Name another file.")
    if ".py:" in str(study):
        source, _, name = str(study).rpartition(":")
        settings["world"]["kind"] = f"{os.path.relpath(source, path.parent)}:{name}"
    write_atomic(path, template(loaded, settings))
    return path


def seed_range(seed: int, seeds: int) -> list[int]:
    if not 0 <= seed < 2**62 or not 1 <= seeds <= MAX_SEEDS:
        raise EnactlabError(f"The seed must be from 0 to 2^62, and the number of seeds from 1 to {MAX_SEEDS:,}.")
    return list(range(seed, seed + seeds))


def plan_of(study: Study, seeds: list[int]) -> dict[str, Any]:
    """What run.json holds. The user's files go inside it, so that this one write makes a run resumable."""
    files = {name: text.decode() for thing in own_code(study) for name, (_, text) in code.files_of(thing).items()}
    about = {"format": FORMAT, "seeds": seeds, "headline": study.headline, "versions": versions()}
    return about | {"settings": settings_of(study), "code": files}


def tasks_of(study: Study, stored: Run) -> list[Task]:
    """The seeds that are left to run."""
    stored.own = own_brain(study)
    stored.unpack_code()
    if not (stored.folder / "settings.toml").exists():
        write_atomic(stored.folder / "settings.toml", template(study, stored.settings))
    return [Task(study, stored, seed) for seed in stored.unfinished]


def conclude(study: Study | None, stored: Run, jobs: int | None, report: bool = True) -> None:
    stored.summarise()
    if report:
        from enactlab.runs.reporting import write_run_report

        write_run_report(stored, study, jobs)


def _complete(
    study: Study, stored: Run, jobs: int | None, executor: Executor | None, progress: bool, report: bool
) -> Run:
    try:
        run_tasks(tasks_of(study, stored), jobs, executor, progress, study.study)
    except KeyboardInterrupt:
        stored.summarise()
        raise
    conclude(study, stored, jobs, report)
    return stored


def run(
    study: StudySource, out: str | Path, *, seed: int = 1, seeds: int = 1, overrides: Mapping[str, Any] | None = None,
    jobs: int | None = None, executor: Executor | None = None, progress: bool = True, report: bool = True,
) -> Run:  # fmt: skip
    """Run a study for seeds `seed` to `seed + seeds - 1` into the new folder `out`.

    `study` is a name, a TOML file, a `Study`, or a `World` of your own. Seeds run on `jobs` local cores, or on
    `executor`. The agents are the same either way.
    """
    loaded, folder, numbers = load_study(study, overrides), Path(out), seed_range(seed, seeds)
    loaded.check()
    require_empty(folder)
    with locked(folder):
        require_empty(folder)  # again: another run may have come and gone
        write_atomic(folder / "run.json", to_json(plan_of(loaded, numbers)))
        return _complete(loaded, Run(folder), jobs, executor, progress, report)


def _first_change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """The dotted key of a stored setting that has changed. Settings that a later release added don't count."""
    for key, value in old.items():
        if isinstance(value, Mapping) and isinstance(new.get(key), Mapping):
            if inner := _first_change(value, new[key]):
                return f"{key}.{inner}"
        elif key not in new or new[key] != value:
            return key
    return None


def study_of(stored: Run, given: StudySource | None = None) -> Study:
    """The study that a run was started with. If it has a user's code, this runs the folder's copy."""
    if given is None:
        stored.unpack_code()
        study = from_settings(stored.settings, stored.folder)
    elif key := _first_change(stored.settings, settings_of(study := load_study(given))):
        raise EnactlabError(f"The study differs in {key} from the one that {stored.folder} was started with.")
    if changed := [f"{k} {old} → {new}" for k, new in versions().items() if (old := stored.versions.get(k)) != new]:
        warnings.warn(f"Versions have changed ({', '.join(changed)}), so results may differ a little.", stacklevel=1)
    return study


def resume_run(
    folder: str | Path, *, study: StudySource | None = None, jobs: int | None = None,
    executor: Executor | None = None, progress: bool = True, report: bool = True,
) -> Run:  # fmt: skip
    """Finish a run that was stopped, with the result that it would have had.

    `study` is needed only if its classes were defined in a notebook or script.
    """
    stored = Run(folder)
    with locked(stored.folder):
        if stored.unfinished or study is not None:
            return _complete(study_of(stored, study), stored, jobs, executor, progress, report)
        conclude(None, stored, jobs, report and not stored.report.exists())
        return stored
