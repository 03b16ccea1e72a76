"""A verdict on the covariates as a finding."""

from reportgen.audits.covariates.comparison import AddedValue, Scores
from reportgen.audits.covariates.verdict import Conclusion
from reportgen.engine.study import Study
from reportgen.results import Corrected, Dot, Finding, Measure, Status, Table, capitalised, listed, quoted
from reportgen.scoring import Metric

CONCLUSIONS = {
    Conclusion.NO_SKILL: "The model does not clearly beat guessing, so there is nothing for {} to explain.",
    Conclusion.IRRELEVANT: "The outcome is not clearly associated with {}.",
    Conclusion.MAY_MATTER: "There are too few rows to tell whether the outcome is associated with {}.",
    Conclusion.ADDS: "The model adds information beyond {}.",
    Conclusion.UNCLEAR: "There are too few rows to tell whether the model adds to {}.",
    Conclusion.ADDS_NOTHING: "The model adds little or nothing to {}.",
    Conclusion.MAY_TRACK: "Most of the performance may come from features that merely reflect {}.",
    Conclusion.TRACKS: "Most of the performance comes from features that merely reflect {}.",
    Conclusion.NO_OVERLAP: "The classes hardly overlap in {}, so the model may be detecting only that difference.",
}
QUESTIONS = {
    Conclusion.UNCLEAR: "Do other data show a gain?",
    Conclusion.ADDS_NOTHING: "Does the paper claim that any other feature matters?",
    Conclusion.MAY_TRACK: "Does the result hold in a matched sample?",
    Conclusion.NO_OVERLAP: "Is the difference part of the outcome’s definition, or due to sampling?",
}
ADVICE = (
    "Report the gain over the covariates, and match or adjust for them before claiming that any other feature matters."
)
BY_DEFAULT = "To compare with other columns, such as a clinical score, give --covariate."
ROWS = {
    "alone": "The covariates alone",
    "together": "The covariates and the model’s score",
    "added": "Gain over the covariates",
    "model": "The model",
    "adjusted": "The model at equal covariates",
}


def finding_for(comparison: AddedValue, verdict: Conclusion, status: Status, whole: Study) -> Finding:
    names, ranking, headline = _names(comparison), comparison.ranking, whole.metric
    # A gain in R² is better known than one in correlation, and a gain at one cut-off is noisier than one in AUC.
    shown = ranking if ranking.is_ranking else whole.two_sided.metric
    own, is_flagged, are_named = comparison.scores(headline), status in ("open", "warn"), bool(whole.settings.covariate)
    # Sensitivity alone moves with the share of rows that are called positive, which matching changes.
    is_corrected = is_flagged and verdict != Conclusion.UNCLEAR and whole.two_sided is whole
    measures = _measures(own)
    if ranking != headline:
        measures |= {f"{name}_{ranking.name}": each for name, each in _measures(comparison.scores(ranking)).items()}
    question = QUESTIONS[verdict] if status == "open" else ""
    return Finding(
        status=status,
        summary=f"{CONCLUSIONS[verdict].format(names)} {_evidence(comparison, verdict, shown)} {question}".strip(),
        detail="" if are_named else BY_DEFAULT,
        advice=ADVICE if is_flagged else "",
        columns=comparison.names,
        measures=measures,
        rungs=[Dot(f"Only {names}, without the model", own.alone, "muted")] if is_flagged or are_named else [],
        corrected=Corrected.of(own.adjusted, f"at equal {names}") if is_corrected and own.adjusted else None,
        tables=[_table(comparison, list(dict.fromkeys([headline, shown, ranking])), whole)],
    )


def _names(comparison: AddedValue, at_most: int = 4) -> str:
    return listed(map(quoted, comparison.names), at_most)


def _measures(scores: Scores) -> dict[str, Measure]:
    found = {"alone": scores.alone, "together": scores.together, "added": scores.added.plain()}
    return found | ({"adjusted": scores.adjusted} if scores.adjusted else {})


def _evidence(comparison: AddedValue, verdict: Conclusion, shown: Metric) -> str:
    scores, ranked = comparison.scores(shown), comparison.scores(comparison.ranking)
    subject = "The covariates alone give" if len(comparison.columns) > 1 else "That covariate alone gives"
    gain = (
        f"{subject} {shown.label} {scores.alone.text()}, and adding the model changes it by "
        f"{scores.added.with_interval()}."
    )
    if not ranked.adjusted or verdict in (Conclusion.NO_SKILL, Conclusion.IRRELEVANT):
        return gain
    return (
        f"{gain} At equal {_names(comparison)}, the model’s {comparison.ranking.label} is "
        f"{ranked.adjusted.with_interval()}, against {ranked.model.text()} overall."
    )


def _table(comparison: AddedValue, metrics: list[Metric], whole: Study) -> Table:
    columns = [comparison.scores(metric)._asdict() for metric in metrics]
    rows = [[label, *(each[key].in_brief() if each[key] else "–" for each in columns)] for key, label in ROWS.items()]
    caption = (
        f"Added value over {_names(comparison, 12)}, with 95% confidence intervals. The first two rows are "
        "cross-validated regressions, with splines for measurements, and the gain is paired."
    )
    if (count := len(comparison.own.rows)) < len(whole.predictions.rows):
        caption += f" Measured on {count:,} rows, all with a value of each covariate."
    if len(comparison.own.repeats) < len(whole.predictions.repeats):
        caption += " Measured in one round of cross-validation."
    return Table(caption, ["Predicted from", *(capitalised(metric.label) for metric in metrics)], rows)
