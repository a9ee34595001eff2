"""The report that compares the conditions of a sweep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from enactlab.analysis.stats import Estimate
from enactlab.report.page import Page, cell
from enactlab.report.style import colour, literal, subplots

_MAX_ROWS = 2000


def comparison_figure(table: pd.DataFrame, summary: pd.DataFrame, factors: Sequence[str], metric: str) -> Figure:
    """Each seed as a dot and each mean with its interval, along the first factor. The others set the colour."""
    figure, axes = subplots(size=(8, 3.4))
    rows, levels = summary[summary["metric"] == metric], list(dict.fromkeys(summary[factors[0]]))
    series = list(rows.groupby(list(factors[1:]), sort=False)) if factors[1:] else [((), rows)]
    width, rng = 0.5 / len(series), np.random.default_rng(0)
    for k, (values, part) in enumerate(series):
        x = np.array([levels.index(level) for level in part[factors[0]]]) + width * (k - (len(series) - 1) / 2)
        for middle, condition in zip(x, part["condition"], strict=True):
            seeds = table.loc[table["condition"] == condition, metric]
            axes.plot(middle + rng.uniform(-0.3, 0.3, len(seeds)) * width, seeds, ".", color=colour(k), alpha=0.3, ms=5)
        label = ", ".join(f"{name} = {cell(value)}" for name, value in zip(factors[1:], values, strict=True))
        axes.errorbar(
            x, part["mean"], part["mean_high"] - part["mean"], fmt="o", color=colour(k), capsize=3, label=literal(label)
        )
    every = -(-len(levels) // 16)
    axes.set_xticks(range(0, len(levels), every), [literal(cell(level)) for level in levels[::every]])
    axes.set(xlabel=literal(factors[0]), ylabel=literal(metric), xlim=(-0.5, len(levels) - 0.5))
    if 1 < len(series) <= 12:
        figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure


def _estimate(row: dict[str, Any], name: str) -> Estimate | None:
    return None if np.isnan(row.get(name, np.nan)) else Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"], 0)


def comparison_page(study: str, table: pd.DataFrame, summary: pd.DataFrame, factors: Sequence[str]) -> Page:
    page = Page(
        f"Sweep of {', '.join(factors)}", f"Study {study}: {table['condition'].nunique()} conditions, {len(table)} runs"
    )
    page.text(
        "Brackets and bars hold 95% intervals over seeds: Student's for a mean, Welch's for a difference. Differences "
        "and Hedges' g are from the first condition, and are not corrected for the number of comparisons."
    )
    for number, (metric, rows) in enumerate(summary.groupby("metric", sort=False)):
        page.heading(str(metric))
        page.figure(
            f"comparison-{number}", comparison_figure(table, summary, factors, str(metric)), "Each dot is a seed."
        )
        page.table(
            {name: row[name] for name in ("condition", *factors, "seeds")}
            | {
                "mean": _estimate(row, "mean"),
                "difference": _estimate(row, "difference"),
                "Hedges' g": _estimate(row, "g"),
            }
            for row in rows.to_dict("records")
        )
    page.heading("Runs")
    caption = (
        "The whole table is results.csv. Each condition is a run folder, on which enactlab report makes a full report."
    )
    page.table(table.head(_MAX_ROWS).to_dict("records"), caption)
    return page
