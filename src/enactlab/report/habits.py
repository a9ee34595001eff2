"""Figures of habit robots: the paper's figures 12 to 16, and what the network's transitions did."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from enactlab.analysis.stats import Estimate, mean_of, share_of
from enactlab.brains.asm import ASMNetwork, Unit
from enactlab.brains.asm.topology import links
from enactlab.engine import Result
from enactlab.report.page import Page
from enactlab.report.style import BLUE, GREEN, GREY, INK, PURPLE, RED, literal, subplots
from enactlab.worlds.returning import FIRST_PATHS, LAST_PATHS, PATH_POINTS, SHAPES, Returning

Data = Mapping[str, np.ndarray]
SHAPE_COLOURS = {"circle": BLUE, "diamond": RED}
WINDOW = 20
_MAX_DRAWN_UNITS = 12


def _rate(flags: np.ndarray) -> Estimate:
    """A share of (robot, descent) flags: its interval is over robots, or over descents for a single robot."""
    return mean_of(flags.mean(axis=1)) if len(flags) > 1 else share_of(flags)


def _key(axes: Any, entries: Mapping[str, str], **options: Any) -> None:
    axes.legend([Line2D([], [], color=c, lw=2) for c in entries.values()], entries, frameon=False, **options)


def add_learning(page: Page, curves: Mapping[str, np.ndarray], last: int) -> None:
    """Figures 12 and 16. Each curve says whether (robot, descent) was a correct response."""
    robots, descents = next(iter(curves.values())).shape
    ends = {name: _rate(flags[:, -last:]) for name, flags in curves.items()}
    page.tiles(
        (name.replace("_", " ").capitalize(), f"{end.value:.3f}",
         f"{max(end.low, 0):.3f} to {min(end.high, 1):.3f}, last {min(last, descents)} descents")
        for name, end in ends.items()
    )  # fmt: skip
    page.heading("Learning")
    spans = sorted({min(descents, 500), descents})
    figure, axes = subplots(1, len(spans), sharey=True, squeeze=False)
    for ax, span in zip(axes[0], spans, strict=True):
        window = min(span, WINDOW * max(1, span // 1000))
        stops = np.arange(window, span + 1, window)
        for name, flags in curves.items():
            value, low, high, _ = np.array([_rate(flags[:, stop - window : stop]) for stop in stops]).T
            colour = SHAPE_COLOURS[name.partition("s_")[0]]
            ax.plot(stops, value, ".-", color=colour, label=name.replace("_", " "), ms=3)
            ax.fill_between(stops, low.clip(0), high.clip(max=1), color=colour, alpha=0.2, lw=0)
        ax.set(xlabel="Descents of the shape", xlim=(0, span), ylim=(0, 1.02), title=f"Windows of {window}")
    axes[0, 0].set_ylabel("Share of correct responses")
    axes[0, 0].legend(frameon=False, loc="lower right")
    over = f"{robots} robots" if robots > 1 else "descents"
    page.figure(
        "learning",
        figure,
        f"Correct responses in the window that ends there, with 95% intervals over {over}.",
    )


def agreement(data: Data, windows: int = 40) -> tuple[np.ndarray, np.ndarray]:
    """The shares of successful transitions and of correct responses, in equal stretches of one life."""
    at = np.unique(np.linspace(0, len(data["descents"]) - 1, windows + 1).astype(int))
    successes, failures, right, descents = (
        np.diff(data[k][at]) for k in ("successes", "failures", "correct", "descents")
    )
    return successes / np.maximum(successes + failures, 1), right / np.maximum(descents, 1)


def add_agreement(page: Page, lives: Sequence[Data]) -> None:
    successful, right = np.hstack([agreement(life) for life in lives])
    if len(right) < 3 or not successful.std() * right.std():
        return
    figure, ax = subplots(size=(5.0, 3.4))
    ax.scatter(successful, right, s=9, color=BLUE, alpha=0.6 if len(lives) < 9 else 0.25, lw=0, rasterized=True)
    ax.set(xlabel="Share of transitions that succeeded", ylabel="Share of correct responses")
    page.figure(
        "transitions-and-responses", figure,
        "What the robot keeps up, against what we ask of it. Each dot is a stretch of one life; "
        f"r = {np.corrcoef(successful, right)[0, 1]:.2f}.",
    )  # fmt: skip


def _draw_paths(ax: Any, world: Returning, paths: np.ndarray, colours: Any) -> None:
    heights = world.near_height * (1 - np.arange(PATH_POINTS) / PATH_POINTS)
    paths = paths.copy()
    paths[:, 1:][np.abs(np.diff(paths)) > world.arena / 2] = np.nan  # don't draw a line across the ring's seam
    lines = np.stack(np.broadcast_arrays(paths, heights), axis=-1)
    ax.add_collection(LineCollection(list(lines), colors=colours, linewidths=0.6, alpha=0.6, rasterized=True))
    ax.set(xlim=(-world.arena / 2, world.arena / 2), ylim=(0, world.near_height))
    ax.tick_params(labelsize=8)


def _label(figure: Any) -> None:
    figure.supxlabel("Robot's position, from the object", fontsize=10)
    figure.supylabel("Object's height", fontsize=10)


def add_stages(page: Page, world: Returning, data: Data) -> None:
    """Figure 14."""
    paths, caught = data["paths"], data["caught"]
    logged, total = paths.shape[1], caught.shape[1]
    numbers = np.where(np.arange(logged) < FIRST_PATHS, 0, total - logged) + np.arange(logged)
    stages = [slice(first, first + LAST_PATHS) for first in range(0, logged, LAST_PATHS)]
    figure, axes = subplots(
        len(world.shapes),
        len(stages),
        size=(9.0, 0.6 + 1.9 * len(world.shapes)),
        sharex=True,
        sharey=True,
        squeeze=False,
    )
    for row, shape in zip(axes, world.shapes, strict=True):
        kind = SHAPES.index(shape)
        for ax, stage in zip(row, stages, strict=True):
            right = caught[kind, numbers[stage]] == (shape == world.catch)
            _draw_paths(ax, world, paths[kind, stage], np.where(right, BLUE, RED))
            ax.set_title(f"{shape.capitalize()}s {numbers[stage][0] + 1}–{numbers[stage][-1] + 1}", fontsize=9)
    _label(figure)
    page.figure("stages", figure, "Descents by stage of life. Blue ones got the correct response, red ones did not.")


def add_robots(page: Page, world: Returning, lives: Mapping[int, Data], shown: int = 40) -> None:
    """Figure 15."""
    page.heading("Early and late, robot by robot")
    columns, shown = min(4, len(lives)), min(shown, world.descents)
    bands = -(-len(lives) // columns)
    figure, axes = subplots(2 * bands, columns, size=(9.0, 0.6 + 3.4 * bands), sharex=True, sharey=True, squeeze=False)
    for ax in axes.flat:
        ax.set_visible(False)
    for number, (seed, data) in enumerate(lives.items()):
        for late, (word, part) in enumerate((("first", slice(shown)), ("last", slice(-shown, None)))):
            ax = axes[2 * (number // columns) + late, number % columns]
            for shape in world.shapes:
                _draw_paths(ax, world, data["paths"][SHAPES.index(shape), part], SHAPE_COLOURS[shape])
            ax.set_title(f"Seed {seed}, {word} {shown}", fontsize=9)
            ax.set_visible(True)
    _label(figure)
    page.figure("robots", figure, "The first and last descents of each shape. Circles are blue, diamonds red.")


def add_nodes(page: Page, young: ASMNetwork, old: ASMNetwork, tested: Result) -> None:
    """Figure 13: the first unit's nodes on the principal components of their sensor readings."""
    name, motors = old.units[0].name, tested.world.motors
    stages = {"After about 100 descents": young.nodes().get(name), "At the end": old.nodes().get(name)}
    if any(nodes is None or len(nodes.position) < 3 for nodes in stages.values()) or tested.world.sensors < 2:
        return
    readings = np.vstack([nodes.position[:, motors:] for nodes in stages.values() if nodes])
    variances, vectors = np.linalg.eigh(np.cov(readings.T))
    basis = vectors[:, :-3:-1] * np.where(vectors[:, :-3:-1].sum(axis=0) < 0, -1, 1)
    figure, axes = subplots(1, 3, size=(9.0, 3.3), sharex=True, sharey=True)
    for ax, (title, nodes) in zip(axes, stages.items(), strict=False):
        assert nodes is not None
        colours = np.where(nodes.reinforced, GREEN, PURPLE)
        ax.scatter(*(nodes.position[:, motors:] @ basis).T, s=2, c=colours, lw=0, rasterized=True)
        ax.set_title(f"{title}\n{nodes.reinforced.mean():.0%} reinforced", fontsize=9)
    _key(axes[0], {"reinforced": GREEN, "inhibited": PURPLE}, fontsize=8)
    for shape, sensors in zip(tested["shape"], tested.record["sensors"].to_numpy()[:, 1:, 0], strict=True):
        axes[2].plot(*(sensors @ basis).T, color=SHAPE_COLOURS[shape], lw=0.6, alpha=0.7)
    axes[2].set_title("Ten descents of each shape\nat the end", fontsize=9)
    _key(axes[2], {shape: SHAPE_COLOURS[shape] for shape in np.unique(tested["shape"])}, fontsize=8)
    shares = variances[:-3:-1] / max(variances.sum(), 1e-12)
    axes[1].set_xlabel(f"Component 1 ({shares[0]:.0%} of variance)")
    axes[0].set_ylabel(f"Component 2 ({shares[1]:.0%})")
    page.figure("nodes", figure, f"The nodes of {name}, by their sensor readings. The motor is left out.")


def add_graph(page: Page, units: Sequence[Unit], transitions: np.ndarray) -> None:
    """Which unit followed which, and how often."""
    every, names = list(links(units)), [*(unit.name for unit in units), "random\nmoves"]
    counts: Counter[tuple[int, int, bool]] = Counter()
    for unit, link in np.argwhere(transitions).tolist():
        target, own = (every[link].target, every[link].source == unit) if link < len(every) else (len(units), False)
        counts[unit, target, own] += int(transitions[unit, link])
    if len(units) > _MAX_DRAWN_UNITS:
        rows = [
            {"from": names[a], "to": names[b], "success": own, "count": n} for (a, b, own), n in counts.most_common(40)
        ]
        page.table(rows, "The commonest transitions.")
        return
    shown = len(units) + any(target == len(units) for _, target, _ in counts)
    places = np.exp(1j * (np.pi / 2 - 2 * np.pi * np.arange(shown) / shown))
    figure, ax = subplots(size=(6.0, 5.0))
    for name, place in zip(names, places, strict=False):
        box = {"boxstyle": "circle,pad=0.5", "fc": "white", "ec": INK if name in names[:-1] else GREY}
        ax.text(place.real, place.imag, literal(name), ha="center", va="center", bbox=box, fontsize=9, zorder=4)
    for (source, target, own), count in counts.items():
        a, b, bend, colour = places[source], places[target], 0.12 if own else 0.3, GREEN if own else RED
        middle, text = (
            (1.28 * a, f"↻ {count:,}") if source == target else ((a + b) / 2 - 0.5j * bend * (b - a), f"{count:,}")
        )
        if source != target:
            arrow = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "shrinkA": 23, "shrinkB": 23}
            style = {"color": colour, "lw": 0.6 + 3 * np.sqrt(count / max(counts.values()))}
            ax.annotate("", (b.real, b.imag), (a.real, a.imag), arrowprops=arrow | style)
        label = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
        ax.text(
            middle.real,
            middle.imag,
            text,
            color=colour,
            ha="center",
            va="center",
            bbox=label,
            fontsize=9,
            zorder=5,
        )
    ax.set(xlim=(-1.5, 1.5), ylim=(-1.35, 1.4), aspect="equal")
    ax.set_axis_off()
    page.figure(
        "transition-graph", figure,
        "Transitions over the whole life. Green ones left by the unit's own exits; red ones are failures. "
        "↻ is a unit that failed and began again.",
    )  # fmt: skip
