"""Every option, declared once for the command line and for Python."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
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
    count: int = 1  # How many values it takes at once.
    recorded: bool = True
    """Whether it bears on the numbers, and so is stored with them. Files are stored by hash, not by path."""

    @property
    def is_path(self) -> bool:
        return isinstance(self.type, click.Path)

    def with_paths(self, given: Any, change: Callable[[Any], str]) -> str | list[str]:
        """Its path, or each of its paths, changed."""
        return list(map(change, given)) if isinstance(given, list | tuple) else change(given)

    def convert(self, given: Any) -> Any:
        if self.is_path and self.repeated:
            return tuple(
                map(replace(self, repeated=False).convert, given if isinstance(given, list | tuple) else [given])
            )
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


class Risk(click.ParamType):  # type: ignore[type-arg]  # Older versions of click take no type here.
    name = "risk"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if not 0 < (risk := float(click.FLOAT(value))) < 1:
            self.fail(f"{value} is not a risk above 0 and below 1. For 10%, give 0.1.", param, ctx)
        return risk


@dataclass(frozen=True)
class Effort:
    """How much work the audits do. The estimate itself always uses every row, fold and repeat."""

    permutations: int
    permutation_rows: int
    leave_one_out_units: int
    comparison_rows: int
    repeated_rows: int  # Above this many rows one round of folds is steady enough for a comparison.
    stops_early: bool = True  # Whether work that can no longer change a verdict is left out.


EFFORTS = {
    "quick": Effort(99, 500, 100, 5_000, 500),
    "standard": Effort(199, 2_000, 500, 50_000, 5_000),
    "thorough": Effort(999, 10_000, 2_000, 500_000, 50_000, stops_early=False),
}
Unrecorded = partial(Option, recorded=False)
Repeated = partial(Option, repeated=True)
FORMATS = ("html", "pdf", "json")
NEVER_IN_A_FILE = ("scheduler", "script")  # A settings file must not send data away, nor run code.
Names = tuple[str, ...]
Text = str | None


@dataclass(frozen=True)
class Settings:
    target: Annotated[Text, Option("The outcome: the column to predict. Inferred if not given.", "COL")] = None
    task: Annotated[Text, Option("Inferred if not given.", type=click.Choice(["classification", "regression"]))] = None
    positive: Annotated[Names, Repeated("The positive class. Several are merged against the rest.", "LABEL")] = ()
    duration: Annotated[Text, Option("Each row's follow-up time, which makes --target an event flag.", "COL")] = None
    horizon: Annotated[
        float | None,
        Option(
            "The time at which risks are judged, in the units of --duration.", "T", click.FloatRange(0, min_open=True)
        ),
    ] = None
    group: Annotated[
        Text,
        Option("The column that ties rows to one subject. Inferred if not given; 'none' turns that off.", "COL|none"),
    ] = None
    batch: Annotated[Names, Repeated("A batch, site or plate column; never a feature.", "COL")] = ()
    time: Annotated[Text, Option("When each row was collected, to train on the past. Never inferred.", "COL")] = None
    pair: Annotated[Names, Option("The two members of each pair, such as drug and protein.", "COL COL", count=2)] = ()
    sequence: Annotated[Text, Option("A DNA, RNA or protein column. Inferred if not given.", "COL")] = None
    subgroup: Annotated[Names, Repeated("Also give the score for each level of a column.", "COL")] = ()
    covariate: Annotated[
        Names, Repeated("What is already known, which the model must add to. By default age and sex.", "COL")
    ] = ()
    feature: Annotated[Names, Repeated("Use only these features: a name, or a pattern like 'gene_*'.", "COL")] = ()
    drop: Annotated[Names, Repeated("Hide a column from the model, though not from the audits.", "COL")] = ()
    keep: Annotated[Names, Repeated("Use a column as a feature that would be left out.", "COL")] = ()
    categorical: Annotated[Names, Repeated("Read a column's numbers as category codes.", "COL")] = ()
    ordinal: Annotated[Names, Repeated("A column's categories, in order.", "COL=a,b,c")] = ()
    missing: Annotated[Names, Repeated("Another way that missing cells are written.", "TOKEN|COL=TOKEN")] = ()
    metadata: Annotated[Text, Unrecorded("A table with the labels, joined by identifier.", "FILE", click.Path())] = None
    id: Annotated[Text, Option("The identifier to join on, if it cannot be inferred.", "COL")] = None
    transpose: Annotated[bool, Option("The file has a row for each feature.", type=click.BOOL)] = False
    sheet: Annotated[Text, Option("The worksheet to read.", "NAME")] = None
    metadata_sheet: Annotated[Text, Option("The worksheet of --metadata.", "NAME")] = None
    test: Annotated[
        Names, Unrecorded("A held-out cohort, read with the same options.", "FILE", click.Path(), repeated=True)
    ] = ()
    split: Annotated[Text, Option("A column that marks rows as train or test.", "COL")] = None
    score: Annotated[
        Names, Repeated("Your predictions, to audit as they stand: one column, or one for each class.", "COL")
    ] = ()
    predictions: Annotated[
        Text, Unrecorded("A table of your predictions, joined by identifier or by 'row'.", "FILE", click.Path())
    ] = None
    fold_column: Annotated[Text, Option("Your own fold of each row, to be audited.", "COL")] = None
    claimed: Annotated[Text, Option("The paper's figure, to compare with.", "METRIC=SCORE")] = None
    script: Annotated[Text, Unrecorded("Your whole analysis, to rerun on shuffled labels.", "COMMAND")] = None
    script_score: Annotated[
        Text, Option("A regular expression that captures its score. By default the last number printed.", "PATTERN")
    ] = None
    script_timeout: Annotated[int, Unrecorded("The limit on each of its runs.", "SECONDS", click.IntRange(min=1))] = (
        1800
    )
    model: Annotated[
        Text,
        Option(
            "logistic (the default; ridge for regression, cox for survival), knn, tree, forest, boosting or svm; or "
            "your own, as file.py:name, module:name, or a joblib, pickle or skops file.",
            "MODEL",
        ),
    ] = None
    tune: Annotated[
        Text, Option("Tune a built-in model inside each fold.", type=click.Choice(["grid", "random", "halving"]))
    ] = None
    metric: Annotated[Text, Option("The headline metric; by default the claim's, or else the task's.", "NAME")] = None
    threshold: Annotated[
        float | None, Option("The risk from which a row is called positive, such as 0.1.", "P", Risk())
    ] = None
    folds: Annotated[int, Option("Cross-validation folds.", "N", click.IntRange(min=2))] = 5
    repeats: Annotated[int, Option("Rounds of cross-validation.", "N", click.IntRange(min=1))] = 5
    seed: Annotated[int, Option("Seed of every random choice.", "N", click.IntRange(0, 2**32 - 1))] = 0
    effort: Annotated[str, Option("How much work the audits do.", type=click.Choice(list(EFFORTS)))] = "standard"
    only: Annotated[Names, Option("Run only these audits.", "ID,…", comma_separated=True)] = ()
    skip: Annotated[Names, Option("Do not run these audits.", "ID,…", comma_separated=True)] = ()
    fail_on: Annotated[
        Text, Unrecorded("Exit with 1 if an audit is this bad or worse.", type=click.Choice(["open", "warn", "fail"]))
    ] = None
    out: Annotated[Text, Unrecorded("The folder to write to. By default <data>-audit.", "DIR", click.Path())] = None
    format: Annotated[
        Names, Unrecorded("JSON is always written.", "html,pdf,json", click.Choice(FORMATS), comma_separated=True)
    ] = FORMATS
    paper: Annotated[str, Unrecorded("The PDF's page size.", type=click.Choice(["a4", "letter"]))] = "a4"
    checklist: Annotated[
        Names, Unrecorded("Append a checklist.", type=click.Choice(["reforms", "tripod-ai"]), repeated=True)
    ] = ()
    jobs: Annotated[int, Unrecorded("Worker processes; -1 is one per core.", "N", click.IntRange(min=-1))] = -1
    scheduler: Annotated[Text, Unrecorded("Run the fits on this Dask cluster.", "ADDRESS")] = None
    quiet: Annotated[bool, Unrecorded("Print only errors.", type=click.BOOL)] = False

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
    def label_columns(self) -> set[str]:
        """The columns whose cells are names, even when they are digits."""
        named = {self.target, self.group, self.id, *self.batch, *self.pair, *self.categorical}
        return {name for name in named if name}

    @property
    def has_predictions(self) -> bool:
        return bool(self.score) or self.predictions is not None

    def recorded(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name, option in OPTIONS.items() if option.recorded}


_HINTS = get_type_hints(Settings, include_extras=True)
OPTIONS: dict[str, Option] = {name: hint.__metadata__[0] for name, hint in _HINTS.items()}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
