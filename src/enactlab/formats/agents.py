"""Agent files: our JSON, Beer's `.ns`, and Izquierdo's gene rows."""

import json
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from enactlab.engine import Brain
from enactlab.errors import EnactlabError, suggest
from enactlab.formats import circuits
from enactlab.formats.atomic import to_json, write_atomic

FORMAT = 1
MAX_BYTES = 500_000_000
# A file can only name a kind from this list, so loading one never runs its author's code.
KINDS = {
    "ctrnn": "enactlab.brains.ctrnn:CTRNN",
    "playback": "enactlab.brains.playback:Playback",
    "asm": "enactlab.brains.asm:ASMNetwork",
    "idsm": "enactlab.brains.idsm:IDSM",
    "schemas": "enactlab.brains.schemas:SchemaAgent",
}


def kind_of(brain: Brain | type[Brain]) -> str:
    """A built-in brain's kind, or the name of a user's class."""
    cls = brain if isinstance(brain, type) else type(brain)
    built_in = cls.__module__.startswith("enactlab.") and "kind" in cls.model_fields
    return str(cls.model_fields["kind"].default) if built_in else cls.__name__


def describe(brain: Brain) -> dict[str, Any]:
    """What stands under "brain" in an agent file."""
    return brain.model_dump(mode="json") | {"kind": kind_of(brain)}


def build(described: Any, own: type[Brain] | None = None) -> Brain:
    """The reverse of `describe`. `own` is a user's class that the description may name."""
    kind = described.get("kind") if isinstance(described, Mapping) else None
    if not isinstance(kind, str):
        raise EnactlabError('it needs a "brain" with a "kind".')
    if own is None or kind != kind_of(own):
        if kind not in KINDS:
            raise EnactlabError(
                f"'{kind}' is not a built-in kind of brain. {suggest(kind, KINDS)} "
                "For a brain of your own, give the study that names its class."
            )
        own = resolve_name(KINDS[kind])
    assert own is not None
    return own.parse({k: v for k, v in described.items() if k != "kind" or "kind" in own.model_fields})


def agent_text(brain: Brain, **about: Any) -> str:
    return to_json({"format": FORMAT, "brain": describe(brain)} | about)


def _document(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise EnactlabError(f"it is cut short, or is not JSON ({error}).") from None
    if not isinstance(document, dict) or "format" not in document:
        raise EnactlabError('it has no "format", so it is not an agent file.')
    if document["format"] != FORMAT:
        raise EnactlabError(f"it has format {document['format']!r}, but this enactlab reads format {FORMAT}.")
    return document


def read_agent(
    path: str | Path, *, row: int | None = None, sensors: int | None = None, own: type[Brain] | None = None
) -> tuple[Brain, dict[str, Any]]:
    """The brain in a file, and what else the file says of it. See `load_agent`."""
    path = Path(path)
    suffix = path.suffix.lower()
    try:
        if path.is_dir():
            raise EnactlabError("it is a folder. Name one of its agents, such as seed-1/agent.json.")
        if path.stat().st_size > MAX_BYTES:
            raise EnactlabError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB.")
        if suffix == ".csv":
            return circuits.read_gene_row(path, row), {}
        if row is not None:
            raise EnactlabError("only a .csv file of genes has rows to choose from.")
        if suffix not in (".json", ".ns", ".txt"):
            raise EnactlabError("its name should end in .json, .ns or .csv.")
        text = path.read_text("utf-8-sig")
        if suffix != ".json":
            return circuits.parse_ns(text, sensors), {}
        document = _document(text)
        return build(document.pop("brain", None), own), document
    except (OSError, UnicodeError, EnactlabError) as error:
        raise EnactlabError(f"Cannot read the agent {path}: {getattr(error, 'strerror', error)}") from None


def load_agent(
    path: str | Path, *, row: int | None = None, sensors: int | None = None, own: type[Brain] | None = None
) -> Brain:
    """Read a `.json` agent, a `.ns` circuit with `sensors` rays (7 by default), or a `row` of a `.csv` of genes.

    `own` is your brain class, if the agent is of one.
    """
    return read_agent(path, row=row, sensors=sensors, own=own)[0]


def save_agent(brain: Brain, path: str | Path, *, sensors: int | None = None, **about: Any) -> None:
    """Write a `.json` agent, with `about` as further keys, or a `.ns` circuit."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".json", ".ns"):
        raise EnactlabError(f"Cannot write the agent {path}: its name should end in .json or .ns.")
    write_atomic(path, agent_text(brain, **about) if suffix == ".json" else circuits.format_ns(brain, sensors))


def convert(
    source: str | Path, target: str | Path, *, row: int | None = None, sensors: int | None = None,
    overwrite: bool = False,
) -> None:  # fmt: skip
    """Rewrite an agent in the format that `target`'s extension names."""
    brain, about = read_agent(source, row=row, sensors=sensors)
    if Path(target).exists() and not overwrite:
        raise EnactlabError(f"{target} exists already. Choose another name, or pass --overwrite.")
    about.pop("sensors", None)
    save_agent(brain, target, sensors=sensors, **{k: v for k, v in about.items() if k not in ("brain", "path")})
