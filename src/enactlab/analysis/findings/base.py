"""A finding: what the probes showed, in plain words, with its evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from enactlab.analysis.stats import Estimate, mean_of


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: str
    """One word for scripts. On any topic it may be `mixed`, or `none` if there is no effect to explain."""
    statement: str
    evidence: str
    measure: str
    """What `effect` is the size of."""
    effect: Estimate
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def support(self) -> str:
        """The evidence, then the effect size with its 95% interval."""
        return f"{self.evidence} {self.measure}: {self.effect}." if self.effect.n else self.evidence

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"effect": self.effect._asdict()}

    def __str__(self) -> str:
        return f"{self.statement} {self.support}"


def rate_difference(differences: ArrayLike) -> Estimate:
    """The mean of paired differences between shares, with an interval that stays within ±1."""
    effect = mean_of(differences)
    return effect._replace(low=max(effect.low, -1.0), high=min(effect.high, 1.0))


def ordinal(index: int) -> str:
    """`first` for 0, `second` for 1, and so on."""
    if index < 3:
        return ("first", "second", "third")[index]
    number = index + 1
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def listed(noun: str, items: Iterable[Any]) -> str:
    """Such as `sensor 2`, or `sensors 2, 3 and 6`."""
    *first, last = map(str, items)
    return f"{noun}s {', '.join(first)} and {last}" if first else f"{noun} {last}"
