import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import click
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sksurv.metrics import concordance_index_censored
from threadpoolctl import threadpool_limits

import reportgen
from benchmarks.markdown import markdown
from benchmarks.scoreboard.__main__ import PUBLISHED_SEED
from benchmarks.scoreboard.tables import ALARMS, COVERED, FALSE_ALARMS, FALSE_SKILL, FLAGGED, FLAGS, Check
from benchmarks.scoreboard.trials import Journal
from benchmarks.survival import cohorts
from benchmarks.survival.cohorts import Cohort

FRESH_ROWS = 2_000
SETTINGS = [
    Cohort(60, 5, 1, 0.3),
    Cohort(200, 10, 0, 0.5),
    Cohort(300, 10, 0.8, 0.85, is_coarse=True),
    Cohort(100, 300, 1.5, 0.4),
    Cohort(50, 10, 0.8, 0.4, visits=4),
]


def audit(table, only=(), **options):
    return reportgen.audit(table, "event", duration="time", only=only, jobs=1, quiet=True, **options)


def statuses(report):
    return {finding["id"]: finding["status"] for finding in report.to_dict()["audits"]}


def covers(cohort, random):
    """The truth is scikit-survival's concordance, in new patients, of the model fitted on the whole table."""
    fresh = cohort.draw(random, FRESH_ROWS, visits=1)
    report = audit(cohort.draw(random), "balance", test=fresh)
    scores, estimate = report.predictions.query("set == 'test'")["predicted"], report.to_dict()["estimate"]
    return (
        estimate["low"] <= concordance_index_censored(fresh["event"] == 1, fresh["time"], scores)[0] <= estimate["high"]
    )


def finds_skill(visits, random):
    findings = audit(cohorts.noise(random, visits), "baseline").to_dict()["audits"]
    return next(finding["measures"]["p_value"]["value"] for finding in findings if finding["id"] == "baseline") < 0.05


def is_flagged(make, name, random):
    return statuses(audit(make(random), name, repeats=2))[name] in FLAGS


def is_accused(random):
    """Too few events, and skill that is too weak to show, are true of some of these tables."""
    found = statuses(audit(cohorts.sound(random), effort="quick", repeats=2))
    return any(
        status in (*ALARMS, "error") for name, status in found.items() if name not in ("sample_size", "baseline")
    )


RATES = {
    f"The interval covers the concordance: {each}": (partial(covers, each), {"at_least": COVERED}) for each in SETTINGS
}
RATES |= {
    "The permutation test finds skill in noise": (partial(finds_skill, 1), {"at_most": FALSE_SKILL}),
    "The same with three visits for each patient": (partial(finds_skill, 3), {"at_most": FALSE_SKILL}),
    "Repeated patients are flagged": (partial(is_flagged, cohorts.repeated, "groups"), {"at_least": FLAGGED}),
    "Selection before saving is flagged": (partial(is_flagged, cohorts.selected, "traces"), {"at_least": FLAGGED}),
    "A second endpoint is flagged": (
        partial(is_flagged, cohorts.second_endpoint, "target_leakage"),
        {"at_least": FLAGGED},
    ),
    "A sound table draws an untrue warn or fail": (is_accused, {"at_most": FALSE_ALARMS}),
}


def row(title, seed, datasets, folder):
    (happens, target), key = RATES[title], crc32(title.encode())
    journal = Journal(folder / f"survival-{key}-{seed}.jsonl")

    def trial(number):
        return {"happened": bool(happens(np.random.default_rng([seed, key, number])))}

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        outcomes = pd.DataFrame(journal.entry(number, trial) for number in range(datasets))
    ((side, limit),) = target.items()
    return {
        "How often": title,
        "Rate (95% CI)": Check.rate(outcomes["happened"], **target),
        "Target": f"{side.replace('_', ' ')} {limit:.0%}",
    }


@click.command(context_settings={"show_default": True})
@click.option("--datasets", default=100, type=click.IntRange(min=2), help="Behind each rate.")
@click.option("--seed", default=PUBLISHED_SEED, type=click.IntRange(min=0), help="Use another while changing a method.")
@click.option("--jobs", default=-1, help="Worker processes; -1 is one per core.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="A folder from which a run resumes.")
def main(datasets, seed, jobs, keep):
    """Print the error rates for times to an event as a Markdown table."""
    with TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        rows = Parallel(jobs)(delayed(row)(title, seed, datasets, folder) for title in RATES)
    click.echo(markdown("Times to an event", rows))


if __name__ == "__main__":
    main()
