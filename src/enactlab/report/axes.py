"""Pieces that several figures of probes and behaviour share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator


def legend(figure: Figure, place: str = "upper", columns: int = 4, **options: Any) -> None:
    """One legend for all the axes, above or below them, with one entry a label."""
    pairs = [pair for axes in figure.axes for pair in zip(*axes.get_legend_handles_labels(), strict=True)]
    if handles := {label: handle for handle, label in pairs}:
        options |= {"loc": f"outside {place} center", "ncols": columns, "frameon": False}
        figure.legend(handles.values(), handles, **options)


def plain_log_ticks(axis: Any, low: float, high: float) -> None:
    """Plain numbers on a logarithmic axis. They read better than powers of ten, and are far quicker to draw."""
    axis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def duration_histograms(axes: Any, groups: Mapping[str, tuple[np.ndarray, str]]) -> None:
    """For each label, its contacts' durations and a colour. The axis is logarithmic, since they span decades."""
    every = np.concatenate([durations for durations, _ in groups.values()])
    every = every[every > 0]
    low, high = (every.min() / 1.5, every.max() * 1.5) if len(every) else (1.0, 10.0)
    edges = np.geomspace(low, high, 61)
    for label, (durations, ink) in groups.items():
        if len(durations):
            shares = np.histogram(durations, edges)[0] / len(durations)
            axes.stairs(shares, edges, fill=True, facecolor=(ink, 0.35), edgecolor=ink, linewidth=1, label=label)
    axes.set(xscale="log", xlim=(low, high), xlabel="duration of the contact", ylabel="share of the group's contacts")
    plain_log_ticks(axes.xaxis, low, high)
