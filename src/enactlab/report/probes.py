"""A figure for each probe. Each takes what the probe returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from enactlab.analysis.findings.decision import by_kick_size, sides
from enactlab.analysis.findings.touch import decisive
from enactlab.analysis.stats import mean_of
from enactlab.report.style import BLUE, GREY, INK, RED, colour, literal, subplots

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_NAMES = {"caught": "share caught", "separation": "final distance", "stayed": "share that stay"}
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
        axes.set_ylim(-0.03, 1.03)


def _bars(axes: Any, series: dict[str, "xr.DataArray"], label: str) -> None:
    for k, (name, values) in enumerate(series.items()):
        (mean, low, _), width = _means(values), 0.8 / len(series)
        places = np.arange(len(mean)) + (k + 0.5) * width - 0.4
        axes.bar(places, mean, width, yerr=mean - low, color=colour(k), label=name, error_kw={"linewidth": 0.8})
    axes.set(xlabel=values.dims[0], ylabel=label, xticks=np.arange(0, len(mean), 1 + len(mean) // 25))
    if len(series) > 1:
        axes.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def _map(axes: Any, values: "xr.DataArray", top: float, cmap: str = "magma_r") -> Any:
    """Rows of something over time."""
    times, rows = values.time.values, len(values)
    half = np.diff(times).mean() / 2 if len(times) > 1 else 0.5
    axes.yaxis.set_major_locator(MaxNLocator(8, integer=True))
    extent = (times[0] - half, times[-1] + half, rows - 0.5, -0.5)
    return axes.imshow(values.values, cmap, vmin=0, vmax=top, aspect="auto", extent=extent, interpolation="none")


def response_figure(
    data: "xr.Dataset",
    label: str | None = None,
    measures: Sequence[str] | None = None,
    marks: Sequence[float] = (),
) -> Figure:
    """Any sweep along one axis: a panel a measure, and a curve with its 95% band for each kind of trial.

    It suits `swap_shape`, `sweep_width`, `make_binary`, `vary_gap`, `resize_before_contact` and your own.
    """
    measures = measures or [name for name in ("caught", "separation") if name in data] or ["score"]
    figure, row = subplots(1, len(measures), size=(8.0, 3.0), squeeze=False)
    kinds = list(dict.fromkeys(data.kind.values)) if "kind" in data.coords else [""]
    for axes, measure in zip(row[0], measures, strict=True):
        for k, kind in enumerate(kinds):
            _curve(
                axes,
                data[measure].isel(trial=data.kind.values == kind) if kind else data[measure],
                colour(k),
                kind,
            )
        for mark in marks:
            axes.axvline(mark, color=GREY, linestyle=":", linewidth=1)
        axes.set_xlabel(literal(label or data[measure].dims[0]))
    if len(kinds) > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return figure


def decoy_figure(decoys: "xr.Dataset") -> Figure:
    figure, axes = subplots(size=(8.0, 2.8))
    _bars(
        axes,
        {f"object on {side}": half.flipped for side, half in sides(decoys).items()},
        "share of decisions flipped",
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
        row[0].set_ylabel("neuron")
        row[0].yaxis.set_major_formatter(lambda k, _: str(kicks.neuron.values[int(k) % kicks.sizes["neuron"]]))
    grid[-1, len(sizes) // 2].set_xlabel("time of the kick")
    figure.colorbar(image, ax=grid, label=label)
    return figure


def neuron_lesion_figure(*lesions: "xr.Dataset") -> Figure:
    figure, axes = subplots(size=(8.0, 2.8))
    _bars(axes, {_LESIONS[each.lesion]: each.loss for each in lesions}, "score lost")
    return figure


def connection_lesion_figure(*lesions: "xr.Dataset") -> Figure:
    figure, row = subplots(1, len(lesions), size=(8.0, 3.6), squeeze=False)
    top = max(*(float(each.loss.mean("trial").max()) for each in lesions), 0.1)
    for axes, each in zip(row[0], lesions, strict=True):
        matrix = np.full((1 + int(max(each.source.max(), each.target.max())),) * 2, np.nan)
        matrix[each.source, each.target] = each.loss.mean("trial")
        image = axes.imshow(matrix, "magma_r", vmin=0, vmax=top, aspect="auto", interpolation="none")
        axes.set(xlabel="to neuron", ylabel="from neuron")
        axes.set_title(_LESIONS[each.lesion], fontsize="medium")
        axes.locator_params(integer=True)
    figure.colorbar(image, ax=row[0], label="score lost")
    return figure


def noise_figure(noisy: "xr.Dataset") -> Figure:
    figure, axes = subplots(size=(8.0, 2.8))
    for k, port in enumerate(noisy.port.values):
        _curve(
            axes,
            noisy.score.sel(port=port),
            colour(k),
            f"on the {port} (spread {float(noisy.spread[k]):.2g})",
        )
    axes.set(xscale="log", xlabel="noise at each step, in units of the signal's spread")
    axes.legend(frameon=False)
    return figure


def information_figure(information: "xr.Dataset") -> Figure:
    """Sources against time, for each trial variable. What doesn't pass the shuffles is left blank."""
    sources = information.source.values
    figure, row = subplots(
        1, information.sizes["about"], size=(8.0, 1.6 + 0.16 * len(sources)), sharey=True, squeeze=False
    )
    shown = (information.information - information.shuffled).where(information.information > information.ceiling)
    for axes, about in zip(row[0], information.about.values, strict=True):
        image = _map(axes, shown.sel(about=about), float(information.entropy.sel(about=about)) or 1.0)
        axes.set(xlabel="time")
        axes.set_title(f"about {literal(about)}", fontsize="medium")
        figure.colorbar(image, ax=axes, label="bits")
    row[0, 0].set_yticks(range(len(sources)), map(literal, sources), fontsize="small")
    return figure


def contact_figure(contacts: "pd.DataFrame", band: Sequence[float] = ()) -> Figure:
    """How long the contacts last after which the agent stays, and those after which it leaves."""
    table, (figure, axes) = decisive(contacts), subplots(size=(8.0, 2.8))
    longest = table["duration"].quantile(0.995) if len(table) else 1.0
    for stayed, ink, label in ((1, BLUE, "stayed"), (0, RED, "left")):
        durations = table["duration"][table["stayed"] == stayed].clip(upper=longest)
        counts, edges = np.histogram(durations, 50, (0, longest))
        axes.stairs(
            counts / max(len(durations), 1),
            edges,
            fill=True,
            color=ink,
            alpha=0.55,
            label=f"{label} ({len(durations):,})",
        )
    if len(band):
        axes.axvspan(band[0], min(band[1], longest), color=GREY, alpha=0.15, zorder=0, label="best rule: stay")
    axes.set(xlabel="duration of the contact", ylabel="share of contacts")
    axes.legend(frameon=False)
    return figure
