"""From a name, a TOML file or a run folder to a study, and back to plain settings."""

import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from enactlab.engine import Brain, World
from enactlab.errors import EnactlabError, suggest
from enactlab.formats.agents import read_agent
from enactlab.settings import Settings, merge
from enactlab.studies import code
from enactlab.studies.base import Study, settings_folder
from enactlab.studies.catalogue import STUDIES

StudySource = Study | World | str | Path
CUSTOM = "custom"
_PARTS: dict[str, Any] = {"world": World, "brain": Brain}


def named(name: Any) -> Study:
    if not isinstance(name, str) or name not in STUDIES:
        raise EnactlabError(f"There is no study '{name}'. {suggest(str(name), STUDIES)}")
    return resolve_name(f"enactlab.studies.{STUDIES[name][0]}")


def _with_own_parts(values: Mapping[str, Any], base: Study) -> dict[str, Any]:
    """Make each part whose `kind` names a user's class. A subclass of the study's part keeps its settings."""
    made = dict(values)
    for key, parent in _PARTS.items():
        settings = values.get(key)
        if isinstance(settings, Mapping) and code.is_reference(settings.get("kind")):
            cls, old = code.resolve(settings["kind"]), getattr(base, key, None)
            if not (isinstance(cls, type) and issubclass(cls, parent)):
                raise EnactlabError(f"{settings['kind']} should be a subclass of enactlab.{parent.__name__}.")
            inherits = base.study != CUSTOM and isinstance(old, Settings) and issubclass(cls, type(old))
            kept = old.model_dump(exclude_defaults=True) if old and inherits else {}
            made[key] = cls.parse(kept | {k: v for k, v in settings.items() if k != "kind"}, f"{key}.")  # type: ignore[attr-defined]
    return made


def _changed(base: Study, changes: Mapping[str, Any], folder: Path, *, whole: bool = False) -> Study:
    token = settings_folder.set(folder)
    try:
        values = _with_own_parts(merge({}, changes), base)
        return type(base).parse(values) if whole else base.replace(values)
    finally:
        settings_folder.reset(token)


def from_settings(settings: Mapping[str, Any], folder: Path) -> Study:
    """The reverse of `settings_of`. No setting is taken from the study's defaults, which may have changed."""
    return _changed(named(settings.get("study")), settings, folder, whole=True)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise EnactlabError(f"Cannot read {path}: {error.strerror}.") from None
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise EnactlabError(f"{path} is not TOML in UTF-8: {error}.") from None


def load_study(source: StudySource, overrides: Mapping[str, Any] | None = None) -> Study:
    """A study by name, from a TOML file, or as `file.py:MyWorld`, with `overrides` such as `{"world.dt": 0.05}`."""
    overrides = dict(overrides or {})
    if "study" in overrides:
        raise EnactlabError("The study's name is not a setting that can be changed. Name the other study instead.")
    if isinstance(source, Study):
        return _changed(source, overrides, Path()) if overrides else source
    if isinstance(source, World):
        return _changed(named(CUSTOM).model_copy(update={"world": source}), overrides, Path())
    if ".py:" in str(source):
        return _changed(named(CUSTOM), {"world.kind": str(source)} | overrides, Path())
    if Path(source).suffix.lower() != ".toml":
        return _changed(named(str(source)), overrides, Path())
    values = _read_toml(Path(source))
    if "study" not in values and not (isinstance(values.get("world"), dict) and "kind" in values["world"]):
        raise EnactlabError(f'{source} must name its study first, as in: study = "discrimination"')
    base = named(values.get("study", CUSTOM))
    # Paths in the file are relative to it, and those in `overrides` to the working folder. They are checked
    # together, since one may mend what the other leaves out.
    here = {key: _absolute(value) for key, value in overrides.items()}
    return _changed(base, merge(values, here), Path(source).parent)


def _absolute(value: Any) -> Any:
    names_file = isinstance(value, str | Path) and (".py:" in str(value) or Path(value).suffix in (".json", ".ns"))
    return str(Path(value).expanduser().absolute()) if names_file else value


def own_code(study: Study) -> list[Any]:
    """The user's classes and functions in a study."""
    things = [type(value) if isinstance(value, World | Brain) else value for _, value in study]
    return [thing for thing in things if callable(thing) and code.is_own(thing)]


def own_brain(study: Study) -> type[Brain] | None:
    """The class of the study's brain, if it is a user's."""
    return next((t for t in own_code(study) if isinstance(t, type) and issubclass(t, Brain)), None)


def agent_for(agent: Brain | str | Path, study: Study) -> Brain:
    """An agent to test in a study. Warns if its file says that it was made for the same world, set otherwise."""
    if isinstance(agent, Brain):
        return agent
    brain, about = read_agent(agent, own=own_brain(study))
    made_for = about.get("world") if about.get("study") == study.study else None
    if isinstance(made_for, dict):
        now = settings_of(study)["world"]
        if changed := [f"world.{key} = {value}" for key, value in made_for.items() if now.get(key, value) != value]:
            warnings.warn(f"The agent was made with other settings: {', '.join(changed)}.", stacklevel=1)
    return brain


def settings_of(study: Study) -> dict[str, Any]:
    """Every setting, as JSON can hold it. A user's class is named by its `kind`."""
    own = {key: part for key in _PARTS if code.is_own(type(part := getattr(study, key, study))) and part is not study}
    settings = study.model_dump(mode="json", exclude=set(own))
    for key, part in own.items():
        settings[key] = {"kind": code.reference_to(type(part))} | part.model_dump(mode="json", exclude={"kind"})
    return {key: settings[key] for key in type(study).model_fields}
