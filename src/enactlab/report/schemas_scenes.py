"""Paths and replays in the grip, detour and reaching worlds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from enactlab.brains.schemas import SchemaAgent
from enactlab.engine import World
from enactlab.report.replay import Scene
from enactlab.report.schemas import Trace
from enactlab.report.style import GREEN, GREY, ORANGE, PURPLE, RED, SKY, subplots
from enactlab.worlds.detour import CAPTURE, PREY_Y, Detour
from enactlab.worlds.grip import Grip

_METERS = {"drive": PURPLE, "reflex": SKY, "goal": GREEN, "dual": RED}
_MOST_FRAMES = 400


def paths_figure(world: World, paths: Sequence[Trace]) -> Figure:
    """Where the body went, and beside it how the error that matters most fell with time."""
    figure, (plan, course) = subplots(1, 2, size=(8, 3.6))
    shades = ScalarMappable(Normalize(-0.5, len(paths) - 0.5), colormaps["viridis"])
    for trial, path in enumerate(paths):
        style: dict[str, Any] = {"color": shades.to_rgba(np.array(trial)), "linewidth": 1.0 if trial else 1.6}
        if isinstance(world, Detour):
            x, y = path["x"], path["y"]
            error = np.hypot(x - path["prey_x"], y - PREY_Y)
        else:
            x, y = path["x"] - path["target_x"], path["y"] - path["target_y"]
            error = path["aperture"] - path["size"] if isinstance(world, Grip) else np.hypot(x, y)
        plan.plot(x, y, **style)
        course.plot(error, **style)
    if isinstance(world, Detour):
        plan.plot(*zip(*world.barrier, strict=True), color=GREY, linewidth=5, zorder=0)
        plan.set(xlabel="x (cm)", ylabel="y (cm)")
    else:
        plan.set(xlabel="x from the target", ylabel="y from the target")
    tolerance = getattr(world, "tolerance", CAPTURE)
    course.axhspan(-tolerance * isinstance(world, Grip), tolerance, color=GREEN, alpha=0.2, linewidth=0)
    course.set(xlabel="step", ylabel="aperture − size" if isinstance(world, Grip) else "distance to the target")
    plan.set_aspect("equal", "datalim")
    figure.colorbar(shades, ax=course, label="trial after the change", ticks=MaxNLocator(integer=True))
    return figure


def scene(title: str, world: World, trace: Trace, agent: SchemaAgent) -> Scene:
    """One trial, with the activation of each schema that steers it."""
    length = len(trace["x"])
    frames = np.arange(0, length, -(-length // _MOST_FRAMES))
    trace = {k: v[frames] if v.ndim and k != "schemas" else v for k, v in trace.items()}
    view = Scene(title, frames.astype(float))
    world.picture(view, trace)
    view.meter("experiment", trace["exploring"], ORANGE)
    kinds = {schema.name: schema.kind for schema in agent.schemas}
    for name, activation in zip(trace["schemas"], trace["activation"].T, strict=True):
        if kinds.get(name) in _METERS:
            view.meter(str(name), activation, _METERS[kinds[name]])
    return view
