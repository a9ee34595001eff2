"""What "Towards Self-constructive Artificial Intelligence" claims, against the schema studies' results.

The paper gives no numbers, so each claim is judged by a rule of ours.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from enactlab.analysis.stats import Estimate, mean_of, share_of
from enactlab.brains.schemas import Goal, SchemaAgent
from enactlab.engine import simulate
from enactlab.studies.base import SeedRun
from enactlab.studies.claims.base import Claim, Judgement, Lab, decided, near
from enactlab.studies.schemas import GRIP
from enactlab.worlds.detour import Detour
from enactlab.worlds.grip import Grip

Runs = Callable[[str], list[SeedRun]]
_RUNS: dict[str, tuple[str, Mapping[str, Any]]] = {
    "causes": ("schemas-causes", {}),
    "cut": ("schemas-grip", {}),
    "cut-control": ("schemas-grip", {"brain.construction": False}),
    "cut-untrained": ("schemas-grip", {"brain.learner.gain": 0.0}),
    "dead": ("schemas-grip", {"lesion": "dead"}),
    "dead-control": ("schemas-grip", {"lesion": "dead", "brain.construction": False}),
    "intact": ("schemas-grip", {"lesion": "none"}),
    "detour": ("schemas-detour", {}),
    "detour-control": ("schemas-detour", {"brain.construction": False}),
    "arm": ("schemas-arm", {}),
    "arm-control": ("schemas-arm", {"brain.construction": False}),
}
_WORLD = "The test cases are in other papers of the series, so the worlds and the learner's details are ours."
_ARM = "The learner was revised on the arm. Before that, with its constants frozen, it scored 0.32 there."
_RULE = "The cause is delayed in both terms of equation 15. α = 1 and the threshold of 0.05 a step are ours."


def _each(runs: list[SeedRun], metric: str) -> np.ndarray:
    return np.array([run.metrics[metric] for run in runs], float)


def _agent(run: SeedRun) -> SchemaAgent:
    agent = run.agent
    assert isinstance(agent, SchemaAgent)
    return agent


def _mostly(ours: Estimate, what: str) -> Judgement:
    rule = f"Holds if {what} is at least 0.9; differs from 0.5."
    return decided(rule, holds=ours.value >= 0.9, differs=ours.value >= 0.5)


def _causes(runs: list[SeedRun]) -> Iterator[Claim]:
    found = share_of(_each(runs, "sparse_paper"))
    yield Claim(
        "Equations 15 to 17 find the two causes and their delays among five schemas", "Figure 2",
        f"exactly right in {found} of seeds, with sparse and clean activity",
        _mostly(found, "that share"), _RULE,
    )  # fmt: skip

    def alike(rule: str) -> Estimate:
        return share_of([_each(runs, f"{effect}_{rule}") for effect in ("noisy", "rescaled", "integrating")])

    yield Claim(
        "The rule relates signals that are alike only in their qualitative behaviour", "Section 4.1",
        f"noisy, rescaled or integrating effects are found in {alike('paper')} of cases; "
        f"partial correlation finds {alike('partial')}",
        _mostly(alike("paper"), "the share found by the paper's rule"),
        f"{_RULE} A threshold chosen for each kind of signal would do better.",
    )  # fmt: skip

    # Motor A causes nothing, and percept 1 follows motor B after two steps.
    ratios = {
        effect: mean_of([np.abs((r := run.data[f"{effect}.paper"])[:, 0]).mean() / r[0, 1, 1] for run in runs])
        for effect in ("sparse", "dense")
    }
    small = [ratio.value <= 0.2 for ratio in ratios.values()]
    yield Claim(
        "The reliability of an unrelated pair stays close to 0", "Section 4.1",
        f"its size over a true pair's: {ratios['sparse']} if activity is sparse, {ratios['dense']} if dense",
        decided("Holds if both are at most 0.2; differs if one is.", holds=all(small), differs=any(small)),
        _RULE,
    )  # fmt: skip


def _helps(claim: str, published: str, runs: Runs, label: str, control: str, without: str) -> Claim:
    ours, theirs = (mean_of(_each(runs(each), "late_success")) for each in (label, control))
    gain = ours.value - theirs.value
    rule = "Holds if late success is at least 0.8, and 0.5 above the control's; differs if 0.1 above it."
    verdict = decided(rule, holds=ours.value >= 0.8 and gain >= 0.5, differs=gain >= 0.1)
    departure = f"{_WORLD} {_ARM}" if label == "arm" else _WORLD
    return Claim(claim, published, f"late success {ours}; {theirs} {without}", verdict, departure)


def _abilities(runs: Runs) -> Iterator[Claim]:
    unbuilt = "without construction"
    for claim, published, label, control, without in (
        ("Self-repair: gripping is rebuilt after its control circuit is damaged", "Sections 2 and 4.2",
         "cut", "cut-control", unbuilt),
        ("An alternative strategy is built when the old one can't be restored (a dead muscle)", "Section 4.2",
         "dead", "dead-control", unbuilt),
        ("Self-growth: the agent learns to detour by recording what brought it nearer its goal",
         "Sections 1.2 and 4.2", "detour", "detour-control", unbuilt),
        ("A dual schema learns the right command by distal learning through its predictor", "Equation 6",
         "cut", "cut-untrained", "with untrained duals"),
        ("One framework serves very different environments (a third body, the same constants)", "Section 5",
         "arm", "arm-control", unbuilt),
    ):  # fmt: skip
        yield _helps(claim, published, runs, label, control, without)


def _imagination(runs: Runs, trials: int) -> Claim:
    aside = {"barrier_x": [-15.0, 15.0]}
    grips, paths = [], []
    for imagination in (True, False):
        frozen = {"learning": False, "imagination": imagination}
        hands = [
            simulate(*GRIP.replace(lesion=label).rig(_agent(run).replace(frozen)), trials, seed=run.seed)
            for label in ("cut", "dead")
            for run in runs(label)
        ]
        frogs = [simulate(Detour(), _agent(run).replace(frozen), aside, seed=run.seed) for run in runs("detour")]
        grips.append(mean_of([result["score"].mean() for result in hands]))
        paths.append(mean_of([result["excess"].mean() for result in frogs]))
    better = [grips[0].value >= grips[1].value + 0.1, paths[0].value <= paths[1].value - 0.1]
    rule = "Holds if both success and path are at least 0.1 better with imagination; differs if one is."
    return Claim(
        "Self-experiment: simulating actions before taking them gives better decisions", "Sections 2.1 and 5",
        f"repaired agents grip in {grips[0]} of trials with imagination, {grips[1]} without; past a barrier "
        f"that is not in the way, the path is {paths[0]} times the shortest with it, {paths[1]} without",
        decided(rule, holds=all(better), differs=any(better)), _WORLD,
    )  # fmt: skip


def _structure(runs: Runs, trials: int) -> Iterator[Claim]:
    needed = share_of((_each(runs("intact"), "duals") == 0) & (_each(runs("cut"), "duals") > 0))
    yield Claim(
        "Structure is built as it is needed", "Section 2",
        f"{needed} of seeds build a dual after a cut, and none in an intact life",
        _mostly(needed, "that share"),
        "The paper builds a dual with every predictor. Ours waits for an unmet goal or an incoherence.",
    )  # fmt: skip

    explained = mean_of([1 - _each(runs(label), "prediction_error") for label in ("cut", "detour", "arm")])
    yield Claim(
        "Predictive schemas anticipate the effects of actions", "Sections 2.1 and 3.2",
        f"share of the squared change that is predicted in the last trial: {explained}",
        _mostly(explained, "that share"), "Predictors are fitted between trials, by least squares.",
    )  # fmt: skip

    graphs = [_agent(run).graph() for run in runs("intact")]
    slope = mean_of([
        sum(sum(goal.slopes) for goal in graph.of(Goal) if graph.sources(goal, "source") == ("size",))
        for graph in graphs
    ])  # fmt: skip
    yield Claim(
        "Value selects the grip patterns that a goal schema learns in relation to the target", "Section 3.3",
        f"slope of the aperture's goal on the target's size: {slope}, where 1 is right",
        near(slope, 1.0, 0.1, 0.5), _WORLD,
    )  # fmt: skip

    kept = mean_of([
        simulate(world, _agent(run).replace(learning=False), trials, seed=run.seed)["score"].mean()
        for label, world in (("cut", Grip()), ("detour", Detour(barrier_width=10.0)))
        for run in runs(label)
    ])  # fmt: skip
    yield Claim(
        "New schemas don't interfere with what the agent could already do", "Section 2",
        f"success of grown agents with the pathway restored, or the narrow barrier back: {kept}",
        _mostly(kept, "success"), _WORLD,
    )  # fmt: skip


def claims(lab: Lab) -> Iterator[Claim]:
    @cache
    def runs(label: str) -> list[SeedRun]:
        study, changes = _RUNS[label]
        brief = {"practice": 9, "trials": 3} if lab.quick and label != "causes" else {}
        return lab.run(label, study, 1 if lab.quick else 20, {**changes, **brief})[1]

    yield from _causes(runs("causes"))
    yield from _abilities(runs)
    trials = 2 if lab.quick else 10
    yield _imagination(runs, trials)
    yield from _structure(runs, trials)
