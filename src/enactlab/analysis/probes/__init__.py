"""Experiments on an agent. Each probe takes a `Subject` and returns its outcomes over labelled axes."""

from enactlab.analysis.probes.damage import add_noise, blind_sensors, kick_neurons, lesion_connections, lesion_neurons
from enactlab.analysis.probes.stimuli import handovers, make_binary, show_decoy, swap_shape, sweep_width, vary_gap
from enactlab.analysis.probes.subject import Subject
from enactlab.analysis.probes.touch import natural_contacts, resize_before_contact

__all__ = [
    "Subject", "add_noise", "blind_sensors", "handovers", "kick_neurons", "lesion_connections",
    "lesion_neurons", "make_binary", "natural_contacts", "resize_before_contact", "show_decoy", "swap_shape",
    "sweep_width", "vary_gap",
]  # fmt: skip
