"""Running a graph of schemas for one step: support, activation, assertion and behaviour."""

from collections.abc import Sequence
from math import isnan, tanh
from typing import NamedTuple

from enactlab.brains.schemas.constants import MAX_DELAY
from enactlab.brains.schemas.graph import Graph
from enactlab.brains.schemas.kinds import ORDER, SILENT, Behaviour, Drive, Motor, Percept, Predictor, Schema, State


class _Node(NamedTuple):
    me: int
    behaviour: Behaviour
    drive: bool
    support: list[tuple[int, float]] | None
    """Each supporter and its weight; None for a schema that its own output asserts."""
    bias: float
    threshold: float


class Network:
    """Schemas run in the order of their kinds, so a percept reaches a motor within one step.

    A schema that reads a later one, or is supported by it, gets the previous step's value.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.index = {name: i for i, name in enumerate(graph.schemas)}
        self.pathways = [1.0] * len(self.index)
        """What each schema's output is multiplied by. At 0 the schema is cut off, and silent."""
        self.percepts = [(self.index[each.name], each.sensor) for each in graph.of(Percept)]
        self.motors = [(self.index[each.name], each.motor) for each in graph.of(Motor)]
        self._expectations = [
            (self.ports(each)["effect"][0], self.index[each.name], each.bind_expectation(self.ports(each)))
            for each in graph.of(Predictor)
        ]
        self._nodes = [self._node(each) for kind in ORDER if kind is not Percept for each in graph.of(kind)]

    def _node(self, schema: Schema) -> _Node:
        me = self.index[schema.name]
        support = [(self.index[name], q) for name, q in self.graph.support.get(schema.name, {}).items()]
        bias = schema.bias + (0.0 if any(q > 0 for _, q in support) else 1.0)
        behaviour, drive = schema.bind(self.ports(schema), me), isinstance(schema, Drive)
        return _Node(me, behaviour, drive, None if schema.evidence else support, bias, schema.threshold)

    def ports(self, schema: Schema) -> dict[str, list[int]]:
        return {port: [self.index[n] for n in self.graph.sources(schema, port)] for port in schema.ports()}

    def start(self, foresight: bool = True) -> State:
        outputs = [each.level if isinstance(each, Drive) else SILENT for each in self.graph.schemas.values()]
        past = [[SILENT] * len(outputs)] * (MAX_DELAY - 1)
        return State(outputs, [0.0] * len(outputs), past, foresight=foresight)

    def step(self, state: State, sensors: Sequence[float]) -> None:
        """Equation 2, with tanh for σ so that support can fall to 0. Deasserted schemas support nothing."""
        state.past = [state.outputs, *state.past[:-1]]
        outputs = state.outputs = state.outputs[:]
        activations, pathways = state.activations, self.pathways
        for me, sensor in self.percepts:
            if pathways[me] and not isnan(sensors[sensor]):
                outputs[me], activations[me] = sensors[sensor] * pathways[me], 1.0
            else:
                outputs[me], activations[me] = SILENT, 0.0
        for me, behaviour, drive, support, total, threshold in self._nodes:
            activation = 1.0
            if support is not None:
                for other, q in support:
                    total += q * activations[other]
                activation = tanh(total)
            if drive:  # its level is its state, so a cut takes only its support away
                outputs[me] = behaviour(state)
                activation = outputs[me] * pathways[me]
                activations[me] = activation if activation > threshold else 0.0
            elif activation > threshold and pathways[me] and not isnan(output := behaviour(state)):
                outputs[me], activations[me] = output * pathways[me], activation
            else:
                outputs[me], activations[me] = SILENT, 0.0

    def expect(self, state: State) -> dict[int, float]:
        """The next output of each percept that has an asserted predictor."""
        return {effect: roll(state) for effect, me, roll in self._expectations if state.activations[me]}
