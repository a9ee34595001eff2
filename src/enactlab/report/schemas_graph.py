"""A picture of a schema agent: its schemas, connections and support."""

import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch
from matplotlib.path import Path

from enactlab.brains.schemas import SchemaAgent
from enactlab.report.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, literal, subplots

Place = tuple[int, float]
"""A column and a height."""
# Each kind's column and colour.
_KINDS = {
    "percept": (0, GREY), "drive": (1, PURPLE), "detector": (1, SKY), "reflex": (3, SKY),
    "predictor": (1, BLUE), "obstacle": (1, ORANGE), "goal": (2, GREEN), "dual": (3, RED), "motor": (4, GREY),
}  # fmt: skip
_HALF_WIDTH, _HALF_HEIGHT = 0.33, 0.33
_PULL = 0.15  # how far a wire runs level before it bends
_LINES: dict[str, dict[str, Any]] = {
    "connection": {"color": GREY, "linewidth": 0.8},
    "cause": {"color": BLUE, "linewidth": 0.5, "alpha": 0.35},
    "modulation": {"color": RED, "linewidth": 1.6, "linestyle": "--"},
    "support": {"color": GREEN, "linewidth": 0.9, "linestyle": ":"},
    "inhibition": {"color": PURPLE, "linewidth": 1.1, "linestyle": "-."},
}


def _lane(y: float, boxes: int, height: float) -> float:
    """Where a wire at `y` passes a column: between two of its boxes, and in order with the other wires."""
    if not boxes:
        return y
    pitch = height / boxes
    middle = round(y / pitch) * pitch
    return middle + (y - middle) * 0.8 * (1 - 2 * _HALF_HEIGHT / pitch)


def _wire(source: Place, target: Place, boxes: Sequence[int]) -> Path:
    """A curve between the facing sides of two boxes, or a loop on the right if they share a column.

    It goes round the `boxes` of each column on its way, so that it doesn't seem to start or end at one.
    """
    (x0, y0), (x1, y1) = source, target
    out, back = (-1 if x1 < x0 else 1), (-1 if x1 > x0 else 1)
    stops = [(x0 + out * _HALF_WIDTH, y0)]
    for x in range(x0 + out, x1, out):
        y = _lane(y0 + (y1 - y0) * (x - x0) / (x1 - x0), boxes[x], max(boxes))
        stops += [(x - out * _HALF_WIDTH, y), (x + out * _HALF_WIDTH, y)]
    stops.append((x1 + back * _HALF_WIDTH, y1))
    points = stops[:1]
    for (xa, ya), (xb, yb) in pairwise(stops):
        points += [(xa + out * _PULL, ya), (xb + back * _PULL, yb), (xb, yb)]
    return Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])


def _paint(kind: str) -> dict[str, Any]:
    colour = _KINDS[kind][1]
    tint = 0.0 if colour == SKY else 0.2  # tinted, it would look like a predictor
    return {"facecolor": 1 - tint + tint * np.array(to_rgba(colour)), "edgecolor": colour}


def graph_figure(agent: SchemaAgent, new_from: float = np.inf) -> Figure:
    """Percepts are on the left and motors on the right. Schemas built from trial `new_from` on stand out."""
    columns = [[schema for schema in agent.schemas if _KINDS[schema.kind][0] == k] for k in range(5)]
    height = max(map(len, columns))
    places = {
        schema.name: (k, -(row + 0.5) * height / len(column))
        for k, column in enumerate(columns)
        for row, schema in enumerate(column)
    }
    figure, axes = subplots(size=(8.6, min(0.9 + 0.46 * height, 40)))
    wires = [
        (source, target, port if port in _LINES else "connection")
        for target, ports in agent.connections.items()
        for port, sources in ports.items()
        for source in dict.fromkeys(sources)
    ] + [
        (source, target, "support" if weight > 0 else "inhibition")
        for target, weights in agent.support.items()
        for source, weight in weights.items()
    ]
    boxes = [len(column) for column in columns]
    for source, target, sort in wires:  # `add_patch` would work out each curve's extent, slowly
        curve = _wire(places[source], places[target], boxes)
        axes.add_artist(PathPatch(curve, fill=False, in_layout=False, **_LINES[sort]))

    new = {schema.name for schema in agent.schemas if schema.origin and schema.origin.trial >= new_from}
    new |= {target for source, target, sort in wires if sort == "modulation" and source in new}
    for schema in agent.schemas:
        x, y = places[schema.name]
        corner, shape = (x - _HALF_WIDTH, y - _HALF_HEIGHT), "round,pad=0,rounding_size=0.04"
        box = FancyBboxPatch(corner, 2 * _HALF_WIDTH, 2 * _HALF_HEIGHT, shape, mutation_aspect=3.5)
        box.set(linewidth=2.4 if schema.name in new else 0.7, zorder=2, in_layout=False, **_paint(schema.kind))
        axes.add_artist(box)
        label = "\n".join(textwrap.wrap(schema.name, 22, max_lines=2, placeholder="…"))
        axes.text(x, y, literal(label), ha="center", va="center", size=7, color=INK, zorder=3, in_layout=False)

    words = {"cause": "efference copy", "reflex": "reflex or detector"}
    kinds = ("drive", "reflex", "predictor", "obstacle", "goal", "dual")
    handles = [Patch(label=words.get(kind, kind), **_paint(kind)) for kind in kinds]
    lines = [Line2D([], [], label=words.get(sort, sort), **style) for sort, style in _LINES.items()]
    figure.legend(handles=handles + lines, loc="outside lower center", ncols=6, frameon=False, fontsize=8)
    axes.set(xlim=(-0.4, 4.4), ylim=(-height - 0.3, 0.3))
    axes.set_axis_off()
    return figure
