"""Building dual schemas, and their distal learning through the predictors (equations 5 and 6)."""

from collections.abc import Collection

import numpy as np

from enactlab.brains.schemas.constants import Learner
from enactlab.brains.schemas.goals import main_goals
from enactlab.brains.schemas.graph import Graph
from enactlab.brains.schemas.kinds import Dual, Goal, Motor, Origin
from enactlab.brains.schemas.mappings import Basis, Gains, as_matrix
from enactlab.brains.schemas.memory import Steps
from enactlab.brains.schemas.predictors import jacobian

_EFFORT = 0.01  # the cost of a command, against that of an error of one reach
_SAMPLES = 300


def duals_of(graph: Graph, goal: Goal) -> dict[int, Dual]:
    """The duals that serve a goal, by the motor that each modulates."""
    return {
        k: dual
        for k, motor in enumerate(graph.of(Motor))
        for name in graph.sources(motor, "modulation")
        if isinstance(dual := graph.schemas[name], Dual) and graph.sources(dual, "goal") == (goal.name,)
    }


def causes_by_strength(graph: Graph, channel: int, steps: Steps) -> list[int]:
    sizes = np.nansum(jacobian(graph, graph.predictors()[channel], steps.now[-_SAMPLES:]) ** 2, axis=0)
    return [motor for motor in np.argsort(-sizes).tolist() if sizes[motor] > 0]


def recruit(graph: Graph, goal: Goal, motor: int, origin: Origin) -> None:
    """A dormant dual, which commands nothing until it is trained, wired in to modulate a motor (step D)."""
    name = f"{graph.motors[motor]} for {goal.name}"
    if motor not in duals_of(graph, goal) and name not in graph.schemas:
        predictor = graph.predictors()[graph.channels(goal, "objective")[0]]
        ports = {"forecast": [predictor.name], "goal": [goal.name]}
        graph.put(Dual(name=name, gains=Gains(weights=((0.0,),))), origin, ports, {goal.name: 2.0})
        graph.modulate(graph.motors[motor], name)


def construct_duals(graph: Graph, troubled: dict[int, Origin], changed: Collection[str], steps: Steps) -> None:
    """Take over the causes of each troubled goal, given by its channel.

    At first that is the strongest cause for each goal that shares them, and any that a seed schema drives,
    which would interfere. If the trouble comes back it is all of them, and any `changed` motor of unknown
    effect, to keep it still.
    """
    goals = main_goals(graph)
    troubled = {k: why for k, why in troubled.items() if k in goals}  # the trial may also have discredited a goal
    causes = {k: causes_by_strength(graph, k, steps) for k in goals if k in graph.predictors()}
    known = {name for predictor in graph.predictors().values() for name in graph.sources(predictor, "cause")}
    unknown = [k for k, name in enumerate(graph.motors) if name in changed and name not in known]
    for channel in [k for k in troubled if causes.get(k)]:
        again = bool(duals_of(graph, goals[channel]))
        sharing = sum(not set(motors).isdisjoint(causes[channel]) for motors in causes.values())
        strongest = causes[channel][:sharing]
        for motor in causes[channel] + (unknown if again else []):
            if again or motor in strongest or graph.sources(graph.of(Motor)[motor], "command"):
                recruit(graph, goals[channel], motor, troubled[channel])
    # A motor that is taken over no longer serves its other goals by reflex, so they need duals too.
    for channel, origin in troubled.items():
        for motor in duals_of(graph, goals[channel]).keys() - unknown:
            for other in (k for k in causes if set(causes[k]) & set(duals_of(graph, goals[channel]))):
                reason = f"{graph.motors[motor]} was taken over for {goals[channel].name}"
                recruit(graph, goals[other], motor, Origin(trial=origin.trial, reason=reason))


def _train(graph: Graph, goal: Goal, kept: list[int], steps: Steps, learner: Learner) -> None:
    """Fit a goal's duals so that the *predicted* effect of their commands is the one wanted.

    The wanted effect is `gain` × the error on the goal's own percept, and none on the channels `kept`. The
    distal error goes back through ∂x̂/∂u and ∂u/∂W. Both are linear, so one Gauss-Newton step is enough.
    """
    duals, predictors = duals_of(graph, goal), graph.predictors()
    (channel,) = graph.channels(goal, "objective")
    motors = list(duals)
    judges = [channel] + [k for k in kept if k != channel and set(graph.channels(predictors[k], "cause")) & set(motors)]
    context = sorted({k for judge in judges for k in graph.channels(predictors[judge], "context")})
    percepts = steps.now[np.isfinite(steps.now[:, context]).all(axis=1)]
    percepts = percepts[:: len(percepts) // _SAMPLES + 1]
    if len(percepts) < 2 or (np.ptp(percepts[:, context], axis=0) == 0).any():
        return
    basis = Basis.covering(percepts[:, context])
    features = basis.features(percepts[:, context])  # ∂u/∂W
    slopes = np.stack([jacobian(graph, predictors[k], percepts)[:, motors] / predictors[k].reach for k in judges], 1)
    through = (slopes[:, :, :, None] * features[:, None, None, :]).reshape(len(percepts), len(judges), -1)
    flat = through.reshape(-1, through.shape[2])
    effort = np.kron(np.eye(len(motors)), features.T @ features + 1e-3 * np.eye(basis.size))
    step = np.linalg.solve(flat.T @ flat + _EFFORT * effort, through[:, 0].sum(axis=0))
    reach = predictors[channel].reach
    for dual, weights in zip(duals.values(), step.reshape(len(motors), 1, -1), strict=True):
        if dual.origin:
            gains = Gains(weights=as_matrix(learner.gain * weights / reach), basis=basis)
            ports = graph.connections[dual.name] | {"context": [graph.percepts[k] for k in context]}
            trained = dual.model_copy(update={"gains": gains, "limit": 1.5 * reach})
            graph.put(trained, dual.origin, ports, graph.support.get(dual.name))


def train_duals(graph: Graph, steps: Steps, learner: Learner) -> None:
    predictors = graph.predictors()
    served = [k for k, goal in main_goals(graph).items() if duals_of(graph, goal) and k in predictors]
    for goal in graph.of(Goal):
        if duals_of(graph, goal) and graph.channels(goal, "objective")[0] in predictors:
            _train(graph, goal, [] if goal.side else served, steps, learner)
