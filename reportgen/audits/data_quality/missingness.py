"""Cells and outcomes that are openly missing, and whether that tells the outcome."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.audits.data_quality.defect import Defect
from reportgen.dataset.dataset import Dataset
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Measure, capitalised, counted, listed, percent, quoted

MISSINGNESS_MATTERS = 0.05  # Judgement: the lead over guessing from which the pattern of missing cells warns.
MISSINGNESS_ROWS = 5_000  # Budget.
MISSINGNESS_COLUMNS = 200  # Budget.
MOST_UNLABELLED = 0.1  # Judgement: a larger share of rows without an outcome warns.


def missing_cells(study: Study, is_missing: Labels) -> Defect | None:
    counts = is_missing.sum(axis=0)
    if not counts.any():
        return None
    dataset, target = study.dataset, study.target
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    columns, cells = dataset.features.columns[worst].tolist(), int(counts.sum())
    by_class = ""
    if 0 < len(target.classes) <= 4:
        shares = np.bincount(target.values, is_missing.any(axis=1)) / np.bincount(target.values)
        each = (
            f"{percent(share)} of the rows of {quoted(label)}"
            for label, share in zip(target.classes, shares, strict=True)
        )
        by_class = f"At least one cell is missing in {listed(each)}. "

    # Judged in the default metric: under sensitivity, say, nothing beats a guess.
    small = replace(study.for_comparisons(MISSINGNESS_ROWS), metric=target.metrics[0])
    indicators = is_missing[:, worst[:MISSINGNESS_COLUMNS]].astype(float)
    (alone,) = small.predict(Trial(small.default_model, small.design.splits, indicators))
    score, guess = small.score(alone), Measure(small.guess)
    scores = f"{small.metric.label} {score.with_interval()}, against {guess.text()} for guessing"
    extent = f"{percent(cells / is_missing.size)} of cells, most in {quoted(columns[0])}"
    defect = Defect(
        "missing cells",
        f"{capitalised(counted(cells, 'cell'))} {'is' if cells == 1 else 'are'} missing ({extent}).",
        columns,
        cells,
        detail=f"{by_class}The pattern of missing cells alone gives {scores}.{small.reduction(study)}",
        measures={"missingness_alone": score},
    )
    if not (small.clearly_beats(score, guess.value) and small.gap(alone, small.dummy[1], MISSINGNESS_MATTERS).counts):
        return defect
    telling = [columns[place] for place in _most_telling(indicators, dataset)]
    return replace(
        defect,
        kind="missing cells that predict the outcome",
        sentence=f"The pattern of missing cells, chiefly in {listed(map(quoted, telling[:3]))}, predicts the outcome: "
        f"{scores}.",
        columns=telling,
        cells=int(counts[dataset.features.columns.get_indexer(pd.Index(telling))].sum()),
        warns=True,
        cause="missingness",
        advice="Say why values are missing, and whether they would be missing in the same way when the model is used.",
        detail=f"{defect.sentence} {by_class}{small.reduction(study)}",
    )


def _most_telling(indicators: Floats, dataset: Dataset) -> Labels:
    """The columns whose gaps follow the outcome at least half as closely as any does, closest first."""
    outcomes = dataset.target.columns
    products = np.abs(indicators.T @ ((outcomes - outcomes.mean(axis=0)) / outcomes.std(axis=0))).max(axis=1)
    closeness = products / np.maximum(indicators.std(axis=0), 1e-12)
    return np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness >= closeness.max() / 2)]


def missing_outcomes(dataset: Dataset) -> Defect | None:
    if not dataset.unlabelled:
        return None
    share = dataset.unlabelled / (dataset.unlabelled + len(dataset.features))
    return Defect(
        "rows with no outcome",
        f"The outcome is missing in {counted(dataset.unlabelled, 'row')} ({percent(share)}), which the audit leaves "
        "out.",
        [dataset.target.name],
        dataset.unlabelled,
        warns=share > MOST_UNLABELLED,
        cause="unlabelled",
        advice="Report the rows without an outcome, and how they differ from the rest.",
    )
