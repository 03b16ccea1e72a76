"""Does the model add to what is already known?"""

from msgspec import structs

from reportgen.audits.audit import OF_STAND_IN, Audit, Need, skipped
from reportgen.audits.covariates import comparison, verdict
from reportgen.audits.covariates.comparison import AddedValue
from reportgen.audits.covariates.matching import MATCHINGS
from reportgen.audits.covariates.terms import is_usable
from reportgen.audits.covariates.verdict import Conclusion
from reportgen.audits.covariates.wording import finding_for
from reportgen.dataset.covariates import column_of, covariate_names
from reportgen.engine.study import Study
from reportgen.results import Finding, Status, counted, listed, quoted

STATUSES: dict[Conclusion, tuple[Status, Status]] = {
    Conclusion.NO_SKILL: ("skipped", "skipped"),
    Conclusion.IRRELEVANT: ("pass", "pass"),
    Conclusion.MAY_MATTER: ("skipped", "skipped"),
    Conclusion.ADDS: ("pass", "pass"),
    Conclusion.UNCLEAR: ("skipped", "open"),
    Conclusion.ADDS_NOTHING: ("open", "warn"),
    Conclusion.MAY_TRACK: ("open", "open"),
    Conclusion.TRACKS: ("warn", "warn"),
    Conclusion.NO_OVERLAP: ("open", "open"),
}
"""For age and sex, and for covariates that the authors named, which their own model must add to."""
OTHERS_ADD = "Another model finds added value in this table, so audit the authors’ own with --model."
OTHERS_AGREE = (
    "A random forest and a model with a few selected features do not change this conclusion, though the authors’ own "
    "model might."
)

COVARIATES = Need(
    lambda study: bool(covariate_names(study.dataset, study.settings)),
    "No column of age or sex was found. Name what is already known, such as a clinical score, with --covariate.",
)


def check(study: Study) -> Finding:
    dataset, settings = study.dataset, study.settings
    names = covariate_names(dataset, settings)
    named = listed(map(quoted, names))
    # Ready-made predictions may have read any column, in this table or not.
    is_seen = study.model.can_refit
    if is_seen and set(dataset.features.columns) <= set(names):
        return skipped(f"The model uses only {named}, so there is no added value to measure.")
    columns = [column_of(dataset, name, name in settings.categorical) for name in names]
    if unusable := [quoted(column.name) for column in columns if not is_usable(column)]:
        return skipped(f"A covariate must be a measurement or have a few common levels, unlike {listed(unusable)}.")
    compared = AddedValue.of(study, columns)
    if compared is None:
        return skipped(
            f"Too few rows have a value of {named}: the check needs "
            f"{counted(comparison.FEWEST_UNITS, study.design.unit)}, and {comparison.FEWEST_OF_A_CLASS} of any class."
        )
    found, compared = verdict.verdict_on(compared, [name for name in names if is_seen and name not in dataset.features])
    is_stand_in = study.model.kind == "stand-in"
    status = STATUSES[found][bool(settings.covariate) and not is_stand_in]
    if not (is_stand_in and status in ("open", "warn")):
        return finding_for(compared, found, status, study)
    if verdict.another_model_adds(compared, found):
        finding = finding_for(compared, found, "skipped", study)
        return structs.replace(finding, summary=f"{OF_STAND_IN} {finding.summary} {OTHERS_ADD}")
    finding = finding_for(compared, found, status, study)
    return structs.replace(finding, detail=f"{OTHERS_AGREE} {finding.detail}".strip())


AUDIT = Audit(
    id="covariates",
    title="Added value",
    section="Evaluation",
    question="Does the model add to what is already known, such as age and sex?",
    method="Takes the --covariate columns, or else age and sex, whether or not they are features. It cross-validates a "
    "regression on them alone, with splines for measurements, and another that also gets the model’s out-of-fold "
    "score; the gain is their paired difference. It then scores the model at equal covariates: classes are balanced by "
    "overlap weights and ranked by the covariate-adjusted score. For regression, both outcome and prediction are "
    "adjusted. The model itself is not refitted.",
    rule="Skill is the ROC AUC or concordance above 0.5, or for regression Spearman’s correlation. Warns when the "
    "model is not given a covariate, yet clearly loses over half of its skill at equal values of it, and is open when "
    "that is likely. A model that reads the covariates passes if it has clear skill beyond them. It is open if it "
    "clearly has little or none, or if the other features merely reflect them. With --covariate and the authors’ own "
    "model, adding nothing warns, and too few rows to tell is open. The corrected score is that at equal covariates. A "
    "stand-in is not flagged where a forest, or a model of a few selected features, finds what it missed.",
    limits="A marker may track age because it is how age causes the disease; it still adds nothing to age. "
    "Interactions between covariates are not modelled, and incomplete rows are left out. Age and sex are recognised by "
    "column name. A model that picks columns in its own code is taken to read every feature, and ready-made "
    "predictions every covariate.",
    check=check,
    needs=(COVARIATES,),
    tasks=MATCHINGS,
    takes_predictions=True,
)
