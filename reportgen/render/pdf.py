"""The HTML page as a PDF."""

import io
import re
import shutil
import sys
from contextlib import redirect_stdout, suppress
from datetime import date, datetime, time

from reportgen.results.stored import ATTACHMENT

LAST_SPACE = re.compile(r"(?<=[^\s>])\s+(?=<(?:a|b|span)\b)")
LINUX_COMMANDS = {
    "apt-get": "sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "dnf": "sudo dnf install -y pango",
    "pacman": "sudo pacman -S pango",
    "apk": "sudo apk add pango",
}


class PangoMissingError(RuntimeError):
    pass


def pango_command() -> str:
    if sys.platform == "darwin":
        return "brew install pango"
    found = (command for manager, command in LINUX_COMMANDS.items() if shutil.which(manager))
    return next(found, "conda install -c conda-forge pango")


def prepare() -> None:
    """Loads WeasyPrint and what it reads on first use."""
    with suppress(PangoMissingError):
        to_pdf('<html lang="en">A line of text', b"{}", date.today())


def to_pdf(page: str, report_json: bytes, date: date) -> bytes:
    """PDF/A-3, the archival form that may carry the data behind it."""
    try:
        # Without Pango, WeasyPrint prints a banner and raises OSError.
        with redirect_stdout(io.StringIO()):
            from weasyprint import HTML, Attachment
            from weasyprint.text.fonts import FontConfiguration
            from weasyprint.urls import URLFetcher
    except OSError:
        remedy = f"Run `{pango_command()}` and try again."
        raise PangoMissingError(f"The HTML report is written, but the PDF needs the Pango library. {remedy}") from None
    # Where text fits its line but its last space does not, WeasyPrint breaks the line after the first word.
    page = LAST_SPACE.sub("<span> </span>", page)
    document = HTML(string=page, url_fetcher=URLFetcher(allowed_protocols={"data"}))
    day = datetime.combine(date, time())
    about = {"name": ATTACHMENT, "description": "Every number in this report", "relationship": "Data"}
    attached = Attachment(string=report_json, created=day, modified=day, **about)
    pdf: bytes = document.write_pdf(font_config=FontConfiguration(), pdf_variant="pdf/a-3b", attachments=[attached])
    return pdf
