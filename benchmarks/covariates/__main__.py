import warnings

import click
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.covariates.scenarios import FAULTS, HONEST
from benchmarks.markdown import markdown
from benchmarks.scoreboard.__main__ import PUBLISHED_SEED
from benchmarks.scoreboard.tables import FALSE_ALARMS, FLAGGED, Check
from benchmarks.scoreboard.trials import ENOUGH_UNITS, INFLATION, audit, case_of


def outcome(scenario, case):
    result = audit(case, scenario.audits).result
    (finding,) = [finding for finding in result.audits if finding.id in scenario.audits]
    guess = 1 / len(result.data.classes) if result.data.classes else 0
    # An R² below zero flatters no one.
    error = max(finding.corrected.value, 0) - guess if finding.corrected else None
    # At equal covariates a faulty table's true score is that of guessing.
    is_due = case.independent_units >= ENOUGH_UNITS and result.estimate.value - guess >= INFLATION
    return {"status": finding.status, "is_due": is_due, "error": error}


def outcomes(scenario, seed, datasets):
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return pd.DataFrame(outcome(scenario, case_of(scenario, seed, number)) for number in range(datasets))


def missed(title, found):
    due = found[found["is_due"]]
    return {
        "Fault": title,
        "Flagged, of those due": Check.rate(due["status"].isin(["open", "warn"]), at_least=FLAGGED),
        "Warned": f"{(due['status'] == 'warn').mean():.0%}",
        "Flagged, of all": f"{found['status'].isin(['open', 'warn']).mean():.0%}",
        "Corrected less true score": f"{found['error'].mean():+.3f}".replace("-", "−"),
    }


def blamed(title, found):
    return {
        "Honest study": title,
        "Warned": Check.rate(found["status"].isin(["warn", "error"]), at_most=FALSE_ALARMS),
        "Open": f"{(found['status'] == 'open').mean():.0%}",
    }


@click.command(context_settings={"show_default": True})
@click.option("--datasets", default=50, type=click.IntRange(min=10), help="For each scenario.")
@click.option("--seed", default=PUBLISHED_SEED, type=click.IntRange(min=0), help="Use another while changing a method.")
@click.option("--jobs", default=-1, help="Worker processes; -1 is one per core.")
def main(datasets, seed, jobs):
    """Print the two error rates of the covariates audit as Markdown tables."""
    for title, scenarios, row in (("Faults", FAULTS, missed), ("Honest studies", HONEST, blamed)):
        found = Parallel(jobs)(delayed(outcomes)(scenario, seed, datasets) for scenario in scenarios)
        rows = [row(scenario.title, own) for scenario, own in zip(scenarios, found, strict=True)]
        click.echo(markdown(title, [*rows, row("**All**", pd.concat(found))]) + "\n")


if __name__ == "__main__":
    main()
