"""The finding, from the runs."""

import numpy as np
from msgspec import structs

from reportgen.audits.script.experiment import Evidence
from reportgen.audits.script.sequential import LEAK, yardstick
from reportgen.engine.study import Study
from reportgen.results import Dot, Dots, Figure, Finding, Measure, capitalised, counted, number
from reportgen.results.finding import Status

MOST_DECIMALS = 3  # Layout.
FITTING = (
    "Test rows take part in its preprocessing, feature selection, tuning or training, but this test cannot tell which."
)
REFIT = "Do every selection, oversampling, tuning and choice of model or seed within the training rows, and rerun."
UNSEEN = "The test cannot see steps that ignore the outcome, came before the file was saved, or were chosen by hand."


def finding_of(evidence: Evidence, study: Study) -> Finding:
    verdict, metric = evidence.verdict, evidence.reader.metric
    mean = Measure(*np.clip(structs.astuple(verdict.mean), *metric.range).tolist())
    observed, chance = Measure(evidence.observed), Measure(verdict.chance)
    digits = mean.digits if metric.sign < 0 else min(mean.digits, MOST_DECIMALS)
    shuffled, (low, high) = number(mean.value, digits), mean.bounds
    if np.ptp(verdict.scores):
        shuffled += f" (95% CI {number(low, digits)} to {number(high, digits)})"
    scores = (
        f"On shuffled labels the script’s {metric.label} averages {shuffled}, where guessing gives "
        f"{number(chance.value, digits)}. On the true labels it is {number(observed.value, digits)}."
    )
    status, lead, ending, advice = _conclusion(evidence, digits)
    is_flagged = status in ("warn", "fail")
    dots = [
        Dot("The authors’ script", observed, "alert" if is_flagged else "muted"),
        Dot("Their script, on shuffled labels", mean, "alert" if is_flagged else "muted"),
    ]
    plainer = [Dot("On labels shuffled row by row", evidence.plainer.mean, "muted")] if evidence.plainer else []
    caption = "The script’s score on the true labels, and its mean on shuffled ones with a 95% confidence interval."
    chart = Dots(capitalised(metric.label), [*dots, *plainer], chance.value)
    measures = {
        "shuffled": mean,
        "chance": chance,
        "observed": observed,
        "shuffles": Measure(float(len(verdict.scores))),
    }
    return Finding(
        status=status,
        summary=" ".join(filter(None, [lead, scores, ending])),
        detail=_detail(evidence, study),
        advice=advice,
        causes=[evidence.cause] if evidence.cause else ["fitting", "units"] * is_flagged,
        measures=measures,
        rungs=dots if is_flagged and metric == study.metric else [],
        figures=[Figure("script", f"{caption} The line marks guessing.", [chart])],
    )


def _conclusion(evidence: Evidence, digits: int) -> tuple[Status, str, str, str]:
    """The status, the sentences before and after the scores, and the advice."""
    verdict, metric, unit = evidence.verdict, evidence.reader.metric, evidence.design.unit
    leak = LEAK * yardstick(metric, verdict.chance)
    if verdict.answer == "none":
        hidden = metric.name == "accuracy" and verdict.mean.value > 0.5 + LEAK
        caveat = "Accuracy on unequal classes can hide a leak from oversampling." if hidden else ""
        return "pass", "The script shows no data leakage that matters.", caveat, ""
    if doubt := verdict.doubt:
        lead = "This test cannot settle whether the script has data leakage."
        return "open", lead, f"The result could be explained by {doubt.reason}.", doubt.remedy
    if verdict.answer == "unclear":
        ending = f"A gain of {number(leak, digits)} from leakage is neither shown nor ruled out."
        advice = "Have the script average over several splits, or allow more shuffles with --effort thorough."
        return "open", "The script’s score varies too much to tell whether there is data leakage.", ending, advice
    if evidence.cause == "order":
        lead = (
            "The script beats chance when the labels are shifted along the rows, which keeps neighbouring labels alike."
        )
        advice = "Test on blocks of consecutive rows, or on later ones."
        return "open", lead, "Does the script train on the neighbours of its test rows, and is that intended?", advice
    status: Status = "fail" if metric.sign * (verdict.mean.value - verdict.chance) >= leak else "warn"
    related = "related rows" if unit.endswith("row") else f"the rows of one {unit}"
    lead = "The script has data leakage: it beats guessing when there is nothing to predict."
    apart = f"Keep {related} on one side of every split."
    if evidence.cause == "fitting":
        return status, lead, FITTING, REFIT + f" {apart}" * (unit != "row")
    if evidence.cause == "units":
        return status, lead, f"The likely cause is that the script splits {related} between training and test.", apart
    ending = f"Either the script splits {related} between training and test, or test labels reach its model."
    return status, lead, ending, f"{apart} {REFIT}"


def _detail(evidence: Evidence, study: Study) -> str:
    verdict, metric, moved = evidence.verdict, evidence.reader.metric, evidence.design.description.permutation
    sentences = [
        f"The unedited script was run on {counted(len(verdict.scores), 'shuffle')} of the "
        f"outcome{f', {moved}' if moved else ''}. It gave no score without its data, which shows that it reads the "
        "audited copy."
    ]
    if verdict.failed:
        sentences.append(f"It also gave no score on {counted(verdict.failed, 'other shuffle')}.")
    if metric != study.metric:
        sentences.append(f"Its score is read as {metric.label}, which is what the script calls it.")
    if plainer := evidence.plainer:
        sentences.append(f"On labels shuffled row by row it averages {plainer.mean.with_interval()}.")
    if verdict.answer != "leak":
        return " ".join([*sentences, UNSEEN])
    if metric.name == "roc_auc" and 0.5 <= verdict.scores.min() < 0.5 + verdict.scores.std() / 2:
        sentences.append(
            "No shuffle scored below 0.5, as when the direction of the ROC curve is chosen on the test rows, which R’s "
            "pROC does by default."
        )
    return " ".join(
        [*sentences, "The gain on shuffled labels is not the bias of the true score, which may be smaller."]
    )
