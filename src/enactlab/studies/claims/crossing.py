"""Froese and Di Paolo (2010). They dissected one agent; each such claim is put to all of ours."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from enactlab.analysis import dynamics, findings, probes
from enactlab.analysis.playback import double_tv
from enactlab.analysis.probes import Subject
from enactlab.analysis.stats import mean_of, share_of
from enactlab.engine import Intervention, simulate
from enactlab.studies.base import SeedRun, best_of
from enactlab.studies.claims.base import Claim, Lab, decided, near, reaches
from enactlab.studies.probing import subject_of
from enactlab.worlds.crossing import Crossing

_SEARCH = "The search is CMA-ES with restarts on three neurons, not the microbial GA on four."
_QUICK = {"search.generations": 2, "search.test_trials": 64, "search.validation_trials": 64, "world.duration": 400}


def _run(
    lab: Lab, label: str, study: str, seeds: int, changes: dict[str, Any] | None = None
) -> tuple[Any, list[SeedRun]]:
    return lab.run(label, study, 2 if lab.quick else seeds, (changes or {}) | (_QUICK if lab.quick else {}))


def _metric(runs: list[SeedRun], name: str) -> np.ndarray:
    return np.array([run.metrics[name] for run in runs], float)


def _of_agents(claim: str, published: str, true_of: Sequence[bool], test: str, detail: str = "") -> Claim:
    share = share_of(true_of)
    rule = f"Holds if most agents {test}; differs if some do."
    measured = f"{sum(true_of)} of {len(true_of)} agents: {share}. {detail}".strip()
    return Claim(claim, published, measured, decided(rule, holds=share.value > 0.5, differs=share.value > 0))


def _scores(study: Any, runs: list[SeedRun], lab: Lab) -> Iterator[Claim]:
    score, worst, swapped = (mean_of(_metric(runs, name)) for name in ("held_out", "worst_start", "held_out_swapped"))
    yield Claim(
        "Three-neuron agents find each other from starts all round the ring",
        "0.87",
        str(score),
        reaches(score, 0.87, 0.75),
        _SEARCH,
    )
    yield Claim(
        "No start scores badly",
        "The worst is 0.60",
        str(worst),
        reaches(worst, 0.6, 0.3),
        f"{_SEARCH} It lacks the paper's extra weight on the worst trials, so its worst start is lower. "
        "The worst of 10,000 random starts, not of the 600 × 600 grid.",
    )
    change = mean_of(_metric(runs, "held_out_swapped") - _metric(runs, "held_out"))
    yield Claim(
        "Exchanging the two inputs leaves the score as it was",
        "0.87 and 0.87",
        f"{swapped}; change {change}",
        near(change, 0, 0.02, 0.1),
    )
    mutual = mean_of(_metric(runs, "mutual_crossing_swapped"))
    yield Claim(
        "Mutual crossing still arises with exchanged inputs",
        "Shown for one trial",
        f"Share of time {mutual}",
        reaches(mutual, 0.5, 0.1),
    )
    blind = [Intervention("sensors", 0.0, "hold")]
    numb = mean_of(
        [simulate(study.world, run.brain, 512, interventions=blind, jobs=lab.jobs)["score"].mean() for run in runs]
    )
    yield Claim("Agents that feel nothing score one half", "0.5", str(numb), near(numb, 0.5, 0.02, 0.1))


def _delay(study: Any, runs: list[SeedRun], lab: Lab) -> Iterator[Claim]:
    def score(run: SeedRun, delay: float) -> float:
        return float(simulate(study.world.replace(sensor_delay=delay), run.brain, 1024, jobs=lab.jobs)["score"].mean())

    own, close, short = (np.array([score(run, delay) for run in runs]) for delay in (25, 24.5, 15))
    yield _of_agents(
        "Agents bear a slightly shorter delay, but not one below 20",
        "They can no longer tell partner from object",
        (own - close < 0.05) & (own - short > 0.1),
        "lose under 0.05 at delay 24.5 and over 0.1 at 15",
        f"Score {mean_of(close)} at 24.5, {mean_of(short)} at 15.",
    )
    _, direct = _run(lab, "no-delay", "crossing", 4, {"world.sensor_delay": 0, "search.generations": 2000})
    scores, worst = _metric(direct, "held_out"), _metric(direct, "worst_start")
    yield Claim(
        "Robust solutions don't evolve without the delay",
        "None was found",
        f"Score {mean_of(scores)}, best {scores.max():.3f}; worst start {mean_of(worst)}, at best {worst.max():.2f}",
        decided(
            "Fails if an agent scores 0.87 with a worst start of 0.5; differs if one scores 0.87 with a lower one.",
            holds=not (scores >= 0.87).any(),
            differs=not ((scores >= 0.87) & (worst >= 0.5)).any(),
        ),
        f"{_SEARCH} It had 2,000 generations.",
    )


def _swayed(subject: Subject, what: str) -> bool:
    """Whether resizing before any of the first three contacts changes how often the agent stays."""
    resized = (probes.resize_before_contact(subject, what, number=number) for number in range(3))
    return any(findings.resizing(each).verdict != "none" for each in resized)


def _lost_to_playback(subject: Subject, jobs: int) -> float:
    """How much less of its time the agent spends in mutual crossing with a recording."""
    assert isinstance(subject.world, Crossing)
    live, playback = double_tv(subject.world, subject.brain, subject.trials, jobs)["mutual"].mean("trial").values
    return float(live - playback)


def _mechanism(study: Any, runs: list[SeedRun], lab: Lab) -> Iterator[Claim]:
    subjects = [subject_of(run.brain, study, 16 if lab.quick else 256, jobs=lab.jobs) for run in runs]
    contacts = [probes.natural_contacts(subject) for subject in subjects]

    def duration(table: Any, kind: str) -> float:
        return float(table.loc[(table["object"] == kind) & (table["number"] == 0), "duration"].median())

    ratio = mean_of([duration(table, "static") / duration(table, "partner") for table in contacts])
    yield Claim(
        "Touching the static object lasts about twice as long as touching the partner",
        "116 against 56 steps",
        f"Ratio {ratio}",
        near(ratio, 116 / 56, 0.3, 0.8),
        "The median of first contacts, not one third contact.",
    )

    def shadow_share(table: Any) -> float:
        return table.loc[table["object"] == "shadow", "duration"].sum() / max(table["duration"].sum(), 1e-9)

    shadow = mean_of([shadow_share(table) for table in contacts])
    yield Claim(
        "Interaction with the shadow is unstable",
        "It always breaks off",
        f"Share of contact time {shadow}",
        decided(
            "Holds if under 10% of contact time is with the shadow; fails past 30%.",
            holds=shadow.value < 0.1,
            differs=shadow.value < 0.3,
        ),
    )
    for what, thing in (("static", "the static object"), ("partner", "the avatars")):
        swayed = [_swayed(subject.head(64), what) for subject in subjects]
        yield _of_agents(
            f"Resizing {thing} just before a contact changes whether the agent stays",
            "Shown for the third contact",
            swayed,
            "change their rate of staying by 0.3 for one of the first three contacts",
        )
    verdicts = [findings.duration_threshold(table).verdict for table in contacts]
    yield _of_agents(
        "No fixed threshold on contact duration explains disengaging",
        "The circuit of figure 9 is refuted",
        [verdict in ("refuted", "mixed") for verdict in verdicts],
        "have no threshold that is 95% accurate on other trials",
        f"Findings: {', '.join(verdicts)}.",
    )
    lost = [_lost_to_playback(subject.head(32), lab.jobs) for subject in subjects]
    yield _of_agents(
        "The interaction needs a responsive partner",
        "Argued from the dynamics; shown in work that it cites",
        [each > 0.2 for each in lost],
        "spend 0.2 less of their time in mutual crossing with a recording",
        f"Loss {mean_of(lost)}.",
    )


def _dynamics(runs: list[SeedRun]) -> Iterator[Claim]:
    single, turning, looping = [], [], []
    for run in runs:
        brain: Any = run.brain
        attractors = [dynamics.landscape(brain, [touch], starts=100).attractors for touch in (0, 1)]
        single.append(all(len(found) == 1 and isinstance(found[0], dynamics.Equilibrium) for found in attractors))
        on, off = dynamics.hysteresis(brain, [0], [1])["outputs"].to_numpy()
        touched, free = (leg[-1, brain.motor_neurons] @ (1, -1) for leg in (on, off))
        turning.append(touched * free < -0.05)
        looping.append(np.linalg.norm(on[:, None] - off[None], axis=-1).min(axis=1).max() > 0.2)
    yield _of_agents("Each input has one point attractor", "One for 0 and one for 1", single, "have just that")
    yield _of_agents(
        "The two attractors move the agent opposite ways",
        "0.867 and -0.963",
        turning,
        "have velocities whose product is below -0.05",
    )
    yield _of_agents(
        "Switching the input takes the state round a hysteresis loop",
        "Figures 10 and 11",
        looping,
        "come back by a way that is 0.2 from the way out",
    )


def _shadows(best: SeedRun, lab: Lab) -> Iterator[Claim]:
    _, seeded = _run(lab, "shadow-seeded", "crossing-shadow", 4, {"start": best.agent})
    departure = "CMA-ES for 600 generations, from the best agent of set-up 1."
    for inputs, metric in (("normal", "held_out"), ("exchanged", "held_out_swapped")):
        score = mean_of(_metric(seeded, metric))
        yield Claim(
            f"Seeded shadow-seekers do well against their clone, with {inputs} inputs",
            "0.80",
            str(score),
            reaches(score, 0.8, 0.6),
            departure,
        )
    mutual = mean_of(_metric(seeded, "mutual_crossing"))
    yield Claim(
        "Shadow-seekers fall into mutual crossing all the same",
        "Most of the time",
        f"Share of time {mutual}",
        reaches(mutual, 0.5, 0.1),
        departure,
    )
    _, scratch = _run(lab, "shadow-scratch", "crossing-shadow", 4, {"seeding_generations": 0})
    score, level = mean_of(_metric(scratch, "held_out")), _metric(seeded, "held_out").mean()
    yield Claim(
        "Shadow-seeking does not evolve well from scratch",
        "Nowhere near set-up 1",
        str(score),
        decided(
            "Holds if the mean is 0.05 below the seeded one; differs if it is below at all.",
            holds=score.value < level - 0.05,
            differs=score.value < level,
        ),
        "CMA-ES for 600 generations.",
    )


def _pruning(lab: Lab) -> Claim:
    changes = {"brain.neurons": 4, "search.generations": 1200, "search.target": 0.87, "prune.enabled": True}
    _, runs = _run(lab, "pruned", "crossing", 2, changes | {"prune.generations": 2 if lab.quick else 200})
    neurons, connections, score = (_metric(runs, name) for name in ("neurons", "connections", "held_out"))
    return Claim(
        "A four-neuron solution can be pruned to three",
        "Pruned by hand, then evolved further",
        f"Neurons {neurons.astype(int).tolist()}, connections {connections.astype(int).tolist()} of 20, "
        f"scores {score.round(3).tolist()}",
        decided(
            "Holds if an agent scores 0.85 on three neurons or fewer; differs if one only loses connections.",
            holds=((neurons <= 3) & (score >= 0.85)).any(),
            differs=((connections < 20) & (score >= 0.85)).any(),
        ),
        "Pruned by the greedy rule, at a cost of at most 0.01.",
    )


def claims(lab: Lab) -> Iterator[Claim]:
    study, runs = _run(lab, "set-up-1", "crossing", 5)
    yield from _scores(study, runs, lab)
    yield from _delay(study, runs, lab)
    yield from _mechanism(study, runs, lab)
    yield from _dynamics(runs)
    yield from _shadows(best_of(runs, "held_out"), lab)
    yield _pruning(lab)
