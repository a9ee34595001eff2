"""The run folder. Each file appears whole or not at all, and a seed is finished once it has `result.json`."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock, Timeout

from enactlab.engine import Brain
from enactlab.errors import EnactlabError
from enactlab.formats import agents
from enactlab.formats.atomic import to_json, to_npz, write_atomic
from enactlab.studies.base import Arrays, SeedRun, best_of

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. The system frees the lock however this process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise EnactlabError(f"Another run is at work in {folder}.") from None
    except OSError as error:
        raise EnactlabError(f"Cannot write in {folder}: {error.strerror}.") from None
    with lock:
        yield


def require_empty(folder: Path) -> None:
    if folder.is_file():
        raise EnactlabError(f"{folder} is a file. Choose a folder for the results.")
    if any(not entry.name.startswith(".") for entry in folder.glob("*")):
        hint = f", or finish that run with `enactlab resume {folder}`" * any(
            (folder / name).exists() for name in ("run.json", "sweep.json")
        )
        raise EnactlabError(f"{folder} is not empty, and a run never overwrites. Choose a new folder{hint}.")


def read_json(path: Path, *keys: str) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise EnactlabError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if missing := [key for key in keys if not isinstance(document, dict) or key not in document]:
        raise EnactlabError(f"{path} is damaged: it has no '{missing[0]}'.")
    return document


def read_plan(path: Path, *keys: str) -> dict[str, Any]:
    """The file that says what a run, sweep or ledger is to do."""
    if (found := read_json(path, "format")["format"]) != FORMAT:
        raise EnactlabError(f"{path.parent} has format {found}, but this enactlab reads format {FORMAT}.")
    return read_json(path, *keys)


class Archive(Mapping[str, np.ndarray]):
    """The arrays of a `.npz` file, each read when it is asked for, so that many seeds take little memory."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with np.load(self.path, allow_pickle=False) as archive:
                yield archive
        except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
            raise EnactlabError(f"{self.path} is damaged or missing: {error}.") from None

    def __getitem__(self, name: str) -> np.ndarray:
        with self._open() as archive:
            return archive[name]

    def __iter__(self) -> Iterator[str]:
        with self._open() as archive:
            return iter(archive.files)

    def __len__(self) -> int:
        return len(list(iter(self)))


def seed_files(run: SeedRun, about: Mapping[str, Any]) -> dict[str, bytes]:
    """A finished seed as files, in the order in which they must be written."""
    about = {**about, "seed": run.seed}
    files = {f"{name}.json": agents.agent_text(brain, **about).encode() for name, brain in run.others.items()}
    if run.agent is not None:
        files["agent.json"] = agents.agent_text(run.agent, **about, metrics=run.metrics).encode()
    result = {"seed": run.seed, "metrics": run.metrics, "doubts": run.doubts}
    return files | {"data.npz": to_npz(run.data), "result.json": to_json(result).encode()}


class _StoredSeed(SeedRun):
    """A finished seed. Its agent is read when it is asked for."""

    def __init__(self, folder: Path, own: type[Brain] | None) -> None:
        result = read_json(folder / "result.json", "seed", "metrics", "doubts")
        self.seed, self.doubts, self.others = result["seed"], result["doubts"], {}
        self.metrics = {name: np.nan if value is None else value for name, value in result["metrics"].items()}
        self.data = Archive(folder / "data.npz")  # type: ignore[assignment]
        self.path, self._own = folder / "agent.json", own

    @property
    def agent(self) -> Brain | None:  # type: ignore[override]
        return agents.load_agent(self.path, own=self._own) if self.path.exists() else None

    def __repr__(self) -> str:
        return f"SeedRun(seed={self.seed}, metrics={self.metrics})"


class Run:
    """A run folder, finished or not. Opening one reads only data: it runs none of its author's code."""

    def __init__(self, folder: str | Path, own: type[Brain] | None = None) -> None:
        """`own` is the class of the agents' brain, if that is a user's."""
        self.folder, self.own = Path(folder), own
        if not (self.folder / "run.json").is_file():
            raise EnactlabError(f"{folder} is not a run folder: it has no run.json.")
        plan = read_plan(self.folder / "run.json", "seeds", "settings", "versions", "headline")
        self.settings: dict[str, Any] = plan["settings"]
        self.versions: dict[str, str] = plan["versions"]
        self.headline: list[str] = plan["headline"]
        self.seeds = [int(seed) for seed in plan["seeds"]]
        self.code: dict[str, str] = plan.get("code", {})

    def unpack_code(self) -> None:
        """Put the user's files, as they were when the run began, beside settings.toml."""
        for name, text in self.code.items():
            path = (self.folder / name).resolve()
            if path.suffix != ".py" or not path.is_relative_to(self.folder.resolve()):
                raise EnactlabError(f"{self.folder / 'run.json'} is damaged: it names the file {name}.")
            write_atomic(path, text)

    def seed_folder(self, seed: int) -> Path:
        return self.folder / f"seed-{seed}"

    @property
    def unfinished(self) -> list[int]:
        return [seed for seed in self.seeds if not (self.seed_folder(seed) / "result.json").exists()]

    @property
    def runs(self) -> list[SeedRun]:
        """The finished seeds."""
        left = set(self.unfinished)
        return [_StoredSeed(self.seed_folder(seed), self.own) for seed in self.seeds if seed not in left]

    @property
    def best(self) -> SeedRun:
        """The finished seed with the highest validation score, or else the highest main metric."""
        if not (runs := self.runs):
            raise EnactlabError(f"No seed in {self.folder} has finished. Run `enactlab resume {self.folder}`.")
        return best_of(runs, self.headline[0])

    @property
    def agent(self) -> Brain:
        """The best seed's agent."""
        return agents.load_agent(self.seed_folder(self.best.seed) / "agent.json", own=self.own)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def table(self) -> "pd.DataFrame":
        """One row a finished seed, with its metrics."""
        import pandas as pd

        return pd.DataFrame([{"seed": run.seed} | run.metrics for run in self.runs])

    def __repr__(self) -> str:
        lines = []
        for run in self.runs:
            lines.append(f"seed {run.seed}: " + ", ".join(f"{name} {run.metrics[name]:.6g}" for name in self.headline))
            lines += [f"  {doubt}" for doubt in run.doubts]
        return "\n".join(lines) or f"No seed in {self.folder} has finished."

    def _repr_html_(self) -> str:
        return str(self.table().to_html(index=False, float_format="%.4g"))

    def restored(self, seed: int) -> Arrays | None:
        path = self.seed_folder(seed) / "checkpoint.npz"
        return dict(Archive(path)) if path.exists() else None

    def checkpoint(self, seed: int, state: Arrays) -> None:
        write_atomic(self.seed_folder(seed) / "checkpoint.npz", to_npz(state))

    def finish(self, seed: int, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_atomic(self.seed_folder(seed) / Path(name).name, content)
        (self.seed_folder(seed) / "checkpoint.npz").unlink(missing_ok=True)

    def summarise(self) -> None:
        def entry(run: SeedRun) -> dict[str, Any]:
            agent = f"seed-{run.seed}/agent.json"
            exists = (self.folder / agent).exists()
            return {"seed": run.seed, "agent": agent if exists else None, "metrics": run.metrics, "doubts": run.doubts}

        summary = {"study": self.settings["study"], "runs": [entry(run) for run in self.runs]}
        write_atomic(self.folder / "summary.json", to_json(summary))
