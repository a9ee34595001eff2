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


class Planner:
    def __init__(self, network: Network, horizon: int) -> None:
        self.network, self.horizon, graph = network, horizon, network.graph
        reach = {graph.percepts[channel]: each.reach for channel, each in graph.predictors().items()}
        self.aims = []
        for goal in graph.of(Goal):
            (name,) = graph.sources(goal, "objective")
            self.aims.append(Aim(goal, network.index[goal.name], network.index[name], reach.get(name, 1.0)))
        self.obstacles: list[tuple[Obstacle, int, int, int, list[Aim]]] = []
        for obstacle in graph.of(Obstacle):
            ports = network.ports(obstacle)
            exits = [a for a in self.aims if a.goal.side and obstacle.name in graph.support.get(a.goal.name, ())]
            self.obstacles.append((obstacle, network.index[obstacle.name], ports["gate"][0], ports["cause"][0], exits))

    def pursued(self, state: State) -> list[Aim]:
        return [aim for aim in self.aims if state.activations[aim.me] and not isnan(aim.error(state))]

    def advance(self, state: State, sensors: list[float]) -> bool:
        """Step the network, and say whether its commands will run into an obstacle.

        On the way to a subgoal they never do: the motor that would be blocked is held.
        """
        self.network.step(state, sensors)
        for obstacle, me, gate, motor, exits in self.obstacles:
            if not state.activations[me]:
                continue
            now, then = state.outputs, self.network.expect(state)
            if obstacle.beyond(then.get(gate, now[gate])) > -obstacle.margin and not any(
                aim.clears(now[aim.objective]) and aim.clears(then.get(aim.objective, now[aim.objective]))
                for aim in exits
            ):
                if not any(state.activations[aim.me] for aim in exits):
                    return True
                now[motor] = 0.0
        return False

    def cost(self, state: State, sensors: list[float], subgoal: int) -> float:
        """Imagined steps until no obstacle is ahead, plus those left to the goals; ∞ for a collision."""
        state, sensors = state.copy(), sensors[:]
        state.subgoal = subgoal
        for step in range(self.horizon):
            if self.advance(state, sensors):
                return inf
            aims = [aim for aim in self.pursued(state) if not aim.goal.side]
            arrived = all(aim.error(state) <= aim.goal.tolerance for aim in aims)
            if arrived or not any(state.activations[me] for _, me, *_ in self.obstacles):
                return step + sum(aim.error(state) / aim.reach for aim in aims)
            expected = self.network.expect(state)
            for me, sensor in self.network.percepts:
                sensors[sensor] = expected.get(me, sensors[sensor])
        return self.horizon if subgoal == CARRY_ON else inf

    def choose(self, state: State, sensors: list[float]) -> int:
        """Carry on if that looks free. Otherwise take the subgoal that looks quickest."""
        options = [aim.me for *_, exits in self.obstacles for aim in exits]
        if not options or not state.foresight:
            return options[0] if options else CARRY_ON
        if self.cost(state, sensors, CARRY_ON) < inf:
            return CARRY_ON
        cost, best = min((self.cost(state, sensors, option), option) for option in options)
        return best if cost < inf else CARRY_ON
