"""Reading a Result back from report.json, or from the PDF or the page that carries it."""

import re
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

import msgspec

from reportgen.errors import InputError
from reportgen.results.migration import migrated
from reportgen.results.result import Result

LARGEST_BYTES = 100 * 2**20  # Budget.
ATTACHMENT = "report.json"


class _Versioned(msgspec.Struct):
    format: int


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(5) == b"%PDF-"


def has_pages(path: Path) -> bool:
    with path.open("rb") as file:
        return is_pdf(path) or file.read(1_000).lstrip().lower().startswith(b"<!doctype html")


def read_result(path: Path) -> Result:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(f"{path.name} is over {LARGEST_BYTES // 2**20} MB, far more than any report.")
        content = _attachment(path) if is_pdf(path) else _embedded(path) if has_pages(path) else path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        if (version := msgspec.json.decode(content, type=_Versioned).format) > 1:
            raise InputError(f"{path.name} has format {version}, which needs a newer reportgen.")
        return migrated(msgspec.json.decode(content, type=Result))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is damaged, or is not a reportgen report: {error}") from None


def _embedded(path: Path) -> bytes:
    if found := re.search(rb'"data:application/json;base64,((?:[\w+/=]{4})*+)"', path.read_bytes()):
        with suppress(ValueError):
            return b64decode(found[1])
    raise InputError(f"{path.name} carries no {ATTACHMENT}, as earlier versions put none there. Give the PDF.")


def _attachment(path: Path) -> bytes:
    from pypdf import PdfReader

    try:
        attached = PdfReader(path, strict=True).attachments.get(ATTACHMENT)
    except Exception as error:
        # pypdf lets errors of many kinds escape from a damaged file.
        raise InputError(f"{path.name} is damaged and cannot be read as a PDF: {error}") from None
    if not attached:
        raise InputError(f"{path.name} carries no {ATTACHMENT}. Ask the authors for the PDF as reportgen wrote it.")
    return attached[0]
