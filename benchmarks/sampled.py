"""Run a command, and write to shares.json the wall seconds that each kind of work took: sampled.py ARGUMENT ..."""

import json
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from enactlab.cli import main

LOADING = ("importlib", "enactlab.engine.compiler")
DRAWING = ("matplotlib", "PIL", "jinja2")
PACKAGES = {"enactlab.report": "figures", "enactlab.formats": "files", "enactlab.cli": "files"}


def modules_of(frame):
    """Those on a stack, the innermost first."""
    while frame:
        yield frame.f_globals.get("__name__", "")
        frame = frame.f_back


def work_now():
    stacks = {thread: list(modules_of(frame)) for thread, frame in sys._current_frames().items()}
    if any(module.startswith(LOADING) for stack in stacks.values() for module in stack):
        return "start-up"
    stack = stacks[threading.main_thread().ident]
    if any(module.startswith(DRAWING) for module in stack):
        return "figures"
    innermost = next((module for module in stack if module.startswith("enactlab")), "enactlab.cli")
    return next((kind for package, kind in PACKAGES.items() if innermost.startswith(package)), "computation")


def sample(seconds):
    last = time.perf_counter()
    while True:
        time.sleep(0.01)
        now = time.perf_counter()
        seconds[work_now()] += now - last
        last = now


if __name__ == "__main__":
    seconds = Counter()
    threading.Thread(target=sample, args=(seconds,), daemon=True).start()
    try:
        main()
    finally:
        Path("shares.json").write_text(json.dumps(dict(seconds)))
