"""The terms that a report uses, and the links from its text to their meanings."""

import re
from functools import cache
from pathlib import Path

import msgspec

# Tags, and the text that must not become a link: links, headings, questions to be copied, and users' quoted names.
NOT_PROSE = re.compile(
    r"(<(?:a|h\d|dt)\b.*?</(?:a|h\d|dt)>|<ol class=\"questions\">.*?</ol>|<[^>]*>|“[^”<]*”)", re.DOTALL
)
STARTS_AFRESH = ("<section", "<article")


class Term(msgspec.Struct, frozen=True):
    name: str
    pattern: str  # Its forms, in any case. Where two terms start at the same word, the earlier in the file is taken.
    meaning: str

    @property
    def anchor(self) -> str:
        return "term-" + re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-")


@cache
def terms() -> list[Term]:
    text = Path(__file__).with_suffix(".toml").read_bytes()
    return [Term(name, *entry) for name, entry in msgspec.toml.decode(text, type=dict[str, tuple[str, str]]).items()]


@cache
def _any_term() -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(f'({term.pattern})' for term in terms())})s?(?!\w)", re.IGNORECASE)


def _matched(match: re.Match[str]) -> Term:
    return terms()[(match.lastindex or 1) - 1]


def term_in(text: str) -> Term | None:
    return _matched(match) if (match := _any_term().search(text)) else None


def link_terms(html: str) -> tuple[str, list[Term]]:
    """Links each term where a section or a finding first uses it, and gives the terms that are used, in order."""
    used: set[Term] = set()
    linked: set[Term] = set()

    def link(match: re.Match[str]) -> str:
        if (term := _matched(match)) in linked:
            return match[0]
        linked.add(term)
        used.add(term)
        return f'<a class="term" href="#{term.anchor}">{match[0]}</a>'

    pieces = NOT_PROSE.split(html)
    for place, piece in enumerate(pieces):
        if place % 2 == 0:
            pieces[place] = _any_term().sub(link, piece) if piece.strip() else piece
        elif piece.startswith(STARTS_AFRESH):
            linked.clear()
    return "".join(pieces), sorted(used, key=lambda term: term.name.lower())
