"""Each site is predicted by a model that was fitted on the others."""

import numpy as np

from reportgen.arrays import Integers
from reportgen.dataset.levels import FEWEST_UNITS_NAMED, Levels
from reportgen.designs.design import Fold
from reportgen.engine.engine import Trial
from reportgen.engine.scored import Scored
from reportgen.engine.study import Study
from reportgen.results import Sites
from reportgen.scoring import meta_analysis

MOST_SITES = 100  # Budget: the largest are scored.
MOST_FITS = 26  # Budget: more sites are left out a few at a time.
FEWEST_TO_TRAIN = 2  # Judgement: of each class.
SUMMARISED = ("roc_auc", "calibration_slope", "calibration_intercept", "observed_over_expected")


def site_levels(study: Study) -> Levels | None:
    """The first batch column with two sites that are large enough to be scored."""
    columns = (Levels.of(column, study.design.units) for _, column in study.dataset.batches.items())
    return next((levels for levels in columns if len(_scorable(levels)) > 1), None)


def site_key(study: Study) -> dict[str, str]:
    """Each site's name by its letter. No report holds it."""
    levels = site_levels(study)
    return {levels.letters[code]: levels.names[code] for code in _scorable(levels)} if levels else {}


def _scorable(levels: Levels) -> list[int]:
    named = [code for code in levels.largest(MOST_SITES) if code != levels.missing]
    return [code for code in named if levels.units[code] >= FEWEST_UNITS_NAMED]


def sites_of(study: Study) -> Sites | None:
    return study.engine.once((Sites, study.model, study.metric), lambda: _sites(study))


def _sites(study: Study) -> Sites | None:
    if (levels := site_levels(study)) is None:
        return None
    scored = _left_out(study, levels) if study.model.can_refit else _as_they_stand(study, levels)
    cohorts = [scored[code].summary(f"Site {levels.letters[code]}") for code in _scorable(levels) if code in scored]
    if len(cohorts) < 2:
        return None
    scales, summaries = {metric.name: metric.scale for metric in study.target.reported}, {}
    for name in dict.fromkeys([study.metric.name, *SUMMARISED]):
        scores = [cohort.metrics[name] for cohort in cohorts if name in cohort.metrics]
        if summary := meta_analysis.pooled(scores, scales.get(name, "")):
            summaries[name] = summary
    headline = summaries.get(study.metric.name)
    pooled, new_site = (headline.mean, headline.new_site) if headline else (None, None)
    return Sites(levels.column, cohorts, pooled, new_site, summaries, study.model.can_refit, len(levels.names))


def _as_they_stand(study: Study, levels: Levels) -> dict[int, Scored]:
    return _by_site(Scored(study.target, study.predictions, study.design), levels, _scorable(levels))


def _left_out(study: Study, levels: Levels) -> dict[int, Scored]:
    """Without the sites that leave too little to train on, or training rows that the model rejects."""
    design, codes, scored = study.design, _scorable(levels), dict[int, Scored]()
    sets = [codes[start::MOST_FITS] for start in range(min(MOST_FITS, len(codes)))]
    folds = [(some, design.holding_out(np.isin(levels.codes[design.rows], some))) for some in sets]
    folds = [(some, fold) for some, fold in folds if _can_train(fold)]
    tried = study.engine.attempt([Trial(study.model, [[fold]]) for _, fold in folds])
    for (some, _), predictions in zip(folds, tried, strict=True):
        if predictions and predictions.folds[0].is_finite:
            scored |= _by_site(Scored(study.target, predictions, design.held_out()), levels, some)
    return scored


def _by_site(whole: Scored, levels: Levels, codes: list[int]) -> dict[int, Scored]:
    tested = whole.predictions.rows
    rows: dict[int, Integers] = {code: tested[levels.codes[tested] == code] for code in codes}
    return {code: whole.among(own) for code, own in rows.items() if len(own) >= FEWEST_UNITS_NAMED}


def _can_train(fold: Fold) -> bool:
    classes = fold.design.classes
    return bool(np.bincount(classes[fold.train], minlength=classes.max() + 1).min() >= FEWEST_TO_TRAIN)
