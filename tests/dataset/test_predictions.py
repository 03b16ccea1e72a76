"""Reading the authors' predictions, as their tools write them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn import metrics
from support import simulated

import reportgen
from reportgen.errors import InputError


@pytest.fixture
def table():
    table = simulated(200, 3, signal=0.8).assign(sample_id=[f"S{number * 7}" for number in range(200)])
    return table.assign(y=table["y"].map({0: "no", 1: "yes"}))


@pytest.fixture
def risks(table):
    return expit(table["x0"] + table["x1"] - 0.8)


def audited(data, **options):
    return reportgen.audit(data, **{"only": "balance", "jobs": 1, "quiet": True} | options).to_dict()


def auc(table, risks):
    return pytest.approx(metrics.roc_auc_score(table["y"], risks))


def said(result):
    return " ".join(result["notes"])


def test_outcome_and_score_alone_are_scored_as_they_stand(table, risks):
    result = audited(pd.DataFrame({"y": table["y"], "risk": risks}), score="risk", only=())
    is_case = table["y"] == "yes"
    assert (result["model"]["kind"], result["estimate"]["metric"]) == ("predictions", "roc_auc")
    assert result["estimate"]["value"] == auc(table, risks)
    assert result["metrics"]["brier_score"]["value"] == pytest.approx(metrics.brier_score_loss(is_case, risks))
    assert result["metrics"]["sensitivity"]["value"] == pytest.approx(metrics.recall_score(is_case, risks > 0.5))
    assert "error" not in {finding["status"] for finding in result["audits"]}


def test_a_score_of_points_is_ranked_and_never_read_as_a_probability(table, risks):
    points = (10 * risks).round()
    result = audited(table.assign(points=points), score="points")
    assert result["estimate"]["value"] == auc(table, points)
    assert not {"brier_score", "calibration_slope"} & set(result["metrics"])
    assert "from a score of" in result["estimate"]["cut_off"]


def test_predicted_classes_alone_give_the_metrics_of_decisions(table, risks):
    calls = np.where(risks > 0.3, "yes", "no")
    result = audited(table.assign(call=calls), score="call")
    assert result["estimate"]["value"] == pytest.approx(metrics.balanced_accuracy_score(table["y"], calls))
    assert "roc_auc" not in result["metrics"]


def test_each_class_gets_the_column_that_is_named_for_it():
    table = simulated(150, 3, shares=(0.3, 0.3, 0.4))
    chances = softmax(table[["x0"]].to_numpy() * [-1, 0, 1] - [0, -1, 1], axis=1)
    given = table.assign(prob_2=chances[:, 2], prob_0=chances[:, 0], prob_1=chances[:, 1])
    result = audited(given, score=["prob_2", "prob_0", "prob_1"])
    assert result["estimate"]["value"] == pytest.approx(metrics.roc_auc_score(table["y"], chances, multi_class="ovr"))
    assert result["data"]["features"] == 3
    with pytest.raises(InputError, match="no column for class '1'"):
        audited(given, score=["prob_2", "prob_0"])


def test_predicted_values_are_scored_as_they_stand():
    table = simulated(100, 3, shares=None)
    result = audited(table.assign(fit=table["x0"] + 1), score="fit")
    assert result["estimate"]["value"] == pytest.approx(metrics.r2_score(table["y"], table["x0"] + 1))
    assert "may be reversed" in said(audited(table.assign(fit=-table["x0"]), score="fit"))


ROWS = np.arange(1, 201)
TOOLS = {
    "identifier": lambda t, p: {"Sample_ID": t["sample_id"], "y_prob": p},
    "row from 0": lambda t, p: {"row": ROWS - 1, "y_true": (t["y"] == "yes") * 1, "y_score": logit(p)},
    "caret": lambda t, p: {"obs": t["y"], "no": 1 - p, "yes": p, "rowIndex": ROWS, "mtry": 2},
    "tidymodels": lambda t, p: {".pred_no": 1 - p, ".pred_yes": p, ".row": ROWS, "y": t["y"], ".config": "Model1"},
    "mlr3": lambda t, p: {"row_ids": ROWS, "truth": t["y"], "response": np.where(p > 0.5, "yes", "no"), "prob.yes": p},
    "the other class": lambda t, p: {"row": ROWS, "p_no": 1 - p},
}


@pytest.mark.parametrize("tool", TOOLS)
def test_usual_names_are_inferred_and_lines_are_joined_in_any_order(table, risks, tool):
    lines = pd.DataFrame(TOOLS[tool](table, risks)).sample(frac=1, random_state=0).reset_index(drop=True)
    assert audited(table, predictions=lines)["metrics"]["roc_auc"]["value"] == auc(table, risks)


@pytest.mark.parametrize("labels", [{"Resample": "Fold{fold}.Rep{rep}"}, {"id": "Repeat{rep}", "id2": "Fold{fold}"}])
def test_repeats_and_folds_are_read_from_the_labels_of_r(table, risks, labels):
    folds = {rep: np.random.default_rng(rep).permutation(200) % 4 for rep in (1, 2)}
    lines = pd.DataFrame(
        {"row": row + 1, "prob": risks[row]} | {k: v.format(fold=folds[rep][row], rep=rep) for k, v in labels.items()}
        for rep in folds
        for row in range(200)
    )
    estimate = audited(table, predictions=lines)["estimate"]
    by_fold = [metrics.roc_auc_score(table["y"][f == k], risks[f == k]) for f in folds.values() for k in range(4)]
    assert (estimate["folds"], estimate["repeats"], estimate["value"]) == (4, 2, pytest.approx(np.mean(by_fold)))


def test_leave_one_out_predictions_are_pooled(table, risks):
    assert audited(table.assign(p=risks, fold=ROWS), score="p")["estimate"]["value"] == auc(table, risks)


def test_missing_repeated_and_unmatched_predictions_are_counted(table, risks):
    lines = pd.DataFrame({"sample_id": table["sample_id"], "risk": risks.mask(risks.index < 3)})[:-4]
    strangers = pd.DataFrame({"sample_id": ["X1", "X2"], "risk": 0.5})
    result = audited(table, predictions=pd.concat([lines, lines[10:15], strangers], ignore_index=True))
    assert result["estimate"]["value"] == auc(table[3:-4], risks[3:-4])
    for count in ("7 rows without a prediction", "leaves out 5 predictions", "2 predictions with no match"):
        assert count in said(result)


def test_predictions_of_several_models_are_not_mixed(table, risks):
    lines = pd.concat(pd.DataFrame({"row": ROWS, "prob": risks**power, "C": power}) for power in (1, 2))
    with pytest.raises(InputError, match="400 different predictions for 200 rows"):
        audited(table, predictions=lines.reset_index(drop=True))


def test_lines_that_are_joined_to_the_wrong_rows_are_refused(table, risks):
    with pytest.raises(InputError, match="'obs' in the predictions differs from 'y'"):
        audited(
            table,
            predictions=pd.DataFrame({"row": ROWS[1:] - 1, "obs": table["y"][1:], "prob": risks[1:]}).reset_index(
                drop=True
            ),
        )
    with pytest.raises(InputError, match="point to different rows"):
        audited(table, predictions=pd.DataFrame({"row": ROWS[::-1], "sample_id": table["sample_id"], "prob": risks}))
    with pytest.raises(InputError, match="need a column of identifiers"):
        audited(table, predictions=pd.DataFrame({"prob": risks}))


def test_a_reversed_score_is_refused_until_its_class_is_named(table, risks):
    with pytest.raises(InputError, match=r"'risk' seems reversed.*'score_no'"):
        audited(table.assign(risk=1 - risks), score="risk")
    assert audited(table.assign(score_no=1 - risks), score="score_no")["estimate"]["value"] == auc(table, risks)
    assert audited(table.assign(score_yes=1 - risks), score="score_yes")["estimate"]["value"] == auc(table, -risks)


def test_a_score_may_stray_a_little_past_one(table, risks):
    score = risks / risks.quantile(0.98)
    assert audited(table.assign(score=score), score="score")["estimate"]["value"] == auc(table, risks)


@pytest.mark.parametrize(
    ("name", "change"),
    [("risk", lambda p: 100 * p), *((name, lambda p: p.mask(p.index == 3, -99)) for name in ("fit", "score"))],
)
def test_a_probability_out_of_range_is_refused(table, risks, name, change):
    with pytest.raises(InputError, match="a probability lies between 0 and 1"):
        audited(table.assign(**{name: change(risks)}), score=name)


@pytest.mark.parametrize("options", [{}, {"split": "set"}, {"fold_column": "set"}])
def test_a_model_s_fit_to_its_training_rows_is_not_scored(table, risks, options):
    is_test = ROWS > 120
    given = table.assign(
        p=risks.where(is_test, table["y"] == "yes").astype(float), set=np.where(is_test, "test", "train")
    )
    result = audited(given, score="p", **options)
    assert result["estimate"]["value"] == auc(table[is_test], risks[is_test])
    assert "120 rows marked for training" in said(result)


def test_a_held_out_table_brings_its_own_scores(table, risks):
    given = table.assign(p=risks)
    result = audited(given[:120], test=given[120:].reset_index(drop=True), score="p", only="holdout")
    (holdout,) = (finding for finding in result["audits"] if finding["id"] == "holdout")
    assert holdout["measures"]["score"]["value"] == auc(table[120:], risks[120:])


@pytest.mark.parametrize("name", ["risk", "predicted_probability", "score_yes", "y_pred"])
def test_predictions_are_not_refitted_unasked(table, risks, name):
    with pytest.raises(InputError, match=f"seems to hold predictions.*--score {name}"):
        audited(table.assign(**{name: risks}))
    assert audited(table.assign(**{name: risks}), keep=name)["model"]["kind"] == "stand-in"


def test_features_that_are_only_named_like_predictions_are_fitted(table):
    random = np.random.default_rng(0)
    given = table.assign(pred=(table["x0"] > 0) * 1, risk=random.random(200), score=table["x1"] * 10)
    assert audited(given)["data"]["features"] == 6


def test_predictions_cannot_go_with_a_model(table, risks):
    with pytest.raises(InputError, match="cannot go with --model"):
        audited(table.assign(p=risks), score="p", model="forest")


@pytest.mark.parametrize("options", [{}, {"split": "part"}])
@pytest.mark.parametrize("marked", ["data", "predictions", "both"])
def test_training_rows_are_not_scored_whichever_file_marks_them(table, risks, marked, options):
    is_test = ROWS > 120
    part = {"part": np.where(is_test, "test", "train")}
    lines = pd.DataFrame({"sample_id": table["sample_id"], "prob": risks.where(is_test, 1.0 * (table["y"] == "yes"))})
    data = table if marked == "predictions" and not options else table.assign(**part)
    result = audited(data, predictions=lines if marked == "data" else lines.assign(**part), **options)
    assert result["estimate"]["value"] == auc(table[is_test], risks[is_test])


def test_a_probability_is_read_whatever_else_its_name_says(table, risks):
    calls = np.where(risks > 0.5, "yes", "no")
    result = audited(None, predictions=pd.DataFrame({"y_true": table["y"], "y_pred": calls, "prob_died": risks}))
    assert result["metrics"]["roc_auc"]["value"] == auc(table, risks)


def test_the_fold_label_of_tidymodels_is_no_identifier(table, risks):
    lines = pd.DataFrame({".pred_yes": risks, "id": [f"Fold{row % 2 + 1}" for row in ROWS], ".row": ROWS})
    assert audited(table.rename(columns={"sample_id": "id"}), predictions=lines)["estimate"]["folds"] == 2


def twice(lines, **second):
    return pd.concat([lines, lines.assign(**second)], ignore_index=True)


SOME = slice(5, 150)
TWO_READINGS = {
    "cannot be paired": lambda t, p: (
        t.assign(patient_id=t.index // 2).drop(columns="sample_id"),
        pd.DataFrame({"patient_id": t.index // 2, "prob": p, "fold": t.index % 5}),
    ),
    "from 0 or from 1": lambda t, p: (t, pd.DataFrame({"row": t.index[SOME], "prob": p[SOME].to_numpy()})),
    "may be row numbers": lambda t, p: (
        t.assign(sample_id=ROWS),
        pd.DataFrame({"Unnamed: 0": t.index[SOME], "prob": p[SOME].to_numpy()}),
    ),
    "which lines are of one sample": lambda t, p: (
        None,
        twice(pd.DataFrame({"y_true": t["y"], "prob": p, "fold": ROWS % 5, "repeat": 1}), repeat=2),
    ),
    "successive blocks": lambda t, p: (
        None,
        twice(pd.DataFrame({"id": ROWS, "y_true": t["y"], "prob": p, "fold": ROWS % 5}), fold=5 + ROWS // 41),
    ),
    "of 2 models": lambda t, p: (None, twice(pd.DataFrame({"y_true": t["y"], "prob": p, "model": "a"}), model="b")),
    "which class 'prob_0'": lambda t, p: (
        None,
        pd.DataFrame({"y_true": 1 + (t["y"] == "yes"), "prob_0": 1 - p, "prob_1": p}),
    ),
    "named for its place": lambda t, p: (None, pd.DataFrame({"y_true": 1 + (t["y"] == "yes"), "prob_1": p})),
}


@pytest.mark.parametrize("message", TWO_READINGS)
def test_lines_that_can_be_read_in_two_ways_are_refused(table, risks, message):
    data, lines = TWO_READINGS[message](table, risks)
    with pytest.raises(InputError, match=message):
        audited(data, predictions=lines)


def test_scores_may_be_named_for_the_classes_as_their_own_file_spells_them(table, risks):
    lines = pd.DataFrame({".pred_no": 1 - risks, ".pred_yes": risks, ".row": ROWS, "y": table["y"]})
    result = audited(table.assign(y=1 * (table["y"] == "yes")), target="y", predictions=lines)
    assert result["estimate"]["value"] == auc(table, risks)
