"""Whether a PDF or an HTML page shows what the report.json inside it says. It is drawn again, and the two compared.

Only pages that are drawn exactly alike pass in full. Where fonts or libraries could explain a difference, what they
cannot explain is still compared, and the rest is named as not checked.
"""

import re
from base64 import b64decode
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from html import unescape
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

from reportgen.errors import InputError
from reportgen.render.build import build
from reportgen.render.html import to_page
from reportgen.render.pdf import PangoMissingError, to_pdf
from reportgen.results import Result, listed
from reportgen.results.stored import is_pdf
from reportgen.workflow.pdf_content import PdfPage, digest

CONTEXT = 3  # Layout: words on each side of a change.
IN_ANOTHER_FONT = re.compile(r"[^\x01-\u052f\u2000-\u200a\u2010-\u22ff]")
"""Beyond Latin, Greek, Cyrillic and common signs, letters come from whatever fonts a machine has."""
LIST_NUMBER = re.compile(r"\d\d?\.|•")
GENERATOR = re.compile(r'<meta name="generator" content="([^"<>]*)">')
DRAWING = re.compile(r'data:image/svg\+xml;base64,([\w+/=]*)"(?: style="width: [\d.]+in")?')
ATTACHED = re.compile(r"data:application/json;base64,[\w+/=]*")
OTHER_VERSION = "the pages, which another version of reportgen drew with other wording or layout"
OTHER_SCRIPT = "the letters that come from the machine’s own fonts, such as Chinese, Hindi or Arabic"
APPEARANCE = "whether any text is hidden or disguised. The PDF is set differently from yours, as other fonts can cause"
Edit: TypeAlias = tuple[int, list[str], list[str]]  # Where it starts, what is shown, and what is due.


class PageCheck(NamedTuple):
    changes: list[str]
    unchecked: list[str]

    @property
    def were_compared(self) -> bool:
        return OTHER_VERSION not in self.unchecked


def check_pages(path: Path, result: Result) -> PageCheck:
    given = path.read_bytes()
    try:
        page = to_page(result).html
        if is_pdf(path):
            tools, found = _check_pdf(given, to_pdf(page, result.to_json(), result.run.date), page)
        else:
            tools, found = _check_html(given.decode(errors="replace"), page)
    except PangoMissingError:
        raise InputError("Checking a PDF’s pages needs the Pango library. Verify its report.html instead.") from None
    except Exception as error:
        # An edited file can fail in pypdf, or an edited report.json in the drawing, in many ways.
        raise InputError(f"{path.name} is damaged: its pages cannot be checked ({error!r:.100}).") from None
    named = re.search(r"build (\w+)", tools)
    is_another_version = (named[1] if named else result.run.build) != build()
    return PageCheck([], [OTHER_VERSION]) if found.changes and is_another_version else found


def _check_html(theirs: str, ours: str) -> tuple[str, PageCheck]:
    """What drew it, and the check. Markup, styles and fonts count, as they could hide a word or change its look."""
    tools = ["".join(GENERATOR.findall(page)[:1]) for page in (theirs, ours)]
    bare = (DRAWING.sub('"', ATTACHED.sub("", GENERATOR.sub("", page, 1))) for page in (theirs, ours))
    words = [re.findall(r"<[^>]*>|[^<\s]+|<", page.replace("\r\n", "\n")) for page in bare]
    changes = [_described(words[0], *change) for change in _edits(*words)]
    drawings = [[found[0] for found in DRAWING.finditer(page)] for page in (theirs, ours)]
    figures = _check_figures(drawings[0], drawings[1], _figures_in(ours), tools[0] == tools[1])
    return tools[0], PageCheck(changes + figures.changes, figures.unchecked)


def _check_pdf(given: bytes, drawn: bytes, html: str) -> tuple[str, PageCheck]:
    """What drew it, and the check."""
    from pypdf import PdfReader

    readers = [PdfReader(BytesIO(content)) for content in (given, drawn)]
    tools = [str(reader.metadata and reader.metadata.creator) for reader in readers]
    digests = [[digest(page, known) for page in reader.pages] for reader in readers for known in [dict[int, str]()]]
    if digests[0] == digests[1]:
        return tools[0], PageCheck([], [])
    theirs, ours = ([PdfPage.of(page) for page in reader.pages] for reader in readers)
    # A file that names no version of ours or WeasyPrint's was saved by another program, which is no excuse.
    producers = [str(reader.metadata and reader.metadata.producer) for reader in readers]
    same_layout = producers[0] == producers[1] or not producers[0].startswith("WeasyPrint")
    same_tools = same_layout and (tools[0] == tools[1] or not tools[0].startswith("reportgen"))
    has_other_script = bool(IN_ANOTHER_FONT.search(ATTACHED.sub("", html)))
    changes = list(_changed_words(theirs, ours, html))
    if same_layout and not changes:
        changes += _changed_inks(theirs, ours, has_other_script)
    drawings = [[figure for page in pages for figure in page.figures] for pages in (theirs, ours)]
    printed = _figures_in(re.sub(r"<source [^>]*>", "", html))
    figures = _check_figures(drawings[0], drawings[1], printed, same_tools and len(printed) == len(drawings[1]))
    changes += figures.changes
    unchecked = [*figures.unchecked, *[OTHER_SCRIPT] * has_other_script, *[APPEARANCE] * (not changes)]
    return tools[0], PageCheck(changes, unchecked)


def _figures_in(html: str) -> list[tuple[int, bool]]:
    """For each drawing, the number of its figure, and whether its lettering needs the machine's own fonts."""
    figures = [found for part in html.split("<figcaption>") if (found := DRAWING.findall(part))]
    return [
        (number, bool(IN_ANOTHER_FONT.search(b64decode(drawing).decode())))
        for number, drawings in enumerate(figures, start=1)
        for drawing in drawings
    ]


def _check_figures(
    theirs: Collection[object], ours: Collection[object], about: list[tuple[int, bool]], same_tools: bool
) -> PageCheck:
    if theirs == ours:
        return PageCheck([], [])
    if not same_tools:
        return PageCheck([], ["the figures, which other versions of the libraries draw a little differently"])
    if len(theirs) != len(ours):
        return PageCheck([f"there are {len(theirs)} charts, where {len(ours)} are due"], [])
    differing = dict.fromkeys(what for what, one, other in zip(about, theirs, ours, strict=True) if one != other)
    changes = [
        f"Figure {number} is not the one that the numbers give" for number, is_other in differing if not is_other
    ]
    unsure = [f"Figure {number}" for number, is_other in differing if is_other]
    return PageCheck(
        changes, [f"{listed(unsure, len(unsure))}, whose lettering depends on the fonts"] if unsure else []
    )


def _changed_words(theirs: list[PdfPage], ours: list[PdfPage], html: str) -> Iterator[str]:
    shown, due = (_latin(" ".join(word for page in pages for word in page.words)).split() for pages in (theirs, ours))
    heads = [re.sub(r"<[^>]*>", "", head) for head in re.findall(r"(?s)<thead.*?</thead>", html)]
    repeated = {"".join(_latin(unescape(head)).split()) for head in heads}
    edits = _without_list_numbers(list(_edits(shown, due))) if "".join(shown) != "".join(due) else []
    yield from (_described(shown, *edit) for edit in edits if not _is_a_break(*edit[1:], repeated))
    feet = {_latin(page.foot) for page in ours}
    for number, page in enumerate(theirs, start=1):
        if _latin(page.foot) not in feet:
            yield f"the foot of page {number} reads “{page.foot[:80]}”"


def _latin(text: str) -> str:
    return IN_ANOTHER_FONT.sub("", normalize("NFKC", text))


def _without_list_numbers(edits: list[Edit]) -> list[Edit]:
    """A list's numbers are set last on their page, so they move with the page breaks."""
    shown = sorted(word for _, words, _ in edits for word in words if LIST_NUMBER.fullmatch(word))
    if shown != sorted(word for *_, words in edits for word in words if LIST_NUMBER.fullmatch(word)):
        return edits
    return [(at, [w for w in one if w not in shown], [w for w in other if w not in shown]) for at, one, other in edits]


def _is_a_break(shown: list[str], due: list[str], heads: set[str]) -> bool:
    """Where a line breaks, a word may part in two. Where a page breaks, a table repeats its head."""
    shorter, longer = sorted(("".join(shown), "".join(due)), key=len)
    return shorter == longer or any(longer.replace(head, "", 1) == shorter for head in heads)


def _changed_inks(theirs: list[PdfPage], ours: list[PdfPage], has_other_script: bool) -> Iterator[str]:
    """A page whose text stands where ours does must be drawn like ours. Others may use only our colours and sizes."""
    known = {ink for page in ours for ink in page.inks}
    for number, page in enumerate(theirs, start=1):
        twins = [other for other in ours if other.layout == page.layout]
        # Some fonts draw their letters as pictures.
        strange = set(page.inks) - known - ({"a picture"} if has_other_script else set())
        if strange or (twins and page.inks != twins[0].inks):
            yield f"on page {number}, something is added, covered, hidden or in another colour"


def _edits(theirs: list[str], ours: list[str]) -> Iterator[Edit]:
    for kind, start, end, own_start, own_end in SequenceMatcher(None, theirs, ours).get_opcodes():
        if kind != "equal":
            yield start, theirs[start:end], ours[own_start:own_end]


def _described(words: list[str], start: int, shown: list[str], due: list[str]) -> str:
    """Markup is quoted only where no word has changed."""
    before = " ".join(_without_markup(words[max(0, start - 10 * CONTEXT) : start])[-CONTEXT:])[-80:]
    if _without_markup(shown) != _without_markup(due):
        shown, due = _without_markup(shown), _without_markup(due)
    one, other = (f"“{' '.join(part)[:80]}”" if part else "nothing" for part in (shown, due))
    return f"after “{before}”: {one}, where {other} is due"


def _without_markup(words: list[str]) -> list[str]:
    return [word for word in words if not re.fullmatch(r"(?s)<.*>", word)]
