import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.signal import savgol_filter
from scipy.stats import ortho_group

from enactlab.analysis.motion import (
    acceleration_transfer,
    analyse_motion,
    instant_transfer,
    kinematics,
    motor_correlation,
    push,
    velocity_correlation,
)
from enactlab.brains.policies import Babbling, ConstantPush, Static
from enactlab.engine import simulate
from enactlab.errors import EnactlabError
from enactlab.formats.tracking import read_tracks
from enactlab.report.motion import _opening
from enactlab.worlds.arms import POINTS, Arms


def wander(rng, *shape, smooth=25):
    return gaussian_filter1d(rng.normal(size=shape), smooth, axis=0) * np.sqrt(3.5 * smooth)


def animals(seed, count=3, frames=500):
    """Bodies of five points that wander and turn."""
    rng = np.random.default_rng(seed)
    centres, shapes = (60 * wander(rng, frames, count, 1, 2) @ [1, 1j], 6 * rng.normal(size=(count, 5, 2)) @ [1, 1j])
    z = (centres + shapes * np.exp(1j * wander(rng, frames, count, 1))).reshape(frames, -1)
    return np.stack([z.real, z.imag], axis=-1) + 0.3 * rng.normal(size=(*z.shape, 2))


def collision(frames=120):
    """Point 0 comes up to point 1 along x and stops; point 1 coasts away."""
    t = np.arange(frames) - 50.0
    x = np.column_stack([0.1 * t.clip(max=0), 1 + 2 * (1 - np.exp(-t.clip(0) / 15))])
    return np.stack([x, np.zeros_like(x)], axis=-1)


@pytest.fixture(scope="module")
def babbling():
    return simulate(Arms(), Babbling(), 30, record=True, seed=7).record


def test_derivatives_are_exact_for_a_parabola_with_uneven_times_and_gaps():
    t = np.cumsum(np.random.default_rng(0).uniform(0.5, 1.5, 60))
    position = np.stack([3 * t**2, -t, 0 * t], axis=-1)[:, None].copy()
    position[[10, 30, 31], 0, 1] = np.nan
    for smoothing in 0, 2:
        scene = kinematics(position, t, smoothing=smoothing)
        known = ~np.isnan(scene.velocity[:, 0, 0])
        assert known.sum() > 50
        assert not known[[10, 30, 31]].any()
        assert scene.velocity[known, 0, 0] == pytest.approx(6 * t[known])
        assert scene.acceleration[known, 0, 0] == pytest.approx(6, rel=1e-5)


def test_smoothing_adapts_to_noise_and_ignores_a_tracker_slip():
    t = np.arange(600) / 30
    clean = np.stack([np.sin(t), np.cos(t)], axis=-1)[:, None]
    noisy = clean + 0.02 * np.random.default_rng(0).normal(size=clean.shape)
    good = np.std(savgol_filter(noisy[:, 0, 0], 21, 2, deriv=1, delta=1 / 30) - np.cos(t))
    noisy[200] += 5
    noisy[400:] += 5
    error = kinematics(noisy, t).velocity[:, 0, 0] - np.cos(t)
    assert np.sqrt(np.nanmean(error**2)) < 2 * good
    assert kinematics(clean, t).smoothing < 1


def test_correlations_match_pandas_with_gaps(babbling):
    import pandas as pd

    scene = kinematics(babbling, smoothing=0)
    where = babbling.touching.values[..., 0] > 0
    frame = pd.DataFrame(np.c_[scene.velocity[..., 0], scene.per_frame(babbling.commands, "")])
    assert velocity_correlation(scene, axis=0) == pytest.approx(frame.corr().values[:7, :7])
    assert motor_correlation(scene, babbling.commands, where=where) == pytest.approx(
        frame[where.ravel()].corr().values[7:, :7]
    )


def test_the_versions_of_acceleration_transfer():
    source, target = [-0.2, 0.5, 0.0, np.nan], [0.8, 0.6, 0.9, 1.0]
    expected = [[1, 0.1, 0.9, 0], [0.2, 0.1, 0, 0], [0.16, 0.03, 0, 0], [1, 0, 0, 0], [0.032, 0, 0, 0]]
    assert np.array([instant_transfer(source, target, v) for v in range(5)]) == pytest.approx(np.array(expected))


def test_a_mirror_reverses_acceleration_transfer_and_not_push():
    scene = collision()
    forward = acceleration_transfer(scene)
    assert forward[0, 1] > 0.1
    assert acceleration_transfer(scene * [-1, 1]) == pytest.approx(forward.T)
    assert acceleration_transfer(scene, within=1.5, haptics=np.ones((120, 2))) == pytest.approx(forward, rel=0.01)
    assert not acceleration_transfer(scene, within=0.5).any()
    assert not acceleration_transfer(scene, haptics=np.zeros((120, 2))).any()
    assert push(scene * [-1, 1]) == pytest.approx(push(scene))


def test_push_is_its_formula():
    scene = kinematics(animals(0, frames=60))
    offset = scene.smooth[:, None] - scene.smooth[:, :, None]
    d = np.linalg.norm(offset, axis=-1) + 1e-300
    receives = np.einsum("tijd,tjd->tij", offset, scene.acceleration).clip(0) / d
    approaches = np.einsum("tijd,tid->tij", offset, scene.velocity - scene.acceleration / 2).clip(0) / d
    speeds_up = (scene.velocity * scene.acceleration).sum(axis=-1)[:, None] > 0
    expected = np.nansum(receives * approaches * speeds_up * np.exp(-((d / 20) ** 2)), axis=0)
    assert push(scene, reach=20) == pytest.approx(expected, abs=1e-8)


def test_the_arms_scene_is_understood(babbling):
    found = analyse_motion(babbling, names=POINTS, motors=babbling.commands[..., 3:])
    assert found.order == [list(POINTS[2::-1]), list(POINTS[5:2:-1]), ["ball"]]
    assert (found.own, found.mirrors, found.passive, found.sinks) == (1, [(0, 1)], ["ball"], ["ball"])
    assert analyse_motion(babbling, motors=np.random.default_rng(0).normal(size=(30, 251, 3))).own is None


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("order", [1, -1])
def test_the_ball_is_the_only_sink_whoever_pushes_it_whichever_way(side, order):
    record = simulate(Arms(), [ConstantPush(), Static()][::order], {"side": [side]}, record=["x", "y"]).record
    found = analyse_motion(record, names=POINTS)
    assert found.sinks == found.passive == ["ball"]


def conclusions(found, rename=lambda name: name):
    bodies = [tuple(map(rename, body)) for body in found.order]
    return (
        {frozenset(body) if found.order[k][0] in found.still else body for k, body in enumerate(bodies)},
        [rename(name) for name in found.passive],
        {(rename(a), rename(b)) for a, b, _ in found.graph},
        {frozenset((bodies[a], bodies[b])) for a, b in found.mirrors},
    )


def assert_invariant(position, times, seed, scale):
    rng = np.random.default_rng(seed)
    points, dims = position.shape[-2:]
    order, turn = rng.permutation(points), ortho_group.rvs(dims, random_state=rng)  # half are mirrors
    changed = (position[..., order, :] @ turn + rng.normal(size=dims)) * scale
    after = analyse_motion(changed, times * rng.uniform(0.1, 10))
    assert conclusions(after, lambda name: str(order[int(name)])) == conclusions(analyse_motion(position, times))


@given(seed=st.integers(0, 10**6), scale=st.sampled_from([1e-6, 1.0, 3e5]), kind=st.integers(0, 2))
def test_conclusions_survive_mirroring_turning_rescaling_and_renaming(babbling, seed, scale, kind):
    position = [np.stack([babbling.x, babbling.y], axis=-1)[:10], animals(seed), collision()][kind]
    assert_invariant(position, np.arange(position.shape[-3]), seed, scale)


@pytest.mark.parametrize("name", ["lastrow_liv_che.csv", "tennis_serve_2players.c3d", "sleap_mouse.analysis.h5"])
def test_so_do_those_about_real_recordings(shared, name):
    tracks = read_tracks(shared / "motion" / name)
    assert_invariant(tracks.values, tracks.time.values, 3, 40.0)


@pytest.mark.parametrize("seed", range(4))
def test_wandering_animals_are_bodies_and_none_is_passive(seed):
    position = animals(seed)
    position[np.random.default_rng(seed).random(position.shape[:2]) < 0.25] = np.nan
    found = analyse_motion(position)
    assert found.bodies == np.arange(15).astype(str).reshape(3, 5).tolist()
    assert "Nothing is passive." in str(found)


def test_a_follower_does_not_make_its_leader_passive():
    path = 10 * wander(np.random.default_rng(0), 1000, 1, 2)
    found = analyse_motion(np.concatenate([path[25:], path[:-25]], axis=1))
    assert (len(found.bodies), found.passive) == (2, [])


def test_a_pivot_joins_its_pendulum_and_a_landmark_does_not():
    angle = np.sin(np.arange(300) / 10)
    position = np.zeros((300, 4, 2))
    position[:, 0], position[:, 2], position[:, 3] = np.c_[np.sin(angle), -np.cos(angle)], (3, 1), np.nan
    found = analyse_motion(position, names=["bob", "pivot", "landmark", "lost"])
    assert (found.order, found.still) == ([["pivot", "bob"], ["landmark"]], ["landmark"])
    assert "Seen too seldom to be placed in a body: lost." in found.notes


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((50, 3)),), "shaped"),
        ((np.zeros((4, 3, 2)),), "at least 8 frames"),
        ((np.zeros((9, 2, 2)), np.zeros(9)), "increase"),
        ((np.zeros((9, 2, 2)), None, ["a", "a"]), "different names"),
        ((np.full((9, 2, 2), np.nan),), "No point is seen"),
    ],
)
def test_bad_tracks_are_refused(arguments, cause):
    with pytest.raises(EnactlabError, match=cause):
        analyse_motion(*arguments)


def test_an_axis_that_the_tracks_lack_and_tracks_that_are_no_array_are_refused():
    position = np.random.default_rng(0).normal(size=(30, 3, 2))
    assert np.array_equal(velocity_correlation(position, axis=-1), velocity_correlation(position, axis=1))
    for measure in velocity_correlation, acceleration_transfer:
        with pytest.raises(EnactlabError, match="axes 0 to 1"):
            measure(position, axis=2)
    with pytest.raises(EnactlabError, match="array of numbers"):
        analyse_motion([[1, 2], [3]])


def test_drawn_tracks_do_not_join_one_trial_to_the_next():
    trials = np.random.default_rng(0).normal(size=(3, 20, 2, 2)).cumsum(axis=1)
    drawn = _opening(analyse_motion(trials))
    assert np.flatnonzero(np.isnan(drawn[:, 0, 0])).tolist() == [20, 41]


def test_drawn_tracks_start_when_something_is_seen():
    position = np.random.default_rng(0).normal(size=(60, 2, 2)).cumsum(axis=0)
    position[:25] = np.nan
    assert np.array_equal(_opening(analyse_motion(position)), position[25:])
