"""Does the score hold in every subgroup?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.audits.audit import Audit, Need, skipped
from reportgen.dataset.levels import FEWEST_UNITS_NAMED, Levels
from reportgen.engine.study import Study
from reportgen.results import Dot, Dots, Figure, Finding, Measure, capitalised, counted, listed, number, quoted
from reportgen.scoring import MAE, Predictions, intervals
from reportgen.scoring.metrics import SENSITIVITY

MOST_LEVELS = 30  # Budget.
SHOWN = 10  # Layout.
BANDS = 3  # Judgement: a measurement is cut into thirds.
FEW_NUMBERS = 10  # Judgement: a numeric column with more values is a measurement.
FEWEST_OF_A_CLASS = 2  # Judgement: the least that gives an interval.
MATTERS = 0.05  # Judgement: how far a subgroup must be behind the rest.
MOST_PREDICTIONS = 200_000  # Budget.


@dataclass(frozen=True)
class Subgroup:
    column: str
    level: str
    units: int
    score: Measure
    rest: Measure | None  # The score of all other rows.

    @property
    def label(self) -> str:
        return f"{self.column}: {self.level}"


SUBGROUPS = Need(
    lambda study: not study.dataset.subgroups.empty,
    "No subgroups were named. Give a column such as sex or age with --subgroup.",
)


def check(study: Study) -> Finding:
    # A balanced score can be level while the cases of one subgroup are missed more often.
    metrics = dict.fromkeys([study.metric, *[SENSITIVITY] * (study.target.positive is not None)])
    return min((_compared(replace(study, metric=metric)) for metric in metrics), key=lambda finding: finding.rank)


def _compared(study: Study) -> Finding:
    if study.metric.scale == "explained":
        # R² falls wherever the outcome varies less, though the predictions are just as close.
        study = replace(study, metric=MAE)
    tested = study.predictions.pooled[0].rows
    predictions = Predictions(study.predictions.repeats[: max(1, MOST_PREDICTIONS // len(tested))])
    columns = [Levels.of(_banded(column), study.design.units) for _, column in study.dataset.subgroups.items()]
    subgroups = [found for levels in columns for found in _subgroups(study, predictions, levels)]
    if not any(subgroup.rest for subgroup in subgroups):
        units = counted(FEWEST_UNITS_NAMED, study.design.unit)
        return skipped(f"No two subgroups can be compared: each needs {units}, and {FEWEST_OF_A_CLASS} of any class.")

    sign, label = study.metric.sign, study.metric.label
    limit = MATTERS * (study.target.scale**study.metric.power if study.metric.scale == "error" else 1)
    subgroups.sort(key=lambda subgroup: sign * subgroup.score.value)
    behind = [subgroup for subgroup in subgroups if _is_behind(subgroup, sign, limit, len(subgroups))]
    worst, best = (behind or subgroups)[0], subgroups[-1]
    is_open = not behind and _may_be_far_behind(worst, sign, limit, len(subgroups))
    if (behind or is_open) and worst.rest:
        summary = (
            f"{capitalised(label)} is {worst.score.with_interval()} where {quoted(worst.column)} is "
            f"{quoted(worst.level)}, against {number(worst.rest.value, worst.score.digits)} in the other rows."
        )
        if is_open:
            summary += " There are too few rows to be sure: does the model serve that subgroup as well?"
        if behind[1:]:
            summary += f" Also behind: {listed((quoted(subgroup.label) for subgroup in behind[1:]), at_most=2)}."
    elif worst is best:
        summary = (
            f"Only {quoted(worst.label)} can be scored. Its {label}, {worst.score.with_interval()}, is not clearly "
            "behind the rest."
        )
    else:
        summary = (
            f"No subgroup is clearly behind the rest. {capitalised(label)} runs from {best.score.with_interval()} for "
            f"{quoted(best.label)} to {worst.score.with_interval()} for {quoted(worst.label)}."
        )
    unscored = sum(len(levels.names) for levels in columns) - len(subgroups)
    return Finding(
        status="warn" if behind else "open" if is_open else "pass",
        summary=summary,
        detail=f"Not scored, for want of rows or of a class: {counted(unscored, 'level')}." if unscored else "",
        advice="Report the score by subgroup, and limit the claim to those where it holds." if behind else "",
        columns=list(dict.fromkeys(subgroup.column for subgroup in behind or [worst] * is_open)),
        measures={subgroup.label: subgroup.score for subgroup in subgroups},
        figures=[_figure(study, subgroups, behind)],
    )


def _banded(column: pd.Series) -> pd.Series:
    """A measurement such as age, or a date, as thirds."""
    if column.dtype.kind not in "iufM" or column.nunique() <= FEW_NUMBERS:
        return column
    if column.dtype.kind == "M":
        return pd.cut(column.rank(pct=True), BANDS, labels=["earliest", "middle", "latest"]).astype(object)
    values = column.astype(float)
    # Rounded, so that a cut is a figure for the whole table and not one row's value.
    digits = 1 - int(np.floor(np.log10(values.std())))
    cuts = np.unique(values.quantile(np.arange(1, BANDS) / BANDS).round(digits))
    texts = [number(cut, 0 if cut.is_integer() else digits) for cut in cuts]
    names = [f"up to {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"over {texts[-1]}"]
    return pd.cut(values, [-np.inf, *cuts, np.inf], labels=names).astype(object)


def _subgroups(study: Study, predictions: Predictions, levels: Levels) -> Iterator[Subgroup]:
    tested = predictions.rows
    for code in levels.largest(MOST_LEVELS):
        is_in = levels.codes[tested] == code
        if score := _score(study, predictions, tested[is_in]):
            rest = _score(study, predictions, tested[~is_in])
            yield Subgroup(levels.column, levels.names[code], int(levels.units[code]), score, rest)


def _score(study: Study, predictions: Predictions, rows: Integers) -> Measure | None:
    if len(rows) < FEWEST_UNITS_NAMED:
        return None
    design = study.design.among(rows)
    if design.unit_count < FEWEST_UNITS_NAMED or design.units_per_class.min() < FEWEST_OF_A_CLASS:
        return None
    # A subgroup that lies within one block of an ordered design has no interval there, so its units stand in.
    is_one_block = not np.ptp(design.jackknife_blocks(rows)[rows])
    # Its share of a fold often lacks a class, so rankings are taken over each repeat as a whole.
    among = Predictions([[part.among(rows)] for part in predictions.pooled])
    return study.on(design.unordered() if is_one_block else design).score(among)


def _is_behind(subgroup: Subgroup, sign: int, limit: float, tried: int) -> bool:
    own, rest = subgroup.score, subgroup.rest
    if rest is None:
        return False
    margin = intervals.margin_between(own, rest) * intervals.widening_for(tried)
    return sign * (rest.value - own.value) >= max(limit, margin)


def _may_be_far_behind(subgroup: Subgroup, sign: int, limit: float, tried: int) -> bool:
    own, rest = subgroup.score, subgroup.rest
    if rest is None:
        return False
    # The worst of many like subgroups is behind by about this many standard errors, and a margin is two of them.
    from_picking = np.sqrt(2 * np.log(max(1, tried / 2))) * intervals.margin_between(own, rest) / 2
    return bool(sign * (rest.value - own.value) - from_picking >= 2 * limit)


def _figure(study: Study, subgroups: list[Subgroup], behind: list[Subgroup]) -> Figure:
    """`subgroups` come worst first."""
    shown = list({subgroup.label: subgroup for subgroup in behind + subgroups}.values())[:SHOWN]
    dots = [
        Dot(f"{one.label} ({counted(one.units, study.design.unit)})", one.score, "alert" if one in behind else "main")
        for one in sorted(shown, key=lambda subgroup: subgroup.column)
    ]
    which = f"the weakest {SHOWN} of {len(subgroups)} subgroups" if len(subgroups) > SHOWN else "each subgroup"
    caption = f"The out-of-fold score in {which}, with 95% intervals. The line marks the score over all rows."
    overall = study.metric.value(study.predictions)
    return Figure("subgroups", caption, [Dots(capitalised(study.metric.label), dots, overall)])


AUDIT = Audit(
    id="subgroups",
    title="Subgroups",
    section="Evaluation",
    question="Does the score hold in every subgroup?",
    method="Scores the estimate’s own out-of-fold predictions in each level of the --subgroup columns, and compares "
    "each level with all other rows. A measurement such as age is cut into thirds. R² gives way to the mean absolute "
    "error, since R² falls wherever the outcome varies less.",
    rule=f"Warns when a level is behind the rest by {MATTERS} or more (for an error, in standard deviations of the "
    "target), with an interval that excludes zero after allowing for the number of levels. It is open when a level "
    "is behind by twice that, but not clearly. With two classes, sensitivity is compared too.",
    limits="A pass does not show that the model is fair in every respect. Accuracy, precision, "
    "F1 and the losses also move with a subgroup’s mix of classes. Subgroups are taken one column at a time.",
    check=check,
    takes_predictions=True,
    needs=(SUBGROUPS,),
)
