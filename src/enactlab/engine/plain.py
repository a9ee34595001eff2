"""Views of a trial's cells for the Python way. They behave as the compiled ones of `views.py` do."""

from functools import cache
from typing import Any

import numpy as np

from enactlab.engine.fields import Object, Wiring
from enactlab.engine.layout import Field, Layout


def _number(offset: int) -> property:
    def write(self: Any, value: Any) -> None:
        self._view_cells[offset] = value

    return property(lambda self: self._view_cells[offset], write)


def _in_place(name: str) -> property:
    def write(self: Any, value: Any) -> None:
        self._view_held[name][...] = value  # rebinding would cut the vector off from its cells

    return property(lambda self: self._view_held[name], write)


@cache
def _record_class(fields: tuple[tuple[str, Field], ...]) -> type:
    members: dict[str, Any] = {}
    for name, (kind, offset, *_) in fields:
        if kind == "number":
            members[name] = _number(offset)
        elif kind == "step":
            members[name] = property(lambda self: int(self._view_cells[0]), _number(0).fset)
        elif kind == "time":
            members[name] = property(lambda self: self._view_cells[0] * self._view_cells[1])
        elif kind in ("vector", "tape", "array"):
            members[name] = _in_place(name)
    slots = ("_view_cells", "_view_held", *(name for name, _ in fields if name not in members))
    return type("View", (), members | {"__slots__": slots})


def _view(field: Field, memory: np.ndarray, base: int, objects: dict[int, Any]) -> Any:
    kind, offset, detail, _ = field
    cells = memory[base + offset :]
    match kind:
        case "vector":
            return cells[:detail]
        case "wiring":
            return Wiring(detail, cells[: len(detail)])
        case "tape":
            return cells[int(cells[0]) :][: int(cells[1])]
        case "array":
            shape = cells[1 : 1 + detail[1]].astype(int)
            return cells[int(cells[0]) :].view(detail[0])[: shape.prod()].reshape(shape)
        case "object":
            return objects[base + offset]
        case "tuple":
            return tuple(_view(item, memory, base + offset, objects) for item in detail)
        case "record":
            record = _record_class(detail)()
            record._view_cells, record._view_held = cells, {}
            for name, item in detail:
                if item.kind in ("vector", "tape", "array"):
                    record._view_held[name] = _view(item, memory, base + offset, objects)
                elif name in record.__slots__:
                    setattr(record, name, _view(item, memory, base + offset, objects))
            return record
    return cells


def attach(layout: Layout, cells: np.ndarray) -> Any:
    """Fill `cells` with a new trial, and return the view of it."""
    cells[: len(layout.image)] = layout.image
    objects = {v.start: v.declared.make() for v in layout.variables if isinstance(v.declared, Object)}
    return _view(layout.root, cells, 0, objects)
