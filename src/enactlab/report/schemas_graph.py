"""A picture of a schema agent: its schemas, connections and support."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch
from matplotlib.path import Path

from enactlab.brains.schemas import SchemaAgent
from enactlab.report.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, literal, subplots

# Each kind's column and colour.
_KINDS = {
    "percept": (0, GREY), "drive": (1, PURPLE), "detector": (1, SKY), "reflex": (3, SKY),
    "predictor": (1, BLUE), "obstacle": (1, ORANGE), "goal": (2, GREEN), "dual": (3, RED), "motor": (4, GREY),
}  # fmt: skip
_HALF_WIDTH, _HALF_HEIGHT = 0.33, 0.36
_LINES: dict[str, dict[str, Any]] = {
    "connection": {"color": GREY, "linewidth": 0.8},
    "cause": {"color": BLUE, "linewidth": 0.5, "alpha": 0.35},
    "modulation": {"color": RED, "linewidth": 1.6, "linestyle": "--"},
    "support": {"color": GREEN, "linewidth": 0.9, "linestyle": ":"},
    "inhibition": {"color": PURPLE, "linewidth": 1.1, "linestyle": "-."},
}


def _wire(source: tuple[float, float], target: tuple[float, float]) -> Path:
    """A curve between the facing sides of two boxes, or a loop on the right if they share a column."""
    (x0, y0), (x1, y1) = source, target
    out, back = (-1 if x1 < x0 else 1), (-1 if x1 > x0 else 1)
    x0, x1 = x0 + out * _HALF_WIDTH, x1 + back * _HALF_WIDTH
    pull = max(0.15, 0.4 * abs(x1 - x0))
    points = [(x0, y0), (x0 + out * pull, y0), (x1 + back * pull, y1), (x1, y1)]
    return Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])


def graph_figure(agent: SchemaAgent, new_from: float = np.inf) -> Figure:
    """Percepts are on the left and motors on the right. Schemas built from trial `new_from` on stand out."""
    columns = [[schema for schema in agent.schemas if _KINDS[schema.kind][0] == k] for k in range(5)]
    height = max(map(len, columns))
    places = {
        schema.name: (float(k), -(row + 0.5) * height / len(column))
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
    for source, target, sort in wires:
        axes.add_patch(PathPatch(_wire(places[source], places[target]), fill=False, **_LINES[sort]))

    new = {schema.name for schema in agent.schemas if schema.origin and schema.origin.trial >= new_from}
    new |= {target for source, target, sort in wires if sort == "modulation" and source in new}
    for schema in agent.schemas:
        (x, y), colour = places[schema.name], _KINDS[schema.kind][1]
        axes.add_patch(
            FancyBboxPatch(
                (x - _HALF_WIDTH, y - _HALF_HEIGHT), 2 * _HALF_WIDTH, 2 * _HALF_HEIGHT,
                "round,pad=0,rounding_size=0.04", mutation_aspect=3.5,
                facecolor=0.8 + 0.2 * np.array(to_rgba(colour)), edgecolor=colour,
                linewidth=2.4 if schema.name in new else 0.7, zorder=2,
            )
        )  # fmt: skip
        label = "\n".join(textwrap.wrap(schema.name, 22, max_lines=2, placeholder="…"))
        axes.text(x, y, literal(label), ha="center", va="center", size=7, color=INK, zorder=3)

    words = {"cause": "efference copy"}
    kinds = {"drive": "drive", "reflex": "seed", "predictor": "predictive"} | {
        k: k for k in ("obstacle", "goal", "dual")
    }
    handles = [Patch(color=_KINDS[kind][1], alpha=0.5, label=word) for kind, word in kinds.items()]
    lines = [Line2D([], [], label=words.get(sort, sort), **style) for sort, style in _LINES.items()]
    figure.legend(handles=handles + lines, loc="outside lower center", ncols=6, frameon=False, fontsize=8)
    axes.set(xlim=(-0.4, 4.4), ylim=(-height, 0))
    axes.set_axis_off()
    return figure
