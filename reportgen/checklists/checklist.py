"""A checklist is a TOML file in this folder. Its items name the facts and audits that answer them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from reportgen.checklists.facts import FACTS
from reportgen.results import Finding, Result


class Item(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    title: str
    says: list[str] = []  # Facts, and audits whose summaries are quoted if they ran.
    see: list[str] = []  # Further audits that bear on it.
    place: str = ""  # The section of the report that holds its evidence, where no audit does.
    ask: str = ""  # What only the authors can say.
    topic: str = ""  # The DOME topic whose answer by the authors serves here too.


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

    @property
    def is_unchecked(self) -> bool:
        return bool(self.item.says) and not self.computed


@cache
def checklist(name: str) -> Checklist:
    return msgspec.toml.decode((Path(__file__).parent / f"{name}.toml").read_bytes(), type=Checklist)


def answer(item: Item, result: Result) -> Answer:
    found = {name: finding for name in (*item.says, *item.see) if (finding := result.finding(name))}
    said = [name for name in item.says if name in FACTS | found]
    computed = " ".join(filter(None, (FACTS[name](result) if name in FACTS else found[name].summary for name in said)))
    return Answer(item, computed, list(found.values()), result.authors.answers.get(item.topic or item.id, ""))
