"""Figures of a schema agent's learning: recovery, causes and predictions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from enactlab.analysis.stats import share_of
from enactlab.brains.schemas import SchemaAgent
from enactlab.report.style import BLUE, GREY, INK, ORANGE, RED, literal, subplots

Trace = Mapping[str, np.ndarray]
_MOST_POINTS = 200


def recovery_figure(scores: np.ndarray, babbling: int, change: int) -> Figure:
    """`scores` is (seed, trial). A long life is shown in blocks of trials."""
    figure, axes = subplots(size=(8, 2.8))
    block = -(-scores.shape[1] // _MOST_POINTS)
    trials = np.arange(0, scores.shape[1], block)
    share, low, high, _ = np.array([share_of(scores[:, k : k + block]) for k in trials]).T
    if len(scores) > 1:
        axes.fill_between(trials, low, high, color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(trials, share, ".-", color=BLUE)
    if babbling:
        axes.axvspan(-0.5, babbling - 0.5, color=GREY, alpha=0.15, linewidth=0)
        axes.text(-0.5, 1.06, "babbling", color=GREY)
    axes.axvline(change - 0.5, color=RED, linestyle="--", linewidth=1)
    axes.text(change - 0.5, 1.06, " the change", color=RED)
    axes.set(xlabel="trial", ylabel="success", ylim=(-0.04, 1.04))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=(1, 2, 5, 10)))
    return figure


def _draw_evidence(
    axes: Any, evidence: np.ndarray, motors: Sequence[str], dots: Iterable[tuple[int, int, int]], paper: bool
) -> Any:
    """`evidence` is (row, motor, delay − 1). Each of `dots` is a row, a motor and a delay."""
    rows, _, delays = evidence.shape
    norm = SymLogNorm(0.05, vmin=-1, vmax=1) if paper else Normalize(-1, 1)
    colours = colormaps["RdBu_r"].with_extremes(bad="#D8DADE")
    image = axes.imshow(evidence.reshape(rows, -1), cmap=colours, norm=norm, aspect="auto", interpolation="none")
    places = np.array([(motor * delays + delay - 1, row) for row, motor, delay in dots]).reshape(-1, 2)
    axes.plot(*places.T, "o", color="white", mec=INK, markersize=4)
    axes.vlines(np.arange(1, len(motors)) * delays - 0.5, -0.5, rows - 0.5, color=INK, linewidth=0.6)
    axes.set_xticks((np.arange(len(motors)) + 0.5) * delays - 0.5, map(literal, motors), size=8)
    axes.tick_params(length=0)
    axes.tick_params("x", pad=12)
    for column in range(len(motors) * delays):  # as text, which is drawn much faster than ticks
        axes.text(column, rows - 0.4, column % delays + 1, size=6, ha="center", va="top", in_layout=False)
    axes.set_xlabel("delay and motor", size=9)
    return image


def _add_scale(figure: Figure, image: Any, paper: bool) -> None:
    label = "reliability r" if paper else "partial correlation"
    ticks = (-1, -0.1, 0, 0.1, 1) if paper else (-1, -0.5, 0, 0.5, 1)
    extend = "min" if paper else "neither"  # r has no lower bound
    figure.colorbar(image, ax=figure.axes, label=label, ticks=ticks, format="%g", extend=extend).minorticks_off()


def causes_figure(panels: Mapping[str, tuple[np.ndarray, SchemaAgent]]) -> Figure:
    """One matrix for each panel's evidence (percept, motor, delay), with its agent's relations marked."""
    evidence, agent = next(iter(panels.values()))
    paper = agent.learner.rule == "paper"
    figure, grid = subplots(1, len(panels), size=(8, 1.1 + 0.24 * len(evidence)), squeeze=False, sharey=True)
    for axes, (title, (evidence, agent)) in zip(grid.flat, panels.items(), strict=True):
        graph = agent.graph()
        dots = [(graph.percepts.index(r.effect), graph.motors.index(r.cause), r.delay) for r in agent.relations]
        image = _draw_evidence(axes, evidence, graph.motors, dots, paper)
        axes.set_yticks(range(len(evidence)), map(literal, graph.percepts), size=8)
        axes.set_title(title, size=10)
    _add_scale(figure, image, paper)
    return figure


def effects_figure(
    effects: Mapping[str, tuple[np.ndarray, set[tuple[str, str, int]]]], agent: SchemaAgent, paper: bool
) -> Figure:
    """One matrix with a band for each kind of effect: its evidence, with its true relations marked."""
    graph = agent.graph()
    rows = [(effect, percept) for effect in effects for percept in graph.percepts]
    dots = [
        (rows.index((effect, percept)), graph.motors.index(motor), delay)
        for effect, (evidence, truth) in effects.items()
        for motor, percept, delay in sorted(truth)
        if percept in graph.percepts and motor in graph.motors and delay <= evidence.shape[2]
    ]
    figure, axes = subplots(size=(7, 0.8 + 0.24 * len(rows)))
    image = _draw_evidence(axes, np.vstack([evidence for evidence, _ in effects.values()]), graph.motors, dots, paper)
    for band in range(1, len(effects)):
        axes.axhline(band * len(graph.percepts) - 0.5, color="white", linewidth=2.5)
    axes.set_yticks(range(len(rows)), [literal(f"{effect}: percept {percept}") for effect, percept in rows], size=8)
    _add_scale(figure, image, paper)
    return figure


def predictions_figure(traces: Mapping[str, Trace], names: Sequence[str]) -> Figure:
    """Predicted and observed changes: a row for each predicted percept, a column for each trial."""
    predicted = np.flatnonzero(np.any([np.isfinite(t["expected"]).any(axis=0) for t in traces.values()], axis=0))
    size = (8, 0.9 + 1.1 * len(predicted))
    figure, grid = subplots(len(predicted), len(traces), size=size, squeeze=False, sharex="col", sharey="row")
    for column, (title, trace) in zip(grid.T, traces.items(), strict=True):
        seen, expected, exploring = (trace[key][1:] for key in ("sensors", "expected", "exploring"))
        steps = np.arange(len(seen) - 1)
        for axes, k in zip(column, predicted, strict=True):
            if exploring.any():
                shade = {"color": ORANGE, "alpha": 0.2, "linewidth": 0, "transform": axes.get_xaxis_transform()}
                axes.fill_between(steps, 0, exploring[:-1], step="mid", **shade)
            axes.plot(steps, np.diff(seen[:, k]), color=INK, linewidth=1, label="observed")
            axes.plot(steps, (expected - seen)[:-1, k], ".", color=RED, markersize=4, label="predicted")
        column[0].set_title(title, size=10)
        column[-1].set_xlabel("step")
        column[-1].xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=(1, 2, 5, 10)))
    for axes, k in zip(grid[:, 0], predicted, strict=True):
        axes.set_ylabel(f"Δ {names[int(k)]}", size=8)
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=(1, 2, 5, 10)))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
    return figure
