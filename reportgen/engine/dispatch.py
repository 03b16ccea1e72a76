"""Where fits run. It is decided by their size and by the clock, and never changes their result."""

from collections.abc import Iterator
from contextlib import ExitStack
from time import perf_counter
from typing import Any

import cloudpickle

from reportgen.engine import processes, workers
from reportgen.engine.cluster import cluster
from reportgen.engine.fitting import FitResults, Job, perform
from reportgen.predictors.predictor import Predictor

WORKERS_PAY_AFTER = 2.5  # Budget: seconds of fitting, done and forecast, that repay starting worker processes.
WORTH_STARTING = 0.5  # Budget: seconds forecast for one request, below which workers are not started for it.
WORTH_SENDING = 0.06  # Budget: the same, below which they are not used even once started.
BATCH_SECONDS = 0.1  # Budget.
LARGE_CELLS = 200_000  # Budget: from this size of a training set, a built-in model's fit is mostly arithmetic.


class Dispatcher(ExitStack):
    def __init__(self, cores: int) -> None:
        super().__init__()
        self.capacity = processes.count(cores)
        """How many fits can run at once."""
        self.used = 1
        """How many have."""
        self._workers: workers.Workers | None = None
        self._is_remote = False
        self._seconds = 0.0

    def use_cluster(self, address: str, tables: list[Any]) -> None:
        self._workers, self._is_remote = self.enter_context(cluster(address, tables)), True
        self.capacity = self._workers.count

    def results(self, jobs: list[Job]) -> Iterator[FitResults]:
        models = {fit.model for job in jobs for fit in job.fits}
        is_large = sum(job.cells for job in jobs) > LARGE_CELLS * len(jobs)
        if self.capacity > 1 and is_large and not self._is_remote and all(model.is_thread_safe for model in models):
            self.used = self.capacity
            return workers.in_threads(jobs, self.capacity)
        may_send = (self.capacity > 1 or self._is_remote) and _can_travel(models)
        is_slow = any(model.is_slow for model in models) and processes.are_started(self.capacity)
        is_heavy = self._workers is not None and not all(model.is_light for model in models)
        is_sure = self._is_remote or is_slow or is_heavy
        return self._here_or_sent(jobs, may_send, sends=may_send and is_sure)

    def _here_or_sent(self, jobs: list[Job], may_send: bool, sends: bool) -> Iterator[FitResults]:
        """Work here until the work proves long enough for workers, which first spend a second on imports."""
        done, spent, size = 0, 0.0, 1
        while done < len(jobs) and not sends:
            started = perf_counter()
            results = perform(jobs[done : done + size])
            done, spent = done + len(results), spent + perf_counter() - started
            size = max(1, min(2 * size, int(BATCH_SECONDS * done / spent)))
            sends = may_send and self._is_worth_sending(spent, forecast=spent / done * (len(jobs) - done))
            yield from results
        self._seconds += spent
        if done < len(jobs):
            self._workers, self.used = self._workers or self.enter_context(workers.local(self.capacity)), self.capacity
            yield from self._workers.perform(jobs[done:])

    def _is_worth_sending(self, spent: float, forecast: float) -> bool:
        if processes.are_started(self.capacity):
            return forecast > WORTH_SENDING
        return forecast > WORTH_STARTING and self._seconds + spent + forecast > WORKERS_PAY_AFTER


def _can_travel(models: set[Predictor]) -> bool:
    """A model that holds an open file or a lock is fitted in this process."""
    try:
        cloudpickle.dumps([model for model in models if not model.is_thread_safe])
    except Exception:
        return False
    return True
