"""Settings as a TOML file in which each has its explanation."""

import textwrap
from collections.abc import Mapping
from typing import Any

import tomli_w

from enactlab.settings import Settings


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(_entry(key, item) for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": "none" if value is None else value})[4:-1]


def _entry(key: str, value: Any) -> str:
    return tomli_w.dumps({key: 0})[:-2] + _inline(value)


def help_for(model: type[Settings], key: str) -> str:
    """A setting's explanation. A subclass that changes only the default keeps its parent's."""
    fields = (vars(cls).get("__pydantic_fields__", {}).get(key) for cls in model.__mro__)
    return " ".join(next((f.description for f in fields if f and f.description), "").split())


def template(settings: Settings, values: Mapping[str, Any], path: str = "") -> str:
    """`values`, which are `settings` in plain form, as commented TOML."""
    lines, tables = [], []
    for key, value in values.items():
        comment = [f"# {line}" for line in textwrap.wrap(help_for(type(settings), key), 100)]
        part = getattr(settings, key, None)
        if isinstance(part, Settings) and isinstance(value, Mapping):
            tables += ["", *comment, f"[{path}{key}]", template(part, value, f"{path}{key}.")]
        else:
            lines += [*comment, _entry(key, value)]
    return "\n".join(lines + tables) + "\n" * (not path)
