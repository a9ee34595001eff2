"""Three more tasks for Beer's visual agent."""

from typing import ClassVar

from enactlab.search.circuit import Circuit
from enactlab.studies.discrimination import CIRCUIT, LONG_SEARCH, Catching
from enactlab.worlds.aperture import Aperture
from enactlab.worlds.memory import Memory
from enactlab.worlds.relational import Relational


class SizeAndAperture(Catching):
    world: Aperture = Aperture()

    title: ClassVar = "Catching small circles, passing through wide gaps"


class Comparing(Catching):
    world: Relational = Relational()

    title: ClassVar = "Relational categorisation"


class Remembering(Catching):
    world: Memory = Memory()

    title: ClassVar = "Short-term memory"


_SEARCH = LONG_SEARCH.replace(generations=12_000, target=0.94)

APERTURE = SizeAndAperture(
    study="aperture", brain=CIRCUIT.replace(neurons=7, sensor_neurons=False, gains=(1, 5)), search=_SEARCH
)
RELATIONAL = Comparing(
    study="relational",
    brain=Circuit(neurons=3, sensor_neurons=False, symmetric=False, weights=(-16, 16), biases=(-16, 16), taus=(1, 30)),
    search=_SEARCH,
)
MEMORY = Remembering(study="memory", brain=CIRCUIT.replace(neurons=4, taus=(1, 30)), search=_SEARCH)
