"""What all figures share: colours and a way to start one."""

import io
from typing import Any

from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, PURPLE, ORANGE, SKY = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
)  # fmt: skip
GREY, INK = "#8A8F98", "#1F2328"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain figure only once pyplot has been imported."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def subplots(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (8.0, 3.4), **options: Any
) -> tuple[Figure, Any]:
    """Like `pyplot.subplots`, but with no window and no change to the user's matplotlib state."""
    figure = _Figure(figsize=size, layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
        each.set_prop_cycle(color=COLOURS)
    return figure, axes


def literal(text: object) -> str:
    """A user's text, safe from being read as matplotlib mathematics."""
    return str(text).replace("$", r"\$")
