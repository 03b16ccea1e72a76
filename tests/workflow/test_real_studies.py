"""Tables as laboratories and clinics keep them, on which a careless audit would leak, accuse or disclose."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import cohort, finding_of, plain_logistic, simulated, study_of

import reportgen
from reportgen.audits.battery import BATTERY
from reportgen.checklists import registry
from reportgen.checklists.methods import methods


@pytest.mark.parametrize("name", ["famid", "FID", "family", "litter", "StudyNo", "Hospital Number", "mouse_tag", "Pt"])
def test_other_names_for_a_subject_or_a_family_are_groups(name):
    study = study_of(cohort().rename(columns={"patient_id": name}))
    assert study.design.unit_count == 30
    assert name not in study.dataset.features


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("treatment_id", np.arange(100) % 5),
        ("family", np.arange(100) % 4 + 1),
        ("PT", np.random.default_rng(0).poisson(3, 100) + 10),
    ],
)
def test_a_few_codes_stay_a_feature(name, values):
    study = study_of(simulated(100).assign(**{name: values}))
    assert name in study.dataset.features
    assert study.design.kind == "stratified"


def test_families_hold_their_patients():
    table = cohort(60)
    assert study_of(table.assign(family_id=table["patient_id"] // 3)).design.unit_count == 20


def test_a_named_group_does_not_hide_patients_who_cross_it():
    table = cohort(60)
    with pytest.raises(reportgen.InputError, match="--group 'patient_id' --batch 'run'"):
        study_of(table.assign(run=table.index % 12), group="run")
    one_moves = (table["patient_id"] // 5).where(table.index != 0, 1)
    assert study_of(table.assign(ward=one_moves), group="ward").design.unit_count == 11


def test_four_mice_against_four_can_show_skill():
    finding = finding_of(BATTERY["baseline"], cohort(8, visits=6, features=3, signal=6), repeats=1)
    # Two of the 70 ways to choose four of eight separate the mice.
    assert finding.measures["p_value"].value == pytest.approx(2 / 70, abs=0.025)


def test_a_small_study_of_noise_seldom_shows_skill():
    tables = (cohort(10, visits=3, features=3, signal=0, seed=seed) for seed in range(20))
    assert sum(finding_of(BATTERY["baseline"], t, effort="quick", repeats=1).status == "pass" for t in tables) < 4


def test_events_in_three_patients_are_not_forty_five_cases():
    table = cohort(12, visits=20)
    table["y"] = (table["patient_id"] < 3) & (table.index % 20 >= 5)
    assert 3 <= study_of(table).design.cases_per_class[1] <= 5
    assert study_of(table.assign(y=table.index % 2)).design.cases_per_class.tolist() == [120, 120]


@pytest.mark.parametrize("audit", ["baseline", "learning_curve"])
def test_a_one_sided_metric_raises_no_false_alarm(audit):
    assert finding_of(BATTERY[audit], simulated(), metric="sensitivity", effort="quick", repeats=1).status == "pass"


def test_an_honest_precision_at_the_usual_threshold_is_not_questioned():
    table = simulated(600, shares=(0.88, 0.12))
    # Two features far ahead of the rest would draw a question about leakage, and the claim with them.
    table[["x2", "x3", "x4"]] += np.outer(table["y"], [1.3, 1.1, 0.9])
    honest = cross_val_score(plain_logistic(), table.drop(columns="y"), table["y"], scoring="precision").mean()
    assert finding_of(BATTERY["claim"], table, claimed=f"precision={honest:.2f}", repeats=1).status == "pass"


def test_a_contaminated_held_out_score_is_not_endorsed():
    table = cohort(40, likeness=5, signal=0).assign(part=lambda t: np.where(t.index % 5, "train", "test"))
    options = {"model": "knn", "claimed": "balanced_accuracy=0.95", "only": ["holdout", "claim"], "repeats": 1}
    report = reportgen.audit(table, split="part", **options)
    assert [report.result.finding(audit).status for audit in ("holdout", "claim")] == ["fail", "warn"]
    assert "overlaps" in methods(report.result).paragraph
    assert "overlaps" in repr(report)


def test_no_patients_value_or_batch_name_is_published():
    table = simulated(shares=None).assign(site=[f"RXH734070{row % 6}" for row in range(120)])
    table.loc[0, "y"] = 98765.43
    text = reportgen.audit(table, only=["balance", "confounding"], repeats=1).result.to_json().decode()
    assert [secret for secret in ("98765.43", f"{table['y'].min():.5f}"[:-1], "RXH") if secret in text] == []


def test_dome_does_not_misdescribe_the_authors_penalty():
    def said(table, model):
        return registry.version_1(reportgen.audit(table, model=model, only=["balance"], repeats=1).result)

    assert not said(simulated(), LogisticRegression(C=np.inf))["optimization"]["regularization"]
    assert "nested" in said(simulated(shares=None), LassoCV())["optimization"]["parameters"]


@pytest.mark.parametrize("layout", ["dummies", "total"])
def test_tied_columns_do_not_make_chance_repeats_into_copies(layout):
    random = np.random.default_rng(0)
    answers = pd.DataFrame(np.clip(np.round(3 + random.normal(size=(400, 1)) + random.normal(size=(400, 4))), 1, 5))
    table = pd.get_dummies(answers.astype(str)) if layout == "dummies" else answers.assign(total=answers.sum(axis=1))
    assert table.duplicated().sum() > 100
    assert study_of(table.assign(y=random.integers(0, 2, 400))).design.kind == "stratified"


def test_row_numbers_that_r_read_back_are_no_feature():
    table = simulated(signal=0).sort_values("y").reset_index(drop=True)
    table.insert(1, "X", np.flatnonzero(np.arange(150) % 5))
    assert study_of(table).dataset.excluded == {"X": "row counter"}


def test_a_clotting_time_is_no_patient():
    assert (
        "PT"
        in study_of(simulated(200).assign(PT=np.random.default_rng(0).normal(85, 14, 200).round())).dataset.features
    )


@pytest.mark.parametrize("labels", [["Summe"], [""], ["Mean", "SD"]])
def test_summary_rows_are_no_samples(tmp_path, labels):
    table = simulated(40, shares=None).round(2).abs().rename(index="s{}".format)
    summaries = table.agg(["sum"] if len(labels) == 1 else ["mean", "std"]).set_axis(labels)
    pd.concat([table, summaries]).to_csv(tmp_path / "table.csv", index_label="sample")
    assert len(study_of(tmp_path / "table.csv").dataset.features) == 40


def test_a_unicode_minus_is_not_taken_for_another_encoding(tmp_path):
    table = simulated(100, features=1).round(2).assign(age=np.arange(100) % 60 + 20)[["age", "x0", "y"]]
    (tmp_path / "table.csv").write_text(table.to_csv(index=False).replace("-", "−"), encoding="utf-8")
    assert list(study_of(tmp_path / "table.csv").dataset.features["x0"]) == list(table["x0"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{grams:,}".replace(",", ".") for grams in range(900, 3900, 75)], "decimals or thousands"),
        ([f"{high}/{high - 45}" for high in range(110, 150)], "two numbers in a cell"),
    ],
)
def test_cells_that_could_be_misread_stop_the_run(tmp_path, cells, message):
    pd.DataFrame({"age": 30, "value": cells, "y": [0, 1] * 20}).to_csv(tmp_path / "table.csv", sep=";", index=False)
    with pytest.raises(reportgen.InputError, match=message):
        study_of(tmp_path / "table.csv")


def test_zero_counts_of_a_gene_panel_are_not_called_missing():
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(1, 1.5, 300), (80, 300))
    table = pd.DataFrame(np.log2(1e6 * counts / counts.sum(axis=1, keepdims=True) + 1)).add_prefix("g")
    assert finding_of(BATTERY["data_quality"], table.assign(y=[0, 1] * 40), repeats=1).status == "pass"


def test_a_designed_dose_is_no_leak():
    dose = np.repeat(np.arange(1, 9), 12)
    table = simulated(96).assign(dose=dose, y=dose + np.random.default_rng(0).normal(0, 0.3, 96))
    assert finding_of(BATTERY["target_leakage"], table, repeats=1).status == "open"


@pytest.mark.parametrize("options", [{}, {"positive": "yes"}, {"model": LogisticRegression(class_weight={"Yes": 2})}])
def test_a_class_typed_in_several_ways_gives_the_clean_files_result(options):
    clean = simulated().replace({"y": {0: "No", 1: "Yes"}})
    typed = clean["y"].mask(clean.index % 5 == 0, clean["y"].str.lower()).mask(clean.index == 7, clean["y"] + ".")
    results = [reportgen.audit(table, only="balance", **options).result for table in (clean, clean.assign(y=typed))]
    assert (results[1].data, results[1].estimate) == (results[0].data, results[0].estimate)


def test_genotypes_stay_apart():
    table = simulated(shares=(0.4, 0.3, 0.3)).replace({"y": {0: "AA", 1: "Aa", 2: "aa"}})
    assert study_of(table).dataset.target.classes == ("AA", "Aa", "aa")


def picking(*blocks, **options):
    return make_pipeline(make_column_transformer(*blocks, **options), LogisticRegression())


@pytest.mark.parametrize(
    "model",
    [
        picking((StandardScaler(), ["x0", "x1"]), ("passthrough", ["x2"])),
        picking((StandardScaler(), make_column_selector("x"))),
        picking(("drop", ["stay", "notes"]), remainder="passthrough"),
        GridSearchCV(picking((StandardScaler(), ["x0", "x1", "x2"])), {"logisticregression__C": [1, 2]}, cv=2),
    ],
)
def test_columns_that_the_model_never_reads_are_neither_counted_nor_held_against_it(model):
    table = simulated(features=3, signal=0.5).assign(part=["train", "train", "test"] * 40)
    whole = table.assign(stay=lambda t: t["y"] + t["x0"] / 50, notes=["seen", None, "called", None] * 30)
    options = {"model": model, "only": "models,target_leakage,sample_size,holdout", "repeats": 1, "split": "part"}
    plain, audited = (reportgen.audit(rows, **options).result for rows in (table, whole))
    assert (audited.data.features, audited.data.missing_cells) == (3, 0)
    assert {"stay", "notes"} < audited.data.excluded.keys()
    assert (audited.estimate, audited.audits) == (plain.estimate, plain.audits)


@pytest.mark.parametrize(
    "model",
    [
        picking((StandardScaler(), lambda table: table.columns[1:])),
        GridSearchCV(picking((StandardScaler(), ["x1"])), {"columntransformer__remainder": ["drop", "passthrough"]}),
    ],
)
def test_no_column_is_taken_from_a_model_that_may_read_it(model):
    assert study_of(simulated(features=3), model).dataset.features.shape[1] == 3
