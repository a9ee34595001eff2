"""A real scheduler and workers, on loopback."""

import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from distributed import Client, LocalCluster

import enactlab as el
from enactlab.runs.schedule import cluster


def test_a_cluster_gives_the_local_agents_though_a_worker_is_killed(tmp_path, chemotaxis, small):
    study = el.load_study(f"{chemotaxis}:Chemotaxis", small | {"search.generations": 100, "search.target": None})
    options = {"seeds": 4, "progress": False, "report": False}
    local = el.run(study, tmp_path / "local", **options)
    chemotaxis.unlink()  # workers share no disk
    workers = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=60)
    with (
        workers,
        Client(workers) as watcher,
        cluster(workers.scheduler_address) as executor,
        ThreadPoolExecutor() as pool,
    ):
        processes = watcher.run(os.getpid)
        running = pool.submit(el.run, study, tmp_path / "remote", executor=executor, **options)
        while not (busy := [worker for worker, tasks in watcher.processing().items() if tasks]):
            assert not running.done(), running.result()
            time.sleep(0.02)
        os.kill(processes[busy[0]], signal.SIGKILL)
        assert [run.agent for run in running.result().runs] == [run.agent for run in local.runs]


def test_an_unreachable_scheduler_is_named(tmp_path, cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        said = cli("run", "discrimination", "--out", tmp_path / "a", "--scheduler", address, fails=True)
    assert f"Cannot reach a Dask scheduler at {address}" in said
    assert not (tmp_path / "a").exists()
