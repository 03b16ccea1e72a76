"""Where fits run side by side: in threads, in local worker processes, or on a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController, threadpool_limits

from reportgen import processes
from reportgen.errors import InputError, WorkerError
from reportgen.evaluation.fitting import Outcomes, Task, contained, outcomes_of, perform

CHUNKS_PER_WORKER = 8
CELLS_AT_ONCE = 60_000_000
"""Each fit copies its training rows, so this bounds the memory however many cores there are."""
CONNECT_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Workers:
    count: int
    perform_chunks: Callable[[list[list[Task]]], Iterable[list[Outcomes]]]
    are_remote: bool = False

    def perform(self, tasks: list[Task]) -> Iterator[Outcomes]:
        size = -(-len(tasks) // (self.count * CHUNKS_PER_WORKER))
        chunks = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        try:
            for outcomes in self.perform_chunks(chunks):
                yield from outcomes
        except BrokenProcessPool:
            raise WorkerError(
                "A worker process was killed, perhaps for want of memory, so nothing was written. Try --jobs 1."
            ) from None


def in_threads(tasks: list[Task], count: int) -> Iterator[Outcomes]:
    """For built-in models on large arrays: their arithmetic lets go of the interpreter, and nothing need be sent."""
    count = min(count, max(2, CELLS_AT_ONCE // max(task.cells for task in tasks)))
    parallel = joblib.Parallel(count, backend="threading", return_as="generator")
    openmp = ThreadpoolController().select(user_api="openmp")

    def perform_one(task: Task) -> Outcomes:
        # OpenMP keeps a limit for each thread.
        with openmp.limit(limits=1):
            return outcomes_of(task, caught=[])

    with contained():
        yield from parallel(map(joblib.delayed(perform_one), tasks))


@contextmanager
def local(count: int) -> Iterator[Workers]:
    with processes.parallel(count) as parallel:
        send = joblib.delayed(_perform_locally)
        yield Workers(count, lambda chunks: parallel(send(processes.SearchPath(), chunk) for chunk in chunks))


def _perform_locally(search_path: object, chunk: list[Task]) -> list[Outcomes]:
    return perform(chunk)


@contextmanager
def cluster(address: str, tables: list[Any]) -> Iterator[Workers]:
    """The tables are sent once. If a worker dies, Dask gives its fits to another.

    Not through joblib's Dask backend, which runs fits in this process whenever the cluster is down to one core.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install reportgen with its extra: pip install '.[dask]'.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address}: {error}") from None

    places = {id(table): place for place, table in enumerate(tables)}

    def submit(function: Callable[..., Any], content: Any, *others: Any) -> Any:
        # Dask warns of any task that carries much data.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return client.submit(function, _Parcel(content), *others, pure=False)

    def perform_chunks(chunks: list[list[Task]]) -> Iterator[list[Outcomes]]:
        light = [[replace(t, features=places.get(id(t.features), t.features)) for t in chunk] for chunk in chunks]
        return (future.result() for future in [submit(_perform_on, chunk, *sent) for chunk in light])

    with client:
        client.wait_for_workers(1)
        # As tasks, which the scheduler keeps and can run again. Scattered data dies with the last worker to hold it.
        sent = [submit(attrgetter("content"), table) for table in tables]
        yield Workers(max(1, len(client.nthreads())), perform_chunks, are_remote=True)


@dataclass(frozen=True)
class _Parcel:
    """Keeps Dask from taking its content apart."""

    content: Any


def _perform_on(chunk: _Parcel, *tables: Any) -> list[Outcomes]:
    """The chunk's tasks give a sent table's place for their features."""
    tasks = [replace(t, features=tables[t.features]) if isinstance(t.features, int) else t for t in chunk.content]
    # A Dask worker may have several threads, but a fit sets the process's seeds and warning filters.
    with _ONE_AT_A_TIME, threadpool_limits(limits=1):
        return perform(tasks)
