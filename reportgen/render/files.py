"""The content of every file in a report's folder."""

import logging
from collections.abc import Collection

import msgspec

from reportgen.checklists import questions, registry
from reportgen.checklists.methods import methods
from reportgen.results import Result
from reportgen.results.stored import ATTACHMENT


def contents(result: Result, formats: Collection[str]) -> tuple[dict[str, bytes], str | None]:
    """The files by name, and the reason if the PDF is not among them."""
    files = {
        ATTACHMENT: result.to_json(),
        "methods.md": methods(result).markdown().encode(),
        "questions.md": questions.markdown(result).encode(),
        "dome.json": msgspec.json.format(msgspec.json.encode(registry.version_1(result))),
        "dome-v2.json": msgspec.json.format(msgspec.json.encode(registry.version_2(result))),
    }
    if "html" not in formats and "pdf" not in formats:
        return files, None

    from reportgen.render import fonts
    from reportgen.render.html import to_page
    from reportgen.render.pdf import PangoMissingError, to_pdf

    page = to_page(result, with_png=True)
    files |= {f"figures/{name}": content for name, content in page.figures.items()}
    if advice := fonts.advice(files[ATTACHMENT].decode()):
        logging.getLogger("reportgen").warning(advice)
    failure = None
    if "pdf" in formats:
        try:
            files["report.pdf"] = to_pdf(page.html, files[ATTACHMENT], result.run.date)
        except PangoMissingError as error:
            failure = str(error)
    if "html" in formats or failure:
        files["report.html"] = page.html.encode()
    return files, failure
