"""The units of a network and the regions of sensorimotor space that link them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from enactlab.errors import EnactlabError, suggest
from enactlab.settings import Settings


class Exit(Settings):
    """A box in sensorimotor space, bounds included. Its axes are the motors, then the sensors."""

    to: str
    """The unit that takes over once the robot's state is in the box."""
    low: tuple[float, ...]
    high: tuple[float, ...]


class Unit(Settings):
    """One adaptive sensorimotor map."""

    name: str
    exits: tuple[Exit, ...] = ()
    """Where an activation should end. If several hold at once, the first counts."""


class Link(NamedTuple):
    """An exit with its place in the network. Its position among all the links is the label Z."""

    source: int
    target: int
    region: Exit
    label: str


def links(units: Sequence[Unit]) -> Iterator[Link]:
    names = [unit.name for unit in units]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise EnactlabError(f"two units are called '{twice[0]}'.")
    for source, unit in enumerate(units):
        for number, region in enumerate(unit.exits):
            label = f"exit {number} of {unit.name} (to {region.to})"
            if region.to not in names:
                raise EnactlabError(f"{label} leads to a unit that doesn't exist. {suggest(region.to, names)}")
            yield Link(source, names.index(region.to), region, label)


def check_regions(units: Sequence[Unit]) -> None:
    for _, _, region, label in links(units):
        if len(region.low) != len(region.high) or not region.low:
            raise EnactlabError(
                f"the region of {label} has {len(region.low)} low bounds and {len(region.high)} high ones. "
                "It needs one of each for every motor and sensor."
            )
        for axis, (low, high) in enumerate(zip(region.low, region.high, strict=True)):
            if max(low, 0.0) > min(high, 1.0):
                raise EnactlabError(
                    f"the region of {label} is empty: on axis {axis} it runs from {low:g} to {high:g}, "
                    "which holds no value from 0 to 1."
                )


def check_fit(units: Sequence[Unit], sensors: int, motors: int) -> None:
    for _, _, region, label in links(units):
        if len(region.low) != motors + sensors:
            raise EnactlabError(
                f"The region of {label} has {len(region.low)} axes, but this body needs {motors + sensors}: "
                f"{motors} for its motors, then {sensors} for its sensors."
            )


def tables(units: Sequence[Unit], axes: int) -> dict[str, np.ndarray]:
    """The links as arrays. Unit u owns those from `_first_link[u]` up to `_first_link[u + 1]`."""
    every = list(links(units))
    return {
        "_regions": np.array([(link.region.low, link.region.high) for link in every]).reshape(-1, 2, axes),
        "_targets": np.array([link.target for link in every], np.int64),
        "_first_link": np.cumsum([0, *(len(unit.exits) for unit in units)]),
    }
