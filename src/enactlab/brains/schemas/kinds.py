"""The kinds of schema. Each has typed input ports, one output, and a behaviour. NaN is the silent value ♯."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Annotated, ClassVar, Literal, NamedTuple

from pydantic import Field, PositiveFloat

from enactlab.brains.schemas.constants import MAX_DELAY
from enactlab.brains.schemas.mappings import Gains, Matrix
from enactlab.engine import Number
from enactlab.settings import Settings

SILENT = nan


@dataclass(slots=True)
class State:
    """Everything in a network that changes from step to step. Lists have one item a schema."""

    outputs: list[float]
    activations: list[float]
    past: list[list[float]]
    """The outputs of the last few steps, the latest first."""
    subgoal: int = -1
    """The subgoal that the agent has chosen to pursue."""
    foresight: bool = True

    def copy(self) -> "State":
        return State(self.outputs[:], self.activations[:], self.past, self.subgoal, self.foresight)


Ports = Mapping[str, Sequence[int]]
"""For each input port, the positions of the schemas that feed it."""
Behaviour = Callable[[State], float]


class Port(NamedTuple):
    type: str
    needs: int | None = None
    """How many sources it needs; any number if None."""


class Origin(Settings):
    """When and why a schema was built."""

    trial: int
    reason: str


def _total(outputs: list[float], sources: Sequence[int]) -> float:
    """The sum of the sources that are not silent, or ♯ if all are."""
    total = SILENT
    for i in sources:
        if not isnan(value := outputs[i]):
            total = (0.0 if isnan(total) else total) + value
    return total


def _weighted(weights: Sequence[float], sources: Sequence[int]) -> list[tuple[float, int]]:
    """The terms of `_dot`, paired once, since imagination runs a behaviour many times a step."""
    return list(zip(weights, sources, strict=True))


def _dot(terms: list[tuple[float, int]], outputs: list[float]) -> float:
    total = 0.0
    for weight, i in terms:
        total += weight * outputs[i]
    return total


def _limited(value: float, limit: float = 1.0) -> float:
    return limit if value > limit else -limit if value < -limit else value


class Schema(Settings):
    name: str = Field(min_length=1)
    bias: float = 0.0
    """Added to the support that the schema receives."""
    threshold: float = Field(default=0.05, ge=0, lt=1)
    """The schema is asserted while its activation is above this. Otherwise its output is ♯."""
    origin: Origin | None = None
    """Left out for a seed schema, which the learner never changes."""

    output: ClassVar[str]
    """The type of the output."""
    evidence: ClassVar[bool] = False
    """True if the schema's own output asserts it, rather than support."""

    def ports(self) -> dict[str, Port]:
        return {}

    def bind(self, ports: Ports, me: int) -> Behaviour:
        raise NotImplementedError


class Percept(Schema):
    """A primitive perceptual schema: one sensor, whose reading is its output."""

    kind: Literal["percept"] = "percept"
    sensor: int = Field(ge=0)

    output: ClassVar = "percept"
    evidence: ClassVar = True


class Drive(Schema):
    """A need between 0 and 1, by equation 7. Its level is both its output and its activation."""

    kind: Literal["drive"] = "drive"
    aversive: bool = False
    """An appetitive drive grows by itself, and an aversive one fades."""
    rate: float = Field(default=0.05, ge=0, le=1)
    """α: how fast it grows or fades."""
    level: float = Field(default=0.0, ge=0, le=1)
    """Its level when a trial starts."""
    incentive: float = Field(default=0.5, ge=0)
    """I for each unit of input on the port `incentive`."""

    output: ClassVar = "level"
    evidence: ClassVar = True

    def ports(self) -> dict[str, Port]:
        return {"reduction": Port("percept"), "incentive": Port("percept")}

    @staticmethod
    def strength(outputs: list[float], sources: Sequence[int]) -> float:
        total = _total(outputs, sources)
        return 1.0 if total > 1 else total if total > 0 else 0.0

    def bind(self, ports: Ports, me: int) -> Behaviour:
        grow, fade = (0.0, self.rate) if self.aversive else (self.rate, 0.0)
        incentive, incentives, reductions = self.incentive, ports["incentive"], ports["reduction"]
        strength = self.strength

        def level(state: State) -> float:
            d = state.outputs[me]
            rise = _limited(grow + incentive * strength(state.outputs, incentives))
            fall = _limited(fade + strength(state.outputs, reductions))
            return d + rise * (1.0 - d) - fall * d

        return level


class Detector(Schema):
    """Outputs 1 while weights · inputs + offset is above 0 in every row."""

    kind: Literal["detector"] = "detector"
    weights: Matrix = Field(min_length=1)
    offsets: tuple[float, ...]

    output: ClassVar = "percept"
    evidence: ClassVar = True

    def ports(self) -> dict[str, Port]:
        if len(self.offsets) != len(self.weights) or len({len(row) for row in self.weights}) > 1:
            raise ValueError(f"'{self.name}' needs rows of weights of one length, and an offset for each.")
        return {"input": Port("percept", len(self.weights[0]))}

    def bind(self, ports: Ports, me: int) -> Behaviour:
        rows = [(_weighted(row, ports["input"]), b) for row, b in zip(self.weights, self.offsets, strict=True)]

        def detect(state: State) -> float:
            for terms, offset in rows:
                if not _dot(terms, state.outputs) + offset > 0:  # a silent input fails too
                    return SILENT
            return 1.0

        return detect


class Reflex(Schema):
    """A fixed command: weights · inputs + offset, kept within ±1. Silent if an input is."""

    kind: Literal["reflex"] = "reflex"
    weights: tuple[float, ...] = ()
    offset: float = 0.0

    output: ClassVar = "command"

    def ports(self) -> dict[str, Port]:
        return {"input": Port("percept", len(self.weights))}

    def bind(self, ports: Ports, me: int) -> Behaviour:
        terms, offset = _weighted(self.weights, ports["input"]), self.offset
        return lambda state: _limited(_dot(terms, state.outputs) + offset)


class Predictor(Schema):
    """A predictive schema: Δx = leak·x + drift + Σ gain(context)·command(delay).

    Its output is where the effect will be once the commands already sent have acted.
    """

    kind: Literal["predictor"] = "predictor"
    delays: tuple[Annotated[int, Field(ge=1, le=MAX_DELAY)], ...] = Field(min_length=1)
    gains: Gains
    leak: float = 0.0
    drift: float = 0.0
    noise: float = Field(default=0.0, ge=0)
    """Standard deviation of its errors."""
    reach: PositiveFloat = 1.0
    """Typical effect of a full command from the strongest cause."""

    output: ClassVar = "forecast"

    def ports(self) -> dict[str, Port]:
        if len(self.gains.weights) != len(self.delays):
            raise ValueError(f"'{self.name}' needs a row of weights for each delay.")
        return {
            "effect": Port("percept", 1),
            "cause": Port("action", len(self.delays)),
            "context": Port("percept", len(self.gains.basis.low)),
        }

    def _roller(self, ports: Ports, steps: int, *, chosen: bool) -> Behaviour:
        """The effect `steps` ahead. This step's commands count only if they are `chosen` already."""
        (effect,), gains = ports["effect"], self.gains.reader(ports["context"])
        leak, drift, causes = self.leak, self.drift, list(enumerate(zip(ports["cause"], self.delays, strict=True)))
        # For each step ahead, the causes that act in it: which gain, which motor, and how long ago it was sent.
        schedule = [
            [(k, motor, delay - ahead) for k, (motor, delay) in causes if delay - ahead >= (0 if chosen else 1)]
            for ahead in range(1, steps + 1)
        ]

        def roll(state: State) -> float:
            x, gain = state.outputs[effect], gains(state.outputs)
            for acting in schedule:
                x += leak * x + drift
                for k, motor, ago in acting:
                    if not isnan(command := (state.past[ago - 1] if ago else state.outputs)[motor]):
                        x += gain[k] * command
            return x

        return roll

    def bind(self, ports: Ports, me: int) -> Behaviour:
        roll, (effect,) = self._roller(ports, max(self.delays), chosen=False), ports["effect"]
        return lambda state: roll(state) if state.foresight else state.outputs[effect]

    def bind_expectation(self, ports: Ports) -> Behaviour:
        """Equation 3: the effect's next value, once this step's commands are chosen."""
        return self._roller(ports, 1, chosen=True)


class Obstacle(Schema):
    """Predicts that a motor can't drive the percept `gate` past `level`, unless one of its subgoals is met.

    It is asserted while that level lies ahead.
    """

    kind: Literal["obstacle"] = "obstacle"
    level: float
    direction: Literal[-1, 1]
    """The way in which the gate percept moves towards the level."""
    margin: float = Field(default=0.0, ge=0)

    output: ClassVar = "level"
    evidence: ClassVar = True

    def ports(self) -> dict[str, Port]:
        return {"gate": Port("percept", 1), "cause": Port("action", 1)}

    def beyond(self, value: Number) -> Number:
        return self.direction * (value - self.level)

    def bind(self, ports: Ports, me: int) -> Behaviour:
        (gate,) = ports["gate"]
        return lambda state: 1.0 if self.beyond(state.outputs[gate]) < self.margin else SILENT


class Goal(Schema):
    """Outputs the value that its objective should have: offset + slopes · sources (equation 8)."""

    kind: Literal["goal"] = "goal"
    offset: float = 0.0
    slopes: tuple[float, ...] = ()
    tolerance: float = Field(default=0.0, ge=0)
    value: float = 1.0
    """V of equation 12."""
    side: Literal[-1, 0, 1] = 0
    """For a subgoal, the side of its target on which the obstacle that supports it is cleared."""

    output: ClassVar = "goal"

    def ports(self) -> dict[str, Port]:
        return {"objective": Port("percept", 1), "source": Port("percept", len(self.slopes))}

    def bind(self, ports: Ports, me: int) -> Behaviour:
        terms, offset, optional = _weighted(self.slopes, ports["source"]), self.offset, self.side != 0
        return lambda state: SILENT if optional and state.subgoal != me else offset + _dot(terms, state.outputs)


class Dual(Schema):
    """A dual schema, or inverse model: command = gain(context)·(goal − forecast) (equation 5)."""

    kind: Literal["dual"] = "dual"
    gains: Gains
    limit: PositiveFloat = 1e9
    """Larger errors count as this much."""

    output: ClassVar = "command"

    def ports(self) -> dict[str, Port]:
        if len(self.gains.weights) != 1:
            raise ValueError(f"'{self.name}' needs one row of weights.")
        return {
            "forecast": Port("forecast", 1),
            "goal": Port("goal", 1),
            "context": Port("percept", len(self.gains.basis.low)),
        }

    def bind(self, ports: Ports, me: int) -> Behaviour:
        (forecast,), (goal,), gains = ports["forecast"], ports["goal"], self.gains.reader(ports["context"])

        def command(state: State) -> float:
            error = state.outputs[goal] - state.outputs[forecast]
            return SILENT if isnan(error) else gains(state.outputs)[0] * _limited(error, self.limit)

        return command


class Motor(Schema):
    """A primitive motor schema: the sum of its commands, kept within ±1."""

    kind: Literal["motor"] = "motor"
    motor: int = Field(ge=0)
    modulated: bool = False
    """Whether it has been rebuilt with a port `modulation`, which overrides the rest unless it is silent."""

    output: ClassVar = "action"

    def ports(self) -> dict[str, Port]:
        return {"command": Port("command")} | ({"modulation": Port("command")} if self.modulated else {})

    def bind(self, ports: Ports, me: int) -> Behaviour:
        commands, modulation = ports["command"], ports.get("modulation", ())

        def act(state: State) -> float:
            value = _total(state.outputs, modulation)
            return _limited(_total(state.outputs, commands) if isnan(value) else value)

        return act


ORDER = (Percept, Drive, Detector, Reflex, Predictor, Obstacle, Goal, Dual, Motor)
"""The order in which schemas run within a step."""
AnySchema = Annotated[
    Percept | Drive | Detector | Reflex | Predictor | Obstacle | Goal | Dual | Motor, Field(discriminator="kind")
]
