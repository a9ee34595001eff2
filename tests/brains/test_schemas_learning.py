"""The learner at work. Each mechanism is switched off once, and the behaviour must change."""

from typing import ClassVar

import numpy as np
import pytest

from enactlab.brains.schemas import Drive, Dual, Goal, Motor, Obstacle, Percept, Reflex, SchemaAgent, live
from enactlab.engine import Intervention, Stream, normal, simulate
from enactlab.formats.agents import load_agent, save_agent
from enactlab.studies.schemas.seeds import frog, gripper, newborn
from enactlab.worlds.detour import Detour
from enactlab.worlds.grip import Grip
from enactlab.worlds.rewarding import Rewarding, hear, judge

CUT = [Intervention("brain.pathway", 0.0, index=gripper().index("close"))]
DEAD = [Intervention("motors", 0.0, "scale", index=2)]
FLIPPED = [Intervention("motors", -1.0, "scale", index=2)]


def lived(world, agent, trials, interventions=(), outcome="score", seed=3):
    results, agents = zip(*live(world, agent, trials, interventions=interventions, seed=seed), strict=True)
    return [result[outcome][0] for result in results], agents[-1]


def names(agent, kind):
    return [schema.name for schema in agent.graph().of(kind)]


@pytest.fixture(scope="module")
def hand():
    return lived(Grip(), gripper(), 16)[1]


@pytest.fixture(scope="module")
def young_frog():
    return lived(Detour(barrier_width=10), frog(), 16)[1]


def test_it_learns_the_true_causes_and_goals_and_no_dual(hand):
    assert {(r.cause, r.effect, r.delay) for r in hand.relations} == {
        ("reach x", "offset x", 1),
        ("reach y", "offset y", 1),
        ("grip", "aperture", 2),
        ("wrist", "aperture", 3),
    }
    schemas = hand.graph().schemas
    assert schemas["predict offset x"].gains.weights[0][0] == pytest.approx(-1, abs=0.02)
    assert schemas["goal aperture"].slopes == pytest.approx([1], abs=0.1)
    assert set(hand.support["goal aperture"]) == {"hunger", "touch"}
    assert not names(hand, Dual)


@pytest.mark.parametrize(("lesion", "motor"), [(CUT, "grip"), (DEAD, "wrist"), (FLIPPED, "grip")])
def test_it_repairs_itself_by_construction(hand, lesion, motor):
    scores, grown = lived(Grip(), hand, 8, lesion)
    assert scores[0] == 0 and sum(scores[2:]) == 6
    assert grown.connections[motor]["modulation"] == (f"{motor} for goal aperture",)
    assert ("incoherence" in grown.graph().of(Dual)[0].origin.reason) == (lesion is not CUT)
    scores, stunted = lived(Grip(), hand.replace(construction=False), 8, lesion)
    assert sum(scores) <= 1 and not names(stunted, Dual)


def test_distal_learning_inverts_the_predictor(hand):
    _, grown = lived(Grip(), hand, 1, CUT)
    schemas = grown.graph().schemas
    inverse, forward = (schemas[n].gains.weights[0][0] for n in ("grip for goal aperture", "predict aperture"))
    assert inverse * forward == pytest.approx(hand.learner.gain, rel=0.02)


@pytest.mark.parametrize("without", [{"learner.gain": 0}, {"learner.rule": "paper"}, {"learning": False}])
def test_repair_needs_each_mechanism(hand, without):
    assert sum(lived(Grip(), hand.replace(without), 6, CUT)[0]) <= 1


def test_without_foresight_a_delayed_muscle_crushes(hand):
    _, grown = lived(Grip(), hand, 1, DEAD)
    endings = [
        set(simulate(Grip(), grown.replace(imagination=on), 10, interventions=DEAD)["ending"]) for on in (True, False)
    ]
    assert endings[0] == {"success"} and "crushed" in endings[1]


def test_goals_come_only_from_valuable_states():
    _, aimless = lived(Grip(), gripper().replace({"learner.value_threshold": 1.5}), 16)
    assert not names(aimless, Goal)
    assert sum(lived(Grip(), aimless, 4, CUT)[0]) == 0


def test_successes_that_hurt_make_no_goals():
    born = gripper()
    sore = born.replace(
        schemas=(*born.schemas, Drive(name="pain", aversive=True)), connections={"pain": {"incentive": ["touch"]}}
    )
    scores, grown = lived(Grip(), sore, 16)
    assert sum(scores) >= 10 and not names(grown, Goal)


def test_channels_are_anonymous():
    born = gripper()
    alias = {schema.name: f"s{k}" for k, schema in enumerate(born.schemas)}
    shuffled = SchemaAgent(
        schemas=[schema.replace(name=alias[schema.name]) for schema in reversed(born.schemas)],
        connections={
            alias[name]: {port: [alias[each] for each in sources] for port, sources in ports.items()}
            for name, ports in born.connections.items()
        },
        support={alias[name]: {alias[k]: q for k, q in qs.items()} for name, qs in born.support.items()},
    )
    assert sum(lived(Grip(), lived(Grip(), shuffled, 16)[1], 6, DEAD)[0]) >= 4


def test_one_lesson_serves_other_barriers_and_leaves_clear_paths_alone(young_frog):
    scores, wise = lived(Detour(), young_frog, 2)
    assert scores == [0, 1] and names(wise, Obstacle) == ["obstacle to forward"]
    trials = {"barrier_width": [32, 20, 20, 20, 20], "barrier_x": [0, 6, 14, -14, 0], "barrier_y": [20, 9, 20, 20, 34]}
    tested = simulate(Detour(), wise, trials)
    assert tested["score"].all() and tested["excess"].max() < 1.25 and tested["excess"][2:].max() < 1.02
    assert simulate(Detour(), wise.replace(imagination=False), trials)["excess"][2:].max() > 1.2


def test_it_first_gets_round_by_experiment(young_frog):
    assert lived(Detour(), young_frog, 1, outcome="reached")[0] == [1]
    assert lived(Detour(), young_frog.replace(experiments=False), 1, outcome="reached")[0] == [0]


def test_pain_hastens_experiments(young_frog):
    def bumps(agent):
        return simulate(Detour(), agent, 6)["bumps"].sum()

    assert bumps(young_frog) < 0.9 * bumps(young_frog.replace(cut=["pain"]))


def test_with_no_barrier_in_its_youth_it_guesses_the_other_way_round():
    _, wise = lived(Detour(), lived(Detour(barrier_width=0), frog(), 16)[1], 3)
    tested = simulate(Detour(), wise, {"barrier_x": [-14, 14, -6, 6]})
    assert tested["score"].all() and tested["excess"].max() < 1.25


class Turned(Rewarding):
    """A point whose commands are rotated by an angle that it can sense."""

    duration: float = 30.0
    sensor_names: ClassVar = ("x", "y", "angle", "reward")
    motor_names: ClassVar = ("u", "v")
    sensors: ClassVar = 4
    motors: ClassVar = 2
    columns: ClassVar = {"angle": 0.0, "bearing": 0.0}

    def state(self):
        return super().state() | {"x": 0.0, "y": 0.0, "_noise": Stream()}

    def draw(self, rng, count):
        return {"angle": rng.uniform(-2, 2, count), "bearing": rng.uniform(0, 6.28, count)}

    @staticmethod
    def reset(s):
        s.x, s.y = 5 * np.cos(s.bearing), 5 * np.sin(s.bearing)

    @staticmethod
    def sense(s, sensors):
        sensors[:] = (s.x + 0.01 * normal(s._noise), s.y + 0.01 * normal(s._noise), s.angle, hear(s, s.success, 1))

    @staticmethod
    def act(s, motors):
        step = complex(*motors) * np.exp(1j * s.angle) * (1 - s.success)
        s.x, s.y = s.x + step.real, s.y + step.imag
        judge(s, np.hypot(s.x, s.y) < 0.2, False)

    def outcomes(self, s):
        return {"score": s.success}


def test_nonlinear_mappings_master_a_body_whose_effects_change_sign():
    born = newborn(
        Turned,
        Drive(name="hunger", level=0.5),
        Reflex(name="home x", weights=(-0.5,)),
        Reflex(name="home y", weights=(-0.5,)),
        connections={
            "hunger": {"reduction": ["reward"]},
            "home x": {"input": ["x"]},
            "home y": {"input": ["y"]},
            "u": {"command": ["home x"]},
            "v": {"command": ["home y"]},
        },
        babbling={"trials": 15},
    )
    hard = {"angle": [-1.8, -1.6, 1.6, 1.8], "bearing": [0, 1, 2, 3]}
    _, bent = lived(Turned(), born, 50)
    assert "angle" in bent.connections["predict x"]["context"]
    assert simulate(Turned(), bent, hard)["score"].all()
    _, straight = lived(Turned(), born.replace({"learner.nonlinear": False}), 50)
    assert simulate(Turned(), straight, hard)["score"].mean() <= 0.5


def test_a_saved_agent_carries_on_as_it_would_have(hand, tmp_path):
    _, grown = lived(Grip(), hand, 2, DEAD)
    save_agent(grown, tmp_path / "agent.json")
    loaded = load_agent(tmp_path / "agent.json")
    assert loaded == grown
    assert lived(Grip(), loaded, 3, FLIPPED, "steps") == lived(Grip(), grown, 3, FLIPPED, "steps")


def test_memory_is_bounded_over_many_trials_and_in_a_long_one(hand):
    _, old = lived(Grip(), hand.replace({"learner.memory": 100}), 45)
    assert [len(each) for each in old.remembered()] == [200, 40]
    assert len(old.schemas) == len(hand.schemas)
    born = gripper().replace({"learner.memory": 100})
    result = simulate(Grip(duration=1500), born, {"target_x": 1e4}, keep_brains=True)
    steps = result.brains[0]["mind"][0].experience()
    assert len(steps) <= 400
    assert np.nanmax(np.abs(steps.then - steps.now)[:, 0]) < 1.5  # the gap in the middle is no step


@pytest.mark.parametrize("schemas", [[Percept(name="x", sensor=0)], [Motor(name="u", motor=0)]])
def test_an_agent_with_no_motor_or_no_percept_can_live(schemas):
    scores, agent = lived(Grip(duration=30), SchemaAgent(schemas=schemas), 7)
    assert sum(scores) == 0 and agent.memory.trials == 7 and not agent.relations
