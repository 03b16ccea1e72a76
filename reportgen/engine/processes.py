"""This process and joblib's workers. It imports nothing heavy, so that they can start while the command loads."""

import atexit
import gc
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import Any

import joblib

_STARTED: set[int] = set()


def count(jobs: int) -> int:
    cores: int = joblib.cpu_count()
    return cores if jobs < 1 else jobs


def parallel(workers: int) -> joblib.Parallel:
    """joblib keeps its processes for the next call, in this audit or a later one."""
    _STARTED.add(workers)
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
        return joblib.Parallel(workers, return_as="generator", batch_size=1, initializer=_prepare)


def are_started(workers: int) -> bool:
    return workers in _STARTED


def start(workers: int) -> None:
    """Returns at once."""
    if workers > 1:
        Thread(target=_wait_for, args=[parallel(workers)([joblib.delayed(int)()])], daemon=True).start()


def _wait_for(results: Iterable[object]) -> None:
    # What ails the workers is reported when they are given fits.
    with suppress(Exception):
        list(results)


def _prepare() -> None:
    # On Ctrl-C the main process stops the workers, which would otherwise each print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_memory()
    import_module("reportgen.engine.fitting")
    gc.freeze()


def tune_memory() -> None:
    """For a process of our own, never the user's Python session."""
    # Imports and page layout make millions of objects that last. Collecting them often, and at exit, costs a tenth.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it keeps freed arrays for the next fit and spares their page faults.
    bytes(30 * 2**20)


class SearchPath:
    """Sent ahead of a model, it lets a worker find the modules that lie beside the model's file."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _search_in, (sys.path,)


def _search_in(folders: list[str]) -> None:
    sys.path[:] = folders
