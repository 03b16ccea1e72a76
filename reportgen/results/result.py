"""The whole of report.json."""

import datetime
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

from reportgen.results.exhibits import Figure, Table
from reportgen.results.finding import Corrected, Finding
from reportgen.results.measure import Measure
from reportgen.results.participants import Participants
from reportgen.results.validation import Cohort, Sites

Task: TypeAlias = Literal["binary", "multiclass", "regression", "survival"]
DesignKind: TypeAlias = Literal["stratified", "shuffled", "grouped", "blocked", "temporal", "given"]
ModelKind: TypeAlias = Literal["stand-in", "own", "predictions"]
Guideline: TypeAlias = Literal["tripod-ai", "reforms"]
UNREAD = "not read by the model"  # Why a column is excluded, where no option would bring it back.


def option_for(role: str) -> str:
    """The option that gives an input. The second cohort's role is 'test 2'."""
    return role.partition(" ")[0]


class DataSummary(Struct, frozen=True):
    rows: int
    features: int
    target: str
    task: Task
    classes: dict[str, int]
    positive: str | None
    groups: int | None
    excluded: dict[str, str]
    categorical_features: int
    encoded_features: int
    missing_cells: int
    events: int | None = None  # For a time to an event, as are the next three.
    duration: str | None = None  # The column of follow-up times.
    horizon: float | None = None
    median_follow_up: float | None = None


class ModelSummary(Struct, frozen=True):
    name: str  # In words, to stand in a sentence.
    is_own: bool  # Whether `kind` is other than a stand-in.
    steps: list[str]
    estimator: str  # The final estimator and its hyperparameters, as scikit-learn prints them.
    decision: str = ""
    regularisation: str = ""
    interpretability: str = ""
    parameters: int | None = None
    kind: ModelKind = "stand-in"
    step_names: list[str] = []  # The steps that do the work, without their settings and containers.
    is_tuned: bool = False
    is_stacked: bool = False
    is_black_box: bool | None = None  # None where it cannot be told.


class Estimate(Measure, frozen=True, kw_only=True):
    metric: str
    design: DesignKind
    label: str  # The metric, in words.
    unit: str  # What counts as independent: row, subject.
    unseen: str  # What the score generalises to: unseen subjects.
    blocks: str  # What the jackknife leaves out in turn.
    scheme: str  # The cross-validation, in words.
    folds: int
    repeats: int
    tested_rows: int
    test_rows: tuple[int, int]  # The smallest and the largest test fold.
    cut_off: str = ""  # For two classes, a sentence on when a row is called positive.
    guess: float | None = None  # The score of the best guess that ignores the features.


class Run(Struct, frozen=True):
    """The only part that may differ between two runs on the same data, settings and versions."""

    date: datetime.date
    versions: dict[str, str]
    machine: str
    workers: int
    files: dict[str, str]
    fits: int
    seconds: dict[str, float]
    model_name: str = ""  # Of the authors' model in its file.
    build: str = ""  # Of reportgen. Empty up to 0.2.0.
    arithmetic: str = ""  # The linear algebra routines, which are chosen for the processor.
    column_types: dict[str, dict[str, str]] = {}  # By role, the types in a data frame that a CSV file would lose.

    def argument(self, role: str) -> str | None:
        """An input as the command line would give it, if it was a file."""
        file = self.files.get(role)
        return f"{file}:{self.model_name}" if file and role == "model" and self.model_name else file


class Statement(Struct, frozen=True, forbid_unknown_fields=True):
    """What the authors say, in their own words."""

    publication: dict[str, str] = {}
    answers: dict[str, str] = {}  # By DOME topic, as in 'dataset.provenance'.
    checklists: dict[Guideline, dict[str, str]] = {}  # By guideline, and then by item.
    findings: dict[str, str] = {}  # By audit.


class PageLayout(Struct, frozen=True):
    paper: Literal["a4", "letter"] = "a4"
    checklists: list[Guideline] = []


class Result(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    data: DataSummary
    inputs: dict[str, str]
    settings: dict[str, Any]
    model: ModelSummary
    estimate: Estimate
    corrected: Corrected | None = None  # The worst that any audit offers.
    metrics: dict[str, Measure]
    metric_labels: dict[str, str] = {}
    cohorts: list[Cohort] = []
    own_rows: Cohort | None = None  # Beside cohorts, the rows behind the estimate in the same form.
    sites: Sites | None = None
    participants: Participants | None = None
    notes: list[str]  # What was inferred, and each departure from the defaults.
    lost: list[str] = []  # The parts that an error kept out of it.
    ladder: Figure
    figures: list[Figure]
    tables: list[Table]
    audits: list[Finding]
    authors: Statement = msgspec.field(default_factory=Statement)
    layout: PageLayout = msgspec.field(default_factory=PageLayout)
    run: Run

    def finding(self, audit: str) -> Finding | None:
        """An audit's finding, if it ran to its end."""
        return next((f for f in self.audits if f.id == audit and f.was_checked), None)

    @property
    def other_inputs(self) -> list[str]:
        """The roles of what a rerun needs besides the data."""
        files = [role for role in self.inputs if option_for(role) in ("metadata", "test", "predictions", "script")]
        return files + ["model"] * (self.model.kind == "own")

    @property
    def turned_off(self) -> set[str]:
        """The audits that --only or --skip left out."""
        only, skip = (set(self.settings.get(option) or ()) for option in ("only", "skip"))
        return {finding.id for finding in self.audits if finding.id in skip or (only and finding.id not in only)}

    def to_json(self) -> bytes:
        # The hook meets only NumPy's scalars.
        return msgspec.json.format(msgspec.json.encode(self, enc_hook=lambda scalar: scalar.item()), indent=1)
