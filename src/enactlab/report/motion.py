"""The report on a recording: tracks by body, matrices and the sensorimotor graph."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from enactlab.analysis.motion import Motion
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.formats.output import check_folder
from enactlab.report.page import Page
from enactlab.report.replay import Scene
from enactlab.report.style import COLOURS, GREY, INK, literal, subplots

MOST_LABELS = 30


def heat_map(
    axes: Any, matrix: np.ndarray, rows: Sequence[str], columns: Sequence[str], title: str, *,
    signed: bool = False, top: float | None = None,
) -> None:  # fmt: skip
    """A matrix with its colour bar, and its labels if they fit. What is unknown is grey."""
    top = top or float(np.nan_to_num(np.abs(matrix)).max()) or 1.0
    colours = colormaps["RdBu_r" if signed else "Blues"].with_extremes(bad="#C8CCD2")
    image = axes.imshow(matrix, cmap=colours, vmin=-top * signed, vmax=top, interpolation="none")
    for axis, labels in ((axes.yaxis, rows), (axes.xaxis, columns)):
        shown = [literal(label[-18:]) for label in labels] if len(labels) <= MOST_LABELS else []
        axis.set_ticks(range(len(shown)), shown, fontsize=8 if len(labels) < 12 else 5.5)
    axes.tick_params("x", rotation=90)
    axes.set_title(title, fontsize=10)
    axes.figure.colorbar(image, ax=axes, shrink=0.7).ax.tick_params(labelsize=8)


def draw_graph(
    axes: Any, names: Sequence[str], colours: Sequence[str], links: Sequence[tuple[str, str]],
    arrows: Sequence[tuple[str, str, float]],
) -> None:  # fmt: skip
    """Points round a circle, with plain `links` and `arrows` whose widths are shares of the strongest."""
    angles = np.pi / 2 + 2 * np.pi * np.arange(len(names)) / len(names)
    place = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    axes.add_collection(LineCollection([(place[a], place[b]) for a, b in links], colors=GREY, linewidths=1.5))
    axes.scatter(np.cos(angles), np.sin(angles), min(120, 2500 / len(names)), colours, zorder=3)
    for source, target, weight in arrows[:100]:
        style = {"arrowstyle": "-|>", "color": INK, "lw": 0.5 + 2.5 * weight, "shrinkA": 7, "shrinkB": 8}
        axes.annotate("", place[target], place[source], arrowprops=style | {"connectionstyle": "arc3,rad=0.15"})
    for name in names if len(names) <= MOST_LABELS else {name for arrow in arrows[:15] for name in arrow[:2]}:
        side = "left" if place[name][0] > 0.1 else "right" if place[name][0] < -0.1 else "center"
        axes.text(*place[name] * 1.13, literal(name[-26:]), ha=side, va="center", fontsize=8)
    axes.set(xlim=(-1.6, 1.6), ylim=(-1.25, 1.25), aspect="equal")
    axes.set_axis_off()


def _colours(motion: Motion) -> dict[str, str]:
    palette = iter(
        [
            *COLOURS,
            *(
                "#{:02x}{:02x}{:02x}".format(*rgb[:3])
                for rgb in colormaps["tab20b"](np.arange(20) * 7 % 20, bytes=True)
            ),
        ]
        * 40
    )
    shades = [GREY if body[0] in motion.still and len(motion.bodies) > 1 else next(palette) for body in motion.bodies]
    return {name: shade for body, shade in zip(motion.order, shades, strict=True) for name in body}


def _tracks(motion: Motion, colours: dict[str, str]) -> Figure:
    position = motion.scene.position
    views = [(0, 1)] if position.shape[2] == 2 else [(0, 1), (0, 2), (1, 2)]
    figure, panels = subplots(1, len(views), size=(8.5, 4.6), squeeze=False)
    index = [motion.points.index(name) for name in colours]
    sample = position[:: -(-len(position) * len(index) // 200_000), index]
    last = sample[len(sample) - 1 - np.isnan(sample[::-1, :, 0]).argmin(axis=0), range(len(index))]
    for axes, view in zip(panels[0], views, strict=True):
        lines = LineCollection(list(sample[..., view].swapaxes(0, 1)), colors=list(colours.values()), linewidths=0.6)
        axes.add_collection(lines).set(alpha=0.7, rasterized=sample.size > 20_000)
        rims = [INK if name in motion.passive else "none" for name in colours]
        axes.scatter(
            *last[:, view].T,
            [60 if rim == INK else 14 for rim in rims],
            list(colours.values()),
            edgecolors=rims,
            zorder=3,
        )
        axes.set(xlabel="xyz"[view[0]], ylabel="xyz"[view[1]])
        axes.set_aspect("equal", "datalim")
    for number, body in enumerate(motion.bodies[:12]):
        panels[0, 0].plot([], [], "o", color=colours[body[0]], label=f"body {number}")
    figure.legend(loc="outside right upper", frameon=False, fontsize=8)
    return figure


def _replay(motion: Motion, colours: dict[str, str]) -> Scene:
    count = min(len(motion.scene.times), 1500)
    frames = np.arange(0, count, -(-count * max(len(colours), 40) // 12_000))
    position = motion.scene.position[frames, :, :2]
    low, high = np.fmin.reduce(position, axis=(0, 1)), np.fmax.reduce(position, axis=(0, 1))
    size = np.nan_to_num(np.max(high - low)) or 1.0
    track = dict(zip(motion.points, ((position - (low + high) / 2) / size).transpose(1, 2, 0), strict=True))
    scene = Scene("The recording, seen along z", motion.scene.times[frames], (-0.9, 0.9, -0.55, 0.55))
    for a, b in motion.links:
        scene.path([tuple(track[a]), tuple(track[b])], colours[a], width=1.0)
    for name, shade in colours.items():
        scene.circle(track[name][0], track[name][1], 0.016 if name in motion.passive else 0.008, shade)
    return scene


def write_motion_report(motion: Motion, folder: str | Path, source: str = "") -> Path:
    """Write `motion.json`, `report.html` and its figures into `folder`, and return the report's path."""
    check_folder(folder, "motion.json")
    write_atomic(Path(folder, "motion.json"), to_json(motion.as_dict()))
    page, colours = Page("Who moves whom", source), _colours(motion)
    page.tiles([
        ("Points", len(motion.points), f"over {len(motion.scene.times):,} frames"),
        ("Bodies", len(motion.bodies), "points that keep their distances"),
        ("Passive points", len(motion.passive), "that speed up only when pushed"),
    ])  # fmt: skip
    page.note("Findings", " ".join(motion.findings()))
    for note in motion.notes:
        page.note("About the recording", note, warning=True)
    page.heading("Bodies")
    page.figure(
        "tracks",
        _tracks(motion, colours),
        "Tracks by body. Dots are last positions; passive points are ringed, and still ones grey.",
    )
    page.replay([_replay(motion, colours)], "Up to the first 1,500 frames, with each body's skeleton.")
    page.table(
        (
            {"body": k, "points, proximal first": ", ".join(body)} | evidence
            for k, (body, evidence) in enumerate(zip(motion.order, motion.evidence, strict=True))
        ),
        "net_push is inflow less outflow, as a share of all pushing. from_behind is 1 for a body that always "
        "speeds up straight away from an approaching neighbour.",
    )
    page.heading("Matrices")
    names = list(colours)
    among = np.ix_(*[[motion.points.index(name) for name in names]] * 2)
    body_of = np.repeat(range(len(motion.bodies)), [len(body) for body in motion.bodies])
    between = motion.push[among] * (body_of[:, None] != body_of)
    figure, panels = subplots(1, 3, size=(12, 4.2))
    heat_map(panels[0], motion.distance_variation[among], names, names, "Variation of distance", top=1)
    heat_map(
        panels[1],
        motion.velocity_correlation[among],
        names,
        names,
        "Velocity correlation",
        signed=True,
        top=1,
    )
    heat_map(panels[2], between / (between.max() or 1), names, names, "Push between bodies, row on column")
    page.figure(
        "matrices",
        figure,
        "Points are sorted by body. Variation is 0 for a rigid link and 1 for unrelated points.",
    )
    page.heading("Sensorimotor graph")
    figure, axes = subplots(size=(8, 5))
    draw_graph(axes, names, list(colours.values()), motion.links, motion.graph)
    page.figure(
        "graph",
        figure,
        "Grey lines are links within a body. Arrows are net pushes on a body that is being moved"
        + ("." if motion.graph else ": there are none."),
    )
    return page.write(folder)
