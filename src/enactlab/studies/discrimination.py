"""Catch circles and avoid diamonds (Beer 1996), and Fitzpatrick's variations on it."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from enactlab.engine import Result
from enactlab.search.circuit import Circuit
from enactlab.search.options import Search
from enactlab.studies.base import SeedRun
from enactlab.studies.evolved import Evolved
from enactlab.worlds.falling import Falling
from enactlab.worlds.swaying import Swaying
from enactlab.worlds.watcher import Watcher

if TYPE_CHECKING:
    from enactlab.report.page import Page


class Catching(Evolved):
    """Any task of the falling-object family."""

    world: Watcher

    def standard_trials(self) -> Any:
        """Each kind of object at 50 evenly spaced offsets."""
        return self.world.grid(50)

    def examine(self, run: SeedRun, test: Result, jobs: int) -> None:
        wanted = self.world.should_catch(SimpleNamespace(**test.trials))
        right = test["score"] > 0.5
        for name, chosen in (("caught", wanted), ("avoided", ~wanted)):
            run.metrics[name] = float(right[chosen].mean()) if chosen.any() else np.nan

    def show_behaviour(self, page: "Page", run: SeedRun, jobs: int) -> None:
        from enactlab.studies.falling_report import add_behaviour

        add_behaviour(page, self.world, run, jobs)


class Discrimination(Catching):
    world: Falling = Falling()

    title: ClassVar = "Catching circles, avoiding diamonds"


class Wiggle(Catching):
    world: Swaying = Swaying()

    title: ClassVar = "Catching circles that fall straight, avoiding those that sway"


# Beer's ±5 for weights and biases stalls near 0.98; twice the range reaches 0.999.
CIRCUIT = Circuit(weights=(-10, 10), biases=(-10, 10))
SEARCH = Search(generations=6000, target=0.995, population=32, trials=64, sigma=0.15, patience=125, validate_every=25)

# Telling shape from width takes sensor neurons that respond at close range, and many tries near a good solution.
SHAPE_CIRCUIT = CIRCUIT.replace(sensor_biases=(-9, -6))
LONG_SEARCH = SEARCH.replace(
    generations=24_000, target=0.975, population=64, trials=32, patience=250, progress=0.07, hop_sigma=0.08,
    validate_every=50,
)  # fmt: skip

STANDARD = Discrimination(study="discrimination", brain=CIRCUIT, search=SEARCH)
EQUAL_WIDTH = Discrimination(
    study="discrimination-equal-width", world=Falling(diamond_width=30), brain=SHAPE_CIRCUIT, search=LONG_SEARCH
)
ANY_WIDTH = Discrimination(
    study="discrimination-any-width", world=Falling(width_range=(24, 48)), brain=SHAPE_CIRCUIT, search=LONG_SEARCH
)
WIGGLE = Wiggle(study="discrimination-wiggle", brain=CIRCUIT, search=LONG_SEARCH)
