"""Evolve or grow a tiny agent in a tiny world, then find out how it works."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from enactlab._version import __version__ as __version__

if TYPE_CHECKING:
    from enactlab._api import *  # noqa: F403

_HOMES = {
    "errors": "EnactlabError",
    "engine": "Array Brain Intervention Object Result Simulator Stream Tape Wiring World anywhere fma normal "
    "each inflow sigmoid simulate uniform where",
    "brains.ctrnn": "CTRNN",
    "worlds.falling": "Falling",
    "worlds.watcher": "Watcher",
    "worlds.crossing": "Crossing",
    "formats.agents": "convert load_agent save_agent",
    "studies.load": "load_study",
    "studies.probing": "probe subject_of",
    "studies.dynamics": "analyse_dynamics",
    "studies.replaying": "replay",
    "runs.checking": "check",
    "runs.sweeps": "sweep",
    "runs.ledger": "reproduce",
    "adapters.batch": "batch_function",
    "analysis.motion": "analyse_motion",
    "analysis.causality": "causality",
    "formats.tracking": "read_tracks",
    "runs.folder": "Run",
    "runs.run": "init run",
    "runs.evaluate": "evaluate",
    "runs.reopening": "open_run resume write_report",
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that the command line starts quickly."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'enactlab' has no attribute '{name}'")
    return getattr(import_module(f"enactlab.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
