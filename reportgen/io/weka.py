"""ARFF files, as Weka reads them. The library is stricter than Weka, so the text is first put in the form it takes."""

import re

import pandas as pd

from reportgen.errors import InputError
from reportgen.io import limits

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)[ \t]*(.*?)[ \t]*$")
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_GAP = re.compile(rf"({_QUOTED})|(?<=[^,\s{{])[ \t]+(?=[^,\s}}])")
ISO_8601 = "yyyy-MM-dd'T'HH:mm:ss"
DIRECTIVES = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A"}
DIRECTIVES |= {"E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z"}
DIRECTIVES |= {"z": "%Z"}
"""The letters of Java's date patterns, as strptime has them."""


def read_arff(text: str) -> pd.DataFrame:
    import arff

    head, *rest = re.split(r"(?im)^[ \t]*@data\b.*", "\n".join(text.splitlines()), maxsplit=1)
    attributes = _ATTRIBUTE.findall(_without_comments(head))
    lines = "".join(rest).split("\n")
    limits.check_cells(len(lines), len(attributes), "it")
    declared = [f"@attribute {name} {_plain_type(kind)}" for name, kind in attributes]
    # Padded, so that the library's messages give the file's own line numbers.
    padding = [""] * (head.count("\n") - len(declared) - 1)
    try:
        content = arff.loads("\n".join(["@relation r", *declared, *padding, "@data", *map(_plain_row, lines[1:])]))
    except arff.ArffException as error:
        raise InputError(str(error).rstrip(".")) from None
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    for name, (_, kind) in zip(frame.columns.tolist(), attributes, strict=True):
        if kind.lower().startswith("date"):
            frame[name] = _dates(frame[name], re.sub(r"""^(['"])(.*)\1$""", r"\2", kind[4:].strip()) or ISO_8601)
        elif kind.lower().startswith("integer") and frame[name].notna().all() and (frame[name] % 1 == 0).all():
            frame[name] = frame[name].map(int)
    return frame.astype({name: "category" for name, kind in content["attributes"] if isinstance(kind, list)})


def _without_comments(text: str) -> str:
    return _COMMENT.sub(r"\1", text) if "%" in text else text


def _with_commas(values: str) -> str:
    return _GAP.sub(lambda match: match[1] or ",", values) if " " in values or "\t" in values else values


def _plain_type(kind: str) -> str:
    """To Weka an integer is any number, and a range after the type means nothing."""
    if kind.startswith("{"):
        return _with_commas(kind)
    if kind.lower().startswith(("integer", "real", "numeric")):
        return "numeric"
    return "string" if kind.lower().startswith("date") else kind


def _plain_row(line: str) -> str:
    line = _without_comments(line).strip()
    return line if line.startswith("{") else _with_commas(line)


def _dates(column: pd.Series, pattern: str) -> pd.Series:
    def directive(match: re.Match[str]) -> str:
        if match[1] is not None:
            return match[1]
        if match[2] not in DIRECTIVES:
            raise InputError(f"the date pattern of '{column.name}' holds '{match[0]}'. Write its dates as yyyy-MM-dd")
        return DIRECTIVES.get(match[0], DIRECTIVES[match[2]])

    form = re.sub(r"'([^']*)'|([A-Za-z])\2*", directive, pattern.replace("\\", ""))
    dates = pd.to_datetime(column, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    if not (unread := column[dates.isna() & column.notna()]).empty:
        raise InputError(f"'{unread.iloc[0]}' in row {unread.index[0] + 1} of '{column.name}' is not {pattern}")
    return dates
