"""The double-TV test: a live partner against a recording of the same partner."""

import numpy as np
import xarray as xr

from enactlab.analysis.contacts import mutual_share
from enactlab.brains.playback import Playback
from enactlab.engine import Brain, Columns, Simulator
from enactlab.worlds.crossing import Crossing

_EVERY = 10  # steps between the samples that are returned
_AT_ONCE = 800_000  # trials × steps, since a recording and its contacts need every step


def _late_part(simulator: Simulator, trials: Columns, switch: int) -> xr.Dataset:
    """One condition of the test. `switch` is the step from which it is scored."""
    steps, dt = simulator.world.steps, simulator.world.dt
    late = simulator.run(trials, record=["touching"], times=np.arange(switch, steps + 1) * dt).record
    mutual = mutual_share(late.assign_coords(time=late["time"] - late["time"][0]))
    shown = simulator.run(trials, record=["position", "touching"], times=np.arange(0, steps + 1, _EVERY) * dt)
    return shown.record.reset_coords(drop=True).assign(score=("trial", shown["score"]), mutual=("trial", mutual))


def _commands(simulator: Simulator, trials: Columns) -> np.ndarray:
    """What "down" does at each step, noise included, as (trial, step, motor)."""
    return simulator.run(trials, record=["motors"]).record["motors"].to_numpy()[:, 1:, 1]


def double_tv(world: Crossing, agent: Brain, trials: Columns, jobs: int | None = None) -> xr.Dataset:
    """Two agents interact for the world's duration. Then, for half as long again, "down" either stays live or
    repeats its own last movements, deaf to "up".

    Returns `score` and `mutual` (the share of time in mutual crossing) in that last part, and `position` and
    `touching` throughout, over condition and trial.
    """
    before, after = world.steps, max(1, world.steps // 2)
    longer = world.replace(duration=(before + after) * world.dt, transient=before * world.dt)
    live = Simulator(longer, agent, jobs=jobs)
    silence = Playback(commands=np.zeros((longer.steps, world.motors)).tolist())
    replayed = Simulator(longer, [agent, silence], jobs=jobs)
    drawn = live.run(trials)
    columns, parts = drawn.trials | {"seed": drawn.seeds}, []
    size = 2 ** max(0, int(np.log2(_AT_ONCE / longer.steps)))  # a power of 2 fills whole batches of lanes
    for first in range(0, len(drawn), size):
        some = {name: values[first : first + size] for name, values in columns.items()}
        commands = _commands(live, some)[:, :before]
        tape = np.concatenate([commands, commands[:, -after:]], axis=1)
        if np.any(some.get("motor_noise", world.motor_noise)):
            # The tape holds the noise that "down" had, and the loop will add it again.
            tape -= _commands(replayed, some)
        taped = some | {"brain1.tape": tape.reshape(len(tape), -1)}
        parts.append(xr.concat([_late_part(live, some, before), _late_part(replayed, taped, before)], "condition"))
    labels = {name: ("trial", values) for name, values in columns.items() if values.ndim == 1}
    labels |= {"trial": ("trial", np.arange(len(drawn))), "condition": ("condition", np.array(["live", "playback"]))}
    return xr.concat(parts, "trial").assign_coords(labels).assign_attrs(switch=before * world.dt)
