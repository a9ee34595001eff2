"""Limit cycles, by shooting from a state that is near one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from enactlab.analysis.dynamics.field import jacobian, limited
from enactlab.brains.ctrnn import CTRNN

_SAMPLES = 2000
_LONGEST = 100  # period, in units of the largest time constant


@dataclass(frozen=True)
class Cycle:
    period: float
    states: np.ndarray
    """One turn, evenly spaced in time, with the first state repeated at the end."""
    multipliers: np.ndarray
    """Floquet's, without the trivial 1, the largest first."""

    @property
    def stable(self) -> bool:
        return bool(np.abs(self.multipliers[0]) < 1)

    def as_dict(self) -> dict[str, Any]:
        return {
            "period": self.period,
            "stable": self.stable,
            "state": self.states[0],
            "low": self.states.min(axis=0),
            "high": self.states.max(axis=0),
            "multipliers": np.column_stack([self.multipliers.real, self.multipliers.imag]),
        }


def _return_times(brain: CTRNN, sensors: np.ndarray, start: np.ndarray) -> list[float]:
    """When the trajectory next comes back close to `start`, through the plane across the flow there."""
    from scipy.integrate import solve_ivp

    heading = brain.flow(start, sensors)

    def section(t: float, y: np.ndarray) -> float:
        return float((y - start) @ heading) if t else 1.0  # the start is no return

    section.direction, section.terminal = 1, 4  # type: ignore[attr-defined]
    field, span = limited(lambda _, y: brain.flow(y, sensors)), (0, _LONGEST * max(brain.taus))
    path = solve_ivp(field, span, start, "LSODA", events=section, rtol=1e-6, atol=1e-8)
    close = 0.1 * np.ptp(path.y, axis=1).max()
    returns = zip(path.t_events[0], path.y_events[0], strict=True)
    return [t for t, y in returns if np.abs(y - start).max() < close]


def _shoot(brain: CTRNN, sensors: np.ndarray, y: np.ndarray, period: float) -> Cycle | None:
    """Newton's method on φ(y, T) = y, with the monodromy matrix from the variational equation."""
    from scipy.integrate import solve_ivp

    n, guess, last = brain.size, period, np.inf

    def field(_: float, z: np.ndarray) -> np.ndarray:
        return np.append(brain.flow(z[:n], sensors), jacobian(brain, z[:n]) @ z[n:].reshape(n, n))

    for _ in range(10):
        start = np.append(y, np.eye(n))
        path = solve_ivp(limited(field), (0, period), start, "DOP853", dense_output=True, rtol=1e-8, atol=1e-8)
        end, monodromy = path.y[:n, -1], path.y[n:, -1].reshape(n, n)
        size, gap = np.ptp(path.y[:n], axis=1).max(), np.abs(end - y).max()
        if size < 1e-3 or gap > 2 * last:  # an equilibrium closes too
            return None
        if gap < 1e-6 * size:
            multipliers = np.linalg.eigvals(monodromy).astype(complex)
            multipliers = np.delete(multipliers, np.abs(multipliers - 1).argmin())
            states = path.sol(np.linspace(0, period, _SAMPLES + 1))[:n].T
            return Cycle(float(period), states, multipliers[np.argsort(-np.abs(multipliers))])
        system = np.block([[monodromy - np.eye(n), brain.flow(end, sensors)[:, None]], [brain.flow(y, sensors), 0]])
        step = np.linalg.lstsq(system, np.append(y - end, 0))[0]
        y, period, last = y + step[:n], period + step[n], gap
        if not guess / 2 < period < 2 * guess:
            return None
    return None


def cycle_near(brain: CTRNN, sensors: np.ndarray, start: np.ndarray) -> Cycle | None:
    """The attracting cycle that the trajectory from `start` nearly closes, if there is one."""
    for period in _return_times(brain, sensors, start):  # a doubled cycle closes on a later return
        cycle = _shoot(brain, sensors, start, period)
        if cycle is None or cycle.stable:
            return cycle
    return None
