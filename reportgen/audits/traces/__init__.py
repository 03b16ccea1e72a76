"""Was the file processed, with all its rows in view, before it got here?

Each check gives a finding, or None if it saw nothing, or a skipped finding whose summary says what it lacked.
"""

import numpy as np
from msgspec.structs import replace

from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.traces import (
    batch_correction,
    extra_decimals,
    feature_list,
    imputation_and_scaling,
    interpolation,
    preselection,
    read_columns,
    target_encoding,
)
from reportgen.engine.study import Study
from reportgen.results import Finding, capitalised, listed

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
    gaps = _why_unchecked(lacking)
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
    return Finding(
        status="pass",
        summary=_joined(*summaries[:1], clean and f"No trace was found of {clean}.", gaps),
        detail=_joined(*summaries[1:], "Such steps can leave no trace, so only the authors can rule them out."),
        measures=measures,
    )


def _results(study: Study) -> dict[str, Finding | None]:
    dataset, design = study.dataset, study.for_comparisons(SCAN_ROWS).design
    drawn = design.random("traces").permutation(dataset.given_numbers)
    examined = drawn[: max(100, MOST_CELLS // len(design.rows))]
    continuous = examined[imputation_and_scaling.are_continuous(dataset.numeric[np.ix_(design.rows, examined)])]
    lines, decimals = (
        interpolation.check(study, design.rows, continuous),
        extra_decimals.check(study, design.rows, examined),
    )
    return {
        "oversampling": min(filter(None, [lines, decimals]), key=lambda finding: finding.rank, default=None),
        "selection": feature_list.check(study) or preselection.check(study, drawn),
        "batch_correction": batch_correction.check(study, continuous),
        "target_encoding": target_encoding.check(study, design.rows),
        "imputation": imputation_and_scaling.check_imputation(study.on(design), np.sort(continuous)),
        "scaling": imputation_and_scaling.check_scaling(study, continuous),
    }


def _why_unchecked(reasons: dict[str, str]) -> str:
    """One sentence for each reason, however many checks it stopped."""
    stopped: dict[str, list[str]] = {}
    for cause, reason in reasons.items():
        stopped.setdefault(reason, []).append(CHECKS[cause])
    return " ".join(f"{capitalised(listed(names))} could not be checked ({why})." for why, names in stopped.items())


def _either(names: list[str]) -> str:
    return listed(names).replace(" and ", " or ")


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


AUDIT = Audit(
    id="traces",
    title="Traces of earlier processing",
    section="Data",
    question="Was the table oversampled, filtered, corrected, encoded or filled in before any split?",
    method="SMOTE leaves rows between two neighbours, or extra decimals in one class. Selection leaves t statistics "
    "clustered above a threshold. A model’s fixed list of features, found by perturbing columns, is ranked among all "
    "columns and compared with selection inside each fold. Batch correction that used the outcome leaves batches more "
    "alike than chance allows. Target encoding leaves values equal to their rows’ mean outcome. Imputation leaves a "
    "spike at a column’s mean or median, and scaling leaves exact means, SDs or ranges. The audit looks for each "
    "trace.",
    rule=f"Fails for {interpolation.LINED_FAILS:.0%} synthetic rows in some classes only, for clustered t statistics "
    f"(p ≤ {preselection.CHANCE}), for unbalanced batches that were corrected with the outcome, for target encoding of "
    "small categories that clearly raises the score, and for cells filled in by class in "
    f"{imputation_and_scaling.FILLED_BY_CLASS_FAILS:.0%} of rows. Warns for weaker forms of these (clustering at p ≤ "
    f"{preselection.DOUBT}), and for a fixed list of this table’s top features that loses most of its skill when "
    "reselected inside the folds. Open for another high-ranking list that beats reselection, for extra decimals that "
    "may be real, and for a correction or encoding that adds little. Scaling and imputation that ignore the outcome "
    "are only noted; scaling is avoided if the model redoes it. Skipped if neither synthetic rows nor selection could "
    "be checked, and nothing else was found.",
    limits="These steps can leave no trace. Synthetic rows go unseen after coarse rounding, and in few columns unless "
    "they kept their decimals. Selection before saving shows best in 20 or more features picked one by one from a "
    "large pool, and not among strong real effects or after a lasso; unselected features of exactly equal strength "
    "fail up to three times in a thousand, and warn up to three in a hundred. A model’s list of over "
    f"{read_columns.MOST_READ} columns is seen only if a ColumnTransformer or saved names give it, and a list of true "
    "markers is often questioned. Batch correction shows only if the batch is in the table, and target encoding only "
    "if it was not rescaled; neither shows if it was fitted with rows that are absent or held out. A default value "
    "that happens to be the median looks filled.",
    check=check,
    causes=tuple(CHECKS),
    needs=(NUMBERS,),
)
