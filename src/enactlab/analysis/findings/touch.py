"""Findings on perceptual crossing: does the length of a contact decide whether the agent stays?"""

import numpy as np
import pandas as pd
import xarray as xr

from enactlab.analysis.findings.base import Finding, ordinal, rate_difference
from enactlab.analysis.stats import Estimate, mean_of

EXPLAINS, REFUTED = 0.95, 0.85  # balanced accuracy
_FEWEST = 10


def decisive(contacts: pd.DataFrame) -> pd.DataFrame:
    """The contacts that a threshold would have to explain. A shadow moves off by itself, so it is not one."""
    return contacts[(contacts["object"] != "shadow") & contacts["ended"] & contacts["stayed"].notna()]


def _best_band(durations: np.ndarray, stayed: np.ndarray) -> tuple[float, float]:
    """The T1 and T2 with the best balanced accuracy: the run of durations with the largest sum of weights."""
    values, place = np.unique(durations.round(6), return_inverse=True)
    weights = np.where(stayed, 1 / stayed.sum(), -1 / (~stayed).sum())
    total = np.append(0, np.bincount(place, weights).cumsum())
    stop = int((total - np.minimum.accumulate(total)).argmax())
    edges = np.concatenate([[0], (values[:-1] + values[1:]) / 2, [np.inf]])
    return float(edges[total[: stop + 1].argmin()]), float(edges[stop])


def _accuracy(trial: np.ndarray, stayed: np.ndarray, predicted: np.ndarray) -> Estimate:
    """The balanced accuracy of a prediction. A trial's contacts are alike, so the interval resamples whole trials."""
    trials, row = np.unique(trial, return_inverse=True)
    count = len(trials)
    tables = np.bincount(4 * row + 2 * stayed + predicted, minlength=4 * count).reshape(count, 4)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 1000)
    sums = np.vstack([tables.sum(axis=0), draws @ tables]).reshape(-1, 2, 2)  # (draw, stayed, predicted)
    accuracy = (sums.diagonal(axis1=1, axis2=2) / np.maximum(sums.sum(axis=2), 1)).mean(axis=1)
    low, high = np.quantile(accuracy[1:], [0.025, 0.975]).tolist()
    return Estimate(float(accuracy[0]), low, high, count)


def duration_threshold(contacts: pd.DataFrame) -> Finding:
    """Test the circuit of Froese and Di Paolo's figure 9: stay if T1 < contact duration < T2.

    The thresholds are fitted on the even trials of `natural_contacts`, and judged on the odd ones.
    """
    table, measure = decisive(contacts), "Balanced accuracy on other trials, where chance is 0.5"
    durations, stayed, trial = table["duration"].to_numpy(), table["stayed"].to_numpy(bool), table["trial"].to_numpy()
    test = trial % 2 == 1
    if np.bincount(2 * test + stayed, minlength=4).min() < _FEWEST:
        statement = "There are too few decisions to stay or leave to test a threshold on contact duration."
        evidence = f"It stayed after {stayed.sum()} contacts and left after {(~stayed).sum()}."
        if unended := (~contacts["ended"]).sum():
            evidence += f" Another {unended} lasted to the end of the trial."
        return Finding("threshold", "none", statement, evidence, measure, mean_of([]))
    low, high = _best_band(durations[~test], stayed[~test])
    stayed, predicted = stayed[test], (low < durations[test]) & (durations[test] < high)
    effect = _accuracy(trial[test], stayed, predicted)
    if effect.value >= EXPLAINS and effect.low > REFUTED:
        verdict, statement = "explains", "A threshold on contact duration explains when it disengages."
    elif effect.value < REFUTED and effect.high < EXPLAINS:
        verdict, statement = "refuted", "No threshold on contact duration explains when it disengages."
    else:
        verdict = "mixed"
        statement = "The evidence is mixed: contact duration predicts much of its disengaging, but not all."
    band = f"more than {low:.3g}" if np.isinf(high) else f"from {low:.3g} to {high:.3g}"
    evidence = (
        f"The best rule is to stay after contacts that last {band} time units. It misses "
        f"{predicted[~stayed].mean():.0%} of {(~stayed).sum():,} departures and {1 - predicted[stayed].mean():.0%} of "
        f"{stayed.sum():,} stays."
    )
    return Finding("threshold", verdict, statement, evidence, measure, effect, {"band": [low, high]})


def resizing(resized: xr.Dataset) -> Finding:
    """Whether a change of size just before one contact changes what follows, from `resize_before_contact`."""
    thing = {"static": "the static object", "partner": "the avatars"}[resized.what]
    topic, change = f"resize_{resized.what}", f"Resizing {thing} before the {ordinal(resized.number)} contact"
    stayed = resized.stayed.dropna("trial")
    measure = "Range of the share that stay"
    if stayed.sizes["trial"] < _FEWEST:
        evidence = f"Only {stayed.sizes['trial']} trials have that contact."
        return Finding(topic, "none", f"{change} could not be tested.", evidence, measure, mean_of([]))
    if not resized.loss.fillna(0).any():  # as where sizes only say what counts as a contact
        evidence = "Every trial ends with the same score."
        return Finding(topic, "none", f"{change} changes nothing.", evidence, measure, mean_of([]))
    rates, scores = stayed.mean("trial").values, resized.score.mean("trial").values
    least, most = int(rates.argmin()), int(rates.argmax())
    effect = rate_difference(stayed.values[most] - stayed.values[least])
    verdict = "controls" if effect.value >= 0.8 else "mixed" if effect.value >= 0.3 else "none"
    outcome = {"controls": "settles", "mixed": "sways, but does not settle,", "none": "hardly changes"}[verdict]
    evidence = " ".join(
        f"At size {float(resized.width[k]):g} it stays in {rates[k]:.0%} of trials, scoring {scores[k]:.2f}."
        for k in sorted({least, most})
    )
    details = {"sizes": resized.width.values, "stayed": rates, "score": scores}
    return Finding(topic, verdict, f"{change} {outcome} whether it stays.", evidence, measure, effect, details)
