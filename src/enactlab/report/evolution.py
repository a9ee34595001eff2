"""Figures of a search and of the scores that it reached."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from enactlab.analysis.stats import Estimate
from enactlab.report.style import BLUE, GREY, INK, RED, SKY, literal, subplots
from enactlab.search.evolution import HISTORY


def learning_curve(history: np.ndarray, *others: np.ndarray) -> Figure:
    """A seed's `data["history"]`, with the champions of `others` behind it."""
    figure, axes = subplots(size=(8, 3.2))
    rows = dict(zip(HISTORY, history.T, strict=True))
    for k, other in enumerate(others):
        axes.plot(
            other[:, 0], other[:, -1], color=GREY, lw=0.6, alpha=0.6, label=None if k else "other seeds' champions"
        )
    for k, restart in enumerate(np.unique(rows["restart"])):
        part = {name: values[rows["restart"] == restart] for name, values in rows.items()}
        first = k == 0
        axes.fill_between(
            part["generation"], part["mean"], part["best"], color=SKY, alpha=0.3, lw=0,
            label="training: mean to best" if first else None,
        )  # fmt: skip
        style = ".-" if len(history) < 20 else "-"  # a line through one point would be blank
        axes.plot(part["generation"], part["validation"], style, color=BLUE, lw=1.1, label="validation" * first)
        if not first:
            axes.axvline(part["generation"][0], color=GREY, lw=0.6, ls=":", label="restart" if k == 1 else None)
    for k, generation in enumerate(rows["generation"][1:][np.diff(rows["stage"]) > 0]):
        axes.axvline(generation, color=INK, lw=0.6, ls="--", label=None if k else "next stage")
    axes.step(rows["generation"], rows["champion"], where="post", color=RED, lw=1.6, label="champion")
    axes.set(xlabel="generation", ylabel="score", xlim=(0, None))
    figure.legend(loc="outside upper center", ncols=6, frameon=False, fontsize=9)
    return figure


def intervals(estimates: Mapping[str, Estimate], label: str = "score") -> Figure:
    """One row an estimate, with its 95% interval."""
    figure, axes = subplots(size=(8, min(0.9 + 0.26 * len(estimates), 9)))
    value, low, high, _ = np.array(list(estimates.values())).T
    rows = np.arange(len(estimates))
    axes.hlines(rows, low, high, color=BLUE, lw=2)
    axes.plot(value, rows, "o", color=BLUE, ms=4)
    every = -(-len(rows) // 32)
    axes.set_yticks(rows[::every], [literal(name) for name in estimates][::every])
    axes.set(xlabel=literal(label), ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.25)
    return figure


def score_histogram(scores: np.ndarray) -> Figure:
    figure, axes = subplots(size=(8, 2.4))
    axes.hist(scores[np.isfinite(scores)], 60, color=BLUE)
    axes.set(xlabel="score", ylabel="test trials")
    return figure
