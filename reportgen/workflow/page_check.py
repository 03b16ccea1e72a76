"""Whether a PDF or an HTML page shows what the report.json inside it says. It is drawn again, and the two compared."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from reportgen.errors import InputError
from reportgen.render.html import to_page
from reportgen.render.pdf import PangoMissingError, to_pdf
from reportgen.results import Result
from reportgen.results.stored import is_pdf

CONTEXT = 3  # Layout: words on each side of a change.
IN_ANOTHER_FONT = re.compile(r"[^\x00-\u052f\u2000-\u22ff]")
"""Beyond Latin, Greek, Cyrillic and common signs, letters come from whatever fonts a machine has."""
EMBEDDED = re.compile(r"data:([\w/+]+);base64,[\w+/=]*")
CURVE = re.compile(rb"((?:-?[\d.]+\s){6})c\b")
GROUP = re.compile(rb"(/\w+)\sDo\b")
DEEPEST = 4  # Budget: of groups within groups.
UNSURE = "Not checked: the figures, which other fonts or versions draw otherwise. `reportgen render` draws them anew."


class PageContent(NamedTuple):
    words: list[str]
    figures: object  # Equal for equal figures.
    tools: str  # What drew it.


class PageCheck(NamedTuple):
    changes: list[str]
    unchecked: list[str]


def check_pages(path: Path, result: Result) -> PageCheck:
    page = to_page(result).html
    try:
        drawn = to_pdf(page, result.to_json(), result.run.date) if is_pdf(path) else page.encode()
    except PangoMissingError:
        raise InputError("Checking a PDF’s pages needs the Pango library. Verify its report.html instead.") from None
    if (given := path.read_bytes()) == drawn:
        return PageCheck([], [])
    theirs, ours = map(_of_pdf if is_pdf(path) else _of_html, (given, drawn))
    changes = list(_changes(theirs.words, ours.words))
    if theirs.figures == ours.figures:
        return PageCheck(changes, [])
    if theirs.tools != ours.tools or IN_ANOTHER_FONT.search(result.to_json().decode()):
        return PageCheck(changes, [UNSURE])
    return PageCheck([*changes, "a figure is not the one that the numbers give"], [])


def _of_html(content: bytes) -> PageContent:
    """With its markup, which could hide a word as well as change one."""
    page = content.decode(errors="replace")
    tools = "".join(re.findall(r'<meta name="generator"[^<>]*>', page)[:1])
    figures = [found[0] for found in EMBEDDED.finditer(page) if found[1] != "application/json"]
    return PageContent(re.findall(r"<[^>]*>|[^<\s]+", EMBEDDED.sub("", page.replace(tools, "", 1))), figures, tools)


def _of_pdf(content: bytes) -> PageContent:
    """A figure's letters and marks are curves, which stay the same wherever a page breaks."""
    from pypdf import PdfReader

    reader = PdfReader(BytesIO(content))
    words, curves = list[str](), Counter[bytes]()
    for page in reader.pages:
        # The running foot moves with the page breaks.
        text = re.sub(r"Audit of [^\n]*\s\d+ of \d+\s*$", "", page.extract_text())
        words += IN_ANOTHER_FONT.sub("", text).replace("\0", "").split()
        words += [f"[{note['/Subtype']}]" for note in _annotations(page) if note["/Subtype"] != "/Link"]
        words += ["[picture]"] * len(page.images)
        stream = page.get_contents()
        curves.update(_curves(page, b"" if stream is None else stream.get_data()))
    about = reader.metadata
    return PageContent(words, curves, f"{about.creator} {about.producer}" if about else "")


def _curves(holder: Any, stream: bytes, depth: int = 0) -> Iterator[bytes]:
    """With those of the groups that it draws."""
    yield from CURVE.findall(stream)
    for name in GROUP.findall(stream) if depth < DEEPEST else []:
        group = holder["/Resources"]["/XObject"][name.decode()]
        yield from _curves(group if "/Resources" in group else holder, group.get_data(), depth + 1)


def _annotations(page: Any) -> list[Any]:
    return [note.get_object() for note in page.annotations or []]


def _changes(theirs: list[str], ours: list[str]) -> Iterator[str]:
    """Where a line breaks, a word may part in two."""
    if "".join(theirs) == "".join(ours):
        return
    for kind, start, end, own_start, own_end in SequenceMatcher(None, theirs, ours).get_opcodes():
        shown, due = theirs[start:end], ours[own_start:own_end]
        if kind != "equal" and "".join(shown) != "".join(due):
            before = " ".join(word for word in theirs[max(0, start - CONTEXT) : start] if not word.startswith("<"))
            yield f"after “{before}”: “{' '.join(shown)[:80]}”, where “{' '.join(due)[:80]}” is due"
