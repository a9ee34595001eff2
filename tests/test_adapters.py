from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import enactlab as el
from enactlab.adapters.gymnasium import WorldEnv
from enactlab.adapters.pettingzoo import WorldParallelEnv
from enactlab.studies.base import Context
from enactlab.studies.catalogue import STUDIES
from enactlab.worlds.gym import Gym

AGENT = el.load_agent(Path(__file__).parent / "agents" / "standard.json")


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("name", sorted(STUDIES.keys() - {"custom"}))
def test_every_world_passes_its_library_s_own_test(name):
    if el.load_study(name).world.bodies == 1:
        check_env(gymnasium.make(f"enactlab/{name}-v0").unwrapped)
    else:
        parallel_seed_test(lambda: WorldParallelEnv(name), num_cycles=20)
        parallel_api_test(WorldParallelEnv(name), num_cycles=50)


def test_a_parallel_episode_ends_for_all_bodies_with_their_own_scores():
    env = WorldParallelEnv("crossing-shadow", {"world.duration": 1})
    parallel_api_test(env)
    env.reset(options={"trial": {"start_up": 148, "start_down": 100}})
    while env.agents:
        rewards = env.step(dict.fromkeys(env.agents, np.zeros(2)))[1]
    assert rewards == pytest.approx({"body_0": 1, "body_1": 0.68})


def test_an_episode_is_the_engine_s_trial():
    changes, trial = {"world.sensor_delay": 1.0}, {"shape": "circle", "offset": 31.0}
    expected = el.simulate(el.load_study("discrimination", changes).world, AGENT, trial, record=True, way="python")
    record, env = (expected.record.isel(trial=0, body=0, time=slice(1, None)), WorldEnv("discrimination", changes))
    seen = env.reset(options={"trial": trial})[0]
    for sensors, motors in zip(record.sensors.to_numpy(), record.motors.to_numpy(), strict=True):
        np.testing.assert_allclose(seen, sensors, atol=1e-5)
        seen, reward, ended, *_ = env.step(motors)
    assert (ended, reward) == (True, expected["score"][0])


class PushLeft(el.Brain):
    @staticmethod
    def output(s, motors):
        motors[0] = 1.0


def test_an_environment_as_a_world_gives_its_own_return():
    env, total, ended = gymnasium.make("CartPole-v1"), 0, False
    env.reset(seed=5)
    while not ended:
        _, reward, ended, *_ = env.step(0)
        total += reward
    assert el.simulate(Gym(), PushLeft(), {"episode": 5})["score"] == total


def test_evolution_learns_to_balance_a_pole():
    changes = {"world.duration": 30, "search.generations": 15, "search.validate_every": 5, "search.test_trials": 10}
    assert el.load_study("gymnasium", changes).run_seed(Context(1)).metrics["held_out"] > 25  # at random, about 10


def test_the_batch_function_ranks_a_champion_first():
    function = el.batch_function("discrimination")
    champion = el.load_study("discrimination").encoding().encode(AGENT)
    scores = function(np.vstack([champion, np.random.default_rng(0).uniform(-1, 1, (3, function.size))]))
    assert scores[0] > 0.95 > 0.7 > scores[1:].max()
    np.testing.assert_allclose(function.agent(champion).weights, AGENT.weights, atol=1e-9)
