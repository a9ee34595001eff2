"""Findings on perceptual crossing: does the length of a contact decide whether the agent stays?"""

import numpy as np
import pandas as pd
import xarray as xr

from enactlab.analysis.findings.base import Finding, rate_difference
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


def duration_threshold(contacts: pd.DataFrame) -> Finding:
    """Test the circuit of Froese and Di Paolo's figure 9: stay if T1 < contact duration < T2.

    The thresholds are fitted on the even trials of `natural_contacts`, and judged on the odd ones.
    """
    table, measure = decisive(contacts), "Balanced accuracy on other trials, where chance is 0.5"
    durations, stayed, trial = (
        table["duration"].to_numpy(),
        table["stayed"].to_numpy(bool),
        table["trial"].to_numpy(),
    )
    test = trial % 2 == 1
    if np.bincount(2 * test + stayed, minlength=4).min() < _FEWEST:
        statement = "There are too few decisions to stay or leave to test a threshold on contact duration."
        evidence = f"It stayed after {stayed.sum()} contacts and left after {(~stayed).sum()}."
        return Finding("threshold", "none", statement, evidence, measure, mean_of([]))
    low, high = _best_band(durations[~test], stayed[~test])
    inside = (low < durations) & (durations < high)

    # A trial's contacts are alike, so the interval resamples whole trials.
    counts = (
        pd.crosstab(trial[test], 2 * stayed[test] + inside[test]).reindex(columns=range(4), fill_value=0).to_numpy()
    )
    draws = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), 1000)
    sums = np.vstack([counts.sum(axis=0), draws @ counts]).T
    left_rightly, stayed_rightly = (
        sums[0] / np.maximum(sums[0] + sums[1], 1),
        sums[3] / np.maximum(sums[2] + sums[3], 1),
    )
    accuracy = (left_rightly + stayed_rightly) / 2
    worst, best = np.quantile(accuracy[1:], [0.025, 0.975]).tolist()
    effect = Estimate(float(accuracy[0]), worst, best, len(counts))
    if effect.value >= EXPLAINS and worst > REFUTED:
        verdict, statement = "explains", "A threshold on contact duration explains when it disengages."
    elif effect.value < REFUTED and best < EXPLAINS:
        verdict, statement = "refuted", "No threshold on contact duration explains when it disengages."
    else:
        verdict, statement = (
            "mixed",
            "The evidence is mixed: contact duration predicts much of its disengaging, but not all.",
        )
    band = f"more than {low:.3g}" if np.isinf(high) else f"from {low:.3g} to {high:.3g}"
    evidence = (
        f"The best rule is to stay after contacts that last {band} time units. It misses "
        f"{1 - left_rightly[0]:.0%} of {counts[:, :2].sum():,} departures and {1 - stayed_rightly[0]:.0%} of "
        f"{counts[:, 2:].sum():,} stays."
    )
    return Finding("threshold", verdict, statement, evidence, measure, effect, {"band": [low, high]})


def resizing(resized: xr.Dataset) -> Finding:
    """Whether a change of size just before one contact changes what follows, from `resize_before_contact`."""
    thing = {"static": "the static object", "partner": "the avatars"}[resized.what]
    topic, change = f"resize_{resized.what}", f"Resizing {thing} before contact {resized.number} (from 0)"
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
