import numpy as np
import pandas as pd
import pytest
from support import finding_of, plain_logistic, public, simulated

from reportgen.audits.data_quality import AUDIT

ROWS = 400
RANDOM = np.random.default_rng(0)
TABLE = simulated(ROWS)
SOME = np.arange(ROWS) % 10 == 3
PRESSURE = RANDOM.normal(120, 15, ROWS).round()


def finding(table, **options):
    return finding_of(AUDIT, table, repeats=1, **options)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (PRESSURE, 0),
        (PRESSURE, 999),
        (PRESSURE, -1),
        (RANDOM.integers(1, 6, ROWS), 99),
        (RANDOM.normal(size=ROWS), -999),
        (RANDOM.lognormal(size=ROWS), -1),
    ],
)
def test_a_disguised_missing_value_is_named_and_counted(values, code):
    table = TABLE.assign(reading=np.where(SOME, code, values))
    found = finding(table)
    assert (found.status, found.columns, found.measures["disguised_cells"].value) == ("warn", ["reading"], SOME.sum())
    assert f"--missing 'reading={code}'" in found.advice
    assert finding(table, missing=f"reading={code}").status == "pass"


LOOKALIKES = {
    "counts": RANDOM.poisson(3, ROWS),
    "mostly none": np.where(RANDOM.random(ROWS) < 0.9, 0, RANDOM.normal(1900, 300, ROWS).round()),
    "amounts": np.where(SOME, 0, RANDOM.lognormal(5, 1, ROWS).round()),
    "clipped": np.maximum(0, RANDOM.normal(2, 1.5, ROWS)),
    "signs": RANDOM.integers(-1, 2, ROWS),
    "correlations": np.clip(RANDOM.normal(0, 0.6, ROWS), -1, 1),
    "ages up to 99": RANDOM.integers(20, 100, ROWS),
    "long tail": RANDOM.lognormal(0, 3, ROWS),
    "genotypes": RANDOM.choice(["AA", "Aa", "aa"], ROWS),
    "blood groups": RANDOM.choice(["A+", "A-", "B+"], ROWS),
    "missing at random": np.where(RANDOM.random(ROWS) < 0.3, np.nan, PRESSURE),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_honest_columns_pass(name):
    assert finding(TABLE.assign(column=LOOKALIKES[name])).status == "pass"


def test_zeros_in_a_table_of_counts_are_absences():
    means = RANDOM.lognormal(2, 2, 300)
    counts = np.log1p(RANDOM.negative_binomial(2, 2 / (2 + means), (ROWS, 300)))
    assert finding(pd.DataFrame(counts).add_prefix("g").assign(y=TABLE["y"])).status == "pass"


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
def test_missingness_that_follows_the_outcome_warns(shares):
    table = simulated(ROWS, shares=shares)
    is_missing = RANDOM.random(ROWS) < np.where(table["y"] > table["y"].mean(), 0.7, 0.1)
    table = table.assign(x4=table["x4"].mask(is_missing), x5=table["x5"].mask(SOME))
    found = finding(table)
    assert (found.status, found.columns) == ("warn", ["x4"])
    assert found.measures["missing_cells"].value == is_missing.sum() + SOME.sum()
    if shares == (0.5, 0.5):
        expected = (is_missing[table["y"] == 1].mean() + 1 - is_missing[table["y"] == 0].mean()) / 2
        assert found.measures["missingness_alone"].value == pytest.approx(expected)


def test_a_gross_outlier_is_cited_by_its_row_in_the_file():
    table = TABLE.assign(reading=np.where(np.arange(ROWS) == 41, 12_000, PRESSURE), y=TABLE["y"].mask(TABLE.index < 3))
    found = finding(table)
    assert (found.status, found.columns) == ("warn", ["reading"])
    assert "row 42" in found.summary
    assert "12000" not in repr(found).replace(",", "")


def test_labels_and_levels_that_differ_only_in_case_warn():
    labels = np.where(TABLE["y"] == 1, np.where(SOME, "Case", "case"), "control")
    found = finding(TABLE.assign(y=labels))
    assert (found.status, "“Case”" in found.summary, "one class" in found.summary) == ("warn", True, True)
    assert finding(TABLE.assign(y=labels), positive=["Case", "case"]).status == "pass"
    found = finding(TABLE.assign(town=np.where(SOME, "new york", RANDOM.choice(["New York", "Boston"], ROWS))))
    assert (found.status, found.columns) == ("warn", ["town"])
    assert "york" not in repr(found).lower()


def test_many_unlabelled_rows_warn_and_a_few_do_not():
    assert finding(TABLE.assign(y=TABLE["y"].mask(TABLE.index < 8))).status == "pass"
    found = finding(TABLE.assign(y=TABLE["y"].mask(TABLE.index < 100)))
    assert (found.status, found.measures["unlabelled"].value) == ("warn", 100)


def test_redundant_and_coded_columns_are_listed_without_alarm():
    found = finding(TABLE.assign(again=TABLE["x2"], same=1, ward=np.arange(ROWS) % 4))
    assert found.status == "pass"
    assert [found.measures[key].value for key in ("repeated_columns", "constant_columns")] == [1, 1]
    assert "“ward”" in repr(found.tables)


def test_the_users_own_model_and_a_table_of_words():
    assert finding(TABLE.assign(reading=np.where(SOME, 0, PRESSURE)), model=plain_logistic()).status == "warn"
    assert finding(pd.DataFrame({"a": RANDOM.choice(["p", "q"], ROWS), "y": TABLE["y"]})).status == "pass"


def test_pima_has_five_columns_whose_zeros_are_missing():
    found = finding(public("pima_diabetes.csv"))
    assert (found.status, found.columns) == ("warn", ["Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI"])
    assert found.measures["disguised_cells"].value == 5 + 35 + 227 + 374 + 11


def test_a_few_zeros_may_be_true_and_are_only_noted():
    table = simulated(2_000).assign(pulse=np.random.default_rng(5).normal(76, 8, 2_000).round())
    table.loc[:3, "pulse"] = 0
    found = finding(table)
    assert (found.status, found.measures["disguised_cells"].value) == ("pass", 4)
    assert found.summary.startswith("4 cells may stand for")
