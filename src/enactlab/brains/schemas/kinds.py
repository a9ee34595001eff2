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
    sensors: Sequence[float] = ()
    subgoal: int = -1
    """The subgoal that the agent has chosen to pursue."""
    foresight: bool = True

    def copy(self) -> "State":
        return State(self.outputs[:], self.activations[:], self.past, self.sensors, self.subgoal, self.foresight)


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
    heard = [outputs[i] for i in sources if not isnan(outputs[i])]
    return sum(heard) if heard else SILENT


def _dot(weights: Sequence[float], outputs: list[float], sources: Sequence[int]) -> float:
    total = 0.0
    for weight, i in zip(weights, sources, strict=True):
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
    """A primitive perceptual schema: one sensor."""

    kind: Literal["percept"] = "percept"
    sensor: int = Field(ge=0)

    output: ClassVar = "percept"
    evidence: ClassVar = True

    def bind(self, ports: Ports, me: int) -> Behaviour:
        sensor = self.sensor
        return lambda state: state.sensors[sensor]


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
        return min(total, 1.0) if total > 0 else 0.0

    def bind(self, ports: Ports, me: int) -> Behaviour:
        grow, fade = (0.0, self.rate) if self.aversive else (self.rate, 0.0)

        def level(state: State) -> float:
            d = state.outputs[me]
            rise = min(1.0, grow + self.incentive * self.strength(state.outputs, ports["incentive"]))
            fall = min(1.0, fade + self.strength(state.outputs, ports["reduction"]))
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
        rows, inputs = list(zip(self.weights, self.offsets, strict=True)), ports["input"]
        return lambda state: 1.0 if all(_dot(w, state.outputs, inputs) + b > 0 for w, b in rows) else SILENT


class Reflex(Schema):
    """A fixed command: weights · inputs + offset, kept within ±1. Silent if an input is."""

    kind: Literal["reflex"] = "reflex"
    weights: tuple[float, ...] = ()
    offset: float = 0.0

    output: ClassVar = "command"

    def ports(self) -> dict[str, Port]:
        return {"input": Port("percept", len(self.weights))}

    def bind(self, ports: Ports, me: int) -> Behaviour:
        weights, offset, inputs = self.weights, self.offset, ports["input"]
        return lambda state: _limited(_dot(weights, state.outputs, inputs) + offset)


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

    def _roller(self, ports: Ports) -> Callable[[list[float], list[list[float] | None], int], float]:
        (effect,), gains = ports["effect"], self.gains.reader(ports["context"])
        causes, leak, drift = list(zip(ports["cause"], self.delays, strict=True)), self.leak, self.drift

        def roll(outputs: list[float], sent: list[list[float] | None], steps: int) -> float:
            x, now = outputs[effect], gains(outputs)
            for ahead in range(1, steps + 1):
                x += leak * x + drift
                for gain, (motor, delay) in zip(now, causes, strict=True):
                    if delay >= ahead and (then := sent[delay - ahead]) and not isnan(then[motor]):
                        x += gain * then[motor]
            return x

        return roll

    def bind(self, ports: Ports, me: int) -> Behaviour:
        roll, (effect,), steps = self._roller(ports), ports["effect"], max(self.delays)
        return lambda s: roll(s.outputs, [None, *s.past], steps) if s.foresight else s.outputs[effect]

    def bind_expectation(self, ports: Ports) -> Behaviour:
        """Equation 3: the effect's next value, once this step's commands are chosen."""
        roll = self._roller(ports)
        return lambda state: roll(state.outputs, [state.outputs, *state.past], 1)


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
        slopes, offset, sources, optional = self.slopes, self.offset, ports["source"], self.side != 0
        return lambda s: SILENT if optional and s.subgoal != me else offset + _dot(slopes, s.outputs, sources)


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
        return lambda s: gains(s.outputs)[0] * _limited(s.outputs[goal] - s.outputs[forecast], self.limit)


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
    Percept | Drive | Detector | Reflex | Predictor | Obstacle | Goal | Dual | Motor,
    Field(discriminator="kind"),
]
