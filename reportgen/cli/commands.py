"""What each command does, once its arguments are parsed. Each returns its exit code."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from reportgen import api
from reportgen.audits.battery import BATTERY, audit_named
from reportgen.cli.config_template import template
from reportgen.dataset.building import build_dataset
from reportgen.designs.planning import plan
from reportgen.engine import processes
from reportgen.errors import DONE, FLAGGED, INCOMPLETE, FormatError, InputError
from reportgen.io.source import load
from reportgen.predictors.builtin.families import FAMILIES
from reportgen.render import output, overview, terminal
from reportgen.render.background import Background
from reportgen.render.files import has_pages
from reportgen.results.stored import read_result
from reportgen.settings import OPTIONS, Settings
from reportgen.workflow.config import read_config
from reportgen.workflow.folds import fold_table

FAILING = {None: set(), "fail": {"fail"}, "warn": {"fail", "warn"}, "open": {"fail", "warn", "open"}}


def audit(data: Path | None, config: Path | None, flags: dict[str, Any], background: Background) -> int:
    asked = api.request(data, flags.get("target"), flags.get("model"), config, flags)
    settings, table = asked.settings, Path(str(asked.data))
    folder = Path(settings.out or f"{Path(table.name.removesuffix('.gz')).stem}-audit")
    output.check(folder, [table], settings.format)
    if has_pages(settings.format) and processes.count(settings.jobs) > 1:
        background.start()
        background.prepare(settings.format)
    report = api.run(asked, background.draw)
    output.check(folder, report.inputs, settings.format)
    save = partial(output.save, report.result, settings.format, folder, report.predictions, background.pages)
    is_whole = _saved(save, settings.quiet, f"{report!r}\n\n")
    statuses = {finding.status for finding in report.result.audits}
    if not is_whole or "error" in statuses or report.result.lost:
        return INCOMPLETE
    return FLAGGED if statuses & FAILING[settings.fail_on] else DONE


def _saved(save: Callable[[], list[Path]], quiet: bool, summary: str = "") -> bool:
    """Nothing is printed until the files are safe."""
    failure = None
    try:
        written = save()
    except FormatError as error:
        failure, written = error, error.written
    if not quiet:
        _print(summary + (terminal.paths(written) if written else ""))
    if failure:
        click.echo(f"Error: {failure}", err=True)
    return failure is None


def _print(text: str) -> None:
    """A terminal that lacks a letter, or a reader who has gone, changes nothing about the run."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        click.echo(text.encode(encoding, "replace").decode(encoding))
    except OSError:
        # Otherwise Python tries again as it exits, and changes the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def folds(data: Path | None, config: Path | None, flags: dict[str, Any]) -> int:
    asked = api.request(data, flags.get("target"), None, config, flags)
    # The `out` of a settings file is the report's folder.
    settings, path = asked.settings, Path(flags.get("out", "folds.csv"))
    dataset = build_dataset(load(asked.data, settings), settings)
    design, notes = plan(dataset, settings)
    output.save_folds(fold_table(dataset, design), path)
    if not settings.quiet:
        click.echo("\n".join([*dataset.notes, *notes, f"Wrote {path}: {design.description.scheme}."]))
    return DONE


def render(path: Path, config: Path | None, flags: dict[str, Any]) -> int:
    result = read_result(path)
    options: dict[str, Any] = {"paper": result.layout.paper, "checklist": result.layout.checklists}
    if config:
        stored = read_config(config)
        result = replace(result, authors=stored.statement)
        options |= {name: stored.options[name] for name in ("paper", "checklist", "format") if name in stored.options}
    settings = Settings.from_options(**options | flags)
    result = api.laid_out(result, result.authors, settings)
    if result.layout.checklists and not settings.quiet:
        click.echo(terminal.checklists(result))
    folder = Path(settings.out or path.parent)
    output.check(folder, [], settings.format)
    try:
        return DONE if _saved(lambda: output.save(result, settings.format, folder), settings.quiet) else INCOMPLETE
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"{path.name} is damaged: its parts do not fit together ({error}).") from None


def verify(report: Path, data: Path, flags: dict[str, Any]) -> int:
    # Here, because it loads matplotlib, which an audit leaves to another process.
    from reportgen.workflow import verification

    settings = Settings.from_options(**flags)
    files = {role: flags[role] for role in (*verification.FILE_ROLES, "script", "script_timeout") if role in flags}
    verdict = verification.verify(report, data, files, settings.model, settings.jobs)
    click.echo("\n".join(verdict.lines))
    return DONE if verdict.agrees else FLAGGED


def init(data: Path, config: Path, flags: dict[str, Any]) -> int:
    if config.exists():
        raise InputError(f"{config} exists, and may hold your answers. Move it, or name another file with --config.")
    settings = Settings.from_options(**flags)
    if settings.model not in (None, *FAMILIES):
        raise InputError("A settings file cannot name your own model. Pass --model to `reportgen audit` instead.")
    options = {name: getattr(settings, name) for name in flags}
    files = [name for name in flags if OPTIONS[name].is_path]
    options |= {name: OPTIONS[name].with_paths(options[name], partial(_from, config)) for name in files}
    dataset = build_dataset(load(data, settings), settings)
    notes = [*dataset.notes, *plan(dataset, settings)[1], *overview.left_out(dataset.excluded)]
    roles = {"data": _from(config, data), "target": dataset.target.name}
    try:
        config.write_text(template(roles | options, notes), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {config}: {error.strerror}.") from None
    notes += [f"Wrote {config}. Check it, then run: reportgen audit --config {config}"]
    click.echo("\n".join([*notes, "Add --model FILE.py:NAME to audit your own model, and not a stand-in."]))
    return DONE


def _from(config: Path, path: str | Path) -> str:
    return Path(os.path.relpath(path, config.parent)).as_posix()


def explain(name: str | None) -> int:
    page = click.HelpFormatter()
    if name is None:
        page.write_dl([(audit.id, audit.question) for audit in BATTERY.values()])
    else:
        audit = audit_named(name)
        page.write_text(f"{audit.title}. {audit.question}")
        for heading, text in (("Method", audit.method), ("Rule", audit.rule), ("Limits", audit.limits)):
            with page.section(heading):
                page.write_text(text)
    click.echo(page.getvalue(), nl=False)
    return DONE
