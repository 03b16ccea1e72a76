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
ADVICE = "Report the simple model too, and say why the audited model is preferred."


def check(whole: Study) -> Finding:
    study = alternatives.affordable(whole)
    if study.metric.needs == "decisions" and ROC_AUC.applies_to(whole.predictions.pooled[0]):
        # Otherwise two models that rank the rows alike would differ by their cut-offs alone.
        study = replace(study, metric=ROC_AUC)
    references = _references(study)
    named = dict(references.values())
    score, others = alternatives.compare(study, list(named), *study.predict(study.model, *named.values()))
    best = others[0]
    # Between two models that both do no better than guessing, which is the less wrong is of no interest.
    is_beaten = best.is_better and study.clearly_beats(best.score, study.guess)

    if not study.model.can_refit and (finding := _too_good(whole, study.metric)):
        return finding

    detail = "The best of several scores tends to be too optimistic, so none of these replaces the estimate."
    rules = {model.learner.divide_by_share for model in (study.model, study.default_model)}
    if len(rules) > 1 and study.metric.needs == "decisions":
        detail += " The simple models set their threshold by the class shares, and the authors’ model may not."
    keys = {name: key for key, (name, _) in references.items()}
    return Finding(
        status="warn" if is_beaten else "pass",
        summary=_summary(study.metric, score, best, is_beaten) + study.reduction(whole),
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
        f"forest on the table’s features reach {best.text()}. Were the predictions made from other inputs, or "
        "for rows that the model had seen?",
        advice="State the model’s inputs, and confirm that no predicted row was used for training or tuning.",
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


def _summary(metric: Metric, score: Measure, best: Alternative, is_beaten: bool) -> str:
    scores = f"{metric.label} is {number(best.score.value, score.digits)} for {best.name}, against {score.text()}"
    if is_beaten:
        return f"A simpler model does clearly better: {scores} for the audited model."
    if best.is_better:
        return f"No simpler model clearly beats guessing. At best, {scores} for the audited model."
    if best.is_worse:
        return f"The model clearly beats each simpler model. At best, {scores}."
    return f"The model does not differ clearly from the best simpler model: {scores}."


AUDIT = Audit(
    id="models",
    title="Simpler models",
    section="Model",
    question="Would a simpler model do as well?",
    method=f"Scores a linear model, a decision tree of {TREE_DEPTH} levels and nearest neighbours, none of them tuned, "
    "on the same folds as the audited model. Differences are paired over independent units, and their confidence "
    "intervals allow for the number of models.",
    rule="Warns when a simple model clearly beats guessing, and beats the authors’ own model by at least "
    f"{intervals.MATTERS}. The confidence interval of the difference must exclude zero, or the two scores’ intervals "
    "must not overlap. Models that give scores are compared by ROC AUC. Open when ready-made predictions clearly beat "
    f"both a linear model and a random forest by {FAR_AHEAD:.2f}.",
    limits="No clear difference is not proof of equality: on a small table the intervals are wide. The simple models "
    "use every column that the audited model is not known to leave out. Each split of the tree "
    f"looks at no more than {TREE_FEATURES:,}, drawn at random.",
    check=check,
    takes_predictions=True,
    needs=(FEATURES, FAIR),
    is_about_the_model=True,
)
