"""The report: one offline HTML file, with each figure saved beside it as SVG and PDF."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib import rc_context
from matplotlib.figure import Figure

from enactlab._version import __version__
from enactlab.formats.atomic import write_atomic
from enactlab.report.replay import Scene


def cell(value: Any) -> str:
    """A value as it reads best in a table."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return "–" if np.isnan(value) else f"{value:.0f}" if 1e4 <= abs(float(value)) < 1e9 else f"{value:.4g}"
    return "–" if value is None else str(value)


class Page:
    """A report, built from top to bottom. All text is escaped, so users' names are safe to pass."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title, self.subtitle = title, subtitle
        self.blocks: list[dict[str, Any]] = []
        self.files: dict[str, bytes] = {}

    def heading(self, text: str) -> None:
        self.blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self.blocks.append({"kind": "text", "text": text})

    def note(self, title: str, text: str, *, warning: bool = False) -> None:
        """A finding, or with `warning` a doubt, set off from the text."""
        self.blocks.append({"kind": "note", "title": title, "text": text, "warning": warning})

    def tiles(self, tiles: Iterable[tuple[str, Any, str]]) -> None:
        """Headline numbers, each a label, a value and a line of detail."""
        self.blocks.append({"kind": "tiles", "tiles": [(a, cell(value), b) for a, value, b in tiles]})

    def table(self, rows: Iterable[Mapping[str, Any]], caption: str = "") -> None:
        """One mapping a row, as from `DataFrame.to_dict("records")`."""
        rows = list(rows)
        columns = list(dict.fromkeys(key for row in rows for key in row))
        cells = [[cell(row.get(key)) for key in columns] for row in rows]
        self.blocks.append({"kind": "table", "columns": columns, "rows": cells, "text": caption})

    def listing(self, title: str, text: str) -> None:
        """Preformatted text, folded away until it is clicked."""
        self.blocks.append({"kind": "listing", "title": title, "text": text})

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure, and save it as `figures/NAME.svg` and `.pdf`."""
        # Lay out once. While a figure has any engine, even "none", each save draws it twice.
        if (engine := figure.get_layout_engine()) is not None:
            engine.execute(figure)
        with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
        for suffix in ("svg", "pdf"):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, dpi=150)
            self.files[f"figures/{name}.{suffix}"] = buffer.getvalue()
        image = base64.b64encode(self.files[f"figures/{name}.svg"]).decode()
        self.blocks.append({"kind": "figure", "name": name, "image": image, "text": caption})

    def replay(self, scenes: Sequence[Scene], caption: str = "") -> None:
        """A player with a menu of scenes. A few hundred frames a scene keep the page small."""
        self.blocks.append({"kind": "replay", "scenes": [s.as_dict() for s in scenes], "text": caption})

    def html(self) -> str:
        templates = Environment(loader=PackageLoader("enactlab.report", "assets"), autoescape=True)
        return templates.get_template("page.html").render(page=self, version=__version__)

    def write(self, folder: str | Path) -> Path:
        """Write `report.html` and the figures into `folder`; return the report's path."""
        for name, content in (self.files | {"report.html": self.html().encode()}).items():
            write_atomic(Path(folder, name), content)
        return Path(folder, "report.html")
