"""An agent during one trial: it acts, watches its progress, and experiments when it stalls."""

from copy import copy
from math import inf, isnan
from typing import TYPE_CHECKING

import numpy as np

from enactlab.brains.schemas.constants import MAX_DELAY
from enactlab.brains.schemas.kinds import SILENT, Drive
from enactlab.brains.schemas.memory import FREE, Steps
from enactlab.brains.schemas.network import Network
from enactlab.brains.schemas.planning import Planner

if TYPE_CHECKING:
    from enactlab.brains.schemas.agent import SchemaAgent

_PROGRESS = 0.1  # reaches by which a goal's error must beat its best
_LARGEST = 1e30  # a reading beyond this is remembered as silent, since the memory holds float32


class Mind:
    def __init__(self, agent: "SchemaAgent", network: Network) -> None:
        self.agent, self.learner = agent, agent.learner
        self.network = copy(network)  # trials share its wiring, but each has its own pathways
        self.planner = Planner(self.network, agent.learner.horizon)
        self.state = network.start(agent.imagination)
        self.rng = np.random.default_rng(0)
        self.babbling = agent.learning and agent.memory.trials < agent.babbling.trials
        self.deck = list(agent.memory.deck)
        self.unmet: list[str] | None = None
        """The goals that were unmet at the first stall."""
        self.expected: dict[int, float] = {}
        """The next output of each percept that is predicted, given this step's commands."""
        self.exploring = False
        self.rewarded = False
        drives = network.graph.of(Drive)
        self._aversive = [network.index[each.name] for each in drives if each.aversive]
        self._reductions = [network.ports(each)["reduction"] for each in drives if not each.aversive]
        self._best: dict[int, float] = {}
        self._waited = 0.0  # steps since a goal last beat its best
        self._bouts = 0  # experiments begun in this trial
        self._card, self._left = (0, 0), 0  # the motor and sign on trial, and the steps that are left of it
        self._log: list[list[float]] = []

    def step(self, sensors: list[float]) -> None:
        state, motors = self.state, self.network.motors
        state.subgoal = self.planner.choose(state, sensors)
        self.expected, _ = self.planner.advance(state, sensors)
        outputs = state.outputs
        discomfort = sum(state.activations[i] for i in self._aversive)
        reward = sum(Drive.strength(outputs, sources) for sources in self._reductions)
        self.rewarded |= reward > 0

        if self.babbling:
            sizes, chances = self.rng.random((2, len(motors))).tolist()
            for (me, _), size, chance in zip(motors, sizes, chances, strict=True):
                outputs[me] = 2 * size - 1 if chance < self.agent.babbling.activity else SILENT
        elif not self._left and self._stalled(discomfort):
            self._begin_experiment()
        self.exploring = self.babbling or self._left > 0
        if self._left:
            motor, sign = self._card
            outputs[motors[motor][0]] = float(sign)
            self._left -= 1
        if self.exploring:
            self.expected = self.network.expect(state)
        if self.agent.learning:
            self._remember(reward - discomfort)

    def _remember(self, feeling: float) -> None:
        """Log the percepts, the commands, whether they were exploration, and e of equation 12."""
        percepts, most = self.network.percepts, self.learner.memory
        self._log.append([self.state.outputs[me] for me, _ in percepts + self.network.motors])
        self._log[-1] += [self.exploring, feeling]
        if len(self._log) > 4 * most:  # a very long trial is known by its start and its end
            del self._log[most : 2 * most]
            self._log[most][: len(percepts)] = [SILENT] * len(percepts)

    def unmet_now(self) -> list[str]:
        aims = self.planner.pursued(self.state)
        return [a.goal.name for a in aims if not a.goal.side and a.error(self.state) > a.goal.tolerance]

    def _stalled(self, discomfort: float) -> bool:
        errors = {aim.me: aim.error(self.state) / aim.reach for aim in self.planner.pursued(self.state)}
        if errors.keys() != self._best.keys():
            self._best = dict.fromkeys(errors, inf)
        better = {me: error for me, error in errors.items() if error < self._best[me] - _PROGRESS}
        self._best |= better
        self._waited = 0.0 if better or not errors else self._waited + 1.0 + min(discomfort, 1.0)
        return self._waited >= self.learner.patience and bool(self.unmet_now())

    def _begin_experiment(self) -> None:
        if self.unmet is None:
            self.unmet = self.unmet_now()
        if self.agent.experiments and self.network.motors:
            if not self.deck:
                cards = self.rng.permutation(2 * len(self.network.motors)).tolist()
                self.deck = [(card // 2, 2 * (card % 2) - 1) for card in cards]
            self._card, self._left = self.deck.pop(), self.learner.first_bout + self._bouts
            self._bouts += 1
            self._best = {}

    def commands(self, count: int) -> list[float]:
        """What goes to the body. A silent motor schema sends 0."""
        commands, outputs = [0.0] * count, self.state.outputs
        for me, motor in self.network.motors:
            commands[motor] = 0.0 if isnan(outputs[me]) else outputs[me]
        return commands

    def experience(self) -> Steps:
        """The trial so far, with the value of each state: V(t) = e(t) + ε·V(t + 1)."""
        count, motors = len(self.network.percepts), len(self.network.motors)
        log = np.array(self._log, float).reshape(-1, count + motors + 2)
        percepts = np.where(np.abs(log[:, :count]) < _LARGEST, log[:, :count], SILENT)
        steps = max(len(log) - 1, 0)
        sent = np.vstack([np.zeros((MAX_DELAY - 1, motors)), np.nan_to_num(log[:, count:-2])])
        commands = np.stack([sent[MAX_DELAY - 1 - lag :][:steps] for lag in range(MAX_DELAY)], axis=2)
        value = log[1:, -1].copy()
        for t in range(steps - 2, -1, -1):
            value[t] += self.learner.discount * value[t + 1]
        trial, blocked = np.full(steps, float(self.agent.memory.trials)), np.full(steps, float(FREE))
        return Steps(percepts[:-1], percepts[1:], commands, trial, log[:-1, -2], blocked, value)
