"""Are cells missing, openly or in disguise, and is anything else in the table not what it seems?"""

from reportgen.audits.audit import FEATURES, Audit
from reportgen.audits.data_quality import missingness, numeric_columns
from reportgen.audits.data_quality.defect import Defect
from reportgen.audits.data_quality.missingness import missing_cells, missing_outcomes
from reportgen.audits.data_quality.numeric_columns import (
    coded_columns,
    disguised_cells,
    numbers_of,
    outliers,
    redundant_columns,
)
from reportgen.audits.data_quality.spellings import labels_alike, levels_alike
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, Table, capitalised, listed, percent, quoted


def check(study: Study) -> Finding:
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
    defects = sorted((defect for defect in found if defect), key=lambda defect: not defect.warns)
    warnings = [defect for defect in defects if defect.warns]
    leading = warnings[:1] or defects[:1]
    summary = " ".join(defect.sentence for defect in leading)
    if not (warnings or disguised):
        sought = "disguised missing values" if is_missing.any() else "missing cells or disguised missing values"
        summary = f"No {sought} were found. {summary}"
    elif len(warnings) > 1:
        summary += f" The table also has {listed(defect.kind for defect in warnings[1:])}."
    details = [defect.detail for defect in leading] + [f"{defect.sentence} {defect.detail}" for defect in warnings[1:]]
    counts = {"missing_cells": is_missing.sum(), "disguised_cells": is_disguised.sum()}
    counts["unlabelled"] = dataset.unlabelled
    return Finding(
        status="warn" if warnings else "pass",
        summary=summary.strip(),
        detail=" ".join(" ".join(details).split()),
        advice=" ".join(defect.advice for defect in (warnings or defects)[:3] if defect.advice),
        columns=list(dict.fromkeys(name for defect in warnings for name in defect.columns)),
        causes=list(dict.fromkeys(defect.cause for defect in warnings)),
        measures={name: Measure(float(count)) for name, count in counts.items()}
        | {name: measure for defect in defects for name, measure in defect.measures.items()},
        tables=[_table(defects)] if len(defects) > 1 else [],
    )


def _table(defects: list[Defect]) -> Table:
    rows = []
    for defect in defects:
        name = capitalised(defect.kind) + (f": {listed(map(quoted, defect.columns), 5)}" if defect.columns else "")
        rows.append([name, *(f"{count:,}" if count else "–" for count in (len(defect.columns), defect.cells))])
    return Table(
        "Possible problems in the table, with the number of columns and cells affected.",
        ["Finding", "Columns", "Cells"],
        rows,
    )


AUDIT = Audit(
    id="data_quality",
    title="Data quality",
    section="Data",
    question="Does the table hold missing values, codes that stand for them, or other suspect entries?",
    method="Counts missing cells by column and class, and scores the default model on the missingness pattern alone. "
    "Looks for zeros and codes such as 999 or −1 that stand apart from a column’s other values, and scores the model "
    "with them read as missing. Also lists gross outliers, labels that differ only in case or spacing, constant and "
    "repeated columns, whole numbers that may be categories, and rows without an outcome.",
    rule="Warns of disguised missing values; of labels or categories spelled in several ways; when missingness alone "
    f"beats guessing by {missingness.MISSINGNESS_MATTERS} with an interval that excludes zero; of a value "
    f"{numeric_columns.GROSS} times its column’s usual range beyond that range ({numeric_columns.GROSS_IF_WIDE} in a "
    f"table of over {numeric_columns.WIDE} columns); and when over {percent(missingness.MOST_UNLABELLED)} of rows lack "
    f"an outcome. Zeros in under {percent(numeric_columns.FEW_ZEROS)} of the rows are only noted. It never fails.",
    limits="It judges by values alone. A true zero far below the rest (no dose) or a cap of 999 looks like a code. It "
    "misses a code that lies among the real values, zeros in a skewed column when no other column uses that code, and "
    "outliers in long-tailed columns. Missingness can be real signal, such as an undetectable level.",
    check=check,
    causes=("disguised", "missingness", "unlabelled", "outliers", "spellings"),
    takes_predictions=True,
    needs=(FEATURES,),
)
