"""The report on a recording: tracks by body, matrices and the sensorimotor graph."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from enactlab.analysis.motion import Motion
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.formats.output import check_folder
from enactlab.report.page import Page
from enactlab.report.replay import Scene
from enactlab.report.style import COLOURS, GREY, INK, literal, subplots

MOST_LABELS = 30
MOST_BODIES_NAMED = 20
MOST_POSITIONS = 100_000
"""How many are drawn in the figure of tracks. More would hide all but the last body, and take seconds."""
REPLAY_FRAMES = 1500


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
        x, y = place[name]
        across = "left" if x > 0.1 else "right" if x < -0.1 else "center"
        up = "center" if across != "center" else "bottom" if y > 0 else "top"
        axes.text(1.13 * x, 1.13 * y, literal(name[-26:]), ha=across, va=up, fontsize=8)
    axes.set(xlim=(-1.6, 1.6), ylim=(-1.3, 1.3), aspect="equal")
    axes.set_axis_off()


def _colours(motion: Motion) -> dict[str, str]:
    """Each point's colour, with the points sorted by body."""
    more = colormaps["tab20b"](np.arange(20) * 7 % 20)  # in an order that keeps like hues apart
    palette = cycle([*COLOURS, *map(to_hex, more)])
    shades = [GREY if body[0] in motion.still and len(motion.bodies) > 1 else next(palette) for body in motion.bodies]
    return {name: shade for body, shade in zip(motion.order, shades, strict=True) for name in body}


def _views(motion: Motion) -> list[tuple[int, int]]:
    return [(0, 1)] if motion.scene.position.shape[2] == 2 else [(0, 1), (0, 2), (1, 2)]


def _first_frames(motion: Motion, count: int) -> slice:
    """`count` frames, from the first in which any point is seen."""
    start = int(np.isnan(motion.scene.position[..., 0]).all(axis=1).argmin())
    return slice(start, start + count)


def _opening(motion: Motion) -> np.ndarray:
    """The start of the tracks, with NaN at each hole in the clock, so that no line joins two trials."""
    scene, frames = motion.scene, _first_frames(motion, MOST_POSITIONS // len(motion.points))
    holes = np.flatnonzero(np.diff(scene.times[frames]) > 100 * scene.step) + 1
    return np.insert(scene.position[frames], holes, np.nan, axis=0)


def _tracks(motion: Motion, colours: dict[str, str]) -> Figure:
    views, shades = _views(motion), list(colours.values())
    figure, panels = subplots(1, len(views), size=(8.5, 4.6) if len(views) == 1 else (10, 3.4), squeeze=False)
    sample = _opening(motion)[:, [motion.points.index(name) for name in colours]]
    last_seen = len(sample) - 1 - np.isnan(sample[::-1, :, 0]).argmin(axis=0)
    last = sample[last_seen, range(len(colours))]
    passive = np.isin(list(colours), motion.passive)
    for axes, view in zip(panels[0], views, strict=True):
        lines = LineCollection(list(sample[..., view].swapaxes(0, 1)), colors=shades, linewidths=0.6)
        axes.add_collection(lines).set(alpha=0.7, rasterized=sample.size > 20_000)
        rims = np.where(passive, INK, "none").tolist()
        axes.scatter(*last[:, view].T, np.where(passive, 60, 14), shades, edgecolors=rims, zorder=3)
        axes.set(xlabel="xyz"[view[0]], ylabel="xyz"[view[1]])
        axes.set_aspect("equal", "datalim")
    for number, body in enumerate(motion.bodies[:MOST_BODIES_NAMED]):
        name = f": {literal(body[0][-14:])}" if len(body) == 1 else ""
        panels[0, 0].plot([], [], "o", color=colours[body[0]], label=f"body {number}{name}")
    title = f"first {MOST_BODIES_NAMED}" if len(motion.bodies) > MOST_BODIES_NAMED else None
    figure.legend(loc="outside right upper", frameon=False, fontsize=8, title=title, labelspacing=0.2)
    return figure


def _replay(motion: Motion, colours: dict[str, str], view: tuple[int, int]) -> Scene:
    frames = np.arange(len(motion.scene.times))[_first_frames(motion, REPLAY_FRAMES)]
    frames = frames[:: -(-len(frames) * max(len(colours), 40) // 12_000)]  # at most 300, and fewer for many points
    times, position = motion.scene.times[frames], motion.scene.position[frames][..., view]
    low, high = np.fmin.reduce(position, axis=(0, 1)), np.fmax.reduce(position, axis=(0, 1))
    size = np.nan_to_num(np.max((high - low) / (1.7, 1))) or 1.0
    track = dict(zip(motion.points, ((position - (low + high) / 2) / size).transpose(1, 2, 0), strict=True))
    scene = Scene(f"{'xyz'[view[0]]} across, {'xyz'[view[1]]} up", times, (-0.9, 0.9, -0.55, 0.55))
    for a, b in motion.links:
        scene.path([tuple(track[a]), tuple(track[b])], colours[a], width=1.0)
    for name, shade in colours.items():
        scene.circle(track[name][0], track[name][1], 0.016 if name in motion.passive else 0.008, shade)
    return scene


def _matrices(motion: Motion) -> Figure:
    names, sizes = [name for body in motion.order for name in body], np.array([len(body) for body in motion.order])
    index = [motion.points.index(name) for name in names]
    among, body_of = np.ix_(index, index), np.repeat(range(len(sizes)), sizes)
    between = motion.push[among] * (body_of[:, None] != body_of)
    figure, panels = subplots(1, 3, size=(12, 3.8))
    heat_map(panels[0], motion.distance_variation[among], names, names, "Variation of distance", top=1)
    heat_map(panels[1], motion.velocity_correlation[among], names, names, "Velocity correlation", signed=True, top=1)
    heat_map(panels[2], between / (between.max() or 1), names, names, "Push between bodies, row on column")
    if len(names) > MOST_LABELS and len(sizes) <= MOST_BODIES_NAMED:  # too many points to name: name the bodies
        middles = np.cumsum(sizes) - (sizes + 1) / 2
        for axes in panels:
            axes.set_yticks(middles, [f"body {k}" for k in range(len(sizes))], fontsize=8)
    return figure


def _evidence(motion: Motion) -> list[dict[str, object]]:
    return [
        {"body": k, "points, proximal first": ", ".join(body)} | {key: f"{value:z.3f}" for key, value in found.items()}
        for k, (body, found) in enumerate(zip(motion.order, motion.evidence, strict=True))
    ]


def write_motion_report(motion: Motion, folder: str | Path, source: str = "") -> Path:
    """Write `motion.json`, `report.html` and its figures into `folder`, and return the report's path."""
    check_folder(folder, "motion.json")
    write_atomic(Path(folder, "motion.json"), to_json(motion.as_dict()))
    page, colours = Page("Who moves whom", source), _colours(motion)
    tiles = [
        ("Points", len(motion.points), f"over {len(motion.scene.times):,} frames"),
        ("Bodies", len(motion.bodies), "of points that keep their distances"),
        ("Passive points", len(motion.passive), "that speed up only when pushed"),
    ]
    page.tiles(tiles)
    page.note("Findings", " ".join(motion.findings()))
    if motion.notes:
        page.note("About the recording", " ".join(motion.notes), warning=True)

    page.heading("Bodies")
    drawn = MOST_POSITIONS // len(motion.points)
    part = f", over the first {drawn:,} frames" if drawn < len(motion.scene.times) else ""
    caption = f"Tracks by body{part}. Dots are last positions; passive points are ringed, and still ones grey."
    page.figure("tracks", _tracks(motion, colours), caption)
    replays = [_replay(motion, colours, view) for view in _views(motion)]
    page.replay(replays, f"Up to the first {REPLAY_FRAMES:,} frames, with each body's skeleton.")
    caption = (
        "net_push is inflow less outflow, as a share of all pushing. from_behind is 1 for a body that always "
        "speeds up straight away from an approaching neighbour, and p_value is the chance of neighbours so near "
        "and well aimed."
    )
    if "control" in motion.evidence[0]:
        caption += " control is the share of velocity that the commands explain."
    page.table(_evidence(motion), caption)

    page.heading("Matrices")
    page.figure(
        "matrices",
        _matrices(motion),
        "Points are sorted by body, and grey is unknown. Variation is 0 for a rigid link and 1 for unrelated points. "
        "Push is a share of the strongest, however weak that is: the graph keeps only what passes the test.",
    )

    page.heading("Sensorimotor graph")
    figure, axes = subplots(size=(8, 5 if motion.graph else 3.5))
    draw_graph(axes, list(colours), list(colours.values()), motion.links, motion.graph)
    caption = "Grey lines are links within a body. Arrows are net pushes on a body that is being moved"
    page.figure("graph", figure, caption + ("." if motion.graph else ": there are none."))
    return page.write(folder)
