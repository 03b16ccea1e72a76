"""Drawing the pages in a second process, which loads its libraries and draws the figures while the audits run.

It only saves time: whatever goes wrong there, the pages are drawn here instead. This module imports nothing heavy, so
that the process can start while the command loads.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Collection
from contextlib import ExitStack, suppress
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reportgen.render.files import Pages
    from reportgen.results import Figure, Result


class Background(ExitStack):
    """Until `start`, it draws in this process."""

    _process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """In a session of its own, which Ctrl-C does not reach. Should we be killed, its input ends and so does it."""
        if self._process is None:
            with suppress(OSError):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                    start_new_session=True,
                )
                self.callback(self._stop, self._process)

    def prepare(self, formats: Collection[str]) -> None:
        self._send("prepare", formats)

    def draw(self, figures: list[Figure]) -> None:
        self._send("draw", figures)

    def pages(self, result: Result, formats: Collection[str]) -> Pages:
        from reportgen.render import files

        if answers := self._send("pages", result, formats):
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                drawn: Pages = pickle.load(answers)
                return drawn
        return files.pages(result, formats)

    def _send(self, *request: Any) -> IO[bytes] | None:
        """Where its answer will come, if it was sent."""
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(pickle.dumps(request))
                self._process.stdin.flush()
                return self._process.stdout
        return None

    @staticmethod
    def _stop(process: subprocess.Popen[bytes]) -> None:
        with suppress(OSError), process:
            process.kill()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    import gc

    gc.set_threshold(100_000)  # Nearly all that this process makes lasts to its end.
    from reportgen.render import files, html, pdf

    drawn: dict[str, Any] = {}
    html.prepare()
    while True:
        match pickle.load(requests):
            case "prepare", formats if "pdf" in formats:
                pdf.prepare()
            case "draw", figures:
                for figure in figures:
                    html.Page(with_png=True, drawn=drawn).add(figure)
            case "pages", result, formats:
                pickle.dump(files.pages(result, formats, drawn), answers)
                answers.flush()


if __name__ == "__main__":
    # What a library prints must not mix with the answers.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _serve(sys.stdin.buffer, channel)
