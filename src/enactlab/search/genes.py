"""Between a genome, whose genes lie in [-1, 1], and a brain's parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enactlab.engine import Brain, Wiring
from enactlab.errors import EnactlabError, suggest

MAX_GENES = 20_000


@dataclass(frozen=True)
class Block:
    """How one parameter vector is read off a genome. Items that share a gene are tied."""

    name: str
    gene: np.ndarray
    low: np.ndarray
    high: np.ndarray
    exponential: bool = False

    @cached_property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        """The middle of each range, and half of its length."""
        low, high = (np.log(self.low), np.log(self.high)) if self.exponential else (self.low, self.high)
        return 0.5 * (high + low), 0.5 * (high - low)

    def decode(self, genomes: np.ndarray) -> np.ndarray:
        values = self._scale[0] + self._scale[1] * genomes[..., self.gene]
        return np.clip(np.exp(values), self.low, self.high) if self.exponential else values

    def encode(self, values: np.ndarray, genome: np.ndarray) -> None:
        """Set this block's genes in `genome` to those that come nearest to `values`."""
        (middle, half), free = self._scale, self.low < self.high
        values = np.log(values) if self.exponential else values
        genome[self.gene[free]] = np.clip((values - middle)[free] / half[free], -1, 1)

    def only(self, kept: np.ndarray) -> "Block":
        return Block(self.name, self.gene[kept], self.low[kept], self.high[kept], self.exponential)


class Encoding:
    """A template brain, and the blocks of genes that fill in its parameters."""

    def __init__(self, template: Brain, blocks: Sequence[Block]) -> None:
        """A block's gene numbers need only be equal where items are tied: they are numbered afresh here."""
        self.template, self.blocks, self.size = template, [], 0
        for block in blocks:
            free, gene = block.low < block.high, np.zeros(len(block.gene), int)
            distinct, numbers = np.unique(block.gene[free], return_inverse=True)
            gene[free] = self.size + numbers
            self.size += len(distinct)
            if len(gene):
                self.blocks.append(Block(block.name, gene, block.low, block.high, block.exponential))
        if not 1 <= self.size <= MAX_GENES:
            raise EnactlabError(f"A search needs from 1 to {MAX_GENES:,} genes, and this brain has {self.size:,}.")

    @classmethod
    def of(cls, brain: Brain) -> "Encoding":
        """One gene for each item of each parameter that the brain lists in `genes`."""
        parameters, blocks = brain.parameters(), []
        for name, (low, high) in brain.genes.items():
            if name not in parameters:
                raise EnactlabError(f"The gene '{name}' is not a parameter. {suggest(name, parameters)}")
            count = np.size(getattr(parameters[name], "values", parameters[name]))
            blocks.append(Block(name, np.arange(count), np.full(count, float(low)), np.full(count, float(high))))
        return cls(brain, blocks)

    def decode(self, genomes: np.ndarray) -> dict[str, np.ndarray]:
        return {block.name: block.decode(genomes) for block in self.blocks}

    def brain(self, genome: np.ndarray) -> Brain:
        like = self.template.parameters()
        return self.template.with_parameters(
            {name: v[0] if np.isscalar(like[name]) else v for name, v in self.decode(genome).items()}
        )

    def _values(self, brain: Brain, name: str) -> np.ndarray | None:
        """`brain`'s parameter, laid out as the template's is; None if it doesn't fit."""
        ours, theirs = self.template.parameters()[name], brain.parameters().get(name)
        if isinstance(ours, Wiring) and isinstance(theirs, Wiring):
            weights = dict(zip(theirs.edges, theirs.values, strict=True))
            return np.array([weights.get(e, 0.0) for e in ours.edges]) if weights.keys() <= {*ours.edges} else None
        return np.atleast_1d(theirs).astype(float) if theirs is not None and np.size(theirs) == np.size(ours) else None

    def encode(self, brain: Brain) -> np.ndarray:
        """The genome of a saved agent. Raises `EnactlabError` if no genome gives that agent."""
        genome = np.zeros(self.size)
        for block in self.blocks:
            if (values := self._values(brain, block.name)) is not None:
                block.encode(values, genome)
        decoded = self.decode(genome)
        for name in self.template.parameters():
            values, wanted = self._values(brain, name), decoded.get(name, self._values(self.template, name))
            if values is None or wanted is None:
                reason = "has another size or wiring: change brain.neurons or brain.topology"
            elif not np.allclose(values, wanted, atol=1e-6):
                k = np.argmax(np.abs(values - wanted))
                reason = (
                    f"has {values[k]:g} where the nearest genome has {wanted[k]:g}: widen that range in [brain], "
                    "or turn off brain.symmetric and brain.alike_sensors"
                )
            else:
                continue
            raise EnactlabError(f"The starting agent doesn't fit the search. In {name.lstrip('_')} it {reason}.")
        return genome
