"""From tracks to answers: bodies, self, mirrors, the sensorimotor graph and what is passive."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.analysis.motion.agency import control
from enactlab.analysis.motion.autonomy import closest_approach, driven
from enactlab.analysis.motion.bodies import Grouping, distance_variation, find_bodies, mirror_mismatch, skeleton
from enactlab.analysis.motion.correlation import velocity_correlation
from enactlab.analysis.motion.pushing import push
from enactlab.analysis.motion.scene import Kinematics, kinematics
from enactlab.analysis.significance import ALPHA
from enactlab.errors import EnactlabError

FROM_BEHIND = 0.6
"""A passive body speeds up away from an approaching neighbour at least this much. Chance gives about 0.15."""
CONTROL = 0.02
"""The least share of its velocity that the commands must explain for a body to be "self"."""
MIRROR = 0.15
EDGE = 0.05
"""The weakest edge of the graph, as a share of the strongest."""


@dataclass(frozen=True, repr=False)
class Motion:
    """What a recording shows. Bodies are numbered as in `bodies`. Matrices are [source, target]."""

    points: list[str]
    bodies: list[list[str]]
    passive: list[str]
    """Points of the bodies that speed up only when pushed, the most passive first."""
    order: list[list[str]]
    """Each body from proximal to distal."""
    links: list[tuple[str, str]]
    """The bodies' skeletons, each link from parent to child."""
    still: list[str]
    """Points that don't move. They count as one body, as motion can't tell them apart."""
    own: int | None
    """The body that the motor commands move, if they were given and do move one."""
    mirrors: list[tuple[int, int]]
    graph: list[tuple[str, str, float]]
    """Who pushes whom between bodies, with the net push as a share of the strongest."""
    evidence: list[dict[str, float]]
    """For each body: `net_push`, `from_behind` and its `p_value`; with motors, `control` and `control_p`."""
    notes: list[str]
    distance_variation: np.ndarray
    velocity_correlation: np.ndarray
    push: np.ndarray
    reach: float
    scene: Kinematics

    @property
    def sinks(self) -> list[str]:
        """Points that the graph leads into, in bodies that it never leads out of."""
        sources, targets = {edge[0] for edge in self.graph}, {edge[1] for edge in self.graph}
        return [p for body in self.bodies if sources.isdisjoint(body) for p in body if p in targets]

    def as_dict(self) -> dict[str, Any]:
        found = {"self" if name == "own" else name: value for name, value in vars(self).items()}
        del found["scene"]
        return found | {"sinks": self.sinks, "frames": len(self.scene.times), "smoothing": self.scene.smoothing}

    def findings(self) -> list[str]:
        """The conclusions as sentences."""
        passive = ", ".join(f"'{name}'" for name in self.passive)  # a point may be named 0
        lines = [f"Passive: {passive}." if self.passive else "Nothing is passive."]
        if "control" in self.evidence[0]:
            lines.append("The commands move no body." if self.own is None else f"Self: body {self.own}.")
        if self.mirrors:
            shown = "; ".join(f"{a} and {b}" for a, b in self.mirrors[:10])
            lines.append(f"Bodies that mirror each other: {shown}{'; and more' * (len(self.mirrors) > 10)}.")
        if self.graph:
            lines.append(f"Pushes, strongest first: {'; '.join(f'{a} -> {b}' for a, b, _ in self.graph[:10])}.")
        return lines

    def __repr__(self) -> str:
        points = f"{len(self.points)} points" if len(self.points) > 1 else "1 point"
        bodies = f"{len(self.bodies)} bodies" if len(self.bodies) > 1 else "1 body"
        lines = [f"{points} over {len(self.scene.times):,} frames: {bodies}."]
        for number, body in enumerate(self.order):
            kind = " (still)" if body[0] in self.still else " (proximal first)" * (len(body) > 1)
            lines.append(f"  Body {number}{kind}: {', '.join(body)}")
        return "\n".join([*lines, *self.findings(), *(f"Note: {note}" for note in self.notes)])


def _settle(found: Grouping, tracks: Any, names: list[str], notes: list[str]) -> Grouping:
    """Say where motion can't decide the bodies; there, defer to the tracker's identities if it gave any."""
    seen = np.sort(np.concatenate(found.bodies))
    if unseen := [names[i] for i in np.setdiff1d(range(len(names)), seen)]:
        notes.append(f"Seen too seldom to be placed in a body: {', '.join(unseen)}.")
    nothing_moves = len(found.still) == len(seen)
    individuals = np.asarray(getattr(tracks, "coords", {}).get("individual", [""] * len(names)))[seen]
    if (found.noisy or nothing_moves) and len(set(individuals)) > 1:
        notes.append(
            "The points move too little, beside the tracker's jitter and slips, for motion to tell bodies "
            "apart. The bodies given are the individuals that the file declares."
        )
        return Grouping([seen[individuals == each] for each in dict.fromkeys(individuals)], seen[:0], True)
    if nothing_moves:
        notes.append("No point moves beyond its jitter. All keep their distances, so they count as one body.")
    elif found.noisy:
        notes.append("Most points move little beyond their jitter, so the bodies are uncertain.")
    if 1 < len(found.still) < len(seen):
        notes.append(f"{len(found.still)} points don't move. Motion can't tell them apart, so they count as one body.")
    return found


def strong_edges(net: np.ndarray) -> np.ndarray:
    """Which entries of a matrix of net flows belong in its graph."""
    return net > max(EDGE * net.max(), 0)


def _graph(between: np.ndarray, pushed: np.ndarray, names: list[str]) -> list[tuple[str, str, float]]:
    net = (between - between.T) * pushed
    edges = np.argwhere(strong_edges(net))
    return sorted(((names[i], names[j], float(net[i, j] / net.max())) for i, j in edges), key=lambda e: -e[2])


def analyse_motion(
    tracks: Any, times: ArrayLike | None = None, names: Sequence[str] | None = None, *,
    motors: ArrayLike | None = None, smoothing: float | None = None, reach: float | None = None,
) -> Motion:  # fmt: skip
    """Find the bodies in `tracks` (see `kinematics`), and who moves whom.

    `motors` holds the observer's own commands, one row a frame. `reach` is the distance over which one
    point can push another, if the scene's own scale won't do.
    """
    scene = kinematics(tracks, times, names, smoothing=smoothing)
    if np.isnan(scene.velocity[..., 0]).all():
        raise EnactlabError("No point is seen in three nearby frames, so there is no motion to analyse.")
    points, notes = scene.names, list(getattr(tracks, "attrs", {}).get("notes", ()))
    apart, correlation = distance_variation(scene), velocity_correlation(scene)
    grouping = _settle(find_bodies(scene, apart, correlation), tracks, points, notes)
    bodies, body_of = grouping.bodies, np.full(len(points), -1)
    for number, body in enumerate(bodies):
        body_of[body] = number
    still = np.isin(range(len(points)), grouping.still)

    closest = closest_approach(scene, body_of)
    if reach is None:  # surfaces touch, not markers: some bodies' points never come within the spacing
        reach = float(np.fmax(scene.spacing, np.fmin.reduce(closest)))
    pushes = push(scene, reach=reach)
    between = pushes * (body_of[:, None] != body_of)
    net = (between.sum(axis=0) - between.sum(axis=1)) / (between.sum() or 1.0)
    test = driven(scene, bodies, closest, float(reach))
    evidence = [
        {"net_push": float(net[body].sum()), "from_behind": float(aim), "p_value": float(p)}
        for body, aim, p in zip(bodies, test.from_behind, test.p_values, strict=True)
    ]
    pushed = test.pushed[body_of] & ~still & (body_of >= 0)
    passive = pushed & np.array([e["net_push"] > 0 and e["from_behind"] >= FROM_BEHIND for e in evidence])[body_of]

    own = None
    if motors is not None:
        shares, p_values = control(scene, motors, bodies)
        for entry, share, p in zip(evidence, shares, p_values, strict=True):
            entry.update(control=float(share), control_p=float(p))
        moved = (p_values <= ALPHA) & (shares >= CONTROL)
        own = int((shares * moved).argmax()) if moved.any() else None

    jointed = [k for k, body in enumerate(bodies) if len(body) > 2 and not still[body[0]]]
    alike = [(a, b) for a, b in combinations(jointed, 2) if len(bodies[a]) == len(bodies[b])]
    skeletons = [(body, []) if still[body[0]] else skeleton(scene, apart, body) for body in bodies]
    return Motion(
        points=points,
        bodies=[[points[i] for i in body] for body in bodies],
        passive=[points[i] for i in np.argsort(-net, kind="stable") if passive[i]],
        order=[[points[i] for i in order] for order, _ in skeletons],
        links=[(points[i], points[j]) for _, links in skeletons for i, j in links],
        still=[points[i] for i in grouping.still],
        own=own,
        mirrors=[(a, b) for a, b in alike if mirror_mismatch(apart, correlation, bodies[a], bodies[b]) < MIRROR],
        graph=_graph(between, pushed, points),
        evidence=evidence,
        notes=notes,
        distance_variation=apart.variation,
        velocity_correlation=correlation,
        push=pushes,
        reach=float(reach),
        scene=scene,
    )
