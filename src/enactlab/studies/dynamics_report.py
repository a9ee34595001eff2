"""The report of `enactlab dynamics`."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from enactlab.analysis import dynamics
from enactlab.analysis.dynamics import Equilibria, Landscape
from enactlab.analysis.dynamics.field import recurrent
from enactlab.analysis.dynamics.portraits import settling_times
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import simulate
from enactlab.report import dynamics as figures
from enactlab.report.page import Page
from enactlab.studies.dynamics import Dynamics, numbers

if TYPE_CHECKING:
    from enactlab.studies.base import Study

_MOST_ROWS = 300
_MOST_SAMPLES = 16_000  # of a trial


def real_trials(study: "Study", agent: CTRNN) -> xr.Dataset:
    """A few trials of the study, as the first body lives them."""
    world, brain = study.rig(agent)
    names, every = ("brain.y", "brain.outputs", "sensors"), max(1, world.steps // _MOST_SAMPLES)
    record = simulate(world, brain, 8, record=names, every=every, jobs=1).record.isel(body=0)
    return record.rename({"brain.y": "y", "brain.outputs": "outputs"})


def telling_input(brain: CTRNN, trials: xr.Dataset | None) -> np.ndarray:
    """An input to set against none: a real reading, or else 1 on every sensor."""
    if trials is None:
        return np.ones(len(brain.input_weights))
    readings = np.nan_to_num(trials.sensors.values.reshape(trials.y[..., 0].size, -1))
    # The most uneven reading, since an even one would keep a symmetric circuit on its diagonal.
    # With a 0 beside them, a lone sensor's is its largest.
    return readings[np.pad(readings, ((0, 0), (0, 1))).std(axis=1).argmax()].round(2)


def _add_equilibria(page: Page, found: Dynamics) -> None:
    points = found.landscape.equilibria
    tiles = [
        ("Equilibria", len(points), "all there are" if points.complete else "there may be more"),
        ("Stable", len(points.stable), "nearby states return to them"),
        ("Limit cycles", len(found.landscape.cycles), "attracting ones, found by search"),
    ]
    page.tiles(tiles)
    if points.doubt:
        page.note("Completeness is not shown", points.doubt, warning=True)
    page.heading("Equilibria and attractors")
    caption = "Basin is the share of random states that end there. dynamics.json has every number."
    page.table(found.rows(_MOST_ROWS), caption)
    for remark in found.remarks():
        page.text(remark)


def _add_portrait(
    page: Page, found: Landscape, brain: CTRNN, neurons: tuple[int, ...], trials: xr.Dataset | None
) -> None:
    paths = np.zeros((0, 0, brain.size)) if trials is None else trials.y.values
    plane = dynamics.phase_plane(brain, found.equilibria.inputs, neurons, covering=paths)
    basins, caption = None, "Arrows show the flow." if brain.size > 1 else "Equilibria lie where the curve is 0."
    if len(found.attractors) > 1 and brain.size > 1:
        basins = dynamics.basin_map(brain, found, plane, every=2 if brain.size < 6 else 4)
        caption += " Shading shows the basins."
    if brain.size > 2:
        caption += (
            " This is a slice: the other neurons are where the circuit settles from y = 0. Equilibria and "
            "trajectories are projected onto it, so they need not lie on its nullclines or follow its arrows."
        )
    page.heading("Phase portrait")
    page.figure("phase-portrait", figures.phase_portrait(plane, found, basins, list(paths)), caption)


def _add_switching(
    page: Page, known: Equilibria, brain: CTRNN, on: np.ndarray, neurons: tuple[int, ...], trials: xr.Dataset | None
) -> None:
    shown = list(dict.fromkeys([*neurons, *recurrent(brain), *range(brain.size)]))[:3]
    loop, rng = dynamics.hysteresis(brain, None, on), np.random.default_rng(0)
    visited = (loop if trials is None else trials).y.values.reshape(-1, brain.size)
    starts = rng.choice(visited[np.isfinite(visited).all(axis=1)], 50)
    if trials is None:
        starts += rng.normal(0, 2, starts.shape)
    panels = {}
    for title, inputs in (("input off", np.zeros_like(on)), ("input on", on)):
        paths = brain.outputs(dynamics.integrate(brain, starts, settling_times(brain, 120), inputs))
        points = known if np.array_equal(inputs, known.inputs) else dynamics.equilibria(brain, inputs)
        stable = [point.outputs for point in points.stable]
        panels[title] = (paths, np.reshape(stable, (-1, brain.size)))
    page.heading("Switching the input")
    page.text(f"Off is 0 on every sensor. On is {numbers(on)}.")
    source = "around the hysteresis loop" if trials is None else "drawn from real trials"
    caption = f"Trajectories under each input from 50 states {source}. Stars are stable equilibria."
    page.figure("relaxation", figures.relaxation_figure(panels, shown), caption)

    ways = {"on, then off again": (loop.time.values, loop.outputs.values)}
    if trials is not None:
        first = trials.isel(trial=[0], time=slice(_MOST_SAMPLES // 2))
        ways["a real trial"] = (first.time.values, first.outputs.values)
    caption = (
        "Where the way back differs from the way there, the circuit remembers its input. Slow stretches hold "
        "that memory longest."
    )
    page.figure("hysteresis", figures.flow_speed_figure(ways, list(neurons)), caption)


def _add_components(page: Page, trials: xr.Dataset) -> None:
    words = (c.values.tolist() for c in trials.coords.values() if c.dtype.kind == "U" and c.dims == ("trial",))
    drawn = figures.components_figure(dynamics.principal_components(trials.outputs), next(words, None))
    page.heading("Principal components")
    page.figure("components", drawn, "The neurons' outputs in real trials. Dots mark the ends.")


def page_of(
    found: Dynamics, brain: CTRNN, name: str, on: np.ndarray, neurons: tuple[int, ...], trials: xr.Dataset | None
) -> Page:
    """The report, in the plane of `neurons`. The input is switched between 0 and `on`."""
    page = Page("Dynamics", f"{name}; input {numbers(found.landscape.equilibria.inputs) or 'none'}")
    _add_equilibria(page, found)
    _add_portrait(page, found.landscape, brain, neurons, trials)
    if found.diagram:
        page.heading("Bifurcations")
        caption = f"The equilibria as {found.diagram.parameter} changes."
        page.figure("bifurcations", figures.bifurcation_figure(found.diagram, neurons), caption)
    if len(neurons) > 1 and on.any():
        _add_switching(page, found.landscape.equilibria, brain, on, neurons, trials)
    if brain.size > 2 and trials is not None:
        _add_components(page, trials)
    return page
