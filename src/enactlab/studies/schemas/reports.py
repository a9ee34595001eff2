"""What the reports of the schema studies show."""

import json
from typing import TYPE_CHECKING

import numpy as np

from enactlab.analysis.stats import share_of
from enactlab.brains.schemas import SchemaAgent
from enactlab.report import schemas as figures
from enactlab.report.page import Page
from enactlab.report.schemas_graph import graph_figure
from enactlab.report.schemas_scenes import paths_figure, scene
from enactlab.studies.base import Arrays, SeedRun
from enactlab.studies.schemas.causes import EFFECTS, RULES, CausesStudy

if TYPE_CHECKING:
    from enactlab.studies.schemas.lives import LifeStudy

_MOMENTS = {"before": "Last trial before", "first": "First trial after", "last": "Last trial"}
_RULE_NAMES = {"partial": "partial correlation", "paper": "the paper's rule"}


def _part(run: SeedRun, prefix: object) -> Arrays:
    return {key.partition(".")[2]: run.data[key] for key in run.data if key.startswith(f"{prefix}.")}


def _summary(study: "LifeStudy", page: Page, runs: list[SeedRun]) -> None:
    def each(metric: str) -> np.ndarray:
        return np.array([run.metrics[metric] for run in runs], float)

    late, (babbling, first) = each("late_success"), runs[0].data["stages"]
    spread = f"; {late.min():.2g} in the worst seed" if len(late) > 1 else ""
    recovered = each("recovery") < study.trials
    tiles = [
        ("Late success", late.mean(), f"over the last {min(study.late, study.trials)} trials{spread}"),
        (
            "Trials to recover", np.median(each("recovery")) if recovered.mean() > 0.5 else "never",
            f"median; {recovered.sum()} of {len(runs)} had three successes in a row",
        ),
        ("Dual schemas", each("duals").mean(), f"on average; {each('duals_before').mean():.3g} before"),
    ]  # fmt: skip
    if "late_path" in runs[0].metrics:
        clear = f"{each('clear_path').mean():.2f} with the barrier out of the way"
        tiles.append(("Late path", round(each("late_path").mean(), 2), f"times the shortest; {clear}"))
    page.tiles(tiles)
    page.text(f"The agent babbles for {babbling} trials and practises for {first - babbling}. Then {study.change}.")
    if not study.brain.construction:
        page.note("Construction is off", "This is the control: the agent builds no duals, obstacles or subgoals.")
    page.heading("Recovery")
    page.figure(
        "recovery", figures.recovery_figure(np.array([run.data["scores"] for run in runs]), babbling, first),
        "The share of seeds that succeed in each trial, with its 95% interval.",
    )  # fmt: skip


def report_lives(study: "LifeStudy", page: Page, runs: list[SeedRun]) -> None:
    _summary(study, page, runs)
    run = sorted(runs, key=lambda run: (run.metrics["late_success"], -run.metrics["recovery"]))[len(runs) // 2]
    before, after = SchemaAgent.parse(json.loads(run.data["agent_before"].item())), run.agent
    assert isinstance(after, SchemaAgent)
    changed_at = after.memory.trials - study.trials
    moments = {key: trace for key in _MOMENTS if "sensors" in (trace := _part(run, key))}

    page.heading("What the agent built")
    if len(runs) > 1:
        page.text(f"The rest of the report follows seed {run.seed}, the median by success and speed of recovery.")
    page.figure("graph-before", graph_figure(before), "The schemas just before the change.")
    page.figure(
        "graph-after", graph_figure(after, changed_at),
        "The schemas at the end. Heavy borders mark those built or rebuilt since the change.",
    )  # fmt: skip
    if built := [schema for schema in after.schemas if schema.origin]:
        page.table(
            (
                {"after trial": s.origin.trial, "kind": s.kind, "schema": s.name, "why": s.origin.reason}
                for s in built
                if s.origin
            ),
            f"When and why each schema was built. The change came in trial {changed_at}.",
        )

    page.heading("Causes and predictions")
    panels = {
        "Before the change": (run.data["evidence_before"], before),
        "At the end": (after.evidence(), after),
    }
    page.figure(
        "causes", figures.causes_figure(panels),
        "The evidence that each percept follows each motor, at delays of 1 to 4 steps. Dots mark relations "
        "that were accepted. Grey percepts were too seldom heard, or never varied.",
    )  # fmt: skip
    traces = {_MOMENTS[key]: trace for key, trace in moments.items()}
    if any(np.isfinite(trace["expected"]).any() for trace in traces.values()):
        page.figure(
            "predictions", figures.predictions_figure(traces, study.world.sensor_names),
            "The change in each percept that was predicted one step before, and the change that came. "
            "Shading marks experiments.",
        )  # fmt: skip

    page.heading("Behaviour")
    paths = [path for trial in range(min(study.trials, 100)) if (path := _part(run, trial))]
    page.figure("paths", paths_figure(study.world, paths), "The paths after the change, coloured by trial.")
    page.replay(
        [
            scene(_MOMENTS[key], study.practice_world() if key == "before" else study.world, trace, after)
            for key, trace in sorted(moments.items(), key=lambda item: item[0] == "before")
        ],
        "The bars show the activation of drives, reflexes, goals and duals.",
    )


def report_causes(study: CausesStudy, page: Page, runs: list[SeedRun]) -> None:
    found = share_of([run.metrics["recovered"] for run in runs])
    detail = f"of {found.n} seeds: {study.world.effect} effects, by {_RULE_NAMES[study.brain.learner.rule]}"
    page.tiles([("Causes and delays recovered", round(found.value * found.n), detail)])
    page.text(
        "Motors A, B and C babble. Percept 1 follows B after two steps, and percept 2 follows C after one. "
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
        panels = {str(effect): (runs[0].data[f"{effect}.{rule}"], agent) for effect in EFFECTS}
        page.figure(
            f"causes-{rule}", figures.causes_figure(panels, rule == "paper", marked=False),
            f"The evidence by {_RULE_NAMES[rule]} in seed {runs[0].seed}, at delays of 1 to 4 steps.",
        )  # fmt: skip
