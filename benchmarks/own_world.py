"""A user's world against a built-in one of like size, on one core: python benchmarks/own_world.py

The tutorial's chemotaxis world and the built-in swaying world, each with two sensors, run the same circuit.
"""

import re
import tempfile
import time
from pathlib import Path

import numpy as np

import enactlab
from enactlab.search.circuit import Circuit
from enactlab.worlds.swaying import Swaying

with tempfile.TemporaryDirectory() as folder:
    tutorial = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text()
    (file := Path(folder, "chemotaxis.py")).write_text(re.search(r'"chemotaxis.py"\n(.*?)```', tutorial, re.DOTALL)[1])
    worlds = {
        "the tutorial's": enactlab.load_study(f"{file}:Chemotaxis").world,
        "built in": Swaying(rays=2, duration=60),
    }

for neurons in (2, 5):
    encoding = Circuit(neurons=neurons).encoding(2, 2)
    brain = encoding.brain(np.random.default_rng(0).uniform(-1, 1, encoding.size))
    rates = dict.fromkeys(worlds, 0.0)
    for _ in range(6):
        for name, world in worlds.items():
            start = time.process_time()
            enactlab.simulate(world, brain, 50_000, jobs=1)
            rates[name] = max(rates[name], 50_000 * world.steps / (time.process_time() - start) / 1e6)
    own, built_in = rates.values()
    print(
        f"{brain.size} neurons: {own:.0f} against {built_in:.0f} M steps/s, so it takes {built_in / own:.2f}× the time"
    )
