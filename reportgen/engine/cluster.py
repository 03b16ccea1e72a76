"""Fits on a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from threadpoolctl import threadpool_limits

from reportgen.engine.fitting import FitResults, Job, perform
from reportgen.engine.workers import Workers
from reportgen.errors import InputError

CONNECT_SECONDS = 10  # Budget.
_ONE_AT_A_TIME = threading.Lock()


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

    def perform_chunks(chunks: list[list[Job]]) -> Iterator[list[FitResults]]:
        light = [[replace(t, features=places.get(id(t.features), t.features)) for t in chunk] for chunk in chunks]
        return (future.result() for future in [submit(_perform_on, chunk, *sent) for chunk in light])

    with client:
        client.wait_for_workers(1)
        # As tasks, which the scheduler keeps and can run again. Scattered data dies with the last worker to hold it.
        sent = [submit(attrgetter("content"), table) for table in tables]
        yield Workers(max(1, len(client.nthreads())), perform_chunks)


@dataclass(frozen=True)
class _Parcel:
    """Keeps Dask from taking its content apart."""

    content: Any


def _perform_on(chunk: _Parcel, *tables: Any) -> list[FitResults]:
    """The chunk's jobs give a sent table's place for their features."""
    jobs = [replace(t, features=tables[t.features]) if isinstance(t.features, int) else t for t in chunk.content]
    # A Dask worker may have several threads, but a fit sets the process's seeds and warning filters.
    with _ONE_AT_A_TIME, threadpool_limits(limits=1):
        return perform(jobs)
