"""What would choosing the cut-point with the best log-rank p-value add?"""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.special import chdtrc, ndtri
from scipy.stats import rankdata

from reportgen.arrays import Floats, Labels
from reportgen.audits.audit import Audit, skipped
from reportgen.designs.permutation import permuted_labels
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, Table, number, p_text, percent
from reportgen.scoring import Predictions
from reportgen.scoring.cox import PartialLikelihood, log_hazard_ratio
from reportgen.scoring.follow_up import FollowUp

SMALLEST_GROUP = 0.1  # Literature: the usual bound, as in survminer's surv_cutpoint.
LEVEL = 0.05  # Literature: the conventional significance level.
INFLATED = 1.25  # Judgement: the factor on the hazard ratio that matters.
SHUFFLES = 199  # Budget.
MOST_ROWS = 5_000  # Budget.
FEWEST_EVENTS = 10  # Judgement: with fewer, a hazard ratio says nothing.
PARTS = 5  # Judgement: as many as there are folds by default.


def check(whole: Study) -> Finding:
    design = whole.design.among(whole.predictions.rows).at_most(MOST_ROWS)
    folds = Predictions(whole.predictions.repeats[:1]).among(design.rows).folds
    by_row = np.argsort(np.concatenate([fold.rows for fold in folds]))
    # Each fit has a scale of its own, so a score is its rank within its fold.
    scores = np.concatenate([(rankdata(fold.predicted) - 0.5) / len(fold.rows) for fold in folds])[by_row]
    follow_up = FollowUp.of(whole.target.values[design.rows])
    best, statistic = best_cut(scores, follow_up.residuals)
    if follow_up.events.sum() < FEWEST_EVENTS or not statistic:
        return skipped(f"A cut-point needs {FEWEST_EVENTS} events, and a risk score that varies.")

    is_high = np.empty(len(scores), dtype=bool)
    for fold in replace(design.unordered(), folds=PARTS).partition():
        train, test = (np.searchsorted(design.rows, rows) for rows in fold.rows)
        is_high[test] = scores[test] > best_cut(scores[train], follow_up.residuals[train])[0]
    ways = {
        "With the smallest p-value": scores > best,
        "Chosen on other rows": is_high,
        "At the median": scores > np.median(scores),
    }
    picked, honest, _ = ratios = [hazard_ratio(follow_up, groups) for groups in ways.values()]

    shuffled = islice(permuted_labels(design, whole.target.values), SHUFFLES)
    null = np.array([best_cut(scores, FollowUp.of(labels[design.rows]).residuals)[1] for labels in shuffled])
    naive, allowed = float(chdtrc(1, statistic)), (1 + np.sum(null >= statistic)) / (1 + SHUFFLES)
    false_alarms = float(np.mean(chdtrc(1, null) < LEVEL))
    is_trap = bool(naive < LEVEL <= allowed or picked.value >= max(INFLATED * honest.value, honest.bounds[1], INFLATED))
    corrected = p_text(allowed).replace("=", "≤") if allowed <= 1 / (1 + SHUFFLES) else p_text(allowed)
    rows = [
        [way, percent(groups.mean()), ratio.in_brief()]
        for (way, groups), ratio in zip(ways.items(), ratios, strict=True)
    ]
    caption = "The hazard ratio of the higher-risk group against the lower, for three ways of choosing the cut-point."
    caption += whole.on(design).reduction(whole.on(whole.design.among(whole.predictions.rows)))
    return Finding(
        status="avoided" if is_trap else "pass",
        summary="Choosing the cut-point with the smallest log-rank p-value gives a hazard ratio of "
        f"{number(picked.value)} ({p_text(naive)}), against {number(honest.value)} when the cut-point is chosen on "
        "other rows.",
        detail=f"Corrected for trying many cut-points, {corrected}. With the outcomes shuffled, the best cut-point "
        f"still reaches p < {LEVEL} in {percent(false_alarms)} of shuffles. The estimate uses no cut-point.",
        advice="Fix the cut-point beforehand, or choose it on training rows only, and say which." * is_trap,
        measures={
            "best": picked,
            "honest": honest,
            "p_value": Measure(naive),
            "corrected_p_value": Measure(allowed),
            "false_alarms": Measure(false_alarms),
        },
        tables=[Table(caption, ["Cut-point", "In the higher group", "Hazard ratio (95% CI)"], rows)],
    )


def best_cut(scores: Floats, residuals: Floats) -> tuple[float, float]:
    """The cut with the largest log-rank chi-square, and that value (Hothorn and Lausen 2003)."""
    order, count = np.argsort(scores, kind="stable"), len(scores)
    ordered, below = scores[order], np.arange(1, count)
    sums = np.cumsum(residuals[order] - residuals.mean())[:-1]
    is_allowed = (np.diff(ordered) > 0) & (np.minimum(below, count - below) >= SMALLEST_GROUP * count)
    squares = is_allowed * sums**2 / (below * (count - below) / count * (residuals.var(ddof=1) or 1))
    return float(ordered[squares.argmax()]), float(squares.max())


def hazard_ratio(follow_up: FollowUp, is_high: Labels) -> Measure:
    if not np.ptp(1 * is_high):
        return Measure(1.0)
    column = 1.0 * is_high[:, None]
    slope = log_hazard_ratio(follow_up, column[:, 0])
    information = PartialLikelihood(follow_up, slope * column[:, 0]).hessian(column).item()
    margin = min(ndtri(0.975) / np.sqrt(max(information, 1e-9)), 10)
    return Measure(*np.exp([slope, slope - margin, slope + margin]).tolist())


AUDIT = Audit(
    id="cut_point",
    title="Risk groups’ cut-point",
    section="Evaluation",
    question="Would searching for the best cut-point exaggerate the difference between risk groups?",
    method=f"Cuts the risk score in two wherever the log-rank test is strongest, with {SMALLEST_GROUP:.0%} of the rows "
    "on each side, as papers often do. It compares that hazard ratio with one whose cut is chosen on other rows, and "
    "repeats the search on shuffled outcomes for a corrected p-value.",
    rule=f"Avoided when the best cut has p < {LEVEL} only before that correction, or when it raises the hazard ratio "
    f"by a factor of {INFLATED} and beyond the cross-validated ratio’s interval.",
    limits="It cuts only the model’s score; searching each marker’s cut-point inflates more. The hazard ratios’ "
    "intervals treat rows as independent, and that of the best cut is too narrow.",
    check=check,
    tasks={"survival"},
    takes_predictions=True,
)
