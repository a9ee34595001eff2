"""The whole dynamical analysis of one agent: `enactlab dynamics`."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis import dynamics
from enactlab.analysis.dynamics import Cycle, Diagram, Landscape
from enactlab.analysis.dynamics.field import checked_inputs
from enactlab.analysis.dynamics.portraits import main_neurons
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Brain
from enactlab.formats.agents import load_agent
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.formats.output import check_folder

if TYPE_CHECKING:
    from enactlab.studies.base import Study

_NAMES = {"fold": "fold", "hopf": "Hopf point", "branch": "branch point"}
_LISTED = 40
_MOST_BRANCHES = 30  # a diagram with more is slow and unreadable, so it is drawn only on request


def numbers(values: np.ndarray) -> str:
    """A state or an input, short enough for a table."""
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
        about = {
            "inputs": found.equilibria.inputs,
            "complete": found.equilibria.complete,
            "doubt": found.equilibria.doubt,
            "equilibria": [p.as_dict() | {"basin": shares.get(id(p), 0.0)} for p in found.equilibria],
            "cycles": [c.as_dict() | {"basin": shares[id(c)]} for c in found.cycles],
            "unsettled": found.unsettled,
            "continuation": self.diagram and self.diagram.as_dict(),
        }
        return to_json(about)

    def rows(self, most: int | None = None) -> list[dict[str, str]]:
        """The attractors, then the other equilibria: at `most` so many."""
        shares, rows = self._shares(), []
        for each in [*self.landscape.attractors, *(p for p in self.landscape.equilibria if not p.stable)][:most]:
            if isinstance(each, Cycle):
                kind, state = f"cycle, period {each.period:.5g}", each.states[0]
                leading = f"multiplier {abs(each.multipliers[0]):.3g}"
            else:
                kind, state, value = each.kind, each.state, each.eigenvalues[0]
                leading = f"{value.real:.3g}" + (f" ± {abs(value.imag):.3g}i" if abs(value.imag) > 1e-7 else "")
            basin = f"{shares[id(each)]:.1%}" if id(each) in shares else ""
            rows.append({"kind": kind, "basin": basin, "leading eigenvalue": leading, "state": numbers(state)})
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
            counts = Counter((_NAMES[b.kind], f"{b.value:.7g}") for b in diagram.bifurcations)
            points = [f"{n} {kind}s at {at}" if n > 1 else f"{kind} at {at}" for (kind, at), n in counts.items()]
            more = f", and {len(points) - _LISTED} more" if len(points) > _LISTED else ""
            listed = ", ".join(points[:_LISTED]) or "no bifurcation"
            way = f"Along {diagram.parameter} from {diagram.start:g} to {diagram.stop:g}"
            lines.append(f"{way}: {listed}{more}. {diagram.doubt}".strip())
        return lines

    def __str__(self) -> str:
        rows = self.rows(_LISTED)
        table = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        if more := len(self.landscape.equilibria) + len(self.landscape.cycles) - len(rows):
            lines.append(f"... and {more} more; --json lists all.")
        return "\n".join([str(self.landscape.equilibria), *lines, *self.remarks()])


def analyse_dynamics(
    agent: Brain | str | Path,
    inputs: ArrayLike | None = None,
    out: str | Path | None = None,
    *,
    vary: tuple[str, float, float] | None = None,
    neurons: tuple[int, int] | None = None,
    study: "Study | str | Path | None" = None,
) -> Dynamics:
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

    from enactlab.studies import dynamics_report

    trials = None if study is None else dynamics_report.real_trials(study, brain)
    on = given if given.any() else dynamics_report.telling_input(brain, trials)
    if not vary and on.any() and found.equilibria.complete and len(found.equilibria) <= _MOST_BRANCHES:
        diagram = dynamics.continuation(brain, "input", min(0, on.min()), max(0, on.max()), given)
    result = Dynamics(found, diagram)
    name = f"A circuit of {brain.size}" if isinstance(agent, Brain) else Path(agent).name
    write_atomic(Path(out, "dynamics.json"), result.json())
    dynamics_report.page_of(result, brain, name, on, main_neurons(brain, neurons), trials).write(out)
    return result
