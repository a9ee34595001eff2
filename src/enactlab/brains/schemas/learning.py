"""L: what an agent makes of a trial. Schemas are tuned and built between trials (steps B to D)."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from enactlab.brains.schemas.causes import Causes
from enactlab.brains.schemas.constants import MAX_DELAY, Learner
from enactlab.brains.schemas.duals import construct_duals, train_duals
from enactlab.brains.schemas.goals import main_goals, target, tune_goals
from enactlab.brains.schemas.graph import Graph
from enactlab.brains.schemas.kinds import Obstacle, Origin
from enactlab.brains.schemas.memory import Memory, Steps
from enactlab.brains.schemas.obstacles import construct_obstacle
from enactlab.brains.schemas.predictors import at_extreme, check, discover, tune_predictors
from enactlab.settings import Settings

if TYPE_CHECKING:
    from enactlab.brains.schemas.mind import Mind

_ENOUGH = 3  # incoherent steps that are no accident
_REWARDS = 40


class Relation(Settings):
    """An item of R: a percept follows a motor after a delay."""

    cause: str
    effect: str
    delay: int = Field(ge=1, le=MAX_DELAY)
    reliability: float


def as_relations(graph: Graph, causes: dict[int, Causes]) -> tuple[Relation, ...]:
    return tuple(
        Relation(cause=graph.motors[motor], effect=graph.percepts[k], delay=delay, reliability=scores[motor, delay - 1])
        for k, (found, scores) in causes.items()
        for motor, delay in found
        if motor < len(graph.motors)
    )


def _changed_motors(
    graph: Graph, lived: Steps, earlier: Steps, before: Collection[str], learner: Learner
) -> dict[int, str]:
    """The motors that failed from the first, with the percept that showed it. An obstacle comes later."""
    changed = {}
    for channel, predictor in graph.predictors().items():
        record, seen = check(graph, predictor, lived, learner), earlier.then[:, channel]
        if not np.isfinite(seen).any():
            continue
        low, high = np.nanmin(seen), np.nanmax(seen)
        aim = lived.now[:, channel] + record.effect
        # Pushing outwards at the end of a percept's range may only have met a stop.
        fair = record.clear & np.where(record.effect > 0, aim < high, aim > low)
        # A motor that changed `before`, to an unknown effect, may be holding the percept at its stop.
        causes = set(graph.channels(predictor, "cause"))
        unknown = [k for k, name in enumerate(graph.motors) if name in before and k not in causes]
        fair &= ~(at_extreme(lived.now[:, channel], low, high) & lived.commands[:, unknown].any(axis=(1, 2)))
        for motor in causes:
            failed = record.incoherent[fair & (record.motor == motor)]
            if len(failed) >= _ENOUGH and failed[:_ENOUGH].all() and failed.mean() > 0.7:
                changed[motor] = graph.percepts[channel]
    return changed


def _mark_blocked(graph: Graph, lived: Steps, changed: dict[int, str], learner: Learner) -> dict[int, int]:
    """Mark the incoherent steps that pointed at a goal. Returns the motor that blocks each goal's channel."""
    blocks, predictors = {}, graph.predictors()
    for channel, goal in main_goals(graph).items():
        if channel in predictors:
            record = check(graph, predictors[channel], lived, learner)
            toward = record.effect * (target(graph, goal, lived.now) - lived.now[:, channel]) > 0
            rows = record.incoherent & toward & ~np.isin(record.motor, list(changed))
            lived.blocked[rows] = record.motor[rows]
            if rows.sum() >= _ENOUGH:
                blocks[channel] = int(np.bincount(record.motor[rows]).argmax())
    return blocks


def _troubles(mind: "Mind", graph: Graph, changed: dict[int, str], trial: int) -> dict[int, Origin]:
    """The goals that need a dual, by channel, with the reason."""
    unmet = mind.unmet or ([] if mind.rewarded else mind.unmet_now())
    troubles, predictors = {}, graph.predictors()
    for channel, goal in main_goals(graph).items():
        causes = graph.channels(predictors[channel], "cause") if channel in predictors else []
        if broken := [motor for motor in causes if motor in changed]:
            reason = f"incoherence: {graph.motors[broken[0]]} did not move {changed[broken[0]]} as predicted"
        elif goal.name in unmet:
            reason = f"{goal.name} was unmet when {'progress stalled' if mind.unmet else 'the trial failed'}"
        else:
            continue
        troubles[channel] = Origin(trial=trial, reason=reason)
    return troubles


def learn(mind: "Mind", lived: Steps) -> dict[str, Any]:
    """The settings of the agent that a trial has changed."""
    agent = mind.agent
    graph, learner, memory, trial = agent.graph(), agent.learner, agent.memory, agent.memory.trials
    steps, rewarded = agent.remembered()

    changed = {} if mind.babbling else _changed_motors(graph, lived, steps, memory.changed, learner)
    blocks = _mark_blocked(graph, lived, changed, learner)
    troubles = {k: why for k, why in _troubles(mind, graph, changed, trial).items() if k not in blocks}
    dates = dict(memory.changed)
    for name in (graph.motors[motor] for motor in changed):
        steps = steps[steps.trial >= dates.get(name, 0)]  # only one earlier state of a motor is allowed for
        dates[name] = trial
    steps = (steps + lived).latest(learner.memory)
    valuable = lived[lived.value > learner.value_threshold]
    rewarded = (rewarded + valuable)[-_REWARDS:]

    since = np.array([dates.get(name, 0) for name in graph.motors])
    causes, predicted = discover(steps, since, learner), graph.predictors().keys()
    tune_predictors(graph, steps, since, causes, learner, trial)
    if len(valuable) and len(rewarded) >= learner.goal_samples:
        tune_goals(graph, steps, rewarded, learner, trial)
    if agent.construction and not mind.babbling:
        suspects = set(blocks.values())
        if graph.predictors().keys() != predicted:  # a new predictor may explain old blocks better
            suspects |= {graph.channels(obstacle, "cause")[0] for obstacle in graph.of(Obstacle)}
        for motor in sorted(suspects):
            construct_obstacle(graph, motor, steps, learner, trial)
        construct_duals(graph, troubles, dates, steps)
    train_duals(graph, steps, learner)

    return {
        "schemas": tuple(graph.schemas.values()),
        "connections": graph.connections,
        "support": graph.support,
        "relations": as_relations(graph, causes),
        "memory": Memory(
            trials=trial + 1, steps=steps.pack(), rewarded=rewarded.pack(), changed=dates, deck=tuple(mind.deck)
        ),
    }
