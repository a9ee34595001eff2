"""Figures of habit robots: the paper's figures 12 to 16, and what the network's transitions did."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from enactlab.analysis.stats import Estimate, mean_of, share_of
from enactlab.brains.asm import ASMNetwork, Unit
from enactlab.brains.asm.topology import links
from enactlab.engine import Result
from enactlab.report.page import Page
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, GREEN, GREY, INK, PURPLE, RED, literal, subplots
from enactlab.worlds.returning import FIRST_PATHS, LAST_PATHS, PATH_POINTS, SHAPE_COLOURS, SHAPES, Returning

Data = Mapping[str, np.ndarray]
WINDOW = 20
RECORDED = ("x", "object_x", "object_y", "sensors", "brain.motor", "brain.unit")
"""What `add_replay` and `add_nodes` need of the test descents."""
_MAX_DRAWN_UNITS, _MAX_METERS = 12, 8


def _rate(flags: np.ndarray) -> Estimate:
    """A share of (robot, descent) flags: its interval is over robots, or over descents for a single robot."""
    return mean_of(flags.mean(axis=1)) if len(flags) > 1 else share_of(flags)


def add_learning(page: Page, curves: Mapping[str, np.ndarray], last: int) -> None:
    """Figures 12 and 16. Each curve says whether (robot, descent) was a correct response."""
    robots, descents = next(iter(curves.values())).shape
    ends = {name: _rate(flags[:, -last:]) for name, flags in curves.items()}
    counted = f"last {min(last, descents)} descents"
    page.tiles(
        (name.replace("_", " ").capitalize(), f"{value:.3f}", f"{max(low, 0):.3f} to {min(high, 1):.3f}, {counted}")
        for name, (value, low, high, _) in ends.items()
    )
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
        ax.set(xlabel="Descents of the shape", xlim=(0, span), ylim=(0, 1.02))
        ax.set_title(f"{'The whole life' if span == descents else 'Early life'}, in windows of {window}", fontsize=10)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=(1, 2, 5, 10)))
    axes[0, 0].set_ylabel("Share of correct responses")
    axes[0, 0].legend(frameon=False, loc="lower right")
    over = f"{robots} robots" if robots > 1 else "descents"
    page.figure("learning", figure, f"Correct responses in the window that ends there, with 95% intervals over {over}.")


def agreement(data: Data, windows: int = 40) -> tuple[np.ndarray, np.ndarray]:
    """The shares of successful transitions and of correct responses, in equal stretches of one life."""
    at = np.unique(np.linspace(0, len(data["descents"]) - 1, windows + 1).astype(int))
    successes, failures, right, descents = (
        np.diff(data[k][at]) for k in ("successes", "failures", "correct", "descents")
    )
    return successes / np.maximum(successes + failures, 1), right / np.maximum(descents, 1)


def _correlation(stretches: Sequence[np.ndarray]) -> float:
    successful, right = np.hstack(stretches)
    return np.corrcoef(successful, right)[0, 1] if len(right) > 2 and successful.std() * right.std() else np.nan


def add_agreement(page: Page, lives: Sequence[Data]) -> None:
    stretches = [np.array(agreement(life)) for life in lives]
    if np.isnan(r := _correlation(stretches)):
        return
    figure, ax = subplots(size=(5.0, 3.4))
    ax.scatter(*np.hstack(stretches), s=12, color=BLUE, alpha=0.6 if len(lives) < 9 else 0.25, lw=0)
    ax.set(xlabel="Share of transitions that succeeded", ylabel="Share of correct responses")
    caption = f"What the robot keeps up, against what we ask of it. Each dot is a stretch of one life; r = {r:.2f}"
    # Most of the learning is in the first stretch, and that one far dot could make the correlation alone.
    if not np.isnan(later := _correlation([each[:, 1:] for each in stretches])):
        caption += f", or {later:.2f} without each life's first stretch"
    page.figure("transitions-and-responses", figure, f"{caption}.")


def add_replay(page: Page, tested: Result, units: Sequence[Unit], count: int = 6) -> None:
    """The first `count` test descents, with the motor and the active unit."""
    scenes = []
    for number in range(min(count, len(tested))):
        trial = tested.record.isel(trial=number, body=0, time=slice(1, None)).dropna("time")
        if not trial.sizes["time"]:  # it was over before the first sample
            continue
        shape, offset, caught = (tested[name][number] for name in ("shape", "offset", "caught"))
        title = f"{shape.capitalize()} at offset {offset:.0f}: {'caught' if caught else 'missed'}"
        scene = Scene(title, trial["time"].to_numpy())
        tested.world.picture(scene, trial)
        scene.meter("Motor", trial["brain.motor"].to_numpy()[:, 0])
        for k, unit in enumerate(units[:_MAX_METERS]):
            scene.meter(unit.name, trial["brain.unit"].to_numpy() == k, GREEN)
        scenes.append(scene)
    if scenes:
        page.replay(scenes, "The developed robot, frozen, on fresh descents. The green bar marks the active unit.")


def _draw_paths(ax: Any, world: Returning, paths: np.ndarray, colours: Any) -> None:
    heights = world.near_height * (1 - np.arange(PATH_POINTS) / PATH_POINTS)
    paths = paths.copy()
    paths[:, 1:][np.abs(np.diff(paths)) > world.arena / 2] = np.nan  # don't draw a line across the ring's seam
    lines = np.stack(np.broadcast_arrays(paths, heights), axis=-1)
    ax.add_collection(LineCollection(list(lines), colors=colours, linewidths=0.6, alpha=0.6), autolim=False)
    ax.set(xlim=(-world.arena / 2, world.arena / 2), ylim=(0, world.near_height))
    ax.locator_params(nbins=3, steps=(1, 5, 10))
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
    rows = len(world.shapes)
    figure, axes = subplots(rows, len(stages), size=(9.0, 0.6 + 1.9 * rows), sharex=True, sharey=True, squeeze=False)
    for row, shape in zip(axes, world.shapes, strict=True):
        kind = SHAPES.index(shape)
        for ax, stage in zip(row, stages, strict=True):
            right = caught[kind, numbers[stage]] == (shape == world.catch)
            _draw_paths(ax, world, paths[kind, stage], np.where(right, GREEN, PURPLE))
            ax.set_title(f"{shape.capitalize()}s {numbers[stage][0] + 1}–{numbers[stage][-1] + 1}", fontsize=9)
    _label(figure)
    page.figure("stages", figure, "Descents by stage of life. Green ones got the correct response, pink ones did not.")


def add_robots(page: Page, world: Returning, lives: Mapping[int, Data], shown: int = 40) -> None:
    """Figure 15."""
    page.heading("Early and late, robot by robot")
    bands, shown = -(-len(lives) // 4), min(shown, world.descents)
    columns = -(-len(lives) // bands)
    figure, axes = subplots(2 * bands, columns, size=(9.0, 0.6 + 3.4 * bands), sharex=True, sharey=True, squeeze=False)
    for ax in axes.flat:
        ax.set_visible(False)
    for number, (seed, data) in enumerate(lives.items()):
        for late, (word, part) in enumerate((("first", slice(shown)), ("last", slice(-shown, None)))):
            ax = axes[2 * (number // columns) + late, number % columns]
            for shape in world.shapes:
                _draw_paths(ax, world, data["paths"][SHAPES.index(shape), part], SHAPE_COLOURS[shape])
            ax.set_title(f"Seed {seed}, {word} {shown}", fontsize=9)
            ax.tick_params(labelbottom=bool(late))
            ax.set_visible(True)
    _label(figure)
    page.figure("robots", figure, "The first and last descents of each shape. Circles are blue, diamonds red.")


def add_nodes(page: Page, young: ASMNetwork, old: ASMNetwork, tested: Result) -> None:
    """Figure 13: the first unit's nodes on the principal components of their sensor readings."""
    name, motors = old.units[0].name, tested.world.motors
    early, late = young.nodes().get(name), old.nodes().get(name)
    if early is None or late is None or min(len(early.position), len(late.position)) < 3 or tested.world.sensors < 2:
        return
    variances, vectors = np.linalg.eigh(np.cov(np.vstack([early.position, late.position])[:, motors:].T))
    basis = vectors[:, ::-1][:, :2]
    basis = basis * np.where(basis.sum(axis=0) < 0, -1, 1)
    shares = variances[::-1][:2] / max(variances.sum(), 1e-12)

    figure, axes = subplots(1, 3, size=(9.0, 3.5), sharex=True, sharey=True)
    for ax, title, nodes in ((axes[0], "Early in life", early), (axes[1], "At the end", late)):
        points = nodes.position[:, motors:] @ basis
        for chosen, colour in ((nodes.reinforced, GREEN), (~nodes.reinforced, PURPLE)):
            ax.plot(*points[chosen].T, ".", color=colour, ms=2.5, mew=0, rasterized=True)
        ax.set_title(f"{title}\n{nodes.reinforced.mean():.1%} reinforced", fontsize=9)
    paths = tested.record["sensors"].to_numpy()[:, 1:, 0] @ basis
    colours = [SHAPE_COLOURS[shape] for shape in tested["shape"]]
    axes[2].add_collection(LineCollection(list(paths), colors=colours, linewidths=0.6, alpha=0.7), autolim=False)
    axes[2].update_datalim(paths[np.isfinite(paths).all(axis=2)])
    axes[2].set_title(f"{len(tested)} fresh descents\nat the end", fontsize=9)
    axes[0].locator_params(nbins=4)
    axes[1].set_xlabel(f"Component 1 ({shares[0]:.0%} of variance)")
    axes[0].set_ylabel(f"Component 2 ({shares[1]:.0%})")
    key = {"reinforced": GREEN, "inhibited": PURPLE} | {shape: SHAPE_COLOURS[shape] for shape in tested["shape"]}
    handles = [Line2D([], [], color=colour, lw=2, label=label) for label, colour in key.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(key), frameon=False, fontsize=9)
    caption = (
        f"The nodes of {name} by their sensor readings, with inhibited ones on top. The motor is left out. "
        "Early is after about 100 descents, if the life had that many."
    )
    page.figure("nodes", figure, caption)


def _draw_arrow(ax: Any, start: complex, end: complex, bend: float, colour: str, width: float) -> complex:
    """Returns the place for its label: short of the middle, where arrows tend to cross."""
    shape = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "shrinkA": 23, "shrinkB": 23}
    ax.annotate("", (end.real, end.imag), (start.real, start.imag), arrowprops=shape | {"color": colour, "lw": width})
    control, t = (start + end) / 2 - 1j * bend * (end - start), 0.4 if abs(end - start) < 1.5 else 0.27
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end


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

    def write(text: str, at: complex, colour: str, **box: Any) -> None:
        ax.text(at.real, at.imag, text, color=colour, ha="center", va="center", bbox=box | {"fc": "white"}, size=9)

    for k, place in enumerate(places):
        write(literal(names[k]), place, INK, boxstyle="circle,pad=0.5", ec=INK if k < len(units) else GREY)
    labels = []
    for (source, target, own), count in counts.items():
        colour, width = GREEN if own else RED, 0.6 + 3 * np.sqrt(count / max(counts.values()))
        if source == target:  # a unit may loop both by its own exit and by failing
            labels.append((f"↻ {count:,}", (1.42 if own else 1.28) * places[source], colour))
        else:
            at = _draw_arrow(ax, places[source], places[target], 0.12 if own else 0.3, colour, width)
            labels.append((f"{count:,}", at, colour))
    for label in labels:  # over all the arrows
        write(*label, boxstyle="round,pad=0.15", ec="none")
    ax.set(xlim=(-1.6, 1.6), ylim=(-1.45, 1.5), aspect="equal")
    ax.set_axis_off()
    caption = (
        "Transitions over the whole life. Green ones left by the unit's own exits; red ones are failures. "
        "↻ is a unit that began again."
    )
    page.figure("transition-graph", figure, caption)
