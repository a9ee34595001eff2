"""Experiments in the mind: rolling the predictors forward to choose a way round an obstacle."""

from math import inf, isnan
from typing import NamedTuple

from enactlab.brains.schemas.kinds import Goal, Obstacle, State
from enactlab.brains.schemas.network import Network

CARRY_ON = -1


class Aim(NamedTuple):
    """A goal schema, where it and its objective are in the network, and the objective's reach."""

    goal: Goal
    me: int
    objective: int
    reach: float

    def error(self, state: State) -> float:
        return abs(state.outputs[self.me] - state.outputs[self.objective])

    def clears(self, value: float) -> bool:
        return self.goal.side * (value - self.goal.offset) > -self.goal.tolerance


class Barrier(NamedTuple):
    """An obstacle schema, where it, its gate and its motor are in the network, and the subgoals that lead round."""

    obstacle: Obstacle
    me: int
    gate: int
    motor: int
    exits: list[Aim]

    def blocks(self, now: list[float], expected: dict[int, float]) -> bool:
        """Whether the coming step would meet it, with no subgoal met both before and after that step."""
        if not self.obstacle.beyond(expected.get(self.gate, now[self.gate])) > -self.obstacle.margin:
            return False
        for aim in self.exits:
            if aim.clears(now[aim.objective]) and aim.clears(expected.get(aim.objective, now[aim.objective])):
                return False
        return True


class Planner:
    def __init__(self, network: Network, horizon: int) -> None:
        self.network, self.horizon, graph = network, horizon, network.graph
        reach = {graph.percepts[channel]: each.reach for channel, each in graph.predictors().items()}
        self.aims = []
        for goal in graph.of(Goal):
            (name,) = graph.sources(goal, "objective")
            self.aims.append(Aim(goal, network.index[goal.name], network.index[name], reach.get(name, 1.0)))
        self._main = [aim for aim in self.aims if not aim.goal.side]
        self.barriers = []
        for obstacle in graph.of(Obstacle):
            ports = network.ports(obstacle)
            exits = [a for a in self.aims if a.goal.side and obstacle.name in graph.support.get(a.goal.name, ())]
            me, gate, motor = network.index[obstacle.name], ports["gate"][0], ports["cause"][0]
            self.barriers.append(Barrier(obstacle, me, gate, motor, exits))
        self._options = [aim.me for barrier in self.barriers for aim in barrier.exits]

    def pursued(self, state: State) -> list[Aim]:
        return [aim for aim in self.aims if state.activations[aim.me] and not isnan(aim.error(state))]

    def advance(self, state: State, sensors: list[float]) -> tuple[dict[int, float], bool]:
        """Step the network. Returns what it expects, and whether its commands will run into an obstacle.

        On the way to a subgoal they never do: the motor that would be blocked is held.
        """
        self.network.step(state, sensors)
        expected = self.network.expect(state)
        for barrier in self.barriers:
            if state.activations[barrier.me] and barrier.blocks(state.outputs, expected):
                if not any(state.activations[aim.me] for aim in barrier.exits):
                    return expected, True
                state.outputs[barrier.motor] = 0.0
                expected = self.network.expect(state)
        return expected, False

    def _arrived(self, state: State) -> bool:
        return not any(state.activations[aim.me] and aim.error(state) > aim.goal.tolerance for aim in self._main)

    def cost(self, state: State, sensors: list[float], subgoal: int, rival: float = inf) -> float:
        """Imagined steps until no obstacle is ahead, plus those left to the goals.

        It is ∞ for a collision, and for a way that is sure to cost more than `rival`.
        """
        state, sensors = state.copy(), sensors[:]
        state.subgoal = subgoal
        for step in range(self.horizon):
            expected, collides = self.advance(state, sensors)
            if collides or step > rival:
                return inf
            if self._arrived(state) or not any(state.activations[barrier.me] for barrier in self.barriers):
                return step + sum(aim.error(state) / aim.reach for aim in self.pursued(state) if not aim.goal.side)
            for me, sensor in self.network.percepts:
                if me in expected:
                    sensors[sensor] = expected[me]
        return self.horizon if subgoal == CARRY_ON else inf

    def choose(self, state: State, sensors: list[float]) -> int:
        """Carry on if that looks free. Otherwise take the subgoal that looks quickest."""
        if not self._options:
            return CARRY_ON
        if not state.foresight:
            return self._options[0]
        least, best = inf, CARRY_ON
        if self.cost(state, sensors, CARRY_ON) == inf:
            for option in self._options:
                least, best = min((least, best), (self.cost(state, sensors, option, least), option))
        return best
