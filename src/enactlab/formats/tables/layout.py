"""Judging from a file's first lines how it is written: separator, decimal mark, titles and header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from enactlab.errors import EnactlabError

MAX_BYTES = 2**31
MAX_COLUMNS = 20_000
SAMPLE_LINES = 200
MISSING = ("", "nan", "NaN", "NAN", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None")
THOUSANDS = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"
"""A pattern for whole numbers in groups of three digits. Format it with the mark between the groups."""

_NUMBER = re.compile(r"[-+−]?(?:(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.IGNORECASE)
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
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise EnactlabError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise EnactlabError(f"Cannot read {path}: {error.strerror}.") from None
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise EnactlabError(f"{path} is not a regular table: {cause}.") from None


def split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _tail(rows: list) -> list:
    """Rows that are surely data, not titles."""
    return rows[-max(1, min(20, len(rows) // 3)) :]


def _separator(lines: list[str]) -> str:
    body = _tail(lines)
    # A mark that a line lacks would make one cell of it, perhaps longer than `csv` allows.
    cells = {mark: [split(line, mark) if mark in line else [line.strip()] for line in body] for mark in "\t;,"}
    cells[" "] = [split(line, " ") if len(line.split()) > 1 else [line.strip()] for line in body]
    usable = [mark for mark, rows in cells.items() if 2 * sum(len(row) > 1 for row in rows) > len(rows)]
    names = [line.strip() for line in lines if not re.fullmatch(r"\s*[-+]?\d+(,\d+)?\s*", line)]
    if names and len(names) < len(lines) and not re.search(r"[\s,;]|\d\.\d", names[-1]):
        return ";"  # one name above "1,5": a single column with decimal commas
    if usable and (usable[0] in "\t;" or re.search(r",\s|\s,", body[-1])):
        return usable[0]
    share = {mark: np.mean([is_number(cell) for row in cells[mark] for cell in row]) for mark in usable}
    best = max(share, key=lambda mark: share[mark], default=",")
    return best if share.get(best) else ","


def sniff(path: str | Path) -> Layout:
    """Find a file's separator and decimal mark."""
    path = Path(path)
    with reading(path), path.open(encoding="utf-8-sig") as file:
        if path.stat().st_size > MAX_BYTES:
            raise EnactlabError(f"{path} is larger than the limit of {MAX_BYTES / 2**30:.0f} GiB for a table.")
        filled = ((n, line.rstrip("\n")) for n, line in enumerate(file, 1) if re.search(r'[^\s,;"]', line))
        lines = list(islice(filled, SAMPLE_LINES))
        if not lines:
            raise EnactlabError(f"{path} is empty.")
        if any("\0" in line for _, line in lines):
            raise EnactlabError(f"{path} is not UTF-8 text: it holds zero bytes. Save it as 'CSV UTF-8'.")
        n, longest = max(lines, key=lambda each: len(each[1]))
        if max(map(longest.count, ",;\t")) > MAX_COLUMNS or len(longest.split()) > MAX_COLUMNS:
            raise EnactlabError(
                f"{path}, line {n}: more than the limit of {MAX_COLUMNS:,} columns. "
                "A table has one row a sample. If this one has one column a sample, transpose it."
            )
        separator = _separator([line for _, line in lines])
        rows = [(n, split(line, separator)) for n, line in lines]
    commas = [cell for _, row in rows for cell in row if cell.rfind(",") > cell.rfind(".") and is_number(cell)]
    sure = any(separator == ";" or not re.fullmatch(THOUSANDS.format(","), cell) for cell in commas)
    return Layout(path, separator, "," if sure else ".", rows)


def numeric_columns(rows: list[Row]) -> list[int]:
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
    numeric = [i for i in numeric_columns(body) if i < width]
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
