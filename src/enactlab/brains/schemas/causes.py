"""Delayed cause-effect discovery: which commands, at which delays, move a percept."""

from typing import Literal, NamedTuple

import numpy as np

from enactlab.brains.schemas.mappings import regress, standardised

_ALPHA, _RELIABLE = 1.0, 0.05  # the paper gives neither
_MOST_PRODUCTS = 4


class Causes(NamedTuple):
    found: list[tuple[int, int]]
    """Each a motor and a delay."""
    scores: np.ndarray
    """The evidence for every candidate, (motor, delay − 1)."""


def by_similarity(then: np.ndarray, commands: np.ndarray) -> Causes:
    """Equations 15 to 17, with the cause delayed in both terms and β = 1/n."""
    effect = then[:, None, None]
    scores = (((effect != 0) & (commands != 0)) - _ALPHA * (commands - effect) ** 2).mean(axis=0)
    return Causes([(motor, lag + 1) for motor, lag in np.argwhere(scores > _RELIABLE).tolist()], scores)


def _threshold(count: int) -> float:
    return max(0.2, 4.5 / count**0.5)


def _partial_correlations(gram: np.ndarray, given: list[int]) -> np.ndarray:
    """Of each column with the last, once the columns `given` are regressed out of both."""
    floor = 1e-9 * np.diag(gram) + 1e-300
    for k in given:
        if gram[k, k] > floor[k]:
            gram = gram - np.outer(gram[k], gram[k] / gram[k, k])
    left = np.where(np.diag(gram) > floor, np.diag(gram), np.inf)  # nothing left: nothing to correlate
    return gram[-1, :-2] / np.sqrt(left[:-2]) / np.sqrt(left[-1])


def by_partial_correlation(now: np.ndarray, then: np.ndarray, commands: np.ndarray, most: int) -> Causes:
    """Take the candidate of largest partial correlation, given the percept's last value and those taken."""
    columns = np.column_stack([commands.reshape(len(now), -1), now, then - now])
    columns -= columns.mean(axis=0)
    gram, own = columns.T @ columns, columns.shape[1] - 2
    threshold = _threshold(len(now))
    taken: list[int] = []
    while len(taken) < most:
        scores = np.abs(_partial_correlations(gram, [own, *taken]))
        if scores.max() <= threshold:
            break
        taken.append(int(scores.argmax()))
    # Slow commands make neighbouring delays look alike, so an early choice may be idle given the later ones.
    scores = _partial_correlations(gram, [own, *taken])
    for k in taken[:]:
        scores[k] = _partial_correlations(gram, [own, *(other for other in taken if other != k)])[k]
        if abs(scores[k]) <= threshold:
            taken.remove(k)
    delays = commands.shape[2]
    return Causes([(k // delays, k % delays + 1) for k in sorted(taken)], scores.reshape(commands.shape[1:]))


def with_modulated(
    causes: Causes, now: np.ndarray, then: np.ndarray, commands: np.ndarray, percepts: np.ndarray
) -> Causes:
    """Add the causes whose effect changes sign with some percept, and so averages out to no correlation.

    What is still unexplained is correlated with each product of a command and a percept.
    """
    if not (contexts := standardised(percepts)):
        return causes
    found, scores, delays = set(causes.found), causes.scores.copy(), commands.shape[2]
    flat, z = commands.reshape(len(now), -1), np.column_stack(list(contexts.values()))
    columns = [now, np.ones(len(now)), *(commands[:, motor, delay - 1] for motor, delay in causes.found)]
    sizes = np.sqrt((flat * flat).T @ (z * z)) + 1e-300
    for _ in range(_MOST_PRODUCTS):
        left = regress(np.column_stack(columns), then - now)[1]
        if left @ left <= 1e-9 * len(now) * np.var(then - now):
            break
        fits = flat.T @ (z * left[:, None]) / sizes / np.sqrt(left @ left)
        k, context = divmod(int(np.abs(fits).argmax()), z.shape[1])
        if abs(fits[k, context]) <= 1.5 * _threshold(len(now)):  # there are more candidates, so ask for more
            break
        if (cause := (k // delays, k % delays + 1)) not in found:
            found.add(cause)
            scores.flat[k] = fits[k, context]
        columns += [flat[:, k], flat[:, k] * z[:, context]]
    return Causes(sorted(found), scores)


def find_causes(
    now: np.ndarray,
    then: np.ndarray,
    commands: np.ndarray,
    rule: Literal["partial", "paper"] = "partial",
    most: int = 3,
) -> Causes:
    """What took a percept from `now` to `then`, among `commands` shaped (step, motor, delay − 1)."""
    return by_similarity(then, commands) if rule == "paper" else by_partial_correlation(now, then, commands, most)
