"""Is the answer among the features?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.audits.audit import Audit
from reportgen.audits.target_leakage import classes, quantity, scan, survival
from reportgen.audits.target_leakage.scan import Scan, ScannedColumn, Suspect
from reportgen.dataset.targets.survival_reading import follow_up_columns, survival_options
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.io.column_names import names_event_flag
from reportgen.predictors.predictor import Predictor
from reportgen.results import Dot, Dots, Figure, Finding, Measure, Task, capitalised, counted, listed, number, quoted
from reportgen.results.finding import Corrected, Status
from reportgen.results.measure import Gap
from reportgen.scoring import ROC_AUC, association, intervals
from reportgen.scoring.predictions import Predictions

SCAN_ROWS = 5_000  # Budget.
REFIT_ROWS = 20_000  # Budget.
MORE_ROUNDS = 3  # Budget.
AT_STAKE = 0.05 / intervals.MATTERS  # Judgement: a loss of 0.05 is worth a question, even if it is unsure.
SHOWN = 4  # Layout.
LONGEST_NAMES = 60  # Layout: characters, in the headline.
SCANS: dict[Task, type[Scan]]
SCANS = {"binary": classes.ClassScan, "multiclass": classes.ClassScan, "regression": quantity.QuantityScan}
SCANS["survival"] = survival.SurvivalScan


@dataclass(frozen=True)
class Removal:
    """The model's score with the suspects held constant. A pipeline may ask for them by name, so they stay."""

    study: Study
    suspects: list[Suspect]
    wider: "Removal | None" = None  # Without the doubtful suspects too.

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for suspect in self.suspects for name in suspect.columns))

    @cached_property
    def predictions(self) -> Predictions:
        study = self.study
        return study.predict(
            _trial(study, study.model, study.model.blinded(study.dataset, self.names, study.design.rows))
        )[0]

    @cached_property
    def gap(self) -> Gap:
        return self.study.gap(self.study.predictions, self.predictions)

    @cached_property
    def ranking_gap(self) -> Gap | None:
        """Decisions are coarser than rankings, and can hide in their noise a loss that is real."""
        study = self.study
        applies = study.metric != ROC_AUC and ROC_AUC.applies_to(self.predictions.pooled[0])
        return intervals.gap(ROC_AUC, study.predictions, self.predictions, study.design) if applies else None

    @property
    def is_costly(self) -> bool:
        return any(gap.counts for gap in (self.gap, self.ranking_gap) if gap)

    @property
    def is_at_stake(self) -> bool:
        """Whether the loss is large, however unsure."""
        return any(gap.value >= AT_STAKE * gap.limit for gap in (self.gap, self.ranking_gap) if gap)


def check(whole: Study) -> Finding:
    study = whole.for_comparisons(SCAN_ROWS)
    scanned = SCANS[study.target.task](study.dataset, study.design)
    removal = _removal(scanned, whole.for_comparisons(REFIT_ROWS))
    alone = _alone(study, sorted(scanned.columns, key=lambda column: column.name not in removal.names)[:SHOWN])
    if removal.suspects and (finding := _finding(whole, removal, alone)):
        return finding
    best = max(alone, key=lambda name: whole.metric.sign * alone[name].value)
    return Finding(
        status="pass",
        summary=f"No feature seems to give the outcome away ({whole.dataset.features.shape[1]:,} checked). The "
        f"strongest, {quoted(best)}, scores {number(alone[best].value, whole.estimate.digits)} alone, and the model "
        f"scores {whole.estimate.text()}.",
        detail="That column was picked with hindsight, so its score is a little too high. Only the authors can confirm "
        "that every feature is known before the outcome is.",
        measures={"alone": alone[best]},
    )


def _removal(scanned: Scan, study: Study) -> Removal:
    """Leaks cover for each other, so the columns that are left are scanned again."""
    suspects = scanned.suspects()
    removal = Removal(study, suspects + scanned.twins_of(suspects))
    for _ in range(MORE_ROUNDS if removal.suspects else 0):
        more = replace(scanned, ignored=tuple(removal.names)).suspects()
        # Once the score has fallen, the strongest column that is left is most likely an honest one.
        if not (more := [suspect for suspect in more if not (suspect.is_only_strong and removal.is_at_stake)]):
            break
        removal = Removal(study, removal.suspects + more)
    firm = Removal(study, scanned.firm(removal.suspects), wider=removal)
    return firm if firm.names != removal.names and firm.is_at_stake else removal


def _status(whole: Study, removal: Removal) -> Status:
    first = removal.suspects[0]
    if first.is_copy:
        return "fail" if whole.design.unit_count >= scan.COPY_UNITS else "warn"
    if removal.is_costly and not first.is_only_strong:
        return "warn"
    # An event's follow-up is not known beforehand, even if this model makes little of it.
    has_follow_up = any(suspect.is_follow_up and not suspect.is_only_strong for suspect in removal.suspects)
    return "open" if removal.is_at_stake or (has_follow_up and names_event_flag(whole.target.name)) else "pass"


def _finding(whole: Study, removal: Removal, alone: dict[str, Measure]) -> Finding | None:
    """None where a column is merely strong, and others can stand in for it."""
    study, names, first, status = removal.study, removal.names, removal.suspects[0], _status(whole, removal)
    if status == "pass" and first.is_only_strong:
        return None
    without, gap, them = study.score(removal.predictions), removal.gap, "it" if len(names) == 1 else "them"
    measures = {"alone": next(iter(alone.values())), "without": without, "gap": gap.plain()}
    before, after = (number(score.value, whole.estimate.digits) for score in (study.estimate, without))
    scores = f"{study.metric.label} " + ("is unchanged" if before == after else f"goes from {before} to {after}")
    if ranking := removal.ranking_gap:
        measures["roc_auc_gap"] = ranking.plain()
        if status != "pass" and ranking.value >= ranking.limit and not gap.counts:
            aucs = (ROC_AUC.value(predictions) for predictions in (study.predictions, removal.predictions))
            scores += ", and ROC AUC from {:.2f} to {:.2f}".format(*aucs)
    is_priced = removal.is_costly or removal.is_at_stake
    if not is_priced and first.is_copy:
        scores += ", but another model could learn the answer from it"
    elif not is_priced and before != after:
        scores += ", which is no clear loss"
    others = listed((quoted(name) for name in names if name not in first.columns), at_most=3)
    also = f" The same doubt applies to {others}." if others else ""
    summary = f"{_described(first)}.{also} Without {them}, {scores}."
    detail = "".join(f"{_described(suspect)}. " for suspect in removal.suspects[1:SHOWN])
    detail += f"The difference is {gap.with_interval()}. This report’s estimate still uses {them}."
    if removal.wider:
        doubtful = listed((quoted(name) for name in removal.wider.names if name not in names), at_most=3)
        lowest = measures["without_doubtful"] = study.score(removal.wider.predictions)
        detail += f" Weaker signs point to {doubtful}. With that left out too, the score is {lowest.with_interval()}."
    if status == "pass":
        return Finding(status, summary, detail, measures=measures)
    named = listed(map(quoted, names), at_most=3)
    reason = f"without {named if len(named) <= LONGEST_NAMES else counted(len(names), 'suspect column')}"
    dots = [Dot("All columns", study.estimate), Dot(capitalised(reason), without, "alert")]
    dots += [Dot(f"{quoted(name)} alone", score, "muted") for name, score in alone.items()]
    caption = "The score with and without the suspect columns, and of single columns, with 95% confidence intervals."
    question = f" {'Is it' if len(names) == 1 else 'Are they'} known before the outcome?"
    return Finding(
        status=status,
        summary=summary + (question if status == "open" else "") + _as_survival(whole, removal.suspects),
        detail=detail,
        advice=_advice(first, them),
        columns=names,
        measures=measures,
        corrected=Corrected.of(without, reason) if is_priced and gap.value > 0 else None,
        figures=[
            Figure("target_leakage", caption + study.reduction(whole), [Dots(capitalised(study.metric.label), dots)])
        ],
    )


def _as_survival(study: Study, suspects: list[Suspect]) -> str:
    times = [suspect.columns[0] for suspect in suspects if suspect.is_follow_up]
    if not times or study.target.positive is None:
        return ""
    times = list(dict.fromkeys([*times, *follow_up_columns(study.dataset.table)]))
    return f" If these are survival data, give {survival_options([study.target.name], times)}."


def _described(suspect: Suspect) -> str:
    return f"{listed(map(quoted, suspect.columns))} {suspect.sign}"


def _advice(suspect: Suspect, them: str) -> str:
    if suspect.is_copy:
        return f"Unless this is truly known before the outcome, leave {them} out (--drop) and report that score."
    return (
        f"Say when and how this was recorded. If it follows from the outcome, or is not known at the time of "
        f"prediction, leave {them} out (--drop)."
    )


def _alone(study: Study, columns: list[ScannedColumn]) -> dict[str, Measure]:
    """One round of folds with the default model. Levels get a weight each, as their codes may be in any order."""
    study = study.one_round
    trials = []
    for column in columns:
        if column.values is None or (column.has_levels and column.codes.max() < scan.BINS):
            features = association.indicators(column.codes)
        else:
            features = column.values[:, None]
        trials.append(_trial(study, study.default_model, features))
    return {column.name: study.score(p) for column, p in zip(columns, study.predict(*trials), strict=True)}


def _trial(study: Study, model: Predictor, features: Any) -> Trial:
    """`features` holds the design's rows only."""
    places = np.searchsorted(study.design.rows, np.arange(len(study.design.units)))
    return Trial(model, study.design.splits, features, places=places)


AUDIT = Audit(
    id="target_leakage",
    title="Target leakage",
    section="Data",
    question="Is the answer, or something recorded after it, among the features?",
    method="Ranks every column by how closely it goes with the outcome, and cross-validates the strongest alone. It "
    "looks for levels that determine the outcome, for numbers that track it almost exactly, for up to "
    f"{scan.LARGEST_SET} columns that determine it together or as a ratio, for values that are spread like a follow-up "
    "time, for a few columns far stronger than all others, and for names such as discharge. It takes these out, "
    "scans the rest again, and refits the model without them all. A much weaker column that is suspect only for a "
    "hint in its name, its spread or its rank stays in the corrected score, if the others already account for a "
    "loss. Beside a follow-up time it looks for other endpoints: times that never outlast it, and their flags. For a "
    "time to an event it also looks for times that often equal the follow-up time, and flags that repeat the event.",
    rule=f"Fails for a copy: repeated levels that give the class of {scan.COPY_AGREEMENT:.0%} of rows, classes "
    f"{classes.COPY_DISTANCE:g} standard deviations apart, a rank correlation of {quantity.COPY_CORRELATION}, or the "
    f"target cut into bands. Under {scan.COPY_UNITS} independent units a copy only warns. Other suspects warn when "
    f"leaving them out costs at least {intervals.MATTERS}, in the headline metric or ROC AUC, with an interval that "
    "excludes zero. Such a suspect has a telling name; or is the outcome plus an error; or is a flag raised in one "
    f"class only; or has one level for each class and clearly over {classes.MIRROR_AGREEMENT:.0%} agreement; or is "
    f"clearly beyond {classes.CLOSE_DISTANCE:g} standard deviations or a rank correlation of "
    f"{quantity.CLOSE_CORRELATION}; or belongs to a set that determines the outcome. It is open where the loss is 0.05 "
    "or more but unsure, or where an honest predictor could look the same: a leading column from a ROC AUC of about "
    "0.84 or a correlation of 0.7, a likely follow-up time, or two measurements that nearly give the class. An "
    "event’s follow-up time is asked about even where it costs nothing.",
    limits="A noisy copy under an innocent name has the same distribution as a strong honest feature, so only the "
    "authors can tell them apart, and a weak one is not even asked about. Above the limits for a warning an honest "
    "column is flagged too: a near-perfect assay, a rough device for measuring the outcome itself, a physical law, or "
    "a “time” that was set by design. Only English names are understood.",
    check=check,
    tasks=SCANS,
)
