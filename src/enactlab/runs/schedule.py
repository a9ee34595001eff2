"""Where seeds run: on threads, in processes, or on any executor, such as a cluster's."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from enactlab.engine.result import versions
from enactlab.engine.threads import cores
from enactlab.errors import EnactlabError
from enactlab.runs.folder import Run, seed_files
from enactlab.runs.progress import progress_bar
from enactlab.studies import code
from enactlab.studies.base import Arrays, Context, Study
from enactlab.studies.load import own_code

CHECKPOINT_SECONDS = 2.0
CONNECT_SECONDS = 4


class Task(NamedTuple):
    study: Study
    run: Run
    seed: int

    @property
    def about(self) -> dict[str, Any]:
        """What an agent file says of its origin."""
        return {"study": self.study.study, "world": self.run.settings["world"]}


def _pack(study: Study) -> bytes:
    """The study with its user's code, for a worker that has neither the files nor a shared disk."""
    import cloudpickle

    for thing in own_code(study):
        for module, _ in code.files_of(thing).values():
            if module is sys.modules.get(module.__name__):
                cloudpickle.register_pickle_by_value(module)
    return cloudpickle.dumps(study)


def _run_elsewhere(packed: bytes, seed: int, restored: Arrays | None, about: dict[str, Any]) -> dict[str, bytes]:
    import cloudpickle

    if versions()["enactlab"] != about.pop("enactlab"):
        raise EnactlabError(f"A worker has another version of enactlab: {versions()['enactlab']}.")
    threadpool_limits(1)
    return seed_files(cloudpickle.loads(packed).run_seed(Context(seed, restored=restored)), about)


def _run_here(task: Task, jobs: int, update: Callable[[float, str], None], stop: threading.Event) -> dict[str, bytes]:
    saved = time.monotonic()

    def progress(share: float, text: str) -> None:
        update(min(share, 0.999), text)
        if stop.is_set():
            raise CancelledError

    def checkpoint(state: Callable[[], Arrays]) -> None:
        nonlocal saved
        if stop.is_set() or time.monotonic() - saved > CHECKPOINT_SECONDS:
            task.run.checkpoint(task.seed, state())
            saved = time.monotonic()

    context = Context(task.seed, jobs, progress, task.run.restored(task.seed), checkpoint)
    return seed_files(task.study.run_seed(context), task.about)


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """An executor for the Dask scheduler at `address`, or None if there is no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise EnactlabError('--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EnactlabError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def run_tasks(tasks: Sequence[Task], jobs: int | None, executor: Executor | None, progress: bool, title: str) -> None:
    """Run the seeds and save each as it finishes. Only this process touches the run folders."""
    if not tasks:
        return
    jobs, stop = cores(jobs), threading.Event()
    workers = min(jobs, len(tasks))
    pool: Any = None
    if executor is None and workers > 1 and tasks[0].study.holds_gil:
        from loky import (
            ProcessPoolExecutor,  # unlike the standard one, it doesn't run the user's script again
        )

        executor = pool = ProcessPoolExecutor(workers, timeout=10)
    elif executor is None:
        pool = ThreadPoolExecutor(workers)

    # BLAS threads would only fight ours, and their number could change a result's last bit.
    with threadpool_limits(1), progress_bar(title, len(tasks), progress) as update:
        packed = {id(task.study): task.study for task in tasks if executor is not None}
        packages = {key: _pack(study) for key, study in packed.items()}

        def submit(number: int, task: Task) -> Future[dict[str, bytes]]:
            if executor is None:
                return pool.submit(
                    _run_here, task, -(-jobs // workers),
                    lambda share, text: update(number, share, f"seed {task.seed}: {text}"), stop,
                )  # fmt: skip
            about = task.about | {"enactlab": versions()["enactlab"]}
            return executor.submit(
                _run_elsewhere, packages[id(task.study)], task.seed, task.run.restored(task.seed), about
            )

        futures = {submit(number, task): number for number, task in enumerate(tasks)}
        try:
            for future in as_completed(futures):
                number = futures.pop(future)  # let go of the files once they are written
                task = tasks[number]
                task.run.finish(task.seed, future.result())
                update(number, 1.0, f"seed {task.seed}: done")
        finally:
            stop.set()
            for future in futures:
                future.cancel()
            if pool is not None:
                pool.shutdown(**({"kill_workers": True} if pool is executor else {}))
            for future, number in futures.items():  # keep what finished while we were stopping
                if future.done() and not future.cancelled() and future.exception() is None:
                    tasks[number].run.finish(tasks[number].seed, future.result())
