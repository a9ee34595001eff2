"""Testing a saved agent on a table of trials."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enactlab.engine import Brain, Columns, Simulator
from enactlab.engine.trials import prepare, structural
from enactlab.errors import EnactlabError
from enactlab.search.step_check import StepCheck, with_fine_step
from enactlab.studies.load import StudySource, agent_for, load_study

if TYPE_CHECKING:
    import pandas as pd

MAX_WORLDS = 10_000


def _read_trials(path: str | Path, simulator: Simulator) -> tuple[Columns, Columns]:
    """The file's trial columns, and its columns of remarks."""
    from enactlab.formats.tables import read_table

    frame, world = read_table(path), simulator.world
    if not any(isinstance(name, str) for name in frame):
        raise EnactlabError(f"{path} needs a first row that names its columns: {', '.join(world.columns)}.")
    spelling = {v.name.lower(): v.name for v in simulator.layout.variables}
    words = [word for each in world.categories.values() for word in each]
    table, remarks = {}, {}
    for label, column in frame.items():
        if not isinstance(label, str):  # a column with no name is a spreadsheet's row number
            continue
        name = "_".join(label.lower().split())
        if (name := spelling.get(name, name)) in table:
            raise EnactlabError(f"{path} has more than one column named '{name}'.")
        # An unknown column of numbers or of the world's own words is more likely misspelt, so it is an error.
        if name not in spelling and column.dtype.kind != "f" and not column.str.lower().isin(words).any():
            remarks[label] = column.to_numpy()
        else:
            table[name] = column.to_numpy()
    # A table that `evaluate` printed can be given back to it: its outcomes are worked out anew.
    if others := table.keys() - {*world.columns, "seed"}:
        outcomes = {*simulator.run().outcomes, "score_fine"}
        table = {name: values for name, values in table.items() if name not in others & outcomes}
    if not table:
        raise EnactlabError(f"{path} has none of the trial columns: {', '.join(world.columns)}.")
    return table, remarks


def _table(simulator: Simulator, trials: Any, seed: int, check_step: bool, jobs: int | None) -> "pd.DataFrame":
    result = simulator.run(trials, seed=seed)
    table = result.table()
    if check_step:
        if "score" not in result.outcomes:
            raise EnactlabError(f"The world {type(result.world).__name__} has no score to check the step size by.")
        fine = Simulator(with_fine_step(simulator.world), simulator.brains, simulator.way, jobs)
        table["score_fine"] = fine.run(result.trials or len(result), seed=seed)["score"]
    return table


def _table_in_parts(simulator: Simulator, trials: Any, seed: int, check_step: bool, jobs: int | None) -> "pd.DataFrame":
    """Trials that differ in a setting such as `fall_speed` last differently long, and so run in worlds of their own."""
    import pandas as pd

    world = simulator.world
    settings = {f"{prefix}{name}" for name in type(world).model_fields for prefix in ("", "world.")}
    if not hasattr(trials, "keys") or settings.isdisjoint(trials.keys()):
        return _table(simulator, trials, seed, check_step, jobs)
    table, _ = prepare(world, trials, seed)
    if not (names := structural(world, table)):
        return _table(simulator, table, seed, check_step, jobs)
    groups = pd.DataFrame({name: table[name] for name in names}).groupby(names).indices
    if len(groups) > MAX_WORLDS:
        raise EnactlabError(f"A table may hold up to {MAX_WORLDS:,} different values of {' and '.join(names)}.")
    parts = []
    for rows in groups.values():
        own = world.replace({name: float(table[name][rows[0]]) for name in names})
        chosen = {name: column[rows] for name, column in table.items()}
        part = _table(Simulator(own, simulator.brains, simulator.way, jobs), chosen, seed, check_step, jobs)
        parts.append(part.set_axis(rows))
    return pd.concat(parts).sort_index()


def evaluate(
    agent: Brain | str | Path, study: StudySource, trials: Any = None, *, overrides: Mapping[str, Any] | None = None,
    exact: bool = False, check_step: bool = False, seed: int = 0, jobs: int | None = None,
) -> "pd.DataFrame":  # fmt: skip
    """One row a trial: its columns, then its outcomes.

    `trials` is a table, a table's file, or a number of random trials; by default the study's standard ones.
    `check_step` adds `score_fine`, the score at a tenth of the step, and a verdict in `attrs["step_check"]`.
    It implies `exact`, so that rounding is not mistaken for an effect of the step.
    """
    loaded = load_study(study, overrides)
    world, brain = loaded.rig(agent_for(agent, loaded))
    simulator = Simulator(world, brain, "exact" if exact or check_step else "lanes", jobs)
    remarks: Columns = {}
    if isinstance(trials, str | Path):
        trials, remarks = _read_trials(trials, simulator)
    table = _table_in_parts(simulator, loaded.standard_trials() if trials is None else trials, seed, check_step, jobs)
    if check_step:
        table.attrs["step_check"] = StepCheck(world.dt, float(table["score"].mean()), float(table["score_fine"].mean()))
    for name, column in remarks.items():
        table[name] = table.get(name, column)
    return table
