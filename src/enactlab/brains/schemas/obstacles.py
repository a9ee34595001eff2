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
_ROOM = 0.25  # reaches by which a subgoal lies beyond what is known to be safe


class Side(NamedTuple):
    """One side of a percept, along which the agent might get round."""

    channel: int
    sign: Literal[-1, 1]
    blocked: float  # the furthest to this side that a step was blocked
    free: np.ndarray  # how far to this side each passage was

    @property
    def explains(self) -> np.ndarray:
        return self.free > self.blocked


class Exit(NamedTuple):
    side: Side
    safe: float
    guessed: bool = False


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
                name=f"obstacle to {graph.motors[motor]}",
                level=np.median(values),
                direction=direction,
                margin=3 * max(predictor.noise, 0.02 * predictor.reach),
            )
            gates.append((channel in goals, scatter, channel, obstacle))
    return min(gates, key=lambda gate: gate[:3])[2:] if gates else None


def _sides(graph: Graph, motor: int, stuck: Steps, passed: Steps, learner: Learner) -> list[Side]:
    """Both sides of each percept that other motors drive, and that was heard in every blocked step."""
    sides = []
    for channel, predictor in graph.predictors().items():
        if motor in graph.channels(predictor, "cause") or np.isnan(stuck.now[:, channel]).any():
            continue
        # The obstacle was met somewhere within a step, so take the end of the step that leaves no doubt.
        failed, free = (
            each.now[:, [channel]] + np.outer(check(graph, predictor, each, learner).effect, (0, 1))
            for each in (stuck, passed)
        )
        sides += [Side(channel, k, (k * failed).min(axis=1).max(), (k * free).max(axis=1)) for k in _SIDES]
    return sides


def _exits(graph: Graph, sides: list[Side]) -> list[Exit]:
    """Up to two sides that tell passages from blocked steps, each with its nearest safe value.

    Percepts are centred on the body, so 0 is special. Of two sides that fit alike, the one whose edge is
    nearer to 0 is taken. If only one way round is known, a percept that had one sign in every blocked step
    is guessed to give another past 0.
    """
    goals = main_goals(graph)
    if any(side.channel not in goals and side.explains.any() for side in sides):
        sides = [side for side in sides if side.channel not in goals]
    chosen: list[Side] = []
    left = np.array(True)
    while len(chosen) < 2 and (useful := [side for side in sides if (side.explains & left).any()]):
        chosen.append(max(useful, key=lambda s: ((s.explains & left).sum(), -abs(s.free[s.explains].min()))))
        left = left & ~chosen[-1].explains
    alone = np.sum([side.explains for side in chosen], axis=0) == 1
    exits = [Exit(s, s.sign * s.free[s.explains & alone].min()) for s in chosen if (s.explains & alone).any()]
    if len(exits) == 1:
        untried = [s for s in sides if s.blocked < 0 and s.channel not in (exits[0].side.channel, *goals)]
        exits += [Exit(s, s.sign * _ROOM * graph.predictors()[s.channel].reach, True) for s in untried[:1]]
    return exits


def _passages(graph: Graph, obstacle: Obstacle, gate: int, steps: Steps, learner: Learner) -> Steps:
    """The steps that went through the obstacle's level."""
    before, after = obstacle.beyond(steps.now[:, gate]), obstacle.beyond(steps.then[:, gate])
    pushed = obstacle.direction * check(graph, graph.predictors()[gate], steps, learner).effect
    reached = (before < obstacle.margin) & (before + pushed > -obstacle.margin)
    return steps[reached & ~(after < obstacle.margin) & (steps.blocked == FREE)]


def _add_subgoal(graph: Graph, obstacle: Obstacle, way: Exit, value: float, steps: Steps, trial: int) -> str:
    channel, sign = way.side.channel, way.side.sign
    percept, room = graph.percepts[channel], _ROOM * graph.predictors()[channel].reach
    where = f"{percept} {'above' if sign > 0 else 'below'}"
    subgoal = Goal(
        name=f"subgoal {where}", offset=way.safe + sign * room, tolerance=room, side=sign, value=value, bias=-1.0
    )
    reason = f"no step was blocked with {where} 0" if way.guessed else f"the way was free with {where} {way.safe:.2g}"
    support = motivation(graph, value) | {obstacle.name: 1.0}
    graph.put(subgoal, Origin(trial=trial, reason=reason), {"objective": [percept]}, support)
    helper = causes_by_strength(graph, channel, steps)[0]
    recruit(graph, subgoal, helper, Origin(trial=trial, reason=f"{graph.motors[helper]} moves {percept}"))
    for goal in main_goals(graph).values():
        if rival := duals_of(graph, goal).get(helper):
            graph.support.setdefault(rival.name, {})[subgoal.name] = -20.0
    return subgoal.name


def construct_obstacle(graph: Graph, motor: int, steps: Steps, learner: Learner, trial: int) -> None:
    """Build or revise the obstacle to a motor, with a subgoal and its dual for each way round."""
    stuck = steps[steps.blocked == motor]
    if not main_goals(graph) or not (found := _gate(graph, motor, stuck, learner)):
        return
    gate, obstacle = found
    stuck, passed = stuck[np.isfinite(stuck.now[:, gate])], _passages(graph, obstacle, gate, steps, learner)
    if not (exits := _exits(graph, _sides(graph, motor, stuck, passed, learner))):
        return
    name, percept = graph.motors[motor], graph.percepts[gate]
    reason = f"incoherence: {name} was blocked for {len(stuck)} steps, with {percept} stuck"
    graph.put(obstacle, Origin(trial=trial, reason=reason), {"gate": [percept], "cause": [name]})
    # Equation 12: a subgoal is one link from the goal that it serves.
    value = learner.discount * max(goal.value for goal in main_goals(graph).values())
    current = [_add_subgoal(graph, obstacle, way, value, steps, trial) for way in exits]
    for goal in graph.of(Goal):
        if goal.origin and goal.name not in current and obstacle.name in graph.support.get(goal.name, ()):
            graph.remove(goal.name)
