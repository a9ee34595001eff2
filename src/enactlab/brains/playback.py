"""A brain that replays recorded motor commands and senses nothing: the partner in a double-TV test."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from enactlab.engine import Brain, Tape, Vector, View
from enactlab.errors import EnactlabError


class Playback(Brain):
    """Each trial may have a recording of its own, as the column `brain1.tape` (trial, step × motor)."""

    kind: Literal["playback"] = "playback"
    commands: list[list[float]] = Field(min_length=1)
    """Indexed [step][motor]. Once they run out, they start again."""

    def check(self, sensors: int, motors: int, dt: float) -> None:
        if wrong := {len(row) for row in self.commands} - {motors}:
            raise EnactlabError(f"The recording has a step with {min(wrong)} commands for {motors} motors.")

    def parameters(self) -> dict[str, Any]:
        return {"tape": Tape(np.array(self.commands))}

    @staticmethod
    def output(s: View, motors: Vector) -> None:
        first = s.step * len(motors) % len(s.tape)
        for k in range(len(motors)):
            motors[k] = s.tape[first + k]
