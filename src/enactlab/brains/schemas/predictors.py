"""Building and tuning predictive schemas (equations 3 and 4), and finding where they fail."""

from typing import NamedTuple

import numpy as np

from enactlab.brains.schemas.causes import Causes, find_causes, with_modulated
from enactlab.brains.schemas.constants import Learner
from enactlab.brains.schemas.graph import Graph
from enactlab.brains.schemas.kinds import Origin, Predictor
from enactlab.brains.schemas.mappings import Basis, Gains, as_matrix, regress, standardised
from enactlab.brains.schemas.memory import FREE, Steps

_FEWEST = 25  # steps from which causes are sought
_MOST_CAUSES = 6  # a motor with inertia counts once for each delay
_MOST_CONTEXTS = 4


def _ordinary(residuals: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """The rows that are no outliers, judged by those in which something was commanded."""
    sizes, effort = np.abs(residuals), np.abs(inputs).sum(axis=1)
    return sizes <= 6 * np.median(sizes[effort >= effort.mean()]) + 1e-9


def _design(own: np.ndarray, inputs: np.ndarray, features: np.ndarray) -> np.ndarray:
    products = (inputs[:, :, None] * features[:, None, :]).reshape(len(own), -1)
    return np.column_stack([own, np.ones(len(own)), products])


def _contexts(own: np.ndarray, change: np.ndarray, inputs: np.ndarray, percepts: np.ndarray) -> list[int]:
    """The percepts on which the commands' effects depend, chosen one at a time by a cubic fit."""

    def misfit(features: np.ndarray) -> float:
        """Generalised cross-validation, so that more weights alone earn nothing."""
        design = _design(own, inputs, features)
        return (regress(design, change)[1] ** 2).sum() / max(0.1, 1 - design.shape[1] / len(own)) ** 2

    z = standardised(percepts)
    free = list(z)
    chosen: list[int] = []
    features = np.ones((len(own), 1))
    error = first = misfit(features)
    while free and len(chosen) < _MOST_CONTEXTS and len(own) > 5 * inputs.shape[1] * (features.shape[1] + 6):
        trials = {
            k: np.column_stack([features, z[k], z[k] * z[k] * z[k], *(z[k] * z[j] for j in (*chosen, k))]) for k in free
        }
        errors = {k: misfit(f) for k, f in trials.items()}
        best = min(errors, key=lambda k: errors[k])
        if errors[best] > 0.85 * error:
            break
        chosen.append(best)
        free.remove(best)
        features, error = trials[best], errors[best]
    return sorted(chosen) if error < 0.5 * first and first > 1e-6 * (change**2).sum() else []


def at_extreme(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.abs(values - (low + high) / 2) >= 0.45 * (high - low)


def _usable(steps: Steps, channel: int) -> np.ndarray:
    """Where a percept is heard twice running, away from its extremes, which may be stops."""
    now, then = steps.now[:, channel], steps.then[:, channel]
    heard = np.isfinite(now + then)
    if not heard.any():
        return heard
    low, high = then[heard].min(), then[heard].max()
    stopped = at_extreme(now, low, high) | at_extreme(then, low, high)
    rows = heard & (~stopped | (steps.blocked != FREE))  # in a blocked step the stop is accounted for
    return rows if rows.sum() >= _FEWEST or low == high else heard


def _fit(
    name: str, channel: int, steps: Steps, commands: np.ndarray, causes: list[tuple[int, int]], bend: bool
) -> tuple[Predictor | None, list[tuple[int, int]], list[int]]:
    """A predictor, the causes that it keeps, and its context."""
    own, change = steps.now[:, channel], steps.then[:, channel] - steps.now[:, channel]
    inputs = np.column_stack([commands[:, motor, delay - 1] for motor, delay in causes])
    rows = _ordinary(regress(_design(own, inputs, np.ones((len(own), 1))), change)[1], inputs)
    context = _contexts(own[rows], change[rows], inputs[rows], steps.now[rows]) if bend else []
    rows &= (heard := np.isfinite(steps.now[:, context]).all(axis=1))
    basis = Basis.covering(steps.now[rows][:, context])
    features = basis.features(np.nan_to_num(steps.now[:, context]))
    design = _design(own, inputs, features)
    for _ in range(2):
        weights, residuals = regress(design[rows], change[rows], 1e-5 if context else 1e-9)
        rows = heard & _ordinary(change - design @ weights, inputs)
    table = weights[2:].reshape(len(causes), -1)
    power = inputs[rows] ** 2 + 1e-12  # a gain is known only where its motor was used
    sizes = np.sqrt(((features[rows] @ table.T) ** 2 * power).sum(axis=0) / power.sum(axis=0))
    current = np.array([motor < steps.commands.shape[1] for motor, _ in causes])
    kept = np.flatnonzero(current & (sizes > 0.1 * sizes.max()))
    if not len(kept):
        return None, [], []
    reach = np.bincount([causes[k][0] for k in kept], sizes[kept]).max()
    predictor = Predictor(
        name=name,
        delays=tuple(causes[k][1] for k in kept),
        leak=weights[0],
        drift=weights[1],
        gains=Gains(weights=as_matrix(table[kept]), basis=basis),
        noise=residuals.std(),
        reach=reach,
    )
    return predictor, [causes[k] for k in kept], context


def _commands(steps: Steps, since: np.ndarray) -> np.ndarray:
    """The commands that could act. `since` holds the trial in which each motor last changed.

    What a motor did before it changed is put down to a further motor, so those steps still teach the rest.
    """
    acted = steps.commands * (steps.blocked[:, None] != np.arange(len(since)))[:, :, None]
    stale = (steps.trial[:, None] < since)[:, :, None]
    return np.concatenate([acted * ~stale, (acted * stale)[:, since > 0]], axis=1)


def discover(steps: Steps, since: np.ndarray, learner: Learner) -> dict[int, Causes]:
    """The causes of each percept that has been heard enough. Motors are numbered as in `_commands`."""
    commands, most = _commands(steps, since), _MOST_CAUSES + 2 * int((since > 0).sum())
    relations = {}
    for k in range(steps.now.shape[1] if len(since) else 0):
        if (rows := _usable(steps, k)).sum() >= _FEWEST:
            data = steps.now[rows, k], steps.then[rows, k], commands[rows]
            relations[k] = find_causes(*data, learner.rule, most)
            if learner.nonlinear and learner.rule == "partial":
                relations[k] = with_modulated(relations[k], *data, steps.now[rows])
    return relations


def _parts(graph: Graph, predictor: Predictor, steps: Steps) -> np.ndarray:
    """The change that each motor should have made, (step, motor)."""
    motors = graph.channels(predictor, "cause")
    gains = predictor.gains.at(steps.now[:, graph.channels(predictor, "context")])
    commands = steps.commands[:, motors, np.array(predictor.delays) - 1]
    return (gains * commands) @ np.eye(len(graph.motors))[motors]


def _observed(graph: Graph, predictor: Predictor, steps: Steps) -> np.ndarray:
    """The change that occurred, less what would have come with no command."""
    (channel,) = graph.channels(predictor, "effect")
    return steps.then[:, channel] - (1 + predictor.leak) * steps.now[:, channel] - predictor.drift


def _coherent(graph: Graph, predictor: Predictor, lived: Steps, causes: list[tuple[int, int]]) -> bool:
    """Whether a routine trial went as predicted, so that there is nothing to tune (step B.a′)."""
    known, motors = graph.channels(predictor, "cause"), len(graph.motors)
    if lived.exploring.any() or any(motor not in known for motor, _ in causes if motor < motors):
        return False
    errors = _parts(graph, predictor, lived).sum(axis=1) - _observed(graph, predictor, lived)
    errors = errors[np.isfinite(errors)]
    return bool((errors**2).sum() <= len(errors) * (1.5 * predictor.noise) ** 2)


def tune_predictors(
    graph: Graph, steps: Steps, since: np.ndarray, relations: dict[int, Causes], learner: Learner, trial: int
) -> None:
    """Give each percept that has causes a predictor."""
    commands = _commands(steps, since)
    existing = graph.predictors()
    for channel in relations:
        rows = _usable(steps, channel)
        percept, causes, old = graph.percepts[channel], relations[channel].found, existing.get(channel)
        if old and (not old.origin or _coherent(graph, old, steps[steps.trial == trial], causes)):
            continue
        predictor, name = None, f"predict {percept}"
        if causes:
            predictor, kept, context = _fit(name, channel, steps[rows], commands[rows], causes, learner.nonlinear)
        if predictor is None:
            if old:
                graph.remove(old.name)
            continue
        names = [graph.motors[motor] for motor, _ in kept]
        reason = f"new cause-effect relation: {percept} follows {', '.join(dict.fromkeys(names))}"
        ports = {"effect": [percept], "cause": names, "context": [graph.percepts[k] for k in context]}
        graph.put(predictor, Origin(trial=trial, reason=reason), ports)


def jacobian(graph: Graph, predictor: Predictor, percepts: np.ndarray) -> np.ndarray:
    """∂x̂/∂u: what a unit command from each motor comes to, in each row of `percepts`."""
    gains = predictor.gains.at(percepts[:, graph.channels(predictor, "context")])
    return gains @ np.eye(len(graph.motors))[graph.channels(predictor, "cause")]


class Check(NamedTuple):
    """A predictor's record over some steps."""

    effect: np.ndarray
    """The change that the commands should have made."""
    motor: np.ndarray
    """The motor that should have made most of it."""
    clear: np.ndarray
    """Whether that was plain enough to be checked."""
    incoherent: np.ndarray


def check(graph: Graph, predictor: Predictor, steps: Steps, learner: Learner) -> Check:
    parts, seen = _parts(graph, predictor, steps), _observed(graph, predictor, steps)
    effect = parts.sum(axis=1)
    clear = np.isfinite(seen) & (np.abs(effect) > max(4 * predictor.noise, 0.3 * predictor.reach))
    clear &= np.abs(parts).max(axis=1) > 0.7 * np.abs(parts).sum(axis=1)
    incoherent = clear & (seen * effect < learner.incoherence * effect**2)
    return Check(effect, np.abs(parts).argmax(axis=1), clear, incoherent)
