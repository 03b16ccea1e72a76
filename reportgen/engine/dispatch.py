"""Where fits run. It is decided by their size and by the clock, and never changes their result."""

from collections.abc import Iterator
from contextlib import ExitStack
from time import perf_counter
from typing import Any

import cloudpickle

from reportgen.engine import processes, workers
from reportgen.engine.cluster import cluster
from reportgen.engine.fitting import Outcomes, Task, perform
from reportgen.predictors.predictor import Model

WORKERS_PAY_AFTER = 2.5
"""Seconds of fitting, done and foreseen, that repay starting worker processes."""
WORTH_STARTING, WORTH_SENDING = 0.5, 0.06
"""Seconds of one request, foreseen, below which workers are not started for it, and not used even once started."""
BATCH_SECONDS = 0.1
LARGE_CELLS = 200_000
"""From this size of a training set, a built-in model's fit is mostly arithmetic."""


class Dispatcher(ExitStack):
    def __init__(self, jobs: int) -> None:
        super().__init__()
        self.capacity = processes.count(jobs)
        """How many fits can run at once."""
        self.used = 1
        """How many have."""
        self._workers: workers.Workers | None = None
        self._is_remote = False
        self._seconds = 0.0

    def use_cluster(self, address: str, tables: list[Any]) -> None:
        self._workers, self._is_remote = self.enter_context(cluster(address, tables)), True
        self.capacity = self._workers.count

    def outcomes(self, tasks: list[Task]) -> Iterator[Outcomes]:
        models = {fit.model for task in tasks for fit in task.fits}
        is_large = sum(task.cells for task in tasks) > LARGE_CELLS * len(tasks)
        if self.capacity > 1 and is_large and not self._is_remote and not any(model.is_own for model in models):
            self.used = self.capacity
            return workers.in_threads(tasks, self.capacity)
        may_send = (self.capacity > 1 or self._is_remote) and _can_travel(models)
        is_sure = self._is_remote or (self._workers is not None and not all(model.is_light for model in models))
        return self._here_or_sent(tasks, may_send, sends=may_send and is_sure)

    def _here_or_sent(self, tasks: list[Task], may_send: bool, sends: bool) -> Iterator[Outcomes]:
        """Work here until the work proves long enough for workers, which first spend a second on imports."""
        done, spent, size = 0, 0.0, 1
        while done < len(tasks) and not sends:
            started = perf_counter()
            outcomes = perform(tasks[done : done + size])
            done, spent = done + len(outcomes), spent + perf_counter() - started
            size = max(1, min(2 * size, int(BATCH_SECONDS * done / spent)))
            sends = may_send and self._is_worth_sending(spent, foreseen=spent / done * (len(tasks) - done))
            yield from outcomes
        self._seconds += spent
        if done < len(tasks):
            self._workers, self.used = self._workers or self.enter_context(workers.local(self.capacity)), self.capacity
            yield from self._workers.perform(tasks[done:])

    def _is_worth_sending(self, spent: float, foreseen: float) -> bool:
        if processes.are_started(self.capacity):
            return foreseen > WORTH_SENDING
        return foreseen > WORTH_STARTING and self._seconds + spent + foreseen > WORKERS_PAY_AFTER


def _can_travel(models: set[Model]) -> bool:
    """A model that holds an open file or a lock is fitted in this process."""
    try:
        cloudpickle.dumps([model for model in models if model.is_own])
    except Exception:
        return False
    return True
