"""What a developed robot has learnt: as it is saved, and as a trial holds it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from enactlab.brains.asm import index
from enactlab.brains.packed import Packed
from enactlab.settings import Settings

CLASS, EXIT, REINFORCED = range(3)


class Nodes(NamedTuple):
    """One unit's nodes ⟨P, V, Δm, C, Z, A⟩, oldest first."""

    position: np.ndarray
    step: np.ndarray
    change: np.ndarray
    family: np.ndarray
    exit: np.ndarray
    reinforced: np.ndarray


def packed(nodes: Sequence[Nodes]) -> dict[str, Any]:
    """The fields of a `Memory` that hold these nodes, one entry a unit."""
    return {
        "counts": tuple(len(own.position) for own in nodes),
        "values": Packed.of(np.vstack([np.hstack(own[:3]) for own in nodes]), "<f4"),
        "labels": Packed.of(np.vstack([np.column_stack(own[3:]) for own in nodes]), "<i4"),
    }


class Memory(Settings):
    """The nodes of all units, end to end and oldest first, and what the robot was doing when it stopped."""

    counts: tuple[NonNegativeInt, ...] = Field(min_length=1)
    """How many nodes each unit has."""
    values: Packed
    """P, V and Δm, one row a node."""
    labels: Packed
    """C, Z and A, one row a node."""
    unit: int = Field(ge=-1)
    """The active unit, or -1 for none."""
    age: float = Field(ge=0)
    motor: tuple[float, ...] = Field(min_length=1)
    last_point: tuple[float, ...]

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        total = sum(self.counts)
        for name, width in (("values", 2 * len(self.last_point) + len(self.motor)), ("labels", 3)):
            if (shape := getattr(self, name).shape) != (total, width):
                raise ValueError(f"{name} should have the shape {(total, width)}, not {shape}.")
        if self.unit >= len(self.counts):
            raise ValueError(f"unit {self.unit} is active, but there are only {len(self.counts)}.")
        return self

    @classmethod
    def of(cls, state: Mapping[str, Any]) -> "Memory":
        """From the last state of one trial."""
        nodes, axes = [], len(state["point"])
        for unit, born in enumerate(state["born"]):
            rows = np.arange(born - min(born, state["slots"].shape[1]), born) % state["slots"].shape[1]
            keys = index.keys_at(state["keys"][unit], state["slots"][unit, rows])
            labels = state["labels"][unit, rows].T
            nodes.append(Nodes(keys[:, :axes], keys[:, axes:], state["changes"][unit, rows], *labels))
        return cls.model_construct(
            **packed(nodes),
            unit=int(state["unit"]),
            age=float(state["age"]),
            motor=tuple(state["motor"].tolist()),
            last_point=tuple(state["last_point"].tolist()),
        )

    def nodes(self) -> list[Nodes]:
        """The nodes of each unit."""
        cuts, axes = np.cumsum(self.counts)[:-1], len(self.last_point)
        values, labels = (np.split(each.unpack(), cuts) for each in (self.values, self.labels))
        return [
            Nodes(v[:, :axes], v[:, axes : 2 * axes], v[:, 2 * axes :], c[:, CLASS], c[:, EXIT], c[:, REINFORCED] != 0)
            for v, c in zip(values, labels, strict=True)
        ]


def no_nodes(axes: int, motors: int) -> Nodes:
    return Nodes(*(np.zeros((0, width)) for width in (axes, axes, motors)), *np.zeros((3, 0), int))


def lay_out(nodes: list[Nodes], rows: int, classes: int, *, growing: bool, indexed: bool) -> dict[str, np.ndarray]:
    """The arrays in which a trial holds each unit's newest `rows` nodes. Node n is in row n % rows."""
    nodes = [Nodes(*(column[-rows:] for column in own)) for own in nodes]
    changes = np.zeros((len(nodes), rows, nodes[0].change.shape[1]), np.float32)
    labels, members = np.zeros((len(nodes), rows, 3), np.int32), np.zeros((len(nodes), classes), np.int32)
    for unit, own in enumerate(nodes):
        _, family, sizes = np.unique(own.family, return_inverse=True, return_counts=True)
        changes[unit, : len(family)], members[unit, : len(sizes)] = own.change, sizes
        labels[unit, : len(family)] = np.column_stack([family, own.exit, own.reinforced])
    keys = [np.hstack([own.position, own.step]).astype(np.float32, order="C") for own in nodes]
    held = {"changes": changes, "labels": labels, "_members": members}
    return held | index.build(keys, rows, growing=growing, indexed=indexed)
