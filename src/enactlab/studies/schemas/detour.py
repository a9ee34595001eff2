"""Self-growth: a frog meets a barrier too wide for its seed schemas."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from enactlab.brains.schemas import SchemaAgent
from enactlab.engine import World, simulate
from enactlab.studies.base import Arrays
from enactlab.studies.schemas import seeds
from enactlab.studies.schemas.lives import MAX_TRIALS, LifeStudy
from enactlab.worlds.detour import PREY_Y, Detour


class DetourStudy(LifeStudy):
    world: Detour = Detour()
    brain: SchemaAgent = seeds.frog()
    trials: int = Field(default=10, ge=1, le=MAX_TRIALS)
    late: int = Field(default=5, ge=1)
    practice_width: float = Field(default=10.0, ge=0)
    """Width of the barrier during babbling and practice; 0 for none. The seed schemas cope with under 12."""

    title: ClassVar = "Learning to detour"
    headline: ClassVar = ("late_success", "recovery", "late_path")
    pose: ClassVar = ("x", "y")

    @property
    def change(self) -> str:
        return f"a barrier {self.world.barrier_width:g} cm wide arrives"

    def practice_world(self) -> World:
        return self.world.replace(barrier_width=self.practice_width)

    def more_metrics(self, agent: SchemaAgent, late: Arrays, seed: int) -> dict[str, Any]:
        """Paths over the shortest: late in life, and with the barrier to either side or behind the prey."""
        aside = 0.5 * self.world.barrier_width + 5.0
        places = {"barrier_x": [-aside, aside, 0.0], "barrier_y": [self.world.barrier_y] * 2 + [PREY_Y + 5.0]}
        trials = self.world.draw(np.random.default_rng(seed), 3) | places
        clear = simulate(*self.rig(agent), trials, seed=seed)
        return {"late_path": float(late["excess"].mean()), "clear_path": float(clear["excess"].max())}
