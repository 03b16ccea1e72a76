"""AnnData files, read by their published layout.

The anndata package would tie the choice of pandas to its own releases, for the three parts that are needed here.
"""

from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io import limits


def read_h5ad(data: bytes) -> tuple[pd.DataFrame, pd.DataFrame]:
    """X, with a column for each variable, and obs."""
    try:
        import h5py
    except ImportError:
        raise InputError("that needs the h5ad extra: pip install '.[h5ad]'") from None
    with h5py.File(BytesIO(data)) as file:
        if "X" not in file or any(file[part].attrs.get("encoding-version") != "0.2.0" for part in ("obs", "var")):
            raise InputError("it needs a matrix X, and the layout that anndata has written since version 0.8")
        matrix = _matrix(file["X"])
        obs, var = file["obs"], file["var"]
        described = pd.DataFrame({name: _column(obs[name]) for name in obs.attrs["column-order"]}, index=_index(obs))
        return pd.DataFrame(matrix, index=described.index, columns=_index(var)), described


def _matrix(node: Any) -> Any:
    from scipy import sparse

    kind = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}.get(node.attrs.get("encoding-type"))
    rows, columns = map(int, node.attrs["shape"] if kind else node.shape)
    limits.check_cells(rows, columns, "X")
    if kind is None:
        return node[()]
    matrix = kind((node["data"][()], node["indices"][()], node["indptr"][()]), shape=(rows, columns))
    matrix.check_format()
    return matrix.toarray()


def _index(table: Any) -> pd.Index:
    name = table.attrs["_index"]
    index: pd.Index = pd.Index(_column(table[name]), name=None if name == "_index" else name)
    return index


def _column(node: Any) -> Any:
    kind = node.attrs["encoding-type"]
    if kind == "categorical":
        return pd.Categorical.from_codes(node["codes"][()], pd.Index(_column(node["categories"])))
    if kind.startswith("nullable"):
        return np.where(node["mask"][()], np.nan, _column(node["values"]).astype(object))
    return node.asstr()[()] if kind == "string-array" else node[()]
