"""Which columns of a table hold predictions, by the names that scikit-learn, caret, tidymodels and mlr3 users give."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import pandas as pd

from reportgen.dataset.given_roles import split_marker
from reportgen.io.column_names import words

PREDICTED = {"pred", "preds", "predicted", "prediction", "predictions", "yhat", "hat", "oof", "fitted"}
PROBABILITY = {"prob", "probs", "proba", "probability", "probabilities", "phat"}
AMBIGUOUS = {"risk", "p", "score", "margin", "logit", "decision"}  # A feature may have these names too.
QUALIFIERS = {"y", "class", "label", "model", "value", "positive", "pos", "test", "cv", "of", "function"}
OBSERVED = {"observed", "obs", "truth", "actual", "y true", "y obs", "y test", "true label", "true class", "true"}
ROWS = {"row", "row index", "row id", "row ids"}
REPEATS = {"repeat", "rep", "repetition", "cv repeat"}
FOLDS = {"fold", "folds", "cv fold", "fold id", "kfold", "test fold", "outer fold", "resample", "iteration"}
MODELS = {"model", "model name", "method", "algorithm", "classifier", "estimator", "learner id", "config", "wflow id"}
FOLD_LABEL = re.compile(r"(?:Fold|Resample|Bootstrap|Slice)\d+(?:\.Rep\d+)?")
REPEAT_LABEL = re.compile(r"Repeat\d+")
TRAINS = re.compile(r"train_\d+")  # As in folds.csv.


@dataclass(frozen=True)
class PredictionColumns:
    outputs: list[str]  # Scores, decisions or predicted values.
    observed: str | None
    row: str | None
    repeat: str | None
    fold: str | None
    part: str | None  # Says whether a line is of the training rows, of cross-validation or of a held-out set.
    others: list[str]  # Outputs that were not asked for, and the columns of folds.csv.

    @property
    def all(self) -> list[str]:
        single = (self.observed, self.row, self.repeat, self.fold, self.part)
        return list(dict.fromkeys([*self.outputs, *self.others, *filter(None, single)]))


def recognise(
    frame: pd.DataFrame, labels: Collection[str], scores: Collection[str], fold: str | None
) -> PredictionColumns:
    """`labels` are the outcome's, and `scores` and `fold` the columns that the user named."""
    columns: list[str] = frame.columns.tolist()

    def first(test: Callable[[str], object]) -> str | None:
        return next((name for name in columns if name not in scores and test(name)), None)

    def called(usual: set[str]) -> str | None:
        return first(lambda name: " ".join(words(name)) in usual)

    def labelled(pattern: re.Pattern[str]) -> str | None:
        return first(lambda name: name.startswith("id") and pattern.fullmatch(str(frame[name].iloc[0])))

    observed = called(OBSERVED)
    usual = [name for name in columns if names_output(name) or class_named_by(name, labels) is not None]
    usual += ["response"] if observed == "truth" and "response" in columns else []
    return PredictionColumns(
        outputs=list(scores) or usual,
        observed=observed,
        row=called(ROWS),
        repeat=called(REPEATS) or labelled(REPEAT_LABEL),
        fold=fold or called(FOLDS) or labelled(FOLD_LABEL),
        part=called({"set"}) or split_marker(frame),
        others=[name for name in columns if (name in usual and _is_plain(name, labels)) or TRAINS.fullmatch(name)],
    )


def names_output(name: str) -> bool:
    said, telling = set(words(name)), PREDICTED | PROBABILITY | AMBIGUOUS
    return bool(said & telling) and said <= telling | QUALIFIERS


def _is_plain(name: str, labels: Collection[str]) -> bool:
    """Whether no feature would have this name. 'pred' alone may be prednisone, and p1 a pressure."""
    said = words(name)
    is_of_class = said[:1] == ["score"] and class_named_by(name, labels) is not None
    return is_of_class or (name.lower() != "pred" and not (PREDICTED | PROBABILITY).isdisjoint(said))


def names_probability(name: str) -> bool:
    """A risk score may be a number of points."""
    said = set(words(name))
    return bool(said & PROBABILITY) or ("risk" in said and said.isdisjoint({"score", "points", "index"}))


def class_named_by(name: str, labels: Collection[str]) -> str | None:
    """The label that a column is named for: yes, .pred_yes, score_1, or R's X1."""
    for label in sorted(labels, key=len, reverse=True):
        for spelling in (label, re.sub(r"\W", ".", label)):
            prefix = name[: -len(spelling)]
            if name.lower().endswith(spelling.lower()) and (prefix in ("", "X") or names_output(prefix)):
                return label
    return None
