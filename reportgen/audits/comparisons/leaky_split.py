"""The comparison that the audits of dependence share: a leaky split against a sound one."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.audits.audit import Need
from reportgen.dependence.units import Merge
from reportgen.designs.design import Design
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import memoriser
from reportgen.predictors.predictor import Predictor
from reportgen.results import Dot, Dots, Figure, Finding, Gap, Measure, capitalised, number, percent
from reportgen.scoring import intervals

PROBE_ROWS = 3_000  # Budget.
NEGLIGIBLE = 0.02  # Judgement: a cause that joins a smaller share of the rows cannot move a score.
LARGE = 0.10 / intervals.MATTERS  # Judgement: a gap of 0.10 is no pass, however few the units.
RULE = (
    f"Avoided when the leaky split improves the model or a nearest neighbour by {intervals.MATTERS}, with a paired "
    "interval that excludes zero, or the model by 0.10."
)
SEARCHED = Need(lambda study: study.settings.group != "none", "Turned off on request (--group none).")


@dataclass(frozen=True)
class Comparison:
    sound: Measure
    leaky: Measure
    gap: Gap


@dataclass(frozen=True)
class SplitBias:
    study: Study  # Under the sound design.
    split: str  # What to call the leaky one.
    own: Comparison
    probe: Comparison
    reduction: str
    is_headline: bool = True  # Whether the sound design is the estimate's.

    @property
    def is_trap(self) -> bool:
        return self.own.gap.counts or self.probe.gap.counts or self.own.gap.value >= LARGE * self.own.gap.limit

    def scores(self, sound: str) -> str:
        """A sentence, but for its capital. `sound` says how the sound score was got: 'on unseen patients'."""
        own, probe = self.own, self.probe
        leaky = number(own.leaky.value, own.sound.digits)
        scores = f"a {self.split} scores {leaky}, against {own.sound.text()} {sound}"
        if own.gap.counts:
            return f"{scores}."
        if probe.gap.counts:
            verdict = "is small" if own.gap.bounds[0] > 0 else "may be chance"
            return f"{scores}. The difference {verdict}, but a model that memorises rows gains {probe.gap.size()}."
        return f"{scores}, though the difference is uncertain." if self.is_trap else f"{scores}: no clear difference."

    def finding(self, name: str, summary: str, ignored: str, advice: str, detail: str, **measures: float) -> Finding:
        """Avoided or passed, with the figure and the rung. `ignored` is what the leaky split overlooks."""
        gaps = (
            f"The difference between the two splits is {self.own.gap.with_interval()} for the model, and "
            f"{self.probe.gap.with_interval()} for a nearest-neighbour model."
        )
        scores: dict[str, Measure] = {}
        for prefix, pair in (("", self.own), ("probe_", self.probe)):
            scores |= {f"{prefix}stratified": pair.leaky, f"{prefix}{self.study.design.kind}": pair.sound}
            scores[f"{prefix}gap"] = pair.gap.plain()
        return Finding(
            status="avoided" if self.is_trap else "pass",
            summary=summary if self.is_headline else f"{summary} The main estimate uses an even stricter split.",
            detail=f"{detail} {gaps}".strip(),
            advice=advice if self.is_trap else "",
            measures=scores | {key: Measure(value) for key, value in measures.items()},
            rungs=[self.rung(ignored)],
            figures=[self._figure(name, ignored)] if self.is_trap else [],
        )

    def rung(self, ignored: str) -> Dot:
        label = f"{capitalised(self.split)} that ignores {ignored}"
        matters = self.is_trap and self.own.gap.value >= self.own.gap.limit
        return Dot(label, self.own.leaky, "alert" if matters else "muted", self.own.sound.value)

    def _figure(self, name: str, ignored: str) -> Figure:
        dots = []
        for model, pair in (("The model", self.own), ("Nearest neighbour", self.probe)):
            dots.append(Dot(f"{model}, allowing for {ignored}", pair.sound))
            dots.append(Dot(f"{model}, {self.split}", pair.leaky, "alert" if pair.gap.counts else "muted"))
        caption = (
            f"Scores with 95% confidence intervals when the split allows for {ignored}, and when it does not. A "
            "nearest-neighbour model memorises rows, so it reveals leakage that a simpler model may "
            f"hide.{self.reduction}"
        )
        return Figure(name, caption, [Dots(capitalised(self.study.metric.label), dots)])


def bias_from(study: Study, leaky: Design) -> SplitBias:
    probing = study.for_comparisons(PROBE_ROWS)
    sample = replace(leaky, rows=probing.design.rows, repeats=probing.design.repeats)
    own = compare(study, leaky, study.model)
    probe = compare(probing, sample, memoriser(study.target))
    split = "random split" if leaky.unit == "row" else f"split by {leaky.unit}"
    return SplitBias(study, split, own, probe, probing.reduction(study).replace("Measured", "That model is measured"))


def compare(study: Study, leaky: Design, model: Predictor) -> Comparison:
    (sound,), (random,) = study.predict(model), study.on(leaky).predict(model)
    if study.design.tests_every_row:
        return Comparison(study.score(sound), study.on(leaky).score(random), study.gap(random, sound))
    # Paired over units: over periods, the drift that is being measured would count as noise.
    later = study.on(leaky.among(sound.rows))
    random = random.among(later.design.rows)
    return Comparison(study.score(sound), later.score(random), later.gap(random, sound))


def bias_of(study: Study, merge: Merge) -> SplitBias:
    """What this cause adds to the earlier ones, so that no gap is reported twice."""
    design, merges = study.design, study.design.dependence.merges
    later = sum(other.joins for other in merges[merges.index(merge) + 1 :])
    is_headline = not design.splitter.is_ordered and later < NEGLIGIBLE * len(design.units)
    sound = design if is_headline else design.regrouped(merge.after.unit, merge.after.units)
    bias = bias_from(study.on(sound), design.regrouped(merge.before.unit, merge.before.units))
    return replace(bias, is_headline=is_headline)


def crossing(study: Study, merge: Merge) -> float:
    """The share of the leaky split's test rows that are tied to a training row."""
    folds, units = study.design.regrouped(merge.before.unit, merge.before.units).partition(), merge.after.units
    return float(np.concatenate([np.isin(units[fold.test], units[fold.train]) for fold in folds]).mean())


def with_giant(finding: Finding, merge: Merge, what: str) -> Finding:
    """A warning in place of the finding, if many rows had to be left untied."""
    if merge.loose < NEGLIGIBLE * len(merge.after.units):
        return finding
    return Finding(
        status="warn",
        summary="The estimate holds only for rows that resemble training rows: "
        f"{percent(merge.loose / len(merge.after.units))} of the rows are linked as {what} into one group that is too "
        "large for any split to keep together.",
        detail=finding.summary,
        advice="Say that the score holds for close variants of these rows, or test on rows from another source.",
        measures=finding.measures | {"loose": Measure(merge.loose)},
        rungs=finding.rungs,
    )
