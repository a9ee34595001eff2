"""A figure for each probe. Each takes what the probe returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from enactlab.analysis.findings.carriers import by_kick_size, sides
from enactlab.analysis.findings.touch import decisive
from enactlab.analysis.stats import mean_of
from enactlab.report.axes import duration_histograms, legend, plain_log_ticks
from enactlab.report.style import BLUE, GREY, INK, RED, colour, literal, subplots

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_NAMES = {
    "caught": "share caught",
    "separation": "final separation",
    "stayed": "share that stay",
    "duration": "duration of the contact",
}
_LESIONS = {"silenced": "silenced", "mean": "held at its mean"}


def _means(values: "xr.DataArray") -> np.ndarray:
    """Rows of the mean over trials, and of its interval's ends."""
    return np.array([mean_of(row[np.isfinite(row)])[:3] for row in values.transpose(..., "trial").values]).T


def _curve(axes: Any, values: "xr.DataArray", ink: str, label: object = "") -> None:
    x, (mean, low, high) = values[values.dims[0]].values, _means(values)
    axes.plot(x, mean, color=ink, label=literal(label), marker="o" if len(x) < 12 else "", markersize=4)
    axes.fill_between(x, low, high, color=ink, alpha=0.18, linewidth=0)
    axes.set_ylabel(literal(_NAMES.get(str(values.name), values.name)))
    if values.name in ("caught", "stayed"):
        axes.set(ylim=(-0.03, 1.03), yticks=(0, 0.5, 1))
    elif values.name == "duration" and mean.max() > 30 * mean.min() > 0:
        axes.set(yscale="log", ylim=(mean.min() / 1.5, mean.max() * 1.5))
        plain_log_ticks(axes.yaxis, mean.min(), mean.max())


def _bars(axes: Any, series: dict[str, "xr.DataArray"], label: str) -> None:
    for k, (name, values) in enumerate(series.items()):
        (mean, low, _), width = _means(values), 0.8 / len(series)
        places = np.arange(len(mean)) + (k + 0.5) * width - 0.4
        axes.bar(places, mean, width, yerr=mean - low, color=colour(k), label=name, error_kw={"linewidth": 0.8})
    axes.set(xlabel=values.dims[0], ylabel=label, xticks=np.arange(0, len(mean), 1 + len(mean) // 25))
    if len(series) > 1:
        axes.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def _map(axes: Any, values: "xr.DataArray", top: float) -> Any:
    """Rows of something over time, the first on top."""
    values, rows = values.sortby("time"), len(values)
    times, style = values.time.values, {"cmap": "magma_r", "vmin": 0, "vmax": top}
    gaps = np.diff(times) if len(times) > 1 else np.ones(1)
    if np.ptp(gaps) > 0.1 * gaps.mean():  # an image's columns are equally wide, so its axis would be false
        axes.set_ylim(rows - 0.5, -0.5)
        return axes.pcolormesh(times, np.arange(rows), values.values, **style)
    extent = (times[0] - gaps[0] / 2, times[-1] + gaps[-1] / 2, rows - 0.5, -0.5)
    return axes.imshow(values.values, aspect="auto", extent=extent, interpolation="none", **style)


def _number_rows(axis: Any, numbers: np.ndarray, most: int) -> None:
    """Name at most so many of an image's rows or columns."""
    places = np.arange(0, len(numbers), -(-len(numbers) // most))
    axis.set_ticks(places, map(str, numbers[places]))


def response_figure(
    data: "xr.Dataset", label: str | None = None, measures: Sequence[str] | None = None, marks: Sequence[float] = ()
) -> Figure:
    """Any sweep along one axis: a panel a measure, and a curve with its 95% band for each kind of trial.

    It suits `swap_shape`, `sweep_width`, `make_binary`, `vary_gap`, `resize_before_contact` and your own.
    """
    measures = measures or [name for name in ("caught", "separation") if name in data] or ["score"]
    figure, row = subplots(1, len(measures), size=(8.0, 3.0), squeeze=False)
    kinds = list(dict.fromkeys(data.kind.values)) if "kind" in data.coords else [""]
    for axes, measure in zip(row[0], measures, strict=True):
        for k, kind in enumerate(kinds):
            values = data[measure].isel(trial=data.kind.values == kind) if kind else data[measure]
            _curve(axes, values, colour(k), kind)
        for mark in marks:
            axes.axvline(mark, color=GREY, linestyle=":", linewidth=1)
        axes.set_xlabel(literal(label or data[measure].dims[0]))
    legend(figure)
    return figure


def decoy_figure(decoys: "xr.Dataset") -> Figure:
    figure, axes = subplots(size=(8.0, 2.8))
    _bars(
        axes, {f"object on {side}": half.flipped for side, half in sides(decoys).items()}, "share of decisions flipped"
    )
    axes.set_ylim(0, 1)
    return figure


def blinding_figure(blinded: "xr.Dataset") -> Figure:
    figure, axes = subplots(size=(8.0, 2.6))
    _bars(axes, {"": blinded.loss}, "score lost")
    axes.axhline(float(blinded.blindfolded.mean()), color=INK, linestyle=":")
    return figure


def kick_figure(kicks: "xr.Dataset") -> Figure:
    """Neuron against time, for each size of kick: decisions flipped each way, or else the score lost."""
    rows, label = {"": by_kick_size(kicks.mean("trial", keepdims=True), "loss")}, "score lost"
    if "flipped" in kicks and len(np.unique(kicks.usually_caught)) > 1:
        flipped, caught, label = by_kick_size(kicks, "flipped"), kicks.usually_caught.values, "share flipped"
        rows = {": miss to catch": flipped.isel(trial=~caught), ": catch to miss": flipped.isel(trial=caught)}
    means = {title: values.mean("trial") for title, values in rows.items()}
    top, sizes = max(*(float(m.max()) for m in means.values()), 0.1), np.unique(np.abs(kicks.kick))
    figure, grid = subplots(
        len(rows), len(sizes), size=(8.0, 0.6 + 2.0 * len(rows)), sharex=True, sharey=True, squeeze=False
    )
    for row, (title, values) in zip(grid, means.items(), strict=True):
        for axes, size in zip(row, sizes, strict=True):
            image = _map(axes, values.sel(strength=size), top)
            axes.set_title(f"±{size:g}{title}", fontsize="medium")
            axes.yaxis.set_visible(axes is row[0])
        row[0].set_ylabel("neuron")
    _number_rows(grid[0, 0].yaxis, kicks.neuron.values, 7)
    grid[0, 0].locator_params("x", nbins=4)
    grid[-1, len(sizes) // 2].set_xlabel("time of the kick")
    figure.colorbar(image, ax=grid, label=label)
    return figure


def neuron_lesion_figure(*lesions: "xr.Dataset") -> Figure:
    figure, axes = subplots(size=(8.0, 2.8))
    _bars(axes, {_LESIONS[each.lesion]: each.loss for each in lesions}, "score lost")
    return figure


def connection_lesion_figure(*lesions: "xr.Dataset") -> Figure:
    """The neurons that send against those that receive. A blank cell has no connection."""
    figure, row = subplots(1, len(lesions), size=(8.0, 3.4), sharey=True, squeeze=False)
    top = max(*(float(each.loss.mean("trial").max()) for each in lesions), 0.1)
    for axes, each in zip(row[0], lesions, strict=True):
        sources, rows = np.unique(each.source.values, return_inverse=True)
        targets, columns = np.unique(each.target.values, return_inverse=True)
        matrix = np.full((len(sources), len(targets)), np.nan)
        matrix[rows, columns] = each.loss.mean("trial")
        image = axes.imshow(matrix, "magma_r", vmin=0, vmax=top, aspect="auto", interpolation="none")
        axes.set_xlabel("to neuron")
        axes.set_title(_LESIONS[each.lesion], fontsize="medium")
        _number_rows(axes.xaxis, targets, 12)
        _number_rows(axes.yaxis, sources, 14)
    row[0, 0].set_ylabel("from neuron")
    figure.colorbar(image, ax=row[0], label="score lost")
    return figure


def noise_figure(noisy: "xr.Dataset") -> Figure:
    figure, axes = subplots(size=(8.0, 2.8))
    for k, port in enumerate(noisy.port.values):
        _curve(axes, noisy.score.sel(port=port), colour(k), f"on the {port} (spread {float(noisy.spread[k]):.2g})")
    axes.set(xscale="log", xlabel="noise at each step, in units of the signal's spread")
    plain_log_ticks(axes.xaxis, float(noisy.level.min()), float(noisy.level.max()))
    axes.legend(frameon=False)
    return figure


def information_figure(information: "xr.Dataset") -> Figure:
    """Sources against time, for each trial variable. What doesn't pass the shuffles is left blank."""
    sources = information.source.values
    figure, row = subplots(
        1, information.sizes["about"], size=(8.0, 1.6 + 0.16 * len(sources)), sharey=True, squeeze=False
    )
    shown = (information.information - information.shuffled).where(information.information > information.ceiling)
    top = max(float(shown.fillna(0).max()), 0.1)
    for axes, about in zip(row[0], information.about.values, strict=True):
        image = _map(axes, shown.sel(about=about), top)
        axes.set_xlabel("time")
        total = float(information.entropy.sel(about=about))
        axes.set_title(f"about {literal(about)} (of {total:.1f} bits)", fontsize="medium")
    figure.colorbar(image, ax=row[0], label="bits")
    row[0, 0].set_yticks(range(len(sources)), map(literal, sources), fontsize="small")
    for axes in row[0, 1:]:
        axes.yaxis.set_visible(False)
    return figure


def contact_figure(contacts: "pd.DataFrame", band: Sequence[float] = ()) -> Figure:
    """How long the contacts last after which the agent stays, and those after which it leaves."""
    figure, axes = subplots(size=(8.0, 3.0))
    table, groups = decisive(contacts), {}
    for stayed, ink, label in ((1, BLUE, "stayed"), (0, RED, "left")):
        durations = table["duration"][table["stayed"] == stayed].to_numpy()
        groups[f"{label} ({len(durations):,})"] = (durations, ink)
    duration_histograms(axes, groups)
    if len(band):
        shortest, longest = np.clip(band, *axes.get_xlim())
        axes.axvspan(shortest, longest, color=GREY, alpha=0.15, linewidth=0, zorder=0, label="best rule: stay")
    legend(figure)
    return figure
