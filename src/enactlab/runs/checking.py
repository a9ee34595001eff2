"""Testing a user's world or brain for the faults that would silently spoil a study."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from enactlab.engine import Brain, Columns, Result, Way, World, simulate
from enactlab.engine.diagnosis import SlowWayWarning
from enactlab.engine.ways import WAYS
from enactlab.errors import EnactlabError
from enactlab.studies import code
from enactlab.studies.evolved import Evolved
from enactlab.studies.load import StudySource, load_study

_TRIALS, _PYTHON_TRIALS = 64, 4
_MAX_STEPS = 20_000
_EARLY_STEPS = 20  # too few for rounding to have been amplified
_HUGE = 1e12


@dataclass(frozen=True)
class Checked:
    """Each check's name, with what is wrong, or None if it passed."""

    problems: dict[str, str | None]

    @property
    def passed(self) -> bool:
        return not any(self.problems.values())

    def __repr__(self) -> str:
        return "\n".join(f"FAIL {name}: {why}" if why else f"ok   {name}" for name, why in self.problems.items())


def _values(result: Result) -> dict[str, np.ndarray]:
    """Everything that a trial produced, with the trial on the first axis."""
    recorded = {str(name): values.to_numpy() for name, values in result.record.items()}
    return recorded | {
        name: np.asarray(v, float) for name, v in result.outcomes.items() if np.asarray(v).dtype.kind != "U"
    }


def _changed(a: Mapping[str, np.ndarray], b: Mapping[str, np.ndarray], rows: Any = slice(None)) -> str | None:
    return next((name for name in a if not np.array_equal(a[name][rows], b[name], equal_nan=True)), None)


class _Checker:
    def __init__(self, world: World, brain: Brain) -> None:
        self.world = world if world.steps <= _MAX_STEPS else world.replace(duration=_MAX_STEPS * world.dt)
        self.brain, self.trials = brain, self.draw()
        every = np.linspace(0, self.world.steps, 200)
        self.times = np.union1d(np.arange(_EARLY_STEPS + 1), every) * world.dt
        self.results: dict[Way, Result] = {}

    def draw(self) -> Columns:
        return self.world.draw(np.random.default_rng(0), _TRIALS) | {"seed": np.arange(_TRIALS)}

    def run(self, way: Way, rows: Any) -> Result:
        trials = {name: np.asarray(column)[rows] for name, column in self.trials.items()}
        return simulate(self.world, self.brain, trials, record=True, times=self.times, way=way)

    def runs_in_python(self) -> None:
        self.results["python"] = self.run("python", slice(_PYTHON_TRIALS))

    def compiles(self) -> str | None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SlowWayWarning)
            for way in WAYS[:2]:
                if (result := self.run(way, slice(_PYTHON_TRIALS))).way == way:
                    self.results[way] = self.run(way, slice(None))
                elif result.way == "python":
                    break
        slow = [str(each.message) for each in caught if each.category is SlowWayWarning]
        return slow[0].rpartition("\nTrying")[0] if slow else None

    def _first(self, wrong: Callable[[np.ndarray], np.ndarray], what: str) -> str | None:
        for result in self.results.values():
            values = _values(result)
            found: list[tuple[Any, ...]] = []
            ended = np.isnan(values["motors"]).all(axis=(2, 3)) & ("done" in result.final)
            for name in result.record:
                bad = wrong(values[str(name)]).reshape(*ended.shape, -1).any(axis=2) & ~ended
                if bad.any():
                    sample = bad.any(axis=0).argmax()
                    # A sample holds a whole step, which begins with the sensors.
                    found.append((sample, name != "sensors", len(found), name, bad[:, sample].argmax()))
            if found:
                sample, _, _, name, trial = min(found)
                return f"'{name}' is {what} by t = {float(result.record['time'][sample]):g} in trial {trial}."
            if name := next((name for name in result.outcomes if name in values and wrong(values[name]).any()), ""):
                return f"the outcome '{name}' is {what}."
        return None

    def has_no_nan(self) -> str | None:
        return self._first(np.isnan, "NaN")

    def stays_bounded(self) -> str | None:
        return self._first(lambda values: np.abs(values) > _HUGE, f"beyond ±{_HUGE:g}")

    def is_deterministic(self) -> str | None:
        again = self.draw()
        if name := next((name for name in again if not np.array_equal(again[name], self.trials[name])), None):
            return f"`draw` gave another '{name}' from the same generator. Draw only from its argument `rng`."
        for way, result in self.results.items():
            if name := _changed(_values(result), _values(self.run(way, slice(len(result))))):
                return f"'{name}' differs between two runs of one trial. Keep all state in `s`; draw from a Stream."
        return None

    def leaks_nothing_between_trials(self) -> str | None:
        for way, result in self.results.items():
            for rows in (np.arange(len(result))[::-1], *([k] for k in range(min(len(result), 8)))):
                if name := _changed(_values(result), _values(self.run(way, rows)), rows):
                    return (
                        f"'{name}' depends on which other trials run with it. Keep all state in `s`, treat trials "
                        "one by one in `outcomes`, and use `anywhere` only to skip work that would change nothing."
                    )
        return None

    def agrees_in_all_ways(self) -> str | None:
        for rough, fine, tolerance in (("exact", "python", 1e-7), ("lanes", "exact", 2e-3)):
            if rough in self.results and fine in self.results:
                a, b = (self.results[way].record.isel(trial=slice(len(self.results[fine]))) for way in (rough, fine))
                for name in a:
                    gap = np.nan_to_num(np.abs(a[name] - b[name]) / (1 + np.abs(b[name]))).reshape(
                        len(a[name]), a.sizes["time"], -1
                    )
                    # The median trial, since a few may amplify rounding; and late on, only a gross difference.
                    early, late = (
                        np.median(gap[:, : _EARLY_STEPS + 1].max(axis=(1, 2))),
                        np.median(gap.mean(axis=(1, 2))),
                    )
                    if early > tolerance or late > 0.25:
                        return (
                            f"'{name}' differs by {max(early, late):.2g} between the {rough} and the {fine} way. "
                            "Look for float32's limits (a small step on a large number), chaos, or `~` on a bool."
                        )
        return None

    def __iter__(self) -> Iterator[tuple[str, str | None]]:
        tests = (
            self.runs_in_python, self.compiles, self.has_no_nan, self.stays_bounded, self.is_deterministic,
            self.leaks_nothing_between_trials, self.agrees_in_all_ways,
        )  # fmt: skip
        for test in tests:
            name = test.__name__.replace("_", " ").replace("nan", "NaN").replace("python", "Python")
            try:
                yield name, test()
            except Exception as error:
                yield name, code.own_line(error) or f"{type(error).__name__}: {error}"
                if not self.results:
                    return


def check(study: StudySource, brain: Brain | None = None, *, overrides: Mapping[str, Any] | None = None) -> Checked:
    """Run a study's world with `brain`, or with a random genome, in all three ways, and look for faults."""
    loaded = load_study(study, overrides)
    if brain is None and isinstance(loaded, Evolved):
        loaded.check()
        encoding = loaded.encoding()
        brain = encoding.brain(np.random.default_rng(0).uniform(-0.3, 0.3, encoding.size))  # small: not saturated
    if brain is None:
        raise EnactlabError(f"{loaded.study} evolves no brain. `check` is for a world or brain of your own.")
    with np.errstate(all="ignore"):  # the checks report what NumPy would warn of
        return Checked(dict(_Checker(loaded.world, brain)))
