"""The names that statistics packages give to a column's codes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from reportgen.io.cells import label_text, tidy


def labelled(codes: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Categories in the order of their codes, if each has a label. A scale with only its ends named stays numbers."""
    codes = codes.mask(codes == "")
    used = sorted(codes.dropna().unique())
    if not used or any(code not in labels for code in used):
        return codes
    names = [tidy(labels[code]) or label_text(code) for code in used]
    if len(set(names)) < len(names):
        names = [f"{name} ({label_text(code)})" for name, code in zip(names, used, strict=True)]
    return pd.Series(
        pd.Categorical(codes, used).rename_categories(dict(zip(used, names, strict=True))), index=codes.index
    )
