"""Contacts in perceptual crossing, from a record of `touching` at every step."""

import numpy as np
import pandas as pd
import xarray as xr

from enactlab.worlds.crossing import OBJECTS

BOUT_GAP = 150.0
"""Contacts with the partner belong to one bout of mutual crossing if less time than this lies between them."""


def contacts(record: xr.Dataset) -> pd.DataFrame:
    """One row a contact: `trial, body, object, number, start, duration`.

    `number` counts from 0 within a run of contacts with the same object. Times are those at the sensor, before
    any delay.
    """
    touching = record["touching"].transpose("trial", "body", "time").to_numpy()
    time = record["time"].to_numpy()
    # As bytes, with nothing touched before and after, so that every contact has two edges.
    felt = np.zeros((*touching.shape[:2], len(time) + 2), np.int8)
    np.fmax(touching, 0, out=felt[..., 1:-1], casting="unsafe")  # NaN follows an early end
    edges = felt[..., 1:] != felt[..., :-1]
    trial, body, sample = np.unravel_index(np.flatnonzero(edges), edges.shape)
    kind = felt[trial, body, sample + 1]
    opens = np.flatnonzero(kind)
    # A sample shows what was felt during the step that led up to it.
    start, stop = time[np.maximum(sample[opens] - 1, 0)], time[sample[opens + 1] - 1]
    table = pd.DataFrame({"trial": trial[opens], "body": body[opens], "object": np.array(OBJECTS)[kind[opens]]})
    run = (table != table.shift()).any(axis=1).cumsum()
    return table.assign(number=table.groupby(run).cumcount(), start=start, duration=stop - start)


def mutual_share(record: xr.Dataset, gap: float = BOUT_GAP) -> np.ndarray:
    """For each trial, the share of its time in bouts of mutual crossing.

    A bout is two or more contacts with the partner, less than `gap` apart, with the time between them. One
    that is under way when the trial ends lasts to the end. Agents that only pass each other have none.
    """
    table, end = contacts(record.isel(body=[0])), float(record["time"][-1])
    table = table[table["object"] == "partner"]
    stop = table["start"] + table["duration"]
    opens = (table["trial"] != table["trial"].shift()) | (table["start"] - stop.shift() >= gap)
    bouts = (
        table.assign(stop=stop)
        .groupby(opens.cumsum())
        .agg(trial=("trial", "first"), start=("start", "first"), stop=("stop", "last"), size=("stop", "size"))
    )
    bouts = bouts[(bouts["size"] > 1) | (bouts["stop"] - bouts["start"] >= gap)]  # or one long embrace
    length = bouts["stop"].where(end - bouts["stop"] >= gap, end) - bouts["start"]
    return np.bincount(bouts["trial"].to_numpy(int), length, record.sizes["trial"]) / end
