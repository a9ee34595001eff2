"""From probes' data to findings in plain words."""

from enactlab.analysis.findings.base import Finding
from enactlab.analysis.findings.battery import Examination, examine
from enactlab.analysis.findings.carriers import deciding_neurons, deciding_sensors
from enactlab.analysis.findings.decision import binary_sensing, commitment, cue, discrimination, gap_control
from enactlab.analysis.findings.reliance import knowledge, noise_tolerance, reliance_on_neurons, reliance_on_sensors
from enactlab.analysis.findings.touch import duration_threshold, resizing

__all__ = [
    "Examination", "Finding", "binary_sensing", "commitment", "cue", "deciding_neurons", "deciding_sensors",
    "discrimination", "duration_threshold", "examine", "gap_control", "knowledge", "noise_tolerance",
    "reliance_on_neurons", "reliance_on_sensors", "resizing",
]  # fmt: skip
