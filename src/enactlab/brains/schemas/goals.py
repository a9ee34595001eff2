"""Building and tuning goal schemas from states of high value (equations 8 to 12)."""

import numpy as np

from enactlab.brains.schemas.constants import Learner
from enactlab.brains.schemas.graph import Graph
from enactlab.brains.schemas.kinds import Drive, Goal, Origin
from enactlab.brains.schemas.memory import Steps


def main_goals(graph: Graph) -> dict[int, Goal]:
    """The goals that are no subgoals, by the channel of their objective."""
    return {graph.channels(goal, "objective")[0]: goal for goal in graph.of(Goal) if not goal.side}


def target(graph: Graph, goal: Goal, percepts: np.ndarray) -> np.ndarray:
    """What a goal asks for in each row of `percepts`."""
    if not set(graph.sources(goal, "source")) <= set(graph.percepts):
        return np.full(len(percepts), np.nan)  # only primitive percepts are remembered
    return goal.offset + percepts[:, graph.channels(goal, "source")] @ np.array(goal.slopes)


def motivation(graph: Graph, value: float) -> dict[str, float]:
    """The support of a goal: the appetitive drives, weighted by its value."""
    drives = [drive.name for drive in graph.of(Drive) if not drive.aversive]
    return dict.fromkeys(drives, min(value, 1.0) / max(len(drives), 1))


def _line(wanted: np.ndarray, sources: dict[int, np.ndarray]) -> tuple[float, float, dict[int, float]]:
    """Scatter, offset and slopes of a constant, or of a line in one source if that halves the scatter."""
    fits: list[tuple[float, float, dict[int, float]]] = [(wanted.std(ddof=1), wanted.mean(), {})]
    for channel, source in sources.items():
        slope = np.cov(source, wanted)[0, 1] / source.var(ddof=1)
        rest = wanted - slope * source
        if rest.std(ddof=2) < 0.5 * fits[0][0]:
            fits.append((rest.std(ddof=2), rest.mean(), {channel: slope}))
    return min(fits, key=lambda fit: fit[0])


def _usual_distance(errors: np.ndarray, trials: np.ndarray) -> float:
    """The root mean square of the errors in the median trial."""
    heard = np.isfinite(errors)
    trial = np.unique(trials[heard], return_inverse=True)[1]
    return np.sqrt(np.median(np.bincount(trial, errors[heard] ** 2) / np.bincount(trial))) if heard.any() else np.nan


def _context(errors: np.ndarray, nearer: np.ndarray, steps: Steps, rewarded: Steps, reach: float) -> list[int]:
    """The percepts that come and go, but are there while the goal is approached and when it is reached."""
    approach = errors - nearer > 0.25 * reach
    if not approach.any():
        return []
    heard = np.isfinite(steps.now)
    needed = (heard[approach].mean(axis=0) >= 0.9) & np.isfinite(rewarded.then).all(axis=0)
    return np.flatnonzero(needed & ~heard.all(axis=0)).tolist()


def tune_goals(graph: Graph, steps: Steps, rewarded: Steps, learner: Learner, trial: int) -> None:
    """Give a goal to each percept that the agent moves to much the same value whenever it is rewarded.

    One that merely stayed where it was in those trials, like an unused joint, would be a superstition.
    """
    steps = steps[np.isin(steps.trial, rewarded.trial) & (steps.exploring == 0)]
    predictors, existing, states = graph.predictors(), main_goals(graph), rewarded.then
    heard = np.flatnonzero(np.isfinite(states).all(axis=0)).tolist()
    sources = {k: states[:, k] for k in heard if k not in predictors and k not in existing and states[:, k].std() > 0}
    for channel in (k for k in heard if k in predictors):
        old, predictor, percept = existing.get(channel), predictors[channel], graph.percepts[channel]
        scatter, offset, slopes = _line(states[:, channel], sources)
        wanted = offset + steps.now[:, list(slopes)] @ np.array(list(slopes.values()))
        before, after = (np.abs(wanted - each[:, channel]) for each in (steps.now, steps.then))
        allowed = learner.goal_spread * _usual_distance(before, steps.trial)
        if old and old.origin and scatter > 2 * allowed:
            graph.remove(old.name)
        if (old and not old.origin) or not scatter < allowed:
            continue
        if old:  # later approaches were steered by this context, so they say nothing about it
            context = [name for name in graph.support.get(old.name, ()) if name in graph.percepts]
        else:
            context = [graph.percepts[k] for k in _context(before, after, steps, rewarded, predictor.reach)]
        goal = Goal(
            name=f"goal {percept}",
            offset=offset,
            slopes=tuple(slopes.values()),
            tolerance=3 * scatter,
            value=rewarded.value.mean(),
            bias=-float(len(context)),  # so that it needs all of its context
        )
        graph.put(
            goal,
            Origin(trial=trial, reason=f"{percept} was alike in {len(rewarded)} states of high value"),
            {"objective": [percept], "source": [graph.percepts[k] for k in slopes]},
            motivation(graph, goal.value) | dict.fromkeys(context, 1.0),
        )
