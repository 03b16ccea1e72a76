"""A Result as one self-contained HTML page, which is also the source of the PDF."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from itertools import count
from unicodedata import east_asian_width

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib import ft2font

from reportgen.checklists import bottom_line, facts, reviewer
from reportgen.checklists.checklist import answer, checklist, progress
from reportgen.checklists.methods import methods
from reportgen.checklists.questions import questions
from reportgen.render import FONTS, TEMPLATES, overview, page_fit
from reportgen.render.alt_text import alt_text
from reportgen.render.build import build
from reportgen.render.charts import Drawing, draw
from reportgen.render.fonts import in_reading_order
from reportgen.render.glossary import link_terms
from reportgen.results import SECTIONS, Figure, Result, Table

NOT_IN_NAMES = re.compile(r"[^a-z0-9]")
PHONE = 54  # Layout: the characters across a table, at a width of 360 px.


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _around_unbreakable(text: str) -> list[str]:
    """By turns, plain text and the phrases that must stay on one line: an option's name, 'p = 0.01', '95% CI'."""
    return re.split(r"((?<![\w-])--[a-z][a-z-]*|\bp [=<] [\d.]+\d|95% CI)", text)


def _too_wide_for_phones(table: Table) -> bool:
    """Even with its labels wrapped, and each interval under its value."""
    pieces = [[cell.split() for cell in table.header]]
    pieces += [[label.split(), *(cell.split(" (") for cell in cells)] for label, *cells in table.rows]
    columns = zip(*pieces, strict=False)
    return sum(2 + max((_width(piece) for cell in column for piece in cell), default=0) for column in columns) > PHONE


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(letter) == "W") for letter in text)


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(TEMPLATES)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters |= {"data_uri": _data_uri, "around_unbreakable": _around_unbreakable}
    environment.tests["too_wide_for_phones"] = _too_wide_for_phones
    environment.globals |= {
        "answer": answer,
        "checklist": checklist,
        "progress": progress,
        "reviewer": reviewer,
        "questions": questions,
        "methods": methods,
        "software": facts.software,
        "verify_command": facts.verify_command,
        "alt_text": alt_text,
        "overview": overview,
        "bottom_line": bottom_line,
        "link_terms": link_terms,
        "fit": page_fit,
        "drawn_by": f"{version('matplotlib')}, FreeType {ft2font.__freetype_version__}, build {build()}",
        "sections": SECTIONS,
        "fonts": {weight: path.read_bytes() for weight, path in FONTS.items()},
    }
    return environment


@dataclass
class Page:
    with_png: bool
    html: str = ""
    figures: dict[str, bytes] = field(default_factory=dict)  # Each panel as a file, by name.
    figure_count: int = 0
    drawn: dict[str, Drawing] = field(default_factory=dict)  # By what was asked for; some may be drawn ahead.

    def add(self, figure: Figure) -> list[Drawing]:
        """Called by the template, so that figures are numbered in the order in which they are printed."""
        self.figure_count += 1
        letters = "abcd" if len(figure.panels) > 1 else [""]
        drawings = []
        for letter, chart in zip(letters, figure.panels, strict=False):
            asked = chart, letter, self.with_png, len(figure.panels)
            drawing = self.drawn[repr(asked)] = self.drawn.get(repr(asked)) or draw(*asked)
            drawings.append(drawing)
            # The name comes from report.json, so it is not trusted as a path.
            stem = f"figure-{self.figure_count:02}{letter}-{NOT_IN_NAMES.sub('_', figure.name)[:40] or '_'}"
            self.figures |= {f"{stem}.svg": drawing.svg} | ({f"{stem}.png": drawing.png} if drawing.png else {})
        return drawings


def prepare() -> None:
    """Compiles the templates ahead of their use."""
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


def to_page(result: Result, with_png: bool = False, drawn: dict[str, Drawing] | None = None) -> Page:
    page = Page(with_png, drawn=drawn or {})
    template = _environment().get_template("report.html")
    page.html = in_reading_order(template.render(result=result, page=page, next_table=count(1).__next__))
    return page
