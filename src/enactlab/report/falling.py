"""Figures and replays of the falling-object world."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
import xarray as xr
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from enactlab.report.axes import legend
from enactlab.report.circuit import add_neuron_meters
from enactlab.report.replay import Scene
from enactlab.report.style import GREY, INK, ORANGE, colour, subplots
from enactlab.worlds.watcher import Watcher


def labels(world: Watcher, trials: Mapping) -> np.ndarray:
    """What each trial's object is called. `trials` is a table, or a record's coordinates."""
    return world.labels(SimpleNamespace(**{name: np.atleast_1d(trials[name]) for name in world.columns}))


def trajectories(world: Watcher, record: xr.Dataset) -> Figure:
    """The agent's position beside the object's as it falls, one panel a kind of object."""
    kind = labels(world, record.coords)
    names = sorted(set(kind))
    figure, axes = subplots(1, len(names), size=(8.6, 3.8), sharex=True, sharey=True, squeeze=False)
    paths = np.stack([record["x"] - record["object_x"], record["object_y"]], axis=-1)
    for k, (each, name) in enumerate(zip(axes[0], names, strict=True)):
        each.axvline(0, color=GREY, lw=0.8, ls=":")
        each.add_collection(LineCollection(list(paths[kind == name]), color=colour(k), lw=0.8, alpha=0.7))
        each.autoscale()
        each.set_title(name)
    axes[0, 0].set_ylabel("object's height")
    figure.supxlabel("agent's position minus object's", fontsize=10)
    return figure


def separations(world: Watcher, trials: Mapping[str, np.ndarray]) -> Figure:
    """The final separation of each trial, against each column that varies freely."""
    kind = labels(world, trials)
    names = sorted(set(kind))
    across = [name for name in world.columns if len(np.unique(trials[name])) > len(names)] or ["offset"]
    figure, axes = subplots(1, len(across), size=(8.6, 2.9), sharey=True, squeeze=False)
    for each, column in zip(axes[0], across, strict=True):
        for k, name in enumerate(names):
            chosen = np.flatnonzero(kind == name)[:2000]
            x, y = trials[column][chosen], trials["separation"][chosen]
            each.plot(x, y, ".", ms=2, color=colour(k), label=name, rasterized=True)
        each.set_xlabel(column)
    axes[0, 0].set_ylabel("final separation")
    legend(figure, columns=6, markerscale=5)
    return figure


def title(world: Watcher, trial: xr.Dataset) -> str:
    return f"{labels(world, trial.coords)[0]}, offset {float(trial['offset']) + 0.0:.0f}"


def scene(world: Watcher, trial: xr.Dataset, brain: object = None) -> Scene:
    """One trial of a full record."""
    x, radius = trial["x"].to_numpy(), world.body_diameter / 2
    reach = max(150.0, np.abs(x).max() + 40, np.abs(trial["object_x"].to_numpy()).max() + 40)
    replay = Scene(title(world, trial), trial["time"].to_numpy(), (-reach, reach, -radius, world.start_height + 25))
    replay.path([(-reach, 0), (reach, 0)], GREY, width=1)
    world.picture(replay, trial)
    closeness = np.clip(trial["sensors"].isel(body=0).to_numpy() / world.sensor_gain, 0, 1)
    for angle, near in zip(world.angles, closeness.T, strict=True):
        ends = [(x + r * np.sin(angle), r * np.cos(angle)) for r in (radius, radius + world.ray_length * (1 - near))]
        replay.path(ends, GREY, width=0.7, alpha=0.5 * (near <= 0))
        replay.path(ends, ORANGE, width=1.8, alpha=near > 0)
    replay.circle(x, 0, radius, INK)
    add_neuron_meters(replay, trial, brain)
    return replay
