import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import click
import numpy as np

import reportgen
from benchmarks.markdown import markdown
from benchmarks.scoreboard.__main__ import PUBLISHED_SEED
from benchmarks.scoreboard.tables import Check
from benchmarks.scripts.catalogue import ANALYSES, HONEST, LEAKY
from reportgen.audits.script.running import ENVIRONMENT
from reportgen.audits.script.sequential import FEWEST_RUNS, judge
from reportgen.scoring.metrics import ROC_AUC
from reportgen.settings import EFFORTS

SERIES = 1_000
NULL_TABLES = 30
SLOW = 6  # A slow script gets so many times fewer tables.


@contextmanager
def project(analysis, table):
    with TemporaryDirectory() as folder, chdir(folder):
        for name in (analysis.file, f"tools{Path(analysis.file).suffix}"):
            shutil.copy(ANALYSES / name, name)
        table.to_csv("data.csv", index=False)
        yield


def gain_without_signal(analysis, random):
    """What the leak adds, measured without reportgen: on a table whose outcome has no link to its features."""
    table = analysis.kind.table(random, signal=0)
    with project(analysis, table):
        done = subprocess.run(analysis.command, shell=True, check=True, capture_output=True, text=True)
    digits, percent = re.findall(r"(-?\d[\d.e-]*)(%?)", done.stdout or done.stderr)[-1]
    return analysis.gain(float(digits) / (100 if percent else 1), table["y"])


def audited(analysis, random):
    def timed(**script):
        own, children = time.process_time(), sum(os.times()[2:4])
        report = reportgen.audit("data.csv", metric=analysis.metric, seed=seed, quiet=True, **brief, **script)
        return report.result, time.process_time() - own, sum(os.times()[2:4]) - children

    seed, brief = int(random.integers(2**31)), {"only": "script", "repeats": 1, "jobs": 1}
    with project(analysis, analysis.kind.table(random, signal=random.uniform(0, 1))):
        timed()  # Loads what a first audit needs.
        (_, without, _), (result, own, scripts) = timed(), timed(script=analysis.command)
    (finding,) = (finding for finding in result.audits if finding.id == "script")
    measures = {name: measure.value for name, measure in finding.measures.items()}
    return {"status": finding.status, "summary": finding.summary, "own": own - without, "scripts": scripts} | measures


def kept(work, analysis, count, seed, folder):
    """Each table's outcome is stored, so that a run can resume."""
    for number in range(max(1, count // SLOW) if analysis.is_slow else count):
        name = f"{analysis.file}-{work.__name__}"
        if not (path := folder / f"{name}-{seed}-{number}.json").exists():
            path.write_text(json.dumps(work(analysis, np.random.default_rng([seed, crc32(name.encode()), number]))))
        yield json.loads(path.read_text())


def line(analysis, runs):
    statuses = Counter(run["status"] for run in runs)
    shuffles = [run["shuffles"] for run in runs if "shuffles" in run]
    return {
        "Script": f"`{analysis.file}`",
        "Does": analysis.title,
        "Table": analysis.kind.name,
        "Flagged": f"{statuses['fail'] + statuses['warn']} of {len(runs)}",
        "Passed": statuses["pass"],
        "Median shuffles": f"{np.median(shuffles):.0f}" if shuffles else "–",
    }


def totals(name, runs):
    def rate(*statuses):
        return Check.rate([run["status"] in statuses for run in runs]).text

    return {
        "Scripts": name,
        "Flagged": rate("fail", "warn"),
        "Passed": rate("pass"),
        "Open or skipped": rate("open", "skipped"),
    }


def overhead(name, runs):
    own, scripts = (sum(run[key] for run in runs) for key in ("own", "scripts"))
    return {
        "Scripts": name,
        "Their CPU seconds": f"{scripts:.0f}",
        "The audit's": f"{own:.1f}",
        "Share": f"{own / scripts:.1%}",
    }


def stopping_rule(spread, gain, random):
    """The test alone, on normal scores."""

    def ending(scores):
        for count in range(FEWEST_RUNS, len(scores) + 1):
            if (verdict := judge(ROC_AUC, scores[:count], 0.5, list)).is_final:
                break
        return verdict.answer, count

    series = random.normal(0.5 + gain, spread, (SERIES, EFFORTS["standard"].permutations))
    answers, counts = map(np.array, zip(*map(ending, series), strict=True))
    rates = {"Flagged": Check.rate(answers == "leak").text, "Passed": Check.rate(answers == "none").text}
    return {"True gain": gain, "SD of one run": spread} | rates | {"Median shuffles": f"{np.median(counts):.0f}"}


@click.command(context_settings={"show_default": True})
@click.option("--tables", default=12, type=click.IntRange(min=1), help="For each script.")
@click.option("--seed", default=PUBLISHED_SEED, type=click.IntRange(min=0), help="Use another while changing a method.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="A folder from which a run resumes.")
def main(tables, seed, keep):
    """Print the error rates and the overhead of the script audit as Markdown tables."""
    os.environ.update(ENVIRONMENT)
    with TemporaryDirectory() as scratch:
        (folder := (keep or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        runs = {each: list(kept(audited, each, tables, seed, folder)) for each in LEAKY + HONEST}
        gains = {
            each: np.mean(list(kept(gain_without_signal, each, NULL_TABLES, PUBLISHED_SEED, folder))) for each in LEAKY
        }

    def pooled(analyses):
        return [run for analysis in analyses for run in runs[analysis]]

    sets = {
        "Leaks that add 0.05 or more": [each for each in LEAKY if gains[each] >= 0.05],
        "Smaller leaks": [each for each in LEAKY if gains[each] < 0.05],
        "Honest": HONEST,
    }
    languages = {
        "NumPy": [each for each in runs if each.file.endswith(".py") and not each.is_slow],
        "R": [each for each in runs if each.file.endswith(".R")],
        "scikit-learn": [each for each in runs if each.is_slow],
    }
    sections = {
        "Rates": [totals(f"{name} ({len(some)})", pooled(some)) for name, some in sets.items() if some],
        "Leaky scripts": [line(each, runs[each]) | {"Adds": f"{gains[each]:.2f}"} for each in LEAKY],
        "Honest scripts": [line(each, runs[each]) for each in HONEST],
        "The test alone": [
            stopping_rule(spread, gain, np.random.default_rng(seed))
            for gain in (0, 0.05)
            for spread in (0.05, 0.1, 0.15)
        ],
        "Overhead": [overhead(name, pooled(some)) for name, some in languages.items()],
    }
    click.echo("\n\n".join(markdown(title, rows) for title, rows in sections.items()))


if __name__ == "__main__":
    main()
