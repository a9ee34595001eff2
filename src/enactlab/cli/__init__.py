"""The command line. It only parses and prints, and each command imports its work when it is called."""

import atexit
import gc
import os
import sys
import warnings
from importlib import import_module

from enactlab.cli.app import app
from enactlab.errors import EnactlabError

for _commands in ("runs", "analysis", "motion"):  # in the order that --help shows
    import_module(f"enactlab.cli.{_commands}")


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and ours need the cores
    # Imports make many objects and no garbage. Sweeping them, and again at exit, would be a third of a short command.
    gc.set_threshold(100_000, 2, 2)
    atexit.register(gc.freeze)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="enactlab")
    except (EnactlabError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: there is not enough memory for this job. Try fewer trials or a smaller recording.")
    except Exception as error:
        from enactlab.studies.code import own_line

        if (message := own_line(error)) is None:
            raise
        sys.exit(f"Error: {message}")
