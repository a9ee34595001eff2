"""Fitzpatrick, "Anatomy of a Martian Iguana": how an evolved agent tells circles from diamonds.

He dissected one agent. Each such claim is put to all of our competent agents, and judged by their share.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from enactlab.analysis import probes
from enactlab.analysis.dynamics import principal_components
from enactlab.analysis.findings import Examination, cue, deciding_neurons, examine
from enactlab.analysis.information import information_over_time
from enactlab.analysis.stats import share_of
from enactlab.engine import simulate
from enactlab.studies.base import SeedRun, Study
from enactlab.studies.claims.base import Claim, Lab, decided
from enactlab.studies.probing import subject_of

COMPETENT, SOLVED, CHANCE = 0.9, 0.95, 0.6
_INTERNEURONS = list(range(7, 12))
_OURS = "The search is CMA-ES, not his GA, and the rays span Beer's 30°, not his 60°."


class _Agent:
    """One evolved agent, with the measures that the claims need."""

    def __init__(self, study: Study, run: SeedRun, jobs: int) -> None:
        assert run.agent is not None
        self.subject = subject_of(run.agent, study, jobs=jobs)

    @cached_property
    def examined(self) -> Examination:
        return examine(self.subject)

    def verdict(self, topic: str) -> str:
        return next((f.verdict for f in self.examined.findings if f.topic == topic), "none")

    def detail(self, topic: str, name: str, default: Any) -> Any:
        return next((f.details.get(name, default) for f in self.examined.findings if f.topic == topic), default)

    @property
    def commits_at(self) -> float:
        return self.detail("commitment", "time", self.subject.duration)

    def worst_offsets(self) -> float:
        """The score in the worst of five bands of starting distance."""
        offset = np.abs(self.subject.trials["offset"])
        band = np.minimum(5 * offset // offset.max(), 4).astype(int)
        return float((np.bincount(band, self.subject.baseline["score"]) / np.bincount(band)).min())

    def approaches(self) -> float:
        """The share of distant objects to be avoided that it first gets twice as close to."""
        subject = self.subject
        record = subject.simulator.run(subject.trials, record=["x", "object_x"], every=10).record
        closest, start = abs(record.object_x - record.x).min("time").values, np.abs(subject.trials["offset"])
        contrast = subject.two_kinds()
        return float((closest < start / 2)[(start > 20) & (contrast.kind(subject.trials[contrast.column]) == 1)].mean())

    @cached_property
    def by_width(self) -> xr.DataArray:
        """The catch rate over width and kind."""
        return probes.sweep_width(self.subject, np.arange(10, 61, 2.5)).caught.groupby("kind").mean("trial")

    def in_line(self) -> float:
        """How far it moves, in float64, when objects fall from straight above or out of sight."""
        trials = {"shape": ["circle", "diamond"] * 2, "offset": [0, 0, 400, -400]}
        return float(np.abs(simulate(self.subject.world, self.subject.brain, trials, way="exact").final["x"]).max())

    def early_difference(self) -> float:
        """How far apart twins' interneuron states are until it commits, as a share of how far they get."""
        y = self.subject.record["brain.y"].isel(body=0, neuron=_INTERNEURONS)
        apart = y.isel(trial=0, neuron=0).copy(data=np.abs(y.values[::2] - y.values[1::2]).mean(axis=(0, 2)))
        return float(apart.sel(time=slice(None, self.commits_at)).mean() / (apart.max() + 1e-12))

    def best_detector(self) -> float:
        """The most bits about shape in one interneuron or principal component of them, until it commits."""
        subject = self.subject
        times = np.linspace(0.05, 1, 20) * self.commits_at
        record = subject.simulator.run(1000, record="brain.y", times=times).record.isel(body=0, neuron=_INTERNEURONS)
        record["components"] = principal_components(record["brain.y"]).scores
        return float(information_over_time(record, "shape").information.max())

    def carriers(self, topic: str) -> list[int]:
        """The sensors or neurons that carry the decision for objects on the right."""
        return self.detail(topic, topic, {}).get("the right", [])

    @cached_property
    def kicked(self) -> tuple[int, float]:
        """How many interneurons a kick can turn a miss into a catch at, and when that works best."""
        if self.verdict("discrimination") == "none":
            return 0, np.nan
        found = deciding_neurons(self.subject, probes.kick_neurons(self.subject, _INTERNEURONS)).details
        count = len(found["neurons"].get("the right", []))
        return count, found["most_sensitive"]["the right"]["time"] if count else np.nan


def _evolve(lab: Lab, label: str, study: str, seeds: int, changes: dict[str, Any]) -> tuple[Study, list[SeedRun]]:
    if lab.quick:
        seeds, changes = 2, changes | {"search.generations": 20, "search.test_trials": 100}
    return lab.run(label, study, seeds, changes)


def _scores(runs: list[SeedRun]) -> np.ndarray:
    return np.array([run.metrics["held_out"] for run in runs])


def _scored(runs: list[SeedRun]) -> str:
    scores = _scores(runs)
    return "Held-out scores, one a seed: " + ", ".join(f"{score:.3f}" for score in np.sort(scores)[::-1])


def _competent(lab: Lab, study: Study, runs: list[SeedRun]) -> list[_Agent]:
    """The agents that do the task, or the best if none does."""
    least = min(COMPETENT, _scores(runs).max())
    return [_Agent(study, run, lab.jobs) for run in runs if run.metrics["held_out"] >= least]


def _counted(flags: list[bool]) -> str:
    share = share_of(flags)
    return f"{sum(flags)} of {share.n} agents [{share.low:.0%}, {share.high:.0%}]"


def _typical(
    agents: list[_Agent],
    claim: str,
    published: str,
    test: str,
    passes: Callable[[Any], Any],
    measure: Callable[[_Agent], Any],
    departure: str = _OURS,
) -> Claim:
    """A claim about his one agent. `test` says in words what `passes` asks of each agent's `measure`."""
    values = [measure(agent) for agent in agents]
    flags = [bool(passes(value)) for value in values]
    spread = ""
    if not isinstance(values[0], str):
        spread = f" (ours run from {round(min(values), 2):g} to {round(max(values), 2):g})"
    rule = "Holds if at least half of the agents count; differs if any does."
    judgement = decided(rule, holds=bool(np.mean(flags) >= 0.5), differs=any(flags))
    return Claim(claim, published, f"{_counted(flags)}. One counts if {test}{spread}.", judgement, departure)


def _closes_in(agents: list[_Agent], claim: str, figure: str, departure: str) -> Claim:
    test = "it halves its distance to over 0.5 of the objects to avoid that start over 20 away"
    return _typical(agents, claim, figure, test, lambda share: share > 0.5, _Agent.approaches, departure)


def _behaviour(agents: list[_Agent]) -> Iterator[Claim]:
    yield _typical(
        agents,
        "Performance generalises over the object's starting offset",
        '"Generalizes well"',
        "it scores 0.8 in the worst of five bands of offset",
        lambda score: score >= 0.8,
        _Agent.worst_offsets,
    )
    yield _closes_in(agents, "The agent approaches either shape before it decides", "Figures 3 and 4", _OURS)
    yield _typical(
        agents,
        "A symmetric agent cannot respond to an object straight above it or out of sight",
        "Footnote 1",
        "it moves less than 1 unit in such trials",
        lambda moved: moved < 1,
        _Agent.in_line,
        f"{_OURS} Rounding can break the symmetry of an unstable circuit.",
    )
    yield _typical(
        agents,
        "The agent is receptive to shape for a limited time only",
        "Late swaps change nothing (figure 5)",
        "half of its decisions are fixed by 0.8 of the fall",
        lambda share: share <= 0.8,
        lambda agent: agent.commits_at / agent.subject.duration,
    )


def _by_width(agents: list[_Agent], claim: str, departure: str) -> Claim:
    verdicts = [cue(agent.subject).verdict for agent in agents]
    flags = [verdict == "width" for verdict in verdicts]
    measured = f"{_counted(flags)}; {verdicts.count('shape')} by shape, {verdicts.count('mixed')} mixed"
    rule = "Holds if every competent agent's cue is width; differs if most are."
    judgement = decided(rule, holds=all(flags), differs=bool(np.mean(flags) > 0.5))
    return Claim(claim, "Every agent that he evolved", measured, judgement, departure)


def _cue(agents: list[_Agent]) -> Iterator[Claim]:
    yield _by_width(agents, "Evolved agents go by the object's width, not its shape", _OURS)
    yield _typical(
        agents,
        "Circles and diamonds of equal width are treated alike",
        '"Almost identically" (figure 6)',
        "the two catch rates differ by under 0.15, on average over widths from 10 to 60",
        lambda gap: gap < 0.15,
        lambda agent: float(abs(agent.by_width.diff("kind")).mean()),
    )
    yield _typical(
        agents,
        "Only a band of widths attracts; narrower and wider objects repel",
        "About 20 to 30 (figure 6)",
        "its catch rate is under 0.5 both for objects up to 15 wide and for those from 40 to 60",
        lambda rate: rate < 0.5,
        lambda agent: max(float(agent.by_width.sel(width=part).mean()) for part in (slice(10, 15), slice(40, 60))),
    )
    yield _typical(
        agents,
        "Only two of the seven sensors carry the decision",
        "2, for objects on one side",
        "showing the other shape flips a quarter of decisions at just one or two sensors",
        lambda n: 1 <= n <= 2,
        lambda agent: len(agent.carriers("sensors")),
    )
    yield _typical(
        agents,
        "The gap between those sensors' activity sets the response",
        "From full attraction to full repulsion",
        "setting the gap moves its catch rate by 0.8",
        lambda verdict: verdict == "controls",
        lambda agent: agent.verdict("gap"),
        f"{_OURS} He doesn't say how he varied the gap; we move the first sensor's end.",
    )
    yield _typical(
        agents,
        "Binary sensors leave the behaviour intact",
        "Only slightly less efficient",
        "it keeps 80% of its discrimination",
        lambda verdict: verdict == "binary",
        lambda agent: agent.verdict("binary"),
        f'{_OURS} His "high" reading is not given; we take the best of ten, and test it on fresh trials.',
    )


def _mechanism(agents: list[_Agent]) -> Iterator[Claim]:
    names = {f"neuron {i}" for i in _INTERNEURONS}
    yield _typical(
        agents,
        "Every interneuron's state correlates with the object",
        "All five",
        "the number that at some time carry 0.1 bits about it is 5",
        lambda n: n == 5,
        lambda agent: len(names.intersection(agent.detail("information", "sources", ()))),
    )
    yield _typical(
        agents,
        "The two shapes' internal states differ strikingly only late",
        "Figures 8 and 9",
        "until it commits they are on average under a third as far apart as they get",
        lambda share: share < 1 / 3,
        _Agent.early_difference,
    )
    yield _typical(
        agents,
        "Kicks flip the decision at only two of the five interneurons",
        "2 (figure 10)",
        "kicks turn misses into catches at just one or two",
        lambda n: 1 <= n <= 2,
        lambda agent: agent.kicked[0],
        f"{_OURS} His kick's size is not given; we take the least of 1, 3 and 9 that works.",
    )
    yield _typical(
        agents,
        "Kicks work best when the agent is receptive to shape",
        '"Compares well" (figures 5 and 10)',
        "the best time for a kick is within 0.15 of the fall of its commitment",
        lambda gap: gap <= 0.15,
        lambda agent: float(np.nan_to_num(abs(agent.kicked[1] - agent.commits_at) / agent.subject.duration, nan=1)),
    )
    yield _typical(
        agents,
        "No neuron or reduced dimension is a shape detector",
        "None in this agent; one in another",
        "no interneuron or principal component has 0.9 bits about shape before it commits",
        lambda bits: bits < 0.9,
        _Agent.best_detector,
    )


def _evolvable(claim: str, published: str, runs: list[SeedRun], departure: str) -> Claim:
    best = _scores(runs).max()
    rule = f"Holds if the best seed scores {SOLVED}; differs if it passes {CHANCE}."
    return Claim(claim, published, _scored(runs), decided(rule, holds=best >= SOLVED, differs=best > CHANCE), departure)


def _variations(lab: Lab) -> Iterator[Claim]:
    _, runs = _evolve(lab, "equal-width", "discrimination-equal-width", 3, {})
    best = _scores(runs).max()
    rule = f"Holds if the best seed scores from {CHANCE} to {SOLVED}; differs if more."
    yield Claim(
        "With equal widths the task can be evolved, but only poorly",
        '"Limited success"; not robust',
        _scored(runs),
        decided(rule, holds=CHANCE < best < SOLVED, differs=best >= SOLVED),
        _OURS,
    )
    _, runs = _evolve(lab, "any-width", "discrimination-any-width", 2, {})
    rule = f"Holds if no seed scores {SOLVED}. Else it differs: his claim was of his own means."
    yield Claim(
        "With widths that vary, the task is too hard to evolve",
        "Not solved",
        _scored(runs),
        decided(rule, holds=_scores(runs).max() < SOLVED, differs=True),
        f"{_OURS} Widths are from 24 to 48.",
    )
    study, runs = _evolve(lab, "wiggle", "discrimination-wiggle", 4, {})
    departure = f"{_OURS} His sway is not given; ours is 3 each way, with period 10."
    yield _evolvable("An agent can be evolved to avoid circles that wiggle", "One success (figure 11)", runs, departure)
    yield _closes_in(_competent(lab, study, runs), "The wiggle agent also closes in first", "Figure 11", departure)


def claims(lab: Lab) -> Iterator[Claim]:
    search = {"method": "beer", "population": 100, "trials": 32, "generations": 3000, "patience": None}
    his_way = {"world.fan": 60} | {f"search.{name}": value for name, value in search.items()}
    study, runs = _evolve(lab, "mutation-only", "discrimination", 4, his_way)
    departure = "His mutation variance, ranges and training trials are not given, and we read his population as 100."
    claim = "A mutation-only GA evolves a fully competent agent"
    yield _evolvable(claim, "After several thousand generations", runs, departure)
    yield _by_width(_competent(lab, study, runs), "Agents from his GA and body go by width", departure)

    study, runs = _evolve(lab, "standard", "discrimination", 20, {})
    agents = _competent(lab, study, runs)
    for section in (_behaviour, _cue, _mechanism):
        yield from section(agents)
    yield from _variations(lab)
