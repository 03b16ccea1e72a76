import json
from contextlib import chdir
from functools import partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import reportgen
from benchmarks.markdown import markdown
from benchmarks.speed import clock
from benchmarks.speed.inputs import fingerprints, followed, many_classes, scored, structured, table
from reportgen.audits.battery import CORE
from reportgen.settings import flag

BASELINE, PEER, PIPELINES = (Path(__file__).with_name(f"{name}.py") for name in ("baseline", "peer", "pipelines"))
HTML, CORE_AS_JSON = {"format": "html"}, {"only": ",".join(CORE), "format": "json"}
FOREST = HTML | {"model": f"{PIPELINES}:forest"}
PAIRS = {"pair": ["drug", "protein"], "subgroup": "sex", "split": "part", "claimed": "auc=0.9"}

# A table's shape, the other tool, and our runs beside it: each with its name, its options and the ratio to reach.
BESIDE_PEERS = [
    ((600, 30), ("skore", "forest"), [("The authors’ random forest, HTML", FOREST, 2)]),
    ((5_000, 30), ("skore", "forest"), [("The authors’ random forest, HTML", FOREST, 2)]),
    ((600, 30), ("skore", "linear"), [("Default model, HTML", HTML, 2.5), ("Default model, HTML and PDF", {}, 2)]),
    ((50_000, 20), ("skore", "linear"), [("Default model, HTML", HTML, 2)]),
    ((100, 5_000), ("tabaudit",), [("Default model, HTML", HTML, 2)]),
]
BESIDE_THE_SCRIPT = {
    (600, 30): [
        ("Six core audits, JSON", CORE_AS_JSON, 3),
        ("The same with the script’s pipeline", CORE_AS_JSON | {"model": f"{PIPELINES}:logistic"}, 2),
        ("Whole battery, HTML", HTML, 1.6),
        ("Whole battery, HTML and PDF", {}, 1.1),
    ],
    (50_000, 20): [
        ("Six core audits, JSON", CORE_AS_JSON, 2.5),
        ("Whole battery, HTML", HTML, 0.8),
        ("Whole battery, HTML and PDF", {}, 0.7),
    ],
}
# The table, its options, and the most that it may cost.
CLIFFS = {
    "2,000 × 1,500": (partial(table, 2_000, 1_500), {}, {"cpu_seconds": 16.3}),
    "2,000 × 2,000": (partial(table, 2_000, 2_000), {}, {"cpu_seconds": 50.7}),
    "5,000 × 2,048 bits": (partial(fingerprints, 5_000, 2_048), {}, {"cpu_seconds": 37}),
    "4,000 × 30, 200 classes": (partial(many_classes, 4_000, 30, 200), {}, {"cpu_seconds": 67.7}),
    "500 × 500": (partial(table, 500, 500), {}, {"seconds": 6.7}),
    "2,000 peptides": (partial(table, 2_000, 5, sequence=30), {}, {"seconds": 6.7}),
    "1,500 pairs, with subgroups, a split and a claim": (partial(structured, 1_500), PAIRS, {"seconds": 6.7}),
}
SCALE = {
    "100,000 × 50": (partial(table, 100_000, 50), {}, {}),
    "1,000,000 × 50": (partial(table, 1_000_000, 50), {}, {"seconds": 180, "gigabytes": 4}),
    "500 × 5,000": (partial(table, 500, 5_000), {}, {}),
    "500 × 50,000": (partial(table, 500, 50_000), {}, {"seconds": 60, "gigabytes": 3}),
    "50,000 × 20, time to an event": (partial(followed, 50_000, 20), {"duration": "time"}, {"seconds": 60}),
    "200 × 20,000, time to an event": (partial(followed, 200, 20_000), {"duration": "time"}, {"seconds": 60}),
}
UNITS = {"seconds": "s", "cpu_seconds": "s of CPU", "gigabytes": "GB"}
FEATURES = {
    "Two classes": (lambda: followed(3_000, 20).drop(columns="time"), {}),
    "A time to that event, `--duration`": (partial(followed, 3_000, 20), {"duration": "time"}),
    "A quantity": (partial(table, 3_000, 20, classes=0), {}),
    "150 subjects, 10% missing": (partial(table, 3_000, 20, subjects=150, missing=0.1), {}),
    "The authors’ predictions, `--score`": (partial(scored, 3_000, 20), {"score": "risk"}),
    "Two cohorts of 1,000, `--test`": (partial(table, 3_000, 20), {"test": ["north.csv", "south.csv"]}),
    "Two covariates, `--covariate`": (partial(table, 3_000, 20), {"covariate": ["x0", "x10"]}),
}


@click.group(chain=True)
def main():
    """Print timings as Markdown tables. Name one or more, on a machine that does nothing else."""


def timings(title):
    """Makes a command of a function that yields a table's rows, and runs it in an empty folder."""

    def register(rows):
        @wraps(rows)
        def printed(**options):
            with TemporaryDirectory() as folder, chdir(folder):
                click.echo(markdown(title, list(rows(**options))) + "\n")

        return main.command()(printed)

    return register


def save(frame, path="data.csv"):
    # pandas would take longer to write a large table than reportgen takes to audit it.
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path)


def flags(options):
    words = []
    for name, value in options.items():
        words += [flag(name), *value] if name == "pair" else [w for v in np.ravel(value) for w in (flag(name), v)]
    return words


def audit(options, command="audit"):
    return clock.command(command, "data.csv", "--target", "y", "--quiet", *flags(options))


def compared(shape, theirs, run, ours, target):
    ratio = theirs.seconds / ours.seconds
    times = {"Its time": f"{theirs.seconds:.1f} s", "reportgen": f"{ours.seconds:.1f} s", "Ratio": f"{ratio:.2f}×"}
    return {"Table": "{:,} × {:,}".format(*shape), **run, **times, "Target": judged(f"{target}×", ratio >= target)}


def judged(target, is_met):
    return f"{target}, met" if is_met else f"**{target}, missed**"


def costs(cases):
    for name, (make, options, limits) in cases.items():
        save(make())
        cost = audit(options)
        stages = pd.Series(json.loads(Path("data-audit/report.json").read_text())["run"]["seconds"])
        targets = (judged(f"{most} {UNITS[kind]}", getattr(cost, kind) <= most) for kind, most in limits.items())
        yield {
            "Table": name,
            "Time": f"{cost.seconds:.1f} s",
            "CPU": f"{cost.cpu_seconds:.1f} s",
            "Memory": f"{cost.gigabytes:.1f} GB",
            "Slowest stages, in seconds": ", ".join(f"{key} {spent:.1f}" for key, spent in stages.nlargest(3).items()),
            "Target": "; ".join(targets),
        }


@timings("Beside other tools")
@click.option(
    "--python",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=lambda _context, _option, path: path.absolute(),
    help="The interpreter of an environment that has skore 0.28 and tabaudit 0.3.1.",
)
def peers(python):
    """The command beside skore and tabaudit."""
    for shape, (peer, *model), runs in BESIDE_PEERS:
        save(table(*shape))
        theirs = clock.steady(partial(clock.process, PEER, peer, "data.csv", "y", *model, python=python))
        for run, options, target in runs:
            yield compared(shape, theirs, {"Run": run, "Peer": peer}, clock.steady(partial(audit, options)), target)


@timings("Beside a plain script")
def script():
    """The command beside a plain scikit-learn script."""
    for shape, runs in BESIDE_THE_SCRIPT.items():
        save(table(*shape))
        theirs = clock.process(BASELINE, "data.csv", "y")
        yield from (compared(shape, theirs, {"Run": run}, audit(options), target) for run, options, target in runs)


@timings("Awkward shapes")
def cliffs():
    """The whole report on the shapes that cost a linear model most."""
    return costs(CLIFFS)


@timings("Scale")
def scale():
    """The whole report on many rows, and on many columns."""
    return costs(SCALE)


@timings("By kind of study")
def features():
    """Each kind of study on 3,000 × 20, through the command and through Python."""
    cohorts = table(2_000, 20)
    save(cohorts[:1_000], "north.csv")
    save(cohorts[1_000:], "south.csv")
    reportgen.audit(cohorts[:100], "y", quiet=True)  # So that no row pays for Python's imports.
    for name, (make, options) in FEATURES.items():
        save(make())
        cohort_files = {key: value for key, value in options.items() if key == "test"}
        seconds = {
            "`audit`": audit(options).seconds,
            "`reportgen.audit`": clock.call(partial(reportgen.audit, "data.csv", "y", quiet=True, **options)),
            "`verify`": clock.command("verify", "data-audit/report.pdf", "data.csv", *flags(cohort_files)).seconds,
            "`folds`": audit(options, "folds").seconds,
        }
        yield {"Study": name} | {way: f"{spent:.1f} s" for way, spent in seconds.items()}


if __name__ == "__main__":
    main()
