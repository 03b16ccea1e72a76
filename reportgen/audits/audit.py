"""What an audit is."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from msgspec import structs

from reportgen.audits.comparisons.ready_made import attributed
from reportgen.engine.study import Study
from reportgen.results import Finding, Section, Task, Work

LIGHT = 0.2  # Judgement: the share of the estimate's fits that most audits take.
LIGHT_IF_SLOW = 0.03  # Simulation: the same beside a slow model, which few of them refit.
FIXED_ROWS = 300  # Simulation: what a fit costs whatever its size, in rows.


NOT_SEEN = "This cannot be checked from the authors’ predictions."
OF_STAND_IN = "Not checked for the authors’ model; this describes only the stand-in."


def work_on(sample: Study, whole: Study, fits: int, share: float = 1, weight: float = 1) -> Work:
    """For so many fits without a search, each on that share of a fold of the sample, by a model of that weight."""
    size = (share * len(sample.design.rows) + FIXED_ROWS) / (len(whole.design.rows) + FIXED_ROWS)
    return Work(fits, fits * size * weight)


def _little(whole: Study) -> Work:
    study = whole.for_comparisons()
    # Where rows are tied, an audit or two repeat the estimate on leaky folds.
    if_slow = LIGHT_IF_SLOW * (1 if whole.design.rows_are_independent else 3)
    return work_on(study, whole, study.design.fits, weight=if_slow if whole.model.is_slow else LIGHT)


@dataclass(frozen=True)
class Need:
    """Something without which an audit is skipped."""

    is_met: Callable[[Study], bool]
    otherwise: str  # Why it is skipped, and what would enable it.


REFIT = Need(lambda study: study.model.can_refit, "It needs the model, and only its predictions were given.")
FEATURES = Need(lambda study: study.dataset.features.shape[1] > 0, "It needs the features, and the table holds none.")


@dataclass(frozen=True)
class Audit:
    id: str
    title: str
    section: Section
    question: str
    method: str
    rule: str  # When it gives each status.
    limits: str  # What it misses, and its known false alarms.
    check: Callable[[Study], Finding]
    needs: tuple[Need, ...] = ()
    tasks: Collection[Task] = ("binary", "multiclass", "regression", "survival")
    """The kinds of outcome that it knows. A new kind is added here only once every audit was checked with it."""
    causes: Collection[str] = ()  # Its checks that a checklist may name, where it holds several.
    is_about_the_model: bool = False  # Whether what it finds of a stand-in says nothing of the data or the paper.
    takes_predictions: bool = False
    """Whether it can judge stored predictions. Otherwise it runs with the stand-in, where there are features."""
    ties_rows: bool = False  # Whether its trap is one that folds can be seen to avoid.
    forecast: Callable[[Study], Work] = _little

    def run(self, study: Study) -> Finding:
        if (target := study.target).task not in self.tasks:
            return skipped(f"This audit does not apply where the outcome is read as {target.noun}.")
        if unmet := next((need for need in self.needs if not need.is_met(study)), None):
            return skipped(unmet.otherwise)
        if not (study.model.can_refit or self.takes_predictions):
            return self._with_stand_in(study)
        finding = self.check(study)
        if self.is_about_the_model and study.model.kind == "stand-in" and finding.status in ("open", "warn", "fail"):
            return structs.replace(finding, status="skipped", summary=f"{OF_STAND_IN} {finding.summary}", advice="")
        return finding

    def _with_stand_in(self, study: Study) -> Finding:
        need = REFIT if self.is_about_the_model else FEATURES
        if not need.is_met(study):
            return skipped(need.otherwise)
        finding = attributed(self.check(study.refittable), study, self.ties_rows)
        # How a stand-in was prepared and tuned clears nothing that the authors did.
        if self.section == "Optimization" and finding.status == "pass":
            return structs.replace(finding, status="skipped", summary=f"{NOT_SEEN} {finding.summary}")
        return finding


def skipped(reason: str) -> Finding:
    """Say why, and what would enable the audit."""
    return Finding(status="skipped", summary=reason)
