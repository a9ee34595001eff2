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
from enactlab.report.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, subplots
from enactlab.worlds.detour import CAPTURE, PREY_Y, Detour
from enactlab.worlds.grip import Grip
from enactlab.worlds.reaching import Reaching, joints

_METERS = {"drive": PURPLE, "reflex": SKY, "goal": GREEN, "dual": RED}
_MOST_FRAMES = 400


def _barrier(world: Detour) -> list[tuple[Any, Any]]:
    return [(world.barrier_x + side * world.barrier_width / 2, world.barrier_y) for side in (-1, 1)]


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
        plan.plot(*zip(*_barrier(world), strict=True), color=GREY, linewidth=5, zorder=0)
        plan.set(xlabel="x (cm)", ylabel="y (cm)")
    else:
        plan.set(xlabel="x from the target", ylabel="y from the target")
    tolerance = getattr(world, "tolerance", CAPTURE)
    course.axhspan(-tolerance * isinstance(world, Grip), tolerance, color=GREEN, alpha=0.2, linewidth=0)
    course.set(
        xlabel="step", ylabel="aperture − size" if isinstance(world, Grip) else "distance to the target"
    )
    plan.set_aspect("equal", "datalim")
    figure.colorbar(shades, ax=course, label="trial after the change", ticks=MaxNLocator(integer=True))
    return figure


def _draw_grip(view: Scene, trace: Trace) -> None:
    """The hand's travel on the left, and a close view of its fingers on the right."""
    x, y, half = trace["x"], trace["y"], 5 * trace["aperture"]
    view.bounds = (-12, 28, -12, 12)
    view.circle(trace["target_x"], trace["target_y"], 1.0, GREEN, fill=False)
    view.circle(trace["target_x"], trace["target_y"], trace["size"] / 2, GREEN)
    view.circle(np.where(x < 12, x, np.nan), y, trace["aperture"] / 2, BLUE, fill=False)
    view.path([(12.5, -12), (12.5, 12)], GREY, width=0.5)
    touching = np.hypot(x - trace["target_x"], y - trace["target_y"]) <= 1
    view.circle(20, 1, 5 * trace["size"], GREEN, alpha=np.where(touching, 1.0, 0.15))
    view.path([(20 - half, 4), (20 - half, -4), (20 + half, -4), (20 + half, 4)], BLUE, width=4)
    view.path([(20, -4), (20, -9)], BLUE, width=4)


def _draw_detour(view: Scene, trace: Trace, world: Detour) -> None:
    reach = max(np.abs(trace["x"]).max(), abs(world.barrier_x) + world.barrier_width / 2, 18) + 3
    view.bounds = (
        -reach,
        reach,
        min(trace["y"].min(), 0) - 2,
        max(trace["y"].max(), PREY_Y, world.barrier_y) + 3,
    )
    view.path(_barrier(world), INK, width=4)
    view.circle(trace["prey_x"], PREY_Y, CAPTURE, GREEN)
    view.circle(trace["x"], trace["y"], 0.8, BLUE)


def _draw_arm(view: Scene, trace: Trace, world: Reaching) -> None:
    view.bounds = (-2, 2, -0.6, 2)
    ends = joints(trace["angles"]).T
    view.circle(trace["target_x"], trace["target_y"], world.tolerance, GREEN)
    view.path([(0, 0), *((end.real, end.imag) for end in ends)], BLUE, width=5)
    for end in (np.zeros(1), *ends[:-1]):
        view.circle(end.real, end.imag, 0.04, INK)


def scene(title: str, world: World, trace: Trace, agent: SchemaAgent) -> Scene:
    """One trial, with the activation of each schema that steers it."""
    length = len(trace["x"])
    frames = np.arange(0, length, -(-length // _MOST_FRAMES))
    trace = {k: v[frames] if v.ndim and k != "schemas" else v for k, v in trace.items()}
    view = Scene(title, frames.astype(float), (0, 1, 0, 1))
    if isinstance(world, Detour):
        _draw_detour(view, trace, world)
    elif isinstance(world, Reaching):
        _draw_arm(view, trace, world)
    else:
        _draw_grip(view, trace)
    view.meter("experiment", trace["exploring"], ORANGE)
    kinds = {schema.name: schema.kind for schema in agent.schemas}
    for name, activation in zip(trace["schemas"], trace["activation"].T, strict=True):
        if kinds.get(name) in _METERS:
            view.meter(str(name), activation, _METERS[kinds[name]])
    return view
