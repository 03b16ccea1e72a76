from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import click
import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import reportgen
from benchmarks.cohorts.hospitals import FEATURES, THRESHOLD, Hospitals
from benchmarks.markdown import markdown
from benchmarks.scoreboard.__main__ import PUBLISHED_SEED
from benchmarks.scoreboard.populations import TARGET
from benchmarks.scoreboard.tables import COVERED, Check
from benchmarks.scoreboard.trials import Journal

SETTINGS = [
    Hospitals(sites, spread, is_quantity)
    for is_quantity, spreads in ((False, (0.2, 0.6)), (True, (0.4,)))
    for spread in spreads
    for sites in (3, 10)
]
POOLED_SITES, POOLED_ROWS, NEW_SITE_ROWS = 1_000, 50, 30_000
LABELS = {"balanced_accuracy": "Balanced accuracy", "roc_auc": "ROC AUC", "r2": "R²"}
LABELS |= {"calibration_slope": "Calibration slope", "observed_over_expected": "Observed over expected"}
TITLES = {"held_out": "The interval of a held-out cohort", "new_site": "The prediction interval for a new site"}


def trial(hospitals, seed, number):
    """For each kind of interval and each metric, whether it held the truth, and its width."""
    random = np.random.default_rng([seed, crc32(hospitals.name.encode()), number])
    table, test = hospitals.table(random, "old"), hospitals.table(random, "new")
    options = {"threshold": None if hospitals.is_quantity else THRESHOLD, "batch": "site", "group": "none"}
    quick = {"only": "sites", "folds": 2, "repeats": 1, "jobs": 1, "quiet": True}
    result = reportgen.audit(table, TARGET, hospitals.model(), test=test, **options, **quick).result
    intervals = {
        "held_out": result.cohorts[0].metrics,
        "new_site": {name: summary.new_site for name, summary in result.sites.summaries.items()},
    }
    fitted = hospitals.model().fit(table[FEATURES].to_numpy(), table[TARGET])
    everywhere = map(
        np.concatenate, zip(*(hospitals.site(random, POOLED_ROWS) for _ in range(POOLED_SITES)), strict=True)
    )
    truths = {
        "held_out": hospitals.scores(fitted, *everywhere),
        "new_site": hospitals.scores(fitted, *hospitals.site(random, NEW_SITE_ROWS)),
    }
    return {
        kind: {name: _judged(intervals[kind].get(name), truth) for name, truth in scores.items()}
        for kind, scores in truths.items()
    }


def _judged(interval, truth):
    """An interval that is missing counts as a miss."""
    return [bool(interval.low <= truth <= interval.high), interval.high - interval.low] if interval else [False, np.inf]


def trials(hospitals, seed, datasets, folder):
    journal = Journal(folder / f"{hospitals.name}-{seed}.jsonl")
    with threadpool_limits(1):
        return [journal.entry(number, lambda n: trial(hospitals, seed, n)) for number in range(datasets)]


def board(found):
    tables = []
    for kind, title in TITLES.items():
        rows = {}
        for hospitals, outcomes in found.items():
            for name in outcomes[0][kind]:
                held, widths = np.transpose([outcome[kind][name] for outcome in outcomes])
                outcome = "a quantity" if hospitals.is_quantity else "two classes"
                setting = f"{outcome.capitalize()}, spread {hospitals.spread}"
                row = rows.setdefault((setting, name), {"Setting": setting, "Metric": LABELS[name]})
                row[f"Coverage, {hospitals.sites} sites"] = Check.rate(held, at_least=COVERED)
                row[f"Width, {hospitals.sites}"] = f"{np.median(widths):.2f}"
        tables.append(markdown(title, list(rows.values())))
    return "\n\n".join(tables)


@click.command(context_settings={"show_default": True})
@click.option("--datasets", default=300, type=click.IntRange(min=2), help="Behind each rate.")
@click.option("--seed", default=PUBLISHED_SEED, type=click.IntRange(min=0), help="Use another while changing a method.")
@click.option("--jobs", default=-1, help="Worker processes; -1 is one per core.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="A folder from which a run resumes.")
def main(datasets, seed, jobs, keep):
    """Print the coverage of the intervals for cohorts and new sites as Markdown tables."""
    with TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        runs = Parallel(jobs)(delayed(trials)(hospitals, seed, datasets, folder) for hospitals in SETTINGS)
    click.echo(board(dict(zip(SETTINGS, runs, strict=True))))


if __name__ == "__main__":
    main()
