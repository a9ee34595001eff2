"""A replay as an animated GIF, drawn as `assets/replay.js` draws it."""

import io
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from enactlab.errors import EnactlabError

if TYPE_CHECKING:
    from enactlab.report.replay import Scene

MAX_FRAMES = 200
_SMOOTH = 2  # drawn at this many times the size, then reduced


def _frame(scene: "Scene", index: int, width: int, extent: list[float]) -> Image.Image:
    image = Image.new("RGB", (width, width * 9 // 16), "white")
    pen, height, unit = ImageDraw.Draw(image, "RGBA"), image.height, width / 860
    left, right, bottom, top = extent
    room = width * (0.73 if scene.meters else 1)
    scale = 0.92 * min(room / (right - left), height / (top - bottom))
    for shape in scene.shapes:
        alpha, numbers = shape["frames"][index, 0], shape["frames"][index, 1:]
        if not (alpha > 0 and np.isfinite(numbers).all()):
            continue
        ink = (*ImageColor.getrgb(shape["colour"])[:3], round(255 * min(alpha, 1)))
        line = max(1, round(shape.get("width", 1.5) * unit))
        points = numbers[: len(numbers) // 2 * 2].reshape(-1, 2) - ((left + right) / 2, (bottom + top) / 2)
        xy = (points * (scale, -scale) + (room / 2, height / 2)).ravel().tolist()
        if shape["kind"] == "circle":
            pen.circle(
                xy, scale * abs(numbers[2]), ink if shape["fill"] else None, None if shape["fill"] else ink, line
            )
        elif shape["fill"]:
            pen.polygon(xy, ink)
        else:
            pen.line(xy, ink, line)
    pen.rectangle((room, 0, width, height), "white")
    pitch = min(26 * unit, 0.95 * height / max(1, len(scene.meters)))
    for row, meter in enumerate(scene.meters):
        y, x = height / 2 + pitch * (row + 0.5 - len(scene.meters) / 2), room + 105 * unit
        pen.text(
            (x - 8 * unit, y), meter["label"], "#59636e", anchor="rm", font_size=max(1, min(14 * unit, 0.8 * pitch))
        )
        for paint, level in (("#eceff2", 1), (meter["colour"], np.clip(np.nan_to_num(meter["frames"][index]), 0, 1))):
            pen.rectangle((x, y - 0.3 * pitch, x + 112 * unit * level, y + 0.3 * pitch), paint)
    pen.text((10 * unit, 8 * unit), f"{scene.title}   t = {scene.times[index]:.1f}", "#59636e", font_size=15 * unit)
    return image.reduce(_SMOOTH)


def as_gif(scene: "Scene", width: int = 640) -> bytes:
    if not 100 <= width <= 2000:
        raise EnactlabError("A GIF may be from 100 to 2000 pixels wide.")
    chosen = np.unique(np.linspace(0, len(scene.times) - 1, MAX_FRAMES).astype(int))
    extent = scene.extent()
    frames = (_frame(scene, i, _SMOOTH * width, extent).quantize(128, Image.Quantize.FASTOCTREE) for i in chosen)
    buffer = io.BytesIO()
    next(frames).save(buffer, "GIF", save_all=True, append_images=frames, duration=40, loop=0)
    return buffer.getvalue()
