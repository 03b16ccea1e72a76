"""What would fitting a preprocessing step before the split add?"""

from dataclasses import dataclass

from reportgen.audits.audit import Audit, work_on
from reportgen.audits.preprocessing.trials import OVERSAMPLED_ROWS, Shortcut, shortcuts
from reportgen.engine.study import Study
from reportgen.results.exhibits import Dot, Table
from reportgen.results.finding import Finding
from reportgen.results.measure import Gap, Measure
from reportgen.results.phrases import capitalised, listed, number
from reportgen.results.work import Work
from reportgen.scoring import intervals

ALWAYS_ON_LADDER = ("scaling", "selection")
USUAL_TRIALS = 8


@dataclass(frozen=True)
class Price:
    key: str
    name: str
    study: Study
    model: str | None
    """The model that stood in for the audited one, if one did."""
    before: Measure
    inside: Measure
    gap: Gap

    @property
    def scores(self) -> tuple[str, str]:
        return number(self.before.value, self.gap.decimals), number(self.inside.value, self.gap.decimals)


def run(whole: Study) -> Finding:
    prices = [_price(shortcut) for shortcut in shortcuts(whole)]
    costly = sorted((price for price in prices if price.gap.counts), key=lambda price: -price.gap.value)
    measures: dict[str, Measure] = {}
    for price in prices:
        measures |= {
            f"{price.key}_gap": price.gap.plain(),
            f"{price.key}_before": price.before,
            f"{price.key}_inside": price.inside,
        }
    return Finding(
        status="avoided" if costly else "pass",
        summary=_summary(prices, costly),
        detail="This report’s estimate fits every step inside the training folds. Whatever was done to the table "
        "before it was saved is not seen here.",
        advice=f"State that {listed(price.name for price in costly)} saw training rows only, or "
        f"{'was' if len(costly) == 1 else 'were'} not used. A pipeline that holds every step ensures it."
        if costly
        else "",
        causes=[price.key for price in costly],
        measures=measures,
        rungs=[_rung(price, whole) for price in prices if price.gap.counts or _is_routine(price, whole)],
        tables=[_table(prices, whole)],
    )


def _price(shortcut: Shortcut) -> Price:
    study = shortcut.study
    before, inside = study.predict(shortcut.before, shortcut.inside)
    model = shortcut.inside.model
    stand_in = None if (model.name, model.is_own) == (study.model.name, study.model.is_own) else model.name
    return Price(
        shortcut.key,
        shortcut.name,
        study,
        stand_in,
        study.score(before),
        study.score(inside),
        study.gap(before, inside),
    )


def _is_routine(price: Price, whole: Study) -> bool:
    return price.key in ALWAYS_ON_LADDER and price.model is None and price.study is whole


def _summary(prices: list[Price], costly: list[Price]) -> str:
    scaling = prices[0]
    verdict = "is not harmless here" if scaling.gap.counts else "makes no clear difference"
    if max(map(abs, scaling.gap.bounds)) < scaling.gap.limit or abs(scaling.gap.value) < scaling.gap.limit / 2:
        verdict = "is harmless"
    stand_in = f", with {scaling.model}" if scaling.model else ""
    about_scaling = f"Scaling before the split {verdict} ({' against '.join(scaling.scores)}{stand_in})"
    others = [price for price in costly if price is not scaling]
    if not others:
        return f"{about_scaling}, and no other step tried gains clearly from seeing the test rows."
    worst, *rest = others
    before, inside = worst.scores
    also = f" Also inflating: {listed(price.name for price in rest)}." if rest else ""
    return (
        f"{capitalised(worst.name)} before the split would have reported {before}, against {inside} when done inside "
        f"the folds{f' (with {worst.model})' if worst.model else ''}.{also} {about_scaling}."
    )


def _rung(price: Price, whole: Study) -> Dot:
    """Where the step done right does not score as the estimate does, the label says what to compare with."""
    is_apart = price.gap.counts and abs(price.inside.value - whole.estimate.value) > price.gap.limit / 2
    asides = list(filter(None, [price.model, f"{price.scores[1]} if done inside" if is_apart else ""]))
    label = f"{capitalised(price.name)} before the split" + (f" ({'; '.join(asides)})" if asides else "")
    return Dot(label, price.before, "alert" if price.gap.counts else "muted")


def _table(prices: list[Price], whole: Study) -> Table:
    study = whole.for_comparisons()
    reduction = study.reduction(whole)
    if reduction and prices[0].study is whole:
        reduction = f"{reduction.removesuffix('.')}, but for standard scaling and selection."
    rows = [
        [
            capitalised(price.name) + ("*" if price.model else ""),
            *price.scores,
            price.gap.in_brief(),
            "yes" if price.gap.counts else "no",
        ]
        for price in prices
    ]
    caption = (
        f"{capitalised(study.metric.label)} on the same folds when a step is fitted on all rows before the split, and "
        f"when it is fitted inside each training fold. A positive gap flatters.{reduction}"
    )
    if any(price.key == "oversampling" for price in prices):
        caption += " SMOTE makes up rows of the rare class; only real rows are scored"
        caption += (
            f", on a subsample of about {OVERSAMPLED_ROWS:,}." if len(study.design.rows) > OVERSAMPLED_ROWS else "."
        )
    if stand_in := next((price.model for price in prices if price.model), None):
        why = "" if study.model.is_own else f", because {study.model.name} ignores scale"
        caption += f" *Measured with {stand_in}{why}."
    return Table(caption, ["Step", "Before", "Inside", "Gap (95% CI)", "Inflates"], rows)


def foresee(whole: Study) -> Work:
    study = whole.for_comparisons()
    return work_on(study, whole, USUAL_TRIALS * study.design.fits, 1 / USUAL_TRIALS if whole.model.is_own else 1)


AUDIT = Audit(
    id="preprocessing",
    title="Preprocessing",
    section="Optimization",
    question="What would fitting a step on all rows, before the split, add?",
    method="On the same folds, fits each step once on all rows and once inside each training fold: standard and "
    "min-max scaling, imputation, feature selection, principal components, SMOTE, target encoding, and each step of "
    "the author’s pipeline. Only steps that apply to the table are tried.",
    rule=f"Avoided when a gap is at least {intervals.MATTERS} and its paired interval excludes zero.",
    limits="It prices shortcuts; it does not say that the authors took them. It cannot undo a step that was applied "
    "before the table was saved. It stops at a pipeline step that removes rows.",
    run=run,
    foresee=foresee,
)
