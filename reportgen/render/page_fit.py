"""Whether page one and the checklist fit their pages, judged from the length of their text.

CSS cannot shrink type to fit, and laying the PDF out twice would double its cost. Where even small type would overflow,
the section gives up its page break, so that no page is left nearly empty.
"""

from collections.abc import Iterable
from math import ceil

from reportgen.checklists import bottom_line, reviewer
from reportgen.checklists.questions import questions
from reportgen.render import overview
from reportgen.results import Dots, Result, Table
from reportgen.results.cohort_tables import NAME_WIDTH

BLOCKS = ("passes", "notes", "cohorts", "titles", "scoring")
"""What page one holds if it has room, by priority.

Without room, the lines of passes shrink to titles, titles shrink to a count, and the rest move to the Results.
"""
PAGE_POINTS = {"a4": 728, "letter": 678}  # Layout.
LARGE = 10  # Layout: type size in points, as in report.css.
SMALL = 8.5  # Layout.
TEXT_POINTS = 470  # Layout.
CHARACTER_EMS = 0.43  # Layout: the mean width of a character.
LABEL_CHARACTERS = 52  # Layout: in a line of a chart's label.
LEGEND_NOTE = 80  # Layout: the characters of the sentence that ends the key to the statuses.
DIGIT_EMS = 0.42  # Layout: the same in a number with its interval.


def _height(texts: Iterable[str], size: float, share: float = 1, padding: float = 0) -> float:
    per_line = TEXT_POINTS * share / (size * CHARACTER_EMS)
    return sum(ceil(len(text) / per_line) * size * 1.36 + padding for text in texts)


def _classes(result: Result, roomy: float, dense: float) -> str:
    room = PAGE_POINTS[result.layout.paper]
    return "whole-page" if roomy <= room else "whole-page dense" if dense <= room else "dense"


def is_crowded(table: Table) -> bool:
    """Whether each interval must go under its value."""
    widths = [max(map(len, column)) for column in zip(*table.rows, strict=False)]
    cells = sum(width * SMALL * DIGIT_EMS + LARGE for width in widths[1:])
    return cells + min(sum(widths[:1]), NAME_WIDTH) * SMALL * DIGIT_EMS > TEXT_POINTS


def has_long_word(heading: str) -> bool:
    """As a file's name may be, which would push its table off the page."""
    return any(len(word) > NAME_WIDTH for word in heading.split())


def summary(result: Result) -> str:
    """The section's CSS classes."""
    return _classes(result, *(_summary_height(result, held(result), size) for size in (LARGE, SMALL)))


def held(result: Result) -> list[str]:
    """The blocks for which page one has room."""
    blocks: list[str] = []
    for block in BLOCKS:
        if _summary_height(result, [*blocks, block], SMALL) <= PAGE_POINTS[result.layout.paper]:
            blocks.append(block)
    return blocks


def _summary_height(result: Result, blocks: list[str], size: float) -> float:
    """`size` is that of the findings' type."""
    chart, cohorts = overview.chart(result), overview.cohorts(result)
    legend = " ".join([*overview.legend(result), *overview.legend(result).values(), "x" * LEGEND_NOTE])
    headings = sum(any(f.status in statuses for f in result.audits) for statuses in overview.GROUPS.values())
    height = 78 + 26 * headings + _height([chart.caption, legend], SMALL)
    labels = [dot.label for panel in chart.panels if isinstance(panel, Dots) for dot in panel.dots]
    height += sum(5 + 11 * ceil(len(label) / LABEL_CHARACTERS) for label in labels)
    height += _height([f"Audit of {result.run.files.get('data', '')}"], 21)
    height += _height(filter(None, [result.authors.publication.get("title")]), LARGE)
    asked = "Ask the authors: (1) " + " (2) ".join(bottom_line.first_questions(result))
    height += _height([*map(str, bottom_line.sentences(result)), asked], LARGE, 0.96, 2)
    found = [
        f"{finding.title}. {overview.line_of(finding)}" for finding in overview.featured(result, "passes" in blocks)
    ]
    found += [
        ", ".join(f.title for f in findings) if "titles" in blocks else "A count."
        for findings in overview.others(result, "passes" in blocks).values()
    ]
    height += SMALL * sum(finding.status == "avoided" for finding in result.audits)  # Its label may take two lines.
    height += _height(found, size, 0.89 if size == LARGE else 0.95, 6 if size == LARGE else 3)
    if "cohorts" in blocks and cohorts:
        height += 30 + len(cohorts.rows) * (27 if is_crowded(cohorts) else 15) + _height([cohorts.caption], SMALL)
    height += _height(overview.scoring(result).values(), SMALL, 0.9) * ("scoring" in blocks)
    return height + _height([" ".join(overview.notes(result))], SMALL, 0.9) * ("notes" in blocks)


def checklist(result: Result) -> str:
    rows = [row for section in reviewer.rows(result).values() for row in section]
    texts = [f"{row.text} See {', '.join(f.title for f in row.evidence)}." for row in rows]

    def height(size: float) -> float:
        cells = zip(texts, (f"L0.0 {row.pitfall.title}" for row in rows), strict=True)
        table = sum(max(_height([text], size, 0.53, 4), _height([title], size, 0.24, 4)) for text, title in cells)
        return 135 + table + _height(questions(result), size, 0.96, 1.5)

    return _classes(result, height(LARGE), height(SMALL))
