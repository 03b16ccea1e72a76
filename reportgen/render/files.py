"""The content of every file in a report's folder."""

import logging
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeAlias

import msgspec

from reportgen.checklists import questions, registry
from reportgen.checklists.methods import methods
from reportgen.results import Result
from reportgen.results.stored import ATTACHMENT


class Pages(NamedTuple):
    files: dict[str, bytes]
    failure: str | None  # Why the PDF is not among them.
    advice: str  # On fonts.


DrawPages: TypeAlias = Callable[[Result, Collection[str]], Pages]


def has_pages(formats: Collection[str]) -> bool:
    return "html" in formats or "pdf" in formats


def pages(result: Result, formats: Collection[str], drawn: dict[str, Any] | None = None) -> Pages:
    """The HTML, the PDF and the figures. `drawn` is as in Page."""
    from reportgen.render import fonts
    from reportgen.render.html import to_page
    from reportgen.render.pdf import PangoMissingError, to_pdf

    page, stored, failure = to_page(result, with_png=True, drawn=drawn), result.to_json(), None
    files = {f"figures/{name}": content for name, content in page.figures.items()}
    if "pdf" in formats:
        try:
            files["report.pdf"] = to_pdf(page.html, stored, result.run.date)
        except PangoMissingError as error:
            failure = str(error)
    if "html" in formats or failure:
        files["report.html"] = page.html.encode()
    return Pages(files, failure, fonts.advice(stored.decode()))


def contents(result: Result, formats: Collection[str], draw: DrawPages = pages) -> tuple[dict[str, bytes], str | None]:
    """The files by name, and the reason if the PDF is not among them."""
    files = {
        ATTACHMENT: result.to_json(),
        "methods.md": methods(result).markdown().encode(),
        "questions.md": questions.markdown(result).encode(),
        "dome.json": msgspec.json.format(msgspec.json.encode(registry.version_1(result))),
        "dome-v2.json": msgspec.json.format(msgspec.json.encode(registry.version_2(result))),
    }
    if not has_pages(formats):
        return files, None
    drawn = draw(result, formats)
    if drawn.advice:
        logging.getLogger("reportgen").warning(drawn.advice)
    return files | drawn.files, drawn.failure
