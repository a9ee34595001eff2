"""Findings for any world: what the score depends on, and what the neurons know."""

import numpy as np
import xarray as xr

from enactlab.analysis.findings.base import Finding, listed
from enactlab.analysis.stats import Estimate, mean_of

SHARE = 0.2  # of the largest loss: what a part must cost to count as needed
_ROUNDING = 1e-3


def _costs(effect: Estimate, least: float = 0.0) -> bool:
    return effect.low > 0 and effect.value > max(least, _ROUNDING)


def _needed(loss: xr.DataArray, scale: float) -> list[int]:
    """The parts, along the first axis, whose loss is real and a fair share of `scale`."""
    return [k for k, row in enumerate(loss.values) if _costs(mean_of(row), SHARE * scale)]


def _all_or(noun: str, needed: list[int], count: int) -> str:
    """The shorter way to name some parts."""
    spare = sorted({*range(count)} - {*needed})
    if not spare:
        return f"every {noun}" if count > 1 else f"its {noun}"
    return f"all but {listed(noun, spare)}" if len(spare) < len(needed) / 2 else listed(noun, needed)


def reliance_on_sensors(blinded: xr.Dataset) -> Finding:
    """Whether the score depends on sensing, and on which sensors, from `blind_sensors`."""
    effect, losses = mean_of(blinded.blindfolded), blinded.loss.mean("trial").values
    needed = _needed(blinded.loss, effect.value) if _costs(effect) else []
    if not _costs(effect):
        verdict, statement = "none", "It does not do clearly better with its sensors than without them."
    elif not needed:
        verdict, statement = "redundant", "It uses its sensors, but can do without any one of them."
    else:
        verdict, statement = "needed", f"It needs {_all_or('sensor', needed, len(losses))}."
    evidence = f"Blinding one sensor costs from {losses.min():z.2f} to {losses.max():z.2f} of score."
    evidence = evidence if len(losses) > 1 else "The sensor was held at 0."
    details = {"sensors": needed, "loss": losses}
    return Finding("blinding", verdict, statement, evidence, "Score lost with no sensors", effect, details)


def reliance_on_neurons(held: xr.Dataset, connections: xr.Dataset | None = None, gain: float = 0.0) -> Finding:
    """The neurons and connections that the score needs, from `lesion_neurons` and `lesion_connections`.

    `gain` is the score that the agent owes to its sensors. No neuron is needed if none costs a tenth of it.
    """
    losses, how = held.loss.mean("trial").values, "Silenced" if held.lesion == "silenced" else "Held at its mean"
    needed = _needed(held.loss, losses.max()) if losses.max() >= gain / 10 else []
    if not needed:
        verdict, statement = "none", "No single neuron matters much to its score."
    else:
        verdict, statement = "needed", f"It needs {_all_or('neuron', needed, len(losses))}."
    evidence = f"{how}, a neuron costs from {losses.min():z.2f} to {losses.max():z.2f} of score."
    details = {"lesion": held.lesion, "neurons": needed, "loss": losses}
    if connections is not None and needed:
        vital = connections.isel(connection=_needed(connections.loss, losses.max()))
        evidence += f" Of {connections.sizes['connection']} connections, {vital.sizes['connection']} are needed."
        details["connections"] = np.column_stack([vital.source, vital.target])
    effect = mean_of(held.loss.values[losses.argmax()])
    return Finding(
        "lesions", verdict, statement, evidence, f"Score lost with neuron {losses.argmax()}", effect, details
    )


def noise_tolerance(noisy: xr.Dataset, gain: float) -> Finding:
    """The noise that costs half of `gain`, the score that the agent owes to its sensors. From `add_noise`."""
    losses, parts, limits = noisy.loss.mean("trial"), [], {}
    for port in noisy.port.values.tolist():
        too_much = noisy.level.values[losses.sel(port=port) > gain / 2]
        limits[port] = float(too_much.min()) if len(too_much) else None
        level = f"{limits[port]:g}" if len(too_much) else f"more than {float(noisy.level.max()):g}"
        parts.append(f"{level} on the {port}")
    port = noisy.port.values[0]
    level = noisy.level.values[np.abs(noisy.level.values - 0.3).argmin()]
    verdict = "fragile" if any(limit and limit <= 0.1 for limit in limits.values()) else "robust"
    statement = "A little noise undoes it." if verdict == "fragile" else "It bears a little noise."
    evidence = f"It loses half of what its sensors earn under noise of {' or '.join(parts)}, in units of their spread."
    effect = mean_of(noisy.loss.sel(port=port, level=level))
    return Finding(
        "noise", verdict, statement, evidence, f"Score lost at {level:g} on the {port}", effect, {"limits": limits}
    )


def knowledge(information: xr.Dataset) -> Finding:
    """When the brain first holds information on the first variable of `information_over_time`."""
    about = information.isel(about=0, source=[not s.startswith(("sensor", "motor")) for s in information.source.values])
    name, count, total = about.about.item(), about.sizes["source"], float(about.entropy)
    excess = (about.information - about.shuffled).where(about.information > about.ceiling, 0.0)
    peak = excess.isel(excess.argmax(...))
    effect = Estimate(float(peak), np.nan, np.nan, information.trials)
    carrying = excess > 0.1 * total  # well above chance, since many neurons are tried
    chance = float(about.ceiling.max())
    evidence = f"There are {total:.2f} bits to know, and shuffled labels give at most {chance:.2f}."
    if not carrying.any():
        return Finding(
            "information", "none", f"No single neuron tells the trial's {name}.", evidence, "Most bits", effect
        )
    first = float(about.time[carrying.any("source")][0])
    carriers = about.source[carrying.any("time")].values.tolist()
    statement = f"{len(carriers)} of {count} neurons come to tell of the {name}, the first at t = {first:.3g}."
    measure = f"Most bits above the shuffle, in {peak.source.item()} at t = {float(peak.time):.3g}"
    evidence += " Information need not be used: kicks and lesions test that."
    return Finding("information", "present", statement, evidence, measure, effect, {"from": first, "sources": carriers})
