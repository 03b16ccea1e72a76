"""Rerunning a stored report and listing what differs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from reportgen.errors import InputError
from reportgen.io.source import cohort_roles, load
from reportgen.predictors.builtin.families import FAMILIES
from reportgen.predictors.sklearn.loading import place_and_name
from reportgen.results import Measure, Result, Statement, listed, number, option_for
from reportgen.results.stored import has_pages, read_result
from reportgen.settings import OPTIONS, Settings
from reportgen.workflow import runner
from reportgen.workflow.page_check import check_pages

NOT_COMPARED = ("run", "inputs", "settings", "authors", "layout")
FILE_ROLES: tuple[str, ...] = ("metadata", "test", "predictions")
NO_PAGES = "Not checked: the pages. To check those too, verify report.pdf or report.html."
LISTED = 12  # Layout.


@dataclass(frozen=True)
class Verification:
    lines: list[str]
    agrees: bool


def verify(report: Path, data: Path, given: dict[str, Any], model: str | None, jobs: int) -> Verification:
    """`given` are the other inputs, by option. Nothing that the report itself names is ever opened or run."""
    if data.suffix in (".pdf", ".html"):
        raise InputError(f"Name the report first and then the data: reportgen verify {data.name} DATA.")
    stored = read_result(report)
    tests = _in_stored_order(stored, Settings.from_options(test=given.get("test")).test)
    files = {role: path for role, path in given.items() if role not in ("test", "script_timeout")} | tests
    _require_inputs(stored, files, model)
    options = {name: value for name, value in stored.settings.items() if name in OPTIONS and OPTIONS[name].recorded}
    model = model if "model" in stored.other_inputs else _built_in(stored)
    settings = Settings.from_options(**options | given | {"test": list(tests.values()), "jobs": jobs})
    try:
        source = load(data, settings)
        # A cohort is named after its file, which may have been renamed since.
        if len(stored.cohorts) == len(source.cohorts):
            names = (cohort.name for cohort in stored.cohorts)
            source = replace(source, cohorts=dict(zip(names, source.cohorts.values(), strict=True)))
        fresh = runner.run(source, settings, model, show_progress=True).result
    except InputError as error:
        paths = {"data": data} | {role: Path(path) for role, path in files.items() if role != "script"}
        hashes = {role: runner.sha256(path) for role, path in paths.items() if path.is_file()}
        if not (changed := _changed_files(stored, hashes)):
            raise
        return Verification([*changed, f"The audit cannot be rerun on it: {error}"], agrees=False)

    changed = _changed_files(stored, fresh.inputs)
    numbers = list(_differences(_comparable(stored), _comparable(fresh), ""))
    unprinted, unchecked = check_pages(report, stored) if has_pages(report) else ([], [NO_PAGES])
    then, now = stored.run.versions, fresh.run.versions
    versions = [f"{name} {old} then, {now.get(name)} now" for name, old in then.items() if now.get(name) != old]
    lines = changed or [_about_inputs(stored)]
    lines.append(f"Changed versions: {'; '.join(versions)}." if versions else "Library versions are the same.")
    lines += _some("Changed numbers, as reported and as rerun:", numbers)
    lines += [] if numbers else ["Every number agrees at printed precision."]
    lines += _some("Changed pages, against the report.json inside them:", unprinted)
    lines += unchecked or ([] if unprinted else ["The pages show those numbers, words and statuses."])
    lines += ["Not checked: the authors’ own answers."] * (stored.authors != Statement())
    if any(line.startswith("audits.script") for line in numbers) and not changed:
        lines.append("A script gives the same numbers twice only if it sets its seeds and its packages are the same.")
    agrees = not (changed or numbers or unprinted)
    lines.append("Verified." if agrees else f"Not verified: {_cause(changed, numbers, versions)}")
    return Verification(lines, agrees)


def _in_stored_order(stored: Result, tests: tuple[str, ...]) -> dict[str, str]:
    """By role. Each cohort's file takes the place of the one with its hash, and any others the places that are left."""
    by_hash = {runner.sha256(Path(path)): path for path in tests if Path(path).is_file()}
    roles = cohort_roles(max(len(tests), len(stored.cohorts)))
    placed = {role: path for role in roles if (path := by_hash.get(stored.inputs.get(role, "")))}
    others = [path for path in tests if path not in placed.values()]
    placed |= zip([role for role in roles if role not in placed], others, strict=False)
    return {role: placed[role] for role in roles if role in placed}


def _require_inputs(stored: Result, files: dict[str, str], model: str | None) -> None:
    needed = set(stored.other_inputs)
    is_same_built_in = "model" not in needed and model == stored.settings.get("model")
    given = set(files) | (set() if model is None or is_same_built_in else {"model"})
    if missing := sorted(needed - given):
        wanted = {role: stored.run.argument(role) or stored.settings.get(role) for role in missing}
        names = listed(f"--{option_for(role)}" + (f" ({file})" if file else "") for role, file in wanted.items())
        raise InputError(
            f"Missing input: the report was also made with {names}."
            + (" Give a .py file as FILE.py:NAME." if "model" in missing and not stored.run.model_name else "")
        )
    name, audited = place_and_name(model or "")[1], stored.run.model_name
    if name and audited and name != audited:
        raise InputError(f"The report is about another model: give --model {stored.run.argument('model')}.")
    if unused := sorted(given - needed):
        raise InputError(f"The report was not made with that --{option_for(unused[0])}, so leave the option out.")


def _built_in(stored: Result) -> str | None:
    name = stored.settings.get("model")
    if name is not None and name not in FAMILIES:
        raise InputError("The report names a model that is not built in, and claims that it is. It has been edited.")
    return name


def _changed_files(stored: Result, hashes: dict[str, str]) -> list[str]:
    """Only inputs that were files have a hash that a file can match."""
    return [
        f"Changed file: the {role} is not the one audited (SHA-256 {hashes[role][:12]}…, not {known[:12]}…)."
        for role, known in stored.inputs.items()
        if role in stored.run.files and hashes.get(role, known) != known
    ]


def _about_inputs(stored: Result) -> str:
    if "data" not in stored.run.files:
        return "The report was made from a data frame in Python, so there is no file hash to check."
    return f"The same files: SHA-256 of the {listed(role for role in stored.inputs if role in stored.run.files)}."


def _cause(changed: list[str], numbers: list[str], versions: list[str]) -> str:
    if changed:
        return "an input file has changed" + ("." if numbers else ", although no number has.")
    if not numbers:
        return "the numbers hold, but the pages were edited" + (", or drawn by another version." if versions else ".")
    if versions:
        return "the files are the same, so the changed versions may be the cause. Install the report’s and try again."
    return "the files are the same, but the report’s numbers are not those that they give."


def _some(heading: str, items: list[str]) -> list[str]:
    more = [f"  and {len(items) - LISTED:,} more"] if len(items) > LISTED else []
    return [heading, *(f"  {item}" for item in items[:LISTED]), *more] if items else []


def _comparable(result: Result) -> dict[str, Any]:
    content = msgspec.json.decode(result.to_json(), type=dict[str, Any])
    content["audits"] = {finding["id"]: finding for finding in content["audits"]}
    return {key: value for key, value in content.items() if key not in NOT_COMPARED}


def _differences(old: Any, new: Any, place: str, digits: int | None = None) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        if isinstance(new.get("value"), float):
            has_interval = new.get("low") is not None
            digits = Measure(new["value"], new.get("low"), new.get("high")).digits if has_interval else 3
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."), digits)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, f"{place}[{position}]")
    elif isinstance(old, float) and isinstance(new, float):
        if digits is None and not math.isclose(old, new, rel_tol=1e-3, abs_tol=1e-3):
            yield f"{place}: {old:.4g}, now {new:.4g}"
        elif digits is not None and not math.isclose(old, new) and number(old, digits) != number(new, digits):
            yield f"{place}: {number(old, digits)}, now {number(new, digits)}"
    elif old != new:
        yield f"{place}: {old!r:.160}, now {new!r:.160}"
