import numpy as np
import pytest
import xarray as xr
from hypothesis import given, strategies as st
from scipy.spatial.distance import cdist

from enactlab.analysis import estimators as e
from enactlab.analysis.information import information_over_time
from enactlab.analysis.neighbours import Tree
from enactlab.errors import EnactlabError


@given(st.integers(6, 400), st.integers(1, 5), st.integers(1, 5), st.booleans())
def test_the_tree_agrees_with_brute_force(n, dims, k, ties):
    points = np.random.default_rng(n).normal(size=(n, dims)).round(1 if ties else 12)
    distances = cdist(points, points, "chebyshev") + np.diag(np.full(n, np.inf))
    tree = Tree(points.T)
    radii = tree.kth_distance(k)
    assert np.array_equal(radii, np.sort(distances)[:, k - 1])
    assert np.array_equal(tree.count_within(3 * radii), (distances < 3 * radii[:, None]).sum(axis=1))


def test_ksg_matches_the_gaussian_closed_form():
    z, a, b = np.random.default_rng(1).normal(size=(3, 8000))
    x, y = z + a, z + b  # correlation 1/2, and independent given z
    assert e.ksg_information(x, 1000 * y) == pytest.approx(-0.5 * np.log(0.75), abs=0.02)
    assert e.ksg_information(x, y, z) == pytest.approx(0, abs=0.02)
    assert e.ksg_information(np.zeros(8000), y) == pytest.approx(0, abs=0.02)


def test_information_about_labels_runs_from_nothing_to_their_entropy():
    rng = np.random.default_rng(2)
    labels, noise = rng.choice(["circle", "line"], 3000), rng.normal(size=3000)
    assert e.label_information(noise, labels) == pytest.approx(0, abs=0.02)
    assert e.label_information(noise + 20 * (labels == "line"), labels) == pytest.approx(np.log(2), abs=0.01)


def test_exclusive_or_is_seen_only_given_the_other_input():
    a, b = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    assert e.binned_information(a, a ^ b) == pytest.approx(0)
    assert e.binned_information(a, a ^ b, b) == pytest.approx(np.log(2))


def test_bins_suit_fractions_negatives_and_mostly_zero_channels():
    values = np.random.default_rng(3).random(1000)
    assert np.bincount(e.discretise(values, 4)).tolist() == [250] * 4
    assert np.array_equal(e.discretise(values - 5, 4), e.discretise(values, 4))
    sparse = np.where(np.arange(1000) < 40, values - 0.5, 0)
    assert np.array_equal(e.discretise(sparse, 4), np.sign(sparse) + 1)


def test_gaps_are_refused():
    with pytest.raises(EnactlabError, match="NaN"):
        e.ksg_information([1, 2, np.nan, 4, 5, 6], range(6))


def test_misshapen_input_is_refused():
    x = np.random.default_rng(0).normal(size=(50, 3))
    record = xr.Dataset({"v": (("trial", "time", "body"), x[..., None])}, {"offset": ("trial", x[:, 0])})
    for call in (
        lambda: e.entropy([]),
        lambda: e.discretise(x, 4),
        lambda: e.ksg_information(x[:, 0], x[:, 1], k=2.5),
        lambda: information_over_time(record, "offset", body=1),
        lambda: information_over_time(record, "offset", bins=10**5),
    ):
        with pytest.raises(EnactlabError):
            call()
