"""Users' own worlds, brains and score functions, named as `my_task.py:MyWorld`."""

import hashlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from enactlab.errors import EnactlabError, suggest
from enactlab.studies.base import settings_folder

_loaded: dict[str, dict[str, tuple[ModuleType, bytes]]] = {}
"""For each file that was named: it and its neighbours that it imported, with their text as it was run."""


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and ":" in value


def own_line(error: BaseException) -> str | None:
    """The error with the last line of a user's file that it passed through, if there is one."""
    files = {module.__file__ for family in _loaded.values() for module, _ in family.values()}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in files:
            where = f"{Path(frame.filename).name}, line {frame.lineno}"
            return f"{where}: {type(error).__name__}: {error}\n    {frame.line}"
    return None


def _unchanged(family: dict[str, tuple[ModuleType, bytes]]) -> bool:
    paths = [(Path(str(module.__file__)), text) for module, text in family.values()]
    return all(path.is_file() and path.read_bytes() == text for path, text in paths)


def _import(path: Path) -> ModuleType:
    name = f"_enactlab_{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    if name in _loaded and _unchanged(_loaded[name]):
        return _loaded[name][path.name][0]
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location(name, path))  # type: ignore[arg-type]
    family = _loaded[name] = {path.name: (module, path.read_bytes())}
    for other in _loaded.values():  # a neighbour may have been edited, or be another folder's namesake
        for neighbour, _ in list(other.values())[1:]:
            sys.modules.pop(neighbour.__name__, None)
    before, sys.modules[name] = set(sys.modules), module
    sys.path.insert(0, str(path.parent))
    # Python's bytecode cache would miss an edit that keeps a file's size within the same second.
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(family[path.name][1], str(path), "exec"), vars(module))
    except Exception as error:
        message = own_line(error) or f"{path.name}: {type(error).__name__}: {error}"
        del _loaded[name]
        raise EnactlabError(message) from error
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = writes
    for new in sorted(sys.modules.keys() - before - {name}):
        file = Path(getattr(sys.modules[new], "__file__", None) or "/")
        if file.suffix == ".py" and file.is_relative_to(path.parent / new.partition(".")[0]) | (
            file.parent == path.parent
        ):
            family[file.relative_to(path.parent).as_posix()] = (sys.modules[new], file.read_bytes())
    return module


def resolve(reference: str) -> Any:
    """The object that `file.py:Name` names, with the file found beside the settings. This runs the file."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise EnactlabError(
            f"'{reference}' should read my_file.py:Name. A class from a notebook has to be passed to the API."
        )
    path = (settings_folder.get(Path()) / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise EnactlabError(f"There is no file {path}.")
    module = _import(path)
    if not hasattr(module, name):
        raise EnactlabError(f"{file} has no '{name}'. {suggest(name, (n for n in vars(module) if n[0] != '_'))}")
    return getattr(module, name)


def is_own(thing: Any) -> bool:
    """Whether a class or function is a user's."""
    return not thing.__module__.startswith("enactlab.")


def files_of(thing: Any) -> dict[str, tuple[ModuleType, bytes]]:
    """The files that define a user's class or function, its own first. Empty for one from a script or notebook."""
    if thing.__module__ in _loaded:
        return _loaded[thing.__module__]
    module = sys.modules.get(thing.__module__)
    path = Path(getattr(module, "__file__", None) or "/")
    # Running a script again would start its run again.
    if module is None or thing.__module__ == "__main__" or "<locals>" in thing.__qualname__ or not path.is_file():
        return {}
    return {path.name: (module, path.read_bytes())}


def reference_to(thing: Any) -> str:
    """The reverse of `resolve`, relative to a folder that holds `files_of(thing)`."""
    return f"{next(iter(files_of(thing)), '__main__')}:{thing.__name__}"
