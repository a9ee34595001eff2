import io
from pathlib import Path

import cma
import numpy as np
import pytest
from hypothesis import given, strategies as st

import enactlab as el
from enactlab.formats.atomic import to_npz
from enactlab.search.circuit import Circuit
from enactlab.search.cmaes import CMAES
from enactlab.search.microbial import reflect
from enactlab.search.objective import Objective, rank_weighted_mean
from enactlab.search.options import Search
from enactlab.search.pruning import prune
from enactlab.studies.base import Context

AGENTS = Path(__file__).parents[1] / "agents"
SMALL = {
    "search.generations": 12,
    "search.validate_every": 3,
    "search.validation_trials": 64,
    "search.test_trials": 64,
    "search.population": 8,
}


def test_cmaes_solves_a_rotated_ellipsoid_as_fast_as_hansen_s_own():
    rng = np.random.default_rng(0)
    shape = np.linalg.qr(rng.normal(size=(10, 10)))[0] * np.logspace(0, 3, 10)

    def cost(genomes):
        return (((genomes - 0.2) @ shape) ** 2).sum(axis=1)

    ours = CMAES(np.zeros(10), 0.2, 16)
    while cost(ours.best()[None]) > 1e-9 and ours.generation < 2000:
        ours.tell(-cost(ours.ask(rng)), rng)
    theirs = cma.CMAEvolutionStrategy(np.zeros(10), 0.2, {"popsize": 16, "seed": 1, "verbose": -9, "CMA_active": False})
    while cost(np.sin(np.pi / 2 * theirs.mean)[None]) > 1e-9:
        asked = theirs.ask()
        theirs.tell(asked, cost(np.sin(np.pi / 2 * np.array(asked))).tolist())
    assert ours.generation < 1.25 * theirs.countiter


@pytest.mark.parametrize(("method", "variance"), [("cmaes", 1), ("beer", 0.02), ("microbial", 0.0005)])
def test_each_method_climbs_and_resumes_bit_for_bit_without_pickle(method, variance):
    search = Search(method=method, population=40, demes=4, mutation_variance=variance)

    def climb(optimiser, rounds):
        for k in rounds:
            rng = np.random.default_rng(k)
            genomes = optimiser.ask(rng)
            assert np.abs(genomes).max() <= 1
            optimiser.tell(-((genomes - 0.6) ** 2).sum(axis=1), rng)
        return optimiser

    half = climb(search.optimiser(np.random.default_rng(0), 5, None), range(100))
    other = search.optimiser(np.random.default_rng(1), 5, None)
    other.restore(dict(np.load(io.BytesIO(to_npz(half.state())), allow_pickle=False)))
    best = climb(half, range(100, 300)).best()
    assert np.array_equal(best, climb(other, range(100, 300)).best())
    assert np.abs(best - 0.6).max() < 0.1


def test_reflection_and_rank_weights():
    np.testing.assert_allclose(reflect(np.array([0.3, 1.2, -1.5, 3.5])), [0.3, 0.8, -0.5, -0.5])
    assert rank_weighted_mean(np.array([1.0, 0.0, 0.6])) == pytest.approx((0.6 / 2 + 1 / 3) / (11 / 6))


def test_beer_s_circuit_has_47_genes_and_holds_his_agent(shared):
    encoding, agent = Circuit().encoding(7, 2), el.load_agent(shared / "falling" / "categorize.ns")
    assert encoding.size == 47
    np.testing.assert_allclose(encoding.brain(encoding.encode(agent)).weights, agent.weights, atol=1e-9)


@given(st.integers(2, 6), st.sampled_from(["layered", "full"]), st.booleans(), st.booleans(), st.integers(0, 99))
def test_symmetric_circuits_mirror_their_input_and_genomes_round_trip(neurons, topology, sensor_neurons, alike, seed):
    rng = np.random.default_rng(seed)
    design = Circuit(
        topology=topology, neurons=neurons, sensor_neurons=sensor_neurons, alike_sensors=alike, exponential_taus=True
    )
    encoding = design.encoding(4, 2)
    brain = encoding.brain(genome := rng.uniform(-1, 1, encoding.size))
    np.testing.assert_allclose(encoding.encode(brain), genome, atol=1e-9)
    reading, y = rng.uniform(0, 10, 4), np.zeros((2, brain.size))
    for _ in range(10):
        y += 0.3 * brain.flow(y, [reading, reading[::-1]])
    motors = brain.outputs(y)[:, brain.motor_neurons]
    np.testing.assert_allclose(motors[0], motors[1, ::-1], atol=1e-9)


def test_a_start_that_no_genome_gives_is_refused():
    with pytest.raises(el.EnactlabError, match="doesn't fit the search"):
        el.load_study("discrimination", {"start": AGENTS / "standard.json", "brain.weights": [-1, 1]}).check()


def test_a_search_never_ends_below_its_start_and_keeps_the_best_few():
    study = el.load_study(
        "discrimination", SMALL | {"start": AGENTS / "standard.json", "search.start_sigma": 1, "search.keep": 3}
    )
    run = study.run_seed(Context(1))
    assert run.metrics["held_out"] > 0.95
    assert list(run.others) == ["agent-1", "agent-2"]


def test_a_score_that_needs_the_coarse_step_is_marked_down_and_doubted():
    def exploit(result):
        return np.full(len(result), 0.9 if result.world.dt > 0.05 else 0.2)

    run = el.load_study("discrimination", SMALL | {"score": exploit}).run_seed(Context(1))
    assert run.metrics["validation"] < 0.25
    assert not run.metrics["step_check_passed"]
    assert "FAILED" in run.doubts[0]


def test_a_score_that_needs_float32_s_rounding_does_not_reach_the_target():
    def exploit(result):
        return np.full(len(result), 0.9 if result.way == "lanes" else 0.2)

    run = el.load_study("discrimination", SMALL | {"score": exploit, "search.target": 0.8}).run_seed(Context(1))
    assert (run.metrics["validation"], run.metrics["generations"]) == (pytest.approx(0.2), 12)


def test_stages_and_restarts_follow_the_validation_score():
    stages = [{"world": {"max_offset": 10}, "until": 0.1}, {"world": {"max_offset": 20}, "until": 2}]
    study = el.load_study(
        "discrimination",
        SMALL | {"search.stages": stages, "search.patience": 3, "search.progress": 0.99, "search.generations": 15},
    )
    history = study.run_seed(Context(1)).data["history"]
    assert history[:, 1:3].tolist() == [[0, 0], [0, 1], [0, 1], [1, 0], [1, 1]]


def test_pruning_drops_a_neuron_that_is_only_a_bias():
    good = el.load_agent(AGENTS / "crossing.json")
    weights = np.pad(good.weights, (0, 1), constant_values=0.01)
    push = -0.5 * np.sign(good.biases)
    weights[3, :3] = -push  # neuron 3 is always on, and the biases make up for it
    padded = el.CTRNN(
        taus=[*good.taus, 5], biases=[*(good.biases + push), 8], gains=[1] * 4, weights=weights,
        input_weights=[[*good.input_weights[0], 0.01]], motor_neurons=good.motor_neurons,
    )  # fmt: skip
    study = el.load_study("crossing", {"brain.neurons": 4})
    world, encoding = study.world, study.encoding()
    said = []
    smaller, agent = prune(Objective(world, encoding), encoding.encode(padded), 64, 0.02, said.append)
    assert len(set(said)) > 1  # it reports progress, which is where Ctrl-C takes effect
    assert agent.size <= 3
    assert smaller.size < encoding.size - 9
    assert el.simulate(world, agent, 512, seed=9)["score"].mean() > 0.8


def test_rivals_each_get_their_own_score():
    study = el.load_study("crossing-shadow", {"world.duration": 100})
    encoding, world = study.encoding(), study.world
    genomes = np.random.default_rng(0).uniform(-1, 1, (2, encoding.size))
    trials = world.draw(np.random.default_rng(1), 64)
    a, b = map(encoding.brain, genomes)
    expected = [el.simulate(world, [a, b], trials)["score_up"], el.simulate(world, [b, a], trials)["score_down"]]
    np.testing.assert_allclose(Objective(world, encoding).duels(genomes, trials, 64)[0], np.hstack(expected))


@pytest.mark.parametrize("count", [5, 64, 75])  # less than a batch, whole batches, and some of each
def test_each_genome_of_a_population_scores_as_it_does_alone(count):
    study, rng = el.load_study("discrimination"), np.random.default_rng(0)
    encoding, trials = study.encoding(), study.world.draw(rng, count)
    genomes = rng.uniform(-0.3, 0.3, (3, encoding.size))
    alone = [el.simulate(study.world, encoding.brain(genome), trials)["score"] for genome in genomes]
    assert np.array_equal(Objective(study.world, encoding).table(genomes, trials, count), alone)


def test_a_custom_score_is_refused_where_training_would_ignore_it():
    with pytest.raises(el.EnactlabError, match="each needs its own"):
        el.load_study("crossing-shadow", {"score": lambda result: result["score"]}).check()
