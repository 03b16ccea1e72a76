"""The run on the true labels, which also finds the folder in which the command works."""

from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.audits.script.command import Command
from reportgen.audits.script.errors import UntestableError
from reportgen.audits.script.folder import Folder
from reportgen.audits.script.running import Contents, Runner, ScriptRun, runner_in
from reportgen.engine import processes
from reportgen.results import listed
from reportgen.settings import Settings


@contextmanager
def started(command: Command, true: Contents, settings: Settings) -> Iterator[tuple[Runner, ScriptRun]]:
    """A runner in the first folder in which the command succeeds, and that run."""
    failures, too_large, seconds = [], [], settings.script_timeout
    command.refuse_absolute_paths(command.starts())
    for start in command.starts():
        try:
            folder = Folder.at(command.root_for(start))
        except UntestableError as error:
            too_large.append(error)
            continue
        with runner_in(command, start, folder, processes.count(settings.jobs)) as runner:
            first = runner.run(true, seconds)
            first.require_an_end(seconds)
            if first.succeeded:
                _require_untouched(runner, true, seconds)
                yield runner, first
                return
        reason = f"The script failed on the true labels, with exit code {first.code}."
        failures.append(UntestableError(reason, f"In a copy of {start}:\n{first.last_lines}"))
    raise (failures or too_large)[0]


def _require_untouched(runner: Runner, true: Contents, seconds: int) -> None:
    """So far it has written only what it would for its authors. Results from shuffled labels must not replace that."""
    after = Folder.at(runner.folder.root)
    # Something else may have written there once. The script will do so again.
    if changed := after.changed_since(runner.folder):
        runner.run(true, seconds)
        if changed := changed & Folder.at(after.root).changed_since(after):
            raise UntestableError(
                "Files in the authors’ folder change whenever the script runs, so it was not run on shuffled labels. "
                "Have it write by relative paths.",
                listed(map(str, sorted(changed))),
            )
