import numpy as np
import pandas as pd
import pytest
from inputs import dataset_of, written
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import cohort, finding_of, plain_stand_in, public, simulated, study_of

from reportgen.audits.holdout import AUDIT
from reportgen.engine.holdout import holdouts_of
from reportgen.errors import InputError
from reportgen.scoring.metrics import ACCURACY

TRAIN, TEST = simulated(200, signal=1), simulated(100, signal=1, seed=1)


def marked(train, test):
    return pd.concat([train.assign(part="train"), test.assign(part="test")], ignore_index=True)


def finding(train, test, **options):
    return finding_of(AUDIT, marked(train, test), split="part", repeats=1, **options)


def test_the_prediction_is_plain_scikit_learns_and_is_made_once(tmp_path):
    train = TRAIN.assign(town=np.resize(["a", "b", "c"], 200))
    test = TEST.assign(town=np.resize(["c", "new", "b"], 100))
    test.loc[0, "y"] = np.nan
    study = study_of(train, test=written(tmp_path, test[test.columns[::-1]]), metric="accuracy")
    coding = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder="passthrough")
    plain = plain_stand_in(coding, StandardScaler()).fit(train.drop(columns="y"), train["y"])
    with study.engine:
        (part,) = holdouts_of(study)[0].predictions.folds
        score = holdouts_of(study)[0].score(ACCURACY)
    assert study.engine.fits == 1
    assert study.dataset.cohorts[0].positions[part.rows].tolist() == list(range(2, 101))
    np.testing.assert_allclose(part.scores, plain.predict_proba(test[1:].drop(columns="y")), atol=2e-3)
    assert score.value == pytest.approx(plain.score(test[1:].drop(columns="y"), test["y"][1:]))


def test_the_users_own_pipeline_and_regression():
    train, test = simulated(80, shares=None), simulated(40, shares=None, seed=1)
    model = make_pipeline(make_column_transformer((StandardScaler(), ["x0", "x1"])), Ridge())
    expected = r2_score(test["y"], model.fit(train.drop(columns="y"), train["y"]).predict(test.drop(columns="y")))
    assert finding(train, test, model=model).measures["score"].value == pytest.approx(expected)


def test_held_out_rows_do_not_touch_the_estimate(tmp_path):
    odd = TEST.assign(x0=TEST["x0"] * 100, x1=TEST["x1"].astype(object).mask(TEST.index == 3, "lost"))
    studies = [
        study_of(TRAIN),
        study_of(TRAIN, test=written(tmp_path, odd)),
        study_of(marked(TRAIN, TEST), split="part"),
    ]
    assert len({study.estimate for study in studies}) == 1
    assert holdouts_of(studies[0]) == []
    assert studies[1].dataset.cohorts[0].features["x1"].isna().sum() == 1
    assert studies[2].dataset.cohorts[0].positions.tolist() == list(range(201, 301))


def test_cells_of_held_out_rows_do_not_change_the_training_columns_types(tmp_path):
    train = TRAIN.assign(smoker=TRAIN["x5"] > 0, ward=pd.Categorical(np.resize([1, 2], 200)))
    test = TEST.assign(smoker=np.resize([None, True, False], 100), ward=pd.Categorical(np.resize([2, 1], 100)))
    test["x1"] = test["x1"].astype(object).mask(test.index == 3, "lost")
    for data, options in [(marked(train, test), {"split": "part"}), (train, {"test": written(tmp_path, test)})]:
        dataset = dataset_of(data, **options)
        pd.testing.assert_frame_equal(dataset.features, train.drop(columns="y"))
        np.testing.assert_array_equal(dataset.cohorts[0].features["smoker"][:3], [np.nan, 1, 0])
        assert dataset.cohorts[0].features["ward"].dtype == train["ward"].dtype
        assert "score" in finding_of(AUDIT, data, repeats=1, **options).measures


def test_classes_and_codes_are_those_of_the_training_rows(tmp_path):
    train = TRAIN.assign(y=np.resize([0, 1, 2], 200), grade=np.resize(["1", "2", "2b"], 200))
    test = TEST.assign(y=np.resize([2, 0], 100), grade=2)
    held = dataset_of(train, test=written(tmp_path, test), positive=[1, 2]).cohorts[0]
    assert held.target.values[:2].tolist() == [1, 0]
    assert held.matrix[0, -3:].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (TEST.drop(columns="x2"), "lacks 1 column that the model reads: 'x2'"),
        (TEST.drop(columns="y"), "lacks a column of the outcome: 'y'"),
        (TEST.assign(y=TEST["y"] * 2), "not a class of the training rows"),
        (TEST.assign(x1=np.resize(["low", "high"], 100)), "'x1'"),
    ],
)
def test_a_test_table_that_does_not_fit_is_refused(test, message, tmp_path):
    with pytest.raises(InputError, match=message):
        study_of(TRAIN, test=written(tmp_path, test))


@pytest.mark.parametrize(
    ("name", "marks", "held"),
    [("set", ["Train", "val", "TEST", "train"], 50), ("is_train", [1, 1, 1, 0], 50), ("test", [True, False], 100)],
)
def test_ways_to_mark_the_split(name, marks, held):
    dataset = dataset_of(TRAIN.assign(**{name: np.resize(marks, 200)}), split=name)
    assert (len(dataset.cohorts[0].features), len(dataset.features)) == (held, 200 - held)


def test_a_split_of_unexplained_numbers_is_refused():
    with pytest.raises(InputError, match="needs 'train' or 'test'"):
        dataset_of(TRAIN.assign(part=np.resize([0, 1], 200)), split="part")


def test_without_a_held_out_set_it_is_skipped():
    assert finding_of(AUDIT, TRAIN).status == "skipped"


@pytest.mark.parametrize("name", ["id", "sample_id", "patient_id"])
def test_a_clean_set_passes_though_its_numbers_restart(name):
    found = finding(TRAIN.assign(**{name: np.arange(200)}), TEST.assign(**{name: np.arange(100)}))
    assert (found.status, found.measures["shared_groups"].value) == ("pass", 0)
    assert "cannot be ruled out" in found.detail


@pytest.mark.parametrize(("copies", "noise"), [(2, 0), (30, 0), (30, 0.005)])
def test_copied_rows_fail(copies, noise):
    copied = TRAIN[:copies].copy()
    copied.iloc[:, :-1] += np.random.default_rng(0).normal(0, noise, (copies, 6))
    found = finding(TRAIN, pd.concat([TEST, copied]))
    assert (found.status, found.measures["shared_rows"].value) == ("fail", copies)
    assert found.measures["without_shared"].value == finding(TRAIN, TEST).measures["score"].value


def test_coarse_rows_that_repeat_by_chance_pass():
    assert finding(*(table[["x0", "x1", "x2", "y"]].round() for table in (TRAIN, TEST))).status == "pass"


@pytest.mark.parametrize("naming", ["column", "stem"])
def test_shared_subjects_fail_and_separate_ones_pass(naming):
    table = cohort(patients=40)
    patient = table["patient_id"]
    if naming == "stem":
        table = table.drop(columns="patient_id").assign(name=[f"S{who}_{row % 5}" for row, who in enumerate(patient)])
    is_held = table.index % 5 == 0
    found = finding(table[~is_held], table[is_held])
    assert (found.status, found.measures["shared_groups"].value) == ("fail", 40)
    apart = finding(table[patient < 28], table[patient >= 28])
    assert apart.measures["shared_groups"].value == 0
    assert apart.status == "pass"
    assert "from 12" in apart.summary


def test_two_cohorts_numbered_alike_are_a_question_and_not_a_failure():
    assert finding(cohort(seed=0), cohort(patients=20, seed=5)).status == "open"


def test_a_shift_is_reported_but_a_change_of_class_shares_is_not_one_of_features():
    shifted = finding(TRAIN, TEST.assign(x5=TEST["x5"] + 1.5))
    # Two normal distributions 1.5 standard deviations apart.
    assert shifted.measures["shift"].value == pytest.approx(0.856, abs=0.06)
    assert "distributed differently" in shifted.summary
    skewed = finding(simulated(200, signal=3), simulated(400, signal=3, shares=(0.85, 0.15), seed=1))
    assert skewed.measures["label_shift"].value == pytest.approx(0.35)
    # The classes alone would give 0.675.
    assert skewed.measures["shift"].value < 0.6


def test_a_score_that_does_not_hold_warns():
    found = finding(TRAIN, simulated(200, signal=0, seed=1))
    assert found.status == "warn"
    assert "clearly worse" in found.summary


def test_a_far_lower_score_on_few_rows_is_a_question():
    few = TEST.groupby("y").head(6)
    few.iloc[:3, :2] *= -1
    found = finding(TRAIN, few)
    assert (found.status, "too few rows" in found.summary) == ("open", True)


def test_a_score_that_is_too_good_warns():
    assert "clearly better" in finding(simulated(200, signal=0.3), simulated(200, signal=3, seed=1)).summary


def test_held_out_rows_must_follow_the_training_rows_in_time():
    assert finding(TRAIN.assign(day=np.arange(200)), TEST.assign(day=np.arange(200, 300)), time="day").status == "pass"
    found = finding(TRAIN.assign(day=np.arange(200)), TEST.assign(day=np.arange(149, 249)), time="day")
    assert (found.status, found.summary[:20]) == ("warn", "50% of held-out rows")


def test_rows_drawn_at_random_from_one_recording_warn():
    drifting = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 6)).cumsum(axis=0)).add_prefix("x")
    table = drifting.assign(y=np.arange(600) // 25 % 2, part=np.where(np.arange(600) % 4 == 1, "test", "train"))
    found = finding_of(AUDIT, table, split="part")
    assert (found.status, found.summary[:28]) == ("warn", "100% of held-out rows adjoin")


def test_repeated_pairs_fail_and_related_sequences_warn():
    random = np.random.default_rng(0)
    pairs = pd.DataFrame(
        {"drug": np.arange(300) % 20, "protein": np.arange(300) // 20, "y": random.integers(2, size=300)}
    )
    pairs = pairs.sample(frac=1, random_state=0)
    assert finding(pairs[:200], pairs[200:], pair=["drug", "protein"]).measures["shared_rows"].value == 0
    assert finding(pairs[:200], pairs[170:], pair=["drug", "protein"]).measures["shared_rows"].value == 30
    genes = ["".join(random.choice(list("ACGT"), 200)) for _ in range(100)]
    table = pd.DataFrame({"gene": genes + [gene[:150] + gene[:149:-1] for gene in genes[:20]], "y": np.arange(120) % 2})
    found = finding(table[:70], table[70:])
    assert (found.status, found.summary[:25]) == ("warn", "40% of held-out sequences")


def test_na_means_in_held_out_rows_what_it_meant_in_training(tmp_path):
    train = TRAIN.assign(y=np.resize(["NA", "EU"], 200))
    held = dataset_of(train, test=written(tmp_path, TEST.assign(y=["NA"] + ["EU"] * 99))).cohorts[0]
    assert held.target.counts == {"EU": 99, "NA": 1}


def test_a_set_that_lacks_a_class_or_is_tiny_is_not_passed_off():
    found = finding(TRAIN, TEST[TEST["y"] == 0])
    assert (found.status, "score" in found.measures) == ("warn", False)
    assert "hold no “1”" in found.summary
    assert "too small" in finding(TRAIN, TEST.groupby("y").head(2)).detail


def test_golubs_second_cohort():
    options = {"transpose": True, "metadata": public("golub_labels.csv"), "test": public("golub_independent.csv")}
    study = study_of(public("golub_train.csv"), **options)
    with study.engine:
        found, (part,) = AUDIT.run(study), holdouts_of(study)[0].predictions.folds
    assert study.dataset.cohorts[0].target.counts == {"ALL": 20, "AML": 14}
    assert found.status != "fail"
    assert found.measures["score"].value == pytest.approx(balanced_accuracy_score(part.observed, part.predicted))
    assert found.measures["score"].value > 0.75
    assert found.measures["shift"].low > 0.5
