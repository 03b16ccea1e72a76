"""Any table ends in a true report or a clear refusal."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import simulated

import reportgen

COLUMNS = {
    "normal": lambda random, rows: random.normal(size=rows),
    "huge": lambda random, rows: random.standard_cauchy(rows) * 1e12,
    "constant": lambda random, rows: np.ones(rows),
    "empty": lambda random, rows: np.full(rows, np.nan),
    "nearly empty": lambda random, rows: np.where(np.arange(rows) < 2, np.arange(rows), np.nan),
    "one spike": lambda random, rows: np.arange(rows) == 0,
    "infinite": lambda random, rows: random.choice([0.5, 2, np.inf, -np.inf], rows),
    "scores": lambda random, rows: random.integers(0, 3, rows),
    "words": lambda random, rows: random.choice(np.array(["a", "b", "c", None]), rows),
    "mixed": lambda random, rows: random.choice(np.array([1, 2.5, "x", True, None], dtype=object), rows),
}
TARGETS = {
    "two": lambda random, rows: np.arange(rows) % 2,
    "sorted": lambda random, rows: np.arange(rows) < rows / 2,
    "rare": lambda random, rows: np.arange(rows) % max(rows // 2, 1) == 0,
    "singleton": lambda random, rows: np.minimum(np.arange(rows), 2) == 1,
    "many": lambda random, rows: [f"c{row % max(rows // 3, 1)}" for row in range(rows)],
    "number": lambda random, rows: random.normal(size=rows),
    "mostly zero": lambda random, rows: np.where(np.arange(rows) < 3, np.arange(rows) + 0.5, 0),
}
ROLES = {
    "patient_id": lambda random, rows: np.arange(rows) // random.choice([2, 5, 1000]),
    "batch": lambda random, rows: random.integers(0, random.choice([1, 2, 30]), rows),
}


@st.composite
def tables(draw):
    rows = draw(st.sampled_from([12, 40, 10, 25, 3]))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=5))
    columns = {f"{kind} {place}": COLUMNS[kind](random, rows) for place, kind in enumerate(kinds)}
    columns |= {role: ROLES[role](random, rows) for role in draw(st.lists(st.sampled_from(list(ROLES)), unique=True))}
    return pd.DataFrame(columns | {"y": TARGETS[draw(st.sampled_from(list(TARGETS)))](random, rows)})


def check(table, **options):
    try:
        report = reportgen.audit(table, effort="quick", repeats=1, jobs=1, **options)
    except reportgen.InputError as error:
        refusal = str(error)
    else:
        text = report.result.to_json().decode()
        result = json.loads(text)
        assert not [finding["id"] for finding in result["audits"] if finding["status"] == "error"]
        # A NaN or an infinity is stored as null, and printed as nan or inf.
        assert not re.findall(r'.{60}(?:"(?:value|low|high)": null|[\[,]\s*null|\b(?:nan|inf)\b)', text, re.DOTALL)
        assert result["estimate"]["low"] < result["estimate"]["high"]
        return
    assert "could not be fitted" not in refusal
    assert "\n" not in refusal


@settings(derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(tables())
def test_an_odd_table_is_audited_or_refused(table):
    check(table)


def test_an_outcome_that_stops_varying_before_the_first_test_is_refused():
    table = simulated(30, shares=None).assign(day=range(30))
    table.loc[5:, "y"] = 0
    with pytest.raises(reportgen.InputError, match="does not vary"):
        reportgen.audit(table, time="day", task="regression")
