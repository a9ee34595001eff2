"""Findings on the sensors and neurons that carry a decision to catch or avoid."""

import numpy as np
import xarray as xr

from enactlab.analysis import probes
from enactlab.analysis.findings.base import Finding, listed
from enactlab.analysis.probes import Subject
from enactlab.analysis.stats import share_of

CARRIES = 0.25  # share of decisions flipped


def sides(data: xr.Dataset) -> dict[str, xr.Dataset]:
    """The trials by the side on which the object starts: a symmetric agent uses other parts on each."""
    if "offset" not in data.coords:
        return {"either side": data}
    halves = {"the left": data.offset.values < 0, "the right": data.offset.values >= 0}
    return {side: data.isel(trial=chosen) for side, chosen in halves.items() if chosen.any()}


def _carriers(noun: str, by_side: dict[str, list[int]]) -> str:
    if len({tuple(found) for found in by_side.values()}) == 1:
        return listed(noun, next(iter(by_side.values())))
    return ", and by ".join(
        f"{listed(noun, found) if found else f'no one {noun}'} for objects on {side}" for side, found in by_side.items()
    )


def _localised(noun: str, by_side: dict[str, list[int]], count: int) -> tuple[str, str]:
    """The verdict and statement, given each side's carriers among `count` parts."""
    if not any(by_side.values()):
        return "distributed", f"No single {noun} carries the decision."
    carriers = _carriers(noun, by_side)
    if max(map(len, by_side.values())) > max(1, count / 2):
        return "distributed", f"The decision is spread widely: it can be flipped by {carriers}."
    return "localised" if all(by_side.values()) else "mixed", f"The decision is carried by {carriers}."


def deciding_sensors(decoys: xr.Dataset) -> Finding:
    """The sensors whose view alone can flip the decision, from `show_decoy`."""
    halves = sides(decoys)
    shares = {side: half.flipped.mean("trial").values for side, half in halves.items()}
    by_side = {side: np.flatnonzero(each >= CARRIES).tolist() for side, each in shares.items()}
    verdict, statement = _localised("sensor", by_side, decoys.sizes["sensor"])
    rest = max(each[each < CARRIES].max(initial=0) for each in shares.values())
    which = "any other sensor" if any(by_side.values()) else "any one sensor"
    evidence = f"Showing the other shape to {which} flips at most {rest:.0%} of decisions."
    strongest = np.concatenate([half.flipped.values[shares[side].argmax()] for side, half in halves.items()])
    measure = "Share flipped by showing it to each side's strongest sensor"
    details = {"sensors": by_side, "flipped": shares}
    return Finding("sensors", verdict, statement, evidence, measure, share_of(strongest), details)


def by_kick_size(kicks: xr.Dataset, measure: str) -> xr.DataArray:
    """The larger of a measure's values for a kick up and a kick down, over `strength` in place of `kick`."""
    sizes = np.unique(np.abs(kicks.kick))
    each = [kicks[measure].isel(kick=np.abs(kicks.kick.values) == size).max("kick") for size in sizes]
    return xr.concat(each, xr.DataArray(sizes, dims="strength", name="strength"))


def _rescued(kicks: xr.Dataset) -> dict[str, xr.DataArray]:
    """For each side, whether kicks turn the misses into catches."""
    misses = kicks.isel(trial=~kicks.usually_caught.values)
    return {side: by_kick_size(half, "caught") for side, half in sides(misses).items()}


def inner_neurons(subject: Subject, neurons: np.ndarray) -> np.ndarray:
    """Those of `neurons` that drive no motor, or all if there are none."""
    inner = neurons[~np.isin(neurons, getattr(subject.brain, "motor_neurons", []))]
    return inner if len(inner) else neurons


def deciding_neurons(subject: Subject, kicks: xr.Dataset, until: float = np.inf) -> Finding:
    """The neurons at which the smallest kicks turn misses into catches, from `kick_neurons`.

    Mere damage can turn a catch into a miss, so that direction doesn't count. Nor do motor neurons, which
    move the body, if there are others; nor kicks after `until`, which only steer. The best of many neurons
    and times would flatter itself, so its effect is measured again on fresh trials.
    """
    kicks = kicks.sel(neuron=inner_neurons(subject, kicks.neuron.values)).isel(time=kicks.time.values <= until)
    measure = "Share of fresh misses that the best kick turns into catches"
    if kicks.usually_caught.all() or not kicks.sizes["time"]:
        evidence = "No trial that ends in a miss was kicked in time."
        return Finding("neurons", "none", "No decision was found to flip.", evidence, measure, share_of([]))
    shares = {side: each.mean("trial") for side, each in _rescued(kicks).items()}
    # The weakest kick that rescues half of the misses on both sides, or else the strongest.
    peaks = xr.concat(list(shares.values()), "side").max(["neuron", "time"]).min("side")
    size = float(next(iter(peaks.strength[peaks >= 2 * CARRIES]), peaks.strength[-1]))
    fresh, by_side, best, again = subject.redrawn(len(subject), subject.seed + 1), {}, {}, list[float]()
    for side, each in shares.items():
        grid = each.sel(strength=size)
        peak, top = grid.max("time"), grid.isel(grid.argmax(...))
        by_side[side] = peak.neuron.values[peak >= max(CARRIES, 0.6 * float(top))].tolist()
        best[side] = {"neuron": int(top.neuron), "time": float(top.time)}
        retest = _rescued(probes.kick_neurons(fresh, [int(top.neuron)], [float(top.time)], [-size, size]))
        again += retest[side].values.ravel().tolist() if side in retest else []
    verdict, statement = _localised("neuron", by_side, kicks.sizes["neuron"])
    effect = share_of(again)
    if any(by_side.values()) and effect.value < CARRIES:
        seeming = f"the decision seemed to be carried by {_carriers('neuron', by_side)}"
        verdict, statement = "mixed", f"The evidence is mixed: {seeming}, but fresh trials don't bear that out."
    places = " and ".join(f"neuron {b['neuron']} at t = {b['time']:.3g} for {side}" for side, b in best.items())
    evidence = f"A single kick of ±{size:g} does most at {places}." if any(again) else f"Kicks went up to ±{size:g}."
    evidence += f" Kicks after t = {until:.3g} are not counted." if until < subject.duration else ""
    details = {"neurons": by_side, "kick": size, "most_sensitive": best}
    return Finding("neurons", verdict, statement, evidence, measure, effect, details)
