"""Rerunning a stored report, and saying what agrees, what differs and what could not be compared.

A report's own account of its versions and machine could be false. So that account may explain a difference, but it
never turns one into an agreement.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.io.source import cohort_roles
from reportgen.predictors.builtin.families import FAMILIES
from reportgen.predictors.sklearn.loading import place_and_name
from reportgen.render.build import build
from reportgen.results import Result, Statement, listed, option_for
from reportgen.results.stored import has_pages, read_result
from reportgen.settings import OPTIONS, Settings
from reportgen.workflow import runner, withholding
from reportgen.workflow.data_frames import load_as_audited
from reportgen.workflow.differences import Differences, size
from reportgen.workflow.page_check import PageCheck, check_pages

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
        fresh = _rerun(stored, data, settings, model)
    except InputError as error:
        paths = {"data": data} | {role: Path(path) for role, path in files.items() if role != "script"}
        hashes = {role: runner.sha256(path) for role, path in paths.items() if path.is_file()}
        if changed := _changed_files(stored, hashes):
            return Verification([*changed, f"The audit cannot be rerun on that file: {error}"], agrees=False)
        if stored.run.build != build():
            raise InputError(f"Another version of reportgen wrote the report. This one stops: {error}") from None
        raise
    return _compared(report, stored, fresh)


def _rerun(stored: Result, data: Path, settings: Settings, model: str | None) -> Result:
    source = load_as_audited(data, settings, stored)
    # A cohort is named after its file, which may have been renamed since.
    if len(stored.cohorts) == len(source.cohorts):
        names = (cohort.name for cohort in stored.cohorts)
        source = replace(source, cohorts=dict(zip(names, source.cohorts.values(), strict=True)))
    return runner.run(source, withholding.restored(settings, source), model, show_progress=True).result


def _compared(report: Path, stored: Result, fresh: Result) -> Verification:
    changed, found = _changed_files(stored, fresh.inputs), Differences.between(stored, fresh)
    pages = check_pages(report, stored) if has_pages(report) else None
    lines = changed or _about_inputs(stored, fresh)
    lines += _about_software(stored, fresh)
    lines += _about_results(stored, fresh, found)
    lines += _about_pages(pages)
    answers = ["the authors’ own answers"] * (stored.authors != Statement())
    lines.append(f"Not checked: {listed([*answers, 'the date', 'timings', 'file names', 'the software named'])}.")
    if changed:
        doubt = "an input file has changed" + ("." if any(found) else ", although no number has.")
    elif pages and pages.changes:
        doubt = "the pages do not show what the report.json inside them holds. Ask the authors for the original."
    elif any(found):
        doubt = _why_results_differ(stored, fresh, found)
    elif pages and not pages.were_compared:
        doubt = "the results agree, but the pages could not be compared."
    else:
        is_partial = pages and pages.unchecked
        last = "Partly verified: the results agree, but not all that the pages show was checked."
        return Verification([*lines, last if is_partial else "Verified."], agrees=True)
    return Verification([*lines, f"Not verified: {doubt}"], agrees=False)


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


def _other_tables(stored: Result, fresh: Result) -> list[str]:
    """The data frames whose cells and types the files did not give back."""
    frames = [role for role in stored.inputs if role not in (*stored.run.files, "script", "target")]
    return [role for role in frames if stored.inputs[role] != fresh.inputs.get(role)]


def _about_inputs(stored: Result, fresh: Result) -> list[str]:
    files = [role for role in stored.inputs if role in stored.run.files]
    lines = [f"The same files: SHA-256 of the {listed(files)}."] if files else []
    if others := _other_tables(stored, fresh):
        return [*lines, f"The authors gave the {listed(others)} as a data frame, so no file’s SHA-256 can be checked."]
    return lines + ["Your file holds the same table as the authors’ data frame."] * ("data" not in files)


def _changed_versions(stored: Result, fresh: Result) -> list[str]:
    then, now = stored.run.versions, fresh.run.versions
    return [f"{name} {old} then, {now.get(name, 'none')} now" for name, old in then.items() if now.get(name) != old]


def _machine(result: Result) -> str:
    return ", ".join(filter(None, [result.run.machine, result.run.arithmetic]))


def _about_software(stored: Result, fresh: Result) -> list[str]:
    versions = _changed_versions(stored, fresh)
    lines = [f"Changed versions: {'; '.join(versions)}." if versions else "Library versions are the same."]
    if stored.run.build != fresh.run.build:
        version = stored.run.versions.get("reportgen")
        which = f"build {stored.run.build}" if stored.run.build else "an earlier release"
        lines.append(f"Another version of reportgen wrote the report: {version}, {which}. Yours is build {build()}.")
    if stored.run.arithmetic and _machine(stored) != _machine(fresh):
        lines.append(f"Another kind of machine ran the audit: {_machine(stored)} then; {_machine(fresh)} now.")
    return lines


def _about_results(stored: Result, fresh: Result, found: Differences) -> list[str]:
    if not any(found):
        return ["Every number agrees at printed precision, as does every status and sentence."]
    lines = [size(stored, fresh)] if found.numbers else ["The numbers that both runs give agree at printed precision."]
    if stored.run.build != fresh.run.build:
        shared = [change for change in found.statuses if change.old and change.new]
        lines += _some("Statuses that this version gives otherwise, as reported and as rerun:", shared)
        lines += _some("Numbers that this version gives otherwise:", found.numbers)
        return [*lines, "Not checked: the sentences, tables and figures, which change from one version to the next."]
    lines += _some("Changed statuses, as reported and as rerun:", found.statuses) or ["No status has changed."]
    lines += _some("Changed numbers, as reported and as rerun:", found.numbers)
    return lines + _some("Changed words, as reported and as rerun:", found.words)


def _about_pages(pages: PageCheck | None) -> list[str]:
    if pages is None:
        return [NO_PAGES]
    lines = _some("Changed pages, against the report.json inside them:", pages.changes)
    lines += [f"Not checked: {what}." for what in pages.unchecked]
    if not lines:
        return ["The pages show what the report.json inside them holds: words, statuses, numbers and figures."]
    if pages.were_compared and not pages.changes:
        lines.insert(0, "The words, statuses and numbers on the pages are those of the report.json inside them.")
    return [*lines, "To read pages drawn from that report.json alone, run: reportgen render REPORT --out FOLDER"]


def _why_results_differ(stored: Result, fresh: Result, found: Differences) -> str:
    """Forests, boosting and nearest neighbours can turn a difference in the last digit into another prediction."""
    if stored.run.build != fresh.run.build:
        return "another version wrote the report, so differences are expected. Verify it with the authors’ version."
    is_scripts = any(change.place.startswith("audits.script") for changes in found for change in changes)
    causes = {
        "the changed versions (install the report’s and try again)": _changed_versions(stored, fresh),
        "the other kind of machine, which rounds differently": _machine(stored) != _machine(fresh),
        "a file that does not hold the authors’ data frame exactly (ask for it as Parquet)": _other_tables(
            stored, fresh
        ),
        "a script that sets no seed, or its packages": is_scripts,
    }
    if possible := [cause for cause, applies in causes.items() if applies]:
        return f"the rerun differs. The difference may come from {', or from '.join(possible)}."
    unseeded = " Their model may draw random numbers that reportgen cannot seed." * (stored.model.kind == "own")
    return f"the rerun differs, with the same files, versions and kind of machine. Ask the authors why.{unseeded}"


def _some(heading: str, items: Sequence[object]) -> list[str]:
    more = [f"  and {len(items) - LISTED:,} more"] if len(items) > LISTED else []
    return [heading, *(f"  {item}" for item in items[:LISTED]), *more] if items else []
