"""Do the authors' own folds keep related rows apart?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.audits.audit import FEATURES, Audit, Need, skipped
from reportgen.audits.comparisons.leaky_split import PROBE_ROWS, Comparison
from reportgen.designs.crossing import NEGLIGIBLE, crossing_shares
from reportgen.designs.design import Splits
from reportgen.designs.given import MOST_FOLDS, can_rank, given_splits
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import memoriser
from reportgen.predictors.predictor import Predictor
from reportgen.results import (
    Corrected,
    Dot,
    Dots,
    Figure,
    Finding,
    Measure,
    Status,
    capitalised,
    number,
    percent,
)
from reportgen.scoring import Predictions, intervals

MANY = 0.1  # Judgement: with this share of test rows tied to training, the folds are at fault whatever that adds.
LARGE = 0.10 / intervals.MATTERS  # Judgement: a gain of 0.10.
MOST_FITS = 25  # Budget: further repeats are counted, but not refitted.
FOLDS = Need(
    lambda study: study.dataset.folds is not None,
    "The authors’ folds were not given. Name a column that holds each row’s fold with --fold-column.",
)
NOTHING_KNOWN = (
    "The table holds nothing that could show which rows are related. Add the features, or give --group or --time."
)
ADVICE = "Run the model on the folds that “reportgen folds” writes, and report that score."


class Inflation(NamedTuple):
    model: Comparison
    probe: Comparison

    @property
    def is_large(self) -> bool:
        """With few subjects a model's gain is seldom clear by itself, and the memoriser's bears it out."""
        gap = self.model.gap
        return gap.counts or (self.probe.gap.counts and gap.value >= LARGE * gap.limit)


def check(whole: Study) -> Finding:
    study = whole.refittable
    splits = given_splits(study.dataset, study.design)
    if not all(len(fold.train) for repeat in splits for fold in repeat):
        return skipped("The predictions are all of one fold, and its training rows are not in the table.")
    shares = crossing_shares(study.dataset, study.design, splits)
    has_features = FEATURES.is_met(study)
    if not shares and not (has_features and study.settings.group != "none"):
        return skipped(NOTHING_KNOWN)
    crossing = sum(shares.values())
    inflation = _inflation(study, splits) if has_features else None
    status = _status(crossing, inflation, is_the_estimate=not whole.model.can_refit)
    measures = {"crossing": Measure(crossing)} | {
        f"crossing_{cause}": Measure(share) for cause, share in shares.items()
    }
    summary = _counted(study, shares)
    question = " Will new cases be related to the training rows in the same way?" * (status == "open")
    advice = ADVICE if status != "pass" else ""
    if inflation is None:
        return Finding(status, summary + question, advice=advice, measures=measures)

    own, who = inflation.model, "the authors’ model" if study.model.kind == "own" else "a stand-in"
    theirs = number(own.leaky.value, own.sound.digits)
    summary += f" {capitalised(who)} scores {theirs} on those folds, and {own.sound.text()} on this report’s folds."
    if status != "pass" and inflation.probe.gap.counts and not own.gap.counts:
        summary += f" A model that memorises rows gains {inflation.probe.gap.size()} from the authors’ folds."
    label = "The authors’ own folds" if whole.model.can_refit else "The authors’ folds, for a stand-in"
    is_corrected = status != "pass" and not whole.model.can_refit and own.gap.value >= own.gap.limit
    reason = f"for a simple stand-in model on {study.design.description.unseen}, down from that model’s {theirs}"
    return Finding(
        status=status,
        summary=summary + question,
        detail=f"The difference is {own.gap.with_interval()} for {who} and {inflation.probe.gap.with_interval()} for a "
        "nearest-neighbour model, which memorises rows. Both sets of folds are scored on the same rows.",
        advice=advice,
        measures=measures
        | {"theirs": own.leaky, "ours": own.sound, "gap": own.gap.plain(), "probe_gap": inflation.probe.gap.plain()},
        rungs=[Dot(label, own.leaky, "alert" if inflation.is_large else "muted", own.sound.value)]
        if status != "pass"
        else [],
        corrected=Corrected.of(own.sound, reason) if is_corrected else None,
        figures=[_figure(study, inflation, who)] if status != "pass" else [],
    )


def _status(crossing: float, inflation: Inflation | None, is_the_estimate: bool) -> Status:
    if crossing < NEGLIGIBLE:
        return "pass"
    if inflation is None:
        return "warn" if crossing >= MANY else "open"
    if inflation.is_large and is_the_estimate:
        return "fail"
    return (
        "warn" if inflation.model.gap.counts or inflation.probe.gap.counts else "open" if crossing >= MANY else "pass"
    )


def _counted(study: Study, shares: dict[str, float]) -> str:
    subjects = study.design.dependence.subjects
    ties = {
        "groups": f"a row of the same {subjects.noun if subjects else 'subject'}",
        "pairs": "the same pair",
        "homology": "a related sequence",
        "duplicates": "a copy or a very similar row",
        "order": "a later row" if study.dataset.time is not None else "both neighbours in the file",
    }
    if found := [(percent(share), ties[cause]) for cause, share in shares.items() if share]:
        (share, tie), *others = found
        further = "".join(f" A further {share} have {tie}." for share, tie in others)
        return f"In the authors’ folds, {share} of test rows have {tie} in training.{further}"
    if not shares:
        return "No repeated subjects, copies or dependence on row order were found, so the authors’ folds split none."
    return f"In the authors’ folds, no test row has {' or '.join(ties[cause] for cause in shares)} in training."


def _inflation(study: Study, splits: Splits) -> Inflation | None:
    splits = splits[: max(1, MOST_FITS // len(splits[0]))]
    model = _compared(study.for_comparisons(), splits, study.model)
    probe = _compared(study.for_comparisons(PROBE_ROWS), splits, memoriser(study.target))
    return Inflation(model, probe) if model and probe else None


def _compared(study: Study, splits: Splits, model: Predictor) -> Comparison | None:
    """None where the model cannot be fitted on the authors' folds, or they test too few of the rows that ours do."""
    rows = study.design.rows
    sampled = [
        [replace(f, train=np.intersect1d(f.train, rows), test=np.intersect1d(f.test, rows)) for f in folds]
        for folds in splits
    ]
    usable = [[fold for fold in folds if len(fold.train) and len(fold.test)] for folds in sampled]
    theirs, ours = (
        study.engine.attempt([Trial(model, usable), Trial(model, study.design.splits)]) if all(usable) else (None, None)
    )
    if not theirs or not ours or len(both := np.intersect1d(theirs.rows, ours.rows)) < 2:
        return None
    theirs, ours, study = theirs.among(both), ours.among(both), study.on(study.design.unordered().among(both))
    if not can_rank([fold.observed for fold in theirs.folds]):
        theirs, ours = (Predictions([[part] for part in side.pooled]) for side in (theirs, ours))
    compared = Comparison(study.score(ours), study.score(theirs), study.gap(theirs, ours))
    return compared if np.isfinite(compared.gap.bounds).all() else None


def _figure(study: Study, inflation: Inflation, who: str) -> Figure:
    dots = []
    for name, pair in ((capitalised(who), inflation.model), ("Nearest neighbour", inflation.probe)):
        dots.append(Dot(f"{name}, this report’s folds", pair.sound))
        dots.append(Dot(f"{name}, the authors’ folds", pair.leaky, "alert" if pair.gap.counts else "muted"))
    caption = (
        "Scores with 95% confidence intervals on the authors’ folds and on this report’s. Orange marks a clear gain."
    )
    return Figure("split", caption, [Dots(capitalised(study.metric.label), dots)])


AUDIT = Audit(
    id="split",
    title="The authors’ folds",
    section="Data",
    question="Do the authors’ own folds keep related rows on one side?",
    method="Counts the test rows that have a row of the same subject, a copy, a related sequence or, under --time, a "
    "later row in training. It then scores the model (or the stand-in) and a nearest neighbour on the authors’ folds "
    "and on this report’s.",
    rule=f"Passes when under {NEGLIGIBLE:.0%} of test rows have relatives in training. Otherwise it warns when either "
    f"model clearly gains {intervals.MATTERS}. Predictions made on those folds fail when the stand-in clearly gains, "
    f"or gains 0.10 while the nearest neighbour clearly does. Without a clear gain it is open from {MANY:.0%}. Without "
    f"features, it warns from {MANY:.0%} and is open below.",
    limits="It knows only the relationships that the other audits find. A fold is taken to train on all other folds, "
    "unless the folds are those of “reportgen folds”, or follow each other in time after rows that none tests. More "
    f"than {MOST_FOLDS} folds are merged into that many. It cannot see whether the predictions were made on these "
    "folds.",
    check=check,
    needs=(FOLDS,),
    takes_predictions=True,
)
