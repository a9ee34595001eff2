"""Evolving an agent in a Gymnasium environment. It runs as plain Python, so the budgets are small."""

from typing import ClassVar

from enactlab.search.options import Search
from enactlab.studies.evolved import CUSTOM, Evolved
from enactlab.worlds.gym import Gym


class InGymnasium(Evolved):
    world: Gym = Gym()

    title: ClassVar = "An agent evolved in a Gymnasium environment"
    fine_trials: ClassVar = 10


STUDY = InGymnasium(
    study="gymnasium",
    brain=CUSTOM.brain.replace(neurons=3, taus=(0.2, 5)),
    search=Search(generations=40, population=16, trials=2, validation_trials=8, test_trials=50, patience=None),
)
