"""Whether an agent's score survives a smaller step, or comes from exploiting the integrator."""

from typing import NamedTuple

from enactlab.engine import World

FINE = 10
TOLERANCE = 0.05


def with_fine_step(world: World) -> World:
    """The same world, for the same length of time, at a tenth of the step."""
    # Noise that was drawn ten times as often would average itself away.
    return world.replace(dt=world.dt / FINE, duration=world.steps * world.dt, noise_steps=world.noise_steps * FINE)


class StepCheck(NamedTuple):
    dt: float
    score: float
    score_fine: float

    @property
    def passed(self) -> bool:
        return abs(self.score - self.score_fine) <= TOLERANCE

    def __str__(self) -> str:
        scores = (
            f"the mean score is {self.score:.4f} at dt {self.dt:g} and {self.score_fine:.4f} at dt {self.dt / FINE:g}"
        )
        if self.passed:
            return f"Step-size check passed: {scores}."
        return f"Step-size check FAILED: {scores}. The agent is fragile: it depends on the integrator's error."
