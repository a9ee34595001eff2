"""The progress bar, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn

Update = Callable[[int, float, str], None]
"""Takes the number of a task, the share of its work that is done, and a few words."""

_LOG_SECONDS = 10.0


@contextmanager
def progress_bar(title: str, tasks: int, shown: bool) -> Iterator[Update]:
    """A live bar on a terminal or in a notebook; in a log file, a line now and then."""
    console = Console(stderr=True, quiet=not shown)
    live = console.is_terminal or console.is_jupyter
    left = TimeRemainingColumn()
    columns = (
        TextColumn("{task.description}", markup=False), BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(),
        "left", left, TextColumn("{task.fields[text]}", markup=False),
    )  # fmt: skip
    shares, logged = [0.0] * tasks, time.monotonic()
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4, disable=not (shown and live))
    task = bar.add_task(title, total=tasks, text="")

    def update(number: int, share: float, text: str) -> None:
        nonlocal logged
        if share < 1 and abs(share - shares[number]) < 0.002:
            return
        bar.update(task, advance=share - shares[number], text=text)
        shares[number] = share
        if shown and not live and time.monotonic() - logged > _LOG_SECONDS:
            logged, state = time.monotonic(), bar.tasks[0]
            print(f"{title}: {state.percentage:.0f}%, {left.render(state)} left; {text}", file=sys.stderr)

    if shown and live:
        with bar:
            yield update
    else:
        yield update
