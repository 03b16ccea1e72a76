import itertools
import re

import numpy as np
import pandas as pd
import pytest
from support import cohort, shared, simulated

import reportgen
from reportgen.workflow.participants.cells import WITHHELD, Stratum, counts


def people(rows=200, seed=0, **kwargs):
    random, table = np.random.default_rng(seed), simulated(rows, 2, seed=seed, **kwargs)
    age = random.integers(30, 80, rows).astype(float)
    return table.assign(age=np.where(np.arange(rows) < 13, np.nan, age), sex=random.choice(["F", "M"], rows))


def studied(table, **options):
    return reportgen.audit(table, "y", **{"only": "balance", "repeats": 1, "jobs": 1} | options).result.participants


def grid(table):
    return pd.DataFrame(table.rows, columns=table.header).set_index("Characteristic")


def numbers(cell):
    return [float(part) for part in re.findall(r"-?[\d.]+", cell.replace(",", "").replace("−", "-"))]


def test_the_cells_equal_pandas():
    table = people(shares=(0.3, 0.3, 0.4))
    found = studied(table)
    shown = grid(found.tables[0])
    for heading, own in [("All", table), *((f"“{label}”", rows) for label, rows in table.groupby("y"))]:
        cells = shown[heading].map(numbers)
        assert cells["age"] == pytest.approx(own["age"].quantile([0.5, 0.25, 0.75]).tolist(), abs=0.5)
        assert cells["x0"] == pytest.approx(own["x0"].quantile([0.5, 0.25, 0.75]).tolist(), abs=0.05)
        assert cells["sex: M"] == pytest.approx([(own["sex"] == "M").sum(), 100 * (own["sex"] == "M").mean()], abs=0.5)
        assert (cells["age: missing"][0], cells["Rows"]) == (own["age"].isna().sum(), [len(own)])
    assert found.lists_every_gap


def test_cohorts_stand_side_by_side_and_by_outcome():
    later = people(120, seed=1).drop(columns="sex")
    overall, by_outcome = map(grid, studied(people(), test=later, drop="sex").tables)
    assert overall.iloc[:, 1][["Rows", "y: 1", "sex: M"]].tolist() == ["120", "60 (50.0%)", "–"]
    assert "sex: missing" not in overall.index
    assert numbers(by_outcome.iloc[:, 3]["age"])[0] == pytest.approx(later["age"][later["y"] == 1].median(), abs=0.5)


def test_a_quantity_is_a_line_of_the_table():
    table = people(shares=None)
    assert numbers(grid(studied(table).tables[0])["All"]["y"])[0] == pytest.approx(table["y"].median(), abs=0.05)


def test_rows_without_a_prediction_stand_apart():
    table = people().assign(score=lambda table: table["x0"].mask(table.index < 50))
    found = studied(table, score="score")
    assert [(each.name, each.rows) for each in found.headcounts] == [("Scored", 150), ("Not scored", 50)]
    assert "score" not in found.characteristics


def test_rare_levels_sites_and_extremes_are_never_shown():
    table = people().assign(hospital=np.resize(["Mercy", "Grace"], 200), job=np.resize(["cook", "nurse", "clerk"], 200))
    table.loc[:2, "job"], table.loc[20, "age"] = "astronaut", 117
    table["born"] = np.resize(["1950-03-01", "1961-07-15", "1972-11-30"], 200)
    text = str(studied(table, subgroup="hospital", keep="born"))
    assert "nurse" in text
    assert not re.search("astronaut|Mercy|Grace|117|1950", text)


def test_small_is_counted_in_subjects():
    table = cohort(30, 6).assign(kind=lambda table: np.where(table["patient_id"] < 3, "rare", "common"))
    shown = grid(studied(table).tables[0])
    assert (shown["All"]["Patients"], set(shown.loc["kind"])) == ("30", {WITHHELD})
    assert set(grid(studied(cohort(16, 6)).tables[0]).loc["x0"][1:]) == {WITHHELD}


def test_no_small_count_is_shown_or_follows_from_the_totals():
    random = np.random.default_rng(0)
    for _ in range(200):
        truth = random.choice([0, 1, 3, 6, 20], (random.integers(2, 5), 2))
        levels, labels = (np.repeat(each.ravel(), truth.ravel()) for each in np.indices(truth.shape))
        strata = [Stratum("", np.flatnonzero(labels == label), None) for label in (0, 1)]
        _, withheld = counts(levels, len(truth), strata, np.zeros(len(truth), dtype=bool))
        assert not ((truth[~withheld] > 0) & (truth[~withheld] < 5)).any()
        hidden = truth[withheld]
        if len(hidden) > 1 and hidden.sum(axis=0).all():
            # Each hidden count has another value that fits the totals of every level and class.
            fits = [
                own for own in itertools.product(*map(range, hidden.sum(axis=1) + 1)) if sum(own) == hidden[:, 0].sum()
            ]
            assert all(len(set(values)) > 1 for values in zip(*fits, strict=True))
        assert len(hidden) != 1 or np.count_nonzero(truth.any(axis=1)) == 1


def test_a_wide_table_stays_short_and_counts_the_gaps_it_leaves_out():
    table = simulated(60, 500).assign(age=np.arange(60) % 40 + 30)
    table.loc[:6, "x400"] = np.nan
    found = studied(table, only="features")
    shown = grid(found.tables[0])
    assert {"age", "x0", "x1"} < set(shown.index)
    assert len(shown) < 15
    assert (shown["All"].iloc[-1], found.lists_every_gap) == ("7 (12%)", False)


def test_gusto():
    path = shared("studies/gusto_development.csv")
    result = reportgen.audit(path, "day30", only="balance", repeats=1).result
    expected = pd.read_csv(path).query("day30 == 1")
    deaths = grid(result.participants.tables[0])["“1”"].map(numbers)
    assert (deaths["Rows"], deaths["Killip: IV"][0]) == ([230], (expected["Killip"] == "IV").sum())
    assert deaths["age"][0] == round(expected["age"].median(), 1)


@pytest.mark.parametrize(("unit", "median"), [(1e-9, "5e−08"), (1e50, "5e+51")])
def test_tiny_and_huge_numbers_stay_short(unit, median):
    table = simulated(101, 2).assign(level=unit * np.random.default_rng(0).permutation(101))
    assert grid(studied(table).tables[0])["All"]["level"].startswith(f"{median} (")
