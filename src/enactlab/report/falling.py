"""Figures and replays of the falling-object world."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from enactlab.report.circuit import add_neuron_meters
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, GREY, INK, ORANGE, RED, colour, subplots
from enactlab.worlds.falling import Falling


def kinds(trials: Mapping) -> np.ndarray:
    """What each trial's object is called."""
    shape = np.asarray(trials["shape"])
    return np.where(np.asarray(trials["sway"]) > 0, "swaying " + shape, shape) if "sway" in trials else shape


def trajectories(record: xr.Dataset) -> Figure:
    """The agent's position beside the object's as it falls, one panel a kind of object."""
    kind = kinds(record.coords)
    names = list(dict.fromkeys(kind))
    figure, axes = subplots(1, len(names), size=(8.6, 3.8), sharex=True, sharey=True, squeeze=False)
    paths = np.stack([record["x"] - record["object_x"], record["object_y"]], axis=-1)
    for k, (each, name) in enumerate(zip(axes[0], names, strict=True)):
        each.axvline(0, color=GREY, lw=0.8, ls=":")
        each.add_collection(LineCollection(list(paths[kind == name]), color=colour(k), lw=0.8, alpha=0.7))
        each.autoscale()
        each.set(title=name, xlabel="agent's position minus object's")
    axes[0, 0].set_ylabel("object's height")
    return figure


def separations(trials: Mapping[str, np.ndarray]) -> Figure:
    """The final separation of each trial, against its offset and, if widths vary, its width."""
    kind = kinds(trials)
    names = list(dict.fromkeys(kind))
    across = ["offset", "width"][: 1 + (len(np.unique(trials["width"])) > len(names))]
    figure, axes = subplots(1, len(across), size=(8.6, 2.9), sharey=True, squeeze=False)
    for each, column in zip(axes[0], across, strict=True):
        for k, name in enumerate(names):
            chosen = np.flatnonzero(kind == name)[:2000]
            each.plot(
                trials[column][chosen],
                trials["separation"][chosen],
                ".",
                ms=2,
                color=colour(k),
                label=name,
                rasterized=True,
            )
        each.set_xlabel(f"object's {column}")
    axes[0, 0].set_ylabel("final separation")
    figure.legend(
        *axes[0, 0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=6,
        frameon=False,
        markerscale=5,
    )
    return figure


def add_rays(
    scene: Scene, x: np.ndarray, angles: np.ndarray, radius: float, length: float, closeness: np.ndarray
) -> None:
    """A body with its fan of rays. `closeness`, by frame and ray, is 1 for a hit at a ray's start and 0 for none."""
    for angle, near in zip(angles, closeness.T, strict=True):
        ends = [
            (x + reach * np.sin(angle), reach * np.cos(angle))
            for reach in (radius, radius + length * (1 - near))
        ]
        scene.path(ends, GREY, width=0.7, alpha=0.5 * (near <= 0))
        scene.path(ends, ORANGE, width=1.8, alpha=near > 0)
    scene.circle(x, 0, radius, INK)


def scene(world: Falling, trial: xr.Dataset, brain: object = None) -> Scene:
    """One trial of a full record."""
    x, across, height = (trial[name].to_numpy() for name in ("x", "object_x", "object_y"))
    half, radius, shape = float(trial["width"]) / 2, world.body_diameter / 2, str(trial["shape"].item())
    reach = max(150.0, np.abs(x).max() + 40, np.abs(across).max() + half)
    title = f"{kinds(trial.coords)}, offset {float(trial['offset']):.0f}"
    replay = Scene(title, trial["time"].to_numpy(), (-reach, reach, -radius, world.start_height + half))
    replay.path([(-reach, 0), (reach, 0)], GREY, width=1)
    if shape == "circle":
        replay.circle(across, height, half, BLUE)
    elif shape == "diamond":
        corners = [
            (across - half, height),
            (across, height + half),
            (across + half, height),
            (across, height - half),
        ]
        replay.path(list(corners), RED, fill=True)
    else:
        replay.path([(across - half, height), (across + half, height)], RED, width=3)
    closeness = np.clip(trial["sensors"].isel(body=0).to_numpy() / world.sensor_gain, 0, 1)
    add_rays(replay, x, world.angles, radius, world.ray_length, closeness)
    add_neuron_meters(replay, trial, brain)
    return replay
