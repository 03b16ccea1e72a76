"""Does the score hold on rows that were kept aside, and were they really kept aside?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from reportgen.arrays import Integers
from reportgen.audits.audit import Audit, skipped
from reportgen.audits.holdout.shift import Overlap, find_overlap, share_interleaved, tell_apart
from reportgen.dataset.dataset import Dataset, stacked
from reportgen.engine.holdout import Holdout, holdout_of
from reportgen.engine.study import Study
from reportgen.results.exhibits import Dot, Dots, Figure
from reportgen.results.finding import Finding, Status
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, counted, listed, number, percent, quoted
from reportgen.scoring import intervals
from reportgen.scoring.metrics import metric_named

FAILING_SHARE = 0.01
"""Fewer shared rows than this cannot move the score, and only warn."""
WARNING_SHARE = 0.1
"""Of rows with a relative in training, or among the training rows in time."""
SUSPECT_RISE = 0.1
"""More than a larger training set usually explains."""
SHIFTED_AUC = 0.65
LABEL_CHANCE = 0.01


class Concern(NamedTuple):
    status: Status
    sentence: str
    advice: str


def run(study: Study) -> Finding:
    holdout, held = holdout_of(study), study.dataset.held_out
    if holdout is None or held is None:
        return skipped("No held-out set was given. Name a file with --test, or a train-or-test column with --split.")
    both, count = stacked(study.dataset, held), len(study.dataset.features)
    overlap = find_overlap(both, count, study)
    shift = tell_apart(both, count, overlap.units, study)
    is_shifted = shift is not None and shift.value >= SHIFTED_AUC and shift.bounds[0] > 0.5
    is_shared = overlap.copied | overlap.related | overlap.similar
    score = holdout.score(study.metric)
    interleaved = share_interleaved(both, count, study)
    may_be_cleared = is_shared.any() and interleaved < WARNING_SHARE
    rest = holdout.score(study.metric, np.flatnonzero(~is_shared)) if may_be_cleared else None
    change = _change(study, score) if score else ""

    concerns = list(_concerns(study, overlap, interleaved))
    sentences = [_score_sentence(study, holdout, score, change)]
    if concerns and score:
        apart = (
            f", or {rest.text()} on the other rows"
            if rest
            else f", against {study.estimate.text()} in cross-validation"
        )
        sentences = [concerns[0].sentence, f"Held-out {study.metric.label} is {score.text()}{apart}."]
    elif concerns:
        sentences.insert(0, concerns[0].sentence)
    elif shift and is_shifted:
        sentences.append(f"The two sets can be told apart by their features (ROC AUC {shift.text()}).")
    advice = {
        "worse": "Report the held-out score as the result, and say how the two sets differ.",
        "better": "Say how the held-out rows were chosen, and why they are easier.",
    }
    details = [concern.sentence for concern in concerns[1:]] or [_checked(overlap)]
    details += [_labels_sentence(both, count, overlap.units), _features_sentence(shift, is_shifted)]

    scores = {"score": score, "without_shared": rest, "shift": shift}
    counts = {"rows": len(is_shared), "shared_rows": overlap.copied.sum(), "shared_groups": overlap.subjects}
    dots = {"Cross-validation": study.estimate, "Held-out rows": score, "Those unrelated to training rows": rest}
    chart = Dots(capitalised(study.metric.label), [Dot(label, found) for label, found in dots.items() if found])
    caption = "Scores with 95% intervals. The model was fitted once on all training rows to predict the held-out ones."
    return Finding(
        status=concerns[0].status if concerns else "warn" if change or score is None else "pass",
        summary=" ".join(sentences),
        detail=" ".join(details).strip(),
        advice=" ".join(concern.advice for concern in concerns) or advice.get(change, ""),
        causes=["shift"] if is_shifted else [],
        measures={name: found for name, found in scores.items() if found}
        | {
            name: Measure(float(value)) for name, value in (counts | {"label_shift": _label_shift(both, count)}).items()
        },
        figures=[Figure("holdout", caption, [chart])] if score else [],
    )


def _concerns(study: Study, overlap: Overlap, interleaved: float) -> Iterator[Concern]:
    """The ways in which the set was not really kept aside, worst first."""
    if (shared := overlap.copied | overlap.related).any():
        advice = "Remove the shared rows and subjects from one of the sets, and score again."
        yield Concern("fail" if shared.mean() >= FAILING_SHARE else "warn", _overlap_sentence(overlap), advice)
    if interleaved >= WARNING_SHARE:
        where = (
            "were collected before the last training row"
            if study.settings.time
            else "adjoin a training row, and neighbouring rows depend on each other"
        )
        yield Concern(
            "warn",
            f"{capitalised(percent(interleaved))} of held-out rows {where}.",
            "Hold out the last stretch of the data.",
        )
    if overlap.similar.mean() >= WARNING_SHARE:
        what = "rows" if study.dataset.sequences.empty else "sequences"
        sentence = (
            f"{capitalised(percent(overlap.similar.mean()))} of held-out {what} closely resemble one in training."
        )
        yield Concern("warn", sentence, f"Hold out whole clusters of similar {what}.")
    if overlap.is_doubtful:
        sentence = (
            f"Both sets use the same values of {quoted(overlap.restarted[0])}, perhaps for different {overlap.noun}s."
        )
        yield Concern("warn", sentence, "Say whether any subject is in both sets, and number different subjects apart.")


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


def _score_sentence(study: Study, holdout: Holdout, score: Measure | None, change: str) -> str:
    design, classes = holdout.design, study.dataset.target.classes
    rows = counted(len(design.rows), "held-out row")
    if design.unit_count < len(design.rows):
        rows += f" from {counted(design.unit_count, design.unit)}"
    if score:
        against = f"clearly {change} than the" if change else "against"
        compared = f"{against} {study.estimate.text()} in cross-validation"
        return f"On {rows}, {study.metric.label} is {score.with_interval()}, {compared}."
    absent = [quoted(label) for code, label in enumerate(classes) if code not in design.classes]
    cause = f"hold no {listed(absent)}" if absent else "vary too little"
    plain = metric_named("accuracy" if classes else "mae", study.dataset.target.task)
    other = holdout.score(plain)
    instead = f"; {plain.label} is {other.with_interval()}" if other else ""
    return f"The {rows} {cause}, so {study.metric.label} cannot be measured on them{instead}."


def _overlap_sentence(overlap: Overlap) -> str:
    copied, related = int(overlap.copied.sum()), int(overlap.related.sum())
    parts = []
    if copied:
        parts.append(f"{copied:,} {'is a copy of a training row' if copied == 1 else 'are copies of training rows'}")
    if related and (overlap.related & ~overlap.copied).any():
        parts.append(
            f"{related:,} {'comes' if related == 1 else 'come'} from {counted(overlap.subjects, overlap.noun)} also in "
            "training"
        )
    return f"Of {counted(len(overlap.copied), 'held-out row')}, {listed(parts)}."


def _checked(overlap: Overlap) -> str:
    if overlap.copied.any() or overlap.related.any():
        return ""
    rows = "No held-out row repeats a training row."
    if repeated := int(overlap.repeated.sum()):
        rows = f"Matches with training rows ({repeated:,}) are too few or too coarse to show copying."
    if overlap.is_checked:
        return f"{rows} No identifier is in both sets."
    if overlap.restarted:
        return f"{rows} {quoted(overlap.restarted[0])} restarts in each set, so shared subjects cannot be ruled out."
    return f"{rows} Shared subjects were not checked, for want of identifiers (--group)."


def _label_shift(both: Dataset, count: int) -> float:
    """The largest change in a class's share, or that of the mean in training standard deviations."""
    training, held = np.split(both.target.columns, [count])
    change = np.abs(held.mean(axis=0) - training.mean(axis=0)).max()
    return float(change if both.target.classes else change / training.std())


def _labels_sentence(both: Dataset, count: int, units: Integers) -> str:
    training, held = np.split(both.target.columns, [count])
    changes = held.mean(axis=0) - training.mean(axis=0)
    variance = np.vstack([training, held]).var(axis=0) * sum(
        1 / len(np.unique(part)) for part in np.split(units, [count])
    )
    most = int(np.abs(changes).argmax()) if len(changes) > 2 else -1
    is_clear = chdtrc(1, changes[most] ** 2 / variance[most]) * max(1, len(changes) - 1) < LABEL_CHANCE
    verdict = "a clear shift" if is_clear else "no clear shift"
    before, after = training[:, most].mean(), held[:, most].mean()
    if both.target.classes:
        label = quoted(both.target.classes[most])
        return f"{label} is {percent(after)} of held-out rows and {percent(before)} of training rows: {verdict}."
    size = number(_label_shift(both, count))
    return f"The mean outcome is {size} SD {'higher' if after > before else 'lower'} than in training: {verdict}."


def _features_sentence(shift: Measure | None, is_shifted: bool) -> str:
    if shift is None:
        return "The held-out set is too small to compare its features with the training set’s."
    verdict = "the features have shifted" if is_shifted else "no clear shift"
    return f"A classifier that tries to tell the sets apart has ROC AUC {shift.with_interval()}: {verdict}."


AUDIT = Audit(
    id="holdout",
    title="Held-out set",
    section="Evaluation",
    question="Does the score hold on rows that were kept aside, and were they really kept aside?",
    method="Fits the model once on all training rows and scores the rows of --test or --split, which nothing else in "
    "the report sees. Looks for rows and subjects that are in both sets, compares the outcome’s distribution, and "
    "cross-validates a logistic regression that tries to tell the sets apart within classes.",
    rule=f"Fails when {percent(FAILING_SHARE)} or more of the held-out rows are copies of training rows or come from "
    f"training subjects, and warns of fewer. Warns when {percent(WARNING_SHARE)} or more have a close relative in "
    "training, or lie among the training rows in time or order; and when the held-out score cannot be measured, or is "
    f"clearly worse than the estimate (by {intervals.MATTERS}) or better (by {SUSPECT_RISE}). A shift is reported, but "
    "is no fault.",
    limits="It cannot know whether the authors looked at the held-out set while they built the model. Identifiers that "
    "run 1, 2, 3… in both sets prove nothing, and coarse features repeat by chance, so overlap can hide behind either. "
    "Pairs that share one member are not counted. The classifier sees shifts in level, not in spread.",
    run=run,
)
