"""Fits side by side on this machine, in threads or in worker processes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass

import joblib
from threadpoolctl import ThreadpoolController

from reportgen.engine import processes
from reportgen.engine.fitting import FitResults, Job, contained, perform, results_of
from reportgen.errors import WorkerError

CHUNKS_PER_WORKER = 8  # Budget.
CELLS_AT_ONCE = 60_000_000  # Budget: each fit copies its training rows, so this bounds the memory.


@dataclass(frozen=True)
class Workers:
    count: int
    perform_chunks: Callable[[list[list[Job]]], Iterable[list[FitResults]]]

    def perform(self, jobs: list[Job]) -> Iterator[FitResults]:
        # Rounded down, so that no worker is left with two long fits while another idles.
        size = max(1, len(jobs) // (self.count * CHUNKS_PER_WORKER))
        chunks = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        try:
            for results in self.perform_chunks(chunks):
                yield from results
        except BrokenProcessPool:
            message = "A worker process was killed, perhaps for want of memory, so nothing was written. Try --jobs 1."
            raise WorkerError(message) from None


def in_threads(jobs: list[Job], count: int) -> Iterator[FitResults]:
    """For built-in models on large arrays: their arithmetic lets go of the interpreter, and nothing need be sent."""
    count = min(count, max(2, CELLS_AT_ONCE // max(job.cells for job in jobs)))
    parallel = joblib.Parallel(count, backend="threading", return_as="generator")
    openmp = ThreadpoolController().select(user_api="openmp")

    def perform_one(job: Job) -> FitResults:
        # OpenMP keeps a limit for each thread.
        with openmp.limit(limits=1):
            return results_of(job, caught=[])

    with contained():
        yield from parallel(map(joblib.delayed(perform_one), jobs))


@contextmanager
def local(count: int) -> Iterator[Workers]:
    with processes.parallel(count) as parallel:
        send = joblib.delayed(_perform_locally)
        yield Workers(count, lambda chunks: parallel(send(processes.SearchPath(), chunk) for chunk in chunks))


def _perform_locally(search_path: object, chunk: list[Job]) -> list[FitResults]:
    return perform(chunk)
