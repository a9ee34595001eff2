"""Sharing pieces of work among threads. Kernels release the GIL, so threads use every core."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any


def cores(jobs: int | None = None) -> int:
    """`jobs`, or if that is None the number of cores that this process may use."""
    if jobs is not None:
        return max(1, jobs)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1024, "enactlab")  # threads start on demand; a fork gets a pool of its own


def share(
    work: Callable[[Iterable[Any]], None], pieces: list[Any], jobs: int, cancel: Callable[[], None], long: bool
) -> None:
    """Call `work` in up to `jobs` threads, all drawing on one supply of `pieces`.

    The caller's thread joins in unless pieces are `long`, when it stays free to notice Ctrl-C.
    """
    supply = iter(pieces)
    helpers = min(jobs, len(pieces)) - (not long)
    futures = [_pool(os.getpid()).submit(work, supply) for _ in range(helpers)]
    try:
        if not long:
            work(supply)
        for future in futures:
            future.result()
    except BaseException:
        pieces.clear()
        cancel()
        wait(futures)
        raise
