"""Delimited text as people save it: any usual separator, decimal commas, title lines, blank rows."""

from pathlib import Path

import pandas as pd

from enactlab.errors import EnactlabError
from enactlab.formats.tables.cells import is_numeric, label, read_cells, to_numbers
from enactlab.formats.tables.layout import find_header, sniff
from enactlab.formats.tables.writing import to_csv

__all__ = ["read_table", "to_csv"]


def _text(column: pd.Series) -> pd.Index:
    return pd.Index([*column.cat.categories.tolist(), ""])[column.cat.codes.to_numpy()]  # missing is code -1


def read_table(path: str | Path) -> pd.DataFrame:
    """A table with numbers as float64 (NaN where missing) and text stripped ("" where missing).

    A column without a name is labelled by its position.
    """
    layout = sniff(path)
    names, start = find_header(layout)
    cells = label(read_cells(layout, start, len(names or ())), names, layout.path)
    if cells.empty:
        raise EnactlabError(f"{path} has no rows of data.")
    columns = {
        name: to_numbers(column, layout, name) if is_numeric(column) else _text(column)
        for name, column in cells.items()
    }
    return pd.DataFrame(columns)
