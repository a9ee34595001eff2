"""What Woolford and Egbert (2022) claim of the ASM-network, put to the test."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from enactlab.analysis.stats import Estimate, mean_of, share_of
from enactlab.brains.asm import ASMNetwork, Nodes
from enactlab.engine import simulate
from enactlab.report.habits import agreement
from enactlab.studies.base import SeedRun
from enactlab.studies.claims.base import Claim, Judgement, Lab, decided, near, reaches
from enactlab.studies.habits import Habits, correct
from enactlab.worlds.returning import PATH_POINTS, SHAPES

_OURS = (
    "Eq. 6 takes the sign of its prose, and σ is 0.13, not 0.03. "
    "Ray length, search radius, ω and memory size were not to hand, and are our own."
)
_LOW = 4 * PATH_POINTS // 5  # the path's point at height 20, which every descent reaches but a few
_EXAMINED = 16  # robots whose nodes are looked into


class _Lives:
    """The runs of one study."""

    def __init__(self, lab: Lab, label: str, name: str, seeds: int, changes: dict[str, Any] | None = None) -> None:
        quick = {"world.descents": 60} if lab.quick else {}
        study, self.runs = lab.run(label, name, 2 if lab.quick else seeds, (changes or {}) | quick)
        assert isinstance(study, Habits)
        self.study = study
        self.caught, self.paths = (np.array([run.data[key] for run in self.runs]) for key in ("caught", "paths"))

    def rate(self, shape: str, stop: int | None = None, window: int = 20) -> np.ndarray:
        """Each robot's share of correct responses in the `window` descents of `shape` that end at `stop`."""
        return correct(self.study.world, self.caught, shape)[:, :stop][:, -window:].mean(axis=1)

    def overall(self, stop: int | None = None, window: int = 20) -> np.ndarray:
        return np.mean([self.rate(shape, stop, window) for shape in self.study.world.shapes], axis=0)

    def fleeing(self, part: slice) -> np.ndarray:
        """Each robot's share of diamonds that it fled one way, at a mean of over 80% of its top speed."""
        world, paths = self.study.world, self.paths[:, SHAPES.index("diamond"), part, : _LOW + 1]
        moves = (np.diff(paths) + world.arena / 2) % world.arena - world.arena / 2
        time = world.near_height * _LOW / PATH_POINTS / np.mean(world.speed_range)
        return (np.abs(moves.sum(axis=-1)) > 0.8 * world.top_speed * time).mean(axis=1)


def _spread(paths: np.ndarray) -> np.ndarray:
    """The mean distance of paths from their median. The last two axes are descent and height."""
    return np.nanmean(np.abs(paths - np.nanmedian(paths, axis=-2, keepdims=True)), axis=-2)


def _positive(what: str, gap: Estimate) -> Judgement:
    rule = f"Holds if the interval of {what} is above 0; differs if only the mean is."
    return decided(rule, holds=gap.low > 0, differs=gap.value > 0)


def _in_all(claim: str, published: str, test: str, flags: np.ndarray, more: str = "") -> Claim:
    rule = f"Holds if {test} in 90% of robots; differs from 50%."
    verdict = decided(rule, holds=flags.mean() >= 0.9, differs=flags.mean() >= 0.5)
    return Claim(claim, published, f"{flags.sum()} of {len(flags)} robots{more}", verdict, _OURS)


def _lags(lives: _Lives, claim: str, published: str, departure: str) -> Claim:
    catch = lives.study.world.catch
    avoid = SHAPES[1 - SHAPES.index(catch)]
    gap = mean_of(lives.rate(avoid, 100, 100) - lives.rate(catch, 100, 100))
    measured = f"Share of {avoid}s avoided less share of {catch}s caught, first 100: {gap}"
    return Claim(claim, published, measured, _positive("the difference", gap), departure)


def _scores(lives: _Lives) -> Iterator[Claim]:
    for shape, verb, first, last in (("circle", "catch", 0.37, 0.97), ("diamond", "avoid", 0.76, 0.99)):
        start, middle, end = (mean_of(lives.rate(shape, stop)) for stop in (20, 200, None))
        yield Claim(
            f"At first, robots {verb} {shape}s by chance", f"{first} over the first 20", str(start),
            near(start, first, 0.03, 0.15), _OURS,
        )  # fmt: skip
        yield Claim(
            f"Robots {verb} most {shape}s within 200 descents", "Over 0.9", str(middle),
            reaches(middle, 0.9, first), _OURS,
        )  # fmt: skip
        yield Claim(
            f"Developed robots {verb} {shape}s", f"{last} over the last 20 of 2,000",
            f"{end}; last 100: {mean_of(lives.rate(shape, None, 100))}",
            reaches(end, last, 0.9), _OURS,
        )  # fmt: skip
    yield _lags(lives, "Avoiding is easier than catching, most of all at the start", "Fig. 12", _OURS)
    naive, grown = lives.overall(5, 5), lives.overall(None, 200)
    early = mean_of(lives.overall(55, 10) - (naive + grown) / 2)
    yield Claim(
        "Most of the improvement comes in the first 50 encounters", "One robot (Fig. 14)",
        f"Correct around descent 50, less half way from the first 5 to the last 200: {early}",
        _positive("that margin", early), _OURS,
    )  # fmt: skip
    slow, late = mean_of(grown - lives.overall(500, 200)), mean_of(grown - lives.overall(1100, 200))
    yield Claim(
        "Performance creeps up after 500 descents, and peaks after 1,000", "In words",
        f"Gain to the end from descents 301-500: {slow}; from 901-1,100: {late}",
        decided(
            "Holds if the first interval is above 0 and the second reaches below 0.01; differs if one does.",
            holds=slow.low > 0 and late.low < 0.01, differs=slow.low > 0 or late.low < 0.01,
        ), _OURS,
    )  # fmt: skip
    r = np.nan_to_num([np.corrcoef(*agreement(run.data))[0, 1] for run in lives.runs])
    yield _in_all(
        "Successful transitions go with correct responses", "A direct correlation in all robots",
        "r is above 0.5 over 40 stretches of the life", r > 0.5, f"; r = {mean_of(r)}",
    )  # fmt: skip


def _movements(lives: _Lives) -> Iterator[Claim]:
    paths = lives.paths[..., : _LOW + 1]
    first, last = (_spread(paths[:, :, part]).mean(axis=(1, 2)) for part in (slice(40), slice(-40, None)))
    yield _in_all(
        "Sprawling trajectories become concentrated", "Every robot of 8 (Fig. 15)",
        "the last 40 paths of a shape lie closer together than the first 40", last < first,
        f"; spread {first.mean():.1f}, then {last.mean():.1f}",
    )  # fmt: skip
    pooled = _spread(paths[:, :, -40:].reshape(len(paths), -1, paths.shape[-1]))
    yield _in_all(
        "Robots go to the same place beside the object before responses part", "The typical strategy",
        "at some height the last paths of both shapes are half as spread as at the start",
        pooled.min(axis=1) < 0.5 * pooled[:, 0],
    )  # fmt: skip

    def apart(part: slice) -> np.ndarray:
        return np.diff(np.nanmedian(np.abs(paths[:, :, part, -1]), axis=2))[:, 0]

    growth = mean_of(apart(slice(-50, None)) - apart(slice(50, 200)))
    yield Claim(
        "Later development exaggerates the difference between the two responses", "One robot (Fig. 14)",
        f"Growth since descents 51-200 in the gap between the shapes' distances at height 20: {growth}",
        _positive("the growth", growth), _OURS,
    )  # fmt: skip
    early, late = lives.fleeing(slice(40)), lives.fleeing(slice(-40, None))
    yield Claim(
        "Flight at full speed appears early, and is lost when circles fall too",
        "4 of 8 robots early, none late",
        f"Share of diamonds fled: first 40, {mean_of(early)}; last 40, {mean_of(late)}",
        _positive("the fall", mean_of(early - late)), _OURS,
    )  # fmt: skip


def _share_where_inhibited(young: Nodes, nodes: Nodes) -> float:
    """The share of `nodes` whose ten nearest in the young map, by sensor readings, were mostly inhibited."""
    _, nearest = KDTree(young.position[:, 1:]).query(nodes.position[::10, 1:], 10)
    return float(((~young.reinforced)[nearest].mean(axis=1) > 0.5).mean())


def _rays_swept(study: Habits, robot: ASMNetwork, seed: int) -> float:
    """How many rays gain or lose the object above height 30, in the median descent."""
    tested = simulate(*study.rig(robot), 20, seed=seed, record=["sensors", "object_y"], every=10, jobs=1).record
    seen = (tested["sensors"] > 0).where(tested["object_y"] > 30).isel(body=0)
    changed = (seen.diff("time") != 0).where(seen.notnull()).isel(time=slice(1, None)).fillna(0)
    return float(changed.any("time").sum("sensor").median())


def _examine(study: Habits, run: SeedRun) -> tuple[float, ...]:
    """What `_maps` needs to know of one robot."""
    old, young = run.agent, study.young(run.seed)
    assert isinstance(old, ASMNetwork) and old.memory and young.memory
    before, after = young.memory.nodes(), old.memory.nodes()
    emptied = _share_where_inhibited(before[0], before[0]) - _share_where_inhibited(before[0], after[0])
    first_grown, rest_grown = (
        simulate(*study.rig(old.with_nodes(mixed)), 100, seed=run.seed, jobs=1)["score"].mean()
        for mixed in ([after[0], *before[1:]], [before[0], *after[1:]])
    )
    return after[0].reinforced.mean(), emptied, first_grown - rest_grown, _rays_swept(study, old, run.seed)


def _maps(lives: _Lives) -> Iterator[Claim]:
    reinforced, emptied, first_unit, swept = np.array([_examine(lives.study, run) for run in lives.runs[:_EXAMINED]]).T
    yield Claim(
        "Almost all of ASM1's nodes are reinforced in the end", "One robot (Fig. 13B)",
        str(mean_of(reinforced)), reaches(mean_of(reinforced), 0.9, 0.5), _OURS,
    )  # fmt: skip
    yield Claim(
        "Regions where nodes were inhibited are abandoned", "One robot (Fig. 13)",
        f"Fall in ASM1's share of nodes there, from descent 100 to the end: {mean_of(emptied)}",
        _positive("the fall", mean_of(emptied)), _OURS,
    )  # fmt: skip
    yield Claim(
        "The bulk of the learning is in ASM1's map", "In words",
        f"Score with ASM1 developed and the rest as at descent 100, less the reverse: {mean_of(first_unit)}",
        _positive("the difference", mean_of(first_unit)), _OURS,
    )  # fmt: skip
    yield _in_all(
        "Robots sweep several sensors across the object before they respond", "All robots",
        "two rays or more gain or lose the object above height 30 in the median descent", swept >= 2,
    )  # fmt: skip


def _variants(lab: Lab, standard: _Lives) -> Iterator[Claim]:
    alone = share_of(_Lives(lab, "diamonds-only", "habits-diamonds-only", 16).fleeing(slice(-40, None)) > 0.5)
    yield Claim(
        "With diamonds alone, flight at full speed is a dominant behaviour", "16 runs, in words",
        f"Robots that flee most of their last 40: {alone}",
        decided("Holds if half of the robots do; differs if a quarter do.",
                holds=alone.value >= 0.5, differs=alone.value >= 0.25), _OURS,
    )  # fmt: skip
    inverted = _Lives(lab, "inverted", "habits-inverted", 32)
    end, fewer = mean_of(inverted.overall(None, 100)), f"32 robots, not 64. {_OURS}"
    yield Claim(
        "With the shapes' returns swapped, robots learn to catch diamonds and avoid circles", "Fig. 16",
        f"Correct over the last 100 of each: {end}", reaches(end, 0.97, 0.9), fewer,
    )  # fmt: skip
    rate, usual = mean_of(inverted.overall(200, 200)), standard.overall(200, 200).mean()
    yield Claim(
        "The inverted task is learnt at an equivalent rate", "Fig. 16",
        f"Correct over the first 200 of each: {rate}, against {usual:.3f}",
        near(rate, round(usual, 3), 0.03, 0.1), fewer,
    )  # fmt: skip
    yield _lags(inverted, "In the inverted task it is diamonds that take longer", "Fig. 16", fewer)
    control = mean_of(_Lives(lab, "no-inhibition", "habits", 8, {"brain.inhibition": False}).rate("circle", None, 100))
    yield Claim(
        "The learning comes from reinforcement and inhibition", "Argued, with no control",
        f"Circles caught with every trajectory reinforced: {control}",
        decided("Holds if the interval is below 0.5; differs if below 0.9.",
                holds=control.high < 0.5, differs=control.high < 0.9), _OURS,
    )  # fmt: skip
    for label, what, change in (
        ("printed-sigma", "σ = 0.03", {"brain.sigma": 0.03}),
        ("printed-sign", "eq. 6", {"brain.printed_sign": True}),
    ):
        ours = mean_of(_Lives(lab, label, "habits", 8, change).rate("circle", None, 100))
        # Robots that get stuck widen the interval, which must not count in the claim's favour.
        rule = "Holds if the mean is at least 0.95; differs if the interval is above 0.37."
        verdict = decided(rule, holds=ours.value >= 0.95, differs=ours.low > 0.37)
        yield Claim(
            f"The result follows with {what} as printed", "0.97 of circles caught", f"Last 100: {ours}",
            verdict, "8 robots. The other settings were chosen for our reading.",
        )  # fmt: skip


def claims(lab: Lab) -> Iterator[Claim]:
    standard = _Lives(lab, "standard", "habits", 64)
    yield from _scores(standard)
    yield from _movements(standard)
    yield from _maps(standard)
    yield from _variants(lab, standard)
