"""The double-TV test: a live partner against a recording of the same partner."""

import numpy as np
import xarray as xr

from enactlab.analysis.contacts import mutual_share
from enactlab.brains.playback import Playback
from enactlab.engine import Brain, Columns, simulate
from enactlab.worlds.crossing import Crossing


def double_tv(world: Crossing, agent: Brain, trials: Columns, jobs: int | None = None) -> xr.Dataset:
    """Two agents interact for the world's duration. Then, for half as long again, "down" either stays live or
    repeats its own last movements, deaf to "up".

    Returns `score` and `mutual` (the share of time in mutual crossing) in that last part, and `position` and
    `touching` throughout, over condition and trial.
    """
    before, after = world.steps, max(1, world.steps // 2)
    longer = world.replace(duration=(before + after) * world.dt, transient=before * world.dt)
    live = simulate(longer, agent, trials, record=["motors", "position", "touching"], jobs=jobs)
    commands = live.record["motors"].isel(body=1).to_numpy()[:, 1 : before + 1]
    tape = np.concatenate([commands, commands[:, -after:]], axis=1)
    # The tape holds the noise that "down" had, so it must not get it a second time; nor, then, does "up".
    replayed = simulate(
        longer.replace(motor_noise=0), [agent, Playback(commands=tape[0].tolist())],
        trials | {"brain1.tape": tape.reshape(len(tape), -1)}, record=["position", "touching"], jobs=jobs,
    )  # fmt: skip

    def summary(record: xr.Dataset) -> xr.Dataset:
        late = record.isel(time=slice(before, None))
        mutual = mutual_share(late.assign_coords(time=late["time"] - late["time"][0]))
        shown = record[["position", "touching"]].isel(time=slice(None, None, 10)).reset_coords(drop=True)
        return shown.assign(score=record["score"].reset_coords(drop=True), mutual=("trial", mutual))

    both = xr.concat([summary(live.record), summary(replayed.record)], "condition")
    return both.assign_coords(condition=["live", "playback"]).assign_attrs(switch=before * world.dt)
