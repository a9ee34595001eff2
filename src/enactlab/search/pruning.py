"""Dropping the connections and neurons of a CTRNN that don't matter."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from pydantic import Field

from enactlab.brains.ctrnn import CTRNN
from enactlab.search.genes import Encoding
from enactlab.search.objective import Objective, scores_of
from enactlab.settings import Settings

Values = dict[str, np.ndarray]
_LINKS = ("weights", "input_weights")
_AT_ONCE = 64  # candidates in a batch: few enough to bound memory, and to let Ctrl-C through


class Pruning(Settings):
    enabled: bool = False
    """Whether to prune the champion, and then go on evolving what is left."""
    tolerance: float = Field(0.01, ge=0)
    """How much validation score the pruning may cost in all."""
    generations: int = Field(300, ge=0, le=10_000_000)
    """Generations to run after pruning."""


def _cuts(encoding: Encoding, values: Values) -> Iterator[tuple[str, np.ndarray]]:
    """Each connection, and each neuron's outgoing ones, with those that symmetry ties to them."""
    for block in encoding.blocks:
        if block.name in _LINKS:
            free = (block.low < block.high) & (values[block.name] != 0)
            source = np.nonzero(getattr(encoding.template, block.name))[0]
            groups = {frozenset([gene]) for gene in block.gene[free]}
            groups |= {frozenset(block.gene[free & (source == i)]) for i in source[free]}
            for genes in sorted(map(sorted, groups)):
                yield block.name, free & np.isin(block.gene, genes)


def _candidates(encoding: Encoding, values: Values, mean_output: np.ndarray) -> Iterator[Values]:
    source, target = np.nonzero(encoding.template.weights)  # type: ignore[attr-defined]
    biases = next(block for block in encoding.blocks if block.name == "biases")
    for name, cut in _cuts(encoding, values):
        without = values | {name: np.where(cut, 0.0, values[name])}
        yield without
        if name == "weights":  # a neuron that hardly varies is only a bias to its targets
            lost = np.bincount(target, cut * values[name] * mean_output[source], len(mean_output))
            genome = np.zeros(encoding.size)
            biases.encode(values["biases"] + lost, genome)
            yield without | {"biases": biases.decode(genome)}


def _what_is_left(encoding: Encoding, values: Values) -> tuple[Encoding, CTRNN]:
    """The circuit without the neurons that no longer reach a motor, and an encoding with its ranges and ties."""
    template: Any = encoding.template
    whole = template.with_parameters(values)
    weights, inputs = np.array(whole.weights), np.array(whole.input_weights)
    kept = np.isin(np.arange(whole.size), whole.motor_neurons)
    for _ in range(whole.size):
        kept |= weights[:, kept].any(axis=1)
    weights, inputs = weights * np.outer(kept, kept), inputs * kept
    items = {
        "weights": weights[np.nonzero(template.weights)],
        "input_weights": inputs[np.nonzero(template.input_weights)],
    }
    agent = CTRNN.parse(
        {name: np.array(getattr(whole, name))[kept] for name in ("taus", "biases", "gains")}
        | {"weights": weights[np.ix_(kept, kept)], "input_weights": inputs[:, kept]}
        | {"motor_neurons": (np.cumsum(kept) - 1)[whole.motor_neurons]}
    )
    return Encoding(agent, [block.only(items.get(block.name, kept) != 0) for block in encoding.blocks]), agent


def prune(
    objective: Objective, genome: np.ndarray, trials: Any, tolerance: float,
    progress: Callable[[str], None] = lambda text: None,
) -> tuple[Encoding, CTRNN]:  # fmt: skip
    """Make the cheapest cut for each connection lost, again and again, while the score stays within `tolerance`."""
    encoding, simulator = objective.encoding, objective.simulator

    def run(options: list[Values], **more: Any) -> Any:
        stacked = {f"brain.{name}": np.array([option[name] for option in options]) for name in options[0]}
        return simulator.run(trials, genomes=stacked, **more)

    def scores(options: list[Values]) -> np.ndarray:
        means = []
        for first in range(0, len(options), _AT_ONCE):
            progress(f"pruning, {links(values)} connections left")
            some = options[first : first + _AT_ONCE]
            means.append(scores_of(run(some), objective.score).reshape(len(some), -1).mean(axis=1))
        return np.concatenate(means)

    def links(option: Values) -> int:
        return sum(int(np.count_nonzero(option.get(name, 0))) for name in _LINKS)

    values = encoding.decode(genome)
    score = scores([values])[0]
    floor = score - tolerance
    while True:
        record = run([values], record=["brain.outputs"], every=max(1, simulator.world.steps // 50)).record
        options = list(
            _candidates(encoding, values, record["brain.outputs"].mean(["trial", "time", "body"]).to_numpy())
        )
        if not options or not ((after := scores(options)) >= floor).any():
            return _what_is_left(encoding, values)
        cost = (score - after) / (links(values) - np.array([links(option) for option in options]))
        best = np.argmin(np.where(after >= floor, cost, np.inf))
        values, score = options[best], after[best]
