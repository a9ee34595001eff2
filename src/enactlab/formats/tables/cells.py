"""Reading a table's rows, and turning their cells into numbers."""

import re
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from enactlab.errors import EnactlabError
from enactlab.formats.tables.layout import MISSING, THOUSANDS, Layout, Row, is_number, numeric_columns, reading, split

# From pandas 3.1 the default parser is exact, and asking for it is deprecated.
_EXACT = {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}
_PLAIN = r"(?i)[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)"
_SUMMARY = re.compile(r"(total|sum|mean|average)s?:?", re.IGNORECASE)


def _parse(layout: Layout, start: int, width: int, text: dict[int, str]) -> pd.DataFrame:
    """`text` gives the pandas type of each column that is not to be read as numbers."""
    try:
        with (
            reading(layout.path),
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
            layout.path.open(encoding="utf-8-sig") as file,
        ):
            for _ in range(start - 1):  # not skiprows, which a title's lone quote would derail
                file.readline()
            return pd.read_csv(
                file,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal,
                names=range(width),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                dtype=text,
                keep_default_na=False,
                na_values={i: MISSING for i in range(width) if i not in text},
                **_EXACT,
            )
    except EnactlabError as error:  # pandas counts lines from where it began
        counted = re.sub(r"(?<=fields in line )\d+", lambda n: str(int(n[0]) + start - 1), str(error))
        raise EnactlabError(counted) from None


def _stripped(column: pd.Series) -> pd.Categorical:
    """Text without the spaces round it, and missing where that leaves nothing. Each word is handled once."""
    words = column.array if column.dtype == "category" else pd.Categorical.from_codes(*pd.factorize(column))
    # The code of a missing cell is -1, which picks the final None.
    codes, kept = pd.factorize(np.array([*(word.strip() or None for word in words.categories.tolist()), None], object))
    return pd.Categorical.from_codes(codes.astype(words.codes.dtype)[words.codes], kept)


def read_cells(layout: Layout, start: int, width: int = 0) -> pd.DataFrame:
    """The rows from line `start` on, indexed by line, with at least `width` columns labelled 0, 1, ...

    A column of plain numbers comes as numbers, any other as categories of text for `to_numbers` to judge.
    """
    sample = [(n, row) for n, row in layout.rows if n >= start]
    width = max(width, *(len(row) for _, row in sample), 1)
    numeric = set(numeric_columns(sample))
    words = {(i, cell) for _, row in sample for i, cell in enumerate(row) if i not in numeric and cell not in MISSING}
    # The parser is fast at categories only where words repeat, as shapes do and time stamps don't.
    text = {i: "category" if 2 * n < len(sample) else "object" for i, n in Counter(i for i, _ in words).items()}
    frame = _parse(layout, start, width, text)
    if mixed := {i: "object" for i in frame if i not in text and frame[i].dtype.kind not in "fiu"}:
        del frame
        frame = _parse(layout, start, width, text | mixed)
    for i in text | mixed:
        frame[i] = _stripped(frame[i])
    frame.index += start
    blank = frame.isna().all(axis=1)
    if layout.separator == " " or blank.any():
        blank &= ~frame.index.isin(_spelt_out(layout, frame.index[frame[width - 1].isna()], blank, sample))
    frame = frame[~blank] if blank.any() else frame
    if len(frame) > 2 and _SUMMARY.fullmatch(word := str(frame[0].iloc[-1])) and (frame[0] == word).sum() == 1:
        raise EnactlabError(f"{layout.path}, line {frame.index[-1]}: '{word}' sums up the data. Delete that row.")
    return frame


def _spelt_out(layout: Layout, doubtful: pd.Index, blank: pd.Series, sample: list[Row]) -> list[int]:
    """Of lines that end in a missing value, those that spell it out ("nan"), so are not blank rows."""
    lines, found = set(doubtful if layout.separator == " " else blank.index[blank]), []
    width = max((len(row) for _, row in sample), default=0)
    with reading(layout.path), layout.path.open(encoding="utf-8-sig") as file:
        for n, line in enumerate(islice(file, max(lines, default=0)), 1):
            if n in lines and any(cells := split(line, layout.separator)):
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
    grouped = cells.str.fullmatch(THOUSANDS.format(other) + rf"[{own}]\d+")
    cells = cells.mask(grouped, cells.str.replace(other, ""))
    foreign = cells.str.contains(other, regex=False)
    if cells[foreign].str.fullmatch(THOUSANDS.format(other)).all():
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
    counts = column.value_counts(sort=False)
    counts = counts[~counts.index.isin(MISSING)]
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
