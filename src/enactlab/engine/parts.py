"""The two things that users write: a world and a brain.

Each is a class of settings with a few static functions. Their first argument `s` is one trial's view of
the part: its parameters, its state, and the clock (`s.dt`, `s.t`, and the integer `s.step`).
"""

import reprlib
from collections.abc import Mapping
from html import escape
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from enactlab.errors import EnactlabError
from enactlab.settings import Settings

View = Any
"""A part as its functions see it. Attributes are numbers, or vectors that are indexed one item at a time."""
Vector = Any
Columns = dict[str, np.ndarray]
"""A table, as one array a column."""

MAX_STEPS = 2_000_000_000


def _numeric(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(item, int | float) for item in items)


class Part(Settings):
    dims: ClassVar[dict[str, str]] = {}
    """What a vector's axis is called in records, as in `{"y": "neuron"}`."""
    compiled: ClassVar[bool] = True
    """False for a part that always runs as plain Python."""
    host_only: ClassVar[tuple[str, ...]] = ()
    """Settings that the functions don't read. They are left out of trials, so they never cause a recompile."""

    def parameters(self) -> dict[str, Any]:
        """What the functions read but don't change. By default, each setting that is a number or numbers."""
        return {name: value for name, value in self if _numeric(value) and name not in self.host_only}

    @staticmethod
    def reset(s: View) -> None:
        """Start a trial. The state already has its first values."""

    @staticmethod
    def derive(s: View) -> None:
        """Work out what depends on parameters alone. Runs after `reset`, and when one is intervened on."""


class World(Part):
    """Bodies in an environment, the trials that they meet, and how a trial is scored."""

    dt: float = Field(0.1, gt=0)
    """Size of a step, in time units."""
    duration: float = Field(100.0, gt=0)
    """Length of a trial, in time units."""
    sensor_delay: float = Field(0.0, ge=0)
    """Time before a reading reaches the brain, rounded to whole steps."""
    sensor_noise: float = Field(0.0, ge=0)
    """Standard deviation of the Gaussian noise added to each sensor at each step."""
    motor_noise: float = Field(0.0, ge=0)
    """Standard deviation of the Gaussian noise added to each motor at each step."""
    noise_steps: int = Field(1, ge=1, le=MAX_STEPS)
    """Steps for which each draw of noise is held."""

    bodies: ClassVar[int] = 1
    sensors: ClassVar[Any]
    """Sensors on each body: a number, or a property. `sense` gets those of all bodies, end to end."""
    motors: ClassVar[Any]
    """Motors on each body: a number, or a property. `act` gets those of all bodies, end to end."""
    motor_range: ClassVar[tuple[float, float]] = (0.0, 1.0)
    """The commands that `act` expects. Adapters make it the action space."""
    columns: ClassVar[dict[str, Any]] = {}
    """What differs from trial to trial, with the value for a table that leaves it out."""
    categories: ClassVar[dict[str, tuple[str, ...]]] = {}
    """The words that a column may hold. The functions see a word as its position in the tuple."""
    body_scores: ClassVar[tuple[str, ...]] = ()
    """If two bodies compete: the outcomes that hold each one's score. Search then pits genomes against each other."""

    @property
    def steps(self) -> int:
        return round(self.duration / self.dt)

    @model_validator(mode="after")
    def _sane_length(self) -> Self:
        if self.dt < 1e-9 or not 1 <= self.steps <= MAX_STEPS:
            raise ValueError(f"a trial must last from 1 to {MAX_STEPS:,} steps: change dt or duration.")
        if min(self.sensor_delay / self.dt, self.steps) > 1e6:
            raise ValueError("sensor_delay may be at most 1,000,000 steps.")
        return self

    def check(self) -> None:
        """Raise `EnactlabError` if this world can't be run."""
        for port in ("sensors", "motors"):
            if not isinstance(getattr(self, port, None), int):
                raise EnactlabError(f"{type(self).__name__} must say how many {port} a body has: `{port} = 2`.")

    def state(self) -> dict[str, Any]:
        """What changes in a trial, with first values. A trial ends early once a state `done` is not 0.

        Names that start with an underscore are scratch: they are not recorded or returned.
        """
        return {}

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        """Write every sensor."""

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        """Move the world on by `s.dt`."""

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        """`count` random trials, for testing."""
        return {name: np.full(count, default) for name, default in self.columns.items()}

    def draw_training(self, rng: np.random.Generator, count: int) -> Columns:
        """Trials for one generation of a search. Spreading them evenly makes fitness less noisy."""
        return self.draw(rng, count)

    def complete(self, trials: Columns, count: int) -> Columns:
        """The table with the columns that it left out. Raises `EnactlabError` for an impossible trial."""
        defaults = {name: np.full(count, value) for name, value in self.columns.items() if name not in trials}
        return defaults | trials

    def outcomes(self, s: View) -> Columns:
        """The results, from NumPy arrays of every trial's last state. Search maximises the one called `score`."""
        return {}

    def picture(self, scene: Any, trial: Any) -> None:
        """Draw one recorded trial into a replay's `Scene`. Left out, a body with state `x` and `y` is a dot."""


class Brain(Part):
    """Turns one body's sensors into its motors. It never sees the world or a score."""

    genes: ClassVar[dict[str, tuple[float, float]]] = {}
    """The parameters that search may change, each with its range."""
    read_only: ClassVar[bool] = False
    """A promise that only `derive` writes parameters, and from other parameters alone. Trials with the same
    parameters then share each load, which is much faster for a network with many weights."""

    def check(self, sensors: int, motors: int, dt: float) -> None:
        """Raise `EnactlabError` if this brain doesn't fit such a body."""

    def state(self, sensors: int, motors: int) -> dict[str, Any]:
        """What changes in a trial, with first values. Names that start with an underscore are scratch."""
        return {}

    def _repr_html_(self) -> str:
        """Jupyter shows the settings as a table, with long ones cut short."""
        rows = (f"<tr><th>{name}</th><td>{escape(reprlib.repr(value))}</td></tr>" for name, value in self)
        return f"<table><caption>{escape(type(self).__name__)}</caption>{''.join(rows)}</table>"

    def with_parameters(self, values: Mapping[str, np.ndarray]) -> Self:
        """A copy with some of `parameters()` changed: the way from a genome to an agent."""
        return self.replace({name: value.tolist() for name, value in values.items()})

    @staticmethod
    def step(s: View, sensors: Vector) -> None:
        """Move the state on by `s.dt`."""

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        """Write the motors. Interventions on the brain's state act between `step` and this."""


def seat(world: World, brains: "Brain | list[Brain] | tuple[Brain, ...]") -> list[Brain]:
    """One checked brain for each body. A single brain is cloned."""
    seated = [brains] * world.bodies if isinstance(brains, Brain) else list(brains)
    world.check()
    if len(seated) != world.bodies:
        raise EnactlabError(f"This world has {world.bodies} bodies, but {len(seated)} brains were given.")
    for brain in seated:
        brain.check(world.sensors, world.motors, world.dt)
    return seated
