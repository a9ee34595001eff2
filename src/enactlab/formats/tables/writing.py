"""Writing a table as CSV."""

import re

import numpy as np
import orjson
import pandas as pd

from enactlab.formats.tables.layout import is_number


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
