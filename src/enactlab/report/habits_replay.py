"""Replays of single descents in the habit robots' arena."""

from collections.abc import Sequence

import numpy as np

from enactlab.engine import Result
from enactlab.report.habits import SHAPE_COLOURS
from enactlab.report.replay import Scene
from enactlab.report.style import GREEN, GREY, INK, ORANGE
from enactlab.worlds.returning import Returning

_MAX_METERS = 8


def descent_scenes(result: Result, units: Sequence[str], count: int) -> list[Scene]:
    """The first `count` trials, recorded with positions, sensors, `brain.motor` and `brain.unit`."""
    world, scenes = result.world, []
    assert isinstance(world, Returning)
    for trial in range(min(count, len(result))):
        record = result.record.isel(trial=trial, body=0, time=slice(1, None)).dropna("time")
        shape, half = str(result["shape"][trial]), result["width"][trial] / 2
        x, at, height = (record[name].to_numpy() for name in ("x", "object_x", "object_y"))
        title = f"{shape.capitalize()} at offset {result['offset'][trial]:.0f}: "
        top = max(world.near_height + half, world.ray_length)
        scene = Scene(
            title + ("caught" if result["caught"][trial] else "missed"), record["time"].to_numpy(),
            (0, world.arena, -half, top),
        )  # fmt: skip
        scene.path([(0, 0), (world.arena, 0)], GREY, width=1)
        if shape == "circle":
            scene.circle(at, height, half, SHAPE_COLOURS[shape], alpha=0.8)
        else:
            corners = [(at - half, height), (at, height + half), (at + half, height), (at, height - half)]
            scene.path([*corners], SHAPE_COLOURS[shape], fill=True, alpha=0.8)
        for angle, reading in zip(world.angles, record["sensors"].to_numpy().T, strict=True):
            reach = world.ray_length * (1 - reading)
            ray = [(x, 0), (x + reach * np.sin(angle), reach * np.cos(angle))]
            scene.path([*ray], ORANGE, width=1, alpha=np.where(reading > 0, 1.0, 0.25))
        scene.circle(x, 0, 3, INK)
        scene.meter("Motor", record["brain.motor"].to_numpy()[:, 0])
        for number, name in enumerate(units[:_MAX_METERS]):
            scene.meter(name, record["brain.unit"].to_numpy() == number, GREEN)
        scenes.append(scene)
    return scenes
