"""Would a simpler model do?"""

from dataclasses import replace

from reportgen.audits.audit import FEATURES, Audit, Need
from reportgen.audits.comparisons import alternatives
from reportgen.audits.comparisons.alternatives import Alternative
from reportgen.audits.comparisons.ready_made import folds_leak
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Predictor
from reportgen.results import Finding, Measure, number
from reportgen.scoring import intervals
from reportgen.scoring.metrics import ROC_AUC, Metric

TREE_DEPTH = 3  # Judgement: a tree that fits on a page.
TREE_FEATURES = 1_000  # Budget: past this many, each split looks at a random draw of them.
FAR_AHEAD = 0.10  # Judgement: more than a better learner usually gains on the same features.
FAIR = Need(
    lambda study: not folds_leak(study), "The authors’ folds split related rows, so no comparison would be fair."
)
ADVICE = "Report this reference beside the model, and say what the model offers that it does not."


def check(whole: Study) -> Finding:
    study = alternatives.affordable(whole)
    if study.metric.needs == "decisions" and ROC_AUC.applies_to(whole.predictions.pooled[0]):
        # Otherwise two models that rank the rows alike would differ by their cut-offs alone.
        study = replace(study, metric=ROC_AUC)
    references = _references(study)
    score, others = alternatives.compare(study, study.model, dict(references.values()))
    best = others[0]
    # Between two models that both do no better than guessing, which is the less wrong is of no interest.
    is_beaten = best.is_better and study.clearly_beats(best.score, study.guess)

    if not study.model.can_refit and (finding := _too_good(whole, study.metric)):
        return finding

    detail = "The best of several models is flattered by having been picked, so none replaces the estimate."
    rules = {model.learner.divide_by_share for model in (study.model, study.default_model)}
    if len(rules) > 1 and study.metric.needs == "decisions":
        detail += " The references set their threshold by the class shares, which the authors’ model may not."
    keys = {name: key for key, (name, _) in references.items()}
    return Finding(
        status="warn" if is_beaten else "pass",
        summary=f"{_summary(score, best, is_beaten)} These scores are {study.metric.label}." + study.reduction(whole),
        detail=detail,
        advice=ADVICE if is_beaten else "",
        measures={"model": score, "best_lead": best.lead.plain()} | {keys[other.name]: other.score for other in others},
        tables=[alternatives.table(study, whole, "Model", (f"{study.model.name} (audited)", score), others)],
    )


def _too_good(whole: Study, metric: Metric) -> Finding | None:
    """Predictions for a model's own training rows look like great skill, which nothing fitted here comes near."""
    study = replace(whole, metric=metric)
    stand_in = replace(whole.refittable, metric=metric)
    fitted = [stand_in, *filter(None, [stand_in.with_reference])]
    best = max((each.estimate for each in fitted), key=lambda score: metric.sign * score.value)
    lead = metric.sign * (study.estimate.value - best.value)
    if lead < max(
        FAR_AHEAD * intervals.yardstick(metric, study.predictions), intervals.margin_between(study.estimate, best)
    ):
        return None
    return Finding(
        status="open",
        summary=f"The predictions have {metric.label} {study.estimate.text()}, where a linear model and a random "
        f"forest on the table’s features reach {best.text()}. Were they made from other inputs, or for rows that the "
        "model had seen?",
        advice="Say what the model read, and that each prediction is for a row that it was not trained or tuned on.",
        measures={"model": study.estimate, "reference": best},
    )


def _references(study: Study) -> dict[str, tuple[str, Trial | Predictor]]:
    linear, neighbours, tree = map(study.stand_in, (None, "knn", "tree"))
    drawn = {"max_features": TREE_FEATURES} if study.dataset.matrix.shape[1] > TREE_FEATURES else {}
    references = {
        "linear": (f"default {linear.name}", linear),
        "tree": (f"a decision tree of {TREE_DEPTH} levels", tree.fixed({"max_depth": TREE_DEPTH} | drawn)),
        "neighbours": (f"{neighbours.learner.template.n_neighbors} {neighbours.name}", neighbours),
    }
    return {key: (name, model) for key, (name, model) in references.items() if model != study.model}


def _summary(score: Measure, best: Alternative, is_beaten: bool) -> str:
    scores = f"{number(best.score.value, score.digits)} against {score.text()}"
    if is_beaten:
        return f"A simple reference does clearly better: {best.name} scores {scores} for the model."
    reference = f"The best simple reference, {best.name}, scores {scores} for the model"
    if best.is_better:
        return f"{reference}, but does not clearly beat guessing."
    if best.is_worse:
        return f"The model clearly beats each simple reference. The best of them, {best.name}, scores {scores}."
    return f"{reference}: no clear difference."


AUDIT = Audit(
    id="models",
    title="Simpler models",
    section="Model",
    question="Would a simpler model do as well?",
    method=f"Scores a linear model, a decision tree of {TREE_DEPTH} levels and nearest neighbours, none of them tuned, "
    "on the same folds as the audited model. Differences are paired over independent units, and their intervals are "
    "widened for the number of references.",
    rule="Warns when a reference clearly beats guessing, and beats the authors’ own model by at least "
    f"{intervals.MATTERS}, with a paired interval that excludes zero or two intervals that do not overlap. Models that "
    "give scores are compared by ROC AUC, which no cut-off affects. It is open when ready-made predictions are "
    f"clearly, and {FAR_AHEAD:.2f}, ahead of both a linear model and a random forest.",
    limits="No clear difference is not proof of equality: on a small table the intervals are wide. The references "
    "use every column that the model is not known to leave out, but each split of the tree "
    f"looks at no more than {TREE_FEATURES:,}, drawn at random.",
    check=check,
    takes_predictions=True,
    needs=(FEATURES, FAIR),
    is_about_the_model=True,
)
