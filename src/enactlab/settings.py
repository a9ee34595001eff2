"""Settings: one checked, frozen schema for the API, TOML files and saved runs."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, PositiveFloat, ValidationError, model_validator

from enactlab.errors import EnactlabError, suggest


def _keys(annotation: Any, prefix: str = "") -> Iterator[str]:
    """Every dotted key that can stand under a field of this type."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield prefix + name
            yield from _keys(field.annotation, f"{prefix}{name}.")
    else:
        for argument in get_args(annotation):
            yield from _keys(argument, prefix)


def explain(error: ValidationError, model: type[BaseModel], prefix: str = "") -> str:
    """Pydantic's complaints as plain sentences that name the key."""
    lines = []
    for problem in error.errors():
        key = (prefix + ".".join(str(part) for part in problem["loc"])).rstrip(".")
        if problem["type"] == "extra_forbidden":
            known = list(dict.fromkeys(_keys(model, prefix)))
            moved = [k for k in known if k.rpartition(".")[2] == problem["loc"][-1]]
            near = [k for k in known if k.rpartition(".")[0] == key.rpartition(".")[0]]
            hint = suggest(key, near or known)
            if moved:
                hint = f"Did you mean {' or '.join(repr(k) for k in moved)}?"
            lines.append(f"There is no setting '{key}'. {hint}")
        elif problem["type"] == "value_error":
            lines.append(f"{key}: {problem['ctx']['error']}".removeprefix(": "))
        elif problem["type"] == "missing":
            lines.append(f"{key} is missing.")
        else:
            lines.append(f"{key}: {problem['msg']}, not {problem['input']!r:.60}.".removeprefix(": "))
    return "\n".join(list(dict.fromkeys(lines))[:5])


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`, which may be nested or have dotted keys."""
    merged = dict(base)
    for key, value in changes.items():
        head, _, rest = key.partition(".")
        change = {rest: value} if rest else value
        if isinstance(change, Mapping):
            old = merged.get(head)
            change = merge(old if isinstance(old, Mapping) else {}, change)
        merged[head] = change
    return merged


def parse_value(text: str) -> Any:
    """A value typed on the command line: TOML if it reads as TOML, else the text itself."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def parse_overrides(items: Iterable[str] | None) -> dict[str, Any]:
    """`key=value` strings as a mapping."""
    overrides = {}
    for item in items or ():
        key, equals, value = item.partition("=")
        if not equals:
            raise EnactlabError(f"'{item}' should read key=value, as in world.dt=0.05.")
        overrides[key.strip()] = parse_value(value)
    return overrides


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("a range is [low, high].")
    return ends


Range = Annotated[tuple[float, float], AfterValidator(_ordered)]
PositiveRange = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_ordered)]


class Settings(BaseModel):
    """Base of everything a user can set. The docstring under a field is its help text."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = dict(given)
        for key, value in given.items():
            annotation = cls.model_fields[key].annotation if key in cls.model_fields else None
            if isinstance(value, bool) and annotation in (int, float):
                raise ValueError(f"{key} should be a number, not {str(value).lower()}.")
            if isinstance(value, str) and value.lower() == "none" and type(None) in get_args(annotation):
                values[key] = None  # TOML has no word for it
        return values

    @classmethod
    def parse(cls, values: Any, prefix: str = "") -> Self:
        """Check `values`, and raise one readable `EnactlabError` if they are wrong. `prefix` goes before keys."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise EnactlabError(explain(error, cls, prefix)) from None

    def replace(self, changes: Mapping[str, Any] | None = None, /, **more: Any) -> Self:
        """A checked copy with some settings changed: `study.replace({"world.dt": 0.05})`."""
        return self.parse(self._changed(merge({}, {**(changes or {}), **more})))

    def _changed(self, changes: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        values = dict(self)
        for key, change in changes.items():
            old = values.get(key)
            if isinstance(change, Mapping) and isinstance(old, Settings):
                change = old.parse(old._changed(change, f"{prefix}{key}."), f"{prefix}{key}.")
            elif isinstance(change, Mapping) and isinstance(old, Mapping):
                change = merge(old, change)
            values[key] = change
        return values
