"""A checklist is a TOML file in this folder. Its items name the facts and audits that answer them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

import msgspec

from reportgen.checklists import facts, study_facts
from reportgen.checklists.conditions import CONDITIONS
from reportgen.results import Finding, Result, listed
from reportgen.results.result import Guideline

FACTS = facts.FACTS | study_facts.FACTS
GUIDELINES: tuple[Guideline, ...] = get_args(Guideline)
PAGES = re.compile(r"(?:p+\.?|pages?)?\s*(S?\d{1,3}(?:\s*(?:[-–,]|and|to)\s*S?\d{1,3})*)\.?", re.IGNORECASE)
PLACEHOLDER = re.compile(r"[\W_]*(?:to ?do\b.*|tb[acd]|x+|fixme|pending|not reported)?[\W_]*", re.IGNORECASE)


class Item(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str
    says: list[str] = []  # Facts, and audits whose summaries are quoted if they ran.
    see: list[str] = []  # Further audits that bear on it.
    place: str = ""  # The section of the report that holds its evidence, where no audit does.
    ask: str = ""  # What the authors must say, unless the run settles it.
    settled_by: list[str] = []  # The conditions under which what the run says is the whole answer.
    topic: str = ""  # A DOME topic whose answer by the authors is shown here too.
    is_topic: bool = False  # Whether that topic asks all that this item does.


class Checklist(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    citation: str
    sections: dict[str, list[Item]]

    @property
    def items(self) -> list[Item]:
        return [item for items in self.sections.values() for item in items]


@dataclass(frozen=True)
class Answer:
    item: Item
    computed: str
    evidence: list[Finding]
    authors: str
    is_open: bool
    options: list[str]  # With which the run would settle it.

    @property
    def is_unchecked(self) -> bool:
        return bool(self.item.says) and not self.computed


@cache
def checklist(name: str) -> Checklist:
    return msgspec.toml.decode((Path(__file__).parent / f"{name}.toml").read_bytes(), type=Checklist)


def answer(item: Item, result: Result, guideline: Guideline | None = None) -> Answer:
    """To an item of DOME, or of the guideline named."""
    found = {name: finding for name in (*item.says, *item.see) if (finding := result.finding(name))}
    said = [name for name in item.says if name in FACTS | found]
    computed = " ".join(filter(None, (FACTS[name](result) if name in FACTS else found[name].summary for name in said)))
    in_dome = result.authors.answers.get(item.topic or item.id, "")
    if not guideline:
        return Answer(item, computed, list(found.values()), in_dome, bool(item.ask and not in_dome), [])
    own = _in_words(result.authors.checklists.get(guideline, {}).get(item.id, ""))
    unmet = [CONDITIONS[name] for name in item.settled_by if not CONDITIONS[name].holds(result)]
    is_settled = bool(item.settled_by and computed and not unmet)
    is_open = not (is_settled or own or (item.is_topic and _in_words(in_dome)))
    options = [condition.option for condition in unmet] if all(condition.option for condition in unmet) else []
    return Answer(item, computed, list(found.values()), own or in_dome, is_open, list(dict.fromkeys(options)))


def _in_words(given: str) -> str:
    """A bare number is a page of the paper, and a note to oneself is no answer."""
    if pages := PAGES.fullmatch(given):
        return f"See {'page' if pages[1].lstrip('Ss').isdecimal() else 'pages'} {pages[1]} of the paper."
    return "" if PLACEHOLDER.fullmatch(given) else given


def progress(guideline: Guideline, result: Result) -> str:
    items = checklist(guideline).items
    if not (left := [item.id for item in items if answer(item, result, guideline).is_open]):
        return f"All {len(items)} items are answered."
    return f"Answered: {len(items) - len(left)} of {len(items)} items. Open: {listed(left, len(items))}."
