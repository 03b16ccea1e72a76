"""reportgen.toml: options, and the authors' answers."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.audits.battery import BATTERY
from reportgen.checklists.checklist import GUIDELINES, checklist
from reportgen.checklists.registry import PUBLICATION_FIELDS
from reportgen.errors import InputError, unknown
from reportgen.predictors.builtin.families import FAMILIES
from reportgen.results import Statement
from reportgen.settings import OPTIONS, Settings

LARGEST_BYTES = 2**20  # Budget.


@dataclass(frozen=True)
class Config:
    data: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)
    statement: Statement = field(default_factory=Statement)


def read_config(path: Path) -> Config:
    """Paths in the file are taken from its own folder."""
    entries = {key.replace("-", "_"): value for key, value in _parse(path).items()}
    try:
        guidelines = {name: _answers(entries.pop(name.replace("-", "_"), {}), name) for name in GUIDELINES}
        statement = Statement(
            _publication(entries.pop("publication", {})),
            _answers(entries.pop("dome", {}), "dome"),
            {name: answers for name, answers in guidelines.items() if answers},
            _known(_texts(entries.pop("findings", {}), "findings"), "audit", list(BATTERY)),
        )
        data = entries.pop("data", None)
        Settings.from_options(**entries)
        if "scheduler" in entries:
            raise InputError("It cannot name a cluster, as a file must not send your data away. Pass --scheduler.")
        if "script" in entries:
            raise InputError("It cannot name a script, as a file must not run code. Pass yours with --script.")
        if entries.get("model", "logistic") not in FAMILIES:
            raise InputError("It can name only a built-in model, as a file must not run code. Pass yours with --model.")
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    files = [key for key in entries if OPTIONS[key].is_path]
    paths = {key: OPTIONS[key].with_paths(entries[key], lambda name: str(path.parent / name)) for key in files}
    return Config(path.parent / str(data) if data else None, entries | paths, statement)


def _parse(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(f"{path.name} is over 1 MB, far more than any settings file.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it again with that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from None


def _texts(table: Any, name: str) -> dict[str, str]:
    """A TOML table's strings, with the keys of nested tables joined by dots."""
    if not isinstance(table, dict):
        raise InputError(f"'{name}' must be a table, written as [{name}].")
    texts: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            texts |= {f"{key}.{inner}": text for inner, text in _texts(value, key).items()}
        elif isinstance(value, str) or type(value) is int:
            texts[key] = " ".join(str(value).split())
        else:
            raise InputError(f"'{key}' under [{name}] must be text in quotes.")
    return texts


def _known(texts: dict[str, str], kind: str, keys: list[str]) -> dict[str, str]:
    for key in texts:
        if key in OPTIONS and key not in keys:
            raise InputError(f"The option '{key}' must stand above the first [heading].")
        if key not in keys:
            raise unknown(kind, key, keys)
    return {key: text for key, text in texts.items() if text}


def _publication(table: Any) -> dict[str, str]:
    return _known(_texts(table, "publication"), "publication field", list(PUBLICATION_FIELDS))


def _answers(table: Any, name: str) -> dict[str, str]:
    kind = "DOME topic" if name == "dome" else f"{checklist(name).title} item"
    return _known(_texts(table, name), kind, [item.id for item in checklist(name).items])
