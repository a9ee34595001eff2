"""Probes that act on the agent itself, in any world. All bodies are treated alike."""

from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import logit

from enactlab.analysis.probes.subject import Subject
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Intervention
from enactlab.errors import EnactlabError, suggest

Lesion = Literal["silenced", "mean"]
LESIONS: tuple[Lesion, ...] = ("silenced", "mean")
MAX_CONNECTIONS = 2500
KICKS = (-9.0, -3.0, -1.0, 1.0, 3.0, 9.0)
KICK_TIMES = 24
NOISE = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


def _neurons(subject: Subject, variable: str | None) -> tuple[str, int]:
    """The name and size of the brain state to act on."""
    found = subject.simulator.layout.find(f"brain.{variable}")[0] if variable else subject.neurons
    if found is None:
        raise EnactlabError("This brain has no neurons. Name one of its states as `variable`.")
    return f"brain.{found.name}", found.size


def _visited(subject: Subject, name: str, size: int) -> np.ndarray:
    """The values that a state takes in untouched trials, one row a sample."""
    record = subject.record
    if name not in record:
        record = subject.simulator.run(subject.trials, record=name, times=subject.times(200)).record
    values = record[name].values.reshape(-1, size)
    return values[np.isfinite(values).all(axis=1)]


def _checked(how: Lesion) -> Lesion:
    if how not in LESIONS:
        raise EnactlabError(f"'{how}' is no kind of lesion. {suggest(how, LESIONS)}")
    return how


def blind_sensors(subject: Subject) -> xr.Dataset:
    """Hold each sensor at 0 in turn. `blindfolded` is the loss with all of them at 0."""
    each = subject.sweep(
        lambda t: [Intervention("sensors", 0.0, "hold", index=t.sensor)], sensor=np.arange(subject.world.sensors)
    )
    everything = subject.sweep(lambda t: [Intervention("sensors", 0.0, "hold")])
    return each.assign(blindfolded=everything.loss) if "loss" in each else each


def kick_neurons(
    subject: Subject,
    neurons: ArrayLike | None = None,
    times: ArrayLike | None = None,
    sizes: ArrayLike = KICKS,
    *,
    variable: str | None = None,
) -> xr.Dataset:
    """Add each size to each neuron's state, once, at each time."""
    name, count = _neurons(subject, variable)
    return subject.sweep(
        lambda t: [Intervention(name, t.kick, "add", start=t.time, index=t.neuron)],
        neuron=np.arange(count) if neurons is None else neurons,
        time=subject.times(KICK_TIMES) if times is None else times,
        kick=sizes,
    )


def lesion_neurons(subject: Subject, how: Lesion, *, variable: str | None = None) -> xr.Dataset:
    """Fix each neuron's output in turn: at 0 if `silenced`, or at its `mean` in untouched trials.

    Silencing also takes away the neuron's steady push on the others. The mean keeps it, and so shows
    whether the neuron's changes matter. In a brain that is no CTRNN, the state itself is fixed.
    """
    (name, count), brain = _neurons(subject, variable), subject.brain
    visited = _visited(subject, name, count) if _checked(how) == "mean" else None
    if isinstance(brain, CTRNN) and name == "brain.y":
        outputs = np.zeros(count) if visited is None else brain.outputs(visited).mean(axis=0)
        gains = np.where(brain.gains, brain.gains, np.inf)
        held = logit(outputs).clip(-40, 40) / gains - brain.biases
    else:
        held = np.zeros(count) if visited is None else visited.mean(axis=0)
    result = subject.sweep(
        lambda t: [Intervention(name, held[t.neuron], "hold", index=t.neuron)], neuron=np.arange(count)
    )
    return result.assign_attrs(lesion=how)


def lesion_connections(subject: Subject, how: Lesion) -> xr.Dataset:
    """Cut each of a CTRNN's connections in turn. It then carries 0 if `silenced`, or else its `mean`."""
    brain = subject.brain
    if not isinstance(brain, CTRNN) or not np.any(brain.weights):
        raise EnactlabError("This probe needs a CTRNN with connections between its neurons.")
    weights = np.array(brain.weights)
    source, target = np.nonzero(weights)
    if len(source) > MAX_CONNECTIONS:
        raise EnactlabError(f"This probe takes up to {MAX_CONNECTIONS:,} connections, not {len(source):,}.")
    carried = np.zeros(len(source))
    if _checked(how) == "mean":
        outputs = brain.outputs(_visited(subject, "brain.y", brain.size)).mean(axis=0)
        carried = weights[source, target] * outputs[source]
    drive = brain.parameters()["drive"] + np.eye(brain.size)[target] * carried[:, None]
    cut = weights[source, target] * (1 - np.eye(len(source)))
    result = subject.vary("connection", {"brain.weights": cut, "brain.drive": drive})
    return result.assign_coords(source=("connection", source), target=("connection", target)).assign_attrs(lesion=how)


def add_noise(subject: Subject, levels: ArrayLike = NOISE) -> xr.Dataset:
    """Add Gaussian noise at each step to the sensors, or to the motors.

    A level is in units of `spread`, the port's own standard deviation in untouched trials.
    """
    if not (np.asarray(levels) >= 0).all():
        raise EnactlabError("Noise levels must be 0 or more.")
    ports = [port for port in ("sensors", "motors") if port in subject.record]
    spread = {port: float(subject.record[port].std()) for port in ports}

    def design(t: Any) -> list[Intervention]:
        changes = []
        for port in ports:
            name = f"{port[:-1]}_noise"
            total = np.hypot(getattr(subject.world, name), (t.port == port) * t.level * spread[port])
            changes.append(Intervention(name, total))
        return changes

    return subject.sweep(design, port=ports, level=levels).assign_coords(spread=("port", list(spread.values())))
