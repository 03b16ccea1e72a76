"""The reportgen.toml that `reportgen init` writes."""

import json
import textwrap
from typing import Any

import click

from reportgen.checklists.checklist import GUIDELINES, Item, checklist
from reportgen.checklists.conditions import CONDITIONS
from reportgen.checklists.registry import PUBLICATION_FIELDS
from reportgen.results import listed
from reportgen.settings import NEVER_IN_A_FILE, OPTIONS, Settings

HOW_TO_ANSWER = (
    '{}. Answer each item in words, or with the page of the paper that does: 7, or "7-8". "Not applicable" is an '
    "answer. The checklist is appended to the report once you have answered any."
)
TO_A_FINDING = "Answer a finding under its audit's name. Your words are printed under it, and change no status."


def template(options: dict[str, Any], notes: list[str]) -> str:
    """A commented file with these options set, the other options at hand, and the authors' questions."""
    lines = ["# Run with: reportgen audit --config reportgen.toml"]
    lines += ["# A flag on the command line wins over this file.", ""]
    lines += [_comment(note) for note in notes]
    lines += [f"{name} = {_toml(value)}" for name, value in options.items()]
    lines += ["", "# Other options. Remove the # in front of one to use it."]
    for name, option in OPTIONS.items():
        if name not in options and name not in NEVER_IN_A_FILE:
            choices = f" One of: {', '.join(option.type.choices)}." if isinstance(option.type, click.Choice) else ""
            default = getattr(Settings, name)
            text = option.help.partition("; or your own")[0] if name == "model" else option.help + choices
            lines.append(f"# {name} = {_toml('' if default is None else default)}  # {text}")
    lines += ["", "[publication]", *(f'{name} = ""' for name in PUBLICATION_FIELDS), ""]
    lines += [
        "# Answer in whole sentences. The report marks these as your words, and shows an empty one as open.",
        "# To bring them in without refitting: reportgen render REPORT.json --config reportgen.toml",
    ]
    for items in checklist("dome").sections.values():
        lines += ["", f"[dome.{items[0].id.partition('.')[0]}]"]
        for item in items:
            lines += [
                _comment(item.ask or f"{item.title}: computed. Add to it if you wish."),
                f'{item.id.partition(".")[2]} = ""',
            ]
    lines += ["", _comment(TO_A_FINDING), "[findings]", '# target_leakage = "Both columns are recorded on admission."']
    for name in GUIDELINES:
        lines += ["", _comment(HOW_TO_ANSWER.format(checklist(name).title)), f"[{name}]"]
        lines += [line for item in checklist(name).items for line in (_comment(_question(item)), f'{item.id} = ""')]
    return "\n".join(lines) + "\n"


def _question(item: Item) -> str:
    options = listed(dict.fromkeys(CONDITIONS[name].option for name in item.settled_by if CONDITIONS[name].option))
    computed = f" The run answers this, given {options}." if options else " The run may answer this."
    in_dome = f" Or answer {item.topic} above." * item.is_topic
    return f"{item.title}. {item.ask}{computed * bool(item.settled_by)}{in_dome}"


def _toml(value: Any) -> str:
    # JSON's strings, numbers, booleans and lists are TOML's too.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return textwrap.fill(text, 110, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)
