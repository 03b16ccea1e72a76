"""Are cells missing, openly or in disguise, and is anything else in the table not what it seems?"""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.audits.audit import Audit
from reportgen.data import oddities
from reportgen.data.dataset import Dataset
from reportgen.evaluation.engine import Trial
from reportgen.evaluation.metrics import metrics_for
from reportgen.evaluation.study import Study
from reportgen.results.exhibits import Table
from reportgen.results.finding import Finding
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, counted, listed, number, percent, quoted

MISSINGNESS_MATTERS = 0.05
MISSINGNESS_ROWS, MISSINGNESS_COLUMNS = 5_000, 200
GROSS = 25
"""An outlier warns from this many ranges away: it then sets its column's scale alone."""
WIDE, GROSS_IF_WIDE = 100, 200
MOST_UNLABELLED = 0.1
FEW_CODES, MOST_CODED_COLUMNS = range(3, 7), 20
"""More columns than this on a few whole numbers are the items of a scale, or genotypes."""


@dataclass(frozen=True)
class Issue:
    kind: str
    """What the table calls it."""
    sentence: str
    columns: list[str] = field(default_factory=list)
    cells: int | None = None
    warns: bool = False
    advice: str = ""
    detail: str = ""
    measures: dict[str, Measure] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Numbers:
    """The numeric features that the file itself holds."""

    values: Floats
    places: Labels
    """Each one's column in the dataset's matrix."""
    profile: pd.DataFrame

    def names(self, chosen: Labels | pd.Series) -> list[str]:
        return self.profile.index[np.asarray(chosen)].tolist()


def run(study: Study) -> Finding:
    dataset = study.dataset
    given = _given_features(dataset)
    numbers = _numbers(dataset, given)
    is_missing = dataset.features.isna().to_numpy()
    disguised, is_disguised = _disguised(study, numbers)
    found = [
        _labels_alike(dataset),
        disguised,
        _missing(study, is_missing),
        _unlabelled(dataset),
        _outliers(dataset, numbers, is_disguised),
        _levels_alike(dataset),
        _redundant(dataset, numbers),
        _coded(study, numbers),
    ]
    issues = sorted((issue for issue in found if issue), key=lambda issue: not issue.warns)
    warnings = [issue for issue in issues if issue.warns]
    leading = warnings[:1] or issues[:1]
    summary = " ".join(issue.sentence for issue in leading)
    if not warnings:
        sought = ["missing cells"] * (not is_missing.any()) + ["disguised missing values"]
        summary = f"No {' or '.join(sought)} were found. {summary}"
    elif len(warnings) > 1:
        summary += f" Also: {listed(issue.kind for issue in warnings[1:])}."
    details = [f"{issue.sentence * (issue not in leading)} {issue.detail}" for issue in warnings or issues[:1]]
    rows = [
        [
            capitalised(issue.kind) + f": {listed(map(quoted, issue.columns), 5)}" * bool(issue.columns),
            f"{len(issue.columns):,}" if issue.columns else "–",
            "–" if issue.cells is None else f"{issue.cells:,}",
        ]
        for issue in issues
    ]
    counts = {
        "missing_cells": is_missing.sum(),
        "disguised_cells": is_disguised.sum(),
        "unlabelled": dataset.unlabelled,
    }
    return Finding(
        status="warn" if warnings else "pass",
        summary=summary.strip(),
        detail=" ".join(" ".join(details).split()),
        advice=" ".join(issue.advice for issue in (warnings or issues)[:3] if issue.advice),
        columns=list(dict.fromkeys(name for issue in warnings for name in issue.columns)),
        measures={name: Measure(float(count)) for name, count in counts.items()}
        | {name: measure for issue in issues for name, measure in issue.measures.items()},
        tables=[Table("What the scan of the table found.", ["Finding", "Columns", "Cells"], rows)] * (len(rows) > 1),
    )


def _given_features(dataset: Dataset) -> set[str]:
    made = tuple(f"{name}: " for name in dataset.sequences.columns)
    return {name for name in dataset.features.columns.tolist() if not name.startswith(made)}


def _numbers(dataset: Dataset, given: set[str]) -> Numbers:
    names = dataset.origins[: dataset.numeric.shape[1]]
    places = np.flatnonzero([name in given for name in names])
    values = dataset.numeric if len(places) == len(names) else dataset.numeric[:, places]
    return Numbers(values, places, oddities.profile(values).set_axis(names[places].tolist()))


def _disguised(study: Study, numbers: Numbers) -> tuple[Issue | None, Labels]:
    """Also returns which of the numbers they are."""
    codes, has_zeros = numbers.profile["code"].to_numpy(), oddities.disguised_zeros(numbers.profile)
    is_disguised = (numbers.values == codes) | ((numbers.values == 0) & has_zeros)
    if not is_disguised.any():
        return None, is_disguised
    spelled = [number(code, 0).replace(",", "") for code in np.unique(codes[~np.isnan(codes)])]
    what = listed(["zeros"] * bool(has_zeros.any()) + spelled, 4)
    columns, cells = numbers.names(is_disguised.any(axis=0)), int(is_disguised.sum())

    # The user's own model may not take missing values.
    small, model = study.for_comparisons(), study.built_in_model
    blanked = study.dataset.matrix.copy()
    rows, places = np.nonzero(is_disguised)
    blanked[rows, numbers.places[places]] = np.nan
    before, after = map(small.score, small.predict(model, Trial(model, small.design.splits, blanked)))
    first = int(is_disguised.any(axis=0).argmax())
    example = f"{columns[0]}={0 if has_zeros[first] else int(codes[first])}"
    issue = Issue(
        "possible missing values in disguise",
        f"{capitalised(counted(cells, 'cell'))} may stand for missing values{' or a cap' * bool((codes > 0).any())}: "
        f"{what}, far from the other values of {listed(map(quoted, columns), 5)}.",
        columns,
        cells,
        warns=True,
        advice=f"If they mean “not measured”, declare them for each column (--missing '{example}') and say so in the "
        "paper.",
        detail=f"Read as missing, they give {model.name} {study.metric.label} {after.text()}, against {before.text()} "
        f"as they stand.{small.reduction(study)}",
        measures={"as_missing": after},
    )
    return issue, is_disguised


def _missing(study: Study, is_missing: Labels) -> Issue | None:
    counts = is_missing.sum(axis=0)
    if not counts.any():
        return None
    dataset, target = study.dataset, study.dataset.target
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    columns, cells = dataset.features.columns[worst].tolist(), int(counts.sum())
    by_class = ""
    if 0 < len(target.classes) <= 4:
        shares = np.bincount(target.values, is_missing.any(axis=1)) / np.bincount(target.values)
        each = (f"{percent(share)} of {quoted(label)}" for label, share in zip(target.classes, shares, strict=True))
        by_class = f"Rows with a missing cell: {listed(each)}. "

    # Judged in the default metric: under sensitivity, say, nothing beats a guess.
    small = replace(study.for_comparisons(MISSINGNESS_ROWS), metric=metrics_for(target.task)[0])
    indicators = is_missing[:, worst[:MISSINGNESS_COLUMNS]].astype(float)
    (alone,) = small.predict(Trial(small.default_model, small.design.splits, indicators))
    score, guess = small.score(alone), Measure(small.guess)
    scores = f"{small.metric.label} {score.with_interval()}, against {guess.text()} for guessing"
    extent = f"{percent(cells / is_missing.size)} of cells, most in {quoted(columns[0])}"
    issue = Issue(
        "missing cells",
        f"{capitalised(counted(cells, 'cell'))} {'is' if cells == 1 else 'are'} missing ({extent}).",
        columns,
        cells,
        detail=f"{by_class}The pattern of missing cells gives {scores}.{small.reduction(study)}",
        measures={"missingness_alone": score},
    )
    if not (small.clearly_beats(score, guess.value) and small.gap(alone, small.dummy[1], MISSINGNESS_MATTERS).counts):
        return issue
    telling = [columns[place] for place in _most_telling(indicators, dataset)]
    return replace(
        issue,
        kind="missing cells that predict the outcome",
        sentence=f"The pattern of missing cells, chiefly in {listed(map(quoted, telling[:3]))}, predicts the outcome: "
        f"{scores}.",
        columns=telling,
        cells=int(counts[dataset.features.columns.get_indexer(pd.Index(telling))].sum()),
        warns=True,
        advice="Say why values are missing, and whether they would be missing in the same way when the model is used.",
        detail=f"{issue.sentence} {by_class}{small.reduction(study)}",
    )


def _most_telling(indicators: Floats, dataset: Dataset) -> Labels:
    """The columns whose gaps follow the outcome at least half as closely as any does, closest first."""
    target = dataset.target
    outcomes = target.values[:, None] == np.arange(len(target.classes)) if target.classes else target.values[:, None]
    products = np.abs(indicators.T @ ((outcomes - outcomes.mean(axis=0)) / outcomes.std(axis=0))).max(axis=1)
    closeness = products / np.maximum(indicators.std(axis=0), 1e-12)
    return np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness >= closeness.max() / 2)]


def _unlabelled(dataset: Dataset) -> Issue | None:
    if not dataset.unlabelled:
        return None
    share = dataset.unlabelled / (dataset.unlabelled + len(dataset.features))
    return Issue(
        "rows left out for want of an outcome",
        f"Left out for want of an outcome: {counted(dataset.unlabelled, 'row')} ({percent(share)}).",
        [dataset.target.name],
        dataset.unlabelled,
        warns=share > MOST_UNLABELLED,
        advice="Report the rows without an outcome, and how they differ from the rest.",
    )


def _outliers(dataset: Dataset, numbers: Numbers, is_disguised: Labels) -> Issue | None:
    # Among thousands of columns some have a long tail by chance.
    is_wide = len(numbers.profile) > WIDE
    chosen = np.flatnonzero(numbers.profile["reach"] > (GROSS_IF_WIDE if is_wide else oddities.OUTLYING))
    profile, values = numbers.profile.iloc[chosen], numbers.values[:, chosen]
    is_outlier = (values < profile["floor"].to_numpy()) | (values > profile["ceiling"].to_numpy())
    is_outlier &= ~is_disguised[:, chosen]
    if not is_outlier.any():
        return None
    reach = profile["reach"].iloc[np.flatnonzero(is_outlier.any(axis=0))].sort_values(ascending=False, kind="stable")
    rows, cells = dataset.positions[is_outlier.any(axis=1)], int(is_outlier.sum())
    return Issue(
        "gross outliers",
        f"{capitalised(counted(cells, 'value'))} in row{'s' * (len(rows) > 1)} {listed(map(str, rows), 5)} "
        f"{'lies' if cells == 1 else 'lie'} far outside the rest of {listed(map(quoted, reach.index), 3)}, by up to "
        f"{reach.iloc[0]:,.0f} times their range.",
        reach.index.tolist(),
        cells,
        warns=bool(reach.iloc[0] >= GROSS),
        advice="Check the outlying values against their source: one such value can set a column’s whole scale.",
    )


def _spelled_alike(labels: list[str]) -> list[str]:
    """The first labels that differ only in case, spacing or a full stop. Genotypes such as AA and Aa do differ."""
    spellings: dict[str, list[str]] = {}
    for label in labels:
        if not re.fullmatch(r"(?i)(.)\1", label):
            spellings.setdefault(re.sub(r"[\s_]|\.$", "", label.casefold()), []).append(label)
    return next((alike for alike in spellings.values() if len(alike) > 1), [])


def _labels_alike(dataset: Dataset) -> Issue | None:
    if not (alike := _spelled_alike(list(dataset.target.codes))):
        return None
    is_merged = len({dataset.target.codes[label] for label in alike}) == 1
    return Issue(
        "classes spelled in several ways",
        f"The labels {listed(map(quoted, alike))} differ only in case, spacing or a full stop, and are counted as "
        f"{'one class' if is_merged else 'different classes'}.",
        [dataset.target.name],
        warns=not is_merged,
        advice="Spell each class in one way.",
    )


def _levels_alike(dataset: Dataset) -> Issue | None:
    # Case matters in what pairs are made of, such as SMILES.
    levels = {name: found for name, found in dataset.levels.items() if name not in dataset.pairs}
    columns = [
        name for name, found in levels.items() if _spelled_alike([text for text in found if isinstance(text, str)])
    ]
    sentence = f"Categories of {listed(map(quoted, columns), 3)} differ only in case, spacing or a full stop."
    advice = "Spell each category in one way."
    return (
        Issue("categories spelled in several ways", sentence, columns, warns=True, advice=advice) if columns else None
    )


def _redundant(dataset: Dataset, numbers: Numbers) -> Issue | None:
    idle = [name for name, reason in dataset.excluded.items() if reason in ("constant", "empty")]
    copies = numbers.names(numbers.profile["fingerprint"].duplicated())
    parts = {
        f"{counted(len(copies), 'column')} {'repeats' if len(copies) == 1 else 'repeat'} another": copies,
        f"{counted(len(idle), 'constant or empty column')} {'is' if len(idle) == 1 else 'are'} left out": idle,
    }
    kind = listed(["repeated"] * bool(copies) + ["constant"] * bool(idle)) + " columns"
    sentence = listed(part for part, columns in parts.items() if columns) + "."
    measures = {"repeated_columns": Measure(len(copies)), "constant_columns": Measure(len(idle))}
    return Issue(kind, sentence, copies + idle, measures=measures) if copies or idle else None


def _coded(study: Study, numbers: Numbers) -> Issue | None:
    ordered = {given.partition("=")[0] for given in study.settings.ordinal}
    is_coded = numbers.profile["is_whole"] & numbers.profile["distinct"].isin(FEW_CODES)
    columns = [name for name in numbers.names(is_coded) if name not in ordered]
    if not 0 < len(columns) <= MOST_CODED_COLUMNS:
        return None
    return Issue(
        "a few whole numbers, which may be categories",
        f"A few whole numbers are read as quantities in {listed(map(quoted, columns), 4)}.",
        columns,
        advice="If a column’s numbers are codes with no order, name it with --categorical.",
    )


AUDIT = Audit(
    id="data_quality",
    title="Data quality",
    section="Data",
    question="Are cells missing, openly or in disguise, and is anything else in the table not what it seems?",
    method="Counts missing cells by column and class, and scores the default model on which cells are missing alone. "
    "Looks for zeros and codes such as 999 or −1 that stand apart from a column’s other values, and scores the model "
    "with them read as missing. Also lists gross outliers, labels that differ only in case or spacing, constant and "
    "repeated columns, whole numbers that may be categories, and rows without an outcome.",
    rule="Warns of disguised missing values; of labels or categories spelled in several ways; when missingness alone "
    f"beats guessing by {MISSINGNESS_MATTERS} with an interval that excludes zero; of a value {GROSS} ranges beyond "
    f"the rest of its column ({GROSS_IF_WIDE} in a table of over {WIDE} columns); and when over "
    f"{percent(MOST_UNLABELLED)} of rows lack an outcome. It never fails.",
    limits="It judges by the values alone. A true zero far below the rest (no garage, no dose) or a cap of 999 looks "
    "like a code. It misses a code that lies among the real values, zeros in a skewed column when no other column "
    "shows the habit, and outliers in long-tailed columns. Missingness can be honest signal, such as a level too low "
    "to detect.",
    run=run,
)
