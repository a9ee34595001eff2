"""The ASM-network as a brain: its settings, and how activation passes from unit to unit."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enactlab.brains.asm import index, topology
from enactlab.brains.asm.memory import Memory, Nodes, lay_out, no_nodes, packed
from enactlab.brains.asm.topology import Unit
from enactlab.brains.asm.unit import choose, judge
from enactlab.engine import Array, Brain, Stream, Vector, View, clip
from enactlab.errors import EnactlabError

MAX_NUMBERS = 20_000_000  # in the nodes of all units: about 2 GB while a robot develops


def _first_exit(s: View, unit: int) -> int:
    """The first of the unit's links whose region holds the present state, or -1."""
    regions = s._regions
    for link in range(s._first_link[unit], s._first_link[unit + 1]):
        inside = True
        for k in range(len(s.point)):
            inside &= (regions[link, 0, k] <= s.point[k]) & (s.point[k] <= regions[link, 1, k])
        if inside:
            return link
    return -1


def _end(s: View, link: int, success: bool) -> None:
    """End the activation through `link`. A success is judged by what follows it; a failure, at once."""
    unit = int(s.unit)
    s.transitions[unit, link] += 1
    s.successes += success
    s.failures += not success
    for own in range(1 if success else 2):  # a loop, so that `judge` is inlined only once
        if own:
            whose, count, label = unit, int(s._held), link
        else:
            whose, count, label = int(s._unit_before), int(s._held_before), int(s._link_before)
        judge(s, whose, count, label, success)
    s._unit_before, s._held_before, s._link_before = unit, s._held, link


def _pass_on(s: View) -> None:
    unit, half_step = int(s.unit), 0.5 * s.dt
    link = _first_exit(s, unit) if unit >= 0 else -1
    success = link >= 0
    if not success and (unit < 0 or s.age + half_step >= s.grace):
        other = len(s.born)
        while link < 0 and other > 0:
            other -= 1
            link = _first_exit(s, other)
    if link >= 0 or (unit >= 0 and s.age + half_step >= s.hard_limit):
        if unit >= 0:
            _end(s, link if link >= 0 else len(s._targets), success)
        s.unit, s.age, s._match = s._targets[link] if link >= 0 else -1, 0.0, -1
    s.age += s.dt


@lru_cache(maxsize=2)
def _frozen_arrays(memory: Memory, rows: int, indexed: bool) -> dict[str, np.ndarray]:
    """Probes set the same robot up many times."""
    return lay_out(memory.nodes(), rows, rows, growing=False, indexed=indexed)


class ASMNetwork(Brain):
    """A network of units that repeat those past movements which kept the network's transitions going.

    It reads only its sensors, its motors and the clock. In a trial `unit` is the active unit (-1 for none),
    `parent` the node being followed (-1 while exploring), and `transitions[unit, link]` counts how
    activations ended, the last column being the hard limit.
    """

    kind: Literal["asm"] = "asm"
    units: tuple[Unit, ...] = Field(min_length=1, max_length=1000)
    """The units and their exits. The first is active at birth."""
    interval: PositiveFloat = 0.1
    """Time between nodes, τ."""
    capacity: int = Field(30_000, ge=1)
    """Nodes that each unit keeps. The oldest make way."""
    radius: float = Field(0.55, gt=0, le=1e6)
    """A parent lies within this L1 distance of the present state."""
    omega: float = Field(1.0, ge=0, le=2)
    """Weight of direction against position in the similarity, ω."""
    sigma: float = Field(0.13, ge=0, le=100)
    """Standard deviation of Δm when there is no parent. The paper prints 0.03."""
    printed_sign: bool = False
    """Use eq. 6 as printed, which steers away from the parent's motor state. Its prose steers toward it."""
    grace: float = Field(8.0, ge=0)
    """Age of an activation from which every unit's exits can end it, as a failure."""
    hard_limit: PositiveFloat = 16.0
    """Age at which an activation fails. The robot then moves at random until any exit holds."""
    inhibition: bool = True
    """If false, every trajectory is reinforced: the control."""
    learning: bool = True
    """If false the robot is frozen: it follows its nodes, and makes no more."""
    index: bool = True
    """If false, every node is scanned. The result is the same, but slower."""
    sensor_range: tuple[float, float] = (0.0, 1.0)
    """The readings that count as 0 and 1 in sensorimotor space. Others are clipped."""
    motor_range: tuple[float, float] = (0.0, 1.0)
    """The motor commands for 0 and 1 in sensorimotor space."""
    memory: Memory | None = Field(None, repr=False)
    """What a developed robot has learnt."""

    dims: ClassVar = {"motor": "motor_axis", "change": "motor_axis", "point": "axis", "last_point": "axis"}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        topology.check_regions(self.units)
        if abs(self.sensor_range[1] - self.sensor_range[0]) < 1e-300:
            raise ValueError("the two ends of sensor_range must differ.")
        if self.hard_limit / self.interval > 1e6:
            raise ValueError("hard_limit may be at most 1,000,000 intervals.")
        if len(self.units) * self._waiting_rows > MAX_NUMBERS:
            raise ValueError(f"hard_limit is too many intervals for {len(self.units)} units to keep track of.")
        if self.memory and len(self.memory.counts) != len(self.units):
            raise ValueError(f"the memory is of {len(self.memory.counts)} units, not {len(self.units)}.")
        return self

    def check(self, sensors: int, motors: int, dt: float) -> None:
        if self.memory:
            had = len(self.memory.last_point) - len(self.memory.motor), len(self.memory.motor)
            if had != (sensors, motors):
                raise EnactlabError(
                    f"The robot doesn't fit this world: it had {had[0]} sensors and {had[1]} motors, "
                    f"but the body has {sensors} and {motors}."
                )
        topology.check_fit(self.units, sensors, motors)
        if abs(self.interval / dt - max(1, round(self.interval / dt))) > 1e-6:
            raise EnactlabError(f"brain.interval = {self.interval:g} must be a multiple of world.dt = {dt:g}.")
        most = MAX_NUMBERS // (len(self.units) * (2 * sensors + 3 * motors + 3))
        if self.capacity > most:
            raise EnactlabError(f"With these units and this body, brain.capacity may be at most {most:,}.")

    def developed(self, state: Mapping[str, Any], trial: int = 0) -> Self:
        """The robot as it was when a trial ended. `state` is `result.brains[0]`, from `keep_brains=True`."""
        if "keys" not in state:  # it was frozen
            return self
        return self.model_copy(update={"memory": Memory.of({k: v[trial] for k, v in state.items()})})

    def frozen(self) -> Self:
        return self.model_copy(update={"learning": False})

    def nodes(self) -> dict[str, Nodes]:
        """Each unit's nodes, by its name. A robot that has not developed has none."""
        own = self.memory.nodes() if self.memory else []
        return dict(zip((unit.name for unit in self.units), own, strict=False))

    def with_nodes(self, nodes: Sequence[Nodes]) -> Self:
        """A developed robot with other nodes, one entry a unit: for lesions and transplants."""
        if self.memory is None:
            raise EnactlabError("This robot has not developed, so it has no nodes to replace.")
        axes, motors = len(self.memory.last_point), len(self.memory.motor)
        if len(nodes) != len(self.units):
            raise EnactlabError(f"This robot needs nodes for {len(self.units)} units, not {len(nodes)}.")
        for unit, own in zip(self.units, nodes, strict=True):
            count = len(own.position)
            shapes = [(count, axes), (count, axes), (count, motors), (count,), (count,), (count,)]
            if [np.shape(column) for column in own] != shapes:
                raise EnactlabError(f"The {count} nodes of {unit.name} need columns of the shapes {shapes}.")
        return self.replace(memory=Memory.parse(dict(self.memory) | packed(nodes)))

    @property
    def _fixed(self) -> Memory | None:
        """The memory, if no trial can change it."""
        return None if self.learning else self.memory

    @property
    def _waiting_rows(self) -> int:
        """The nodes of two activations, which may be waiting to be judged at once."""
        return 2 * (round(self.hard_limit / self.interval) + 2)

    @property
    def _rows(self) -> int:
        return min(self.capacity, max(1, *self._fixed.counts)) if self._fixed else self.capacity

    def parameters(self) -> dict[str, Any]:
        numbers = {name: value for name, value in super().parameters().items() if name != "capacity"}
        arrays = _frozen_arrays(self._fixed, self._rows, self.index) if self._fixed else {}
        return numbers | {name: Array(values) for name, values in arrays.items()}

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        axes, rows, memory = motors + sensors, self._rows, self.memory
        waiting = 0 if self._fixed else self._waiting_rows
        arrays = {}
        if not self._fixed:
            nodes = memory.nodes() if memory else [no_nodes(axes, motors)] * len(self.units)
            arrays = lay_out(nodes, rows, rows + waiting, growing=True, indexed=self.index)
        arrays |= topology.tables(self.units, axes) | index.scratch(rows, axes)
        arrays |= {
            "transitions": np.zeros((len(self.units), len(arrays["_targets"]) + 1), np.int64),
            "_waiting": np.zeros((waiting, 2 * axes + motors), np.float32),
            "_waiting_class": np.zeros(waiting, np.int32),
            "_leaders": np.full(rows + waiting, index.NO_RANK),
            "_seen": np.zeros(rows + waiting, np.int32),
        }
        counters = ("successes", "failures", "_held", "_held_before", "_unit_before", "_link_before")
        return {name: Array(values) for name, values in arrays.items()} | {
            "unit": memory.unit if memory else 0,
            "age": memory.age if memory else 0.0,
            "motor": memory.motor if memory else np.full(motors, 0.5),
            "last_point": memory.last_point if memory else np.zeros(axes),
            "point": np.zeros(axes),
            "change": np.zeros(motors),
            "parent": -1,
            "stream": Stream(),
            "_match": -1,
            "_newborn": memory is None,
            **dict.fromkeys((*counters, "_new_class", "_countdown", "_rate", "_scale"), 0),
        }

    @staticmethod
    def derive(s: View) -> None:
        s._rate, s._scale = s.dt / s.interval, 1.0 / (s.sensor_range[1] - s.sensor_range[0])

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        motors = len(s.motor)
        for k in range(motors):
            s.point[k] = s.motor[k]
        for k in range(len(sensors)):
            s.point[motors + k] = clip((sensors[k] - s.sensor_range[0]) * s._scale, 0.0, 1.0)
        if s._newborn:
            s._newborn = 0
            for k in range(len(s.point)):
                s.last_point[k] = s.point[k]
        _pass_on(s)
        if s._countdown < 0.5:
            s._countdown = np.rint(s.interval / s.dt)
            choose(s)
        s._countdown -= 1.0
        for k in range(motors):
            s.motor[k] = clip(s.motor[k] + s._rate * s.change[k], 0.0, 1.0)  # eq. 7

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        low, high = s.motor_range[0], s.motor_range[1]
        for k in range(len(motors)):
            motors[k] = low + (high - low) * s.motor[k]
