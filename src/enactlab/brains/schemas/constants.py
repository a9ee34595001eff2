"""The learner's constants. One set serves every body."""

from typing import Literal

from pydantic import Field

from enactlab.settings import Settings

MAX_DELAY = 4
"""The longest lag, in steps, between a command and its effect. A delay of 1 shows in the next reading."""


class Learner(Settings):
    """L, the constructive algorithm. Distances are in *reaches*: what a full command does in one step."""

    rule: Literal["partial", "paper"] = "partial"
    """How causes are found: by partial correlation, or by the paper's equations 15 to 17."""
    nonlinear: bool = True
    """Whether the effect of a command may depend on other percepts."""
    gain: float = Field(default=0.7, ge=0, le=1)
    """Share of the remaining error that a dual schema is trained to remove with one command."""
    discount: float = Field(default=0.5, ge=0, lt=1)
    """ε of equation 12: how much of a state's value passes to the state before it."""
    value_threshold: float = 0.6
    """β of equation 11: goals are learned from states of higher value than this."""
    goal_samples: int = Field(default=8, ge=3, le=40)
    """Number of valuable states needed before goals are formed."""
    goal_spread: float = Field(default=0.35, gt=0)
    """A percept has a goal if its scatter at reward is at most this share of its usual distance."""
    incoherence: float = Field(default=0.25, gt=0, lt=1)
    """A step is incoherent if less than this share of a clear predicted effect occurs."""
    patience: int = Field(default=6, ge=1)
    """Steps without progress that make a stall. They pass up to twice as fast under an aversive drive."""
    first_bout: int = Field(default=3, ge=1)
    """Length of a trial's first experiment, in steps. Each further one is a step longer."""
    horizon: int = Field(default=60, ge=1, le=1000)
    """The most steps that the agent imagines ahead."""
    memory: int = Field(default=1000, ge=100, le=20_000)
    """Steps remembered of each sort: routine, exploring and blocked."""


class Babbling(Settings):
    """A life begins with random commands, from which the agent learns what its motors do."""

    trials: int = Field(default=5, ge=0, le=1000)
    """Number of trials spent babbling."""
    activity: float = Field(default=1.0, gt=0, le=1)
    """Share of steps in which each motor is active."""
