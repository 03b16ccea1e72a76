"""Audits each catalogued table that is found in the given folders, and prints how the verdicts stand."""

import warnings
from pathlib import Path
from statistics import median

import click
from joblib import Parallel, delayed

import reportgen
from benchmarks.markdown import markdown
from benchmarks.studies.catalogue import FLAWED, SOUND

NAMED, ALARMS = ("avoided", "open", "warn", "fail"), ("warn", "fail")
CLOSE = 0.05


def audit(table, path, seed, only):
    with warnings.catch_warnings(action="ignore"):
        return reportgen.audit(path, table.target, seed=seed, only=only, quiet=True, jobs=1, **table.options).result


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


def unstable(results):
    """The audits that pass on one seed and fail on another."""
    passed, failed = ({audit for result in results for audit in having(result, status)} for status in ("pass", "fail"))
    return sorted(passed & failed)


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", default=1, help="With more than one, also lists the audits that both pass and fail.")
@click.option("--only", default="", help="Run only these audits.")
@click.option("--jobs", default=-1, help="Worker processes; -1 is one per core.")
def main(folders, seeds, only, jobs):
    paths = {path.name: path for folder in folders for path in folder.iterdir()}
    tables = [table for table in FLAWED + SOUND if table.file in paths]
    runs = Parallel(jobs)(delayed(audit)(t, paths[t.file], seed, only) for t in tables for seed in range(seeds))
    results = [(table, runs[place * seeds : (place + 1) * seeds]) for place, table in enumerate(tables)]
    click.echo(markdown("Flawed tables", [flawed_row(table, own[0]) for table, own in results if table.flaw]))
    click.echo("\n" + markdown("Sound tables", [sound_row(table, own[0]) for table, own in results if not table.flaw]))
    counts = [len(having(own[0], "open")) for table, own in results if not table.flaw]
    click.echo(f"\nOpen findings on a sound table: median {median(counts):g}, at most {max(counts)}.")
    if seeds > 1:
        both = [f"{table.file} ({', '.join(audits)})" for table, own in results if (audits := unstable(own))]
        click.echo(f"Both pass and fail over {seeds} seeds: {'; '.join(both) or 'none'}.")


if __name__ == "__main__":
    main()
