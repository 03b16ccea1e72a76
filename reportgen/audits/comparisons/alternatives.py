"""Several alternatives to one model, each compared with it on the same folds."""

from dataclasses import dataclass

from msgspec import structs

from reportgen.engine.study import Study
from reportgen.results import Gap, Measure, Table, capitalised, number
from reportgen.scoring import Predictions, intervals

ONE_ROUND_FROM = 50_000  # Budget: cells of the table from which alternatives get one round of folds.


@dataclass(frozen=True)
class Alternative:
    name: str
    score: Measure
    lead: Gap  # How much better it is than the model, with an interval widened for the number of alternatives.
    is_better: bool
    is_worse: bool


def affordable(whole: Study) -> Study:
    study = whole.for_comparisons(whole.effort.permutation_rows)
    is_large = len(study.design.rows) * whole.dataset.matrix.shape[1] >= ONE_ROUND_FROM
    return study.one_round if is_large else study


def compare(study: Study, names: list[str], own: Predictions, *tried: Predictions) -> tuple[Measure, list[Alternative]]:
    """The model's score, and the alternatives from the best to the worst."""
    widening = intervals.widening_for(len(names))
    usual, alternatives = study.score(own), []
    for name, predictions in zip(names, tried, strict=True):
        gap, score = study.gap(predictions, own), study.score(predictions)
        low, high = (gap.value + widening * (end - gap.value) for end in gap.bounds)
        # A few wild predictions make the paired interval useless, while the two scores' own still lie apart.
        are_apart = score.bounds[0] > usual.bounds[1] or usual.bounds[0] > score.bounds[1]
        is_clear = abs(gap.value) >= gap.limit and (low > 0 or high < 0 or are_apart)
        lead = structs.replace(gap, low=low, high=high)
        alternatives.append(Alternative(name, score, lead, is_clear and gap.value > 0, is_clear and gap.value < 0))
    return usual, sorted(alternatives, key=lambda alternative: -alternative.lead.value)


def table(study: Study, whole: Study, heading: str, first: tuple[str, Measure], others: list[Alternative]) -> Table:
    name, score = first
    finer = any(other.lead.hangs_on_rounding for other in others)
    # Scores and their differences share their digits, so that a row can be checked by subtraction.
    digits = max([score.digits, *(other.lead.decimals + finer for other in others)])
    rows = [[capitalised(name), number(score.value, digits), "", ""]]
    for other in others:
        difference = structs.replace(other.lead, decimals=digits).in_brief()
        verdict = "better" if other.is_better else "worse" if other.is_worse else "no"
        rows.append([capitalised(other.name), number(other.score.value, digits), difference, verdict])
    caption = (
        f"{capitalised(study.metric.label)} on the same {'folds' if study.model.can_refit else 'rows'}. A positive "
        "difference favours the alternative. Its confidence interval is paired and corrected for multiple "
        f"comparisons.{study.reduction(whole)}"
    )
    return Table(caption, [heading, "Score", "Difference (95% CI)", "Clear difference"], rows)
