"""Every option, declared once for the command line and for Python."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Self, get_type_hints

import click

from reportgen.errors import InputError, unknown


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    type: Any = click.STRING
    repeated: bool = False
    comma_separated: bool = False
    count: int = 1
    """How many values it takes at once."""
    recorded: bool = True
    """Whether it bears on the numbers, and so is stored with them. Files are stored by hash, not by path."""

    @property
    def is_path(self) -> bool:
        return isinstance(self.type, click.Path)

    def convert(self, given: Any) -> Any:
        if self.is_path and hasattr(given, "columns"):
            # In Python, a DataFrame stands in for a file.
            return given
        if not (self.repeated or self.comma_separated or self.count > 1):
            if isinstance(given, list | tuple | dict | set):
                raise click.BadParameter("it takes a single value.")
            # As text, like a flag: 2.5 folds is then an error and not 2.
            return self.type(given if self.is_path else str(given))
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if self.comma_separated:
            values = [part.strip() for value in values for part in str(value).split(",") if part.strip()]
        distinct = tuple(dict.fromkeys(self.type(value) for value in values))
        if self.count > 1 and len(distinct) not in (0, self.count):
            raise click.BadParameter(f"it takes {self.count} different values.")
        return distinct


@dataclass(frozen=True)
class Effort:
    """How much work the audits do. The estimate itself always uses every row, fold and repeat."""

    permutations: int
    permutation_rows: int
    leave_one_out_units: int
    comparison_rows: int
    repeated_rows: int
    """Above this many rows one round of folds is steady enough for a comparison."""


EFFORTS = {
    "quick": Effort(99, 500, 100, 5_000, 500),
    "standard": Effort(199, 2_000, 500, 50_000, 5_000),
    "thorough": Effort(999, 10_000, 2_000, 500_000, 50_000),
}
FORMATS = ("html", "pdf", "json")
Names = tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    target: Annotated[str | None, Option("The outcome: the column to predict. Inferred if not given.", "COL")] = None
    task: Annotated[
        str | None,
        Option("Inferred from the target if not given.", type=click.Choice(["classification", "regression"])),
    ] = None
    positive: Annotated[
        Names, Option("The positive class. Several are merged against the rest.", "LABEL", repeated=True)
    ] = ()
    group: Annotated[
        str | None,
        Option("The column that ties rows to one subject. Inferred if not given; 'none' turns that off.", "COL|none"),
    ] = None
    batch: Annotated[Names, Option("A batch, site or plate column; never a feature.", "COL", repeated=True)] = ()
    time: Annotated[
        str | None, Option("When each row was collected: the model then trains on the past. Never inferred.", "COL")
    ] = None
    pair: Annotated[Names, Option("The two members of each pair, such as drug and protein.", "COL COL", count=2)] = ()
    sequence: Annotated[str | None, Option("A DNA, RNA or protein column. Inferred if not given.", "COL")] = None
    subgroup: Annotated[Names, Option("Also give the score for each level of a column.", "COL", repeated=True)] = ()
    drop: Annotated[Names, Option("Leave a column out.", "COL", repeated=True)] = ()
    keep: Annotated[Names, Option("Use a column as a feature that would be left out.", "COL", repeated=True)] = ()
    categorical: Annotated[Names, Option("Read a column's numbers as category codes.", "COL", repeated=True)] = ()
    ordinal: Annotated[Names, Option("A column's categories, in order.", "COL=a,b,c", repeated=True)] = ()
    missing: Annotated[
        Names, Option("Another way that missing cells are written.", "TOKEN|COL=TOKEN", repeated=True)
    ] = ()
    metadata: Annotated[
        str | None,
        Option("A second table with the labels, joined by identifier.", "FILE", click.Path(), recorded=False),
    ] = None
    id: Annotated[str | None, Option("The identifier to join on, if it cannot be inferred.", "COL")] = None
    transpose: Annotated[bool, Option("The file has a row for each feature.", type=click.BOOL)] = False
    sheet: Annotated[str | None, Option("The worksheet to read.", "NAME")] = None
    test: Annotated[
        str | None, Option("A held-out table, read with the same options.", "FILE", click.Path(), recorded=False)
    ] = None
    split: Annotated[str | None, Option("A column that marks rows as train or test.", "COL")] = None
    claimed: Annotated[str | None, Option("The paper's figure, to compare with.", "METRIC=SCORE")] = None
    model: Annotated[
        str | None,
        Option(
            "logistic (the default; ridge for regression), knn, tree, forest, boosting or svm; or your own, as "
            "file.py:name, module:name, or a joblib, pickle or skops file.",
            "MODEL",
        ),
    ] = None
    tune: Annotated[
        str | None,
        Option("Tune a built-in model inside each fold.", type=click.Choice(["grid", "random", "halving"])),
    ] = None
    metric: Annotated[
        str | None,
        Option("The headline metric, by its scikit-learn name. By default balanced_accuracy, or r2.", "NAME"),
    ] = None
    folds: Annotated[int, Option("Cross-validation folds.", "N", click.IntRange(min=2))] = 5
    repeats: Annotated[int, Option("Rounds of cross-validation.", "N", click.IntRange(min=1))] = 5
    seed: Annotated[int, Option("Seed of every random choice.", "N", click.IntRange(0, 2**32 - 1))] = 0
    effort: Annotated[str, Option("How much work the audits do.", type=click.Choice(list(EFFORTS)))] = "standard"
    only: Annotated[Names, Option("Run only these audits.", "ID,…", comma_separated=True)] = ()
    skip: Annotated[Names, Option("Do not run these audits.", "ID,…", comma_separated=True)] = ()
    fail_on: Annotated[
        str | None,
        Option("Exit with 1 if an audit is this bad or worse.", type=click.Choice(["warn", "fail"]), recorded=False),
    ] = None
    out: Annotated[
        str | None, Option("The folder to write to. By default <data>-audit.", "DIR", click.Path(), recorded=False)
    ] = None
    format: Annotated[
        Names,
        Option("JSON is always written.", "html,pdf,json", click.Choice(FORMATS), comma_separated=True, recorded=False),
    ] = FORMATS
    paper: Annotated[str, Option("The PDF's page size.", type=click.Choice(["a4", "letter"]), recorded=False)] = "a4"
    checklist: Annotated[
        Names,
        Option("Append a checklist.", type=click.Choice(["reforms", "tripod-ai"]), repeated=True, recorded=False),
    ] = ()
    jobs: Annotated[
        int, Option("Worker processes; -1 is one per core.", "N", click.IntRange(min=-1), recorded=False)
    ] = -1
    scheduler: Annotated[str | None, Option("Run the fits on this Dask cluster.", "ADDRESS", recorded=False)] = None
    quiet: Annotated[bool, Option("Print only errors.", type=click.BOOL, recorded=False)] = False

    @classmethod
    def from_options(cls, **given: Any) -> Self:
        """Check and convert options by name. None stands for an option that was not given."""
        converted = {}
        for name, value in given.items():
            if name not in OPTIONS:
                raise unknown("option", name, OPTIONS)
            try:
                if value is not None:
                    converted[name] = OPTIONS[name].convert(value)
            except (TypeError, AttributeError):
                raise InputError(f"{flag(name)} cannot take a value of type {type(value).__name__}.") from None
            except click.BadParameter as error:
                raise InputError(f"{flag(name)}: {error.message}") from None
        return cls(**converted)

    @property
    def workload(self) -> Effort:
        return EFFORTS[self.effort]

    def recorded(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name, option in OPTIONS.items() if option.recorded}


OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Settings, include_extras=True).items()
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
