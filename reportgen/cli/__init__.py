"""The command line. The heavy libraries are imported only once a command runs, so that --help is quick."""

import os
import re
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from reportgen.errors import (
    BAD_INPUT,
    INCOMPLETE,
    INTERRUPTED,
    TERMINATED,
    InputError,
    Terminated,
    WorkerError,
    one_line,
)
from reportgen.render.background import Background
from reportgen.settings import NEVER_IN_A_FILE, OPTIONS, Settings, flag

FILE = click.Path(path_type=Path)


def _run(command: str, *arguments: Any, starts_workers: bool = False) -> None:
    earlier = signal.signal(signal.SIGTERM, _terminate)
    try:
        sys.exit(_exit_code(command, arguments, starts_workers))
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _terminate(*_: object) -> None:
    raise Terminated


def _exit_code(command: str, arguments: tuple[Any, ...], starts_workers: bool) -> int:
    try:
        from reportgen.engine import processes

        processes.tune_memory()
        # After Ctrl-C, joblib's clean-up process can warn of locks that are already gone. It inherits these options.
        sys.warnoptions[:] = dict.fromkeys([*sys.warnoptions, "ignore:resource_tracker"])
        if starts_workers:
            processes.start(processes.count(Settings.jobs))
        return int(getattr(import_module("reportgen.cli.commands"), command)(*arguments))
    except (InputError, WorkerError) as error:
        counting = " Rows are counted from the first sample." if re.search(r"\brow \d", str(error)) else ""
        click.echo(f"Error: {one_line(error)}{counting}", err=True)
        return BAD_INPUT if isinstance(error, InputError) else INCOMPLETE
    except MemoryError:
        click.echo("Error: Out of memory, so nothing was written. Try --jobs 1, or a sample of the table.", err=True)
        return INCOMPLETE
    except KeyboardInterrupt as interruption:
        click.echo("Interrupted. Any earlier report is as it was.", err=True)
        return TERMINATED if isinstance(interruption, Terminated) else INTERRUPTED
    except (Exception, SystemExit) as error:
        # Python's own code for this is 1, which here would mean that an audit found something.
        click.echo(f"Error: The run stopped unexpectedly. {type(error).__name__}: {one_line(error)}", err=True)
        return INCOMPLETE


def _will_use_every_core(flags: dict[str, Any]) -> bool:
    """Where the flags alone show it, the workers' imports can overlap this process's."""
    is_slow = flags.get("tune") or flags["model"] not in (None, "logistic", "ridge")
    return bool(is_slow and not flags["jobs"] and not flags.get("scheduler"))


def _will_draw_aside(flags: dict[str, Any]) -> bool:
    """The same for the process that draws the pages."""
    return not flags["jobs"] and (os.cpu_count() or 1) > 1 and set(flags["format"]) != {"json"}


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, (), False)}


def _with_options(*names: str) -> Callable[[click.Command], click.Command]:
    def add(command: click.Command) -> click.Command:
        command.params += [_option(name) for name in names]
        return command

    return add


def _option(name: str) -> click.Option:
    """Its values stay as typed: Settings converts them, in the same way as for TOML and Python."""
    option, default = OPTIONS[name], getattr(Settings, name)
    shown = f"  [default: {default}]" if isinstance(default, int | str) and option.type is not click.BOOL else ""
    choices = "|".join(option.type.choices) if isinstance(option.type, click.Choice) else None
    return click.Option(
        [flag(name)],
        help=option.help + (" May be repeated." if option.repeated else "") + shown,
        metavar=option.metavar or choices,
        multiple=option.repeated or option.comma_separated,
        nargs=option.count,
        is_flag=option.type is click.BOOL or None,
        default=None,
    )


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="reportgen")
def main() -> None:
    """Audit a dataset and a scikit-learn model, and write a report that follows the DOME recommendations.

    Exit codes: 0 done; 1 --fail-on was reached or verify found a difference; 2 bad input; 3 an audit crashed or a
    format could not be written.
    """


@_with_options(*OPTIONS)
@main.command()
@click.argument("data", type=FILE, required=False)
@click.option("--config", type=FILE, metavar="FILE", help="Options and answers from a reportgen.toml. Flags win.")
def audit(data: Path | None, config: Path | None, **flags: Any) -> None:
    """Audit the table DATA and write the report."""
    starts_workers = config is None and _will_use_every_core(flags)
    with Background() as background:
        if config is None and _will_draw_aside(flags):
            background.start()
        _run("audit", data, config, _given(flags), background, starts_workers=starts_workers)


@_with_options(*(name for name in OPTIONS if name not in NEVER_IN_A_FILE))
@main.command()
@click.argument("data", type=FILE)
@click.option("--config", type=FILE, metavar="FILE", default="reportgen.toml", help="The file to write.")
def init(data: Path, config: Path, **flags: Any) -> None:
    """Write a reportgen.toml for DATA, with the authors' questions."""
    _run("init", data, config, _given(flags))


@_with_options(*OPTIONS)
@main.command()
@click.argument("data", type=FILE, required=False)
@click.option("--config", type=FILE, metavar="FILE", help="Options from a reportgen.toml. Flags win.")
def folds(data: Path | None, config: Path | None, **flags: Any) -> None:
    """Write the folds that an audit of DATA would use, to folds.csv or the file that --out names."""
    _run("folds", data, config, _given(flags))


@_with_options("out", "format", "paper", "checklist", "quiet")
@main.command()
@click.argument("report", type=FILE)
@click.option("--config", type=FILE, metavar="FILE", help="Bring in the answers from a reportgen.toml.")
def render(report: Path, config: Path | None, **flags: Any) -> None:
    """Redraw a report.json without refitting, by default in its own folder."""
    _run("render", report, config, _given(flags))


@_with_options("metadata", "test", "predictions", "model", "script", "script_timeout", "jobs")
@main.command()
@click.argument("report", type=FILE)
@click.argument("data", type=FILE)
def verify(report: Path, data: Path, **flags: Any) -> None:
    """Rerun a report (PDF, HTML or JSON) on DATA, and list what differs."""
    _run("verify", report, data, _given(flags), starts_workers=_will_use_every_core(flags))


@main.command()
@click.argument("name", metavar="[AUDIT]", required=False)
def explain(name: str | None) -> None:
    """Say what an audit does, its rule and its limits, or list the audits."""
    _run("explain", name)
