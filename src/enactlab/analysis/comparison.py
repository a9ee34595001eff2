"""Comparing conditions across seeds."""

from collections.abc import Sequence

import pandas as pd

from enactlab.analysis.stats import Estimate, difference, hedges_g, mean_of


def _columns(name: str, estimate: Estimate) -> dict[str, float]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def compare(table: pd.DataFrame, factors: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """Each condition's mean, its difference from the first condition, and Hedges' g, with 95% intervals.

    `table` has one row a seed, with a column `condition`.
    """
    rows = []
    for metric in metrics:
        groups = [(k, group, group[metric].dropna().to_numpy(float)) for k, group in table.groupby("condition")]
        for k, group, values in groups:
            row = {"metric": metric, "condition": k} | {name: group[name].iloc[0] for name in factors}
            row |= {"seeds": len(values)} | _columns("mean", mean_of(values))
            if group is not groups[0][1]:
                row |= _columns("difference", difference(values, groups[0][2]))
                row |= _columns("g", hedges_g(values, groups[0][2]))
            rows.append(row)
    return pd.DataFrame(rows)
