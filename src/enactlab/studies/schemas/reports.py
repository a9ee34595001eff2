"""What the reports of the schema studies show."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from enactlab.brains.schemas import SchemaAgent
from enactlab.report import schemas as figures
from enactlab.report.page import Page
from enactlab.report.schemas_graph import graph_figure
from enactlab.report.schemas_scenes import paths_figure, scene
from enactlab.studies.base import Arrays, SeedRun
from enactlab.studies.schemas.causes import EFFECTS, RULES, CausesStudy
from enactlab.studies.schemas.lives import PATHS, LifeStudy

_MOMENTS = {"before": "Last trial before", "first": "First trial after", "last": "Last trial"}
_RULE_NAMES = {"partial": "partial correlation", "paper": "the paper's rule"}


def _traces(run: SeedRun) -> dict[str, Arrays]:
    """The stored trials, by their moment or their number after the change."""
    traces: dict[str, Arrays] = defaultdict(dict)
    for key in run.data:
        trial, _, name = key.partition(".")
        if name:
            traces[trial][name] = run.data[key]
    return dict(traces)


def _add_recovery(study: LifeStudy, page: Page, runs: list[SeedRun]) -> None:
    def each(metric: str) -> np.ndarray:
        return np.array([run.metrics[metric] for run in runs], float)

    late, (babbling, first), many = each("late_success"), runs[0].data["stages"], len(runs) > 1
    worst = f"; {late.min():.2g} in the worst seed" if many else ""
    recovered = each("recovery") < study.trials
    recovery = np.median(each("recovery")) if recovered.mean() > 0.5 else "never"
    how = f"median; {recovered.sum()} of {len(runs)} had" if many else "before it had"
    duals = f"{'on average' if many else 'at the end'}; {each('duals_before').mean():.3g} before the change"
    tiles: list[tuple[str, Any, str]] = [
        ("Late success", f"{late.mean():.2f}", f"share of the last {min(study.late, study.trials)} trials{worst}"),
        ("Trials to recover", recovery, f"{how} three successes in a row"),
        ("Dual schemas", each("duals").mean(), duals),
    ]
    if "late_path" in runs[0].metrics:
        clear = f"{each('clear_path').mean():.2f} with the barrier out of the way"
        tiles.append(("Late path", round(each("late_path").mean(), 2), f"times the shortest; {clear}"))
    page.tiles(tiles)
    page.text(f"The agent babbles for {babbling} trials and practises for {first - babbling}. Then {study.change}.")
    if not study.brain.construction:
        page.note("Construction is off", "This is the control: the agent builds no duals, obstacles or subgoals.")
    page.heading("Recovery")
    figure = figures.recovery_figure(np.array([run.data["scores"] for run in runs]), babbling, first)
    caption = "The share of seeds that succeed, with its 95% interval." if many else "Success through the life."
    page.figure("recovery", figure, caption)


def _add_structure(page: Page, before: SchemaAgent, after: SchemaAgent, changed_at: int) -> None:
    page.figure("graph-before", graph_figure(before), "The schemas just before the change, from percepts to motors.")
    caption = "The schemas at the end. Heavy borders mark those built or rebuilt since the change."
    page.figure("graph-after", graph_figure(after, changed_at), caption)
    built = [
        {"after trial": schema.origin.trial, "kind": schema.kind, "schema": schema.name, "why": schema.origin.reason}
        for schema in after.schemas
        if schema.origin
    ]
    if built:
        page.table(built, f"When and why each of the final schemas was built. The change came in trial {changed_at}.")


def report_lives(study: LifeStudy, page: Page, runs: list[SeedRun]) -> None:
    _add_recovery(study, page, runs)
    run = sorted(runs, key=lambda run: (run.metrics["late_success"], -run.metrics["recovery"]))[len(runs) // 2]
    before, after = SchemaAgent.parse(json.loads(run.data["agent_before"].item())), run.agent
    assert isinstance(after, SchemaAgent)
    traces = _traces(run)
    moments = {key: traces[key] for key in _MOMENTS if key in traces}

    page.heading("What the agent built")
    if len(runs) > 1:
        page.text(f"The rest of the report follows seed {run.seed}, the median by success and speed of recovery.")
    aged = study.trials if after.learning else 0  # only trials that teach count toward an agent's age
    _add_structure(page, before, after, after.memory.trials - aged)

    page.heading("Causes and predictions")
    panels = {"Before the change": (run.data["evidence_before"], before), "At the end": (after.evidence(), after)}
    caption = (
        "The evidence that each percept follows each motor, at delays of 1 to 4 steps. Dots mark relations "
        "that were accepted. Grey percepts were too seldom heard, or never varied."
    )
    page.figure("causes", figures.causes_figure(panels), caption)
    if any(np.isfinite(trace["expected"]).any() for trace in moments.values()):
        figure = figures.predictions_figure({_MOMENTS[key]: t for key, t in moments.items()}, study.world.sensor_names)
        caption = (
            "The change in each percept that was predicted one step before, and the change that came. "
            "Shading marks experiments."
        )
        page.figure("predictions", figure, caption)

    page.heading("Behaviour")
    paths = [traces[str(trial)] for trial in range(min(study.trials, PATHS))]
    page.figure("paths", paths_figure(study.world, paths), "The paths after the change, coloured by trial.")
    page.replay(
        [
            scene(_MOMENTS[key], study.practice_world() if key == "before" else study.world, trace, after)
            for key, trace in sorted(moments.items(), key=lambda item: item[0] == "before")
        ],
        "The bars show the activation of drives, reflexes, goals and duals.",
    )


def report_causes(study: CausesStudy, page: Page, runs: list[SeedRun]) -> None:
    found = sum(run.metrics["recovered"] for run in runs)
    detail = f"seeds, with {study.world.effect} effects, by {_RULE_NAMES[study.brain.learner.rule]}"
    page.tiles([("Causes and delays recovered", f"{found} of {len(runs)}", detail)])
    late = f" The sensors' delay adds {delay}." if (delay := round(study.world.sensor_delay)) else ""
    page.text(
        f"Motors A, B and C babble. Percept 1 follows B after two steps, and percept 2 follows C after one.{late} "
        "A seed counts only if it finds exactly that, or nothing where there is no effect."
    )
    page.table(
        (
            {"effect": effect}
            | {_RULE_NAMES[rule]: sum(run.metrics[f"{effect}_{rule}"] for run in runs) for rule in RULES}
            for effect in EFFECTS
        ),
        f"Seeds, out of {len(runs)}, in which each rule is exactly right.",
    )
    page.heading("The cause-effect matrix")
    agent = runs[0].agent
    assert isinstance(agent, SchemaAgent)
    for rule in RULES:
        effects = {
            str(effect): (runs[0].data[f"{effect}.{rule}"], study.world.replace(effect=effect).truth)
            for effect in EFFECTS
        }
        caption = f"The evidence by {_RULE_NAMES[rule]} in seed {runs[0].seed}. Dots mark the true relations."
        accepts = " The rule accepts every score above 0.05." if rule == "paper" else ""
        page.figure(f"causes-{rule}", figures.effects_figure(effects, agent, rule == "paper"), caption + accepts)
