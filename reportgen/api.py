"""The Python interface."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io.source import Data, File, load, with_target
from reportgen.predictors.choice import model_name
from reportgen.render import output
from reportgen.render.terminal import site_key, summary
from reportgen.results import Figure, PageLayout, Result, Statement
from reportgen.settings import FORMATS, Settings
from reportgen.workflow import runner
from reportgen.workflow.config import Config, read_config


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What `audit` found. It prints as the terminal's summary, and in a notebook displays as its page.

    Attributes
    ----------
    predictions : DataFrame
        The content of predictions.csv: each row's fold and out-of-fold prediction.
    site_key : dict
        Each site's name, by the letter that stands for it in the report. It is never saved.
    """

    result: Result
    predictions: pd.DataFrame
    inputs: tuple[Path, ...] = ()
    formats: Collection[str] = FORMATS
    site_key: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the content of report.json, whose keys stay the same from one release to the next."""
        return msgspec.json.decode(self.result.to_json(), type=dict[str, Any])

    def save(self, folder: File) -> list[Path]:
        """Write the report's files into `folder`, which is made if need be, and return their paths.

        Raises InputError if that would overwrite a file that is not an earlier report's, and FormatError, after writing
        the rest, if one format could not be made.
        """
        output.check(Path(folder), self.inputs, self.formats)
        return output.save(self.result, self.formats, Path(folder), self.predictions)

    def __repr__(self) -> str:
        return summary(self.result) + site_key(self.site_key)

    def _repr_html_(self) -> str:
        from reportgen.render.html import to_page

        # In a frame, so that the report's styles and the notebook's leave each other alone.
        return f'<iframe sandbox srcdoc="{escape(to_page(self.result).html)}" width="100%" height="900"></iframe>'


def audit(
    data: Data | None = None, target: Any = None, model: Any = None, config: File | None = None, **options: Any
) -> Report:
    """Audit a table and a model. Nothing is written until `Report.save`.

    Parameters
    ----------
    data : path or DataFrame, optional
        The table. It may be left out if `config` names it, or if `predictions` holds the outcome too.
    target : str or array-like, optional
        The outcome's column, or its value in each row. Inferred if not given.
    model : estimator, str or path, optional
        A scikit-learn estimator, or whatever `--model` takes. By default a linear model stands in.
    config : path, optional
        A reportgen.toml, with options and the authors' answers.
    **options
        Any option of `reportgen audit --help`, with underscores for hyphens and a list for one that repeats. These win
        over `config`.

    Returns
    -------
    Report

    Raises
    ------
    InputError
        If the data, the model or an option cannot be used. The message says why.

    Examples
    --------
    >>> audit("examples/diabetes.csv", only=["balance"], quiet=True).to_dict()["data"]["task"]
    'regression'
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


def request(data: Data | None, target: Any, model: Any, config: File | None, options: dict[str, Any]) -> Request:
    stored = read_config(Path(config)) if config else Config()
    data = stored.data if data is None else data
    data = options.get("predictions", stored.options.get("predictions")) if data is None else data
    if data is None:
        raise InputError("Name the table to audit, as in: reportgen audit data.csv")
    model = stored.options.get("model") if model is None else model
    name, labels = (target, None) if np.isscalar(target) else (None, target)
    given = options | {"target": name, "model": model_name(model)}
    merged = stored.options | {key: value for key, value in given.items() if value is not None}
    return Request(data, labels, model, Settings.from_options(**merged), stored.statement)


def run(asked: Request, on_figures: Callable[[list[Figure]], None] = lambda figures: None) -> Report:
    source, settings = load(asked.data, asked.settings), asked.settings
    if asked.labels is not None:
        source, name = with_target(source, asked.labels)
        settings = replace(settings, target=name)
    result, predictions, sites = runner.run(source, settings, asked.model, not settings.quiet, on_figures)
    result = laid_out(result, asked.statement, settings)
    return Report(result, predictions, tuple(source.paths.values()), settings.format, sites)


def laid_out(result: Result, statement: Statement, settings: Settings) -> Result:
    """A checklist that the authors have begun to answer is appended without their asking."""
    checklists = list(dict.fromkeys([*settings.checklist, *statement.checklists]))
    layout = msgspec.convert({"paper": settings.paper, "checklists": checklists}, PageLayout)
    return msgspec.structs.replace(result, authors=statement, layout=layout)
