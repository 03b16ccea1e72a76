"""Canaries are planted in the cells, paths and options of invented studies, and every output is searched for them."""

import json
import re
import shlex
import sys
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.stats import loguniform
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import RandomizedSearchCV
from sklearn.preprocessing import OrdinalEncoder
from sklearn.svm import SVC
from support import BRIEF, cohort, follow_up, simulated

from reportgen.predictors.printing import printed

CANARY = re.compile(r"(?i)zqx\w*|GATTACAG|(?<![\d.])(?:7,?391,?\d{3}|7\.39\d*e\+?0?6|8,?642\.\d+|1987-\d\d)(?!\d)")
"""Every private word holds 'zqx', and every sequence GATTACAG.

Record numbers are 7391xxx, one outlier is 8642.5, and dates are in 1987."""
FOLDER = Path("zqx-home")
QUICK = ("--effort", "quick", "--repeats", "1", "--folds", "3", "--jobs", "1")
MODEL = """
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

class Without(TransformerMixin, BaseEstimator):
    def __init__(self, record=0, drop="", method="", path="", k=1):
        self.record, self.drop, self.method, self.path, self.k = record, drop, method, path, k
    def fit(self, X, y=None):
        return self
    def transform(self, X):
        return X

encoder = OneHotEncoder(categories=[["common", "usual", "zqxrare"]], handle_unknown="ignore")
columns = make_column_transformer((encoder, ["kind"]), (SimpleImputer(fill_value=7391004), ["x0", "x1"]))
steps = make_pipeline(columns, Without(7391001, "zqxsmith", "zqx007", __file__, 3), LogisticRegression())
model = GridSearchCV(steps, {"without__record": [7391002, 7391003]}, cv=2)
"""
SCRIPT = """
import csv, sys
rows = list(csv.DictReader(open("zqx-home/study.csv")))
print(rows[0], sys.argv, file=sys.stderr)
print(rows[0]["patient_id"], "scores", sum((float(r["x0"]) > 1) == (r["y"] == "1") for r in rows) / len(rows))
"""


def planted(table, first=0):
    """Sites and dates are private however many share them. Other values are private because few do."""
    table, rows = table.reset_index(drop=True), np.arange(len(table))
    person = table.get("patient_id", pd.Series(rows)).to_numpy() + first
    table = table.assign(
        patient_id=[f"zqxP{number}" for number in person],
        mrn=7391000 + person,
        hospital=[f"St Zqx{'abc'[number % 3]}" for number in person],
        admitted=pd.Timestamp("1987-01-01") + pd.to_timedelta(person, unit="D"),
        comment=[f"zqx wrote {row} notes" for row in rows + first],
        kind=np.where(person < first + 2, "zqxrare", np.where(person % 2, "common", "usual")),
        stage=np.where(person < first + 2, "zqxstage", np.where(person % 4 < 2, "early", "late")),
        sex=np.where(person == first + 3, "zqxsex", np.where(person % 5 < 2, "F", "M")),
        age=30 + person * 7 % 50,
    )
    table["x2"] = table["x2"].astype(object)
    table.loc[[5, 6], "x2"] = "zqx refused", "zqx typo"
    table.loc[7, "x3"], table.loc[9, "x4"] = 8642.5, 7391999
    return table


def saved(table, name="study.csv"):
    FOLDER.mkdir(exist_ok=True)
    table.to_csv(FOLDER / name, index=False)
    return FOLDER / name


def with_cells_in_options():
    table = planted(cohort(40, 2, features=5))
    FOLDER.mkdir()
    with pd.ExcelWriter(FOLDER / "study.xlsx") as book:
        table.head(2).to_excel(book, sheet_name="zqx notes", index=False)
        table.drop(columns="y").assign(sample=table.index).to_excel(book, sheet_name="zqx ward", index=False)
        table[["y"]].assign(sample=table.index).to_excel(book, sheet_name="zqx labels", index=False)
    options = ["--metadata-sheet", "zqx labels", "--id", "sample", "--ordinal", "stage=early,zqxnone,late,zqxstage"]
    options += ["--missing", "zqx refused", "--missing", "x4=7391999", "--missing", "zqx unused", "--missing", "-99"]
    options += ["--batch", "hospital", "--subgroup", "hospital", "--subgroup", "sex", "--covariate", "kind"]
    return FOLDER / "study.xlsx", options, ["--metadata", FOLDER / "study.xlsx"]


def with_sheets_in_another_order():
    FOLDER.mkdir()
    for name, first, sheets in (("study", 0, ["zqx old", "zqx new"]), ("later", 100, ["zqx new", "zqx old"])):
        with pd.ExcelWriter(FOLDER / f"{name}.xlsx") as book:
            for sheet in sheets:
                planted(simulated(60, seed=first + ("new" in sheet)), first).to_excel(book, sheet_name=sheet)
    return FOLDER / "study.xlsx", ["--sheet", "zqx new", "--only", "holdout"], ["--test", FOLDER / "later.xlsx"]


def with_own_model_and_cohorts():
    data = saved(planted(simulated(60)))
    (FOLDER / "mine.py").write_text(MODEL)
    tests = [saved(planted(simulated(45, seed=n), 100 * n), f"cohort{n}.csv") for n in (1, 2)]
    options = ["--subgroup", "hospital", "--subgroup", "kind", "--only", "tuning,features,holdout,subgroups,sites"]
    return data, options, ["--model", FOLDER / "mine.py:model", "--test", tests[0], "--test", tests[1]]


def with_predictions_and_folds():
    table = planted(cohort(40, 2, features=5))
    risks = table.assign(sample=[f"zqxS{row}" for row in table.index], risk=1 / (1 + np.exp(1 - table["x0"])))
    risks["part"] = [f"zqxfold{row % 3}" for row in table.index]
    options = ["--score", "risk", "--id", "sample", "--fold-column", "part", "--covariate", "hospital"]
    return saved(risks.drop(columns="risk")), options, ["--predictions", saved(risks[["sample", "risk"]], "risks.csv")]


def with_follow_up():
    table = planted(follow_up(120).rename(columns={"status": "y"}))
    table.loc[11, ["months", "y"]] = 8642.5, 0
    table["part"] = np.where(table.index < 90, "train", "test")
    options = ["--duration", "months", "--time", "admitted", "--subgroup", "admitted", "--split", "part"]
    return saved(table), options, []


def with_a_quantity():
    table = planted(simulated(80, shares=None))
    table.loc[11, "y"] = 8642.5
    return saved(table), ["--subgroup", "mrn", "--subgroup", "x3", "--keep", "hospital", "--keep", "admitted"], []


def with_pairs():
    table, random = planted(simulated(90)), np.random.default_rng(0)
    table["drug"], table["protein"] = (
        [f"zqx{kind}{n}" for n in random.integers(9, size=90)] for kind in ("drug", "protein")
    )
    table["operator"] = np.where(table["y"] == 1, "Dr Zqxa", "Dr Zqxb")
    table["visit_date"] = [f"1987-03-0{n}" for n in random.integers(1, 4, size=90)]
    options = ["--pair", "drug", "protein", "--subgroup", "drug", "--subgroup", "visit_date", "--batch", "operator"]
    return saved(table), options, []


def with_sequences_and_a_site_that_tells_the_outcome():
    table, random = planted(simulated(60)), np.random.default_rng(0)
    table["sequence"] = ["GATTACAGATTACA" + "".join(random.choice(list("ACGT"), 30)) for _ in table.index]
    table["clinic"] = np.where(table["y"] == 1, "Zqx North", "Zqx South")
    table["result"] = np.where(table["y"] == 1, "ill", "well")
    table.loc[:3, "result"] = "zqx odd", "Zqx Odd", "zqx odd ", "zqx other"
    table.loc[20:26, "x5"] = 7391998
    return saved(table), ["--keep", "clinic", "--keep", "mrn", "--keep", "comment", "--covariate", "mrn"], []


def with_a_script():
    data = saved(planted(simulated(60)))
    (FOLDER / "analysis.py").write_text(SCRIPT)
    command = shlex.join([sys.executable, "-S", str(FOLDER / "analysis.py"), "--password", "zqxsecret"])
    return data, ["--only", "script", "--metric", "accuracy"], ["--script", command]


def texts_in(path):
    """Figures name their lettering in comments. Their coordinates, and the digits of hashes, are chance."""
    if path.suffix == ".pdf":
        reader = PdfReader(path)
        yield f"{reader.metadata} {reader.xmp_metadata.stream.get_data()} {reader.outline}"
        yield from (content.decode() for (content,) in reader.attachments.values())
    elif path.suffix == ".png":
        yield " ".join(map(str, re.findall(rb"(?s)(?:tEXt|iTXt).{40}", path.read_bytes())))
    elif path.suffix == ".svg":
        yield from re.findall(r"(?s)<!--.*?-->|<metadata.*?</metadata>", path.read_text(encoding="utf-8"))
    else:
        text = path.read_text(encoding="utf-8")
        yield from (b64decode(found).decode() for found in re.findall(r"application/json;base64,([\w+/=]+)", text))
        yield re.sub(r"base64,[\w+/=]+", "", text)


def canaries_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "predictions.csv"]
    texts = {(path.name, re.sub("[0-9a-f]{12,}", "", text)) for path in files for text in texts_in(path)}
    return sorted(
        f"{name}: {text[max(0, found.start() - 60) : found.end() + 20]!r}"
        for name, text in texts
        for found in CANARY.finditer(text)
    )


@pytest.mark.parametrize(
    "study",
    [
        with_cells_in_options,
        with_sheets_in_another_order,
        with_own_model_and_cohorts,
        with_predictions_and_folds,
        with_follow_up,
        with_a_quantity,
        with_pairs,
        with_sequences_and_a_site_that_tells_the_outcome,
        with_a_script,
    ],
)
def test_no_output_holds_a_canary_and_the_report_still_verifies(run, study):
    data, options, inputs = study()
    # Pages are drawn from report.json alone, so one study's are enough.
    formats = "html,pdf" if study is with_cells_in_options else "json"
    layout = ["--format", formats, "--checklist", "tripod-ai", "--checklist", "reforms", "--out", "zqx-out"]
    done = run("audit", data.absolute(), "--target", "y", *options, *inputs, *QUICK, *layout)
    assert done.exit_code == 0, done.output
    assert not (found := canaries_in(Path("zqx-out"))), "\n".join(found)
    assert "zqx" not in Path("zqx-out/predictions.csv").read_text().lower()
    if inputs:
        done = run("verify", "zqx-out/report.json", data, *inputs, "--jobs", "1")
        assert done.exit_code == 0, done.output


def test_the_search_finds_what_a_report_does_disclose(run):
    data = saved(simulated(60).replace({"y": {1: "zqxclass"}}))
    run("audit", data, *BRIEF, "--out", "out")
    places = {Path(found.partition(":")[0]).suffix for found in canaries_in(Path("out"))}
    assert places >= {".json", ".html", ".pdf", ".svg"}


def test_a_code_for_missing_cells_is_still_given(run, table_file):
    run("audit", table_file, *BRIEF, "--missing", "-99", "--missing", "x0=9998", "--format", "json")
    assert json.loads(Path("study-audit/report.json").read_text())["settings"]["missing"] == ["-99", "x0=9998"]


class Own(BaseEstimator):
    def __init__(self, max_depth=1, patient=0):
        self.max_depth, self.patient = max_depth, patient


@pytest.mark.parametrize(
    ("estimator", "text"),
    [
        (Own(3, 17), "Own(max_depth=3, patient=…)"),
        (DummyRegressor(constant=17), "DummyRegressor(constant=…)"),
        (OrdinalEncoder(unknown_value=17), "OrdinalEncoder(unknown_value=…)"),
        (SVC(C=2, coef0=0.5, kernel="poly"), "SVC(C=2, coef0=0.5, kernel='poly')"),
        (RandomizedSearchCV(Own(), {"patient": loguniform(1, 17)}), "patient: loguniform(…, …)"),
    ],
)
def test_only_the_numbers_of_hyperparameters_are_printed(estimator, text):
    assert text in printed(estimator)
