"""The network of adaptive sensorimotor maps (Woolford and Egbert 2022)."""

from enactlab.brains.asm.memory import Memory, Nodes
from enactlab.brains.asm.network import ASMNetwork
from enactlab.brains.asm.topology import Exit, Unit

__all__ = ["ASMNetwork", "Exit", "Memory", "Nodes", "Unit"]
