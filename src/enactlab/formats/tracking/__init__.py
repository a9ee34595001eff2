"""Tracking files: DeepLabCut, SLEAP, TRC, C3D, and wide or long tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from enactlab.errors import EnactlabError
from enactlab.formats.tables import read_table
from enactlab.formats.tables.layout import sniff
from enactlab.formats.tracking.binary import read_c3d, read_sleap
from enactlab.formats.tracking.headed import find_row, read_deeplabcut, read_trc
from enactlab.formats.tracking.plain import clock_columns, read_plain
from enactlab.formats.tracking.tracks import Tracks, distinct, tidy


def _read(path: Path, columns: Sequence[str] | None) -> Tracks:
    if path.suffix.lower() in (".h5", ".hdf5", ".slp"):
        return read_sleap(path)
    if path.suffix.lower() == ".c3d":
        return read_c3d(path)
    layout = sniff(path)
    if not columns and None not in (find_row(layout, "bodyparts"), find_row(layout, "coords")):
        return read_deeplabcut(layout)
    if find_row(layout, "pathfiletype", "datarate") is not None and (row := find_row(layout, "frame#")):
        return read_trc(layout, row)
    return read_plain(layout, columns)


def read_motors(path: str | Path) -> np.ndarray:
    """A table's numbers as (frame, motor), less any column of times, frames or row numbers."""
    table = read_table(path)
    unnamed = [label for label in table if not isinstance(label, str)]
    row_numbers = unnamed if len(unnamed) < table.shape[1] else []  # as pandas and spreadsheets write them
    commands = table.drop(columns=clock_columns(list(table)) + row_numbers).select_dtypes("number")
    if commands.empty:
        raise EnactlabError(f"{path} has no column of numbers to take as motor commands.")
    return commands.to_numpy()


def read_tracks(path: str | Path, *, columns: Sequence[str] | None = None, confidence: float = 0.3) -> xr.DataArray:
    """Positions over (time, point, axis), NaN where missing, with the attributes `format` and `notes`.

    `columns` names a table's columns in order, in place of its header; "_" skips one.
    A position whose likelihood or confidence is below `confidence` is missing.
    """
    path = Path(path)
    if np.isnan(confidence):
        raise EnactlabError("confidence must be a number, not nan.")
    if not path.is_file():
        raise EnactlabError(f"There is no file {path}.")
    try:
        tracks = _read(path, columns)
        tidy(tracks, confidence)
    except EnactlabError as error:
        raise EnactlabError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    axes = list("xyz")[: tracks.positions.shape[2]]
    labels = {"time": tracks.times, "point": distinct(tracks.names), "axis": axes}
    found = xr.DataArray(tracks.positions, labels, list(labels), attrs={"format": tracks.kind, "notes": tracks.notes})
    return found.assign_coords(individual=("point", tracks.individuals)) if tracks.individuals else found
