"""The Python interface."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io.source import Data, load, with_target
from reportgen.predictors.choice import model_name
from reportgen.render import folder as output
from reportgen.render.terminal import summary
from reportgen.results.result import Layout, Result, Statement
from reportgen.settings import FORMATS, Settings
from reportgen.workflow import runner
from reportgen.workflow.config import Config, read_config


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    result: Result
    predictions: pd.DataFrame
    """The content of predictions.csv."""
    inputs: tuple[Path, ...] = ()
    formats: Collection[str] = FORMATS

    def to_dict(self) -> dict[str, Any]:
        """The content of report.json."""
        return msgspec.json.decode(self.result.to_json(), type=dict[str, Any])

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the report's files. Raises FormatError, after writing the rest, if one of them could not be made."""
        output.check(Path(folder), self.inputs)
        return output.save(self.result, self.formats, Path(folder), self.predictions)

    def __repr__(self) -> str:
        return summary(self.result)

    def _repr_html_(self) -> str:
        from reportgen.render.html import to_page

        # In a frame, so that the report's styles and the notebook's leave each other alone.
        return f'<iframe sandbox srcdoc="{escape(to_page(self.result).html)}" width="100%" height="900"></iframe>'


def audit(
    data: Data | None = None,
    target: Any = None,
    model: Any = None,
    config: str | PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """Audit a table and a model. Nothing is written until `Report.save`.

    `data` is a path or a DataFrame, `target` a column's name or an array with a value for each row, and `model` also
    a scikit-learn estimator. The other options are those of `reportgen audit --help`, with underscores for hyphens;
    they win over those in the `config` file. Raises InputError if the input cannot be audited.
    """
    return run(request(data, target, model, config, options))


@dataclass(frozen=True, eq=False)
class Request:
    """What was asked for, in arguments and in a settings file."""

    data: Data
    labels: Any
    """The target, where it was given as an array."""
    model: Any
    settings: Settings
    statement: Statement


def request(
    data: Data | None, target: Any, model: Any, config: str | PathLike[str] | None, options: dict[str, Any]
) -> Request:
    stored = read_config(Path(config)) if config else Config()
    data = stored.data if data is None else data
    if data is None:
        raise InputError("Name the table to audit, as in: reportgen audit data.csv")
    model = stored.options.get("model") if model is None else model
    name, labels = (target, None) if np.isscalar(target) else (None, target)
    given = options | {"target": name, "model": model_name(model)}
    merged = stored.options | {key: value for key, value in given.items() if value is not None}
    return Request(data, labels, model, Settings.from_options(**merged), stored.statement)


def run(asked: Request) -> Report:
    source, settings = load(asked.data, asked.settings), asked.settings
    if asked.labels is not None:
        source, name = with_target(source, asked.labels)
        settings = replace(settings, target=name)
    result, predictions = runner.run(source, settings, asked.model, show_progress=not settings.quiet)
    result = msgspec.structs.replace(result, authors=asked.statement, layout=layout_of(settings))
    return Report(result, predictions, tuple(source.paths.values()), settings.format)


def layout_of(settings: Settings) -> Layout:
    return msgspec.convert({"paper": settings.paper, "checklists": settings.checklist}, Layout)
