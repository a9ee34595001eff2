"""A world without a brain, for libraries that want to own the loop and supply the motor commands."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from enactlab.engine import plain
from enactlab.engine.layout import Layout, Stage
from enactlab.engine.loop import convey
from enactlab.engine.parts import Brain, Columns, World, seat
from enactlab.engine.random import add_noise
from enactlab.engine.trials import Batch
from enactlab.errors import EnactlabError


class Stepper:
    """One trial at a time, as plain Python, with the engine's own delay and noise."""

    def __init__(self, world: World) -> None:
        self.world, self.layout = world, Layout(world, seat(world, Brain()))
        self.ended = True

    def reset(self, seed: int, trial: dict[str, Any] | None = None) -> np.ndarray:
        """Start `trial`, or a random one. Returns the sensors, one row a body."""
        self._batch = batch = Batch(self.world, self.layout, trial or 1, seed, {}, noisy=True)
        self._cells = np.zeros(len(self.layout.image))
        self._m = plain.attach(self.layout, self._cells)
        self._cells[batch.cells] = batch.columns[0]
        self._head, self.ended = 0, False
        self.world.reset(self._m.world)
        self.world.derive(self._m.world)
        return self._sense()

    def _sense(self) -> np.ndarray:
        m = self._m
        with np.errstate(all="ignore"):
            self.world.sense(m.world, m.sensors)
        self._head = convey(m, self._head, m.world.step, self.world.noise_steps * bool(m.world.sensor_noise))
        return m.sensors.reshape(self.world.bodies, -1).copy()

    def step(self, motors: Any) -> np.ndarray:
        """Act on `motors`, one row a body. Returns the next sensors; at the end, the last ones again."""
        if self.ended:
            raise EnactlabError("The trial is over. Call reset first.")
        m = self._m
        m.motors[:] = np.ravel(motors)
        if m.world.motor_noise:
            add_noise(m.motors, m.world.motor_noise, m.motor_stream, m.world.step, self.world.noise_steps)
        with np.errstate(all="ignore"):
            self.world.act(m.world, m.motors)
        self.ended = bool(m.world.step + 1 >= self.world.steps or getattr(m.world, "done", 0))
        if self.ended:
            return m.sensors.reshape(self.world.bodies, -1).copy()
        m.world.step += 1
        return self._sense()

    def outcomes(self) -> dict[str, Any]:
        final: Columns = {
            v.name: np.asarray(getattr(self._m.world, v.name))[None]
            for v in self.layout.variables
            if (v.owner, v.stage) == ("world", Stage.WORLD)
        }
        outcomes = self.world.outcomes(SimpleNamespace(**(vars(self.world) | self._batch.table | final)))
        return {name: np.asarray(values)[0].tolist() for name, values in outcomes.items()}
