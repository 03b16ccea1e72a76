"""Is the model learning the batch?"""

from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_uppercase

import numpy as np
from msgspec import structs

from reportgen.arrays import Floats, Labels
from reportgen.audits.audit import Audit, skipped
from reportgen.evaluation import intervals
from reportgen.evaluation.engine import Trial
from reportgen.evaluation.metrics import R2
from reportgen.evaluation.predictions import Predictions
from reportgen.evaluation.study import Study
from reportgen.evidence import association, batches
from reportgen.evidence.levels import FEWEST_UNITS_NAMED, Levels
from reportgen.results.exhibits import Dot, Table
from reportgen.results.finding import Finding, Status
from reportgen.results.measure import Gap, Measure, digits_for
from reportgen.results.phrases import counted, listed, number, percent, quoted

COMPARED_ROWS, TESTED_ROWS = 20_000, 2_000
MOST_BATCHES, SHOWN = 200, 8
LINKED, DEPENDS = 0.005, 0.05
"""The p-values for a link between batch and outcome, and for predictions that follow the batch."""
UNCOMPARED_WARNS, UNCOMPARED_FAILS = 0.25, 0.9
"""Shares of rows whose batch holds a single outcome."""
ALL_BETWEEN = 0.95
"""With this share of a quantity's variance between batches, too little is left to score within them."""
STRONG_LINK, SKILL_LEFT = 0.6, 1 / 3


@dataclass(frozen=True)
class Batching:
    """One batch column beside the outcome and the model's predictions."""

    study: Study
    levels: Levels

    @cached_property
    def labels(self) -> Labels:
        return self.study.dataset.target.values

    @property
    def has_classes(self) -> bool:
        return bool(self.study.dataset.target.classes)

    @cached_property
    def strength(self) -> float:
        return batches.strength(self.levels.codes, self.labels, self.has_classes)

    @cached_property
    def link_p(self) -> float:
        return self._p_value(
            association.outcome_columns(self.labels, self.has_classes), np.zeros((len(self.labels), 0))
        )

    @cached_property
    def dependence_p(self) -> float:
        """Whether rows with the same outcome get different predictions in different batches."""
        outcome = association.indicators(self.labels) if self.has_classes else _curves(self.labels)
        said = np.zeros((len(outcome), len(self.study.dataset.target.classes) or 1))
        for part in self.study.predictions.pooled:
            decided = np.eye(part.classes)[part.predicted] if part.classes else part.predicted[:, None]
            said[part.rows] += decided if part.scores is None else part.scores
        return self._p_value(said, outcome, self.tested)

    @property
    def follows(self) -> bool:
        return self.dependence_p <= DEPENDS

    def _p_value(self, values: Floats, given: Floats, rows: Labels | None = None) -> float:
        design = (self.study.design if rows is None else replace(self.study.design, rows=rows)).at_most(TESTED_ROWS)
        return batches.p_value(design, self.levels.codes[design.rows], values[design.rows], given[design.rows])

    @cached_property
    def tested(self) -> Labels:
        return np.sort(self.study.predictions.pooled[0].rows)

    @cached_property
    def compared(self) -> Labels:
        """The tested rows whose batch holds more than one outcome."""
        return np.asarray(self.tested[batches.comparable(self.levels.codes[self.tested], self.labels[self.tested])])

    @property
    def uncompared(self) -> float:
        return 1 - len(self.compared) / len(self.tested)

    @cached_property
    def isolated(self) -> list[str]:
        """The classes with too few rows beside another class in a batch to be scored within batches."""
        classes = self.study.dataset.target.classes
        return [label for code, label in enumerate(classes) if np.sum(self.labels[self.compared] == code) < 2]

    @property
    def is_separable(self) -> bool:
        is_all_between = not self.has_classes and self.strength**2 > ALL_BETWEEN
        return not (self.isolated or is_all_between) and self.uncompared < UNCOMPARED_FAILS

    @property
    def is_partly_unchecked(self) -> bool:
        return self.strength >= STRONG_LINK and self.uncompared >= UNCOMPARED_WARNS

    def within(self, predictions: Predictions) -> Measure:
        compared = self.study.on(
            replace(self.study.design, rows=self.compared) if self.has_classes else self.study.design
        )
        return compared.score(batches.within(predictions, self.levels.codes))

    @cached_property
    def gap(self) -> Gap:
        predictions = self.study.predictions
        return self.study.gap(batches.pooled(predictions), batches.within(predictions, self.levels.codes))

    @cached_property
    def alone(self) -> Predictions:
        study, codes = self.study, self.levels.codes
        return study.predict(
            Trial(study.default_model, study.design.splits[:1], np.eye(codes.max() + 1), places=codes)
        )[0]

    def across(self) -> Measure | None:
        """Leaving batches out would train on the future under a temporal design, and part neighbours under blocks."""
        design = self.study.design
        splits = None if design.kind in ("temporal", "blocked") else batches.leaving_out(design, self.levels.codes)
        return self.within(self.study.predict(Trial(self.study.model, splits))[0]) if splits else None


def _curves(values: Floats) -> Floats:
    """Columns for a smooth curve in the values, as predictions need not follow the outcome in a straight line."""
    ranks = association.outcome_columns(values, has_classes=False) / len(values)
    return np.column_stack([(values - values.mean()) / values.std(), ranks ** np.arange(1, 4)])


def run(whole: Study) -> Finding:
    if whole.dataset.batches.columns.empty:
        return skipped("No batch column was found. If rows come from sites, plates or runs, name it with --batch.")
    study = whole if len(whole.design.rows) <= COMPARED_ROWS else whole.for_comparisons(COMPARED_ROWS)
    if study.metric.scale == "error":
        # An error is the same within batches as over them; what changes is the spread that it is set against.
        study = replace(study, metric=R2)
    most = min(MOST_BATCHES, len(study.design.units) // 2)
    columns = [Levels.of(column, study.design.units) for _, column in whole.dataset.batches.items()]
    usable = [Batching(study, levels) for levels in columns if 1 < len(levels.names) <= most]
    if not usable:
        return skipped(f"Batches can be compared when there are from 2 to {most} of them. Name a column with --batch.")
    findings = [_finding(batching, LINKED / min(2, len(usable)), whole) for batching in usable]
    worst, *others = sorted(findings, key=lambda finding: (finding.rank, -finding.measures["association"].value))
    unchecked = [quoted(levels.column) for levels in columns if not 1 < len(levels.names) <= most]
    more = [finding.summary for finding in others] + [f"Too few or too many batches in {listed(unchecked)}."] * bool(
        unchecked
    )
    return structs.replace(worst, detail=" ".join([worst.detail, *more]) + study.reduction(whole))


def _finding(batching: Batching, linked: float, whole: Study) -> Finding:
    study, name = batching.study, quoted(batching.levels.column)
    is_linked = batching.link_p <= linked
    measures = {
        "association": Measure(batching.strength),
        "p_value": Measure(batching.link_p),
        "alone": study.score(batching.alone),
    }
    link = f"{'Cramér’s V' if batching.has_classes else 'correlation ratio'} {batching.strength:.2f}"
    digits = study.estimate.digits
    alone, overall = (number(score.value, digits) for score in (measures["alone"], study.estimate))
    detail = f"The link between batch and outcome has {link} ({_p(batching.link_p)})."
    detail += f" The batch alone scores {alone}." * (not is_linked)
    if batching.is_separable:
        measures |= {"within": batching.within(study.predictions), "gap": batching.gap.plain()}
        if across := batching.across():
            measures["across"] = across
            detail += f" Within batches left out of training, the model scores {across.with_interval()}."
    status = _status(batching, measures) if is_linked else "pass"

    if batching.is_separable:
        scores = (
            f"{study.metric.label} is {number(measures['within'].value, digits)} within batches and {overall} overall"
        )
        if not is_linked:
            summary = f"The outcome has no clear link with {name}: {scores}."
        else:
            summary = f"The outcome differs by {name}, which alone scores {alone}. The model’s {scores}"
            summary += _verdict(batching, status)
            follows = "differ" if batching.follows else "do not clearly differ"
            detail += f" For the same outcome, predictions {follows} between batches ({_p(batching.dependence_p)})."
    elif not is_linked:
        summary = f"The outcome has no clear link with {name}, but its batches are too small to score within them."
    else:
        which = listed(map(quoted, batching.isolated), at_most=3)
        why = f"class {which} hardly shares a batch with another" if status == "warn" else "batches hardly mix outcomes"
        summary = (
            f"The outcome cannot be separated from {name}: {why}. The batch alone scores {alone}, so the model’s "
            f"{overall} may be a batch effect, and no analysis of this table can tell."
        )
    is_priced = status != "pass" and "within" in measures and batching.gap.value >= batching.gap.limit
    label = f"Stricter: within each {name}"
    return Finding(
        status=status,
        summary=summary,
        detail=detail,
        advice="" if status == "pass" else _advice(batching),
        columns=[batching.levels.column] * (status != "pass"),
        measures=measures,
        rungs=[Dot(label, measures["within"], "alert")] if is_priced and study.metric == whole.metric else [],
        tables=[_table(batching)] * is_linked,
    )


def _status(batching: Batching, measures: dict[str, Measure]) -> Status:
    """For a batch that is linked to the outcome."""
    study = batching.study
    if not batching.is_separable:
        is_one_of_many = 0 < 2 * len(batching.isolated) < len(study.dataset.target.classes)
        return "warn" if is_one_of_many and batching.uncompared < UNCOMPARED_FAILS else "fail"
    gap, guess = batching.gap, study.guess
    skill = study.metric.sign * (study.estimate.value - guess)
    is_all_batch = gap.value > (1 - SKILL_LEFT) * skill and not study.clearly_beats(measures["within"], guess)
    if gap.counts and is_all_batch:
        return "fail" if batching.follows and study.has_skill else "warn"
    # Strong confounding leaves few rows to compare, so the gap is least sure where it is most likely.
    is_flattered = batching.follows and (gap.counts or (gap.value > 0 and gap.bounds[1] >= 2 * gap.limit))
    return "warn" if is_flattered or batching.is_partly_unchecked else "pass"


def _verdict(batching: Batching, status: Status) -> str:
    if status == "fail":
        return ": little or no skill is left."
    if batching.follows and batching.gap.counts:
        return ": part of the score comes from telling batches apart."
    if batching.is_partly_unchecked:
        share = percent(batching.uncompared)
        return f", but {share} of rows are in batches with a single outcome and cannot be checked."
    if not batching.follows and status == "warn":
        return ": it shows no skill among the rows of one batch."
    if not batching.follows:
        return ", but for the same outcome its predictions do not clearly differ between batches."
    return ", and its predictions follow the batch, so the score may be flattered." if status == "warn" else "."


def _advice(batching: Batching) -> str:
    if not batching.is_separable:
        return "Measure every outcome in the same batches. Batch correction cannot repair this."
    return "Report the score within batches and on a new batch. Fit any batch correction without the test rows’ labels."


def _p(value: float) -> str:
    return f"p {'≤' if value * batches.PERMUTATIONS < 1 else '='} {value:.{3 if value < 0.1 else 2}f}"


def _table(batching: Batching) -> Table:
    levels, target = batching.levels, batching.study.dataset.target
    common = [1] if target.task == "binary" else sorted(np.argsort([-n for n in target.counts.values()])[:4])
    header = [f"Share of {quoted(target.classes[code])}" for code in common] or [f"Mean {quoted(target.name)}"]
    digits = digits_for(target.values.std())
    rows = []
    for letter, level in zip(ascii_uppercase, levels.largest(SHOWN), strict=False):
        labels = target.values[levels.codes == level]
        cells = [percent(np.mean(labels == code)) for code in common]
        mean = number(labels.mean(), digits) if levels.units[level] >= FEWEST_UNITS_NAMED else "–"
        rows.append([f"Batch {letter}", f"{len(labels):,}", *(cells or [mean])])
    which = (
        "each batch"
        if len(rows) == len(levels.names)
        else f"the largest of {counted(len(levels.names), 'batch', 'batches')}"
    )
    # Never by name: a column that was taken for a batch may hold patients' numbers.
    caption = f"The outcome in {which} of {quoted(levels.column)}, lettered from the largest."
    return Table(caption, ["Batch", "Rows", *header], rows)


AUDIT = Audit(
    id="confounding",
    title="Batch confounding",
    section="Data",
    question="Is the model learning the batch or site instead of the outcome?",
    method="Tests the link between batch and outcome by permuting whole units, and scores the batch alone. It scores "
    "the model’s own predictions within batches, by weighting each batch to the same mix of classes or by taking out "
    "its mean outcome, so that knowing the batch earns nothing. It does the same on batches left out of training, and "
    "tests whether rows with one outcome get different predictions in different batches.",
    rule=f"Passes unless batch and outcome are linked (p ≤ {LINKED}). Then it warns when predictions follow the batch "
    f"(p ≤ {DEPENDS}) and the score within batches is clearly {intervals.MATTERS} lower or could be twice that, or "
    f"when the link is strong and {UNCOMPARED_WARNS:.0%} of rows are in batches with a single outcome. It fails when "
    "batch and outcome cannot be separated, or when the score within batches is not clearly above guessing and has "
    "under a third of the skill; that only warns if predictions do not clearly follow the batch.",
    limits="It knows only the batches that are named or found. Sites that truly see different patients also lower the "
    "score within sites, and the overall score is then the right one for use across those same sites. Unnamed "
    "replicates can make a link look surer than it is. Under RMSE or MAE the scores here are R².",
    run=run,
)
