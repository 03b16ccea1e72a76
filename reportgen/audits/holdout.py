"""Does the score hold on rows that were kept aside, and were they really kept aside?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs
from scipy.special import chdtrc

from reportgen.arrays import Integers
from reportgen.audits.audit import Audit, Need
from reportgen.dataset.dataset import Dataset, stacked
from reportgen.dataset.targets.binary import Binary
from reportgen.dataset.targets.target import Target
from reportgen.dependence.units import Grouping
from reportgen.designs.design import Design
from reportgen.designs.overlap import FAILING_SHARE, Overlap
from reportgen.engine.engine import Trial
from reportgen.engine.holdout import Holdout, comparable, holdouts_of, overlap_of
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import builtin
from reportgen.results import Dot, Dots, Figure, Finding, Measure, Status, capitalised, counted, listed, percent, quoted
from reportgen.scoring import ROC_AUC, intervals

SHIFT_ROWS = 5_000  # Budget.
SHIFT_CELLS = 2_000_000  # Budget.
FEWEST_SHIFT_ROWS = 200  # Judgement: kept however wide the table is.
FEWEST_TO_TELL_APART = 5  # Judgement: one unit of each set for each fold.
WARNING_SHARE = 0.1  # Judgement: of rows with a relative in training, or among the training rows in time.
SUSPECT_RISE = 0.1  # Judgement: more than a larger training set usually explains.
SHIFTED_AUC = 0.65  # Judgement: from this ROC AUC, the two sets can be told apart.
LABEL_CHANCE = 0.01  # Judgement: the p-value for a shift in the outcome.


class Concern(NamedTuple):
    status: Status
    sentence: str
    advice: str


HELD_OUT = Need(
    lambda study: bool(study.dataset.cohorts),
    "No held-out set was given. Name a file with --test, or a train-or-test column with --split.",
)


def check(study: Study) -> Finding:
    found = {holdout.dataset.name: _checked_cohort(study, holdout) for holdout in holdouts_of(study)}
    (name, worst), *others = sorted(found.items(), key=lambda pair: pair[1].rank)
    worst = structs.replace(worst, figures=_figure(study, found))
    if not others:
        return worst
    scores = {f"score in {name}": one.measures["score"] for name, one in found.items() if "score" in one.measures}
    summary, details = f"{quoted(name)}: {worst.summary}", [worst.detail]
    details += [f"{quoted(other)}: {one.summary}" + f" {one.detail}" * (one.status != "pass") for other, one in others]
    if worst.status == "pass":
        summary, details = _all_hold(study, list(scores.values())), [summary, *details]
    elif troubled := listed((quoted(other) for other, one in others if one.status != "pass"), at_most=3):
        summary += f" There is also a concern about {troubled}."
    else:
        summary += " No other cohort raises a concern."
    causes = sorted({cause for finding in found.values() for cause in finding.causes})
    measures = worst.measures | scores
    return structs.replace(worst, summary=summary, detail=" ".join(details), causes=causes, measures=measures)


def _all_hold(study: Study, scores: list[Measure]) -> str:
    low, high = (end(scores, key=lambda score: score.value).text() for end in (min, max))
    return (
        f"In {len(scores)} held-out cohorts, {study.metric.label} ranges from {low} to {high}. No cohort is clearly "
        f"worse than the {study.estimate.text()} in {study.own_rows}."
    )


def _figure(study: Study, found: dict[str, Finding]) -> list[Figure]:
    dots = [Dot(capitalised(study.own_rows), study.estimate)]
    for name, finding in found.items():
        labels = {"score": name, "without_shared": f"{name}, without relatives of training rows"}
        dots += [Dot(label, finding.measures[key]) for key, label in labels.items() if key in finding.measures]
    caption = "Scores with 95% confidence intervals."
    caption += " The model was fitted on all training rows to predict the held-out ones." * study.model.can_refit
    caption = f"{caption} {study.cut_off_for(study.metric)}".strip()
    return [Figure("holdout", caption, [Dots(capitalised(study.metric.label), dots)])] if dots[1:] else []


def _checked_cohort(study: Study, holdout: Holdout) -> Finding:
    held = holdout.dataset
    both, count = stacked(*comparable(study.dataset, held)), len(study.dataset.features)
    overlap = overlap_of(study, held)
    shift = tell_apart(both, count, overlap.units, study)
    is_shifted = shift is not None and shift.value >= SHIFTED_AUC and shift.bounds[0] > 0.5
    is_shared = overlap.shared | overlap.similar
    score = holdout.score(study.metric)
    interleaved, how = study.design.splitter.interleaving(both, count, study.settings.split is not None)
    may_be_cleared = is_shared.any() and interleaved < WARNING_SHARE
    rest = holdout.among(np.flatnonzero(~is_shared)).score(study.metric) if may_be_cleared else None
    change = _change(study, score) if score else ""
    is_unsure = score is not None and not change and _may_be_worse(study, holdout, score)

    concerns = list(_concerns(study, overlap, interleaved, how))
    sentences = [_score_sentence(study, holdout, score, change)]
    if concerns and score:
        apart = f", against {study.estimate.text()} in {study.own_rows}"
        apart = f", or {rest.text()} on the other rows" if rest else apart
        sentences = [concerns[0].sentence, f"Held-out {study.metric.label} is {score.text()}{apart}."]
    elif concerns:
        sentences.insert(0, concerns[0].sentence)
    elif is_unsure:
        few = "sites" if holdout.by_site else "rows"
        sentences.append(
            f"There are too few {few} to tell whether the drop is due to chance. Does the score hold elsewhere?"
        )
    elif is_shifted:
        sentences.append("The features’ values are distributed differently in the held-out rows.")
    advice = {
        "worse": "Report the held-out score as the result, and say how the two sets differ.",
        "better": "Say how the held-out rows were chosen, and why they are easier.",
    }
    details = [concern.sentence for concern in concerns[1:]] or [_checked(overlap, both.features.shape[1])]
    label_shift, about_labels = _label_shift(study.target, held.target, overlap.units)
    details += [about_labels, _features_sentence(shift, is_shifted)]

    scores = {"score": score, "without_shared": rest, "shift": shift}
    counts = {"rows": len(is_shared), "shared_rows": overlap.copied.sum(), "shared_groups": overlap.subjects}
    status: Status = concerns[0].status if concerns else "open" if is_unsure else "pass"
    return Finding(
        status="warn" if status != "fail" and (change or score is None) else status,
        summary=" ".join(sentences),
        detail=" ".join(details).strip(),
        advice=" ".join(concern.advice for concern in concerns) or advice.get(change, ""),
        causes=["shift"] if is_shifted else [],
        measures={name: found for name, found in scores.items() if found}
        | {name: Measure(float(value)) for name, value in (counts | {"label_shift": label_shift}).items()},
    )


def _concerns(study: Study, overlap: Overlap, interleaved: float, how: str) -> Iterator[Concern]:
    """The ways in which the set was not really kept aside, worst first."""
    if overlap.shared.any():
        advice = "Remove the shared rows and subjects from one of the sets, and score again."
        yield Concern("fail" if overlap.spoils_the_score else "warn", _overlap_sentence(overlap), advice)
    if interleaved >= WARNING_SHARE:
        sentence = f"{capitalised(percent(interleaved))} of held-out rows {how}."
        yield Concern("warn", sentence, "Hold out the latest part of the data.")
    if overlap.similar.mean() >= WARNING_SHARE:
        what = "rows" if study.dataset.sequences.empty else "sequences"
        share = capitalised(percent(overlap.similar.mean()))
        sentence = f"{share} of held-out {what} closely resemble one in training."
        yield Concern("warn", sentence, f"Hold out whole clusters of similar {what}.")
    if overlap.is_doubtful:
        column = quoted(overlap.restarted[0])
        sentence = f"Both sets use the same values of {column}, perhaps for different {overlap.noun}s."
        yield Concern(
            "open",
            f"{sentence} Is any {overlap.noun} in both sets?",
            "Say whether any subject is in both sets, and give different subjects different identifiers.",
        )


def _change(study: Study, score: Measure) -> str:
    """'worse', 'better' or nothing."""
    estimate = study.estimate
    margin = intervals.margin_between(score, estimate)
    is_better = study.metric.sign * (score.value - estimate.value) > 0
    if is_better and not study.clearly_beats(score, study.guess):
        return ""
    limit = (SUSPECT_RISE if is_better else intervals.MATTERS) * intervals.yardstick(study.metric, study.predictions)
    if abs(score.value - estimate.value) <= max(margin, limit):
        return ""
    return "better" if is_better else "worse"


def _may_be_worse(study: Study, holdout: Holdout, score: Measure) -> bool:
    """Whether it is far lower, or clearly lower in these very sites."""
    fall = study.metric.sign * (study.estimate.value - score.value)
    here = replace(holdout, by_site=None).score(study.metric) or score
    is_far = fall >= SUSPECT_RISE * intervals.yardstick(study.metric, study.predictions)
    return (is_far and study.has_skill) or _change(study, here) == "worse"


def _score_sentence(study: Study, holdout: Holdout, score: Measure | None, change: str) -> str:
    design, classes = holdout.design, study.target.classes
    rows = counted(len(design.rows), "held-out row")
    if design.unit_count < len(design.rows):
        rows += f" from {counted(design.unit_count, design.unit)}"
    if holdout.by_site:
        rows += f" at {counted(holdout.new_sites, 'new site')}"
    if score:
        against = f"clearly {change} than the" if change else "against"
        compared = f"{against} {study.estimate.text()} in {study.own_rows}"
        return f"On {rows}, {study.metric.label} is {score.with_interval()}, {compared}."
    absent = [quoted(label) for code, label in enumerate(classes) if code not in design.classes]
    cause = f"hold no {listed(absent)}" if absent else "vary too little"
    plain = study.target.plain_metric
    other = holdout.score(plain)
    instead = f"; {plain.label} is {other.with_interval()}" if other else ""
    return f"The {rows} {cause}, so {study.metric.label} cannot be measured on them{instead}."


def _overlap_sentence(overlap: Overlap) -> str:
    copied, related = int(overlap.copied.sum()), int(overlap.related.sum())
    parts = []
    if copied:
        parts.append(f"{copied:,} {'is a copy of a training row' if copied == 1 else 'are copies of training rows'}")
    if related and (overlap.related & ~overlap.copied).any():
        subjects = counted(overlap.subjects, overlap.noun)
        parts.append(f"{related:,} {'comes' if related == 1 else 'come'} from {subjects} also in training")
    return f"Of {counted(len(overlap.copied), 'held-out row')}, {listed(parts)}."


def _checked(overlap: Overlap, features: int) -> str:
    if overlap.shared.any():
        return ""
    rows = (
        "No held-out row repeats a training row."
        if features
        else "The sets share no feature, so copies cannot be looked for."
    )
    if repeated := int(overlap.repeated.sum()):
        rows = (
            f"The held-out rows that match a training row ({repeated:,}) are too few, or their features too coarse, to "
            "show copying."
        )
    if overlap.is_checked:
        return f"{rows} No identifier is in both sets."
    if overlap.restarted:
        return f"{rows} {quoted(overlap.restarted[0])} restarts in each set, so shared subjects cannot be ruled out."
    return f"{rows} Without identifiers (--group), shared subjects cannot be ruled out."


def _label_shift(training: Target, held: Target, units: Integers) -> tuple[float, str]:
    """The largest change in a class's share, or that of the mean in training standard deviations; and a sentence."""
    both = training.shift(held)
    before, after = (columns.mean(axis=0) for columns in both)
    changes, counts = after - before, [len(np.unique(part)) for part in np.split(units, [len(training.values)])]
    variance = np.vstack(both).var(axis=0) * sum(1 / count for count in counts)
    most = int(np.abs(changes).argmax()) if training.score_count > 1 else -1
    is_clear = chdtrc(1, changes[most] ** 2 / variance[most]) * max(1, len(changes) - 1) < LABEL_CHANCE
    verdict = "more than chance would explain" if is_clear else "which may be chance"
    sentence = f"{training.shift_in_words(most, before[most], after[most])}, {verdict}."
    return float(np.abs(changes).max() / training.scale), sentence


def _features_sentence(shift: Measure | None, is_shifted: bool) -> str:
    if shift is None:
        return (
            "The held-out set is too small, or holds too few features, to compare its features with those of the "
            "training set."
        )
    verdict = "differ" if is_shifted else "differ slightly" if shift.bounds[0] > 0.5 else "do not clearly differ"
    return (
        f"The features {verdict} between the two sets: a classifier trained to separate them has ROC AUC "
        f"{shift.with_interval()}, where 0.5 means no difference."
    )


def tell_apart(both: Dataset, count: int, units: Integers, study: Study) -> Measure | None:
    """The cross-validated ROC AUC of telling held-out rows from training ones, beyond what their classes tell."""
    is_held = (np.arange(len(units)) >= count).astype(np.intp)
    settings = study.settings
    design = Design.of(Grouping("group", units), is_held, replace(settings, repeats=min(2, settings.repeats)))
    if design.units_per_class.min() < FEWEST_TO_TELL_APART or not both.matrix.shape[1]:
        return None
    rows = np.clip(SHIFT_CELLS // both.matrix.shape[1], FEWEST_SHIFT_ROWS, SHIFT_ROWS) // 2
    sides = [design.among(np.flatnonzero(is_held == side)).at_most(int(rows)).rows for side in (0, 1)]
    design = design.among(np.concatenate(sides))
    values = pd.DataFrame(both.matrix[design.rows])
    centred = (values - values.groupby(both.target.strata[design.rows]).transform("mean")).to_numpy()
    places = np.zeros(len(units), dtype=np.intp)
    places[design.rows] = np.arange(len(design.rows))
    model = builtin(None, Binary("set", is_held, ("training", "held out")), settings.seed, True).uncorrected
    telling = replace(study, design=design, metric=ROC_AUC)
    return telling.score(telling.predict(Trial(model, design.splits, centred, is_held, places))[0])


AUDIT = Audit(
    id="holdout",
    title="Held-out set",
    section="Evaluation",
    question="Does the score hold on rows that were kept aside, and were they really kept aside?",
    method="Fits the model on all training rows and scores each cohort of --test, or the rows of --split, on which no "
    "model is ever fitted. From three new sites, the interval allows for differences between sites. It looks for rows "
    "and subjects in both sets, compares the outcome’s distribution, and cross-validates a logistic regression to "
    "separate the sets within classes.",
    rule=f"Fails when {percent(FAILING_SHARE)} or more of the held-out rows are copies of training rows or come from "
    f"training subjects, and warns of fewer. Warns when {percent(WARNING_SHARE)} or more have a close relative in "
    "training, or lie among the training rows in time or order; and when the held-out score cannot be measured, or is "
    f"clearly worse than the estimate (by {intervals.MATTERS}) or better (by {SUSPECT_RISE}). It is open where "
    f"subjects are numbered alike in both sets, and where the score is {SUSPECT_RISE} worse, but not clearly. A shift "
    "is reported, but is no fault. Of several cohorts, the worst gives the status.",
    limits="It cannot know whether the authors looked at the held-out set while they built the model. Identifiers "
    "numbered 1, 2, 3… in both sets prove nothing, and coarse features repeat by chance, so overlap can hide behind "
    "either. Pairs that share one member are not counted. The classifier detects shifts in mean, not in variance.",
    check=check,
    takes_predictions=True,
    causes=("shift",),
    needs=(HELD_OUT,),
)
