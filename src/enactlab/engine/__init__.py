"""The engine: one trial loop, run on vector lanes, in exact float64 or as plain Python."""

from enactlab.engine.fields import Array, Object, Stream, Tape, Wiring
from enactlab.engine.interventions import Intervention
from enactlab.engine.ops import Number, anywhere, clip, each, fma, inflow, maximum, minimum, sigmoid, sigmoid2, where
from enactlab.engine.parts import Brain, Columns, Vector, View, World
from enactlab.engine.random import normal, uniform
from enactlab.engine.result import Result
from enactlab.engine.simulate import Simulator, simulate
from enactlab.engine.ways import Way

__all__ = [
    "Array",
    "Brain",
    "Columns",
    "Intervention",
    "Number",
    "Object",
    "Result",
    "Simulator",
    "Stream",
    "Tape",
    "Vector",
    "View",
    "Way",
    "Wiring",
    "World",
    "anywhere",
    "clip",
    "each",
    "fma",
    "inflow",
    "maximum",
    "minimum",
    "normal",
    "sigmoid",
    "sigmoid2",
    "simulate",
    "uniform",
    "where",
]  # fmt: skip
