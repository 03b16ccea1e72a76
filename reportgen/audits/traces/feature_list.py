"""A list of features, written into the authors' model, that seems to have been picked on these same rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom
from sklearn.utils.extmath import randomized_svd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.traces.read_columns import as_floats, is_fixed, read_columns, with_values
from reportgen.dataset.targets.target import Target
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.steps import Imputer, Step
from reportgen.results import UNREAD, Finding, Measure, counted, number
from reportgen.results.finding import Corrected
from reportgen.scoring import association

FEWEST_COLUMNS = 20  # Judgement: picking among fewer adds little to a score.
FIT_ROWS = 2_000  # Budget.
COMPONENTS = 3  # Judgement: the principal components that stand for what many columns share.
REACH = 5  # Simulation: half of a list that a lasso or a forest picked ranks within so many times its length.
CHANCE = 0.01  # Judgement: that a list drawn at random would rank so high.
COINCIDES = 0.75  # Simulation: the share of a list in the table's own top that a weak prior list does not reach.
FEWEST_TO_WARN = 5  # Simulation: a shorter prior list can be the top by luck.


@dataclass
class Reselection:
    """Puts the columns that go best with the training rows' outcome in the places of the listed ones.

    The other columns are held constant, since the list may have members that the fitted model did not show.
    """

    listed: pd.Index
    pool: pd.Index
    features: pd.Index  # The columns that the model is given.
    target: Target

    def fit_transform(self, table: pd.DataFrame, labels: Labels) -> pd.DataFrame:
        values = as_floats(table[self.pool])
        best = _strongest_first(values, self.target.as_columns(np.asarray(labels)))[: len(self.listed)]
        # The model may have no way with missing cells, if its own columns had none.
        self.chosen, self.imputer = self.pool[best], Imputer()
        self.imputer.fit_transform(values[:, best])
        self.others = self.pool.intersection(self.features).difference(self.listed, sort=False)
        self.constants = np.nan_to_num(np.fmax.reduce(values)[self.pool.get_indexer(self.others)])
        return self.transform(table)

    def transform(self, table: pd.DataFrame) -> pd.DataFrame:
        chosen = self.imputer.transform(as_floats(table[self.chosen]))
        values = np.hstack([chosen, np.tile(self.constants, (len(table), 1))])
        return with_values(table[self.features], self.listed.append(self.others), values)


def check(whole: Study) -> Finding | None:
    if whole.model.kind != "own":
        return None
    dataset, study = whole.dataset, whole.for_comparisons(FIT_ROWS)
    given = pd.Index(dataset.origins[dataset.given_numbers])
    unread = [name for name, reason in dataset.excluded.items() if reason == UNREAD and name in dataset.table]
    spare = dataset.table[unread].select_dtypes("number").set_axis(dataset.features.index)
    pool = given.append(spare.columns)
    if len(pool) < FEWEST_COLUMNS or given.empty:
        return None
    table, rows = pd.concat([dataset.features, spare], axis=1), whole.for_comparisons().design.rows
    values, outcome = as_floats(table.iloc[rows][pool]), dataset.target.columns[rows]
    ranked = pool[_strongest_first(values, outcome)]
    listed = _fixed_list(study, ranked[ranked.isin(given)])
    if 2 * len(listed) > len(pool):
        return None
    if _ranks_high(listed, ranked):
        return _priced(whole, table, listed, ranked, "")
    # A lasso picks by what a column adds to those that it moves with, and such columns can rank low alone.
    ranked = pool[_strongest_first(_without_components(values), outcome)]
    aside = ", after removing the variation that many columns share"
    return _priced(whole, table, listed, ranked, aside) if _ranks_high(listed, ranked) else None


def _fixed_list(study: Study, offered: pd.Index) -> pd.Index:
    """The columns that the model keeps to whatever the data: all that it is offered, unless it is shown to be fewer."""
    read = read_columns(study, offered)
    if read is None:
        return offered
    # A tree or a lasso may pass over some of its list, and those would be among the stronger half.
    weakest = offered[len(offered) // 2 :].difference(read, sort=False)
    return read if 0 < len(read) <= len(weakest) and is_fixed(study, read, weakest) else offered


def _without_components(values: Floats) -> Floats:
    values = association.centred(values)
    values /= np.maximum(np.linalg.norm(values, axis=0), 1e-300)
    axes = randomized_svd(values, min(COMPONENTS, len(values) // 4), random_state=0)[0]
    return np.asarray(values - axes @ (axes.T @ values))


def _strongest_first(values: Floats, outcome: Floats) -> Integers:
    """The order of the F test."""
    return np.argsort(-association.explained_linearly(*map(association.centred, (values, outcome))), kind="stable")


def _ranks_high(listed: pd.Index, ranked: pd.Index) -> bool:
    count = len(listed)
    top = min(REACH * count, len(ranked) // 2)
    hits = int(ranked[:top].isin(listed).sum())
    return bool(0 < count <= min(top, 2 * hits) and hypergeom.sf(hits - 1, len(ranked), count, top) <= CHANCE)


def _priced(whole: Study, table: pd.DataFrame, listed: pd.Index, ranked: pd.Index, aside: str) -> Finding:
    study, count = whole.for_comparisons(), len(listed)
    ranks = np.flatnonzero(ranked.isin(listed)) + 1
    hits = int(np.sum(ranks <= count))
    seen = (
        f"The model takes {count:,} of the {len(ranked):,} numeric columns from a fixed list, and {hits:,} of them "
        f"{'is' if hits == 1 else 'are'} among the {count:,} most strongly associated with the outcome in this "
        f"table{aside}"
    )
    question = "Was the list chosen without using these rows?"
    measures = {"listed_in_top": Measure(hits / count), "listed_median_rank": Measure(float(np.median(ranks)))}
    step = Step("selection", Reselection(listed, ranked.sort_values(), whole.dataset.features.columns, whole.target))
    model = study.model.with_steps(step, *study.model.steps)
    (inside,) = study.engine.attempt([Trial(model, study.design.splits, table)])
    if inside is None:
        return Finding(status="open", summary=f"{seen}. {question}", measures=measures)
    score, gap = study.score(inside), study.gap(study.predictions, inside)
    before, after = (number(own.value, whole.estimate.digits) for own in (study.estimate, score))
    reason = f"with {counted(count, 'feature')} selected inside each training fold"
    summary = f"{seen}. The {study.metric.label} is {before} with the list, and {after} {reason}."
    measures["selected_inside"] = score
    if gap.value < gap.limit:
        summary += " So there is no sign that the list inflates the score."
        return Finding(status="pass", summary=summary, measures=measures)
    is_the_top = count >= FEWEST_TO_WARN and hits >= COINCIDES * count
    # Markers that are real keep most of their skill when they have to be found again.
    loses_most = gap.counts and gap.value > abs(study.estimate.value - study.guess) / 2
    return Finding(
        status="warn" if is_the_top and loses_most else "open",
        summary=f"{summary} {question}",
        detail=f"The median rank of the listed columns is {np.median(ranks):,.0f}. A list that was picked on these "
        "rows makes even noise score well, and then the score with selection inside the folds is the one to report. "
        "Strong markers that were known beforehand also rank high, and then the score with the list "
        f"stands.{study.reduction(whole)}",
        advice="Say where the list came from. If it came from these rows, put the selection into the pipeline.",
        measures=measures,
        corrected=Corrected.of(score, reason),
    )
