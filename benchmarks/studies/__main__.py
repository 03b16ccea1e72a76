"""Audits each catalogued table that is found in the given folders, and prints how the verdicts stand."""

import warnings
from collections import Counter
from pathlib import Path
from statistics import median

import click
from joblib import Parallel, delayed

import reportgen
from benchmarks.markdown import markdown
from benchmarks.studies.catalogue import FLAWED, SOUND, UNJUDGED

NAMED, ALARMS = ("avoided", "open", "warn", "fail"), ("warn", "fail")
CLOSE = 0.05
CAN_FAIL = ("target_leakage", "traces", "confounding", "baseline", "holdout", "split")


def audit(table, paths, seed, only):
    options = table.options | {option: paths[name] for option, name in table.files.items()}
    with warnings.catch_warnings(action="ignore"):
        return reportgen.audit(
            paths[table.file], table.target, seed=seed, only=only, quiet=True, jobs=1, **options
        ).result


def having(result, *statuses):
    return [finding.id for finding in result.audits if finding.status in statuses]


def flawed_row(table, result):
    statuses = {finding.id: finding.status for finding in result.audits}
    scores = [score.value for score in (result.estimate, result.corrected) if score]
    is_close = table.reference is not None and min(abs(score - table.reference) for score in scores) <= CLOSE
    return {
        "Table": f"{table.file} ({table.credit})",
        "Flaw": table.flaw,
        "Verdict": ", ".join(f"{audit} {statuses[audit]}" for audit in table.audits),
        "Named": "yes" if all(statuses[audit] in NAMED for audit in table.audits) else "**no**",
        "Estimate": f"{scores[0]:.2f}",
        "Corrected": f"{scores[1]:.2f}" if scores[1:] else "",
        "Reference": "" if table.reference is None else f"{table.reference:.2f}",
        f"Within {CLOSE}": "" if table.reference is None else "yes" if is_close else "**no**",
    }


def sound_row(table, result):
    untrue = [audit for audit in having(result, *ALARMS, "error") if audit not in table.known]
    return {
        "Table": f"{table.file} ({table.credit})",
        "Estimate": f"{result.estimate.value:.2f}",
        "Untrue warn or fail": ", ".join(untrue),
        "Open": ", ".join(having(result, "open")),
    }


def seeds_row(table, results):
    """The audits whose status depends on the seed."""
    statuses = {audit: Counter() for audit in CAN_FAIL}
    for finding in (finding for result in results for finding in result.audits if finding.id in CAN_FAIL):
        statuses[finding.id][finding.status] += 1
    varying = {audit: own for audit, own in statuses.items() if len(own) > 1}
    told = {
        audit: ", ".join(f"{count} {status}" for status, count in own.most_common()) for audit, own in varying.items()
    }
    return {
        "Table": table.file,
        "Seeds": len(results),
        "Statuses that vary": "; ".join(f"{audit}: {text}" for audit, text in told.items()),
        "Both pass and fail": ", ".join(
            f"**{audit}**" for audit, own in varying.items() if own["pass"] and own["fail"]
        ),
    }


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", default=1, help="With more than one, compares the audits that can fail across them instead.")
@click.option("--table", "names", multiple=True, help="Only the file of this name.")
@click.option("--jobs", default=-1, help="Worker processes; -1 is one per core.")
def main(folders, seeds, names, jobs):
    paths = {path.name: path for folder in folders for path in folder.iterdir()}
    tables = [table for table in FLAWED + SOUND + UNJUDGED * (seeds > 1) if table.file in paths]
    tables = [table for table in tables if table.file in names or not names]
    only = CAN_FAIL if seeds > 1 else ()
    runs = Parallel(jobs)(delayed(audit)(table, paths, seed, only) for table in tables for seed in range(seeds))
    if seeds > 1:
        rows = [seeds_row(table, runs[place * seeds : (place + 1) * seeds]) for place, table in enumerate(tables)]
        click.echo(markdown("Across seeds", rows))
        return
    results = list(zip(tables, runs, strict=True))
    if flawed := [flawed_row(table, result) for table, result in results if table.flaw]:
        click.echo(markdown("Flawed tables", flawed) + "\n")
    if sound := [(table, result) for table, result in results if not table.flaw]:
        click.echo(markdown("Sound tables", [sound_row(*pair) for pair in sound]))
        counts = [len(having(result, "open")) for _, result in sound]
        click.echo(f"\nOpen findings on a sound table: median {median(counts):g}, at most {max(counts)}.")


if __name__ == "__main__":
    main()
