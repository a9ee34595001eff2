"""Figures of a schema agent's learning: recovery, causes and predictions."""

from collections.abc import Mapping, Sequence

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
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def causes_figure(
    panels: Mapping[str, tuple[np.ndarray, SchemaAgent]], paper: bool | None = None, marked: bool = True
) -> Figure:
    """One matrix for each panel's evidence (percept, motor, delay), with the agent's relations `marked`."""
    evidence, agent = next(iter(panels.values()))
    paper = agent.learner.rule == "paper" if paper is None else paper
    columns, (percepts, motors, delays) = min(2, len(panels)), evidence.shape
    rows = -(-len(panels) // columns)
    figure, grid = subplots(rows, columns, size=(8, rows * (0.85 + 0.24 * percepts)), squeeze=False, sharey=True)
    norm = SymLogNorm(0.05, vmin=-1, vmax=1) if paper else Normalize(-1, 1)
    colours = colormaps["RdBu_r"].with_extremes(bad="#D8DADE")
    for axes, (title, (evidence, agent)) in zip(grid.flat, panels.items(), strict=False):
        graph = agent.graph()
        image = axes.imshow(evidence.reshape(percepts, -1), cmap=colours, norm=norm, aspect="auto")
        for relation in agent.relations if marked else ():
            column = graph.motors.index(relation.cause) * delays + relation.delay - 1
            axes.plot(column, graph.percepts.index(relation.effect), "o", color="white", mec=INK, markersize=4)
        for edge in range(1, motors):
            axes.axvline(edge * delays - 0.5, color=INK, linewidth=0.6)
        axes.set_xticks(np.arange(motors * delays), [str(k % delays + 1) for k in range(motors * delays)], size=6)
        names = axes.secondary_xaxis("bottom")
        names.set_xticks((np.arange(motors) + 0.5) * delays - 0.5, map(literal, graph.motors), size=8)
        names.tick_params(length=0, pad=15)
        axes.set_yticks(range(percepts), map(literal, graph.percepts), size=8)
        axes.set_title(title, size=10)
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    label = "reliability r" if paper else "partial correlation"
    ticks = (-1, -0.1, 0, 0.1, 1) if paper else (-1, -0.5, 0, 0.5, 1)
    figure.colorbar(image, ax=grid, label=label, ticks=ticks, format="%g", shrink=min(1, 2 / rows))
    return figure


def predictions_figure(traces: Mapping[str, Trace], names: Sequence[str]) -> Figure:
    """Predicted and observed changes: a row for each predicted percept, a column for each trial."""
    predicted = np.flatnonzero(np.any([np.isfinite(t["expected"]).any(axis=0) for t in traces.values()], axis=0))
    figure, grid = subplots(
        len(predicted),
        len(traces),
        size=(8, 0.9 + 1.1 * len(predicted)),
        squeeze=False,
        sharex="col",
        sharey="row",
    )
    for column, (title, trace) in zip(grid.T, traces.items(), strict=True):
        seen, expected, exploring = (trace[key][1:] for key in ("sensors", "expected", "exploring"))
        steps = np.arange(len(seen) - 1)
        for axes, k in zip(column, predicted, strict=True):
            axes.fill_between(
                steps, 0, exploring[:-1], step="mid", color=ORANGE, alpha=0.2, linewidth=0,
                transform=axes.get_xaxis_transform(),
            )  # fmt: skip
            axes.plot(steps, np.diff(seen[:, k]), color=INK, linewidth=1, label="observed")
            axes.plot(steps, (expected - seen)[:-1, k], ".", color=RED, markersize=4, label="predicted")
        column[0].set_title(title, size=10)
        column[-1].set_xlabel("step")
        column[-1].xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for axes, k in zip(grid[:, 0], predicted, strict=True):
        axes.set_ylabel(f"Δ {names[int(k)]}", size=8)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
    return figure
