"""Progress and the time left: a bar on a terminal, and a line now and then in a log or a notebook."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Event, Thread
from time import perf_counter

from tqdm import tqdm

from reportgen.results import Work

LOG_SECONDS = 30  # Layout.
TICK_SECONDS = 1  # Layout.
FORECAST_AFTER = 3  # Judgement: seconds before which the pace says too little.
ALMOST = 0.95  # Layout: a stage is not shown as done until it is.


class Progress(AbstractContextManager["Progress"]):
    def __init__(self, stages: dict[str, Work], is_shown: bool) -> None:
        self.seconds: dict[str, float] = {}
        """What each finished stage took."""
        self._stages, self._name, self._fits = stages, "", 0
        self._started = perf_counter()
        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._bar = tqdm(
            total=1,
            bar_format="{percentage:3.0f}% " + ("|{bar:30}| {elapsed} {desc}" if on_terminal else "{elapsed} {desc}\n"),
            leave=False,
            disable=not is_shown,
            miniters=0,
            mininterval=0.1 if on_terminal else LOG_SECONDS,
            delay=0 if on_terminal else LOG_SECONDS,
        )
        self._ended, self._clock = Event(), Thread(target=self._tick, daemon=True)
        if is_shown:
            self._clock.start()

    def _tick(self) -> None:
        """A fit that hangs reports nothing, and the reader is still to see where the run is."""
        while not self._ended.wait(TICK_SECONDS):
            if self._name:
                self._show()

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._clock.is_alive():
            self._clock.join()
        self._bar.close()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._name, self._fits, started = name, 0, perf_counter()
        self._show()
        yield
        self.seconds[name] = perf_counter() - started

    def expect(self, stages: dict[str, Work]) -> None:
        """In place of what was expected of these stages before."""
        self._stages = self._stages | stages

    def fitted(self, count: int) -> None:
        self._fits += count
        self._show()

    def _show(self) -> None:
        work = self._stages[self._name]
        done = sum(self._stages[name].cost for name in list(self.seconds) if name != self._name)
        done += work.cost * min(ALMOST, self._fits / max(1, work.fits))
        done /= sum(work.cost for work in self._stages.values())
        elapsed = perf_counter() - self._started
        left = f", {roughly(elapsed * (1 / done - 1))} left" if done and elapsed > FORECAST_AFTER else ""
        self._bar.set_description_str(self._name + left, refresh=False)
        self._bar.update(max(0, done - self._bar.n))


def roughly(seconds: float) -> str:
    if seconds < 55:
        return f"about {max(5, 5 * round(seconds / 5))} s"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.0f} h"
