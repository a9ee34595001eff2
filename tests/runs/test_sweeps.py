import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import enactlab as el
from enactlab.analysis.stats import difference, hedges_g, mean_of, share_of
from enactlab.runs.sweeps import parse_vary


def test_a_sweep_is_its_runs_in_one_table_and_resumes(tmp_path, small):
    vary = {"world.max_offset": np.array([5, 50]), "brain.taus": [[1, 2], [1, 9]]}
    done = el.sweep("discrimination", tmp_path / "a", vary, seeds=2, overrides=small, progress=False)
    table = pd.read_csv(tmp_path / "a" / "results.csv")
    assert table[["world.max_offset", "brain.taus", "seed"]].iloc[-1].tolist() == [50, "[1, 9]", 2]
    alone = el.run("discrimination", tmp_path / "b", seed=2, overrides=small | {"brain.taus": [1, 9]}, report=False)
    assert (len(table), table.held_out.iloc[-1]) == (8, pytest.approx(alone.best.metrics["held_out"], rel=1e-14))
    means = done.summary().query("metric == 'held_out'")
    np.testing.assert_allclose(means["mean"], table.groupby("condition").held_out.mean())
    shutil.rmtree(tmp_path / "a" / "condition-2")
    pd.testing.assert_frame_equal(el.resume(tmp_path / "a", progress=False).table(), table)


def test_values_are_read_as_typed():
    assert parse_vary(["a=1,2.5", "b=beer, cmaes", "c=[1,2],[3,4]"]) == {
        "a": [1, 2.5],
        "b": ["beer", "cmaes"],
        "c": [[1, 2], [3, 4]],
    }


def test_intervals_agree_with_scipy():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 1, 12), rng.normal(0, 3, 7)
    assert mean_of(a)[1:3] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    assert difference(a, b)[1:3] == pytest.approx(stats.ttest_ind(a, b, equal_var=False).confidence_interval())
    assert share_of([1] * 3 + [0] * 9)[1:3] == pytest.approx(stats.binomtest(3, 12).proportion_ci(method="wilson"))
    cohen = stats.ttest_ind(a, b).statistic * np.sqrt(1 / 12 + 1 / 7)
    assert hedges_g(a, b).value == pytest.approx(cohen * (1 - 3 / 67))
