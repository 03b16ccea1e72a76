"""Was the file processed, with all its rows in view, before it got here?"""

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.traces import imputation_and_scaling, interpolation, preselection
from reportgen.engine.study import Study
from reportgen.predictors.steps import SCALE
from reportgen.results import Figure, Finding, Histogram, Measure, counted, listed, p_text, percent, quoted
from reportgen.scoring import association

SCAN_ROWS = 5_000  # Budget.
MOST_CELLS = 500_000  # Budget.
MOST_REFERENCE_ROWS = 100_000  # Budget.
MOST_TESTED = 300  # Budget.
FEWEST_FILLED_COLUMNS = 0.01  # Judgement: a share, because among thousands of columns a few spike by chance.
LINED_FAILS = 0.1  # Judgement: SMOTE puts more of a class on lines; computed columns put a few per cent.
FILLED_BY_CLASS_FAILS = 0.05  # Judgement: the share of rows with a cell that was imputed by class.
# Each check in words, and as the checklists know it.
CAUSES = {"synthetic rows": "oversampling", "feature selection": "selection"}
CAUSES |= {"imputation": "imputation", "scaling": "scaling"}
ADVICE = "Audit the table as it was before this step, and do the step inside each training fold, in a pipeline."
NUMBERS = Need(
    lambda study: len(study.dataset.given_numbers) > 0,
    "The file has no numeric feature, and only numbers keep traces of earlier processing.",
)


def check(study: Study) -> Finding:
    dataset, design = study.dataset, study.for_comparisons(SCAN_ROWS).design
    numeric = dataset.given_numbers
    drawn = design.random("traces").permutation(numeric)
    examined = np.sort(drawn[: max(100, MOST_CELLS // len(design.rows))])
    values = dataset.numeric[np.ix_(design.rows, examined)]
    is_continuous = imputation_and_scaling.are_continuous(values)
    continuous, complete = examined[is_continuous], examined[is_continuous & ~np.isnan(values).any(axis=0)]

    checks = {}
    if len(complete) >= interpolation.FEWEST_COLUMNS:
        checks["synthetic rows"] = _synthetic(study, complete)
    if len(numeric) >= preselection.FEWEST_FEATURES:
        checks["feature selection"] = _selected(study, drawn)
    if len(continuous):
        checks["imputation"] = _imputed(study.on(design), continuous)
        checks["scaling"] = _scaled(study, continuous)
    if not checks:
        return skipped(f"Traces show only in continuous features, or in {preselection.FEWEST_FEATURES} numeric ones.")

    unchecked = [name for name in CAUSES if name not in checks]
    gaps = f"Too few continuous columns to check for {_either(unchecked)}." if unchecked else ""
    found = sorted(filter(None, checks.values()), key=lambda finding: finding.rank)
    if not found:
        return Finding(
            status="pass",
            summary=f"No trace of {_either(list(checks))} done before the file was saved. That proves nothing: such "
            "steps can leave no trace, so only the authors can rule them out.",
            detail=gaps,
        )
    return replace(
        found[0],
        detail=" ".join(filter(None, [found[0].detail, *(other.summary for other in found[1:]), gaps])),
        advice=ADVICE,
        causes=[CAUSES[name] for name, finding in checks.items() if finding],
        measures={name: measure for finding in found for name, measure in finding.measures.items()},
    )


def _either(names: list[str]) -> str:
    return listed(names).replace(" and ", " or ")


def _synthetic(study: Study, columns: Integers) -> Finding | None:
    """Each class is searched whole, as a subsample would drop the rows at the ends of the lines."""
    dataset, random = study.dataset, study.design.random("interpolation")
    columns = random.permutation(columns)[: interpolation.MOST_COLUMNS]
    codes, classes = study.design.classes, dataset.target.classes
    rows = [random.permutation(np.flatnonzero(codes == code))[:MOST_REFERENCE_ROWS] for code in range(codes.max() + 1)]
    lined = interpolation.lined_classes([dataset.numeric[np.ix_(part, columns)] for part in rows], random)
    if not lined:
        return None
    first, *rest = sorted(lined, key=lambda code: -lined[code].share)
    most, others = lined[first], [quoted(classes[code]) for code in rest]
    whose = f"the rows of class {quoted(classes[first])}" if classes else "the rows"
    is_oversampled = most.is_singled_out and most.share >= LINED_FAILS
    meaning = (
        "the mark of SMOTE. Test rows are then blends of training rows, which flatters the score."
        if is_oversampled
        else "rows made by interpolation would flatter the score, but columns computed from each other can do this too."
    )
    return Finding(
        status="fail" if is_oversampled else "warn",
        summary=f"Of {whose}, {percent(most.share)} lie on a straight line between two others, against "
        f"{percent(most.by_chance)} by chance: {meaning}",
        detail=f"The same holds for {listed(others)}." if others else "",
        measures={"collinear": Measure(most.share), "collinear_by_chance": Measure(most.by_chance)},
    )


def _selected(study: Study, columns: Integers) -> Finding | None:
    """On every row: a subsample would scatter the statistics that the selection crowded."""
    dataset, design = study.dataset, study.design
    most = int(np.clip(20 * MOST_CELLS // len(design.units), 20, MOST_TESTED))
    values = association.centred(dataset.numeric[:, columns[:most]])
    outcome = association.centred(dataset.target.columns)
    found = preselection.crowding(values, outcome, design.units, design.random("preselection"))
    if found is None or found.p_value > preselection.DOUBT:
        return None
    is_clear = found.p_value <= preselection.CHANCE
    verdict = (
        "They seem to have been picked on these same rows, which makes even noise score well."
        if is_clear
        else "That can be luck, but if they were picked on these same rows, even noise would score well."
    )
    tested = len(found.statistics)
    which = f"All {tested}" if found.significant == tested else f"{found.significant} of {tested}"
    top = float(min(found.statistics.max(), 2 * np.median(found.statistics))) + 0.5
    counts, edges = np.histogram(np.minimum(found.statistics, top), bins=20, range=(0, top))
    caption = "How strongly each feature alone goes with the outcome. Sampling would scatter them by about ±2."
    return Finding(
        status="fail" if is_clear else "warn",
        summary=f"{which} features {'tested ' if tested < dataset.features.shape[1] else ''}go with the outcome, and "
        f"crowd just above one threshold, closer than {'sampling allows' if is_clear else 'is usual'} "
        f"({p_text(found.p_value)}). {verdict}",
        detail=f"Their t statistics lie on average {found.spread:.2f} above the threshold; honest features would give "
        f"about {found.by_chance:.2f} or more. The size of the bias cannot be told without the features left out.",
        measures={"selection_p_value": Measure(found.p_value), "spread_ratio": Measure(found.spread / found.by_chance)},
        figures=[Figure("traces", caption, [Histogram("|t|", "Features", edges.tolist(), counts.tolist())])],
    )


def _imputed(study: Study, columns: Integers) -> Finding | None:
    """On one row of each subject, as a value that a subject repeats would pass for a spike."""
    design = study.design
    rows = design.one_row_each
    values, names = study.dataset.numeric[np.ix_(rows, columns)], study.dataset.origins[columns]
    return _filled_by_class(values, names, design.classes[rows]) or _filled(values, names)


def _filled_by_class(values: Floats, names: Labels, classes: Integers) -> Finding | None:
    found = [imputation_and_scaling.spikes(values[classes == code]) for code in np.unique(classes)]
    fills = np.array([np.where(spikes.is_filled, spikes.values, np.nan) for spikes in found])
    differs = np.fmax.reduce(fills, axis=0) > np.fmin.reduce(fills, axis=0)
    if differs.mean() < FEWEST_FILLED_COLUMNS:
        return None
    share = sum(int(spikes.cells[:, differs].any(axis=1).sum()) for spikes in found) / len(values)
    return Finding(
        status="fail" if share >= FILLED_BY_CLASS_FAILS else "warn",
        summary=f"In {listed(map(quoted, names[differs]), at_most=3)}, missing cells seem to have been filled with "
        f"the average of each row’s own class. That writes the answer into {percent(share)} of the rows.",
        columns=list(names[differs]),
        measures={"filled_by_class": Measure(share)},
    )


def _filled(values: Floats, names: Labels) -> Finding | None:
    found = imputation_and_scaling.spikes(values)
    if found.is_filled.mean() < FEWEST_FILLED_COLUMNS:
        return None
    share = float(found.cells.any(axis=1).mean())
    return Finding(
        status="warn",
        summary=f"In {listed(map(quoted, names[found.is_filled]), at_most=3)}, missing cells seem to have been filled "
        f"with the column’s average, test rows included ({percent(share)} of rows have one). The effect on a score "
        "is usually small.",
        columns=list(names[found.is_filled]),
        measures={"filled": Measure(share)},
    )


def _scaled(study: Study, columns: Integers) -> Finding | None:
    """On every row: only there are the means and ranges exact."""
    columns = columns[: max(10, MOST_CELLS // len(study.design.units))]
    is_standard, is_ranged = imputation_and_scaling.scaled(study.dataset.numeric[:, columns])
    count, how = max((int(is_standard.sum()), "mean 0 and SD 1"), (int(is_ranged.sum()), "a range of exactly 0 to 1"))
    if count < max(2, len(columns) / 4):
        return None
    is_redone = SCALE in study.model.steps
    effect = "The effect on a score is nearly always negligible."
    if is_redone:
        effect = "This estimate is not affected, as its model scales them again inside each fold."
    return Finding(
        status="avoided" if is_redone else "warn",
        summary=f"The file was scaled on all its rows: {count:,} of {counted(len(columns), 'continuous column')} "
        f"checked have {how}. {effect}",
        measures={"scaled": Measure(count / len(columns))},
    )


AUDIT = Audit(
    id="traces",
    title="Traces of earlier processing",
    section="Data",
    question="Was the table oversampled, filtered, filled in or scaled before any split?",
    method="Looks in each class for rows on a straight line between two neighbours, as SMOTE makes them, and compares "
    "with near misses and with shuffled copies of the table. Tests whether the features’ t statistics crowd above a "
    "threshold more than sampling allows, by simulation with their own correlations. Looks for a spike at a column’s "
    "mean or median, overall and by class, and for exact means, SDs and ranges.",
    rule=f"Fails for {LINED_FAILS:.0%} of rows on lines in some classes but not all, for crowded t statistics (p ≤ "
    f"{preselection.CHANCE}), and for cells filled in by class in {FILLED_BY_CLASS_FAILS:.0%} of rows. Warns for less "
    f"crowded t statistics (p ≤ {preselection.DOUBT}), for other imputation, and for "
    "fewer rows on lines or exact lines in every class. Scaling warns with the user’s own model, and is avoided with a "
    "built-in one.",
    limits=f"No trace proves nothing. Synthetic rows show only with {interpolation.FEWEST_COLUMNS} continuous columns, "
    "and not after coarse rounding. Selection shows best in 20 or more features picked one by one from a large pool; "
    "it goes unseen among strong real effects, or after a lasso or a forest picked them. Honest features of exactly "
    "equal strength fail up to three times in a thousand, and warn up to three in a hundred. A default value that "
    "happens to be the median looks filled.",
    check=check,
    causes=CAUSES.values(),
    needs=(NUMBERS,),
)
