"""The short summary after a run."""

import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

from reportgen.checklists import bottom_line
from reportgen.checklists.checklist import checklist, progress
from reportgen.render import overview
from reportgen.results import STATUS_MEANINGS, Result, Status


def summary(result: Result) -> str:
    width = max(60, min(shutil.get_terminal_size().columns, 110))
    featured = overview.featured(result)
    longest = max((len(finding.id) for finding in featured), default=0)

    def wrapped(text: str, label: str = "") -> str:
        indent = " " * len(label)
        return textwrap.fill(text, width, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False)

    def lines_of(status: Status) -> list[str]:
        lines = [wrapped(f.summary, f"{status:<8}{f.id:<{longest + 2}}") for f in featured if f.status == status]
        rest = ", ".join(finding.id for finding in overview.others(result).get(status, []))
        return [*lines, wrapped(rest, f"{status:<8}")] if rest else lines

    blocks = [
        [
            *(wrapped(str(sentence)) for sentence in bottom_line.sentences(result)),
            *(wrapped(f"{heading}: {text}.") for heading, text in overview.about_the_score(result).items()),
            *(wrapped(line, "- ") for line in overview.cohort_lines(result)),
        ],
        [line for status in STATUS_MEANINGS for line in lines_of(status)],
        [wrapped(note, "- ") for note in overview.notes(result)],
        [wrapped(line) for line in checklists(result).splitlines()],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def checklists(result: Result) -> str:
    return "\n".join(f"{checklist(name).title}. {progress(name, result)}" for name in result.layout.checklists)


def site_key(names: dict[str, str]) -> str:
    """For the terminal alone: a report holds only the letters."""
    key = "; ".join(f"{letter} = {name}" for letter, name in names.items())
    return f"\n\nKey to the sites, which is not in the report: {key}" if names else ""


def paths(written: Sequence[Path]) -> str:
    """The pages by name, and the rest in one line."""
    pages = [path for path in written if path.stem == "report"]
    others = (path for path in written if path not in pages)
    rest = dict.fromkeys(path.name if path.parent == pages[0].parent else "figures/" for path in others)
    return "\n".join([*(f"Wrote {path}" for path in pages), f"Beside them: {', '.join(rest)}"])
