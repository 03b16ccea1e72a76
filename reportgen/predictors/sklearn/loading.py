"""Finding the user's estimator in a file or a module."""

import importlib
import pkgutil
import re
import runpy
import sys
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import joblib
from sklearn.base import BaseEstimator

from reportgen.errors import InputError, one_line, unknown
from reportgen.predictors.introspection import LIBRARIES

PICKLES = (".joblib", ".pkl", ".pickle", ".sav", ".gz")
PASSIVE_MODULES = (
    *("sklearn.tree._tree", "sklearn.ensemble._hist_gradient_boosting", "sklearn._loss", "sklearn.calibration"),
    *("sklearn.neighbors", "sklearn.metrics", "sklearn.model_selection._split", "sklearn.neural_network"),
    *("sklearn.feature_selection", "sklearn.gaussian_process.kernels", "sklearn.impute"),
    "sklearn.utils._metadata_requests",
)
PASSIVE_TYPES = (
    *("collections.OrderedDict", "numpy.dtype", "xgboost.core.Booster", "lightgbm.basic.Booster"),
    *("sklearn.compose._column_transformer.make_column_selector", "sklearn.utils._bunch.Bunch"),
    *("builtins.object", "numpy.number", "numpy.floating", "numpy.integer", "scipy.interpolate._bsplines.BSpline"),
)
"""What a skops file may hold besides the libraries' estimators. skops withholds fitted trees and the like because
predicting with a forged one can crash; here fitted state is thrown away unused. SciPy's distributions are left out:
restoring one executes text from the file."""


def names_code(given: str) -> bool:
    """Whether this can only mean a file or a module, and not a built-in model."""
    return any(mark in given for mark in ":./\\") or Path(given).is_file()


def place_and_name(given: str) -> tuple[str, str]:
    place, colon, name = given.rpartition(":")
    return (place, name) if colon and all(word.isidentifier() for word in name.split(".")) else (given, "")


def load(given: str) -> tuple[Any, Path | None, str]:
    """The estimator, the file that it came from, and its name there."""
    place, name = place_and_name(given)
    try:
        found, path = _from_code(place, name) if name or place.endswith(".py") else _from_saved(Path(place))
        is_maker = isinstance(found, type) or (callable(found) and not hasattr(found, "fit"))
        return found() if is_maker else found, path, name
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        message = one_line(error).removesuffix(".")
        hint = " A class of your own loads from its source: --model FILE.py:NAME." if "__main__" in message else ""
        raise InputError(f"Cannot load the model from {place}. {type(error).__name__}: {message}.{hint}") from error


def _from_code(place: str, name: str) -> tuple[Any, Path | None]:
    path: Path | None
    if place.endswith(".py"):
        path = _found(Path(place))
        # Under a name that cannot be imported, the file's classes travel to workers by value.
        names = runpy.run_path(str(path), run_name="reportgen_model")
    elif all(word.isidentifier() for word in place.split(".")):
        _search_in(Path.cwd())
        names = vars(importlib.import_module(place))
        path = Path(names["__file__"]) if names.get("__file__") else None
    else:
        raise InputError(f"'{place}' is neither a .py file nor a module, so it cannot hold '{name}'.")
    if name.split(".")[0] in names:
        return attrgetter(name)(SimpleNamespace(**names)), path
    offered = [
        key
        for key, value in names.items()
        if (hasattr(value, "fit") and not isinstance(value, type))
        or (callable(value) and getattr(value, "__module__", None) == names["__name__"])
    ]
    if not offered:
        raise InputError(f"{place} defines no estimator, and no function that could return one.")
    if not name:
        raise InputError(f"Say which object in the file is the model, such as --model {place}:{offered[-1]}.")
    raise unknown(f"model in {place} named", name, offered)


def _from_saved(path: Path) -> tuple[Any, Path]:
    _found(path)
    if path.suffix == ".skops":
        return _from_skops(path), path
    if path.suffix not in PICKLES:
        raise InputError(f"A saved model's name must end in .skops or {', '.join(PICKLES)}, unlike {path}.")
    _search_in(Path.cwd())
    return joblib.load(path), path


def _from_skops(path: Path) -> Any:
    from skops import io

    unusual = io.get_untrusted_types(file=path)
    if refused := [name for name in unusual if not _is_harmless(name)]:
        raise InputError(
            f"{path} holds code that is not known to be safe ({', '.join(refused)}). If you trust it, load it in a "
            "Python file and give --model FILE.py:NAME."
        )
    return io.load(path, trusted=unusual)


def _is_harmless(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    is_passive = module.startswith(PASSIVE_MODULES)
    if re.fullmatch(r"scipy\.\w+\.array_api_compat\.numpy\._aliases\.asarray", name):
        # SciPy's own copy of NumPy's function, which a spline keeps.
        return True
    if name in PASSIVE_TYPES or module.split(".")[0] not in LIBRARIES or "test" in module:
        return name in PASSIVE_TYPES
    found = pkgutil.resolve_name(f"{module}:{attribute}")
    # A module also exposes whatever it imports, which is not vouched for.
    is_defined_there = getattr(found, "__module__", None) == module
    return is_defined_there and (is_passive or (isinstance(found, type) and issubclass(found, BaseEstimator)))


def _found(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    _search_in(path.resolve().parent)
    return path


def _search_in(folder: Path) -> None:
    """Last, so that a file beside the model cannot stand in for a library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        importlib.invalidate_caches()
