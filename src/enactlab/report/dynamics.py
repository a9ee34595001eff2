"""Figures of state space. Each takes what a function of `analysis.dynamics` returns."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, LogNorm, to_rgba
from matplotlib.figure import Figure

from enactlab.analysis.dynamics import UNSETTLED, Diagram, Landscape
from enactlab.report.axes import legend, plain_log_ticks
from enactlab.report.style import BLUE, GREEN, GREY, INK, PURPLE, RED, colour, literal, subplots

if TYPE_CHECKING:
    import xarray as xr

_MARKS = {"fold": ("s", RED, "fold"), "hopf": ("D", GREEN, "Hopf point"), "branch": ("^", PURPLE, "branch point")}
_FAINT = "#B8BDC4"


def _mark_equilibria(axes: Any, found: Landscape, neurons: Sequence[int], *height: float) -> None:
    for stable, face in ((True, INK), (False, "white")):
        if states := [(*p.state[list(neurons)], *height) for p in found.equilibria if p.stable == stable]:
            label = "stable" if stable else "not stable"
            axes.plot(*np.transpose(states), "o", color=INK, mfc=face, zorder=5, label=label)


def _add_arrowheads(axes: Any, places: np.ndarray, headings: np.ndarray, ink: str) -> None:
    """All in one artist, which is far quicker to draw than a patch for each."""
    directions = headings / np.hypot(*headings.T)[:, None]
    size = {"units": "inches", "scale_units": "inches", "scale": 9, "width": 0.025}  # all head, and no shaft
    axes.quiver(*places.T, *directions.T, angles="xy", pivot="middle", color=ink, zorder=3, **size)


def _add_flow(axes: Any, grids: list[np.ndarray], flows: list[np.ndarray], count: int = 15) -> None:
    """The flow's direction at a grid of states, as arrows of one length."""
    rows = np.linspace(0, len(grids[0]) - 1, 2 * count + 1).astype(int)[1::2]
    across, up = (flow[np.ix_(rows, rows)] for flow in flows)
    length = np.hypot(across / np.ptp(grids[0]), up / np.ptp(grids[1]))  # in widths of the plot
    length = np.where(length > 0, length, np.nan) * 1.6 * count
    arrows = (grids[0][rows], grids[1][rows], across / length, up / length)
    axes.quiver(*arrows, angles="xy", scale_units="xy", scale=1, pivot="middle", color=_FAINT, width=0.003)


def _shade_basins(axes: Any, basins: "xr.DataArray", count: int) -> None:
    shades = ListedColormap([to_rgba("white"), *(to_rgba(colour(k), 0.16) for k in range(count))])
    extent = [end for dim in basins.dims for end in basins[dim].values[[0, -1]]]
    limits = {"vmin": UNSETTLED - 0.5, "vmax": count - 0.5}
    axes.imshow(basins.values.T, shades, origin="lower", extent=extent, aspect="auto", interpolation="none", **limits)


def phase_portrait(
    plane: "xr.Dataset", found: Landscape, basins: "xr.DataArray | None" = None, trajectories: Sequence[np.ndarray] = ()
) -> Figure:
    """A `phase_plane` with its nullclines, equilibria, cycles and basins. Trajectories are (time, neuron)."""
    neurons = list(plane.attrs["neurons"])
    figure, axes = subplots(size=(6.6, 6.0) if len(neurons) > 1 else (6.6, 3.6))
    grids = [plane[f"y{i}"].values for i in neurons]
    flows = [plane.flow.sel(neuron=i).values.T for i in neurons]
    axes.set_xlabel(f"state of neuron {neurons[0]}")
    if len(neurons) == 1:
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.plot(grids[0], flows[0])
        axes.set_ylabel("rate of change")
        _mark_equilibria(axes, found, neurons, 0.0)
        legend(figure, "lower")
        return figure
    if basins is not None and len(np.unique(basins)) > 1:
        _shade_basins(axes, basins, len(found.attractors))
    _add_flow(axes, grids, flows)
    for neuron, flow, ink in zip(neurons, flows, (BLUE, RED), strict=True):
        if flow.min() < 0 < flow.max():
            axes.contour(*grids, flow, [0], colors=ink, linewidths=1.6)
            axes.plot([], color=ink, label=f"nullcline of neuron {neuron}")
    for path in trajectories:
        axes.plot(*path[:, neurons].T, color=INK, linewidth=0.8, alpha=0.7, label="trial")
    for cycle in found.cycles:
        axes.plot(*cycle.states[::5, neurons].T, color=GREEN, linewidth=2.4, label="limit cycle")
    _mark_equilibria(axes, found, neurons)
    axes.set(ylabel=f"state of neuron {neurons[1]}", xlim=grids[0][[0, -1]], ylim=grids[1][[0, -1]])
    legend(figure, "lower")
    return figure


def bifurcation_figure(diagram: Diagram, neurons: Sequence[int]) -> Figure:
    """Each chosen neuron's equilibrium state against the parameter."""
    figure, panels = subplots(1, len(neurons), size=(8.0, 3.8), squeeze=False)
    stretches: dict[bool, list[np.ndarray]] = {True: [], False: []}  # by stability; a row is (value, *state)
    for branch in diagram.branches:
        rows, stable = np.column_stack([branch.values, branch.states]), branch.stable[:-1] & branch.stable[1:]
        cuts = [0, *(np.flatnonzero(np.diff(stable)) + 1), len(stable)] if len(stable) else []
        for first, last in pairwise(cuts):
            stretches[bool(stable[first])].append(rows[first : last + 1])
    for axes, neuron in zip(panels[0], neurons, strict=True):
        for solid, ink, dashes, label in ((True, INK, "-", "stable"), (False, GREY, "--", "unstable")):
            if lines := [rows[:, [0, 1 + neuron]] for rows in stretches[solid]]:
                axes.add_collection(LineCollection(lines, colors=ink, linestyles=dashes, label=label))
        for kind, (marker, ink, label) in _MARKS.items():
            if points := [(each.value, each.state[neuron]) for each in diagram.bifurcations if each.kind == kind]:
                axes.plot(*np.transpose(points), marker, color=ink, markersize=6, label=label)
        axes.autoscale()
        axes.set(xlabel=literal(diagram.parameter), ylabel=f"state of neuron {neuron}")
    legend(figure, "lower", 5)
    return figure


def relaxation_figure(panels: Mapping[str, tuple[np.ndarray, np.ndarray]], neurons: Sequence[int]) -> Figure:
    """Outputs of two or three neurons on their way to rest: Froese and Di Paolo's figure 10.

    Each panel has paths shaped (start, time, neuron) and the outputs at the stable equilibria.
    """
    solid = len(neurons) == 3
    figure, row = subplots(
        1, len(panels), size=(8.0, 4.0), squeeze=False, subplot_kw={"projection": "3d" if solid else None}
    )
    for axes, (title, (paths, attractors)) in zip(row[0], panels.items(), strict=True):
        joined = np.pad(paths[..., neurons], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
        axes.plot(*joined.reshape(-1, len(neurons)).T, linewidth=0.6, alpha=0.6)
        axes.plot(*attractors[:, neurons].T, "*", color=RED, markersize=13, zorder=9, clip_on=False)
        for axis, neuron in zip("xyz", neurons, strict=False):
            axes.set(**{f"{axis}label": f"output {neuron}", f"{axis}lim": (-0.03, 1.03), f"{axis}ticks": (0, 0.5, 1)})
        axes.set_title(title, fontsize="medium")
    if solid:  # the automatic layout can't measure three-dimensional axes
        figure.set_layout_engine(None)
        figure.subplots_adjust(0.0, 0.08, 0.93, 0.93, 0.15)
    return figure


def flow_speed_figure(panels: Mapping[str, tuple[np.ndarray, np.ndarray]], neurons: Sequence[int]) -> Figure:
    """Two neurons' outputs, coloured by how fast they change: Froese and Di Paolo's figure 11.

    Each panel has the times, and paths shaped (path, time, neuron).
    """
    figure, row = subplots(1, len(panels), size=(2.0 + 3.2 * len(panels), 3.7), squeeze=False)
    moves = [np.diff(paths[..., neurons], axis=1) for _, paths in panels.values()]
    speeds = [np.hypot(*m.T).T / np.diff(times) for m, (times, _) in zip(moves, panels.values(), strict=True)]
    top = max(*(np.nanmax(each) for each in speeds), 1e-9)
    norm = LogNorm(top / 1000, top)
    for axes, (title, (_, paths)), move, speed in zip(row[0], panels.items(), moves, speeds, strict=True):
        starts, steps = paths[:, :-1][..., neurons].reshape(-1, 2), move.reshape(-1, 2)
        lines = LineCollection(list(np.stack([starts, starts + steps], axis=1)), cmap="viridis", norm=norm)
        lines.set(array=speed.ravel().clip(top / 1000), linewidth=2, capstyle="round", rasterized=True)
        axes.add_collection(lines)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))  # stretched to fit, a tiny loop would look large
        travelled = np.nancumsum(np.hypot(*steps.T))
        if travelled[-1]:
            at = np.searchsorted(travelled, travelled[-1] * (np.arange(12) + 0.5) / 12)
            _add_arrowheads(axes, starts[at], steps[at], INK)
        axes.set(xlabel=f"output of neuron {neurons[0]}", ylabel=f"output of neuron {neurons[1]}")
        axes.set_title(title, fontsize="medium")
    bar = figure.colorbar(lines, ax=row[0], label="speed, in output per time unit")
    plain_log_ticks(bar.ax.yaxis, top / 1000, top)
    return figure


def components_figure(components: "xr.Dataset", labels: Sequence[str] | None = None) -> Figure:
    """Trials in the plane of the first two `principal_components`, and each one's share of the variance."""
    figure, (plane, shares) = subplots(1, 2, size=(8.0, 3.8), width_ratios=(2, 1))
    paths = components.scores.transpose("trial", "time", "component").values
    explained = components.explained.values
    kinds = [] if labels is None else sorted(set(labels))
    for trial, path in enumerate(paths):
        style = {} if labels is None else {"label": literal(labels[trial])}
        ink = BLUE if labels is None else colour(kinds.index(labels[trial]))
        plane.plot(*path[:, :2].T, color=ink, linewidth=0.8, alpha=0.7, **style)
        plane.plot(*path[-1, :2], "o", color=ink, markersize=4)
    plane.set(xlabel=f"component 0 ({explained[0]:.0%})", ylabel=f"component 1 ({explained[1]:.0%})")
    shares.bar([str(k) for k in range(len(explained[:8]))], explained[:8], color=GREY)
    shares.set(xlabel="component", ylabel="share of variance")
    legend(figure, "lower")
    return figure
