"""Tables of positions: wide (`nose_x`, `nose_y`), long (`id`, `frame`, `x`, `y`), or both like SLEAP's."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from enactlab.errors import EnactlabError
from enactlab.formats.tables.cells import is_numeric, label, read_cells, to_numbers
from enactlab.formats.tables.layout import Layout, find_header
from enactlab.formats.tracking.tracks import Tracks, check_size

_UNITS = r"\s*[(\[].*[)\]]$|(?<=[xyz])_(?:px|mm|cm|m)$"
_AXIS = (
    r"(?i)(?P<name>.*?)[\s_.:-]+(?P<axis>[xyz]|likelihood|confidence)",
    r"(?i)(?P<axis>[xyz]|likelihood|confidence)(?:[\s_.:-]+|(?=\d)|$)(?P<name>.*)",
    r"(?P<name>.*[a-z\d])(?P<axis>[XYZ])",
)
_FRAME = r"frames?(idx|index|id|no|num|number)?|step|sample|slice"
_TIME = r"(time(stamp)?|t)(s|ms|sec|seconds)?|ms|sec|seconds|datetime"
_TRIAL = r"(trial|play|episode|session|clip|video|period)(id|no|number)?"
_ENTITY = (
    r"(track|individual|animal|player|entity|agent|object|subject|particle|person|fish|body|identity|id)s?(id|name)?",
    r"(bodypart|keypoint|node|marker|point|joint|landmark|part)s?(id|name)?",
)
_HOW = "Name its columns in order, with _ for one to skip: --columns time,a_x,a_y,_,b_x,b_y"

Points = dict[str, dict[str, str]]
"""For each point, the column of each axis."""


def _named(columns: Sequence[object], pattern: str) -> list[str]:
    words = {name: re.sub(r"[\W_]", "", re.sub(_UNITS, "", name)) for name in columns if isinstance(name, str)}
    return [name for name, word in words.items() if re.fullmatch(pattern, word, re.IGNORECASE)]


def clock_columns(columns: Sequence[object]) -> list[str]:
    return _named(columns, f"{_TIME}|{_FRAME}")


def _points(columns: Sequence[object]) -> Points:
    points: Points = {}
    spelling: dict[str, str] = {}
    for column in (name for name in columns if isinstance(name, str)):
        if match := next(filter(None, (re.fullmatch(p, re.sub(_UNITS, "", column)) for p in _AXIS)), None):
            name, axis = match["name"], match["axis"].lower() if len(match["axis"]) == 1 else "confidence"
            if axis not in points.get(spelling.setdefault(name.lower(), name), ()):
                name = spelling[name.lower()]  # Nose_X goes with nose_y
            if points.setdefault(name, {}).setdefault(axis, column) != column:
                raise EnactlabError(f"Both '{points[name][axis]}' and '{column}' could be the {axis} of one point.")
    if {"x", "y"} <= set(points.get("", ())):
        return {"": points[""]}  # beside a bare x and y, speed_x and the like are not positions
    points = {n: p for n, p in points.items() if not re.search(r"(?i)(^|[\W_])(v|vel|velocity|speed|acc|accel)$", n)}
    for found in points.values():
        if len(have := {"x", "y"} & set(found)) == 1:
            raise EnactlabError(
                f"It has the column '{found[min(have)]}', but no {min({'x', 'y'} - have)} to go with it."
            )
    return {name: found for name, found in points.items() if "x" in found}


def _clock(column: pd.Series, layout: Layout) -> np.ndarray:
    if column.isna().any():
        raise EnactlabError(f"Line {column.isna().idxmax()} has no {column.name}.")
    if is_numeric(column):
        return to_numbers(column, layout, column.name)
    column = column.astype(str)
    stamps = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    elapsed = stamps - stamps.min() if stamps.notna().any() else pd.to_timedelta(column, errors="coerce")
    if elapsed.isna().any():
        line = elapsed.isna().idxmax()
        raise EnactlabError(f"Line {line}: the time '{column[line]:.40}' is not a number, h:mm:ss or an ISO date.")
    return elapsed.dt.total_seconds().to_numpy()


def _end_to_end(times: np.ndarray, trials: pd.Series, notes: list[str]) -> np.ndarray:
    """One clock for several trials, with a hole between them that no velocity is taken across."""
    codes, found = pd.factorize(trials, use_na_sentinel=False)
    if len(found) < 2 or np.ptp(times) == 0:
        return times
    notes.append(f"Its {len(found)} values of '{trials.name}' are taken as separate trials of the same points.")
    return times + codes * (2 * np.ptp(times) + 1000 * np.median(np.diff(np.unique(times))))


def _entities(cells: pd.DataFrame, times: np.ndarray, taken: list[str], long: bool) -> list[str]:
    """The columns that say whose row it is: those with the usual names, or else any that tell rows apart."""

    def separate(columns: Sequence[str]) -> bool:
        return (
            not pd.DataFrame({0: times} | {i + 1: cells[c].to_numpy() for i, c in enumerate(columns)})
            .duplicated()
            .any()
        )

    usual = [
        name for pattern in _ENTITY for name in _named(list(cells), pattern) if cells[name].nunique() <= len(cells) / 2
    ]
    if separate([]):
        return [name for name in usual if long or cells[name].nunique() > 1][:1]
    others = [c for c in cells if c not in taken + usual and 1 < cells[c].nunique() <= len(cells) / 2]
    for choices in (usual, usual + others[:8]):
        for columns in (*combinations(choices, 1), *combinations(choices, 2)):
            if separate(columns):
                return list(columns)
    if not usual:
        return []
    line = cells.index[cells[usual].assign(_time=times).duplicated().argmax()]
    raise EnactlabError(f"Line {line} repeats the time and the {' and '.join(usual)} of an earlier line.")


def _synchronise(times: np.ndarray, who: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Entities that were logged at different moments, interpolated to one clock, but never across a gap."""
    rows = [own[np.argsort(times[own])] for own in pd.Series(who).groupby(who).indices.values()]
    step = np.median(np.concatenate([np.diff(times[own]) for own in rows]))
    grid = times.min() + step * np.unique(((times - times.min()) / step).round())
    check_size(len(grid), len(rows) * values.shape[1])
    table = np.empty((len(grid), len(rows), *values.shape[1:]))
    for entity, own in enumerate(rows):
        holes = np.flatnonzero(np.diff(times[own]) > 1.9 * step) + 1
        at = np.insert(times[own], holes, times[own][holes] - step / 2)
        for point, axis in np.ndindex(values.shape[1:]):
            series = np.insert(values[own, point, axis], holes, np.nan)
            table[:, entity, point, axis] = np.interp(grid, at, series, left=np.nan, right=np.nan)
    return grid, table


def _spread(times: np.ndarray, who: np.ndarray, values: np.ndarray, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Rows as a table of (time, entity, point, axis)."""
    frame, clock = pd.factorize(times, sort=True)
    order = np.argsort(frame, kind="stable") if len(times) < 1.5 * len(clock) else np.arange(0)
    if len(order) and np.mean(np.diff(who[order]) != 0) > 0.5:
        notes.append("The entities were logged at different moments, and were interpolated to one clock.")
        return _synchronise(times, who, values)
    check_size(len(clock), (who.max() + 1) * values.shape[1])
    table = np.full((len(clock), who.max() + 1, *values.shape[1:]), np.nan)
    table[frame, who] = values
    return clock, table


def _word(value: object) -> str:
    if isinstance(value, float):
        return "untracked" if np.isnan(value) else str(value).removesuffix(".0")
    return str(value)


def _owners(keys: pd.DataFrame, times: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each row's entity, and the entities' names. "Cat" is "cat", unless the two are ever seen together."""
    who = keys.groupby(list(keys), sort=False, dropna=False, observed=True).ngroup().to_numpy()
    firsts = keys.iloc[np.unique(who, return_index=True)[1]]
    names = np.array([":".join(map(_word, row)) for row in firsts.itertuples(index=False)])
    same, distinct = pd.factorize(np.array([unicodedata.normalize("NFKC", name).casefold() for name in names]))
    if len(distinct) < len(names) and not pd.DataFrame({0: times, 1: same[who]}).duplicated().any():
        return same[who], names[np.unique(same, return_index=True)[1]].tolist()
    return who, names.tolist()


def read_plain(layout: Layout, columns: Sequence[str] | None) -> Tracks:
    header, start = find_header(layout)
    cells = label(read_cells(layout, start, len(header or ())), None if columns else header, layout.path)
    if cells.empty:
        raise EnactlabError("It has no rows of data.")
    if columns:
        if len(columns) > cells.shape[1]:
            raise EnactlabError(f"{len(columns)} columns were named, and it has {cells.shape[1]}.")
        cells = cells.iloc[:, : len(columns)]
        cells = label(cells, ["" if name.strip() in "_-" else name.strip() for name in columns], layout.path)
    elif header is None:
        raise EnactlabError(f"It has {cells.shape[1]} columns and no header to say which are positions. {_HOW}")
    if not (points := _points(list(cells))):
        shown = ", ".join(map(str, cells.columns[:8]))
        raise EnactlabError(f"No columns are named x and y, or name_x and name_y, among: {shown:.200}. {_HOW}")
    notes: list[str] = []
    long = len(points) == 1
    frames, stamps = _named(list(cells), _FRAME), _named(list(cells), _TIME)
    if clocks := stamps + frames:
        # Time stamps are better than frame numbers, unless they are too coarse or differ within a frame.
        by_frame = frames and cells[frames[0]].nunique() != cells[clocks[0]].nunique()
        times = _clock(cells[frames[0] if by_frame else clocks[0]], layout)
    elif "" in points and _named(list(cells), "|".join(_ENTITY)):
        raise EnactlabError(f"A long table needs a column named frame or time. {_HOW}")
    else:
        times = np.arange(len(cells), dtype=float)
        notes.append("No column is named frame or time, so the rows are taken as evenly spaced.")
    trials = _named(list(cells), _TRIAL)[:1]
    times = _end_to_end(times, cells[trials[0]], notes) if trials else times
    taken = clocks + trials + [column for found in points.values() for column in found.values()]
    entities = _entities(cells, times, taken, "" in points)

    present = {axis for found in points.values() for axis in found}
    axes: list[str] = [axis for axis in ("x", "y", "z", "confidence") if axis in present]
    check_size(1 if entities else len(cells), len(points))
    values = np.full((len(cells), len(points), len(axes)), np.nan)
    for i, found in enumerate(points.values()):
        for axis, column in found.items():
            values[:, i, axes.index(axis)] = to_numbers(cells[column], layout, column)
    names, individuals = [name or "point" for name in points], None
    if entities:
        who, owners = _owners(cells[entities], times)
        names = [owner if long else f"{owner}:{name}" for owner in owners for name in points]
        individuals = None if long else np.repeat(owners, len(points)).tolist()
        del cells
        times, values = _spread(times, who, values, notes)
        values = values.reshape(len(times), len(names), len(axes))
    kind = "SLEAP CSV" if "frame_idx" in frames else "long table" if entities else "wide table"
    if "confidence" in axes:
        return Tracks(kind, names, times, values[..., :-1].copy(), values[..., -1].copy(), notes, individuals)
    return Tracks(kind, names, times, values, None, notes, individuals)
