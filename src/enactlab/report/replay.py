"""A replay as data: shapes whose numbers change from frame to frame.

One player in the page draws every world's replay, so a world needs no JavaScript.
"""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enactlab.errors import EnactlabError
from enactlab.formats.atomic import write_atomic
from enactlab.report.style import BLUE, INK


@dataclass
class Scene:
    """One trial, ready to play. Any number may be a constant or hold one value a frame; NaN hides a shape."""

    title: str
    times: np.ndarray
    bounds: tuple[float, float, float, float] | None = None
    """Left, right, bottom and top, in the world's units. By default, whatever holds every shape."""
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
        self.shapes.append({"kind": "path", "colour": colour, "fill": fill, "width": width, "frames": numbers})

    def meter(self, label: str, values: ArrayLike, colour: str = BLUE) -> None:
        """A bar beside the scene for a quantity in [0, 1], such as a neuron's output."""
        self.meters.append({"label": label, "colour": colour, "frames": self._frames(values)})

    def extent(self) -> list[float]:
        if self.bounds is not None:
            return [float(edge) for edge in self.bounds]
        corners = [np.zeros((0, 2))]
        for shape in self.shapes:
            v = shape["frames"][:, 1:]
            corners += [v[:, :2] - v[:, 2:], v[:, :2] + v[:, 2:]] if shape["kind"] == "circle" else [v.reshape(-1, 2)]
        points = np.vstack(corners)
        points = points[np.isfinite(points).all(axis=1)]
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
        margin = 0.05 * (high - low).max() or 1.0
        return [low[0] - margin, high[0] + margin, low[1] - margin, high[1] + margin]

    def save_gif(self, path: str | Path, width: int = 640, *, overwrite: bool = True) -> None:
        from enactlab.report.gif import as_gif

        if Path(path).suffix.lower() != ".gif" or (Path(path).exists() and not overwrite):
            raise EnactlabError(f"Cannot write {path}: name a new file that ends in .gif.")
        write_atomic(path, as_gif(self, width))

    def _repr_html_(self) -> str:
        from enactlab.report.gif import as_gif

        return f'<img alt="Replay" src="data:image/gif;base64,{base64.b64encode(as_gif(self)).decode()}">'

    def as_dict(self) -> dict[str, Any]:
        def rounded(item: dict[str, Any]) -> dict[str, Any]:
            frames = item["frames"].round(3)
            frames = frames[:1] if (frames == frames[0]).all() else frames
            return item | {"frames": np.where(np.isfinite(frames), frames, np.array(None)).tolist()}

        return {
            "title": self.title,
            "times": self.times.round(4).tolist(),
            "bounds": self.extent(),
            "shapes": [rounded(shape) for shape in self.shapes],
            "meters": [rounded(meter) for meter in self.meters],
        }
