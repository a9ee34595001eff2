"""Schema-based learning: one learner in three bodies, and the five-schema example of finding causes."""

from enactlab.studies.schemas.causes import CausesStudy
from enactlab.studies.schemas.detour import DetourStudy
from enactlab.studies.schemas.lesions import ArmStudy, GripStudy

GRIP = GripStudy(study="schemas-grip")
DETOUR = DetourStudy(study="schemas-detour")
CAUSES = CausesStudy(study="schemas-causes")
ARM = ArmStudy(study="schemas-arm")
