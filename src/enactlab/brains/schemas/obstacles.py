"""Explaining blocked steps: where a motor fails, and which subgoals lead round that place."""

from typing import Literal, NamedTuple

import numpy as np

from enactlab.brains.schemas.constants import Learner
from enactlab.brains.schemas.duals import causes_by_strength, duals_of, recruit
from enactlab.brains.schemas.goals import main_goals, motivation
from enactlab.brains.schemas.graph import Graph
from enactlab.brains.schemas.kinds import Goal, Obstacle, Origin
from enactlab.brains.schemas.memory import FREE, Steps
from enactlab.brains.schemas.predictors import check

_SIDES: tuple[Literal[-1, 1], ...] = (-1, 1)


class Exit(NamedTuple):
    channel: int
    side: Literal[-1, 1]
    extent: np.ndarray  # how far to that side each free passage was
    explains: np.ndarray  # whether that is further than any blocked step


def _gate(graph: Graph, motor: int, stuck: Steps, learner: Learner) -> tuple[int, Obstacle] | None:
    """A percept that the motor drives, and that is stuck at one level whenever it is blocked.

    A goal's own percept says where the reward is rather than the obstacle, so it comes last.
    """
    goals, gates = main_goals(graph), []
    for channel, predictor in graph.predictors().items():
        record = check(graph, predictor, stuck, learner)
        values = stuck.now[record.incoherent & (record.motor == motor), channel]
        if len(values) > len(stuck) / 2 and (scatter := values.std() / predictor.reach) < 0.5:
            direction = _SIDES[int(np.median(record.effect[record.incoherent]) > 0)]
            obstacle = Obstacle(
                name=f"obstacle to {graph.motors[motor]}", level=np.median(values), direction=direction,
                margin=3 * max(predictor.noise, 0.02 * predictor.reach),
            )  # fmt: skip
            gates.append((channel in goals, scatter, channel, obstacle))
    return min(gates, key=lambda gate: gate[:3])[2:] if gates else None


def _exits(
    graph: Graph, motor: int, stuck: Steps, passed: Steps, learner: Learner
) -> list[tuple[Exit, float]]:
    """Up to two sides of percepts that tell passages from blocked steps, each with its nearest safe value."""
    goals, candidates = main_goals(graph), []
    for channel, predictor in graph.predictors().items():
        if motor in graph.channels(predictor, "cause") or np.isnan(stuck.now[:, channel]).any():
            continue
        # The obstacle was met somewhere within a step, so take the end of the step that leaves no doubt.
        failed, free = (
            each.now[:, [channel]] + np.outer(check(graph, predictor, each, learner).effect, (0, 1))
            for each in (stuck, passed)
        )
        for side in _SIDES:
            extent = (side * free).max(axis=1)
            candidates.append(Exit(channel, side, extent, extent > (side * failed).min(axis=1).max()))

    chosen: list[Exit] = []
    left = np.ones(len(passed), bool)
    while len(chosen) < 2 and (useful := [c for c in candidates if (c.explains & left).any()]):
        if any(c.channel not in goals for c in chosen + useful):
            useful = [c for c in useful if c.channel not in goals]
        if not useful:
            break
        # Percepts are centred on the body, so of two that fit alike, take the one whose edge is nearer to 0.
        chosen.append(
            max(useful, key=lambda c: ((c.explains & left).sum(), -abs(c.extent[c.explains].min())))
        )
        left &= ~chosen[-1].explains
    alone = np.sum([c.explains for c in chosen], axis=0) == 1
    return [(c, c.side * c.extent[c.explains & alone].min()) for c in chosen if (c.explains & alone).any()]


def construct_obstacle(graph: Graph, motor: int, steps: Steps, learner: Learner, trial: int) -> bool:
    """Build or revise the obstacle to a motor, with a subgoal and its dual for each way round."""
    stuck = steps[steps.blocked == motor]
    if not (found := _gate(graph, motor, stuck, learner)):
        return False
    gate, obstacle = found
    before, after = (
        obstacle.direction * (each[:, gate] - obstacle.level) for each in (steps.now, steps.then)
    )
    pushed = obstacle.direction * check(graph, graph.predictors()[gate], steps, learner).effect
    through = (before < obstacle.margin) & (before + pushed > -obstacle.margin) & ~(after < obstacle.margin)
    exits = _exits(
        graph,
        motor,
        stuck[np.isfinite(stuck.now[:, gate])],
        steps[through & (steps.blocked == FREE)],
        learner,
    )
    if not exits:
        return False

    name, goals = graph.motors[motor], main_goals(graph)
    reason = f"incoherence: {name} was blocked for {len(stuck)} steps, with {graph.percepts[gate]} stuck"
    graph.put(obstacle, Origin(trial=trial, reason=reason), {"gate": [graph.percepts[gate]], "cause": [name]})
    outdated = {
        goal.name for goal in graph.of(Goal) if goal.origin and obstacle.name in graph.support[goal.name]
    }
    value = learner.discount * max(
        goal.value for goal in goals.values()
    )  # equation 12, one link from the goal
    for way, safe in exits:
        percept, room = graph.percepts[way.channel], 0.25 * graph.predictors()[way.channel].reach
        word = "above" if way.side > 0 else "below"
        subgoal = Goal(
            name=f"subgoal {percept} {word}", offset=safe + way.side * room, tolerance=room, side=way.side,
            value=value, bias=-1.0,
        )  # fmt: skip
        origin = Origin(trial=trial, reason=f"{name} was free with {percept} {word} {safe:.2g}")
        graph.put(subgoal, origin, {"objective": [percept]}, motivation(graph, value) | {obstacle.name: 1.0})
        outdated.discard(subgoal.name)
        helper = causes_by_strength(graph, way.channel, steps)[0]
        recruit(graph, subgoal, helper, Origin(trial=trial, reason=f"{graph.motors[helper]} moves {percept}"))
        for goal in goals.values():
            if rival := duals_of(graph, goal).get(helper):
                graph.support.setdefault(rival.name, {})[subgoal.name] = -20.0
    for stale in sorted(outdated):
        graph.remove(stale)
    return True
