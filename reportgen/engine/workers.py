"""Fits side by side on this machine, in threads or in worker processes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass

import joblib
from threadpoolctl import ThreadpoolController

from reportgen.engine import processes
from reportgen.engine.fitting import Outcomes, Task, contained, outcomes_of, perform
from reportgen.errors import WorkerError

CHUNKS_PER_WORKER = 8
CELLS_AT_ONCE = 60_000_000
"""Each fit copies its training rows, so this bounds the memory however many cores there are."""


@dataclass(frozen=True)
class Workers:
    count: int
    perform_chunks: Callable[[list[list[Task]]], Iterable[list[Outcomes]]]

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
