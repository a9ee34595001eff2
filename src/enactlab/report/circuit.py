"""A CTRNN's wiring diagram, and its neurons' activity over a trial."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from enactlab.brains.ctrnn import CTRNN
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, colour, literal, subplots

_MAX_ARROWS = 250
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
        angle = 2 * np.pi * (np.arange(brain.size) - 0.5) / brain.size
        return max(1.1, 0.11 * brain.size) * np.column_stack([np.sin(angle), -np.cos(angle)]), row(
            sensors, max(2.3, 0.11 * brain.size + 1), 0.7
        )
    for name, y, gap in (("sensor", 1.5, 0.8), ("inter", 0.0, 1.1), ("motor", -1.5, 1.4)):
        places[role == name] = row(int((role == name).sum()), y, gap)
    return places, row(sensors, 2.15 if "sensor" in role else 1.5, 0.8)


def circuit_diagram(brain: CTRNN) -> Figure:
    """The strongest connections as arrows, beside all the weights as a matrix."""
    figure, (axes, grid) = subplots(1, 2, size=(8.6, 4.4), width_ratios=(3, 2))
    neurons, sensors = _places(brain)
    places, role = np.vstack([sensors, neurons]), roles(brain)
    weights = np.vstack([np.reshape(brain.input_weights, (-1, brain.size)), brain.weights])
    # Input weights may be far larger, and would wash the rest out.
    top = np.abs(brain.weights).max() or np.abs(weights).max() or 1.0
    links = np.argwhere(weights)
    for i, j in links[np.argsort(np.abs(weights[weights != 0]))][-_MAX_ARROWS:]:
        strength = min(abs(weights[i, j]) / top, 1.0)
        style: dict[str, Any] = {
            "color": BLUE if weights[i, j] > 0 else RED,
            "lw": 0.3 + 2.2 * strength,
            "alpha": 0.2 + 0.65 * strength,
        }
        start, end = places[i], neurons[j]
        if i - len(sensors) == j:
            outward = end / np.hypot(*end) if abs(end[1]) > 1e-9 else np.array([0.7, -0.7])
            axes.add_patch(Circle(end + 1.25 * _RADIUS * outward, 0.7 * _RADIUS, fill=False, **style))
            continue
        along = (end - start) / np.hypot(*(end - start))
        mutual = i >= len(sensors) and weights[len(sensors) + j, i - len(sensors)] != 0
        bend = 0.18 if mutual or start[1] == end[1] else 0.0
        axes.add_patch(FancyArrowPatch(
            start + along * _RADIUS * (0.5 if i < len(sensors) else 1), end - along * _RADIUS, arrowstyle="-|>",
            mutation_scale=8, connectionstyle=f"arc3,rad={bend}", shrinkA=0, shrinkB=0, **style,
        ))  # fmt: skip
    for i, place in enumerate(neurons):
        axes.add_patch(Circle(place, _RADIUS, facecolor="white", edgecolor=ROLE_COLOURS[role[i]], lw=2, zorder=3))
        axes.text(*place, str(i), ha="center", va="center_baseline", fontsize=8, color=INK, zorder=4)
    axes.plot(*sensors.T, "s", color=GREY, ms=7)
    keys = [Line2D([], [], marker="s", ls="", color=GREY, label="sensor")]
    keys += [
        Line2D([], [], marker="o", ls="", mfc="white", mew=2, color=ink, label=_ROLE_NAMES[name])
        for name, ink in ROLE_COLOURS.items()
        if name in role
    ]
    axes.legend(
        handles=keys,
        loc="upper center",
        bbox_to_anchor=(0.5, 0.02),
        ncols=4,
        frameon=False,
        fontsize=8,
        handletextpad=0,
        columnspacing=0.8,
    )
    axes.set(
        aspect="equal",
        xlim=np.array([-1, 1]) * (np.abs(places[:, 0]).max() + 0.5),
        ylim=(places[:, 1].min() - 0.5, places[:, 1].max() + 0.3),
    )
    axes.axis("off")

    image = grid.imshow(np.ma.masked_equal(weights, 0), cmap="RdBu", vmin=-top, vmax=top)
    names = [f"sensor {k}" for k in range(len(sensors))] + [str(i) for i in range(brain.size)]
    every = -(-len(names) // 26)
    grid.set_yticks(range(0, len(names), every), names[::every], fontsize=7)
    grid.set_xticks(range(0, brain.size, every), range(0, brain.size, every), fontsize=7)
    grid.set(xlabel="to neuron", ylabel="from")
    figure.colorbar(
        image, ax=grid, shrink=0.6, label="weight", extend="both" if np.abs(weights).max() > top else "neither"
    )
    return figure


def neuron_traces(record: xr.Dataset, brain: CTRNN, titles: list[str], body: int = 0) -> Figure:
    """Sensors and neuron outputs over time, one column a trial of the record."""
    role = np.array(roles(brain))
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
                each.plot(
                    record["time"],
                    series[:, item],
                    lw=1,
                    color=colour(k),
                    ls=("-", "--", ":")[k // 6 % 3],
                    label=str(item),
                )
        row[0].set_ylabel(name)
        if 1 <= len(items) <= 14:
            row[-1].legend(
                loc="center left",
                bbox_to_anchor=(1, 0.5),
                frameon=False,
                fontsize=7,
                ncols=-(-len(items) // 7),
                handlelength=1.4,
                labelspacing=0.25,
            )
    for top, bottom, title in zip(axes[0], axes[-1], titles, strict=True):
        top.set_title(literal(title), fontsize=10)
        bottom.set_xlabel("time")
    return figure


def add_neuron_meters(scene: Scene, trial: xr.Dataset, brain: object, body: int = 0, prefix: str = "") -> None:
    if isinstance(brain, CTRNN) and brain.size <= 40:
        for i, role in enumerate(roles(brain)):
            scene.meter(f"{prefix}{role} {i}", trial["outputs"].isel(body=body, neuron=i), ROLE_COLOURS[role])
