from pathlib import Path
from tempfile import TemporaryDirectory

import click
from joblib import Parallel, delayed
from tqdm import tqdm

from benchmarks.scoreboard.tables import scoreboard
from benchmarks.scoreboard.trials import SCENARIOS, outcomes

PUBLISHED_SEED = 200
"""Limits are chosen on lower seeds, never on this one."""


@click.command(context_settings={"show_default": True})
@click.argument("scenarios", nargs=-1, type=click.Choice(list(SCENARIOS)), metavar="[SCENARIO]...")
@click.option("--datasets", default=200, type=click.IntRange(min=2), help="Behind each rate.")
@click.option("--seed", default=PUBLISHED_SEED, type=click.IntRange(min=0), help="Use another while changing a method.")
@click.option("--jobs", default=-1, help="Worker processes; -1 is one per core.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for each dataset's outcome, from which a run resumes. After changing a method, delete the verdicts.",
)
def main(scenarios, datasets, seed, jobs, keep):
    """Print the error rates of the audits as Markdown tables, for some scenarios or for all."""
    names = scenarios or list(SCENARIOS)
    with TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        runs = Parallel(jobs, return_as="generator")(delayed(outcomes)(name, seed, datasets, folder) for name in names)
        found = dict(zip(names, tqdm(runs, total=len(names), unit="scenario", disable=None), strict=True))
    click.echo(scoreboard(found))


if __name__ == "__main__":
    main()
