"""The whole dynamical analysis of one agent, and its report: `enactlab dynamics`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis import dynamics
from enactlab.analysis.dynamics import Cycle, Diagram, Landscape
from enactlab.analysis.dynamics.field import checked_inputs, recurrent
from enactlab.analysis.dynamics.portraits import main_neurons, settling_times
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain, simulate
from enactlab.formats.agents import load_agent
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.formats.output import check_folder

if TYPE_CHECKING:
    import xarray as xr

    from enactlab.report.page import Page
    from enactlab.studies.base import Study

_LISTED = 40
_MOST_BRANCHES = 30  # a diagram with more is slow and unreadable, so it is drawn only on request


def _numbers(values: np.ndarray) -> str:
    return " ".join(f"{value:.4g}" for value in np.round(values, 6) + 0.0)


@dataclass(frozen=True)
class Dynamics:
    """What `analyse_dynamics` found."""

    landscape: Landscape
    diagram: Diagram | None

    def _shares(self) -> dict[int, float]:
        return dict(zip(map(id, self.landscape.attractors), self.landscape.shares.tolist(), strict=True))

    def json(self) -> str:
        found, shares = self.landscape, self._shares()
        return to_json({
            "inputs": found.equilibria.inputs,
            "complete": found.equilibria.complete,
            "doubt": found.equilibria.doubt,
            "equilibria": [p.as_dict() | {"basin": shares.get(id(p), 0.0)} for p in found.equilibria],
            "cycles": [c.as_dict() | {"basin": shares[id(c)]} for c in found.cycles],
            "unsettled": found.unsettled,
            "continuation": self.diagram and self.diagram.as_dict(),
        })  # fmt: skip

    def rows(self) -> list[dict[str, str]]:
        """The attractors, then the other equilibria."""
        shares, rows = self._shares(), []
        for each in [*self.landscape.attractors, *(p for p in self.landscape.equilibria if not p.stable)]:
            if isinstance(each, Cycle):
                kind, state = f"cycle, period {each.period:.5g}", each.states[0]
                leading = f"multiplier {abs(each.multipliers[0]):.3g}"
            else:
                kind, state, value = each.kind, each.state, each.eigenvalues[0]
                leading = f"{value.real:.3g}" + (f" ± {abs(value.imag):.3g}i" if abs(value.imag) > 1e-7 else "")
            basin = f"{shares[id(each)]:.1%}" if id(each) in shares else ""
            rows.append({"kind": kind, "basin": basin, "leading eigenvalue": leading, "state": _numbers(state)})
        return rows

    def remarks(self) -> list[str]:
        """What the table leaves out."""
        lines = []
        if self.landscape.unsettled:
            lines.append(
                f"{self.landscape.unsettled:.1%} of random states reached none of these attractors: "
                "the circuit may be chaotic, quasi-periodic or very slow."
            )
        if diagram := self.diagram:
            points = [f"{b.kind.replace('hopf', 'Hopf')} at {b.value:.7g}" for b in diagram.bifurcations]
            more = f", and {len(points) - _LISTED} more" if len(points) > _LISTED else ""
            listed = ", ".join(points[:_LISTED]) or "no bifurcation"
            way = f"Along {diagram.parameter} from {diagram.start:g} to {diagram.stop:g}"
            lines.append(f"{way}: {listed}{more}. {diagram.doubt}".strip())
        return lines

    def __str__(self) -> str:
        rows = self.rows()
        table = [list(rows[0]), *(list(row.values()) for row in rows[:_LISTED])] if rows else []
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        lines += [f"... and {len(rows) - _LISTED} more; --json lists all."] if len(rows) > _LISTED else []
        return "\n".join([str(self.landscape.equilibria), *lines, *self.remarks()])


def _trials(study: "Study", agent: Brain) -> "xr.Dataset":
    """A few real trials, as the first body lives them."""
    world, brain = study.rig(agent)
    names, every = ("brain.y", "brain.outputs", "sensors"), max(1, world.steps // 16_000)
    record = simulate(world, brain, 8, record=names, every=every, jobs=1).record.isel(body=0)
    return record.rename({"brain.y": "y", "brain.outputs": "outputs"})


def _add_switching(page: "Page", brain: CTRNN, on: np.ndarray, neurons: Any, trials: "xr.Dataset | None") -> None:
    from enactlab.report import dynamics as figures

    pair = list(main_neurons(brain, neurons))
    shown = list(dict.fromkeys([*pair, *recurrent(brain), *range(brain.size)]))[:3]
    loop, rng = dynamics.hysteresis(brain, None, on), np.random.default_rng(0)
    visited = (loop if trials is None else trials).y.values.reshape(-1, brain.size)
    starts = rng.choice(visited[np.isfinite(visited).all(axis=1)], 50)
    if trials is None:
        starts += rng.normal(0, 2, starts.shape)
    panels = {}
    for title, inputs in (("input off", None), ("input on", on)):
        paths = brain.outputs(dynamics.integrate(brain, starts, settling_times(brain, 120), inputs))
        stable = [point.outputs for point in dynamics.equilibria(brain, inputs).stable]
        panels[title] = (paths, np.reshape(stable, (-1, brain.size)))
    source = "around the hysteresis loop" if trials is None else "drawn from real trials"
    page.heading("Switching the input")
    page.text(f"Off is 0 on every sensor. On is {_numbers(on)}.")
    page.figure(
        "relaxation", figures.relaxation_figure(panels, shown),
        f"Trajectories under each input from 50 states {source}. Stars are stable equilibria.",
    )  # fmt: skip
    paths_by_title = {"on, then off again": (loop.time.values, loop.outputs.values)}
    if trials is not None:
        paths_by_title["a real trial"] = (trials.time.values[:8000], trials.outputs.values[:1, :8000])
    page.figure(
        "hysteresis", figures.flow_speed_figure(paths_by_title, pair),
        "Where the way back differs from the way there, the circuit remembers its input. Slow stretches hold "
        "that memory longest.",
    )  # fmt: skip


def _report(
    found: Dynamics, brain: CTRNN, name: str, on: np.ndarray, neurons: Any, trials: "xr.Dataset | None"
) -> "Page":
    from enactlab.report import dynamics as figures
    from enactlab.report.page import Page

    points, rows = found.landscape.equilibria, found.rows()
    page = Page("Dynamics", f"{name}; input {_numbers(points.inputs) or 'none'}")
    page.tiles([
        ("Equilibria", len(points), "all there are" if points.complete else "there may be more"),
        ("Stable", len(points.stable), "every eigenvalue negative"),
        ("Limit cycles", len(found.landscape.cycles), "attracting ones, found by search"),
    ])  # fmt: skip
    if points.doubt:
        page.note("Completeness is not shown", points.doubt, warning=True)
    page.heading("Equilibria and attractors")
    page.table(rows[:300], "Basin is the share of random states that end there. dynamics.json has every number.")
    for remark in found.remarks():
        page.text(remark)

    paths = np.zeros((0, 0, brain.size)) if trials is None else trials.y.values
    plane = dynamics.phase_plane(brain, points.inputs, neurons, covering=paths)
    basins, caption = None, "Arrows show the flow."
    if len(found.landscape.attractors) > 1 and brain.size > 1:
        basins = dynamics.basin_map(brain, found.landscape, plane, every=2 if brain.size < 6 else 4)
        caption += " Shading shows the basins."
    if brain.size > 2:
        caption += (
            " This is a slice: the other neurons are where the circuit settles from y = 0. Equilibria and "
            "trajectories are projected onto it, so they need not lie on its nullclines or follow its arrows."
        )
    page.heading("Phase portrait")
    portrait = figures.phase_portrait(plane, found.landscape, basins, list(paths))
    page.figure("phase-portrait", portrait, caption if brain.size > 1 else "Equilibria lie where the curve is 0.")
    if found.diagram:
        page.heading("Bifurcations")
        drawn = figures.bifurcation_figure(found.diagram, main_neurons(brain, neurons))
        page.figure("bifurcations", drawn, f"The equilibria as {found.diagram.parameter} changes.")
    if brain.size > 1 and on.any():
        _add_switching(page, brain, on, neurons, trials)
    if brain.size > 2 and trials is not None:
        words = [c.values.tolist() for c in trials.coords.values() if c.dtype.kind == "U" and c.dims == ("trial",)]
        drawn = figures.components_figure(dynamics.principal_components(trials.outputs), next(iter(words), None))
        page.heading("Principal components")
        page.figure("components", drawn, "The neurons' outputs in real trials. Dots mark the ends.")
    return page


def analyse_dynamics(
    agent: Brain | str | Path, inputs: ArrayLike | None = None, out: str | Path | None = None, *,
    vary: tuple[str, float, float] | None = None, neurons: tuple[int, int] | None = None,
    study: "Study | str | Path | None" = None,
) -> Dynamics:  # fmt: skip
    """Find a CTRNN's equilibria, cycles and basins under `inputs`, and its bifurcations along `vary`.

    `out` gets `report.html` and `dynamics.json`. The report lays real trials of `study` over the phase
    portrait of `neurons`, and varies the input if `vary` is None.
    """
    if study is None:
        brain = agent if isinstance(agent, Brain) else load_agent(agent)
    else:
        from enactlab.studies.load import agent_for, load_study

        study = load_study(study)
        brain = agent_for(agent, study)
    given = checked_inputs(brain, inputs)
    assert isinstance(brain, CTRNN)
    main_neurons(brain, neurons)
    check_folder(out, "dynamics.json")
    diagram = dynamics.continuation(brain, *vary, given) if vary else None
    found = dynamics.landscape(brain, given)
    if out is None:
        return Dynamics(found, diagram)

    trials = None if study is None else _trials(study, brain)
    on = given if given.any() else np.ones_like(given)
    if trials is not None and not given.any():
        readings = np.nan_to_num(trials.sensors.values.reshape(trials.y[..., 0].size, -1))
        # The most uneven reading, since an even one would keep a symmetric circuit on its diagonal.
        on = readings[np.pad(readings, ((0, 0), (0, 1))).std(axis=1).argmax()].round(2)
    if not vary and on.any() and found.equilibria.complete and len(found.equilibria) <= _MOST_BRANCHES:
        diagram = dynamics.continuation(brain, "input", min(0, on.min()), max(0, on.max()), given)
    result = Dynamics(found, diagram)
    name = f"A circuit of {brain.size}" if isinstance(agent, Brain) else Path(agent).name
    write_atomic(Path(out, "dynamics.json"), result.json())
    _report(result, brain, name, on, neurons, trials).write(out)
    return result
