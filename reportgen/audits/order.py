"""Do rows that are close in time or in the file depend on each other?"""

import numpy as np
from msgspec.structs import replace
from scipy.stats import rankdata

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.comparisons import leaky_split
from reportgen.audits.comparisons.leaky_split import SplitBias
from reportgen.dataset.dataset import Dataset
from reportgen.dependence import serial
from reportgen.dependence.distances import filled, some_of
from reportgen.dependence.serial import SerialDependence
from reportgen.designs.blocked import in_blocks
from reportgen.designs.design import Design, Fold
from reportgen.designs.ordered import cut
from reportgen.designs.permutation import p_value_between
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import memoriser
from reportgen.predictors.predictor import Predictor
from reportgen.results import Finding, Gap, Measure, capitalised, listed, number, percent, quoted
from reportgen.scoring import Predicted, Predictions, association

DRIFT_PERIODS = 8  # Simulation: periods that are compared.
DRIFT_ROWS = 1_000  # Budget.
MOST_PRODUCTS = 200  # Budget.
DRIFT_LEVEL = 0.01  # Simulation: the significance level.
HOW_TO_SAY = "To train on earlier rows and test on later ones, name a column of dates with --time."


def check(study: Study) -> Finding:
    design = study.design
    if study.dataset.time is not None:
        return _in_time(study, _drift_p_value(study.dataset, design))
    if not leaky_split.SEARCHED.is_met(study):
        return skipped(leaky_split.SEARCHED.otherwise)
    if study.dataset.pairs.shape[1]:
        return skipped(f"Pairs that share a member are alike wherever they are in the file. {HOW_TO_SAY}")
    if (found := design.dependence.neighbours) is None:
        return skipped(f"Row order cannot be tested on fewer than {serial.FEWEST_ROWS} {design.unit}s. {HOW_TO_SAY}")

    noun = design.unit
    likeness = (
        f"for {percent(found.share)} of {noun}s the most similar one is within {found.reach:,} "
        f"{'lines' if noun == 'row' else 'places'}, against {percent(found.chance)} by chance"
    )
    finding = _in_blocks(study, likeness) if found.are_dependent else _independent(study, found, likeness)
    measures = {"share": found.share, "chance": found.chance, "p_value": found.p_value}
    return replace(finding, measures=finding.measures | {key: Measure(value) for key, value in measures.items()})


def _independent(study: Study, found: SerialDependence, likeness: str) -> Finding:
    is_significant = found.p_value < serial.SIGNIFICANCE
    verdict = "Row order matters too little to split by" if is_significant else "Row order shows no dependence"
    keys = listed(map(quoted, found.sorted_by), 3)
    sorting = f"The file is sorted by {keys}, which this check allows for. " if keys else ""
    return Finding("pass", f"{verdict}: {likeness}.", sorting + HOW_TO_SAY)


def _in_blocks(study: Study, likeness: str) -> Finding:
    is_handled = study.design.splitter.is_ordered
    blocked = study if is_handled else study.on(in_blocks(study.design, study.dataset))
    bias = leaky_split.bias_from(blocked, study.design.unordered())
    advice = (
        "Find out what neighbouring rows share, and name it with --group, --batch or --time. Until then, test on "
        "blocks of consecutive rows."
    )
    summary = f"Neighbouring {study.design.unit}s are alike, and {bias.scores('on blocks of consecutive rows')}"
    finding = bias.finding("order", summary, "row order", advice, f"{capitalised(likeness)}.")
    if is_handled:
        return replace(finding, status="avoided", advice=advice)
    if not bias.own.gap.counts:
        scores = f"Blocks of the file score {bias.own.sound.text()}, not clearly worse than the estimate"
        return Finding("pass", f"{scores}, although {likeness}.", finding.detail, measures=finding.measures)
    summary = (
        f"Neighbouring {study.design.unit}s are alike, which the estimate does not allow for: on blocks of the file "
        f"the score is {bias.own.sound.text()}, against {study.estimate.text()}."
    )
    return replace(finding, status="warn", summary=summary, rungs=[])


def _in_time(study: Study, p_value: float) -> Finding:
    bias = leaky_split.bias_from(study, study.design.unordered())
    advice = "Train on the past and test on the future, tuning included, and say so in the paper."
    changes = f"The features, the outcome or their link change over time (p ≤ {DRIFT_LEVEL})"
    drifts = p_value <= DRIFT_LEVEL
    detail = "Both are scored on the same later rows."
    finding = bias.finding("order", capitalised(bias.scores("when training on the past")), "time", advice, detail)
    measures = finding.measures | {"drift_p_value": Measure(p_value)}
    finding, own = replace(finding, columns=[str(study.settings.time)], measures=measures), bias.own
    # A few periods make a wide interval, so a gap seldom counts even where the drift is plain.
    may_gain = any(gap.value > 0 and gap.bounds[1] >= gap.limit for gap in (own.gap, bias.probe.gap))
    if drifts and may_gain and not bias.is_trap:
        return replace(
            finding,
            status="avoided",
            summary=f"{changes}. A {bias.split} would have reported "
            f"{number(own.leaky.value, own.sound.digits)}, against {own.sound.text()} when training on the "
            "past; what it can add is unsure.",
            advice=advice,
        )
    if drifts:
        return replace(finding, detail=f"{changes}. {finding.detail}")
    if not bias.is_trap or _outlasts_size(study, bias):
        return finding
    return replace(
        finding,
        status="pass",
        summary=f"Training on the past scores {own.sound.text()} and a {bias.split} "
        f"{number(own.leaky.value, own.sound.digits)}. With training sets of equal size there is no clear gap, "
        "so drift is not shown.",
        advice="",
        rungs=[replace(rung, tone="muted") for rung in finding.rungs],
        figures=[],
    )


def _outlasts_size(study: Study, bias: SplitBias) -> bool:
    """The past is smaller than a random split's training set, which lowers the score without any drift."""
    probing, probe = study.for_comparisons(leaky_split.PROBE_ROWS), memoriser(study.target)
    return (bias.own.gap.counts and _gap_at_equal_size(study.for_comparisons(), study.model).counts) or (
        bias.probe.gap.counts and _gap_at_equal_size(probing, probe).counts
    )


def _gap_at_equal_size(study: Study, model: Predictor) -> Gap:
    """Each period's rows are predicted by the random split's folds, thinned to the size of that period's past."""
    folds = []
    for period in study.design.partition():
        for fold in study.design.unordered().partition():
            if len(test := np.intersect1d(fold.test, period.test)):
                folds.append(Fold(fold.smaller(len(period.train) / len(fold.train)).train, test, fold.design))
    shuffled, forward = study.predict(Trial(model, [folds]), model)
    by_period = [[part for part in shuffled.folds if part.rows[0] in period.rows] for period in forward.folds]
    later = study.on(study.design.unordered().among(forward.rows))
    return later.gap(Predictions([[Predicted.joined(parts) for parts in by_period]]), forward)


def _drift_p_value(dataset: Dataset, design: Design) -> float:
    """Compares periods in the outcome, the features and their products, with Bonferroni's correction for the three."""
    design = design.at_most(DRIFT_ROWS)

    outcome = association.basis(dataset.target.for_scans(design.rows))
    columns = some_of(dataset.matrix.shape[1], max(1, MOST_PRODUCTS // outcome.shape[1]))
    features = association.centred(rankdata(filled(dataset.matrix[np.ix_(design.rows, columns)]), axis=0))
    residuals = features - outcome @ (outcome.T @ features)
    products = (residuals[:, :, None] * outcome[:, None]).reshape(len(design.rows), -1)
    stretches, nothing = cut(design.splitter.times(design), DRIFT_PERIODS), outcome[:, :0]
    tried = [p_value_between(design, stretches, values, nothing) for values in (outcome, residuals, products)]
    return min(1.0, len(tried) * min(tried))


AUDIT = Audit(
    id="order",
    title="Row order and time",
    section="Data",
    question="Do rows that are close in time or in the file depend on each other?",
    method="With --time, compares training on the past with a random split, on the same later rows, and tests whether "
    "the outcome, the features or their link differ between stretches of time. Without it, counts the rows whose "
    "most similar row is close by in the file, against shuffles within each class and batch, after allowing for "
    "any column that the file is sorted by. If they are many, the estimate uses blocks of the file.",
    rule=f"Blocks are used, and the status is avoided, when p < {serial.SIGNIFICANCE} and the share exceeds chance by "
    f"{serial.EXCESS:.2f}. Where named groups take the place of blocks, it warns if blocks score clearly worse. With "
    "--time it is avoided when the gap counts, for the model or a nearest neighbour, at equal training sizes too. "
    f"It is also avoided when the stretches differ (p ≤ {DRIFT_LEVEL}) and either gap is positive and could be large "
    "enough to matter.",
    limits="A shuffled file hides its order, and no test of the past foresees a change that is still to come. Slow "
    "drift, and a change in how features bear on the outcome, are seen only with --time. A file sorted by something "
    "that it does not hold, such as a site, can look dependent; blocks then test new sites, which may be harsher than "
    "intended.",
    check=check,
    ties_rows=True,
)
