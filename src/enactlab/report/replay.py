"""A replay as data: shapes whose numbers change from frame to frame.

One player in the page draws every world's replay, so a world needs no JavaScript.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.report.style import BLUE, INK


@dataclass
class Scene:
    """One trial, ready to play. Any number may be a constant or hold one value a frame; NaN hides a shape."""

    title: str
    times: np.ndarray
    bounds: tuple[float, float, float, float]
    """Left, right, bottom and top, in the world's units."""
    shapes: list[dict[str, Any]] = field(default_factory=list)
    meters: list[dict[str, Any]] = field(default_factory=list)

    def _frames(self, values: ArrayLike) -> np.ndarray:
        return np.broadcast_to(np.asarray(values, float), self.times.shape)

    def circle(
        self, x: ArrayLike, y: ArrayLike, radius: ArrayLike, colour: str = BLUE, *,
        fill: bool = True, alpha: ArrayLike = 1.0,
    ) -> None:  # fmt: skip
        numbers = np.column_stack([self._frames(each) for each in (alpha, x, y, radius)])
        self.shapes.append({"kind": "circle", "colour": colour, "fill": fill, "frames": numbers})

    def path(
        self, points: list[tuple[ArrayLike, ArrayLike]], colour: str = INK, *,
        fill: bool = False, width: float = 1.5, alpha: ArrayLike = 1.0,
    ) -> None:  # fmt: skip
        """A line through `points`, or with `fill` a polygon. `width` is in pixels."""
        numbers = np.column_stack([self._frames(alpha), *(self._frames(v) for xy in points for v in xy)])
        self.shapes.append(
            {"kind": "path", "colour": colour, "fill": fill, "width": width, "frames": numbers}
        )

    def meter(self, label: str, values: ArrayLike, colour: str = BLUE) -> None:
        """A bar beside the scene for a quantity in [0, 1], such as a neuron's output."""
        self.meters.append({"label": label, "colour": colour, "frames": self._frames(values)})

    def as_dict(self) -> dict[str, Any]:
        def rounded(item: dict[str, Any]) -> dict[str, Any]:
            frames = item["frames"].round(3)
            frames = frames[:1] if (frames == frames[0]).all() else frames
            return item | {"frames": np.where(np.isfinite(frames), frames, None).tolist()}  # type: ignore[call-overload]

        return {
            "title": self.title,
            "times": self.times.round(4).tolist(),
            "bounds": [float(edge) for edge in self.bounds],
            "shapes": [rounded(shape) for shape in self.shapes],
            "meters": [rounded(meter) for meter in self.meters],
        }
