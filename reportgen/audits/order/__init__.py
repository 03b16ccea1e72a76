"""Do rows that are close in time or in the file depend on each other?"""

import numpy as np
from msgspec.structs import replace

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.comparisons import leaky_split as careless
from reportgen.audits.comparisons.leaky_split import Price
from reportgen.audits.order import drift
from reportgen.dependence import serial as search
from reportgen.dependence.serial import Neighbours
from reportgen.designs.design import Fold
from reportgen.designs.ordered import Temporal
from reportgen.designs.planning import in_blocks
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import memoriser
from reportgen.predictors.predictor import Model
from reportgen.results.finding import Finding
from reportgen.results.measure import Gap, Measure
from reportgen.results.phrases import capitalised, listed, number, percent, quoted
from reportgen.scoring.predictions import Predicted, Predictions

HOW_TO_SAY = "To train on earlier rows and test on later ones, name a column of dates with --time."


def run(study: Study) -> Finding:
    design = study.design
    if isinstance(design, Temporal):
        return _in_time(study, drift.p_value(study.dataset, design))
    if study.settings.group == "none":
        return careless.TURNED_OFF
    if study.dataset.pairs.shape[1]:
        return skipped(f"Pairs that share a member are alike wherever they are in the file. {HOW_TO_SAY}")
    if (found := design.dependence.neighbours) is None:
        return skipped(f"Row order cannot be tested on fewer than {search.FEWEST_ROWS} {design.unit}s. {HOW_TO_SAY}")

    noun = design.unit
    likeness = (
        f"for {percent(found.share)} of {noun}s the most similar one is within {found.reach:,} "
        f"{'lines' if noun == 'row' else 'places'}, against {percent(found.chance)} by chance"
    )
    finding = _in_blocks(study, likeness) if found.are_dependent else _independent(study, found, likeness)
    measures = {"share": found.share, "chance": found.chance, "p_value": found.p_value}
    return replace(finding, measures=finding.measures | {key: Measure(value) for key, value in measures.items()})


def _independent(study: Study, found: Neighbours, likeness: str) -> Finding:
    verdict = (
        "Row order matters too little to split by" if found.p_value < search.LUCK else "Row order shows no dependence"
    )
    keys = listed(map(quoted, found.sorted_by), 3)
    return Finding(
        status="pass",
        summary=f"{verdict}: {likeness}.",
        detail=(f"The file is sorted by {keys}, which this check allows for. " if keys else "") + HOW_TO_SAY,
    )


def _in_blocks(study: Study, likeness: str) -> Finding:
    is_handled = study.design.kind == "blocked"
    blocked = study if is_handled else study.on(in_blocks(study.design, study.dataset))
    price = careless.price(blocked, study.design.unordered())
    advice = (
        "Find out what neighbouring rows share, and name it with --group, --batch or --time. Until then, test on "
        "blocks of consecutive rows."
    )
    summary = f"Neighbouring {study.design.unit}s are alike, and {price.scores('on blocks of consecutive rows')}"
    finding = price.finding("order", summary, "row order", advice, f"{capitalised(likeness)}.")
    if is_handled:
        return replace(finding, status="avoided", advice=advice)
    if not price.own.gap.counts:
        scores = f"Blocks of the file score {price.own.careful.text()}, not clearly worse than the estimate"
        return replace(
            finding, status="pass", summary=f"{scores}, although {likeness}.", advice="", rungs=[], figures=[]
        )
    summary = (
        f"Neighbouring {study.design.unit}s are alike, which the estimate does not allow for: on blocks of the file "
        f"the score is {price.own.careful.text()}, against {study.estimate.text()}."
    )
    return replace(finding, status="warn", summary=summary, rungs=[])


def _in_time(study: Study, p_value: float) -> Finding:
    price = careless.price(study, study.design.unordered())
    advice = "Train on the past and test on the future, tuning included, and say so in the paper."
    changes = f"The features, the outcome or their link change over time (p ≤ {drift.LUCK})"
    drifts = p_value <= drift.LUCK
    detail = "Both are scored on the same later rows."
    finding = price.finding("order", capitalised(price.scores("when training on the past")), "time", advice, detail)
    measures = finding.measures | {"drift_p_value": Measure(p_value)}
    finding, own = replace(finding, columns=[str(study.settings.time)], measures=measures), price.own
    # A few periods make a wide interval, so a gap seldom counts even where the drift is plain.
    may_gain = any(gap.value > 0 and gap.bounds[1] >= gap.limit for gap in (own.gap, price.probe.gap))
    if drifts and may_gain and not price.is_trap:
        return replace(
            finding,
            status="avoided",
            summary=f"{changes}. A {price.split} would have reported "
            f"{number(own.careless.value, own.careful.digits)}, against {own.careful.text()} when training on the "
            "past; what it can add is unsure.",
            advice=advice,
        )
    if drifts:
        return replace(finding, detail=f"{changes}. {finding.detail}")
    if not price.is_trap or _outlasts_size(study, price):
        return finding
    return replace(
        finding,
        status="pass",
        summary=f"Training on the past scores {own.careful.text()} and a {price.split} "
        f"{number(own.careless.value, own.careful.digits)}. With training sets of equal size there is no clear gap, "
        "so drift is not shown.",
        advice="",
        rungs=[replace(rung, tone="muted") for rung in finding.rungs],
        figures=[],
    )


def _outlasts_size(study: Study, price: Price) -> bool:
    """The past is smaller than a random split's training set, which lowers the score without any drift."""
    probing, probe = study.for_comparisons(careless.PROBE_ROWS), memoriser(len(study.dataset.target.classes))
    return (price.own.gap.counts and _gap_at_equal_size(study.for_comparisons(), study.model).counts) or (
        price.probe.gap.counts and _gap_at_equal_size(probing, probe).counts
    )


def _gap_at_equal_size(study: Study, model: Model) -> Gap:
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


AUDIT = Audit(
    id="order",
    title="Row order and time",
    section="Data",
    question="Do rows that are close in time or in the file depend on each other?",
    method="With --time, compares training on the past with a random split, on the same later rows, and tests whether "
    "the outcome, the features or their link differ between stretches of time. Without it, counts the rows whose "
    "most similar row is close by in the file, against shuffles within each class and batch, after allowing for "
    "any column that the file is sorted by. If they are many, the estimate uses blocks of the file.",
    rule=f"Blocks are used, and the status is avoided, when p < {search.LUCK} and the share exceeds chance by "
    f"{search.EXCESS:.2f}. Where named groups take the place of blocks, it warns if blocks score clearly worse. With "
    "--time it is avoided when the gap counts, for the model or a nearest neighbour, at equal training sizes too. "
    f"It is also avoided when the stretches differ (p ≤ {drift.LUCK}) and either gap is positive and could be large "
    "enough to matter.",
    limits="A shuffled file hides its order, and no test of the past foresees a change that is still to come. Slow "
    "drift, and a change in how features bear on the outcome, are seen only with --time. A file sorted by something "
    "that it does not hold, such as a site, can look dependent; blocks then test new sites, which may be harsher than "
    "intended.",
    run=run,
)
