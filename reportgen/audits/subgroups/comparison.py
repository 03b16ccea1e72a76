"""One subgroup against the rest of its rows, in one metric."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.audits.subgroups.members import Subgroup
from reportgen.engine.scored import Scored
from reportgen.engine.study import Study
from reportgen.results import Measure
from reportgen.scoring import MAE, SENSITIVITY, SPECIFICITY, Metric, calibration, intervals

MATTERS = 0.05  # Judgement: how far a subgroup must be behind the rest.
SHIFT_MATTERS = 0.2  # Judgement: the same for the calibration intercept, in log odds or in SDs of a quantity.
INTERCEPT = "calibration_intercept"


@dataclass(frozen=True, eq=False)
class Contrast:
    subgroup: Subgroup
    metric: str
    score: Measure
    rest: Measure | None
    shortfall: float  # How much worse it is than the rest.
    limit: float
    weakness: float  # Orders the subgroups by their own scores.

    @property
    def _margin(self) -> float:
        return intervals.margin_between(self.score, self.rest) if self.rest else np.inf

    def is_behind(self, tried: int) -> bool:
        return self.shortfall >= max(self.limit, self._margin * intervals.widening_for(tried))

    def may_be_far_behind(self, levels: int) -> bool:
        if self.rest is None or self.metric == INTERCEPT:
            return False
        # The worst of many like subgroups is behind by about this many standard errors, and a margin is two of them.
        from_picking = np.sqrt(2 * np.log(max(1, levels / 2))) * self._margin / 2
        return bool(self.shortfall - from_picking >= 2 * self.limit)


def compared_metrics(study: Study) -> list[Metric]:
    """A balanced score can be level while the cases of one subgroup are missed more often."""
    # R² falls wherever the outcome varies less, though the predictions are just as close.
    first = MAE if study.metric.scale == "explained" else study.metric
    # Ready-made scores are not judged at a cut-off that their authors never chose.
    stored = study.dataset.predictions
    is_cut = stored is None or stored.has_decisions or study.target.threshold is not None
    return list(dict.fromkeys([first, *[SENSITIVITY, SPECIFICITY] * (study.target.positive is not None and is_cut)]))


def comparisons(study: Study, subgroup: Subgroup) -> Iterator[Contrast]:
    for metric in compared_metrics(study):
        if score := subgroup.own.score(metric):
            rest = subgroup.rest.score(metric) if subgroup.rest else None
            limit = MATTERS * (study.target.scale**metric.power if metric.scale == "error" else 1)
            shortfall = metric.sign * ((rest or score).value - score.value)
            yield Contrast(subgroup, metric.name, score, rest, shortfall, limit, -metric.sign * score.value)
    # A stand-in's calibration says nothing of the authors' model.
    if study.model.kind != "stand-in" and (own := _intercept(subgroup.own)) and (rest := _intercept(subgroup.rest)):
        shortfall = abs(own.value - rest.value) if abs(own.value) > abs(rest.value) else 0.0
        yield Contrast(subgroup, INTERCEPT, own, rest, shortfall, SHIFT_MATTERS * study.target.scale, abs(own.value))


def _intercept(scored: Scored | None) -> Measure | None:
    is_fitted = scored and calibration.has_line(scored.forecasts)
    return calibration.intercept(scored.forecasts, scored.design) if scored and is_fitted else None
