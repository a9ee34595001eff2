"""Findings on a decision to catch or avoid: its cue and its time.

They need a `Subject` with drawn trials of two kinds. The thresholds are fixed here, not fitted.
"""

from typing import Any

import numpy as np
import xarray as xr

from enactlab.analysis import probes
from enactlab.analysis.findings.base import Finding, rate_difference
from enactlab.analysis.probes import Subject
from enactlab.analysis.stats import Estimate, mean_of
from enactlab.errors import EnactlabError

LEAST_EFFECT = 0.2  # in the share of objects caught
DOMINANT = 2 / 3  # of the two cues' joint effect


def _by_twin(subject: Subject, values: Any) -> np.ndarray:
    """The last axis, over trials, as (pair, kind)."""
    if not subject.twinned:
        raise EnactlabError("This finding needs drawn trials of two kinds: give Subject a number of trials.")
    return np.reshape(np.asarray(values), (*np.shape(values)[:-1], -1, 2))


def _size(differences: np.ndarray) -> Estimate:
    """A mean difference, turned to be positive."""
    return rate_difference(differences if differences.mean() >= 0 else -differences)


def _clear(effect: Estimate) -> bool:
    return effect.value >= LEAST_EFFECT and effect.low > 0


def discrimination(subject: Subject) -> Finding:
    """Whether the agent treats the two kinds of object differently at all."""
    caught, names = _by_twin(subject, subject.baseline["caught"]), subject.two_kinds().names
    effect, rates = _size(caught[:, 0] - caught[:, 1]), caught.mean(axis=0)
    if _clear(effect) and effect.value >= 0.5:
        verdict, statement = "clear", f"It tells {names[0]} from {names[1]}."
    elif _clear(effect):
        verdict, statement = "weak", f"It tells {names[0]} from {names[1]}, but only weakly."
    else:
        verdict, statement = "none", f"It treats {names[0]} and {names[1]} much alike."
    evidence = f"It catches {rates[0]:.0%} of {names[0]} and {rates[1]:.0%} of {names[1]}."
    details = {"caught": dict(zip(names, rates.tolist(), strict=True))}
    return Finding("discrimination", verdict, statement, evidence, "Difference in catch rate", effect, details)


def _goes_by(main: str, other: str, share: float) -> str:
    if share >= 0.85:
        return f"It goes by the object's {main}, not its {other}."
    return f"It goes mainly by the object's {main}, but its {other} counts too."


def cue(subject: Subject) -> Finding:
    """Width or shape: both shapes are shown at two widths, and the two main effects are compared.

    If the shapes usually differ in width, those are the widths, and the effects add up to the discrimination.
    """
    contrast, usual = subject.two_kinds(), subject.trials["width"]
    if tied := "width" in contrast.values:
        widths = contrast.values["width"]
    elif np.ptp(usual):
        widths = usual.min() + np.ptp(usual) * np.array([0.25, 0.75])
    else:
        widths = usual[0] * np.array([1, 1.25])
    caught = _by_twin(subject, probes.sweep_width(subject, widths).caught)  # (width, pair, kind)
    by_width, by_shape = (caught[0] - caught[1]).mean(axis=1), (caught[..., 0] - caught[..., 1]).mean(axis=0)
    width, shape = _size(by_width), _size(by_shape)
    lead = mean_of(by_width * np.sign(by_width.mean()) - by_shape * np.sign(by_shape.mean()))
    share = width.value / (width.value + shape.value or np.nan)
    told = _clear(_size(by_width + by_shape)) if tied else _clear(width) or _clear(shape)

    effect, measure = width, "Effect of width on the catch rate"
    if not told:
        verdict, statement, share = "none", "No cue was found: it does not tell the objects apart.", np.nan
        effect, measure = _size(by_width + by_shape) if tied else shape, "Difference in catch rate"
    elif share >= DOMINANT and lead.low > 0:
        verdict, statement = "width", _goes_by("width", "shape", share)
    elif share <= 1 - DOMINANT and lead.high < 0:
        verdict, statement = "shape", _goes_by("shape", "width", 1 - share)
        effect, measure = shape, "Effect of shape on the catch rate"
    else:
        verdict, statement = ("mixed", "The evidence on its cue is mixed: neither width nor shape explains it alone.")
    rates, (a, b) = caught.mean(axis=1), contrast.names
    evidence = " ".join(
        f"At {size:.3g} across it catches {rate[0]:.0%} of {a} and {rate[1]:.0%} of {b}."
        for size, rate in zip(widths, rates, strict=True)
    )
    if told:
        evidence += f" Width accounts for {share:.0%} of the two effects."
    effects = {"width_effect": width._asdict(), "shape_effect": shape._asdict(), "width_share": share}
    return Finding("cue", verdict, statement, evidence, measure, effect, effects | {"widths": widths, "caught": rates})


def commitment(subject: Subject, swaps: xr.Dataset) -> Finding:
    """When a swap stops changing the response, from `swap_shape` at times that start at 0."""
    times, flipped = swaps.time.values, swaps.flipped.values > 0
    told = flipped[0]
    # A trial is decided halfway between the last swap that flips it and the next.
    middles = (times + np.append(times[1:], subject.duration)) / 2
    last = middles[len(times) - 1 - flipped[::-1].argmax(axis=0)]
    measure, effect = "Mean time of commitment", mean_of(last[told])
    if told.sum() < 10:
        evidence = f"Even a swap at the start flips only {told.sum()} of {len(told)} responses."
        return Finding("commitment", "none", "No decision was found to time.", evidence, measure, effect)
    early, middle, late = np.quantile(last[told], [0.1, 0.5, 0.9])
    by_kind = {str(k): float(np.median(last[told & (swaps.kind == k).values])) for k in np.unique(swaps.kind[told])}
    end = subject.duration
    if np.ptp(list(by_kind.values())) > 0.2 * end:
        each = " and ".join(f"t = {time:.3g} for what start as {kind}" for kind, time in by_kind.items())
        verdict, statement = "mixed", f"It has no single moment of commitment: about {each}."
    elif late - early > 0.4 * end:
        verdict, statement = (
            "mixed",
            f"It has no single moment of commitment: it ranges from t = {early:.3g} to {late:.3g}.",
        )
    elif middle > 0.85 * end:
        verdict, statement = (
            "late",
            f"It stays open to the object until almost the end, t = {middle:.3g} of {end:.3g}.",
        )
    else:
        verdict, statement = "commits", f"It commits at about t = {middle:.3g} of {end:.3g}."
    evidence = (
        f"Swapping the object for the other kind can still flip 90% of decisions as late as t = {early:.3g}, "
        f"but only 10% as late as t = {late:.3g}."
    )
    details = {"time": middle, "window": [early, late], "by_kind": by_kind}
    return Finding("commitment", verdict, statement, evidence, measure, effect, details)


def binary_sensing(subject: Subject, binary: xr.Dataset) -> Finding:
    """Whether the decision survives without distances, from `make_binary`. Its best level is retested."""

    def told(data: Any, tested: Subject) -> np.ndarray:
        """The difference in catches within each pair of twins."""
        caught = _by_twin(tested, data)
        return caught[..., 0] - caught[..., 1]

    sign = np.sign(told(subject.baseline["caught"], subject).mean())
    level = float(binary.level[(sign * told(binary.caught, subject)).mean(axis=1).argmax()])
    fresh = subject.redrawn(len(subject), subject.seed + 1)
    effect = rate_difference(sign * told(probes.make_binary(fresh, [level]).caught, fresh))
    usual = sign * told(fresh.baseline["caught"], fresh).mean()
    if effect.value >= 0.8 * usual:
        verdict, statement = "binary", "It needs only to know which rays are hit, not how far away."
    elif effect.value <= 0.4 * usual:
        verdict, statement = "graded", "It needs the rays' distances, not just which are hit."
    else:
        verdict, statement = "mixed", "The evidence is mixed on whether it needs the rays' distances."
    evidence = f"Rays were made to read {level:.2g} for any hit, the best of {binary.sizes['level']} levels."
    evidence += f" With distances, the two kinds' catch rates differ by {usual:.2f}."
    measure = "Difference without them"
    return Finding("binary", verdict, statement, evidence, measure, effect, {"level": level, "usual": usual})


def gap_control(gaps: xr.Dataset) -> Finding:
    """Whether the gap between two sensors' activity sets the response, from `vary_gap`."""
    caught, measure = gaps.caught.dropna("trial"), "Range of the catch rate"
    pair = f"sensor {gaps.first} going off and sensor {gaps.second} coming on"
    details = {"sensors": [gaps.first, gaps.second]}
    if not caught.sizes["trial"]:
        statement = f"The gap between {pair} could not be tested."
        return Finding("gap", "none", statement, "No trial has both moments.", measure, mean_of([]), details)
    rates = caught.mean("trial").values
    low, high = int(rates.argmin()), int(rates.argmax())
    effect = rate_difference(caught.values[high] - caught.values[low])
    if effect.value >= 0.8:
        verdict, statement = "controls", f"The gap between {pair} controls the decision."
    elif effect.value >= 0.3:
        verdict, statement = "mixed", f"The gap between {pair} sways the decision, but does not settle it."
    else:
        verdict, statement = "none", f"The gap between {pair} hardly affects the decision."
    evidence = (
        f"It catches {rates[low]:.0%} of objects with the gap set to {float(gaps.gap[low]):.2g}, "
        f"and {rates[high]:.0%} with {float(gaps.gap[high]):.2g}."
    )
    return Finding("gap", verdict, statement, evidence, measure, effect, details)
