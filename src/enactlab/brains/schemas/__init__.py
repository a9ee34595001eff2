"""Schema-based learning, after Corbacho: an agent that grows, experiments and repairs itself."""

from enactlab.brains.schemas.agent import SchemaAgent
from enactlab.brains.schemas.causes import find_causes
from enactlab.brains.schemas.constants import Babbling, Learner
from enactlab.brains.schemas.kinds import (
    SILENT,
    Detector,
    Drive,
    Dual,
    Goal,
    Motor,
    Obstacle,
    Percept,
    Predictor,
    Reflex,
)
from enactlab.brains.schemas.life import live
from enactlab.brains.schemas.mappings import Basis, Gains

__all__ = [
    "SILENT", "Babbling", "Basis", "Detector", "Drive", "Dual", "Gains", "Goal", "Learner", "Motor",
    "Obstacle", "Percept", "Predictor", "Reflex", "SchemaAgent", "find_causes", "live",
]  # fmt: skip
