import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pyinform import transfer_entropy
from scipy.signal import lfilter
from statsmodels.stats.multitest import multipletests
from statsmodels.tsa.stattools import adfuller, grangercausalitytests

from enactlab.analysis.causality import causality
from enactlab.analysis.causality.granger import f_tests
from enactlab.analysis.significance import holm
from enactlab.errors import EnactlabError
from enactlab.formats.tables import read_table

MEASURES = ["granger", "te-binned", "te-ksg"]


def coupled(n=400, seed=0, weight=0.8):
    """Series 0 drives series 1; series 2 is on its own."""
    x = lfilter([1], [1, -0.5], np.random.default_rng(seed).normal(size=(n, 3)), axis=0)
    x[1:, 1] += weight * x[:-1, 0]
    return x


def reference(x, source, target, lag):
    tests, (alone, joint, _) = grangercausalitytests(x[:, [target, source]], [lag])[lag]
    return np.log(alone.ssr / joint.ssr), tests["ssr_ftest"][1]


@given(st.integers(0, 1000), st.integers(1, 6), st.sampled_from([1e-9, 1.0, 1e9]))
def test_granger_matches_statsmodels_at_any_scale(seed, lag, scale):
    x = coupled(150, seed)
    found = causality((x + 100) * scale, "granger", lag)
    for pair in (0, 1), (1, 0), (2, 1):
        assert (found.values[pair], found.f_test_p_values[pair]) == pytest.approx(reference(x, *pair, lag), abs=1e-8)


def test_tests_match_statsmodels_where_the_lag_is_long_enough():
    x = coupled(2000, weight=0.05)
    found = causality(x, "granger", 3)
    assert found.uncorrected_p_values[0, 1] == pytest.approx(reference(x, 0, 1, 3)[1])
    assert found.dickey_fuller["0"] == pytest.approx(adfuller(x[:, 0], 0, autolag=None, result_object=True).statistic)
    p = np.random.default_rng(0).random(9) ** 3
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_granger_keeps_its_digits_on_very_smooth_series():
    x = lfilter([1], np.poly([0.97] * 4), coupled(3000), axis=0)
    assert causality(x, "granger", 5).values[0, 1] == pytest.approx(reference(x, 0, 1, 5)[0], rel=1e-6)


@pytest.mark.parametrize("scale", [1.0, 3.7])
def test_a_source_with_a_repeating_past_adds_only_what_it_holds(scale):
    target = np.random.default_rng(0).normal(size=300)
    wave = scale * np.sin(0.3 * np.arange(300))  # any two of its samples give the rest
    values = causality(np.column_stack([wave, scale * target, target]), "granger", 5).values

    def rss(*series):
        past = np.column_stack([np.ones(295), *(each[5 - d : 300 - d] for each in series for d in range(1, 6))])
        return np.sum((target[5:] - past @ np.linalg.lstsq(past, target[5:], rcond=1e-10)[0]) ** 2)

    assert values[0, 2] == pytest.approx(np.log(rss(target) / rss(target, wave)), rel=1e-6)
    assert values[1, 2] == 0  # a copy of the target


def test_smoothed_series_fool_the_f_test_and_not_ours():
    sets = lfilter(np.hanning(12), [1], np.random.default_rng(1).normal(size=(60, 300, 2)), axis=1)[:, 20:]
    assert np.mean([reference(x, 0, 1, 1)[1] < 0.05 for x in sets]) > 0.2
    assert np.mean([causality(x).uncorrected_p_values[0, 1] < 0.05 for x in sets]) < 0.1
    assert causality(coupled().cumsum(axis=0)).links == [("0", "1")]


def test_a_random_walk_is_reported_as_not_stationary():
    x = coupled()
    x[:, 2] = x[:, 2].cumsum()
    assert "stationary (Dickey-Fuller, 5%): 2." in causality(x).notes[0]


@given(st.integers(0, 1000), st.integers(2, 6))
def test_binned_transfer_entropy_matches_pyinform(seed, levels):
    x = np.random.default_rng(seed).integers(levels, size=(300, 2))
    x[1::2, 1] = x[:-1:2, 0]
    found = causality(x, "te-binned", surrogates=0).values
    assert found[0, 1] == pytest.approx(transfer_entropy(*x.T, k=1) * np.log(2))
    assert found[1, 0] == pytest.approx(transfer_entropy(*x.T[::-1], k=1) * np.log(2))


@pytest.mark.parametrize("lag", [3, 9])
def test_the_lag_covers_the_source_as_well(lag):
    x = np.random.default_rng(0).integers(2, size=(5000, 2))
    x[3:, 1] = x[:-3, 0]
    assert causality(x, "te-binned", 2, surrogates=0).values[0, 1] < 0.01
    assert causality(x, "te-binned", lag, surrogates=0).values[0, 1] == pytest.approx(np.log(2), abs=0.06)


def test_ksg_is_half_of_granger_for_gaussian_series():
    x = coupled(6000)
    assert causality(x, "te-ksg", surrogates=0).values == pytest.approx(causality(x).values / 2, abs=0.025)


def test_published_values(shared, cli):
    table = read_table(shared / "motion/jidt_2coupledRandomCols-1.txt")
    for how, expected, error in (
        (("te-ksg", 1), (0.3058006, -0.0029744), 1e-7),
        (("granger", 1), (0.71693, 0.01702), 1e-5),
        (("granger", 2), (0.77806, 0.02407), 1e-5),
    ):
        assert causality(table, *how).values[[0, 1], [1, 0]] == pytest.approx(expected, abs=error)
    options = ["--measure", "te-ksg", "--lag", 2, "--rows", "2350:3550", "--surrogates", 0, "--json"]
    values = json.loads(cli("causality", shared / "motion/SFI-heartRate_breathVol_bloodOx.txt", *options))["values"]
    assert (values[1][0], values[0][1]) == pytest.approx((0.047, 0.001), abs=0.005)


@pytest.mark.parametrize("measure", MEASURES)
def test_the_one_true_link_is_found_despite_gaps_and_dead_channels(measure):
    table = pd.DataFrame(coupled(), columns=list("abc")).assign(dead=3.0, label="text", time=range(400))
    table.loc[::17, "a"], table.loc[5, "b"] = np.nan, np.inf
    table["c"] *= np.arange(400) % 23 == 0
    found = causality(table, measure, surrogates=39, jobs=2)
    assert (found.columns, found.links) == (["a", "b", "c", "dead"], [("a", "b")])
    assert not found.values[3].any()
    assert all(word in str(found) for word in ("label, time", "a (24), b (1)", "anything: dead"))


def test_no_history_reaches_across_skipped_frames():
    x = coupled()
    table = pd.DataFrame(x).assign(frame=range(400)).drop(index=range(100, 150))
    x[100:150] = np.nan
    assert causality(table, lag=2).values == pytest.approx(causality(x, lag=2).values)


@pytest.mark.parametrize(("measure", "runs"), [("granger", 150), ("te-binned", 80), ("te-ksg", 30)])
def test_independent_smooth_series_give_few_false_links(measure, runs):
    noise = np.random.default_rng(5).normal(size=(runs, 400, 3))
    series = lfilter([1], [1, -1.6, 0.66], noise, axis=1)[:, 100:]
    assert np.mean([bool(causality(x, measure, surrogates=19, jobs=1).links) for x in series]) < 0.11


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (coupled(12), {"lag": 5}, "at least 25 rows"),
        (coupled(), {"lag": 0}, "from 1 to"),
        (coupled(), {"measure": "grangr"}, "Did you mean"),
        (coupled(), {"columns": [0, 7]}, "no column"),
        (coupled()[:, :1], {}, "two series"),
        (np.ones((50, 2)), {}, "constant"),
        (np.zeros((20, 400)), {}, "too many"),
    ],
)
def test_bad_input_is_refused(table, options, cause):
    with pytest.raises(EnactlabError, match=cause):
        causality(table, **options)


@pytest.mark.parametrize("marks", [("trial", "time"), ("trial",), ("time",)])
def test_no_history_reaches_across_trials(marks):
    x, rows = coupled(), np.arange(400)
    table = pd.DataFrame(x).assign(trial=rows // 50, time=rows % 50 / 10)
    found = causality(table[[*marks, *range(x.shape[1])]], lag=2)
    apart = causality(np.insert(x, rows[50::50], np.nan, axis=0), lag=2)
    assert found.columns == apart.columns
    assert np.array_equal(found.values, apart.values)


def test_a_coarse_clock_is_no_series_but_a_signal_with_a_clocks_name_is():
    x = coupled()
    table = pd.DataFrame({"time": np.arange(400) // 2, "s": x[:, 0] > 0, "t": x[:, 1], "trial": x[:, 1] ** 2})
    assert causality(table).columns == ["s", "t", "trial"]


def test_a_series_that_varies_by_one_bit_is_tested():
    x = coupled()
    x[:, 0] = 1.0
    x[5, 0] = np.nextafter(1, 0)
    assert np.isfinite(causality(x).p_values).all()


def test_f_tests_alone_agree_with_the_full_analysis():
    x = np.column_stack([coupled(), np.ones(400)])
    pairs = ~np.eye(x.shape[1], dtype=bool)
    alone, full = f_tests(x.T, 3, pairs), causality(x, lag=3).f_test_p_values
    assert np.array_equal(np.nan_to_num(alone, nan=1), full)
    assert np.isnan(f_tests(x[:18].T, 3, pairs)).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"measure": "te-ksg", "k": 1000}, "neighbours"),
        ({"measure": "te-binned", "jobs": -1}, "jobs"),
        ({"lag": 2.5}, "lag"),
        ({"targets": [0, "typo"]}, "typo"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(EnactlabError, match=cause):
        causality(coupled(), **options)
