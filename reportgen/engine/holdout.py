"""Held-out cohorts: the model is fitted on all training rows, and predicts each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.dataset.dataset import Dataset, stacked
from reportgen.designs.by_site import BySite
from reportgen.designs.design import Design, Fold
from reportgen.designs.overlap import Overlap, find_overlap
from reportgen.designs.planning import grouped_design
from reportgen.designs.splitter import MOST_BLOCKS
from reportgen.engine.engine import Trial
from reportgen.engine.scored import Scored
from reportgen.engine.study import Study
from reportgen.errors import InputError, WorkerError, one_line
from reportgen.io.cells import as_text
from reportgen.results import UNREAD
from reportgen.scoring import Predictions

FEWEST_SITES = 3  # Judgement: an interval over two has one degree of freedom, and says next to nothing.


@dataclass(frozen=True, eq=False, kw_only=True)
class Holdout(Scored):
    """Its predictions are one fold, whose rows index the cohort's own table."""

    dataset: Dataset
    new_sites: int  # How many of its sites are not in the training rows.


def holdouts_of(study: Study) -> list[Holdout]:
    return [holdout_of(study, cohort) for cohort in study.dataset.cohorts]


def holdout_of(study: Study, held: Dataset) -> Holdout:
    return study.engine.once((Holdout, study.model.literal, held.name), lambda: _holdout(study, held))


def _holdout(study: Study, held: Dataset) -> Holdout:
    both, count = stacked(study.dataset, held), len(study.dataset.features)
    fold = Fold(np.arange(count), np.arange(count, len(both.features)), study.design)
    trial = Trial(study.model.literal, [[fold]], study.model.features_of(both), both.target.values)
    try:
        (part,) = study.predict(trial)[0].folds
    except study.model.rejections as error:
        if isinstance(error, WorkerError | MemoryError):
            raise
        raise InputError(
            f"The model cannot predict '{held.name}'. {type(error).__name__}: {one_line(error)}"
        ) from error
    if not part.is_finite:
        raise InputError(f"The model’s predictions of '{held.name}' hold missing or infinite values.")
    design = study.design.splitter.applied_to(grouped_design(held, study.settings), held).held_out()
    new_sites, by_site = _sites_in(held, study.dataset, design)
    predictions = Predictions([[replace(part, rows=part.rows - count)]])
    return Holdout(held.target, predictions, design, by_site, dataset=held, new_sites=new_sites)


def _sites_in(held: Dataset, training: Dataset, design: Design) -> tuple[int, Design | None]:
    """How many are new and, if enough are, the design that counts them. Known sites are no sample of others."""
    if held.sites is None:
        return 0, None
    sites, name = as_text(held.sites), held.sites.name
    known = as_text(training.batches[name]) if name in training.batches else sites[:0]
    new = sites[~sites.isin(known)].nunique()
    codes = pd.factorize(sites, use_na_sentinel=False)[0] % MOST_BLOCKS
    return new, replace(design, splitter=BySite(codes)) if new >= FEWEST_SITES else None


def comparable(training: Dataset, held: Dataset) -> tuple[Dataset, Dataset]:
    """With only the features that both files hold."""
    return training.without(held.lacking, UNREAD), held.without(held.lacking, UNREAD)


def overlap_of(study: Study, held: Dataset) -> Overlap:
    return study.engine.once(
        (Overlap, held.name), lambda: find_overlap(*comparable(study.dataset, held), study.design, study.settings)
    )
