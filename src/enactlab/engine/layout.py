"""Where everything in a trial lives: one flat row of numbers, called cells.

Trial columns, genomes, interventions and recording all name cells, so none of them needs a recompile.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from enactlab.engine.fields import Array, Object, Stream, Tape, Wiring
from enactlab.engine.parts import Brain, Part, World
from enactlab.errors import EnactlabError, suggest

CLOCK = ("step", "dt", "t")


class Stage(IntEnum):
    """The point in a step at which an intervention on a variable acts."""

    PARAMETER = 0
    WORLD = 1
    SENSORS = 2
    BRAIN = 3
    MOTORS = 4


class Field(NamedTuple):
    """All that compiled code knows about a piece of memory. `offset` counts cells from its parent."""

    kind: str
    offset: int
    detail: Any = None
    shared: bool = False  # whether all trials of a batch are known to hold the same value


@dataclass(frozen=True)
class Variable:
    """A named run of cells, as users address it."""

    owner: str
    body: int | None
    name: str
    stage: Stage
    start: int
    shape: tuple[int, ...]
    size: int
    declared: Any
    dim: str

    @property
    def cells(self) -> np.ndarray:
        return np.arange(self.start, self.start + self.size)

    @property
    def plain(self) -> bool:
        """Whether it is a number or vector of state, as records show by default."""
        special = isinstance(self.declared, Array | Object | Stream | Tape)
        return self.stage != Stage.PARAMETER and not special and not self.name.startswith("_")

    def unpack(self, cells: np.ndarray) -> np.ndarray:
        """Cells of shape (trials, size) as values of shape (trials, ...)."""
        if isinstance(self.declared, Array):
            first = self.declared.values
            cells = np.ascontiguousarray(cells).view(first.dtype)[:, : first.size]
        return cells.reshape(len(cells), *self.shape)


def cells_of(variables: Iterable[Variable]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *(variable.cells for variable in variables)])


def _constant(about: dict[str, Any]) -> bool:
    return about["stage"] == Stage.PARAMETER and isinstance(about["declared"], Array)


class Layout:
    """The cells of one world with its brains: their first values, their names and their structure."""

    def __init__(self, world: World, brains: list[Brain]) -> None:
        self.variables: list[Variable] = []
        self._chunks: list[np.ndarray] = []
        self._size = 0
        self._shared = [np.zeros(0, int)]
        self._late: list[tuple[np.ndarray, int, np.ndarray, dict[str, Any]]] = []
        self._dt = world.dt

        columns = {name: 0.0 if name in world.categories else value for name, value in world.columns.items()}
        root = {"world": self._part(world, "world", None, world.parameters() | columns, world.state())}
        parts = [
            self._part(brain, "brain", body, brain.parameters(), brain.state(world.sensors, world.motors))
            for body, brain in enumerate(brains)
        ]
        root["brains"] = Field("tuple", 0, tuple(parts))
        for name, stage in (("sensors", Stage.SENSORS), ("motors", Stage.MOTORS)):
            count = getattr(world, name)
            root[name] = Field("vector", self._size, count * world.bodies)
            ports = [
                self._add(np.zeros(count), 0, owner="", body=body, name=name, stage=stage, dim=name[:-1])
                for body in range(world.bodies)
            ]
            root[f"{name}_of"] = Field("tuple", 0, tuple(ports))
        # A delay as long as the trial already hides every reading.
        delay = round(min(world.sensor_delay / world.dt, world.steps))
        queue = Tape(np.zeros(delay * world.sensors * world.bodies))
        for name, value in (("queue", queue), ("sensor_stream", Stream()), ("motor_stream", Stream())):
            root[name] = self._add(value, 0, owner="engine", body=None, name=name, stage=Stage.WORLD, dim="")
        root["cells"] = Field("cells", 0)

        # What can vary in size goes last, so that it moves nothing that is compiled in.
        # An array among the parameters goes last of all: nothing writes it, so it is loaded only once.
        self.lanes = 64 if self._size <= 160 else 32  # as many as leave a batch in the processor's first cache
        self.changing = self._size + sum(len(late[2]) for late in self._late if not _constant(late[3]))
        for header, at, cells, about in sorted(self._late, key=lambda late: _constant(late[3])):
            header[0] = self._size - at
            self.variables.append(Variable(start=self._take(cells), size=len(cells), **about))
        self.root = Field("record", 0, tuple(root.items()))
        self.image = np.concatenate(self._chunks)
        own = {v.name: v for v in self.variables if v.owner == "world"}
        self._chunks, self._late = [], []  # a lifetime's memory may be large
        self.shareable = np.zeros(len(self.image), bool)
        self.shareable[np.concatenate(self._shared)] = True
        # The brains' streams are numbered last, so that changing a brain leaves the others' draws alone.
        streams = [v for v in self.variables if isinstance(v.declared, Stream)]
        self.streams = sorted(streams, key=lambda v: v.owner == "brain")
        self.categorical = {v.start for name, v in own.items() if name in world.categories}
        self.done = own["done"].start if "done" in own else -1
        self._found: dict[str, list[Variable]] = {}

    def _take(self, cells: np.ndarray) -> int:
        self._chunks.append(cells)
        self._size += len(cells)
        return self._size - len(cells)

    def _part(
        self, part: Part, owner: str, body: int | None, parameters: dict[str, Any], state: dict[str, Any]
    ) -> Field:
        label = type(part).__name__
        if clash := ({"step", "t"} & {*parameters, *state}) | (state.keys() & {*parameters, "dt"}):
            raise EnactlabError(f"{label} uses the name '{min(clash)}' twice, or takes it from the clock.")
        base = self._take(np.zeros(1))
        fields = {"step": Field("step", 0), "t": Field("time", 0)}
        moving = Stage.WORLD if owner == "world" else Stage.BRAIN
        # `time` is step × dt, and finds dt in the cell after the step.
        for stage, values in ((Stage.PARAMETER, {"dt": self._dt} | parameters), (moving, state)):
            for name, value in values.items():
                dim = part.dims.get(name, f"{name}_index")
                field = self._add(value, base, owner=owner, body=body, name=name, stage=stage, dim=dim)
                shared = stage == Stage.PARAMETER and getattr(part, "read_only", False) and field.kind != "tape"
                fields[name] = field._replace(shared=shared)
                if shared:
                    self._shared.append(self.variables[-1].cells)
        return Field("record", base, tuple(fields.items()))

    def _add(self, value: Any, base: int, **about: Any) -> Field:
        at = self._size
        about["declared"] = value
        if isinstance(value, Array | Tape):
            if isinstance(value, Array):
                first = np.ascontiguousarray(value.values)
                cells = np.zeros(-(-first.nbytes // 8))
                cells.view(np.uint8)[: first.nbytes] = first.reshape(-1).view(np.uint8)
                field = Field("array", at - base, (first.dtype.str, first.ndim))
            else:
                cells = first = np.asarray(value.values, float).ravel()
                field = Field("tape", at - base)
            header = np.array([0, *first.shape], float)
            self._late.append((header, self._take(header), cells, about | {"shape": first.shape}))
            return field
        if isinstance(value, Wiring):
            first, field = np.asarray(value.values, float), Field("wiring", at - base, value.edges)
        elif isinstance(value, Stream):
            first, field = np.zeros(2), Field("vector", at - base, 2)
        elif isinstance(value, Object):
            first, field = np.zeros(1), Field("object", at - base)
        else:
            first = np.asarray(value, float)
            if first.ndim > 1:
                raise EnactlabError(f"'{about['name']}' is a matrix. Flatten it, or use Wiring or Array.")
            field = Field("vector", at - base, first.size) if first.ndim else Field("number", at - base)
        self.variables.append(Variable(start=self._take(first.ravel()), shape=first.shape, size=first.size, **about))
        return field

    def has(self, kind: type) -> bool:
        return any(isinstance(variable.declared, kind) for variable in self.variables)

    def find(self, target: str) -> list[Variable]:
        """The variable called `x`, `world.x`, `brain.y`, `brain1.y` or `sensors`, once for each body.

        A bare name is the world's if the world has it.
        """
        if target in self._found:
            return self._found[target]
        prefix, _, name = target.rpartition(".")
        public = [v for v in self.variables if v.owner != "engine" and v.name not in CLOCK]
        found = [v for v in public if v.name == name and prefix in ("", v.owner, f"{v.owner}{v.body}")]
        if not found:
            names = (f"{v.owner}.{v.name}" if prefix and v.owner else v.name for v in public)
            hint = suggest(target, dict.fromkeys(n for n in names if "._" not in f".{n}"))
            raise EnactlabError(f"Neither the world nor the brain has a variable '{target}'. {hint}")
        return self._found.setdefault(target, [v for v in found if v.owner == found[0].owner])
