"""The schema agent A = (D, S, C, Q, R, L), as a brain."""

from collections import Counter
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from enactlab.brains.schemas.causes import Causes
from enactlab.brains.schemas.constants import MAX_DELAY, Babbling, Learner
from enactlab.brains.schemas.graph import Connections, Graph, Support
from enactlab.brains.schemas.kinds import SILENT, AnySchema, Motor, Percept
from enactlab.brains.schemas.learning import Relation, as_relations, learn
from enactlab.brains.schemas.memory import Memory, Steps
from enactlab.brains.schemas.mind import Mind
from enactlab.brains.schemas.network import Network
from enactlab.brains.schemas.predictors import discover
from enactlab.engine import Brain, Object, Stream, Vector, View, uniform
from enactlab.errors import EnactlabError, suggest

MAX_CHANNELS = 64


class SchemaAgent(Brain):
    """A network of schemas that builds more of them. Each trial starts from these settings: see `live`."""

    kind: Literal["schemas"] = "schemas"
    learning: bool = True
    """Whether trials change the agent at all."""
    construction: bool = True
    """Whether it builds duals, obstacles and subgoals. If not, it still predicts and experiments."""
    imagination: bool = True
    """Whether it rolls its predictors forward before it acts."""
    experiments: bool = True
    """Whether it tries its motors one by one when it stalls."""
    cut: tuple[str, ...] = ()
    """Schemas whose output pathway is cut from the start."""
    babbling: Babbling = Babbling()
    learner: Learner = Learner()
    schemas: tuple[AnySchema, ...] = Field(min_length=1, max_length=5000)
    """S, with the drives D among them."""
    connections: Connections = Field(default_factory=dict)
    """C: for each schema and input port, the schemas that feed it."""
    support: Support = Field(default_factory=dict)
    """Q: for each schema, the weight of each schema that supports or inhibits it."""
    relations: tuple[Relation, ...] = ()
    """R: the cause-effect relations found so far."""
    memory: Memory = Memory()

    dims: ClassVar = {"activation": "schema", "pathway": "schema", "expected": "sensor", "command": "motor"}

    @model_validator(mode="after")
    def _well_wired(self) -> Self:
        graph = self.graph()
        for what, keys in (
            ("name", [schema.name for schema in self.schemas]),
            ("motor", [schema.motor for schema in graph.of(Motor)]),
        ):
            if twice := [key for key, count in Counter(keys).items() if count > 1]:
                raise ValueError(f"two schemas have the {what} {twice[0]!r}.")
        if max(len(graph.percepts), len(graph.motors)) > MAX_CHANNELS:
            raise ValueError(f"an agent may have at most {MAX_CHANNELS} percepts and {MAX_CHANNELS} motors.")
        graph.check()
        for name in self.cut:
            self.index(name)
        if any(r.cause not in graph.motors or r.effect not in graph.percepts for r in self.relations):
            raise ValueError("a relation must lead from a motor to a percept.")
        self.remembered()
        if any(motor >= len(graph.motors) for motor, _ in self.memory.deck):
            raise ValueError("the memory names a motor that the agent lacks.")
        return self

    def graph(self) -> Graph:
        return Graph(self.schemas, self.connections, self.support)

    def index(self, name: str) -> int:
        """A schema's place in `brain.activation` and `brain.pathway`."""
        names = [schema.name for schema in self.schemas]
        if name not in names:
            raise EnactlabError(f"There is no schema '{name}'. {suggest(name, names)}")
        return names.index(name)

    def remembered(self) -> tuple[Steps, Steps]:
        """Recent experience, and the steps that led to reward."""
        sizes = [sum(isinstance(schema, kind) for schema in self.schemas) for kind in (Percept, Motor)]
        return Steps.unpack(self.memory.steps, *sizes), Steps.unpack(self.memory.rewarded, *sizes)

    def _causes(self) -> dict[int, Causes]:
        since = np.array([self.memory.changed.get(name, 0) for name in self.graph().motors])
        return discover(self.remembered()[0], since, self.learner)

    def relations_found(self) -> tuple[Relation, ...]:
        """R, worked out afresh from the memory by `learner.rule`."""
        return as_relations(self.graph(), self._causes())

    def evidence(self) -> np.ndarray:
        """The cause-effect matrix, as (percept, motor, delay − 1); NaN for a percept seldom heard."""
        graph = self.graph()
        matrix = np.full((len(graph.percepts), len(graph.motors), MAX_DELAY), np.nan)
        for channel, causes in self._causes().items():
            matrix[channel] = causes.scores[: len(graph.motors)]
        return matrix

    def after(self, mind: Mind, skip: int = 0) -> Self:
        """This agent as it is after a trial, given the `mind` that the trial left behind.

        The first `skip` steps teach nothing: a delayed sensor reads 0 until its first reading arrives.
        """
        if not self.learning:
            return self
        changes = learn(mind, mind.experience()[skip:])
        names = {schema.name for schema in changes["schemas"]}
        return self.model_copy(update=changes | {"cut": tuple(name for name in self.cut if name in names)})

    def check(self, sensors: int, motors: int, dt: float) -> None:
        for schema in self.schemas:
            for port, count in (("sensor", sensors), ("motor", motors)):
                if (number := getattr(schema, port, -1)) >= count:
                    raise EnactlabError(
                        f"The schema '{schema.name}' uses {port} {number} (counting from 0), "
                        f"but this body has {count} {port}s."
                    )

    def parameters(self) -> dict[str, Any]:
        return {"pathway": [float(schema.name not in self.cut) for schema in self.schemas]}

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        network = Network(self.graph())
        return {
            "mind": Object(lambda: Mind(self, network)),
            "_chance": Stream(),
            "activation": np.zeros(len(self.schemas)),
            "expected": np.full(sensors, SILENT),
            "command": np.zeros(motors),
            "exploring": 0.0,
        }

    @staticmethod
    def reset(s: View) -> None:
        s.mind.rng = np.random.default_rng([int(uniform(s._chance) * 2**24) for _ in range(2)])

    @staticmethod
    def derive(s: View) -> None:
        s.mind.network.pathways = s.pathway.tolist()

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        mind = s.mind
        mind.step(sensors.tolist())
        s.activation, s.exploring = mind.state.activations, mind.exploring
        s.command = mind.commands(len(s.command))
        for me, sensor in mind.network.percepts:
            s.expected[sensor] = mind.expected.get(me, SILENT)

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        motors[:] = s.command
