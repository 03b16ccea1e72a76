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
        f"For {percent(found.share)} of {noun}s the most similar {noun} lies within {found.reach:,} "
        f"{'lines' if noun == 'row' else 'places'} in the file, against {percent(found.chance)} by chance."
    )
    finding = _in_blocks(study, likeness) if found.are_dependent else _independent(study, found, likeness)
    measures = {"share": found.share, "chance": found.chance, "p_value": found.p_value}
    return replace(finding, measures=finding.measures | {key: Measure(value) for key, value in measures.items()})


def _independent(study: Study, found: SerialDependence, likeness: str) -> Finding:
    is_significant = found.p_value < serial.SIGNIFICANCE
    summary = (
        "Neighbouring rows are slightly alike, but too little to need a split into blocks."
        if is_significant
        else "Neighbouring rows are no more alike than expected by chance."
    )
    # A sparse column can run in order by luck, so this does not say that anyone sorted by it.
    keys = listed(map(quoted, found.sorted_by), 3)
    sorting = f" This comparison allows for the trend in {keys} down the file." if keys else ""
    return Finding("pass", summary, f"{likeness}{sorting} {HOW_TO_SAY}")


def _in_blocks(study: Study, likeness: str) -> Finding:
    is_handled = study.design.splitter.is_ordered
    blocked = study if is_handled else study.on(in_blocks(study.design, study.dataset))
    bias = leaky_split.bias_from(blocked, study.design.unordered())
    advice = (
        "Find out what neighbouring rows share, and name it with --group, --batch or --time. Until then, test on "
        "blocks of consecutive rows."
    )
    alike = f"Neighbouring {study.design.unit}s resemble each other"
    summary = f"{alike}. {capitalised(bias.scores('on blocks of consecutive rows'))}"
    finding = bias.finding("order", summary, "row order", advice, likeness)
    if is_handled:
        return replace(finding, status="avoided", advice=advice)
    if not bias.own.gap.counts:
        summary = (
            f"{alike}, but testing on blocks of consecutive rows gives {bias.own.sound.text()}, which is not clearly "
            "worse than the estimate."
        )
        return Finding("pass", summary, finding.detail, measures=finding.measures)
    summary = (
        f"{alike}, and the estimate does not allow for this. On blocks of consecutive rows the score is "
        f"{bias.own.sound.text()}, against {study.estimate.text()}."
    )
    return replace(finding, status="warn", summary=summary, rungs=[])


def _in_time(study: Study, p_value: float) -> Finding:
    bias = leaky_split.bias_from(study, study.design.unordered())
    advice = "Train and tune on earlier rows, test on later ones, and say so in the paper."
    changes = f"The features, the outcome or their relationship change over time (p ≤ {DRIFT_LEVEL})"
    drifts = p_value <= DRIFT_LEVEL
    detail = "Both splits are scored on the same later rows."
    finding = bias.finding(
        "order", capitalised(bias.scores("when training on earlier rows only")), "time", advice, detail
    )
    measures = finding.measures | {"drift_p_value": Measure(p_value)}
    finding, own = replace(finding, columns=[str(study.settings.time)], measures=measures), bias.own
    # A few periods make a wide interval, so a gap seldom counts even where the drift is plain.
    may_gain = any(gap.value > 0 and gap.bounds[1] >= gap.limit for gap in (own.gap, bias.probe.gap))
    if drifts and may_gain and not bias.is_trap:
        return replace(
            finding,
            status="avoided",
            summary=f"{changes}. A {bias.split} scores {number(own.leaky.value, own.sound.digits)}, against "
            f"{own.sound.text()} when training on earlier rows only, though the difference is uncertain.",
            advice=advice,
        )
    if drifts:
        return replace(finding, detail=f"{changes}. {finding.detail}")
    if not bias.is_trap or _outlasts_size(study, bias):
        return finding
    return replace(
        finding,
        status="pass",
        summary=f"There is no clear sign of drift. Training on earlier rows scores {own.sound.text()} and a "
        f"{bias.split} {number(own.leaky.value, own.sound.digits)}, but with training sets of equal size there is no "
        "clear difference.",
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
    method="With --time, compares training on earlier rows with a random split, on the same later rows, and tests "
    "whether the outcome, the features or their relationship differ between periods. Otherwise it finds the share of "
    "rows whose most similar row is nearby in the file. It compares that share with shuffles within class and batch, "
    "allowing for sorted columns. If the share is high, the estimate uses blocks of consecutive rows.",
    rule=f"Blocks are used, and the status is avoided, when p < {serial.SIGNIFICANCE} and the share exceeds chance by "
    f"{serial.EXCESS:.2f}. Where named groups take the place of blocks, it warns if blocks score clearly worse. With "
    "--time it is avoided when a random split clearly improves the model or a nearest neighbour, even at equal "
    f"training sizes; or when periods differ (p ≤ {DRIFT_LEVEL}) and either gain is positive and could matter.",
    limits="A shuffled file hides its order, and no test of the past foresees future change. Slow drift, and a "
    "changing relationship between features and outcome, are seen only with --time. A file sorted by something "
    "unrecorded, such as a site, can look dependent; blocks then test new sites, which may be harsher than intended.",
    check=check,
    ties_rows=True,
)
