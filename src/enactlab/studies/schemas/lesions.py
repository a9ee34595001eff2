"""Self-repair: a hand or an arm loses a pathway or a muscle, and has to reach its goal another way."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from enactlab.brains.schemas import Motor, Reflex, SchemaAgent
from enactlab.engine import Brain, Intervention, World
from enactlab.errors import EnactlabError, suggest
from enactlab.studies.schemas import seeds
from enactlab.studies.schemas.lives import LifeStudy
from enactlab.worlds.grip import Grip
from enactlab.worlds.reaching import Reaching

Lesion = Literal["cut", "dead", "flipped", "none"]


class LesionStudy(LifeStudy):
    world: Grip | Reaching
    lesion: Lesion = "cut"
    """A cut silences the muscle's reflexes; a dead muscle has no effect, and a flipped one the opposite."""
    muscle: str
    """The motor that is lesioned. `reach` stands for both `reach x` and `reach y`."""

    @model_validator(mode="after")
    def _known_muscle(self) -> Self:
        if not self._motors:
            raise ValueError(f"'{self.muscle}' is no muscle. {suggest(self.muscle, self.world.motor_names)}")
        return self

    @property
    def change(self) -> str:
        return {
            "cut": f"the pathway to the {self.muscle} is cut",
            "dead": f"the {self.muscle} muscle dies",
            "flipped": f"the {self.muscle} muscle's polarity is flipped",
            "none": "nothing is lesioned",
        }[self.lesion]

    @property
    def _motors(self) -> list[int]:
        return [k for k, name in enumerate(self.world.motor_names) if self.muscle in (name, name.split()[0])]

    @property
    def _strength(self) -> float:
        return {"dead": 0.0, "flipped": -1.0}.get(self.lesion, 1.0)

    def _pathways(self, agent: Brain) -> list[str]:
        """The reflexes that a cut silences."""
        if self.lesion != "cut":
            return []
        if not isinstance(agent, SchemaAgent):
            raise EnactlabError("Only a schema agent has a pathway to cut. Set lesion to dead, flipped or none.")
        graph = agent.graph()
        feeding = [n for m in graph.of(Motor) if m.motor in self._motors for n in graph.sources(m, "command")]
        if not (reflexes := [name for name in feeding if isinstance(graph.schemas[name], Reflex)]):
            raise EnactlabError(f"No reflex drives the {self.muscle}, so there is no pathway to cut.")
        return reflexes

    def lesions(self, agent: SchemaAgent) -> list[Intervention]:
        cuts = [Intervention("brain.pathway", 0.0, index=agent.index(name)) for name in self._pathways(agent)]
        return cuts + [Intervention("world.strength", self._strength, "scale", index=k) for k in self._motors]

    def rig(self, agent: Brain) -> tuple[World, Brain]:
        """`evaluate` takes no interventions, so here the lesion is in the world's and agent's settings."""
        world, brain = super().rig(agent)
        strength = [s * self._strength if k in self._motors else s for k, s in enumerate(self.world.strength)]
        cut = self._pathways(brain)
        if isinstance(brain, SchemaAgent):
            brain = brain.replace(cut=(*brain.cut, *cut))
        return world.replace(strength=strength), brain


class GripStudy(LesionStudy):
    world: Grip = Grip()
    brain: SchemaAgent = seeds.gripper()
    muscle: str = "grip"

    title: ClassVar = "Learning to grip again"
    pose: ClassVar = ("x", "y", "aperture")


class ArmStudy(LesionStudy):
    world: Reaching = Reaching()
    brain: SchemaAgent = seeds.reacher()
    lesion: Lesion = "dead"
    muscle: str = "elbow"

    title: ClassVar = "Learning to reach again"
    pose: ClassVar = ("x", "y", "angles")
