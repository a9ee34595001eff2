"""A CTRNN as a dynamical system under constant input. States are y, not outputs."""

from enactlab.analysis.dynamics.basins import UNSETTLED, Landscape, basin_map, landscape
from enactlab.analysis.dynamics.continuation import Bifurcation, Branch, Diagram, continuation
from enactlab.analysis.dynamics.cycles import Cycle
from enactlab.analysis.dynamics.equilibria import Equilibria, Equilibrium, equilibria
from enactlab.analysis.dynamics.field import integrate, jacobian
from enactlab.analysis.dynamics.portraits import hysteresis, phase_plane, principal_components

__all__ = [
    "UNSETTLED", "Bifurcation", "Branch", "Cycle", "Diagram", "Equilibria", "Equilibrium", "Landscape",
    "basin_map", "continuation", "equilibria", "hysteresis", "integrate", "jacobian", "landscape",
    "phase_plane", "principal_components",
]  # fmt: skip
