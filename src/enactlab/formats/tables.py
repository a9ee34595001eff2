"""Delimited text as people save it: any usual separator, decimal commas, title lines, blank rows."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from enactlab.errors import EnactlabError

MAX_BYTES = 2**31
SAMPLE_LINES = 200
MISSING = ("", "nan", "NaN", "NAN", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None")

# From pandas 3.1 the default parser is exact, and asking for it is deprecated.
_EXACT = {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}
_NUMBER = re.compile(r"[-+−]?(?:(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.IGNORECASE)
_PLAIN = r"(?i)[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)"
_THOUSANDS = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"
_SUMMARY = re.compile(r"(total|sum|mean|average)s?:?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*[)\]]|[-%°]?|[cmkµ]?[ms](/s.?)?|px|pixels?|deg|rad|hz|sec|m?v|bpm", re.IGNORECASE)

Row = tuple[int, list[str]]
"""A line's number, counted from 1, and its cells."""


@dataclass(frozen=True)
class Layout:
    """How a file is written, judged from its first lines."""

    path: Path
    separator: str
    """One character. A space stands for any run of white space."""
    decimal: str
    rows: list[Row]
    """The first rows that are not blank."""


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise EnactlabError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise EnactlabError(f"Cannot read {path}: {error.strerror}.") from None
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise EnactlabError(f"{path} is not a regular table: {cause}.") from None


def _split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _tail(rows: list) -> list:
    """Rows that are surely data, not titles."""
    return rows[-max(1, min(20, len(rows) // 3)) :]


def _separator(lines: list[str]) -> str:
    body = _tail(lines)
    split = {mark: [_split(line, mark) for line in body] for mark in "\t;, "}
    usable = [mark for mark, rows in split.items() if 2 * sum(len(row) > 1 for row in rows) > len(rows)]
    names = [line.strip() for line in lines if not re.fullmatch(r"\s*[-+]?\d+(,\d+)?\s*", line)]
    if names and len(names) < len(lines) and not re.search(r"[\s,;]|\d\.\d", names[-1]):
        return ";"  # one name above "1,5": a single column with decimal commas
    if usable and (usable[0] in "\t;" or re.search(r",\s|\s,", body[-1])):
        return usable[0]
    share = {mark: np.mean([is_number(cell) for row in split[mark] for cell in row]) for mark in usable}
    best = max(share, key=lambda mark: share[mark], default=",")
    return best if share.get(best) else ","


def sniff(path: str | Path) -> Layout:
    """Find a file's separator and decimal mark."""
    path = Path(path)
    with _reading(path), path.open(encoding="utf-8-sig") as file:
        if path.stat().st_size > MAX_BYTES:
            raise EnactlabError(f"{path} is larger than the limit of {MAX_BYTES / 2**30:.0f} GiB for a table.")
        filled = ((n, line.rstrip("\n")) for n, line in enumerate(file, 1) if re.search(r'[^\s,;"]', line))
        lines = list(islice(filled, SAMPLE_LINES))
        if not lines:
            raise EnactlabError(f"{path} is empty.")
        if any("\0" in line for _, line in lines):
            raise EnactlabError(f"{path} is not UTF-8 text: it holds zero bytes. Save it as 'CSV UTF-8'.")
        separator = _separator([line for _, line in lines])
        rows = [(n, _split(line, separator)) for n, line in lines]
    commas = [cell for _, row in rows for cell in row if cell.rfind(",") > cell.rfind(".") and is_number(cell)]
    sure = any(separator == ";" or not re.fullmatch(_THOUSANDS.format(","), cell) for cell in commas)
    return Layout(path, separator, "," if sure else ".", rows)


def _numeric_columns(rows: list[Row]) -> list[int]:
    numbers = Counter(i for _, row in rows for i, cell in enumerate(row) if is_number(cell))
    filled = Counter(i for _, row in rows for i, cell in enumerate(row) if cell not in MISSING)
    return [i for i in numbers if 2 * numbers[i] >= filled[i]]


def _counts_columns(row: list[str], below: list[str]) -> bool:
    """Whether a row is 0, 1, 2, ... or 1, 2, 3, ... above fractions, as pandas names columns by default."""
    skip = int(not is_number(row[0]))
    counted = any(row[skip:] == [str(first + i) for i in range(len(row) - skip)] for first in (0, 1))
    fractions = all(is_number(cell) and not cell.lstrip("-").isdecimal() for cell in below[skip:])
    return counted and fractions and len(row) == len(below) > skip + 1


def find_header(layout: Layout) -> tuple[list[str] | None, int]:
    """The names of the columns, if the file has any, and the line at which its data start."""
    rows, body = layout.rows, _tail(layout.rows)
    width = Counter(len(row) for _, row in body).most_common(1)[0][0]
    numeric = [i for i in _numeric_columns(body) if i < width]
    if not numeric:
        line, row = next(((n, row) for n, row in rows if len(row) >= width and any(row[1:])), rows[0])
        return row, line + 1

    if len(rows) > 1 and _counts_columns(rows[0][1], rows[1][1]):
        return rows[0][1], rows[0][0] + 1

    def is_data(row: list[str]) -> bool:
        cells = [row[i] for i in numeric if i < len(row)]
        numbers, blanks = sum(map(is_number, cells)), sum(cell in MISSING for cell in cells)
        titled = len(row) > 2 and not is_number(row[0]) and (0 in numeric or not any(row[2:]))
        return numbers > 0 and 2 * (numbers + blanks) > len(numeric) and not titled

    def is_names(row: list[str]) -> bool:
        cells = [row[i] for i in numeric if i < len(row) and row[i] not in MISSING]
        return 2 * sum(not is_number(cell) for cell in cells) > len(numeric) - (not row[0])

    first = next((k for k, (_, row) in enumerate(rows) if is_data(row)), len(rows) - 1)
    above: list[Row] = []
    for k, (line, row) in enumerate(rows[:first]):
        if row[0].startswith(("#", "%")):  # a comment names the columns only from just above the data
            row = row[1:] if layout.separator == " " and len(row[0]) == 1 else [row[0][1:].strip(), *row[1:]]
            if k < first - 1 or len(row) != width:
                continue
        # Too few names just above the data: `label` will say so, as the commas may be decimal marks.
        few = k == first - 1 and layout.separator == "," and 1 < len(row) < width and all(row)
        if row and ((few and not above) or is_names(row)) and (layout.separator != " " or len(row) == width):
            above.append((line, row))
    if not above:
        # Without names, a damaged first row must be reported, not skipped as a title.
        damaged = (
            n
            for n, row in rows[:first]
            if row[0][:1] not in ("#", "%") and len(row) == width and any(is_number(row[i]) for i in numeric)
        )
        return None, next(damaged, rows[first][0])
    units = len(above) > 1 and all(_UNIT.fullmatch(cell) for cell in above[-1][1])
    return above[-2 if units else -1][1], above[-1][0] + 1


def read_cells(layout: Layout, start: int, width: int = 0) -> pd.DataFrame:
    """The rows from line `start` on, indexed by line, with at least `width` columns labelled 0, 1, ...

    A column of plain numbers comes as numbers, any other as text for `to_numbers` to judge.
    """
    sample = [(n, row) for n, row in layout.rows if n >= start]
    width = max(width, *(len(row) for _, row in sample), 1)
    numeric = _numeric_columns(sample)
    text = {i for _, row in sample for i, cell in enumerate(row) if cell not in MISSING} - set(numeric)

    def parse(text: set[int]) -> pd.DataFrame:
        with _reading(layout.path), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            with layout.path.open(encoding="utf-8-sig") as file:
                for _ in range(start - 1):  # not skiprows, which a title's lone quote would derail
                    file.readline()
                return pd.read_csv(
                    file, sep=r"\s+" if layout.separator == " " else layout.separator, names=range(width),
                    index_col=False, decimal=layout.decimal, skip_blank_lines=False, skipinitialspace=True,
                    dtype=dict.fromkeys(text, str), keep_default_na=False, **_EXACT,
                    na_values={i: [""] if i in text else MISSING for i in range(width)},
                )  # fmt: skip

    try:
        frame = parse(text)
    except EnactlabError as error:  # pandas counts lines from where it began
        counted = re.sub(r"(?<=fields in line )\d+", lambda n: str(int(n[0]) + start - 1), str(error))
        raise EnactlabError(counted) from None
    if mixed := {i for i in frame if frame[i].dtype.kind not in "fiu"} - text:
        frame = parse(text | mixed)
    for i in text | mixed:
        codes, words = pd.factorize(frame[i])
        frame[i] = np.array([*(word.strip() or None for word in words), None], object)[codes]
    frame.index += start
    blank = frame.isna().all(axis=1)
    if layout.separator == " " or blank.any():
        blank &= ~frame.index.isin(_written(layout, frame.index[frame[width - 1].isna()], blank, sample))
    frame = frame[~blank] if blank.any() else frame
    if len(frame) > 2 and _SUMMARY.fullmatch(word := str(frame[0].iloc[-1])) and (frame[0] == word).sum() == 1:
        raise EnactlabError(f"{layout.path}, line {frame.index[-1]}: '{word}' sums up the data. Delete that row.")
    return frame


def _written(layout: Layout, doubtful: pd.Index, blank: pd.Series, sample: list[Row]) -> list[int]:
    """Of lines that end in a missing value, those that spell it out ("nan"), so are not blank rows."""
    lines, found = set(doubtful if layout.separator == " " else blank.index[blank]), []
    width = max((len(row) for _, row in sample), default=0)
    with _reading(layout.path), layout.path.open(encoding="utf-8-sig") as file:
        for n, line in enumerate(islice(file, max(lines, default=0)), 1):
            if n in lines and any(cells := _split(line, layout.separator)):
                if layout.separator == " " and len(cells) < width:
                    raise EnactlabError(
                        f"{layout.path}, line {n}: {len(cells)} values where other lines have {width}, and "
                        "spaces don't show which is missing. Write nan for a missing value."
                    )
                found.append(n)
    return found


def to_numbers(column: pd.Series, layout: Layout, name: object) -> np.ndarray:
    """A column from `read_cells` as float64, with NaN for a missing value. Anything else is an error."""
    if column.dtype.kind in "fiu":
        return column.to_numpy(np.float64)
    given = column[column.notna() & ~column.isin(MISSING)].astype(str)

    def refuse(wrong: pd.Series, why: str) -> None:
        if wrong.any():
            line = wrong.idxmax()
            raise EnactlabError(f"{layout.path}, line {line}, column {name}: '{given[line]:.40}' {why}.")

    own, other = (",", ".") if layout.decimal == "," else (".", ",")
    cells = given.str.replace("−", "-").str.replace(r"(?<=\d)[ \u00a0\u202f](?=\d{3}\b)", "", regex=True)
    grouped = cells.str.fullmatch(_THOUSANDS.format(other) + rf"[{own}]\d+")
    cells = cells.mask(grouped, cells.str.replace(other, ""))
    foreign = cells.str.contains(other, regex=False)
    if cells[foreign].str.fullmatch(_THOUSANDS.format(other)).all():
        refuse(foreign, f"is ambiguous: '{other}' may mark decimals or thousands. Write 1234.5 or 1.2345")
    cells, native = cells.str.replace(",", "."), cells.str.contains(own, regex=False)
    refuse(~cells.str.fullmatch(_PLAIN), "is not a number")
    if native.any():
        refuse(foreign, "has a different decimal mark from the rest of its column")
    return cells.astype(object).astype(np.float64).reindex(column.index).to_numpy()


def is_numeric(column: pd.Series) -> bool:
    """Whether at least half of a column's filled cells are numbers."""
    if column.dtype.kind in "fiu":
        return True
    counts = column[~column.isin(MISSING)].value_counts()
    return 2 * sum(n for cell, n in counts.items() if is_number("".join(str(cell).split()))) >= counts.sum()


def label(cells: pd.DataFrame, names: list[str] | None, path: Path) -> pd.DataFrame:
    """`cells` under their names, less the columns that have neither a name nor a value."""
    given = dict(enumerate(names or ()))
    kept = [i for i in cells if given.get(i) or cells[i].notna().any()]
    if names is None:
        return cells[kept].set_axis(range(len(kept)), axis=1)
    if extra := [i for i in kept if i >= len(names)]:
        raise EnactlabError(
            f"{path}, line {cells[extra[0]].first_valid_index()}: more values than the {len(names)} names in "
            "the header. If commas mark decimals, separate the columns with semicolons."
        )
    labels = [given[i] or i for i in kept]
    if twice := [name for name, count in Counter(labels).items() if count > 1]:
        raise EnactlabError(f"{path} has more than one column named '{twice[0]}'.")
    return cells[kept].set_axis(labels, axis=1)


def read_table(path: str | Path) -> pd.DataFrame:
    """A table with numbers as float64 (NaN where missing) and text stripped ("" where missing).

    A column without a name is labelled by its position.
    """
    layout = sniff(path)
    names, start = find_header(layout)
    cells = label(read_cells(layout, start, len(names or ())), names, layout.path)
    if cells.empty:
        raise EnactlabError(f"{path} has no rows of data.")
    return pd.DataFrame(
        {
            name: to_numbers(column, layout, name) if is_numeric(column) else column.fillna("").to_numpy()
            for name, column in cells.items()
        }
    )


def _inert(cell: object) -> object:
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number(cell)
    return f"'{cell}" if formula else cell


def _quoted(cell: object) -> str:
    text = str(_inert(cell))
    return '"' + text.replace('"', '""') + '"' if re.search('[",\r\n]', text) else text


def _cells(column: pd.Series) -> list[str]:
    values = column.to_numpy()
    if values.dtype.kind == "f" and len(values) and not np.isinf(values).any():
        # Python takes longer to print a trial's floats than the engine takes to run it; orjson is ten times faster.
        text = orjson.dumps(np.ascontiguousarray(values, float), option=orjson.OPT_SERIALIZE_NUMPY).decode()
        return text[1:-1].replace("null", "").split(",")
    codes, words = pd.factorize(column)
    return np.array([*map(_quoted, words), ""], object)[codes].tolist()


def to_csv(frame: pd.DataFrame) -> str:
    """CSV at full precision, with no index. Text that a spreadsheet would run gets a leading apostrophe."""
    blocks = [",".join(map(_quoted, frame.columns))]
    for first in range(0, len(frame), 20_000):
        columns = [_cells(column) for _, column in frame.iloc[first : first + 20_000].items()]
        blocks.append("\n".join(map(",".join, zip(*columns, strict=True))))
    return "\n".join(blocks) + "\n"
