"""Self, other and autonomy from the motion of points. Each function takes arrays, records or `Kinematics`."""

from enactlab.analysis.motion.conclusions import Motion, analyse_motion
from enactlab.analysis.motion.correlation import motor_correlation, velocity_correlation
from enactlab.analysis.motion.pushing import push
from enactlab.analysis.motion.scene import Kinematics, kinematics
from enactlab.analysis.motion.transfer import acceleration_transfer, instant_transfer

__all__ = [
    "Kinematics", "Motion", "acceleration_transfer", "analyse_motion", "instant_transfer", "kinematics",
    "motor_correlation", "push", "velocity_correlation",
]  # fmt: skip
