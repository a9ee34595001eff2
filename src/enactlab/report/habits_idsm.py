"""The figure and replay of an IDSM robot that was led through a movement."""

from collections.abc import Mapping

import numpy as np

from enactlab.report.page import Page
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, GREY, ORANGE, RED, subplots

_FRAMES = 800


def add_swaying(page: Page, data: Mapping[str, np.ndarray], shoved_at: float | None) -> None:
    times, x, motor, sensor, led = (data[name] for name in ("times", "x", "motor", "sensor", "led"))
    figure, (course, space) = subplots(1, 2, size=(9.0, 3.2), width_ratios=(2, 1))
    for part, colour, label, width in ((~led, BLUE, "on its own", 1.0), (led, RED, "led", 1.8)):
        course.plot(times[part], x[part], color=colour, label=label, lw=width)
        space.plot(motor[part], sensor[part], color=colour, lw=width)
    if shoved_at is not None:
        course.axvline(shoved_at, color=GREY, ls=":", label="shoved")
    course.set(xlabel="Time", ylabel="Position (the lamp is at 0)")
    space.set(xlabel="Motor", ylabel="Sensor")
    figure.legend(frameon=False, ncols=3, loc="outside upper left")
    page.figure("swaying", figure, "The robot's course, and the loop that it makes in sensorimotor space.")

    frames = slice(None, None, -(-len(times) // _FRAMES))
    left, right = min(x.min(), 0) - 0.5, max(x.max(), 0) + 0.5
    scene = Scene("Led, then alone", times[frames], (left, right, -0.6, 0.9))
    scene.path([(left, 0), (right, 0)], GREY, width=1)
    scene.circle(0, 0.4, 0.12, ORANGE)
    scene.circle(x[frames], 0, 0.1, RED, alpha=led[frames])
    scene.circle(x[frames], 0, 0.1, BLUE, alpha=~led[frames])
    scene.meter("Motor", motor[frames])
    scene.meter("Sensor", sensor[frames], ORANGE)
    page.replay([scene], "The robot is red while it is led.")
