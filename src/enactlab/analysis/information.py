"""How much each sensor and neuron tells about a trial variable, moment by moment."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import xarray as xr

from enactlab.analysis.estimators import discretise, entropy_of_counts, symbols
from enactlab.errors import EnactlabError, suggest

SHUFFLES = 19  # so the real value beats them all by chance one time in 20


def _sources(record: xr.Dataset, variables: Sequence[str], body: int) -> dict[str, np.ndarray]:
    """Each item of each variable as (trial, time). A trial that has ended keeps its last value."""
    sources = {}
    for name in variables:
        values = record[name].isel(body=body, missing_dims="ignore")
        noun = values.dims[2] if values.ndim > 2 and "_index" not in str(values.dims[2]) else name
        block = values.values.reshape(*values.shape[:2], -1)
        last = np.maximum.accumulate(np.where(np.isfinite(block), np.arange(block.shape[1])[:, None], 0), axis=1)
        block = np.nan_to_num(np.take_along_axis(block, last, axis=1))
        taken = f"{noun} 0" in sources
        for k in range(block.shape[2]):
            sources[f"{name if taken else noun} {k}" if values.ndim > 2 else name] = block[..., k]
    return sources


def information_over_time(
    record: xr.Dataset,
    about: str | Sequence[str],
    variables: Sequence[str] | None = None,
    *,
    bins: int = 8,
    body: int = 0,
    seed: int = 0,
) -> xr.Dataset:
    """The mutual information, in bits, between trial columns and each recorded number, across trials.

    Both are cut into `bins` bins of equal count. Over `about`, `source` and `time`, the result has
    `information` and `shuffled`, its mean with the trials' labels shuffled, which is its bias. `ceiling` is
    the most that any shuffle reaches at any time: a source passes it by chance at most one time in 20.
    `entropy` is all that there is to know.
    """
    names = [about] if isinstance(about, str) else list(about)
    columns = [str(name) for name, values in record.coords.items() if values.dims == ("trial",)]
    for wanted, known in ((names, columns), (variables or (), list(map(str, record.data_vars)))):
        if missing := [name for name in wanted if name not in known]:
            raise EnactlabError(f"The record has no '{missing[0]}'. {suggest(missing[0], known)}")
    if not 2 <= bins <= 256:
        raise EnactlabError(f"bins must be from 2 to 256, not {bins}.")
    bodies = record.sizes.get("body")
    if bodies and not -bodies <= body < bodies:
        raise EnactlabError(f"The record has bodies 0 to {bodies - 1}, not {body}.")
    sources = _sources(record, variables or list(map(str, record.data_vars)), body)
    rng, count = np.random.default_rng(seed), record.sizes["trial"]
    orders = np.array([np.arange(count), *(rng.permutation(count) for _ in range(SHUFFLES))])
    labels = [record[name].values for name in names]
    labels = [symbols(each if each.dtype.kind in "OU" else discretise(each, bins)) for each in labels]
    entropies = [entropy_of_counts(np.bincount(each)) for each in labels]
    shuffled_labels = [each[orders] * bins for each in labels]

    nats = np.empty((len(names), len(sources), record.sizes["time"], len(orders)))
    for (k, series), time in product(enumerate(sources.values()), range(record.sizes["time"])):
        codes = discretise(series[:, time], bins)
        own = entropy_of_counts(np.bincount(codes))
        for j, rows in enumerate(shuffled_labels):
            nats[j, k, time] = [own + entropies[j] - entropy_of_counts(np.bincount(row + codes)) for row in rows]
    bits, axes = (nats / np.log(2)).round(12).clip(0), ("about", "source", "time")
    return xr.Dataset(
        {
            "information": (axes, bits[..., 0]),
            "shuffled": (axes, bits[..., 1:].mean(axis=-1)),
            "ceiling": (axes[:2], bits[..., 1:].max(axis=(-2, -1))),
            "entropy": ("about", np.array(entropies) / np.log(2)),
        },
        {"about": names, "source": list(sources), "time": record.time.values},
        {"units": "bits", "trials": count},
    )
