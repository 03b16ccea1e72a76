"""Running the command in scratch copies, side by side, and leaving no process behind."""

import os
import shutil
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory, TemporaryFile
from time import monotonic
from typing import IO, TypeAlias

import psutil

from reportgen.audits.script.command import Command
from reportgen.audits.script.errors import UntestableError
from reportgen.audits.script.folder import MOST_BYTES, SCRATCH, Copy, Folder
from reportgen.results import counted

Contents: TypeAlias = Mapping[Path, bytes | None]  # What stands in for some of the tables. None removes one.
ALL_COPIES_BYTES = 4 * MOST_BYTES  # Budget.
MOST_OUTPUT_BYTES = 2**28  # Budget: a run that prints more is stopped.
READ_BYTES = 2**20  # Budget: of the end of the output.
WATCH_SECONDS = 0.05  # Budget.
LINES_SHOWN = 8  # Layout.
LINE_LENGTH = 300  # Layout.
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# One thread each, since runs go side by side. No window waits to be closed, and Python's sets keep one order.
ENVIRONMENT = dict.fromkeys(THREADS, "1") | {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0"}


@dataclass(frozen=True)
class ScriptRun:
    code: int
    streams: tuple[str, str]  # The end of its standard output, and of its standard error.
    seconds: float
    was_stopped: bool  # For taking too long, or printing too much.

    @property
    def succeeded(self) -> bool:
        return self.code == 0 and not self.was_stopped

    def require_an_end(self, seconds: int) -> None:
        if self.was_stopped:
            limit = f"took over {counted(seconds, 'second')} (--script-timeout)"
            raise UntestableError(f"A run of the script {limit if self.seconds > seconds else 'printed without end'}.")

    @property
    def last_lines(self) -> str:
        lines = (line for text in self.streams for line in text.strip().splitlines()[-LINES_SHOWN:])
        return "\n".join(line[:LINE_LENGTH] for line in lines)


class Runner:
    def __init__(self, command: Command, start: Path, folder: Folder, scratch: Path, workers: int) -> None:
        self.command, self.start, self.folder, self.workers = command, start, folder, workers
        self._pool = ThreadPoolExecutor(workers)
        self._copies: SimpleQueue[Copy] = SimpleQueue()
        for number in range(workers):
            self._copies.put(Copy(folder, scratch / str(number) / "copy" / (folder.root.name or "root")))
        self._places = {table: folder.places_of(table) for table in command.tables}
        self._cancelled = threading.Event()

    def run(self, contents: Contents, seconds: float) -> ScriptRun:
        (output,) = self.run_each([contents], seconds)
        return output

    def run_each(self, contents: Iterable[Contents], seconds: float) -> Generator[ScriptRun, None, None]:
        """In order, with the next ones already under way. Closing the generator kills those."""
        running: deque[Future[ScriptRun]] = deque()
        self._cancelled.clear()
        try:
            for content in contents:
                running.append(self._pool.submit(self._run, content, seconds))
                if len(running) == self.workers:
                    yield running[0].result()
                    running.popleft()
            for future in running:
                yield future.result()
        finally:
            self._cancelled.set()
            for future in running:
                future.exception()

    def close(self) -> None:
        self._cancelled.set()
        self._pool.shutdown()

    def _run(self, contents: Contents, seconds: float) -> ScriptRun:
        copy = self._copies.get()
        try:
            copy.reset({place: content for table, content in contents.items() for place in self._places[table]})
            # A cache in the temporary folder must not outlive its run either.
            temporary, start = copy.root.parent.parent / "tmp", copy.root / self.start.relative_to(self.folder.root)
            shutil.rmtree(temporary, ignore_errors=True)
            temporary.mkdir(exist_ok=True)
            environment = ENVIRONMENT | os.environ | {"PWD": str(start), "TMPDIR": str(temporary)}
            return self._execute(self.command.in_copy(self.start, copy.root), start, environment, seconds)
        finally:
            self._copies.put(copy)

    def _execute(self, command: str, start: Path, environment: dict[str, str], seconds: float) -> ScriptRun:
        # Files and not pipes, which a child left in the background would hold open.
        with TemporaryFile() as out, TemporaryFile() as errors:
            began, ended, was_stopped = monotonic(), threading.Event(), False
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=start,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                start_new_session=True,
            )
            # Waiting with a timeout would poll, and so notice the end late.
            threading.Thread(target=lambda: _wait(process, ended), daemon=True).start()
            while not (was_stopped or ended.wait(WATCH_SECONDS)):
                printed = sum(os.fstat(file.fileno()).st_size for file in (out, errors))
                was_stopped = self._cancelled.is_set() or monotonic() - began > seconds or printed > MOST_OUTPUT_BYTES
            _kill(process, is_running=was_stopped)
            return ScriptRun(process.wait(), (_end_of(out), _end_of(errors)), monotonic() - began, was_stopped)


def _wait(process: subprocess.Popen[bytes], ended: threading.Event) -> None:
    process.wait()
    ended.set()


def _kill(process: subprocess.Popen[bytes], is_running: bool) -> None:
    """Its whole group, and the descendants that have left it, as a notebook's kernel does."""
    family: list[psutil.Process] = []
    with suppress(psutil.Error):
        family = psutil.Process(process.pid).children(recursive=True) if is_running else []
    with suppress(OSError, AttributeError):  # Windows has no groups.
        os.killpg(process.pid, signal.SIGKILL)
    for member in (*family, process):
        with suppress(psutil.Error):
            member.kill()


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - READ_BYTES))
    return file.read(READ_BYTES).decode(errors="replace")


@contextmanager
def runner_in(command: Command, start: Path, folder: Folder, workers: int) -> Iterator[Runner]:
    workers = max(1, min(workers, ALL_COPIES_BYTES // max(1, folder.size)))
    with ExitStack() as stack:
        _unwind_on_termination(stack)
        scratch = stack.enter_context(TemporaryDirectory(prefix=SCRATCH, ignore_cleanup_errors=True))
        runner = Runner(command, start, folder, Path(scratch), workers)
        stack.callback(runner.close)
        yield runner


def _unwind_on_termination(stack: ExitStack) -> None:
    """The runs are in sessions of their own, and would outlive a closed terminal or a `kill`."""

    def leave(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
            if signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, leave))
