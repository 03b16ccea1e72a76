"""Whether page one and the checklist fit their pages, judged from the length of their text.

CSS cannot shrink type to fit, and laying the PDF out twice would double its cost. Where even small type would overflow,
the section gives up its page break, so that no page is left nearly empty.
"""

from collections.abc import Iterable
from math import ceil

from reportgen.checklists import reviewer
from reportgen.checklists.questions import questions
from reportgen.render import overview
from reportgen.results import Dots, Result, Table
from reportgen.results.cohort_tables import NAME_WIDTH

PAGE_POINTS = {"a4": 728, "letter": 678}  # Layout.
LARGE = 10  # Layout: type size in points, as in report.css.
SMALL = 8.5  # Layout.
TEXT_POINTS = 470  # Layout.
CHARACTER_EMS = 0.43  # Layout: the mean width of a character.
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
    return _classes(result, *_summary_heights(result, holds_ladder(result)))


def holds_ladder(result: Result) -> bool:
    """Where page one would overflow, its figure moves to the Results."""
    return _summary_heights(result, with_ladder=True)[1] <= PAGE_POINTS[result.layout.paper]


def _summary_heights(result: Result, with_ladder: bool) -> tuple[float, float]:
    """In large type and in small."""
    fixed = 145 + _height([" ".join(overview.notes(result))], SMALL)
    if with_ladder:
        rungs = sum(len(chart.dots) for chart in result.ladder.panels if isinstance(chart, Dots))
        fixed += 40 + 17 * rungs + _height([result.ladder.caption], SMALL)
    if cohorts := overview.cohorts(result):
        fixed += 38 + len(cohorts.rows) * (27 if is_crowded(cohorts) else 15) + _height([cohorts.caption], SMALL)
    fixed += _height([f"Audit of {result.run.files.get('data', '')}"], 21)
    fixed += _height(overview.other_scores(result), 15.5) + 19 * len(overview.caution(result))
    fixed += _height(filter(None, [result.authors.publication.get("title")]), LARGE)
    found = [f"{finding.title}. {finding.summary}" for finding in overview.featured(result)]
    found += [", ".join(f.title for f in findings) for findings in overview.others(result).values()]
    facts = [overview.table(result), overview.outcome(result), overview.model(result), result.estimate.scheme]
    facts += overview.about_the_score(result).values()
    roomy = fixed + _height(found, LARGE, 0.88, 6) + _height(facts, LARGE, 0.9)
    return roomy, fixed + _height(found, SMALL, 0.9, 3) + _height(facts, SMALL, 0.9)


def checklist(result: Result) -> str:
    rows = [row for section in reviewer.rows(result).values() for row in section]
    texts = [f"{row.text} See {', '.join(f.title for f in row.evidence)}." for row in rows]

    def height(size: float) -> float:
        cells = zip(texts, (f"L0.0 {row.pitfall.title}" for row in rows), strict=True)
        table = sum(max(_height([text], size, 0.53, 4), _height([title], size, 0.24, 4)) for text, title in cells)
        return 135 + table + _height(questions(result), size, 0.96, 1.5)

    return _classes(result, height(LARGE), height(SMALL))
