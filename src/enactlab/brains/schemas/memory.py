"""What an agent remembers of its life. It is bounded, and it is saved with the agent."""

import base64
import binascii
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from enactlab.brains.schemas.constants import MAX_DELAY
from enactlab.settings import Settings

FREE = -1


def _pack(rows: np.ndarray) -> str:
    return base64.b64encode(rows.astype("<f4").tobytes()).decode()


def _unpack(text: str, width: int) -> np.ndarray:
    try:
        return np.frombuffer(base64.b64decode(text, validate=True), "<f4").reshape(-1, width).astype(float)
    except (binascii.Error, ValueError):
        raise ValueError("the memory is damaged, or was made with other percepts and motors.") from None


@dataclass
class Steps:
    """Steps of experience, one a row."""

    now: np.ndarray  # (step, percept)
    then: np.ndarray  # (step, percept), one step later
    commands: np.ndarray  # (step, motor, delay − 1)
    trial: np.ndarray
    exploring: np.ndarray  # 1 while babbling or experimenting
    blocked: np.ndarray  # the motor that was blocked, or FREE
    value: np.ndarray  # V of `then`

    def __len__(self) -> int:
        return len(self.now)

    def __getitem__(self, rows: np.ndarray | slice) -> "Steps":
        return Steps(*(column[rows] for column in vars(self).values()))

    def __add__(self, later: "Steps") -> "Steps":
        return Steps(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))

    def latest(self, count: int) -> "Steps":
        """The last `count` steps of each sort, so that routine never crowds out what exploring taught."""
        sort = np.where(self.blocked != FREE, 2, self.exploring)
        return self[np.sort(np.concatenate([np.flatnonzero(sort == k)[-count:] for k in range(3)]))]

    def pack(self) -> str:
        commands = self.commands.reshape(len(self), self.commands.shape[1] * MAX_DELAY)
        return _pack(np.column_stack([*(vars(self) | {"commands": commands}).values()]))

    @classmethod
    def unpack(cls, text: str, percepts: int, motors: int) -> "Steps":
        ends = np.cumsum([percepts, percepts, motors * MAX_DELAY])
        now, then, commands, rest = np.split(_unpack(text, ends[-1] + 4), ends, axis=1)
        return cls(now, then, commands.reshape(len(now), motors, MAX_DELAY), *rest.T)


class Memory(Settings):
    trials: NonNegativeInt = 0
    """Number of trials lived."""
    steps: str = Field(default="", repr=False)
    """Recent experience, as rows of little-endian float32 in base 64."""
    rewarded: str = Field(default="", repr=False)
    """The last steps that led to states of high value, in the same form."""
    changed: dict[str, NonNegativeInt] = Field(default_factory=dict)
    """For each motor whose effect has changed, the trial in which it did."""
    deck: tuple[tuple[NonNegativeInt, Annotated[int, Field(ge=-1, le=1)]], ...] = ()
    """The experiments, each a motor and a sign, that are left before the deck is shuffled again."""
