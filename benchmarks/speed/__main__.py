import json
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

import reportgen
from benchmarks.markdown import markdown
from benchmarks.speed import clock
from benchmarks.speed.inputs import structured, table
from benchmarks.survival.cohorts import Cohort
from reportgen.audits.battery import CORE
from reportgen.io.source import load
from reportgen.render.html import to_page
from reportgen.render.pdf import to_pdf
from reportgen.settings import Settings

BASELINE, PIPELINES = (Path(__file__).with_name(name) for name in ("baseline.py", "pipelines.py"))
CORE_AS_JSON = ["--only", ",".join(CORE), "--format", "json"]
RUNS = {
    "Six core audits, JSON": (CORE_AS_JSON, [3, 2.5, 50]),
    "Whole battery, HTML": (["--format", "html"], [1.6, 0.8, 30]),
    "Whole battery, HTML and PDF": ([], [1.1, 0.7, 25]),
}
"""The flags, and the goal on each of these tables."""
COMPARED = (600, 30), (50_000, 20), (100, 5_000)
FOLLOWED = (3_000, 20), (50_000, 20), (200, 20_000)
OWN_MODELS = {"logistic": ("pipeline", 2), "forest": ("forest", 1.2)}

SHAPES = {
    "200 × 10": partial(table, 200, 10),
    "20,000 × 30, 10% missing": partial(table, 20_000, 30, missing=0.1),
    "80 × 12,000": partial(table, 80, 12_000),
    "5,000 × 20, half categorical": partial(table, 5_000, 10, categorical=10),
    "2,000 × 50, 150 subjects": partial(table, 2_000, 50, subjects=150),
    "1,000 × 40, 4 classes": partial(table, 1_000, 40, classes=4),
    "1,000 × 40, regression": partial(table, 1_000, 40, classes=0),
    "2,000 peptides": partial(table, 2_000, 5, sequence=30),
    "1,500 pairs, every option": partial(structured, 1_500),
}
OPTIONS = {
    "1,500 pairs, every option": {"pair": ["drug", "protein"], "subgroup": "sex", "split": "part", "claimed": "auc=0.9"}
}
WRITERS = {
    "csv": pd.DataFrame.to_csv,
    "csv.gz": pd.DataFrame.to_csv,
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": pd.DataFrame.to_excel,
}
LADDERS = [(10_000, 50), (100_000, 50), (1_000_000, 50)], [(500, 500), (500, 5_000), (500, 50_000)]


def audit(*flags):
    return clock.command("audit", "data.csv", "--target", "y", "--quiet", *flags)


def stages():
    seconds = json.loads(Path("data-audit/report.json").read_text())["run"]["seconds"]
    return pd.Series(seconds).drop("prediction")


def slowest(seconds):
    return ", ".join(f"{stage} {spent:.1f}" for stage, spent in seconds.nlargest(3).items())


def saved(frame):
    frame.to_csv("data.csv", index=False)
    return frame


def named(shape):
    return "{:,} × {:,}".format(*shape)


@click.group()
def main():
    """Print timings as Markdown tables. Run them on a machine that does nothing else."""


def in_scratch(timings):
    with TemporaryDirectory() as folder, chdir(folder):
        for title, rows in timings().items():
            click.echo(markdown(title, rows) + "\n")


@main.command()
def ratios():
    """The command beside a plain scikit-learn script."""

    def row(shape, run, theirs, flags, goal):
        ours = audit(*flags).seconds
        ratio = f"{theirs / ours:.1f}×" if theirs / ours >= goal else f"**{theirs / ours:.1f}×, missed**"
        times = {"Script": f"{theirs:.1f} s", "reportgen": f"{ours:.1f} s"}
        return {"Table": named(shape), "Run": run, **times, "Ratio": ratio, "Goal": f"{goal}×"}

    def rows():
        for place, shape in enumerate(COMPARED):
            saved(table(*shape))
            theirs = clock.process(str(BASELINE), "data.csv", "y").seconds
            yield from (row(shape, run, theirs, flags, goals[place]) for run, (flags, goals) in RUNS.items())
        saved(table(*COMPARED[0]))

        for name, (noun, goal) in OWN_MODELS.items():
            theirs, flags = (
                clock.process(str(BASELINE), "data.csv", "y", name).seconds,
                ["--model", f"{PIPELINES}:{name}"],
            )
            yield row(COMPARED[0], f"Core audits, the script’s {noun}", theirs, CORE_AS_JSON + flags, goal)

    in_scratch(lambda: {"Against a plain script": list(rows())})


@main.command()
def survival():
    """The whole report on a time to an event, beside that on its event flag as two classes."""

    def row(shape):
        frame = saved(
            Cohort(*shape, signal=1, censored=0.5).draw(np.random.default_rng(0)).rename(columns={"event": "y"})
        )
        timed = audit("--duration", "time").seconds
        saved(frame.drop(columns="time"))
        return {"Table": named(shape), "Time to an event": f"{timed:.1f} s", "Two classes": f"{audit().seconds:.1f} s"}

    in_scratch(lambda: {"Times to an event": [row(shape) for shape in FOLLOWED]})


@main.command()
def shapes():
    """The whole report on tables of many shapes, by each way in, and then each audit."""

    def timings():
        rows, by_stage = [], {}
        for name, make in SHAPES.items():
            frame, options = saved(make()), OPTIONS.get(name, {})
            flags = [word for option, value in options.items() for word in (f"--{option}", *np.ravel(value))]
            whole, by_stage[name] = audit(*flags), stages()
            verifying = clock.command("verify", "data-audit/report.pdf", "data.csv")
            in_python, report = clock.call(partial(reportgen.audit, frame, "y", quiet=True, **options))
            drawing, page = clock.call(partial(to_page, report.result, with_png=True))
            printing, _ = clock.call(partial(to_pdf, page.html, report.result.to_json(), report.result.run.date))
            seconds = {
                "`audit`": whole.seconds,
                "`verify`": verifying.seconds,
                "`reportgen.audit`": in_python,
                "Figures and HTML": drawing,
                "PDF": printing,
            }
            rows.append({"Table": name} | {part: f"{spent:.1f} s" for part, spent in seconds.items()})
        by_audit = pd.DataFrame(by_stage).T
        audits = [
            {"Stage": stage, "Median": f"{own.median():.2f} s", "Most": f"{own.max():.2f} s", "On": own.idxmax()}
            for stage, own in by_audit.items()
        ]
        return {"By table": rows, "By audit": audits}

    in_scratch(timings)


@main.command()
def readers():
    """Reading a tall and a wide table in each common format."""

    def seconds(frame, suffix):
        WRITERS[suffix](frame, f"data.{suffix}", index=False)
        return min(clock.call(partial(load, f"data.{suffix}", Settings()))[0] for _ in range(clock.RUNS_IF_SHORT))

    def row(shape):
        return {"Table": named(shape)} | {suffix: f"{seconds(table(*shape), suffix):.2f} s" for suffix in WRITERS}

    in_scratch(lambda: {"Readers": [row(shape) for shape in COMPARED]})


@main.command()
def scale():
    """The whole report as the rows, and then the columns, grow tenfold."""

    def rows():
        for ladder in LADDERS:
            before = None
            for shape in ladder:
                saved(table(*shape))
                cost = audit()
                yield {
                    "Table": named(shape),
                    "Whole report": f"{cost.seconds:.1f} s",
                    "Growth": f"{cost.seconds / before.seconds:.1f}×" if before else "",
                    "Memory": f"{cost.gigabytes:.1f} GB",
                    "Slowest stages, in seconds": slowest(stages()),
                }
                before = cost

    in_scratch(lambda: {"Scale": list(rows())})


if __name__ == "__main__":
    main()
