"""Text formats with headers of their own: DeepLabCut CSV and TRC."""

import numpy as np
import pandas as pd

from enactlab.errors import EnactlabError
from enactlab.formats.tables.cells import is_numeric, read_cells, to_numbers
from enactlab.formats.tables.layout import Layout, is_number
from enactlab.formats.tracking.tracks import Tracks, check_size


def find_row(layout: Layout, *words: str) -> int | None:
    """The place among the first rows of the one that starts with any of `words`."""
    return next((k for k, (_, row) in enumerate(layout.rows[:20]) if row[0].lower() in words), None)


def _gather(cells: pd.DataFrame, layout: Layout, columns: list[list[int]]) -> np.ndarray:
    """The numbers of each group of columns, as (row, group, member)."""
    check_size(len(cells), len(columns))
    values = np.empty((len(cells), len(columns), len(columns[0])))
    for point, group in enumerate(columns):
        for axis, i in enumerate(group):
            values[:, point, axis] = to_numbers(cells[i], layout, i + 1) if i >= 0 else np.nan
    return values


def read_deeplabcut(layout: Layout) -> Tracks:
    places = [find_row(layout, word) for word in ("individuals", "bodyparts", "coords")]
    rows = [layout.rows[k] for k in places if k is not None]
    *labels, coords = (row for _, row in rows)
    points: dict[tuple[str, ...], dict[str, int]] = {}
    for i, coord in enumerate(word.lower() for word in coords):
        if coord in ("x", "y", "z", "likelihood"):
            key = tuple(row[i] if i < len(row) else "" for row in labels)
            if points.setdefault(key, {}).setdefault(coord, i) != i:
                raise EnactlabError(f"Its header gives '{':'.join(key)}' two columns for {coord}.")
    lacking = [":".join(key) for key, found in points.items() if not {"x", "y"} <= set(found)]
    if lacking or not points:
        raise EnactlabError(f"Its DeepLabCut header lacks an x or a y for {', '.join(lacking) or 'every point'}.")
    cells = read_cells(layout, max(line for line, _ in rows) + 1, len(coords))
    if cells.iloc[:, len(coords) :].notna().any(axis=None):
        raise EnactlabError("Its rows have more values than its header. Are commas both separator and decimal mark?")

    def gather(*wanted: str) -> np.ndarray:
        return _gather(cells, layout, [[found.get(coord, -1) for coord in wanted] for found in points.values()])

    # Files of labelled images have paths where others have frame numbers.
    frames = to_numbers(cells[0], layout, 1) if is_numeric(cells[0]) else np.arange(len(cells), dtype=float)
    axes = "xyz" if any("z" in found for found in points.values()) else "xy"
    names = [":".join(key) for key in points]
    # The individual "single" holds the objects that belong to no animal.
    owners = [":".join(key) if key[0] == "single" else key[0] for key in points] if len(labels) > 1 else None
    return Tracks("DeepLabCut", names, frames, gather(*axes), gather("likelihood")[..., 0], individuals=owners)


def read_trc(layout: Layout, place: int) -> Tracks:
    """`place` is that of the row of marker names."""
    line, header = layout.rows[place]
    names = [name for name in header[2:] if name]
    if not names:
        raise EnactlabError("Its TRC header names no markers.")
    start = next((n for n, row in layout.rows[place + 1 :] if is_number(row[0])), layout.rows[-1][0] + 1)
    cells = read_cells(layout, start, 2 + 3 * len(names))
    if cells.iloc[:, 2 + 3 * len(names) :].notna().any(axis=None):
        raise EnactlabError(f"Its rows have more values than the {len(names)} markers named on line {line} need.")
    positions = _gather(cells, layout, [[2 + 3 * i, 3 + 3 * i, 4 + 3 * i] for i in range(len(names))])
    frames, times = (to_numbers(cells[i], layout, header[i]) for i in (0, 1))
    if len(times) > 1 and np.ptp(np.diff(frames)) == 0 and np.diff(frames)[0] > 0:
        even = np.linspace(times[0], times[-1], len(times))
        times = even if np.abs(times - even).max() < 1.1e-3 else times  # times are often rounded to 1 ms
    tracks = Tracks("TRC", names, times, positions)
    if (row := find_row(layout, "datarate")) is not None and row + 1 < place:
        claimed = "".join(layout.rows[row + 1][1][2:3])
        if claimed.isdecimal() and int(claimed) != len(cells):
            tracks.notes.append(f"The header claims {claimed} frames; the file has {len(cells)}, which were loaded.")
    return tracks
