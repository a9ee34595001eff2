"""Froese and Di Paolo's probes of perceptual crossing, as the body "up" lives it."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from enactlab.analysis.contacts import BOUT_GAP, contacts
from enactlab.analysis.probes.subject import Subject
from enactlab.engine import Columns, Intervention
from enactlab.errors import EnactlabError, suggest

SIZES = {"static": "static_size", "partner": "avatar_size"}


def _with_sequels(record: xr.Dataset) -> pd.DataFrame:
    """Body 0's contacts. `stayed` is NaN if the trial ends too soon to tell."""
    table = contacts(record.isel(body=[0]))
    stop = table["start"] + table["duration"]
    again = table.groupby(["trial", "object"])["start"].shift(-1) - stop < BOUT_GAP
    time_left = float(record.time[-1]) - stop
    stayed = again | ((time_left == 0) & (table["duration"] >= BOUT_GAP))
    known = stayed | (time_left >= BOUT_GAP)
    free_since = stop.groupby(table["trial"]).shift(fill_value=0.0)
    return table.assign(stayed=stayed.astype(float).where(known), ended=time_left > 0, free_since=free_since)


def natural_contacts(subject: Subject) -> pd.DataFrame:
    """The untouched trials' contacts, as from `analysis.contacts`, and what came of each.

    The agent `stayed` if it soon touched the same object again, or if a long contact never `ended`.
    """
    subject.need("touching")
    tables = []
    for record in subject.full_records("touching"):
        table = _with_sequels(record)
        tables.append(table.assign(trial=record["trial"].values[table["trial"]]))
    return pd.concat(tables, ignore_index=True)


def resize_before_contact(
    subject: Subject, what: str, sizes: ArrayLike | None = None, *, number: int = 2
) -> xr.Dataset:
    """Resize the `static` object, or for `partner` both avatars, just before a contact with it.

    `number` counts the contacts of an encounter from 0, so 2 is the paper's third. The change comes halfway
    between that contact and the one before, and lasts. The result has the changed contact's `duration` and
    whether the agent `stayed`: both 0 if it now misses the object. A trial with no such contact gives NaN.
    """
    if what not in SIZES:
        raise EnactlabError(f"'{what}' can't be resized. {suggest(what, SIZES)}")
    if number < 0 or (sizes is not None and not (np.asarray(sizes) >= 0).all()):
        raise EnactlabError("The contact's number and the sizes must be 0 or more.")
    subject.need("touching", SIZES[what])

    def firsts(table: pd.DataFrame, count: int) -> pd.DataFrame:
        return table[table["object"] == what].drop_duplicates("trial").set_index("trial").reindex(range(count))

    natural = natural_contacts(subject)
    chosen = firsts(natural[natural["number"] == number], len(subject))
    when = ((chosen["free_since"] + chosen["start"]) / 2).fillna(np.inf).to_numpy()

    def measure(record: xr.Dataset, t: Any) -> Columns:
        table = _with_sequels(record)
        changed = firsts(table[table["start"] + table["duration"] > when[t.trial][table["trial"]]], len(t.trial))
        missed = changed["start"].isna().to_numpy()
        return {name: np.where(missed, 0.0, changed[name].to_numpy(float)) for name in ("duration", "stayed")}

    usual = getattr(subject.world, SIZES[what])
    result = subject.sweep(
        lambda t: [Intervention(SIZES[what], t.width, start=when[t.trial])],
        record=["touching"],
        measure=measure,
        width=usual * np.array([0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 4]) if sizes is None else sizes,
    )
    result = result.where(xr.DataArray(np.isfinite(when), dims="trial"))
    return result.assign_attrs(what=what, number=number, usual=usual)
