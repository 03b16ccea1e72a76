"""Was the file processed, with all its rows in view, before it got here?

Each check gives a finding, or None if it saw nothing, or a skipped finding whose summary says what it lacked.
"""

import numpy as np
from msgspec.structs import replace

from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.traces import (
    batch_correction,
    feature_list,
    imputation_and_scaling,
    interpolation,
    off_grid,
    preselection,
    target_encoding,
)
from reportgen.engine.study import Study
from reportgen.results import Finding, listed

SCAN_ROWS = 5_000  # Budget.
MOST_CELLS = 500_000  # Budget.
# Each check as the checklists know it, and in words.
CHECKS = {
    "oversampling": "synthetic rows",
    "selection": "feature selection",
    "batch_correction": "batch correction that used the outcome",
    "target_encoding": "target encoding",
    "imputation": "imputation",
    "scaling": "scaling",
}
ESSENTIAL = ("oversampling", "selection")  # The commonest steps that inflate a score. A pass needs one of them.
ADVICE = "Audit the table as it was before this step, and do the step inside each training fold, in a pipeline."
NUMBERS = Need(
    lambda study: len(study.dataset.given_numbers) > 0,
    "The file has no numeric feature, and only numbers keep traces of earlier processing.",
)


def check(study: Study) -> Finding:
    results = _results(study)
    clean = _either([CHECKS[cause] for cause, result in results.items() if result is None])
    lacking = {cause: result.summary for cause, result in results.items() if result and not result.was_checked}
    reasons = listed(f"{CHECKS[cause]} ({reason})" for cause, reason in lacking.items())
    gaps = f"Not checked: {reasons}." if lacking else ""
    found = {cause: result for cause, result in results.items() if result and result.was_checked}
    ranked = sorted(found.values(), key=lambda finding: finding.rank)
    summaries = [finding.summary for finding in ranked]
    measures = {name: measure for finding in ranked for name, measure in finding.measures.items()}
    if causes := [cause for cause, finding in found.items() if finding.needs_attention]:
        return replace(
            ranked[0],
            detail=_joined(ranked[0].detail, *summaries[1:], gaps),
            advice=ranked[0].advice or ADVICE,
            causes=causes,
            measures=measures,
            corrected=next((finding.corrected for finding in ranked if finding.corrected), None),
        )
    if all(cause in lacking for cause in ESSENTIAL):
        return skipped(_joined(gaps, *summaries))
    unchecked = f"Not checked: {listed(CHECKS[cause] for cause in lacking)}." if lacking else ""
    return Finding(
        status="pass",
        summary=_joined(*summaries[:1], clean and f"No trace of {clean}.", unchecked),
        detail=_joined(*summaries[1:], "Such steps can leave no trace, so only the authors can rule them out.", gaps),
        measures=measures,
    )


def _results(study: Study) -> dict[str, Finding | None]:
    dataset, design = study.dataset, study.for_comparisons(SCAN_ROWS).design
    drawn = design.random("traces").permutation(dataset.given_numbers)
    examined = drawn[: max(100, MOST_CELLS // len(design.rows))]
    continuous = examined[imputation_and_scaling.are_continuous(dataset.numeric[np.ix_(design.rows, examined)])]
    lines, decimals = interpolation.check(study, design.rows, continuous), off_grid.check(study, design.rows, examined)
    return {
        "oversampling": min(filter(None, [lines, decimals]), key=lambda finding: finding.rank, default=None),
        "selection": feature_list.check(study) or preselection.check(study, drawn),
        "batch_correction": batch_correction.check(study, continuous),
        "target_encoding": target_encoding.check(study, design.rows),
        "imputation": imputation_and_scaling.check_imputation(study.on(design), np.sort(continuous)),
        "scaling": imputation_and_scaling.check_scaling(study, continuous),
    }


def _either(names: list[str]) -> str:
    return listed(names).replace(" and ", " or ")


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


AUDIT = Audit(
    id="traces",
    title="Traces of earlier processing",
    section="Data",
    question="Was the table oversampled, filtered, filled in or scaled before any split?",
    method="Looks in each class for rows on a straight line between two neighbours, as SMOTE makes them, and compares "
    "with near misses and with shuffled copies of the table. Tests whether the features’ t statistics crowd above a "
    "threshold more than sampling allows, by simulation with their own correlations. Looks for a spike at a column’s "
    "mean or median, overall and by class, and for exact means, SDs and ranges.",
    rule=f"Fails for {interpolation.LINED_FAILS:.0%} of rows on lines in some classes but not all, for crowded t statistics (p ≤ "
    f"{preselection.CHANCE}), and for cells filled in by class in {imputation_and_scaling.FILLED_BY_CLASS_FAILS:.0%} of rows. Warns for less "
    f"crowded t statistics (p ≤ {preselection.DOUBT}), for other imputation, and for "
    "fewer rows on lines or exact lines in every class. Scaling warns with the user’s own model, and is avoided with a "
    "built-in one.",
    limits=f"No trace proves nothing. Synthetic rows show only with {interpolation.FEWEST_COLUMNS} continuous columns, "
    "and not after coarse rounding. Selection shows best in 20 or more features picked one by one from a large pool; "
    "it goes unseen among strong real effects, or after a lasso or a forest picked them. Honest features of exactly "
    "equal strength fail up to three times in a thousand, and warn up to three in a hundred. A default value that "
    "happens to be the median looks filled.",
    check=check,
    causes=tuple(CHECKS),
    needs=(NUMBERS,),
)
