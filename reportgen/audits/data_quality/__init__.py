"""Are cells missing, openly or in disguise, and is anything else in the table not what it seems?"""

from reportgen.audits.audit import Audit
from reportgen.audits.data_quality.defect import Issue
from reportgen.audits.data_quality.missingness import (
    MISSINGNESS_MATTERS,
    MOST_UNLABELLED,
    missing_cells,
    missing_outcomes,
)
from reportgen.audits.data_quality.numeric_columns import (
    GROSS,
    GROSS_IF_WIDE,
    WIDE,
    coded_columns,
    disguised_cells,
    numbers_of,
    outliers,
    redundant_columns,
)
from reportgen.audits.data_quality.spellings import labels_alike, levels_alike
from reportgen.engine.study import Study
from reportgen.results.exhibits import Table
from reportgen.results.finding import Finding
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, listed, percent, quoted


def run(study: Study) -> Finding:
    dataset = study.dataset
    numbers = numbers_of(dataset)
    is_missing = dataset.features.isna().to_numpy()
    disguised, is_disguised = disguised_cells(study, numbers)
    found = [
        labels_alike(dataset.target, study.settings.positive),
        disguised,
        missing_cells(study, is_missing),
        missing_outcomes(dataset),
        outliers(dataset, numbers, is_disguised),
        levels_alike(dataset),
        redundant_columns(dataset, numbers),
        coded_columns(study, numbers),
    ]
    issues = sorted((issue for issue in found if issue), key=lambda issue: not issue.warns)
    warnings = [issue for issue in issues if issue.warns]
    leading = warnings[:1] or issues[:1]
    summary = " ".join(issue.sentence for issue in leading)
    if not warnings:
        sought = "disguised missing values" if is_missing.any() else "missing cells or disguised missing values"
        summary = f"No {sought} were found. {summary}"
    elif len(warnings) > 1:
        summary += f" Also: {listed(issue.kind for issue in warnings[1:])}."
    details = [issue.detail for issue in leading] + [f"{issue.sentence} {issue.detail}" for issue in warnings[1:]]
    counts = {
        "missing_cells": is_missing.sum(),
        "disguised_cells": is_disguised.sum(),
        "unlabelled": dataset.unlabelled,
    }
    return Finding(
        status="warn" if warnings else "pass",
        summary=summary.strip(),
        detail=" ".join(" ".join(details).split()),
        advice=" ".join(issue.advice for issue in (warnings or issues)[:3] if issue.advice),
        columns=list(dict.fromkeys(name for issue in warnings for name in issue.columns)),
        measures={name: Measure(float(count)) for name, count in counts.items()}
        | {name: measure for issue in issues for name, measure in issue.measures.items()},
        tables=[_table(issues)] if len(issues) > 1 else [],
    )


def _table(issues: list[Issue]) -> Table:
    rows = [
        [
            capitalised(issue.kind) + (f": {listed(map(quoted, issue.columns), 5)}" if issue.columns else ""),
            f"{len(issue.columns):,}" if issue.columns else "–",
            "–" if issue.cells is None else f"{issue.cells:,}",
        ]
        for issue in issues
    ]
    return Table("What the scan of the table found.", ["Finding", "Columns", "Cells"], rows)


AUDIT = Audit(
    id="data_quality",
    title="Data quality",
    section="Data",
    question="Are cells missing, openly or in disguise, and is anything else in the table not what it seems?",
    method="Counts missing cells by column and class, and scores the default model on which cells are missing alone. "
    "Looks for zeros and codes such as 999 or −1 that stand apart from a column’s other values, and scores the model "
    "with them read as missing. Also lists gross outliers, labels that differ only in case or spacing, constant and "
    "repeated columns, whole numbers that may be categories, and rows without an outcome.",
    rule="Warns of disguised missing values; of labels or categories spelled in several ways; when missingness alone "
    f"beats guessing by {MISSINGNESS_MATTERS} with an interval that excludes zero; of a value {GROSS} ranges beyond "
    f"the rest of its column ({GROSS_IF_WIDE} in a table of over {WIDE} columns); and when over "
    f"{percent(MOST_UNLABELLED)} of rows lack an outcome. It never fails.",
    limits="It judges by the values alone. A true zero far below the rest (no garage, no dose) or a cap of 999 looks "
    "like a code. It misses a code that lies among the real values, zeros in a skewed column when no other column "
    "shows the habit, and outliers in long-tailed columns. Missingness can be honest signal, such as a level too low "
    "to detect.",
    run=run,
)
