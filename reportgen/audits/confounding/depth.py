"""Sequencing depth: in a table of counts, the row total as a batch effect of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from reportgen.arrays import Floats, Integers
from reportgen.audits.confounding.verdict import could_be_large
from reportgen.dependence.distances import some_of
from reportgen.designs.permutation import p_value_between
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Corrected, Finding, Measure, number, p_text
from reportgen.scoring import association

FEWEST_COLUMNS = 20  # Judgement: fewer whole-numbered columns are ages, pressures and scores.
LARGEST_CODE = 10  # Judgement: genotypes and ratings stay within this, and counts do not.
SCANNED_ROWS = 500  # Budget.
REFIT_ROWS = 5_000  # Budget.
RISING = 0.75  # Simulation: the share of counts that rise with the total of the others.
BANDS = 4  # Judgement: of depth, among which the outcome is compared.
LINKED = 0.05  # Literature: the conventional level. It only decides whether the model is refitted.
SHALLOW = 0.05  # Judgement: counts are rarefied to the depth that all but this share of rows reach.
AT_EQUAL_DEPTH = "with every row rarefied to the same total count"


def count_columns(study: Study) -> Integers:
    """The places of the counts among the numeric features; none if this is not a table of counts."""
    dataset, rows = study.dataset, study.design.rows
    values = dataset.numeric[rows[some_of(len(rows), SCANNED_ROWS)]]
    places = np.intersect1d(
        np.flatnonzero(((values >= 0) & (np.floor(values) == values)).all(axis=0)), dataset.given_numbers
    )
    counts = values[:, places]
    if len(places) < max(FEWEST_COLUMNS, dataset.features.shape[1] / 2):
        return places[:0]
    large = counts[:, counts.max(axis=0) > LARGEST_CODE]
    if large.shape[1] < FEWEST_COLUMNS / 2:
        return places[:0]
    others = counts.sum(axis=1, keepdims=True) - large
    rises = np.einsum("ij,ij->j", *(association.centred(np.log1p(part)) for part in (large, others))) > 0
    return places if rises.mean() >= RISING else places[:0]


def depth_finding(whole: Study, places: Integers) -> Finding:
    study = whole.for_comparisons(REFIT_ROWS)
    rows = study.design.rows
    counts = np.nan_to_num(study.dataset.numeric[np.ix_(rows, places)]).clip(min=0)
    totals, outcome = counts.sum(axis=1), study.target.for_scans(rows)
    bands = ((rankdata(totals) - 1) * BANDS // len(rows)).astype(np.intp)
    p_value = p_value_between(study.design, bands, outcome, outcome[:, :0])
    measures = {"p_value": Measure(p_value)}
    if p_value > LINKED:
        summary = "The features look like counts, and their row total (depth) has no clear association with the outcome"
        return Finding(status="pass", summary=f"{summary} ({p_text(p_value)}).", measures=measures)

    positions = np.searchsorted(rows, np.arange(len(study.design.units)))
    rarefied, alone = study.predict(
        Trial(study.model, study.design.splits, _rarefied(study, places, counts), places=positions),
        Trial(study.default_model, study.design.splits[:1], np.log1p(totals)[:, None], places=positions),
    )
    gap = study.gap(study.predictions, rarefied)
    measures |= {"alone": study.score(alone), "equal_depth": study.score(rarefied), "gap": gap.plain()}
    by_total, after, before = (
        number(score.value, whole.estimate.digits)
        for score in (measures["alone"], measures["equal_depth"], study.estimate)
    )
    scores = f"{study.metric.label} is {before} as given, and {after} {AT_EQUAL_DEPTH}"
    detail = (
        f"The row total of the counts is associated with the outcome ({p_text(p_value)}), and alone scores {by_total}. "
    )
    detail += f"The score as given is better than the rarefied one by {gap.with_interval()}.{study.reduction(whole)}"
    has_none_to_lose = not study.has_skill and study.metric.sign * (study.estimate.value - study.guess) < 2 * gap.limit
    if has_none_to_lose or (not gap.counts and (gap.value < gap.limit or not could_be_large(gap))):
        summary = f"The score does not depend on sequencing depth: {scores}."
        return Finding(status="pass", summary=summary, detail=detail, measures=measures)
    return Finding(
        status="open",
        summary=f"The score {'depends' if gap.counts else 'may depend'} on the total count in each row: {scores}. Does "
        "that total reflect sequencing depth or biology?",
        detail=detail,
        advice="If the total is sequencing depth, rarefy or normalise each sample’s counts, and report that score.",
        measures=measures,
        corrected=Corrected.of(measures["equal_depth"], AT_EQUAL_DEPTH),
    )


def _rarefied(study: Study, places: Integers, counts: Floats) -> object:
    """The model's table with reads dropped at random. Proportions would still show the depth in their zeros."""
    dataset, totals = study.dataset, np.maximum(counts.sum(axis=1, keepdims=True), 1)
    kept = np.minimum(np.quantile(totals, SHALLOW) / totals, 1)
    order, thinned = study.design.order, np.empty(counts.shape, dtype=np.int64)
    thinned[order] = study.design.random("rarefying").binomial(counts[order].astype(np.int64), kept[order])
    features, names = dataset.features.iloc[study.design.rows].reset_index(drop=True), dataset.origins[places]
    features = pd.concat([features.drop(columns=names), pd.DataFrame(thinned, columns=names)], axis=1)[features.columns]
    return study.model.features_of(replace(dataset, features=features))
