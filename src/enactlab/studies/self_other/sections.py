"""The study's report, in the order of the paper's figures."""

import numpy as np
from matplotlib.figure import Figure

from enactlab.analysis.motion import instant_transfer
from enactlab.analysis.motion.conclusions import strong_edges
from enactlab.report.motion import draw_graph, heat_map
from enactlab.report.page import Page
from enactlab.report.replay import Scene
from enactlab.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, subplots
from enactlab.studies.base import Arrays, SeedRun
from enactlab.studies.self_other.experiments import CONDITIONS, CONTACT
from enactlab.studies.self_other.scenarios import SCENARIOS, f1, f1_interval
from enactlab.studies.self_other.signals import PAIRS
from enactlab.studies.self_other.trials import ARMS
from enactlab.worlds.arms import BALL, BASES, BOX_HALF_WIDTH, BOX_X, POINTS, RADIUS, RAIL_END, RAIL_Y

MOTORS = [f"{arm} {joint}" for arm in ("lower", "upper") for joint in ("base", "elbow", "wrist")]


def _replay(position: np.ndarray, dt: float) -> Scene:
    position = position[~np.isnan(position[:, 0, 0])][:500]
    scene = Scene("Reaching beside babbling", np.arange(len(position)) * dt, (-2.4, 2.4, -0.2, 3.2))
    scene.path([(-RAIL_END, RAIL_Y), (RAIL_END, RAIL_Y)], GREY)
    scene.circle(position[:, BALL, 0], RAIL_Y, RADIUS, ORANGE)
    for x, shade in ((-BOX_X, GREEN), (BOX_X, RED)):
        corners = [(x, RAIL_Y)] + BOX_HALF_WIDTH * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        scene.path([(x, y) for x, y in corners], shade, fill=True, alpha=0.35)
    for arm, base, shade in zip(ARMS, BASES, (BLUE, PURPLE), strict=True):
        scene.path([*((x, y) for x, y in position[:, arm].transpose(1, 2, 0)), base], shade, width=8)
    return scene


def _velocities(data: Arrays) -> Figure:
    figure, (left, right) = subplots(1, 2, size=(9, 3.8))
    heat_map(left, data["velocity"][0], POINTS, POINTS, "Correlation of x velocities", signed=True, top=1)
    by_contact = data["velocity"][1:, :BALL, BALL].T
    heat_map(right, by_contact, POINTS[:BALL], CONDITIONS[1:], "With the ball's, by contact", signed=True, top=1)
    return figure


def _motors(data: Arrays) -> Figure:
    figure, panels = subplots(1, 3, size=(11, 3.9), width_ratios=(1.4, 1, 1.2))
    heat_map(panels[0], data["motor"][0], MOTORS, POINTS, "Commands and x velocities", signed=True, top=1)
    by_contact = data["motor"][1:, :, BALL].T
    heat_map(panels[1], by_contact, MOTORS, CONDITIONS[1:], "With the ball's, by contact", signed=True, top=1)
    command, *velocities = data["base_scatter"].T
    for point, velocity in enumerate(velocities):
        shade = panels[2].plot(command, velocity, ".", ms=1.5, alpha=0.4, rasterized=True)[0].get_color()
        line = np.polyval(np.polyfit(command, velocity, 1), [-1, 1])
        panels[2].plot([-1, 1], line, color=shade, label=f"{POINTS[point]}, r = {data['motor'][0, 0, point]:.2f}")
    panels[2].set(xlabel="command to the lower base", ylabel="x velocity")
    panels[2].legend(frameon=False, fontsize=8, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure


def _signals(data: Arrays) -> Figure:
    """A row for each pair, and a column for each version. All share one axes, as thirty take seconds to lay out."""
    figure, axes = subplots(size=(10, 7))
    time = np.linspace(0, 0.92, data["pairs"].shape[-1])
    zeros = -3.6 * np.arange(len(PAIRS))
    for row, version in np.ndindex(data["pairs_at"].shape[:2]):
        transfer, zero = data["pairs_at"][row, version], zeros[row]
        axes.fill_between(version + time, zero, zero + transfer, color=GREEN, alpha=0.4, lw=0)
        for signal, shade in zip(data["pairs"][row], (BLUE, RED), strict=True):
            axes.plot(version + time, zero + signal, color=shade, lw=0.8)
        axes.text(version + time[-1], zero + 1.4, f"AT {transfer.sum():z.1f}", ha="right", fontsize=8)
    tests = zip(PAIRS, data["pairs_granger_p"], data["pairs_te"] / np.log(2), strict=True)
    axes.set_yticks(zeros, [f"{name}\nGranger p {p:.1g}\nTE {bits:.2f} bits" for name, p, bits in tests], fontsize=9)
    axes.set_xticks(np.arange(5) + time.mean(), [f"version {version}" for version in range(5)])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.margins(0.01)
    return figure


def _contact(contacts: np.ndarray) -> Figure:
    figure, axes = subplots(size=(7, 2.8))
    tip, ball = np.nan_to_num(contacts * np.sign(contacts[:, 1:, CONTACT, None])).mean(axis=0)
    tip, ball = np.array([tip, ball]) / (np.abs(ball).max() or 1)
    steps = np.arange(len(tip)) - CONTACT
    axes.plot(steps, tip, label="pusher's tip")
    axes.plot(steps, ball, label="ball")
    axes.fill_between(steps, instant_transfer(tip, ball, 3), color=GREEN, alpha=0.3, lw=0, label="AT, version 3")
    axes.set(xlabel="steps from first contact", ylabel="acceleration along the push")
    axes.legend(frameon=False)
    return figure


def _graphs(data: Arrays) -> Figure:
    figure, panels = subplots(2, 3, size=(11, 6.2))
    links = [(POINTS[i], POINTS[i + 1]) for i in (0, 1, 3, 4)]
    for (row, way), axes in np.ndenumerate(panels):
        net = data[("at", "push_graph")[row]][way]
        arrows = [(POINTS[i], POINTS[j], net[i, j] / net.max()) for i, j in np.argwhere(strong_edges(net))]
        draw_graph(axes, POINTS, [BLUE] * 3 + [PURPLE] * 3 + [ORANGE], links, arrows)
        trials = ("all trials", "ball went right", "ball went left")[way]
        axes.set_title(f"{('Acceleration Transfer', 'Push')[row]}: {trials}", fontsize=10)
    return figure


def _matrices(data: Arrays) -> Figure:
    figure, panels = subplots(1, 3, size=(11, 3.5))
    heat_map(panels[0], data["at"][0], POINTS, POINTS, "Acceleration Transfer", signed=True)
    heat_map(panels[1], data["granger_passed"], POINTS, POINTS, "Share of Granger tests passed")
    heat_map(panels[2], data["te"], POINTS, POINTS, "Transfer entropy, nats")
    return figure


def _table(runs: list[SeedRun]) -> list[dict[str, str]]:
    calls, truth = (np.concatenate([run.data[name] for run in runs], axis=-2) for name in ("calls", "truth"))
    rows = []
    for measure, drove, touched in zip(runs[0].data["measures"], *calls, strict=True):
        pooled = drove.reshape(-1, 2), truth[0].reshape(-1, 2)
        rows.append(
            {"measure": str(measure)}
            | {str(k): f"{score:.2f}" for k, score in enumerate(f1(drove, truth[0]), 1)}
            | {"all": "{:.3f} [{:.3f}, {:.3f}]".format(float(f1(*pooled)), *f1_interval(*pooled))}
            | {"touch": f"{f1(touched.reshape(-1, 2), truth[1].reshape(-1, 2)):.3f}"}
        )
    return rows


def add_sections(page: Page, runs: list[SeedRun], dt: float) -> None:
    data = runs[0].data
    page.replay([_replay(data["example"], dt)], "The boxes hide the ball, and don't collide.")
    page.heading("Which arm pushed the ball? (Table 1)")
    scenarios = "; ".join(f"{k} {name}" for k, name in enumerate(SCENARIOS, 1))
    page.table(
        _table(runs),
        f"F1 on trials that set no threshold, with a 95% interval. Scenarios: {scenarios}. "
        "The truth is that an arm drove the ball; in the last column, as in the paper, that it touched it. "
        "The last three rows are baselines. A measure that scores the same as the last found no useful threshold, "
        "as happens to signed AT when pushes go both ways.",
    )
    page.heading("Self and other")
    page.text(f"The figures are from seed {runs[0].seed}, and are numbered as in the paper.")
    page.figure("velocities", _velocities(data), "Figure 2. Both arms babble.")
    page.figure("motors", _motors(data), "Figure 3. What each motor moves.")
    page.heading("Autonomy")
    page.figure(
        "signals",
        _signals(data),
        "Figure 4. Transfer (green) from x (blue) to y (red) in six synthetic pairs of 200 steps. A pulse is 1 high.",
    )
    if count := len(data["contacts"]):
        caption = f"Figure 5. The mean of {count} first contacts, scaled to the ball's peak."
        page.figure("contact", _contact(data["contacts"]), caption)
    page.figure(
        "graphs",
        _graphs(data),
        "Figure 6B. One arm reaches and the other babbles. Acceleration Transfer runs along x, from "
        "the arm on the left to the one on the right, whoever pushes. The push measure ends at the ball.",
    )
    page.figure("matrices", _matrices(data), "Figures 6A and 7. From row to column, between x accelerations.")
