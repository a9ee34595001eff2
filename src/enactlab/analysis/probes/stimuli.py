"""Fitzpatrick's probes, which change what the agent is shown."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from enactlab.analysis.probes.subject import Subject
from enactlab.engine import Intervention
from enactlab.errors import EnactlabError


def _opposite(subject: Subject, t: Any) -> dict[str, np.ndarray]:
    """The columns that make each run's object one of the other kind."""
    contrast = subject.two_kinds()
    other = 1 - contrast.kind(getattr(t, contrast.column))
    return {name: pair[other] for name, pair in contrast.values.items()}


def swap_shape(subject: Subject, times: ArrayLike | None = None) -> xr.Dataset:
    """At each time, turn the object into the other kind. Its width changes too if the kinds' do."""
    return subject.sweep(
        lambda t: [Intervention(name, value, start=t.time) for name, value in _opposite(subject, t).items()],
        time=subject.times(44) if times is None else times,
    )


def sweep_width(subject: Subject, widths: ArrayLike | None = None) -> xr.Dataset:
    """Show every object at each width: by default from half of the narrowest to 1.5 times the widest."""
    subject.need("width")
    usual = subject.trials["width"]
    return subject.sweep(width=np.linspace(0.5 * usual.min(), 1.5 * usual.max(), 25) if widths is None else widths)


def show_decoy(subject: Subject) -> xr.Dataset:
    """Let each sensor in turn see the other shape, while the rest see the real one."""
    subject.need("decoy", "decoy_shape", "decoy_width")

    def design(t: Any) -> list[Intervention]:
        seen = {"shape": t.shape, "width": t.width} | _opposite(subject, t)
        looks = [Intervention(f"decoy_{name}", seen[name]) for name in ("shape", "width")]
        return [Intervention("decoy", 1.0, index=t.sensor), *looks]

    return subject.sweep(design, sensor=np.arange(subject.world.sensors))


def make_binary(subject: Subject, levels: ArrayLike | None = None) -> xr.Dataset:
    """Make a ray read a fixed level for any hit. By default, levels run up to the largest real reading."""
    subject.need("binary")
    if levels is None:
        levels = np.linspace(0.1, 1, 10) * (float(subject.record.sensors.max()) or 1.0)
    return subject.sweep(lambda t: [Intervention("binary", t.level)], level=levels)


def _handover(times: np.ndarray, first: np.ndarray, second: np.ndarray, before: float) -> tuple[float, float, float]:
    """From two sensors' readings in steps that start at `times`: the moments off and on, and the last reading."""
    early = times[1:] < before
    offs = np.flatnonzero((first[:-1] > 0) & ~(first[1:] > 0) & early) + 1
    ons = np.flatnonzero(~(second[:-1] > 0) & (second[1:] > 0) & early) + 1
    if not (len(offs) and len(ons)):
        return np.nan, np.nan, np.nan
    neighbours = ons[(np.searchsorted(ons, offs)[:, None] + [-1, 0]).clip(0, len(ons) - 1)]
    closest, side = divmod(int(np.abs(neighbours - offs[:, None]).argmin()), 2)
    return times[offs[closest]], times[neighbours[closest, side]], first[offs[closest] - 1]


def handovers(subject: Subject, first: int, second: int, before: float = np.inf) -> xr.Dataset:
    """In each untouched trial, when sensor `first` falls silent and when `second` comes on.

    Of all such pairs of moments `before` a time, the closest is taken. The `gap` between them is negative
    if the two overlap, and NaN in a trial that has no such pair. `reading` is the first sensor's last.
    """
    if first == second or not {first, second} <= set(range(subject.world.sensors)):
        raise EnactlabError(f"Choose two different sensors from 0 to {subject.world.sensors - 1}.")
    found = []
    for record in subject.full_records("sensors"):
        # A sample holds the reading of the step that it ends.
        times, readings = record.time.values[:-1], record.sensors.values[:, 1:, 0]
        found += [_handover(times, trial[:, first], trial[:, second], before) for trial in readings]
    off_at, on_at, reading = np.transpose(found)
    columns = {"off": off_at, "on": on_at, "gap": on_at - off_at, "reading": reading}
    return xr.Dataset({name: ("trial", values) for name, values in columns.items()})


def vary_gap(
    subject: Subject, first: int, second: int, gaps: ArrayLike | None = None, *, before: float = np.inf
) -> xr.Dataset:
    """Set the gap of each trial's `handovers`, by ending the first sensor's activity early or prolonging it.

    A trial with no handover gives NaN. `natural_gap` is the gap when nothing is changed.
    """
    natural = handovers(subject, first, second, before)
    off, on, reading = (np.nan_to_num(natural[name].values) for name in ("off", "on", "reading"))

    def design(t: Any) -> list[Intervention]:
        real, wanted = off[t.trial], on[t.trial] - t.gap
        # Cut short, the sensor stays silent until the other is on, though the agent's path may have changed.
        start, stop = np.minimum(real, wanted), np.where(wanted < real, np.maximum(real, on[t.trial]), wanted)
        value = np.where(wanted < real, 0.0, reading[t.trial])
        return [Intervention("sensors", value, "hold", start=start, stop=stop, index=first)]

    result = subject.sweep(design, gap=np.linspace(-0.15, 0.15, 21) * subject.duration if gaps is None else gaps)
    labelled = result.where(natural.gap.notnull()).assign_coords(natural_gap=natural.gap)
    return labelled.assign_attrs(first=first, second=second)
