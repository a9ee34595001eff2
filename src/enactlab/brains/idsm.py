"""The iterant deformable sensorimotor medium (Egbert and Barandiaran 2014).

Nodes ⟨p, v, w⟩ in the unit cube of motors and sensors remember where the robot was and how it was moving.
Each acts on a state x with d = 2 / (1 + exp(k‖p - x‖²)) and ω = 2 / (1 + exp(-k_ω w)):

    ẇ = -1 + 10 d        φ = Σ ω d        ṁ = (1/φ) Σ ω d (v + Γ(p - x, v)), motor components only

where Γ removes from p - x its part along v. A node is added wherever φ < 1.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enactlab.brains.packed import Packed
from enactlab.engine import Array, Brain, Tape, Vector, View, clip, sigmoid
from enactlab.errors import EnactlabError

WEIGHT, AGE, POSITION = range(3)  # the columns of a node; its velocity follows its position


def _pull(s: View) -> float:
    """Age the nodes, and set `rate` to ṁ. Returns the density φ, and notes the faintest node."""
    axes, density, acting, faintest = len(s.point), 0.0, 0.0, np.inf
    for k in range(len(s.rate)):
        s.rate[k] = 0.0
    for row in range(int(s.count)):
        node = s.nodes[row]
        apart = along = speed = 0.0
        for k in range(axes):
            gap, v = node[POSITION + k] - s.point[k], node[POSITION + axes + k]
            apart, along, speed = apart + gap * gap, along + gap * v, speed + v * v
        d = 2.0 * sigmoid(-s.sharpness * apart)
        influence = 2.0 * sigmoid(s.weight_gain * node[WEIGHT]) * d
        density += influence
        if node[AGE] >= s.latency:
            acting += influence
            for k in range(len(s.rate)):
                v = node[POSITION + axes + k]
                across = node[POSITION + k] - s.point[k] - (v * along / speed if speed > 0.0 else 0.0)
                s.rate[k] += influence * (v + across)
        if s.learning:
            node[WEIGHT] += s.dt * (s.reinforcement * d - s.decay)
            node[AGE] += s.dt
        if node[WEIGHT] < faintest:
            faintest, s._faintest = node[WEIGHT], row
    for k in range(len(s.rate)):
        s.rate[k] = s.rate[k] / acting if acting > 1e-300 else 0.0
    return density


def _add_node(s: View) -> None:
    node = s.nodes[int(s.count if s.count < len(s.nodes) else s._faintest)]
    s.count = min(s.count + 1, len(s.nodes))
    node[WEIGHT] = node[AGE] = 0.0
    for k in range(len(s.point)):
        node[POSITION + k] = s.point[k]
        node[POSITION + len(s.point) + k] = (s.point[k] - s._last[k]) / s.dt


class IDSM(Brain):
    """A medium that makes a robot repeat what it did when it was last in a like sensorimotor state.

    Sensors and motors run from 0 to 1. While `lead` lasts it moves the motors, and the medium takes note.
    """

    kind: Literal["idsm"] = "idsm"
    sharpness: PositiveFloat = 1000.0
    """How fast a node's influence falls with the squared distance, k."""
    weight_gain: float = Field(0.0025, ge=0)
    """How much a node's weight matters, k_ω."""
    reinforcement: float = Field(10.0, ge=0)
    """Growth of a node's weight in a time unit while the robot is at it."""
    decay: float = Field(1.0, ge=0)
    """Fall of every node's weight in a time unit."""
    threshold: PositiveFloat = 1.0
    """A node is added wherever the density φ is below this."""
    latency: float = Field(10.0, ge=0)
    """Time before a new node acts on the motors."""
    capacity: int = Field(2000, ge=1, le=100_000)
    """Most nodes that are kept. The one with the least weight makes way."""
    learning: bool = True
    """If false the medium is frozen: no node is added, ages or changes its weight."""
    lead: list[list[float]] = Field(default_factory=list, repr=False)
    """Motor states through which the robot is led at the start, one a step."""
    memory: Packed | None = Field(None, repr=False)
    """The nodes of a developed robot, one a row: w, age, p and v."""
    last_motor: tuple[float, ...] | None = None
    """The motor state that a trial starts with. Left out, it is 0.5."""

    dims: ClassVar = {"motor": "motor_axis", "rate": "motor_axis", "point": "axis"}

    @model_validator(mode="after")
    def _memory_fits(self) -> Self:
        if self.memory and (len(self.memory.shape) != 2 or self.memory.shape[0] > self.capacity):
            raise ValueError(f"memory must be a table of at most {self.capacity} nodes, not {self.memory.shape}.")
        return self

    def check(self, sensors: int, motors: int, dt: float) -> None:
        states = [*self.lead, *([] if self.last_motor is None else [self.last_motor])]
        if any(len(state) != motors or not all(0 <= m <= 1 for m in state) for state in states):
            raise EnactlabError(f"Each motor state in lead and last_motor needs {motors} numbers from 0 to 1.")
        if self.memory and self.memory.shape[1] != POSITION + 2 * (motors + sensors):
            raise EnactlabError(
                f"The robot's nodes have {(self.memory.shape[1] - POSITION) // 2} axes, "
                f"but the body has {motors + sensors} motors and sensors."
            )

    def developed(self, state: Mapping[str, Any], trial: int = 0) -> Self:
        """The robot as it was when a trial ended, and no longer led. `state` is `result.brains[0]`."""
        nodes = Packed.of(state["nodes"][trial, : int(state["count"][trial])], "<f8")
        return self.replace(memory=nodes, lead=[], last_motor=state["motor"][trial].tolist())

    def frozen(self) -> Self:
        return self.replace(learning=False)

    def parameters(self) -> dict[str, Any]:
        numbers = {k: v for k, v in super().parameters().items() if k not in ("lead", "last_motor", "capacity")}
        return numbers | {"_lead": Tape(self.lead)}

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        axes = motors + sensors
        known = self.memory.unpack() if self.memory else np.zeros((0, POSITION + 2 * axes))
        room = self.capacity - len(known) if self.learning else 0
        return {
            "motor": self.last_motor or np.full(motors, 0.5),
            "rate": np.zeros(motors),
            "point": np.zeros(axes),
            "density": 0.0,
            "count": len(known),
            "nodes": Array(np.pad(known.astype(float), ((0, room), (0, 0)))),
            "_last": np.zeros(axes),
            "_faintest": 0,
        }

    @staticmethod
    def reset(s: View) -> None:
        for k in range(len(s.motor) if len(s._lead) else 0):
            s.motor[k] = s._lead[k]

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        motors = len(s.motor)
        for k in range(len(s.point)):
            s._last[k] = s.point[k]
            s.point[k] = s.motor[k] if k < motors else clip(sensors[k - motors], 0.0, 1.0)
        s.density = _pull(s)
        if s.learning and s.step > 0 and s.density < s.threshold:
            _add_node(s)
        for k in range(motors):
            led = (s.step + 1) * motors + k
            s.motor[k] = s._lead[led] if led < len(s._lead) else clip(s.motor[k] + s.dt * s.rate[k], 0.0, 1.0)

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        for k in range(len(motors)):
            motors[k] = s.motor[k]
