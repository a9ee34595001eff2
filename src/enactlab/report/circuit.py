"""A CTRNN's wiring diagram, and its neurons' activity over a trial."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from enactlab.brains.ctrnn import CTRNN
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, COLOURS, GREEN, GREY, INK, ORANGE, PURPLE, RED, colour, literal, subplots

_MAX_ARROWS = 250
_MAX_NUMBERED = 60  # neurons
_RADIUS = 0.19
ROLE_COLOURS = {"sensor": ORANGE, "inter": PURPLE, "motor": GREEN}
_ROLE_NAMES = {"sensor": "sensor neuron", "inter": "interneuron", "motor": "motor neuron"}


def roles(brain: CTRNN) -> list[str]:
    """Each neuron's role: "motor", "sensor" for a neuron that hears only from sensors, or "inter"."""
    fed = np.any(brain.weights, axis=0)
    return ["motor" if i in brain.motor_neurons else "inter" if fed[i] else "sensor" for i in range(brain.size)]


def _places(brain: CTRNN) -> tuple[np.ndarray, np.ndarray]:
    """Where the neurons and the sensors go: layers from top to bottom, or a ring if motors feed back."""
    role, places, sensors = np.array(roles(brain)), np.zeros((brain.size, 2)), len(brain.input_weights)

    def row(count: int, y: float, gap: float) -> np.ndarray:
        return np.column_stack([(np.arange(count) - (count - 1) / 2) * min(gap, 6 / max(count, 1)), np.full(count, y)])

    if np.any(np.array(brain.weights)[role == "motor"]):
        angle, radius = 2 * np.pi * (np.arange(brain.size) - 0.5) / brain.size, max(1.1, 0.11 * brain.size)
        return radius * np.column_stack([np.sin(angle), -np.cos(angle)]), row(sensors, max(2.3, radius + 1), 0.7)
    for name, y, gap in (("sensor", 1.5, 0.8), ("inter", 0.0, 1.1), ("motor", -1.5, 1.4)):
        places[role == name] = row(int((role == name).sum()), y, gap)
    return places, row(sensors, 2.15 if "sensor" in role else 1.5, 0.8)


def _loop(place: np.ndarray) -> np.ndarray:
    """A neuron's connection to itself: a ring on its outer side, clear of any arrow from above."""
    outward = place / np.hypot(*place) if abs(place[1]) > 1e-9 and place[1] < 0.95 * np.hypot(*place) else (0.7, -0.7)
    angle = np.linspace(0, 2 * np.pi, 25)
    return place + _RADIUS * (1.25 * np.array(outward) + 0.7 * np.column_stack([np.cos(angle), np.sin(angle)]))


def _arrow(start: np.ndarray, end: np.ndarray, bend: float) -> tuple[np.ndarray, np.ndarray]:
    """The shaft, a quadratic Bézier curve, and the head of an arrow between the rims of two neurons."""
    control = (start + end) / 2 + bend * (end - start)[::-1] * (1, -1)
    leaving, arriving = (way / np.hypot(*way) for way in (control - start, end - control))
    tip = end - _RADIUS * arriving
    base, wing = tip - 0.11 * arriving, 0.04 * arriving[::-1] * (1, -1)
    t = np.linspace(0, 1, 13 if bend else 2)[:, None]
    shaft = (1 - t) ** 2 * (start + _RADIUS * leaving) + 2 * t * (1 - t) * control + t**2 * base
    return shaft, np.array([tip, base + wing, base - wing])


def _draw_connections(axes: Any, weights: np.ndarray, top: float, neurons: np.ndarray, sensors: np.ndarray) -> None:
    """Two collections hold them all, since a patch for each takes ten times as long to draw."""
    places, shafts, heads, widths, inks, head_inks = np.vstack([sensors, neurons]), [], [], [], [], []
    weakest_first = np.argwhere(weights)[np.argsort(np.abs(weights[weights != 0]))]
    for row, target in weakest_first[-_MAX_ARROWS:]:
        source, strength = row - len(sensors), min(abs(weights[row, target]) / top, 1.0)
        widths.append(0.3 + 2.2 * strength)
        inks.append(to_rgba(BLUE if weights[row, target] > 0 else RED, 0.2 + 0.65 * strength))
        if source == target:
            shafts.append(_loop(neurons[target]))
            continue
        mutual = source >= 0 and weights[len(sensors) + target, source] != 0
        shaft, head = _arrow(places[row], neurons[target], 0.18 * (mutual or places[row, 1] == neurons[target, 1]))
        shafts.append(shaft)
        heads.append(head)
        head_inks.append(inks[-1])
    axes.add_collection(LineCollection(shafts, linewidths=widths, colors=inks))
    axes.add_collection(PolyCollection(heads, facecolors=head_inks, linewidths=0, zorder=2))


def _draw_nodes(axes: Any, role: list[str], neurons: np.ndarray, sensors: np.ndarray) -> None:
    discs = EllipseCollection(2 * _RADIUS, 2 * _RADIUS, 0, units="xy", offsets=neurons, offset_transform=axes.transData)
    discs.set(facecolor="white", edgecolor=[ROLE_COLOURS[each] for each in role], linewidth=2, zorder=3)
    axes.add_collection(discs)
    for i, place in enumerate(neurons if len(neurons) <= _MAX_NUMBERED else ()):
        axes.text(*place, str(i), ha="center", va="center_baseline", fontsize=8, color=INK, zorder=4)
    keys = axes.plot(*sensors.T, "s", color=GREY, ms=7, label="sensor") if len(sensors) else []
    for name, ink in ROLE_COLOURS.items():
        if name in role:
            keys.append(Line2D([], [], marker="o", ls="", mfc="white", mew=2, color=ink, label=_ROLE_NAMES[name]))
    tight = {"fontsize": 8, "handletextpad": 0, "columnspacing": 0.8}
    axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0.02), ncols=4, frameon=False, **tight)
    x, y = np.vstack([sensors, neurons]).T
    reach = np.abs(x).max() + 0.5
    axes.set(aspect="equal", xlim=(-reach, reach), ylim=(y.min() - 0.5, y.max() + 0.3))
    axes.axis("off")


def circuit_diagram(brain: CTRNN) -> Figure:
    """The strongest connections as arrows, beside all the weights as a matrix."""
    figure, (axes, grid) = subplots(1, 2, size=(8.6, 4.4), width_ratios=(3, 2))
    neurons, sensors = _places(brain)
    weights = np.vstack([np.reshape(brain.input_weights, (-1, brain.size)), brain.weights])
    # Input weights may be far larger, and would wash the rest out.
    top = np.abs(brain.weights).max() or np.abs(weights).max() or 1.0
    _draw_connections(axes, weights, top, neurons, sensors)
    _draw_nodes(axes, roles(brain), neurons, sensors)

    image = grid.imshow(np.ma.masked_equal(weights, 0), cmap="RdBu", vmin=-top, vmax=top, interpolation="none")
    names = [f"sensor {k}" for k in range(len(sensors))] + [str(i) for i in range(brain.size)]
    every = -(-len(names) // 26)
    grid.set_yticks(range(0, len(names), every), names[::every], fontsize=7)
    grid.set_xticks(range(0, brain.size, every), range(0, brain.size, every), fontsize=7)
    grid.set(xlabel="to neuron", ylabel="from")
    clipped = np.abs(weights).max() > top
    figure.colorbar(image, ax=grid, shrink=0.6, label="weight", extend="both" if clipped else "neither")
    return figure


def neuron_traces(record: xr.Dataset, brain: CTRNN, titles: list[str], body: int = 0) -> Figure:
    """Sensors and neuron outputs over time, one column a trial of the record."""
    role, time = np.array(roles(brain)), record["time"].to_numpy()
    rows = [("sensors", record["sensors"], np.arange(record.sizes["sensor"]))]
    groups = {"interneurons": role == "inter", "motor neurons": role == "motor"}
    rows += [(name, record["outputs"], np.flatnonzero(chosen)) for name, chosen in groups.items() if chosen.any()]
    figure, axes = subplots(
        len(rows), len(titles), size=(8.6, 0.7 + 1.45 * len(rows)), sharex=True, sharey="row", squeeze=False
    )
    for row, (name, values, items) in zip(axes, rows, strict=True):
        for trial, each in enumerate(row):
            series = values.isel(trial=trial, body=body).to_numpy()
            for k, item in enumerate(items):
                dashes = ("-", "--", ":")[k // len(COLOURS) % 3]
                each.plot(time, series[:, item], lw=1, color=colour(k), ls=dashes, label=str(item))
        row[0].set_ylabel(name)
        if name != "sensors":
            row[0].set(ylim=(-0.05, 1.05), yticks=(0, 0.5, 1))
        if 1 <= len(items) <= 14:
            tight = {"fontsize": 7, "handlelength": 1.4, "labelspacing": 0.25, "ncols": -(-len(items) // 7)}
            row[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, **tight)
    for top, bottom, title in zip(axes[0], axes[-1], titles, strict=True):
        top.set_title(literal(title), fontsize=10)
        bottom.set_xlabel("time")
    return figure


def add_neuron_meters(scene: Scene, trial: xr.Dataset, brain: object, body: int = 0, prefix: str = "") -> None:
    if isinstance(brain, CTRNN) and brain.size <= 40:
        for i, role in enumerate(roles(brain)):
            scene.meter(f"{prefix}{role} {i}", trial["outputs"].isel(body=body, neuron=i), ROLE_COLOURS[role])
