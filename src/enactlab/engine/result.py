"""What a batch of trials gives back."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from platform import python_version
from typing import TYPE_CHECKING, Any

import numpy as np

from enactlab._version import __version__
from enactlab.engine.layout import Variable
from enactlab.engine.parts import Columns, World
from enactlab.errors import EnactlabError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


_version = cache(version)  # each call would read the package's metadata


def versions() -> dict[str, str]:
    """The software that decides a result."""
    libraries = {name: _version(name) for name in ("numpy", "numba", "llvmlite")}
    return {"enactlab": __version__, "python": python_version()} | libraries


@dataclass(frozen=True)
class Samples:
    times: np.ndarray
    variables: dict[str, list[Variable]]
    values: np.ndarray  # (trial, sample, cell), the variables' cells end to end


@dataclass(frozen=True, repr=False)
class Result:
    """The trials that were run and what came of them. `result["score"]` is an outcome or a trial column."""

    world: World
    trials: Columns
    outcomes: Columns
    final: dict[str, Any]
    """The world's state when each trial ended; the first axis is the trial."""
    brains: list[dict[str, Any]]
    """The same for each body's brain, if `keep_brains` was set."""
    seeds: np.ndarray
    """Each trial's seed. Given back as a column `seed`, they repeat the trials' noise."""
    way: str
    samples: Samples | None

    def __getitem__(self, name: str) -> np.ndarray:
        return (self.trials | self.outcomes)[name]

    def __len__(self) -> int:
        return len(self.seeds)

    def table(self) -> "pd.DataFrame":
        """One row a trial: its columns, then its outcomes."""
        import pandas as pd

        return pd.DataFrame({k: v for k, v in (self.trials | self.outcomes).items() if np.ndim(v) == 1})

    def __repr__(self) -> str:
        return f"{len(self):,} trials of {type(self.world).__name__}, run the {self.way} way\n{self.table()}"

    def _repr_html_(self) -> str:
        return str(self.table()._repr_html_())

    @cached_property
    def record(self) -> "xr.Dataset":
        """What was recorded, over trial, time, body and each vector's own axis. NaN follows an early end."""
        import xarray as xr

        if self.samples is None:
            raise EnactlabError("Nothing was recorded. Pass record=True, or the names to record.")
        data, at = {}, 0
        for name, variables in self.samples.variables.items():
            first, size = variables[0], max(v.size for v in variables)
            bodies = 1 if first.body is None else self.world.bodies
            block = self.samples.values[:, :, at : at + sum(v.size for v in variables)]
            at += block.shape[2]
            if block.shape[2] != bodies * size:  # the bodies' brains differ
                pieces = np.split(block, np.cumsum([v.size for v in variables])[:-1], axis=2)
                block = np.full((*block.shape[:2], bodies * size), np.nan, block.dtype)
                for variable, piece in zip(variables, pieces, strict=True):
                    block[:, :, (variable.body or 0) * size :][:, :, : variable.size] = piece
            axes = ({} if first.body is None else {"body": bodies}) | ({first.dim: size} if first.shape else {})
            data[name] = (("trial", "time", *axes), block.reshape(*block.shape[:2], *axes.values()))
        table = {"seed": self.seeds} | self.trials | self.outcomes
        labels = {k: ("trial", v) for k, v in table.items() if np.ndim(v) == 1 and k not in data}
        about = {"world": self.world.model_dump_json(), "way": self.way} | versions()
        record = xr.Dataset(data, labels | {"time": self.samples.times}, about)
        return record.assign_coords({d: np.arange(n) for d, n in record.sizes.items() if d not in record.coords})
