"""Figures and replays for a world that has none of its own."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from enactlab.engine import World
from enactlab.report.circuit import add_neuron_meters
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, GREY, INK, colour, literal, subplots

_MAX_PANELS = 9


def numbers_of(record: xr.Dataset) -> list[str]:
    """The recorded variables that are one number of the world's."""
    return [str(name) for name, values in record.items() if values.dims == ("trial", "time")]


def state_traces(record: xr.Dataset) -> Figure:
    """Each number of the world's state over time, one line a trial; and the paths, if there are `x` and `y`."""
    names = numbers_of(record)
    panels: list[tuple[str, str]] = [("x", "y")] * ({"x", "y"} <= {*names}) + [("time", name) for name in names]
    panels = panels[:_MAX_PANELS]
    columns = min(3, len(panels))
    rows = -(-len(panels) // columns)
    figure, axes = subplots(rows, columns, size=(8.6, 0.4 + 2.3 * rows), squeeze=False)
    for each, (across, up) in zip(axes.flat, panels, strict=False):
        for trial in range(record.sizes["trial"]):
            one = record.isel(trial=trial)
            each.plot(one[across], one[up], lw=0.9, color=colour(trial))
            if across != "time":
                each.plot(one[across][0], one[up][0], ".", color=colour(trial))
        each.set(xlabel=literal(across), ylabel=literal(up))
    for each in axes.flat[len(panels) :]:
        each.axis("off")
    return figure


def scene(world: World, trial: xr.Dataset, brain: object = None) -> Scene:
    """One trial of a full record, as the world's `picture` draws it, or else as a dot with its path."""
    replay = Scene(f"trial {int(trial['trial'])}", trial["time"].to_numpy())
    world.picture(replay, trial)
    if not replay.shapes and "x" in trial and trial["x"].ndim == 1:
        x: Any = trial["x"].to_numpy()
        y = trial["y"].to_numpy() if "y" in trial and trial["y"].ndim == 1 else np.zeros_like(x)
        known = np.isfinite(x + y)
        if known.any():
            replay.path(list(zip(x[known], y[known], strict=True)), GREY, width=1)
            replay.circle(x, y, 0.025 * (max(np.ptp(x[known]), np.ptp(y[known])) or 1), BLUE)
    for name in ("sensors", "motors"):
        for k, values in enumerate(trial[name].isel(body=0).to_numpy().T[:12]):
            low, high = np.nanmin(np.append(values, 0)), np.nanmax(np.append(values, 1e-12))
            replay.meter(f"{name[:-1]} port {k}", (values - low) / (high - low), INK)
    add_neuron_meters(replay, trial, brain)
    return replay
