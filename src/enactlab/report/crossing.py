"""Figures and replays of perceptual crossing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from enactlab.analysis.stats import Estimate
from enactlab.engine import Result
from enactlab.report.axes import duration_histograms, legend
from enactlab.report.circuit import add_neuron_meters
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, subplots
from enactlab.worlds.crossing import BODIES, OBJECTS, Crossing

_INKS = (BLUE, RED)
_OBJECT_INKS = dict(zip(OBJECTS[1:], (GREY, PURPLE, GREEN), strict=True))


def start_maps(maps: Mapping[str, Result]) -> Figure:
    """The score at every pair of starts, from runs of `world.grid(side)`."""
    figure, axes = subplots(1, len(maps), size=(8.6, 3.9), sharey=True, squeeze=False)
    low, high = np.quantile([result["score"] for result in maps.values()], (0.002, 1))
    for each, (name, result) in zip(axes[0], maps.items(), strict=True):
        score, length = result["score"].reshape(round(len(result) ** 0.5), -1), vars(result.world)["length"]
        image = each.imshow(score, origin="lower", extent=(0, length, 0, length), vmin=low, vmax=high)
        each.set_title(f"{name}: mean {score.mean():.3f}, worst {score.min():.2f}", fontsize=10)
        each.set_xlabel("start of up")
    axes[0, 0].set_ylabel("start of down")
    figure.colorbar(image, ax=axes[0], shrink=0.85, label="score", extend="min")
    return figure


def _unbroken(position: np.ndarray, length: float) -> np.ndarray:
    """With a gap wherever the ring wraps round."""
    return np.where(np.abs(np.diff(position, prepend=position[0])) > length / 2, np.nan, position)


def _has(world: Crossing, trial: xr.Dataset, thing: str) -> bool:
    """Whether the `shadow` or the `static` object can be felt. A trial's own column overrides the world."""
    return bool(trial.coords.get(f"has_{thing}", getattr(world, f"has_{thing}")))


def _space_time(axes: Any, world: Crossing, trial: xr.Dataset) -> None:
    time = trial["time"].to_numpy()
    thinned = slice(None, None, max(1, len(time) // 1600))
    for body, (name, ink, static) in enumerate(zip(BODIES, _INKS, (world.static_up, world.static_down), strict=True)):
        position = trial["position"].isel(body=body).to_numpy()
        width = (2.2, 1.0)[body]  # so that both show where they are together
        axes.plot(time[thinned], _unbroken(position[thinned], world.length), color=ink, lw=width, label=name)
        if _has(world, trial, "shadow"):
            shadow = _unbroken((position[thinned] + world.shadow_offset) % world.length, world.length)
            axes.plot(time[thinned], shadow, color=ink, lw=0.8, alpha=0.3, label=f"{name}'s shadow")
        if _has(world, trial, "static"):
            axes.axhline(static % world.length, color=ink, lw=0.8, ls=":", label=f"{name}'s static object")
        touching = trial["touching"].isel(body=body).to_numpy() > 0
        onset = touching & np.diff(touching, prepend=False)
        axes.plot(time[onset], position[onset], ".", color=INK, ms=2.5, label="contact" if body else None)
    axes.set(ylim=(0, world.length), xlim=(0, time[-1]), ylabel="position")


def space_time(world: Crossing, trials: Mapping[str, xr.Dataset], switch: float | None = None) -> Figure:
    """Positions over time, one row a trial. Time after `switch` is shaded."""
    figure, axes = subplots(len(trials), size=(8.6, 0.8 + 1.9 * len(trials)), sharex=True, squeeze=False)
    for each, (title, trial) in zip(axes[:, 0], trials.items(), strict=True):
        _space_time(each, world, trial)
        each.set_title(title, fontsize=10, loc="left")
        if switch is not None:
            each.axvspan(switch, float(trial["time"][-1]), color=GREY, alpha=0.12, lw=0)
    axes[-1, 0].set_xlabel("time")
    legend(figure, columns=7, fontsize=8, columnspacing=1.2)
    return figure


def touched_objects(table: pd.DataFrame, trials: int) -> Figure:
    """How often and how long each kind of object is touched, from `analysis.contacts.contacts`."""
    figure, (counts, lengths) = subplots(1, 2, size=(8.6, 2.9), width_ratios=(2, 3))
    groups = {name: (table["duration"][table["object"] == name].to_numpy(), ink) for name, ink in _OBJECT_INKS.items()}
    for name, (durations, ink) in groups.items():
        counts.bar_label(counts.bar(name, len(durations) / trials / len(BODIES), color=ink), fmt="%.2f")
    counts.set(ylabel="contacts a body and trial", ylim=(0, None))
    duration_histograms(lengths, groups)
    legend(figure)
    return figure


def delay_curve(scores: Mapping[float, Estimate], own: float) -> Figure:
    """The score against the sensor delay, with the delay that the agent evolved for marked."""
    figure, axes = subplots(size=(8.6, 2.6))
    value, low, high, _ = np.array(list(scores.values())).T
    axes.fill_between(list(scores), low, high, color=BLUE, alpha=0.2, lw=0)
    axes.plot(list(scores), value, "o-", color=BLUE, ms=3)
    axes.axvline(own, color=GREY, ls=":", label="delay of the study")
    axes.set(xlabel="sensor delay", ylabel="score")
    axes.legend(frameon=False)
    return figure


def scene(world: Crossing, trial: xr.Dataset, brain: object = None) -> Scene:
    """One trial of a full record. "Up" runs outside the ring and "down" inside, each beside what it can feel."""
    title = f"starts {float(trial['start_up']):.0f} and {float(trial['start_down']):.0f}"
    replay = Scene(title, trial["time"].to_numpy(), (-1.15, 1.15, -1.15, 1.15))
    replay.circle(0, 0, 1, GREY, fill=False)
    has_static, has_shadow = _has(world, trial, "static"), _has(world, trial, "shadow")

    def at(position: Any, radius: float) -> tuple[Any, Any]:
        angle = 2 * np.pi * position / world.length
        return radius * np.sin(angle), radius * np.cos(angle)

    for body, (name, ink, static) in enumerate(zip(BODIES, _INKS, (world.static_up, world.static_down), strict=True)):
        position, side = trial["position"].isel(body=body).to_numpy(), (1.06, 0.94)[body]
        felt = trial["sensors"].isel(body=body, sensor=0).to_numpy()
        replay.path([at(static, 1), at(static, 2 * side - 1)], ink, width=5, alpha=0.6 * has_static)
        replay.circle(*at(position + world.shadow_offset, side), 0.045, ink, fill=False, alpha=0.7 * has_shadow)
        replay.circle(*at(position, side), 0.085, ORANGE, alpha=0.6 * (trial["touching"].isel(body=body) > 0))
        replay.circle(*at(position, side), 0.045, ink)
        replay.meter(f"{name}: input", felt, ink)
        add_neuron_meters(replay, trial, brain, body, f"{name}: ")
    return replay
