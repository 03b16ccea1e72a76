"""The comparison that the audits of dependence share: a careless split against a careful one."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.audits.audit import skipped
from reportgen.dependence.units import Tie
from reportgen.designs.design import Design
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import memoriser
from reportgen.predictors.predictor import Model
from reportgen.results.exhibits import Dot, Dots, Figure
from reportgen.results.finding import Finding
from reportgen.results.measure import Gap, Measure
from reportgen.results.phrases import capitalised, number, percent
from reportgen.scoring import intervals

PROBE_ROWS = 3_000
NEGLIGIBLE = 0.02
"""A cause that joins or leaves loose a smaller share of the rows cannot move a score."""
RULE = (
    f"Avoided when the gap for the model or for the nearest neighbour is at least {intervals.MATTERS} and its paired "
    "interval excludes zero."
)
TURNED_OFF = skipped("Turned off on request (--group none).")


@dataclass(frozen=True)
class Comparison:
    careful: Measure
    careless: Measure
    gap: Gap


@dataclass(frozen=True)
class Price:
    study: Study
    """Under the careful design."""
    split: str
    """What to call the careless one."""
    own: Comparison
    probe: Comparison
    reduction: str

    @property
    def is_trap(self) -> bool:
        return self.own.gap.counts or self.probe.gap.counts

    def scores(self, careful: str) -> str:
        """`careful` says how the careful score was got: 'on unseen patients'."""
        own, probe = self.own, self.probe
        scores = (
            f"a {self.split} would have reported {number(own.careless.value, own.careful.digits)}, against "
            f"{own.careful.text()} {careful}"
        )
        if own.gap.counts:
            return f"{scores}."
        if probe.gap.counts:
            verdict = "small" if own.gap.bounds[0] > 0 else "within the noise"
            return f"{scores}. That gap is {verdict}, but a model that memorises gains {probe.gap.size()}."
        return f"{scores}: no clear gain."

    def finding(self, name: str, summary: str, ignored: str, advice: str, detail: str, **measures: float) -> Finding:
        """Avoided or passed, with the figure and the rung. `ignored` is what the careless split overlooks."""
        gaps = (
            f"The gap is {self.own.gap.with_interval()} for the model and {self.probe.gap.with_interval()} for a "
            "nearest neighbour."
        )
        scores: dict[str, Measure] = {}
        for prefix, pair in (("", self.own), ("probe_", self.probe)):
            kind = "grouped" if name != "order" else self.study.design.kind
            scores |= {f"{prefix}stratified": pair.careless, f"{prefix}{kind}": pair.careful}
            scores[f"{prefix}gap"] = pair.gap.plain()
        return Finding(
            status="avoided" if self.is_trap else "pass",
            summary=summary,
            detail=f"{detail} {gaps}".strip(),
            advice=advice if self.is_trap else "",
            measures=scores | {key: Measure(value) for key, value in measures.items()},
            rungs=[self.rung(ignored)],
            figures=[self._figure(name, ignored)] if self.is_trap else [],
        )

    def rung(self, ignored: str) -> Dot:
        label = f"{capitalised(self.split)} that ignores {ignored}"
        matters = self.is_trap and self.own.gap.value >= self.own.gap.limit
        return Dot(label, self.own.careless, "alert" if matters else "muted")

    def _figure(self, name: str, ignored: str) -> Figure:
        dots = []
        for model, pair in (("The model", self.own), ("Nearest neighbour", self.probe)):
            dots.append(Dot(f"{model}, allowing for {ignored}", pair.careful))
            dots.append(Dot(f"{model}, {self.split}", pair.careless, "alert" if pair.gap.counts else "muted"))
        caption = (
            f"Scores with 95% intervals when the split allows for {ignored}, and when it does not. The nearest "
            f"neighbour memorises, so it shows a leak that a simpler model may hide.{self.reduction}"
        )
        return Figure(name, caption, [Dots(capitalised(self.study.metric.label), dots)])


def price(study: Study, careless: Design) -> Price:
    probing = study.for_comparisons(PROBE_ROWS)
    sample = replace(careless, rows=probing.design.rows, repeats=probing.design.repeats)
    own = compare(study, careless, study.model)
    probe = compare(probing, sample, memoriser(len(study.dataset.target.classes)))
    split = "random split" if careless.unit == "row" else f"split by {careless.unit}"
    return Price(study, split, own, probe, probing.reduction(study).replace("Measured", "It is measured"))


def compare(study: Study, careless: Design, model: Model) -> Comparison:
    (careful,), (random,) = study.predict(model), study.on(careless).predict(model)
    if study.design.kind != "temporal":
        return Comparison(study.score(careful), study.on(careless).score(random), study.gap(random, careful))
    # Paired over units: over periods, the drift that is being priced would count as noise.
    later = study.on(careless.among(careful.rows))
    random = random.among(later.design.rows)
    return Comparison(study.score(careful), later.score(random), later.gap(random, careful))


def price_of(study: Study, tie: Tie) -> Price:
    """What this cause adds to the earlier ones, so that no gap is reported twice."""
    design, ties = study.design, study.design.dependence.ties
    later = sum(other.joins for other in ties[ties.index(tie) + 1 :])
    is_headline = design.kind == "grouped" and later < NEGLIGIBLE * len(design.units)
    careful = design if is_headline else design.regrouped(tie.after.unit, tie.after.units)
    return price(study.on(careful), design.regrouped(tie.before.unit, tie.before.units))


def crossing(study: Study, tie: Tie) -> float:
    """The share of the careless split's test rows that are tied to a training row."""
    folds, units = study.design.regrouped(tie.before.unit, tie.before.units).partition(), tie.after.units
    return float(np.concatenate([np.isin(units[fold.test], units[fold.train]) for fold in folds]).mean())


def with_giant(finding: Finding, tie: Tie, what: str) -> Finding:
    """A warning in place of the finding, if many rows had to be left untied."""
    if tie.loose < NEGLIGIBLE * len(tie.after.units):
        return finding
    return Finding(
        status="warn",
        summary=f"{percent(tie.loose / len(tie.after.units))} of the rows are linked as {what} into a group that holds "
        "most of the table or of a class. No split can keep it whole, so the estimate is for rows that resemble "
        "training rows.",
        detail=finding.summary,
        advice="Say that the score holds for close variants of these rows, or test on rows from another source.",
        measures=finding.measures | {"loose": Measure(tie.loose)},
        rungs=finding.rungs,
    )
