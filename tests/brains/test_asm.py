import numpy as np
import pytest
from hypothesis import given, strategies as st

from enactlab.brains.asm import ASMNetwork, Exit, Memory, Nodes, Unit
from enactlab.brains.asm.memory import packed
from enactlab.brains.packed import Packed
from enactlab.engine import Simulator, World, simulate
from enactlab.errors import EnactlabError
from enactlab.formats.agents import load_agent, save_agent
from enactlab.studies.habits import STANDARD
from enactlab.worlds.returning import Descent, Returning

NETWORK = STANDARD.brain


def grow(descents, seed=0, robot=NETWORK, **changes):
    robot = robot.replace(changes)
    life = simulate(Returning(descents=descents), robot, seed=seed, keep_brains=True, jobs=1)
    return robot.developed(life.brains[0]), life


@pytest.fixture(scope="module")
def robot():
    return grow(40)[0]


def parent_by_the_paper(nodes, position, step, radius, omega):
    """Section 2.4's six steps, as written, over a plain sort of all the nodes."""
    p, v = (
        sum(np.abs(stored[:, k] - now[k]) for k in range(len(now)))
        for stored, now in ((nodes.position, position), (nodes.step, step))
    )
    order = [n for n in np.argsort(p * v ** np.float32(omega), kind="stable") if p[n] <= np.float32(radius)]
    if not order or nodes.reinforced[order[0]]:
        return order[0] if order else -1, False
    classes = {nodes.family[order[0]]}
    for n in order[1:]:
        if nodes.reinforced[n] and nodes.family[n] not in classes and nodes.exit[n] != nodes.exit[order[0]]:
            return n, True
        classes.add(nodes.family[n])
    return -1, True


@pytest.mark.parametrize("changes", [{}, {"omega": 2.0, "radius": 0.9}, {"index": False}, {"printed_sign": True}])
def test_parents_and_changes_follow_the_paper(robot, changes):
    robot = robot.frozen().replace(changes)
    names = ["brain.point", "brain.unit", "brain.parent", "brain.change"]
    record = simulate(Descent(), robot, 8, record=names, times=np.arange(0.01, 8, 0.1), jobs=1).record
    nodes, filtered, followed = robot.memory.nodes(), 0, 0
    for points, units, parents, moves in zip(*(record[name].to_numpy()[:, :, 0] for name in names), strict=True):
        for k in np.flatnonzero(units >= 0)[1:]:
            own, (position, step) = nodes[int(units[k])], np.float32([points[k], points[k] - points[k - 1]])
            parent, hard = parent_by_the_paper(own, position, step, robot.radius, robot.omega)
            assert parents[k] == parent
            if parent >= 0:
                pull = (own.position[parent, 0] - points[k, 0]) / 2
                assert moves[k, 0] == pytest.approx(own.change[parent, 0] + (-pull if robot.printed_sign else pull))
            filtered, followed = filtered + (hard and parent >= 0), followed + (parent >= 0)
    assert filtered > 5 and followed > 200


@given(st.integers(0, 999), st.sampled_from([1, 63, 64, 200, 1700]), st.sampled_from([0.0, 0.5, 1.0, 1.0]))
def test_the_index_gives_the_life_that_a_scan_gives(seed, capacity, omega):
    indexed, scanned = (grow(12, seed, capacity=capacity, omega=omega, index=on)[0] for on in (True, False))
    assert indexed.memory == scanned.memory
    assert max(indexed.memory.counts) <= capacity


def test_a_full_unit_keeps_its_newest_nodes():
    # With a radius that nothing is within, the memory can't change the life.
    small, large = (grow(10, capacity=n, radius=1e-30, sigma=0.01)[0].nodes()["ASM1"] for n in (50, 10_000))
    assert len(large.position) > 50
    np.testing.assert_array_equal(small.position, large.position[-50:])


def test_saving_loses_nothing_and_the_robot_develops_further(robot, tmp_path):
    save_agent(robot, tmp_path / "robot.json")
    loaded = load_agent(tmp_path / "robot.json")
    assert loaded == robot
    indexed, scanned = (grow(5, robot=loaded, index=on)[0] for on in (True, False))
    assert indexed.memory == scanned.memory
    before, after = robot.nodes()["ASM1"], indexed.nodes()["ASM1"]
    assert len(after.step) > len(before.step)
    np.testing.assert_array_equal(after.step[: len(before.step)], before.step)


def test_frozen_trials_do_not_affect_each_other(robot):
    rig = Simulator(Descent(), robot.frozen(), jobs=1)
    together = rig.run(12)
    alone = rig.run({name: values[-1:] for name, values in (together.trials | {"seed": together.seeds}).items()})
    assert alone["separation"][0] == together["separation"][-1]


class Script(World):
    """Two motors, and a sensor that follows a list, one item a time unit."""

    readings: tuple[float, ...]
    sensors: int = 1
    motors: int = 2

    @staticmethod
    def sense(s, sensors):
        sensors[0] = s.readings[int(s.t)]


def scripted(readings, **changes):
    def unit(name, to, level):
        return Unit(name=name, exits=(Exit(to=to, low=(0, 0, level - 0.05), high=(1, 1, level + 0.05)),))

    units = (unit("a", "b", 0.2), unit("b", "c", 0.4), unit("c", "a", 0.6))
    network = ASMNetwork(units=units, interval=1, grace=3, hard_limit=5, capacity=20, **changes)
    world = Script(readings=readings, dt=1, duration=len(readings))
    life = simulate(world, network, way="python", keep_brains=True, record=["brain.unit"])
    nodes = network.developed(life.brains[0]).nodes()
    return life.record["brain.unit"].to_numpy().ravel()[1:].tolist(), {
        k: v.reinforced.tolist() for k, v in nodes.items()
    }


def test_an_activation_is_reinforced_only_when_the_next_one_succeeds():
    assert scripted([0, 0, 0.2, 0, 0.4, 0]) == ([0, 0, 1, 1, 2, 2], {"a": [True, True], "b": [], "c": []})


def test_a_foreign_exit_counts_after_the_grace_period_and_inhibits_both_activations():
    readings = [0, 0.2, 0.6, 0.6, 0.6, 0]
    assert scripted(readings) == ([0, 1, 1, 1, 0, 0], {"a": [False], "b": [False] * 3, "c": []})
    assert scripted(readings, inhibition=False)[1] == {"a": [True], "b": [True] * 3, "c": []}


def test_past_the_hard_limit_nothing_is_stored_until_an_exit_holds():
    units, nodes = scripted([0] * 8 + [0.4, 0.6, 0.2])
    assert units == [0] * 5 + [-1] * 3 + [2, 0, 1]
    assert nodes == {"a": [False] * 5, "b": [], "c": [True]}


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ({"to": "rests"}, r"exit 0 of reach \(to rests\) leads to a unit that doesn't exist. Did you mean 'rest'"),
        ({"low": [0.7] * 8, "high": [0.2] * 8}, r"exit 0 of reach \(to rest\) is empty: on axis 0"),
        ({"low": [2] * 8, "high": [3] * 8}, "exit 0 of reach .* is empty"),
        ({"low": [0] * 7}, "exit 0 of reach .* has 7 low bounds and 8 high"),
        ({"low": [], "high": []}, "exit 0 of reach .* has 0 low bounds"),
        ({"low": [0] * 3, "high": [1] * 3}, "exit 0 of reach .* has 3 axes, but this body needs 8"),
    ],
)
def test_a_bad_link_is_named(region, message):
    units = [{"name": "reach", "exits": [{"to": "rest", "low": [0] * 8, "high": [1] * 8} | region]}, {"name": "rest"}]
    with pytest.raises(EnactlabError, match=message):
        STANDARD.replace({"brain.units": units}).check()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"brain.capacity": 10**9}, "at most"),
        ({"world.dt": 0.03}, "multiple of"),
        ({"world.rays": 4}, "odd"),
        ({"world.far_height": 1e308}, "must last from"),
        ({"brain.sensor_range": (0, 1e-320)}, "must differ"),
        (
            {"brain.units": [{"name": str(k)} for k in range(1000)], "brain.capacity": 9, "brain.hard_limit": 9e4},
            "too many",
        ),
    ],
)
def test_impossible_settings_are_refused(changes, message):
    with pytest.raises(EnactlabError, match=message):
        STANDARD.replace(changes).check()


def test_nodes_that_do_not_fit_are_refused(robot):
    nodes = robot.memory.nodes()
    assert robot.with_nodes(nodes) == robot
    for wrong, message in (([], "5 units"), ([nodes[0]._replace(step=nodes[0].step[1:]), *nodes[1:]], "of ASM1")):
        with pytest.raises(EnactlabError, match=message):
            robot.with_nodes(wrong)


def test_a_damaged_memory_is_refused():
    nodes = Nodes(np.ones((3, 2)), np.ones((3, 2)), np.ones((3, 1)), *np.zeros((3, 3)))
    good = Memory(**packed([nodes]), unit=0, age=0, motor=(0.5,), last_point=(0, 0)).model_dump(mode="json")
    values = good["values"]
    for change, message in (
        ({"values": values | {"data": values["data"][:-8]}}, "cut short|damaged"),
        ({"values": values | {"data": "?"}}, "damaged"),
        ({"values": values | {"shape": [10**9, 5]}}, "limit"),
        ({"values": Packed.of(np.full((3, 5), np.nan), "<f4").model_dump()}, "not finite"),
        ({"counts": [4]}, "should have the shape"),
        ({"unit": 1}, "only 1"),
    ):
        with pytest.raises(EnactlabError, match=message):
            Memory.parse(good | change)
