"""A life: one trial after another, each begun by the agent that the last one left."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from enactlab.brains.schemas.agent import SchemaAgent
from enactlab.engine import Intervention, Result, World, simulate
from enactlab.engine.layout import Layout
from enactlab.engine.trials import Batch
from enactlab.errors import EnactlabError


def live(
    world: World,
    agent: SchemaAgent,
    trials: Any,
    *,
    interventions: Sequence[Intervention] = (),
    record: bool | Sequence[str] = False,
    seed: int = 0,
) -> Iterator[tuple[Result, SchemaAgent]]:
    """Yield each trial's result, with the agent as it is afterwards. The arguments are those of `simulate`.

    `interventions` act in every trial. A number of `trials` are drawn from the seed and the agent's age, so
    a life that is carried on with the same seed meets new ones.
    """
    if world.bodies != 1:
        raise EnactlabError(f"A life needs a world with one body, and this one has {world.bodies}.")
    stage = int(np.random.SeedSequence([seed, agent.memory.trials]).generate_state(1)[0])
    batch = Batch(world, Layout(world, [agent]), trials, stage, {}, noisy=False)
    table = batch.table | {"seed": batch.seeds}
    for k in range(batch.count):
        trial = {name: column[k : k + 1] for name, column in table.items()}
        result = simulate(world, agent, trial, interventions=interventions, record=record, keep_brains=True)
        agent = agent.after(result.brains[0]["mind"][0], skip=round(world.sensor_delay / world.dt))
        yield result, agent
