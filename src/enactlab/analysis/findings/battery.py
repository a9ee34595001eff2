"""The battery: every probe that suits an agent and its world, within a fixed amount of work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from enactlab.analysis import probes
from enactlab.analysis.findings import carriers, decision, reliance, touch
from enactlab.analysis.findings.base import Finding
from enactlab.analysis.information import information_over_time
from enactlab.analysis.probes import Subject
from enactlab.analysis.probes.damage import KICK_TIMES, KICKS, LESIONS, MAX_CONNECTIONS, NOISE
from enactlab.brains.ctrnn import CTRNN
from enactlab.engine import Array
from enactlab.errors import EnactlabError

# Steps that one probe may take: about a second. Counted, not timed, so that findings repeat on any machine.
STEPS = {"lanes": 3e8, "exact": 4e6, "python": 4e4}
_USUAL_CELLS = 300  # of a 14-neuron agent in its world; a larger brain's step costs more
_FEWEST = 32  # trials, for which a probe may take five times its share
_RECORDING = 12  # how many times slower a trial is if every step is recorded and read
_MOST_SOURCES = 100


@dataclass(repr=False)
class Examination:
    """What `examine` found. Index it by topic for a finding: `examination["cue"].verdict`."""

    subject: Subject
    findings: list[Finding] = field(default_factory=list)
    probes: dict[str, Any] = field(default_factory=dict)
    """Each probe's data."""
    skipped: list[str] = field(default_factory=list)
    """The probes that would have taken too long."""

    def __getitem__(self, topic: str) -> Finding:
        return {finding.topic: finding for finding in self.findings}[topic]

    def __str__(self) -> str:
        lines = [f"{finding.statement}\n    {finding.support}" for finding in self.findings]
        return "\n".join(lines + ([self.skipped_text] if self.skipped else []))

    __repr__ = __str__

    @property
    def skipped_text(self) -> str:
        return f"Too slow for this agent and world, so left out: {', '.join(self.skipped)}."


def _affordable(subject: Subject, runs: int) -> float:
    simulator = subject.simulator
    cells = sum(v.size for v in simulator.layout.variables if not isinstance(v.declared, Array))
    return STEPS[simulator.way] / (runs * subject.world.steps * max(1, cells / _USUAL_CELLS))


def trials_for(subject: Subject, runs: int) -> int:
    """How many trials a probe may have if it repeats each `runs` times: whole batches of lanes."""
    return max(1, int(_affordable(subject, runs)) // _FEWEST) * _FEWEST


class _Battery:
    def __init__(self, subject: Subject, quick: bool) -> None:
        self.subject, self.quick, self.done = subject, quick, Examination(subject)

    def sized(self, name: str, runs: int, most: int = 0) -> Subject | None:
        """The trials for a probe that repeats each `runs` times, or None if the work allows too few.

        They are the subject's first, or with `most` a draw of up to that many.
        """
        subject = self.subject
        if self.quick and subject.simulator.way != "lanes":
            runs *= 2  # half the work, where a world is slow
        if 5 * _affordable(subject, runs) < _FEWEST:
            self.done.skipped.append(name)
            return None
        count = min(most or len(subject), trials_for(subject, runs))
        if count == len(subject):
            return subject
        return subject.redrawn(count) if most else subject.head(count)

    def run(
        self, name: str, runs: int, probe: Callable[..., Any], *arguments: Any, most: int = 0, **options: Any
    ) -> Any:
        """Run a probe on the trials that `sized` gives, and keep its data. None if it is left out."""
        if (subject := self.sized(name, runs, most)) is None:
            return None
        self.done.probes[name] = probe(subject, *arguments, **options)
        return self.done.probes[name]

    def find(self, finding: Finding) -> Finding:
        self.done.findings.append(finding)
        return finding

    def decision(self) -> bool:
        """Probe a choice between two kinds of falling object. Returns whether the agent makes one."""
        subject = self.subject
        decides = self.find(decision.discrimination(subject)).verdict != "none"
        shapes = subject.two_kinds().column == "shape" and subject.has("width")
        if shapes:
            self.find(decision.cue(subject))
            self.run("width", 25, probes.sweep_width)
        if not decides:
            return False
        timing = {}
        if swaps := self.run("swap", 44, probes.swap_shape):
            timing = self.find(decision.commitment(subject, swaps)).details
        if shapes and subject.has("decoy") and (decoys := self.run("decoy", subject.world.sensors, probes.show_decoy)):
            self.find(carriers.deciding_sensors(decoys))
        self.deciding_neurons(timing.get("time", np.inf) + 0.1 * subject.duration)
        if self.quick:
            return True
        if subject.has("binary") and (sized := self.sized("binary", 10)):
            self.done.probes["binary"] = probes.make_binary(sized)
            self.find(decision.binary_sensing(sized, self.done.probes["binary"]))
        # A noisy sensor is never silent, so it has no gap.
        if "decoy" in self.done.probes and subject.world.sensors > 1 and not subject.world.sensor_noise:
            self.gap(timing.get("window", [np.inf])[-1])
        return True

    def kick_runs(self) -> int:
        assert self.subject.neurons
        return self.subject.neurons.size * len(self.subject.times(KICK_TIMES)) * len(KICKS)

    def deciding_neurons(self, until: float) -> None:
        neurons = self.subject.neurons
        if not neurons or not (subject := self.sized("kicks", self.kick_runs())):
            return
        missed, times = subject.baseline["caught"] == 0, subject.times(KICK_TIMES)
        if self.quick and missed.any():  # only the kicks that the finding counts
            inner = carriers.inner_neurons(subject, np.arange(neurons.size))
            kicks = probes.kick_neurons(subject.only(missed), inner, times[times <= until])
        else:
            kicks = probes.kick_neurons(subject)
        self.done.probes["kicks"] = kicks
        self.find(carriers.deciding_neurons(subject, kicks, until))

    def gap(self, before: float) -> None:
        """Fitzpatrick's test, on the two sensors that matter most for objects on the right."""
        decoys = carriers.sides(self.done.probes["decoy"]).get("the right")
        if decoys is None or (flipped := decoys.flipped.mean("trial").values).max() < carriers.CARRIES:
            return
        subject, pair = self.subject.only(self.subject.trials["offset"] >= 0), np.argsort(flipped)[-2:].tolist()

        def separation(order: list[int]) -> float:
            """How well the natural gap tells catches from misses."""
            gap = probes.handovers(subject, order[0], order[1], before).gap.values
            known = np.isfinite(gap)
            if known.sum() < _FEWEST:
                return -1.0
            caught = subject.baseline["caught"][known] > 0
            return float(abs(np.sign(gap[known][caught, None] - gap[known][~caught]).sum()))

        strength, (first, second) = max((separation(order), order) for order in (pair, pair[::-1]))
        if strength >= 0:
            self.done.probes["gap"] = probes.vary_gap(subject, first, second, before=before)
            self.find(decision.gap_control(self.done.probes["gap"]))

    def touch(self) -> None:
        contacts = self.run("contacts", _RECORDING, probes.natural_contacts, most=600)
        if contacts is None:
            return
        self.find(touch.duration_threshold(contacts))
        departures = contacts.query("object == 'static' and stayed == 0")["number"]
        number = int(departures.median()) if len(departures) else 2
        for what in () if self.quick else ("static", "partner"):
            if resized := self.run(f"resize_{what}", 9 * _RECORDING, probes.resize_before_contact, what, number=number):
                self.find(touch.resizing(resized))

    def reliance(self, speak: bool) -> None:
        subject, gain = self.subject, 0.0
        if subject.world.sensors and (blinded := self.run("blind", subject.world.sensors + 1, probes.blind_sensors)):
            senses = self.find(reliance.reliance_on_sensors(blinded))
            gain = 0.0 if senses.verdict == "none" else senses.effect.value
        edges = np.count_nonzero(subject.brain.weights) if isinstance(subject.brain, CTRNN) else 0
        for how in ("mean",) if self.quick else LESIONS:
            if subject.neurons:
                self.run(f"neurons_{how}", subject.neurons.size, probes.lesion_neurons, how)
            if 0 < edges <= MAX_CONNECTIONS and not self.quick:
                self.run(f"connections_{how}", int(edges), probes.lesion_connections, how)
        if speak and (held := self.done.probes.get("neurons_mean")):
            self.find(reliance.reliance_on_neurons(held, self.done.probes.get("connections_mean"), gain))
        if gain and not self.quick and (noisy := self.run("noise", 2 * len(NOISE), probes.add_noise)):
            self.find(reliance.noise_tolerance(noisy, gain))

    def information(self, speak: bool) -> None:
        subject = self.subject
        varying = [
            c for c in subject.world.columns if subject.trials[c].ndim == 1 and len(np.unique(subject.trials[c])) > 1
        ]
        if contrast := subject.contrast:  # a column that goes with the kind would only repeat it
            varying = [contrast.column, *(name for name in varying if name not in contrast.values)]
        names = [name for name in subject.recordable if name != "motors" or not subject.neurons]
        if not varying or not names:
            return
        if sum(subject.simulator.layout.find(name)[0].size for name in names) > _MOST_SOURCES:
            self.done.skipped.append("information")
            return

        def probe(sized: Subject) -> Any:
            # Twins are not independent, as the shuffle assumes, so these trials are drawn plainly.
            record = sized.simulator.run(len(sized), record=names, times=sized.times(40)[1:], seed=subject.seed).record
            return information_over_time(record, varying[:3], bins=8 if len(sized) >= 400 else 4)

        found = self.run("information", 1, probe, most=1000) if subject.world.steps > 1 else None
        if found and speak and subject.neurons:
            self.find(reliance.knowledge(found))


def _chooses_by_kind(subject: Subject) -> bool:
    """Whether the task is to catch or avoid by kind alone. In the aperture task, size counts as well."""
    if not (subject.twinned and "caught" in subject.baseline):
        return False
    if not hasattr(subject.world, "should_catch"):
        return True
    wanted = subject.world.should_catch(SimpleNamespace(**subject.trials)).reshape(-1, 2)
    return bool((wanted == wanted[0]).all())


def examine(subject: Subject, *, quick: bool = False) -> Examination:
    """Run every probe that suits the subject, and say what they show. `quick` keeps to the main findings."""
    if "score" not in subject.baseline:
        raise EnactlabError("Probes measure changes in score, so the world's `outcomes` must have a `score`.")
    if not np.isfinite(subject.baseline["score"]).all():
        raise EnactlabError("The agent's score is NaN or infinite in some trials, so there is nothing to compare.")
    battery, choosing = _Battery(subject, quick), _chooses_by_kind(subject)
    decides = battery.decision() if choosing else True
    if crossing := subject.has("touching", "static_size", "avatar_size"):
        battery.touch()
    if not (quick and choosing):
        battery.reliance(speak=decides)
    if not quick:
        if subject.neurons and not choosing:
            battery.run("kicks", battery.kick_runs(), probes.kick_neurons)
        battery.information(speak=decides and not crossing)
    return battery.done
