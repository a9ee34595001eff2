"""The seed schemas with which each body is born. They are all that tells one agent from another."""

from typing import Any

import numpy as np

from enactlab.brains.schemas import Detector, Drive, Motor, Percept, Reflex, SchemaAgent
from enactlab.worlds.detour import Detour
from enactlab.worlds.grip import Grip
from enactlab.worlds.reaching import POSTURE, TURN, Reaching, tip
from enactlab.worlds.rewarding import Rewarding

_HUNGER = Drive(name="hunger", level=0.5)
_HUNGRY = {"hunger": 1.0}


def newborn(body: type[Rewarding], *seeds: Any, connections: dict[str, Any], **more: Any) -> SchemaAgent:
    """An agent with a primitive schema for each of a body's sensors and motors, and some seed schemas."""
    percepts = [Percept(name=name, sensor=k) for k, name in enumerate(body.sensor_names)]
    motors = [Motor(name=name, motor=k) for k, name in enumerate(body.motor_names)]
    return SchemaAgent(schemas=(*percepts, *seeds, *motors), connections=connections, **more)


def gripper() -> SchemaAgent:
    """Reaches at 0.6 × the offset, and on touch grips at 2 × (aperture − size)."""
    return newborn(
        Grip,
        _HUNGER,
        Reflex(name="approach x", weights=(0.6,)),
        Reflex(name="approach y", weights=(0.6,)),
        Reflex(name="close", weights=(2.0, -2.0), bias=-1.0),
        connections={
            "hunger": {"reduction": ["reward"], "incentive": ["size"]},
            "approach x": {"input": ["offset x"]},
            "approach y": {"input": ["offset y"]},
            "close": {"input": ["aperture", "size"]},
            "reach x": {"command": ["approach x"]},
            "reach y": {"command": ["approach y"]},
            "grip": {"command": ["close"]},
        },
        support={"approach x": _HUNGRY, "approach y": _HUNGRY, "close": _HUNGRY | {"touch": 1.0}},
    )


def frog() -> SchemaAgent:
    """Approaches at 0.4 × the offset, and goes round the nearer edge of a barrier that is under 12 wide."""
    edges = {"input": ["left edge", "right edge"]}
    return newborn(
        Detour,
        _HUNGER,
        Drive(name="pain", aversive=True),
        # The rows say: the barrier is narrow; this edge is the nearer; the frog is not yet well past it.
        Detector(name="gap on the left", weights=((1, -1), (1, 1), (-1, 0)), offsets=(12, 0, 2)),
        Detector(name="gap on the right", weights=((1, -1), (-1, -1), (0, 1)), offsets=(12, 0, 2)),
        Reflex(name="approach x", weights=(0.4,)),
        Reflex(name="approach y", weights=(0.4,)),
        Reflex(name="go left", weights=(0.4,), offset=-0.4, bias=-1.0),
        Reflex(name="go right", weights=(0.4,), offset=0.4, bias=-1.0),
        connections={
            "hunger": {"reduction": ["reward"], "incentive": ["prey y"]},
            "pain": {"incentive": ["bump"]},
            "gap on the left": edges,
            "gap on the right": edges,
            "approach x": {"input": ["prey x"]},
            "approach y": {"input": ["prey y"]},
            "go left": {"input": ["left edge"]},
            "go right": {"input": ["right edge"]},
            "sidestep": {"command": ["approach x", "go left", "go right"]},
            "forward": {"command": ["approach y"]},
        },
        support={
            "approach x": _HUNGRY | {"gap on the left": -1.0, "gap on the right": -1.0},
            "approach y": _HUNGRY,
            "go left": _HUNGRY | {"gap on the left": 1.0},
            "go right": _HUNGRY | {"gap on the right": 1.0},
        },
    )


def reacher() -> SchemaAgent:
    """Steers by shoulder and elbow, with the linear map that suits the usual posture. The wrist is spare."""
    slopes = (tip(POSTURE + 1e-6 * np.eye(3)[:2]) - tip(POSTURE)) / 1e-6
    inverse = (0.4 * np.linalg.inv(TURN * np.array([slopes.real, slopes.imag]))).round(2).tolist()
    offsets = {"input": ["offset x", "offset y"]}
    return newborn(
        Reaching,
        _HUNGER,
        Reflex(name="swing", weights=inverse[0]),
        Reflex(name="bend", weights=inverse[1]),
        connections={
            "hunger": {"reduction": ["reward"]},
            "swing": offsets,
            "bend": offsets,
            "shoulder": {"command": ["swing"]},
            "elbow": {"command": ["bend"]},
        },
        support={"swing": _HUNGRY, "bend": _HUNGRY},
    )
