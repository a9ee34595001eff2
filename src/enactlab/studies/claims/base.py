"""A line of the replication ledger, and the rules that give it a verdict.

A paper's module has `claims(lab) -> Iterator[Claim]`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from enactlab.analysis.stats import Estimate
from enactlab.studies.base import SeedRun, Study

Verdict = Literal["holds", "differs", "fails"]


class Lab(Protocol):
    """Where a paper's experiments are run."""

    jobs: int
    quick: bool
    """True in a trial of the machinery, which should take seconds. Its verdicts mean nothing."""

    def run(
        self, label: str, study: str, seeds: int, changes: Mapping[str, Any] | None = None
    ) -> tuple[Study, list[SeedRun]]:
        """Run a study on fresh seeds, in a folder called `label`. Work that is already done there is kept."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    rule: str
    """The rule that gave the verdict, in words."""


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    measured: str
    judgement: Judgement
    departure: str = ""
    """How our method differs from the paper's."""


def reaches(ours: Estimate, target: float, floor: float) -> Judgement:
    """For a published score. `floor` is the level below which the effect itself is missing."""
    best, worst = (ours.high, ours.low) if ours.n > 1 else (ours.value, ours.value)
    verdict: Verdict = "fails" if not worst > floor else "holds" if best >= target else "differs"
    return Judgement(verdict, f"Fails unless the interval is above {floor:g}; holds if it reaches {target:g}.")


def near(ours: Estimate, target: float, tolerance: float, slack: float) -> Judgement:
    """For a published value that may be missed on either side."""
    gap = abs(ours.value - target) if ours.n < 2 else max(ours.low - target, target - ours.high, 0.0)
    verdict: Verdict = "holds" if gap <= tolerance else "differs" if gap <= slack else "fails"
    return Judgement(verdict, f"Holds if the interval is within {tolerance:g} of {target:g}; fails past {slack:g}.")


def decided(rule: str, *, holds: object, differs: object = False) -> Judgement:
    """For a qualitative claim, whose `rule` says in words what `holds` and `differs` test."""
    return Judgement("holds" if holds else "differs" if differs else "fails", rule)
