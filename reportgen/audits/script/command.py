"""The command as it was typed, and as it must read to run in a copy of its folder."""

import hashlib
import os
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reportgen.audits.script.errors import UntestableError
from reportgen.audits.script.folder import is_left_out

WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s;&|<>()"'=\\])+""")
MOST_SCRIPT_BYTES = 2**24  # Budget: a larger file is data, and is not searched for paths.


def located(path: Path) -> Path:
    """Absolute. A link below the current folder is not followed, since the script will go through it too."""
    absolute = Path(os.path.normpath(path.absolute()))
    return absolute if absolute.is_relative_to(Path.cwd()) else absolute.parent.resolve() / absolute.name


@dataclass(frozen=True)
class Command:
    text: str
    tables: tuple[Path, ...]  # The data first.

    @cached_property
    def base(self) -> Path:
        """What its relative paths start from: the current folder, or the data's if only that holds the script."""
        choices = Path.cwd(), located(self.tables[0]).parent
        return next((folder for folder in choices if any(self._scripts_from(folder))), choices[0])

    @cached_property
    def scripts(self) -> list[Path]:
        """The files that it names, other than the tables, the interpreter and what it redirects to."""
        return list(dict.fromkeys(self._scripts_from(self.base)))

    def _scripts_from(self, base: Path) -> Iterator[Path]:
        tables = {table.resolve() for table in self.tables}
        for word in WORD.finditer(self.text):
            path, before = _path_in(word[0], base), self.text[: word.start()].rstrip()
            if path is None or not path.is_file() or path.resolve() in tables or before.endswith(">"):
                continue
            is_program = before[-1:] in ";&|(" and path.parent.name in ("bin", "Scripts")
            if not is_program and not any(map(is_left_out, path.parents)):
                yield path

    @property
    def digest(self) -> str:
        """Of the first file that it names. Later ones may be outputs, and the command's text may hold paths."""
        return hashlib.sha256(self.scripts[0].read_bytes() if self.scripts else b"").hexdigest()

    def starts(self) -> list[Path]:
        """The folders in which it may be meant to run, likeliest first."""
        data = located(self.tables[0]).parent
        own = [script.parent for script in self.scripts[:1]]
        is_here = any(folder.is_relative_to(self.base) for folder in [*own, data])
        return list(dict.fromkeys([*[self.base] * is_here, *own, data, self.base]))

    def root_for(self, start: Path) -> Path:
        """The folder to copy."""
        files = [*self.scripts[:1], *map(located, self.tables)]
        return Path(os.path.commonpath([start, *(file.parent for file in files)]))

    def in_copy(self, start: Path, copy: Path) -> str:
        """With each path into the folder turned to the copy, and each path to what is not copied made absolute."""
        root = self.root_for(start)

        def is_copied(path: Path) -> bool:
            inner = (folder for folder in (path, *path.parents) if folder != root and folder.is_relative_to(root))
            return path.is_relative_to(root) and not any(map(is_left_out, inner))

        def turned(word: re.Match[str]) -> str:
            path = _path_in(word[0], self.base)
            # A bare word that happens to name a folder, as `R` may, is no path.
            if path and (path.is_file() or (path.exists() and "/" in word[0])):
                is_relative = not word[0].lstrip("\"'").startswith(("/", "~", "$"))
                if is_copied(path) and is_relative and start == self.base:
                    return word[0]
                return shlex.quote(str(copy / path.relative_to(root) if is_copied(path) else path))
            # Such as a file yet to be written, or a path inside code.
            return re.sub(rf"(?<![\w/.]){re.escape(str(root))}(?![\w.-])", lambda _: str(copy), word[0])

        return WORD.sub(turned, self.text)

    def refuse_absolute_paths(self, folders: Collection[Path]) -> None:
        """Such a script would read the true labels, and might write over the authors' results."""
        paths = {str(path) for given in (*folders, *self.tables) for path in (located(given), given.resolve())} - {"/"}
        literal = re.compile(rf"""(?m)^[^#\n]*["']({"|".join(map(re.escape, sorted(paths)))})/?\\?["']""")
        for script in self.scripts[:1]:
            if script.stat().st_size < MOST_SCRIPT_BYTES and (
                found := literal.search(script.read_text("utf-8", "replace"))
            ):
                raise UntestableError(
                    "The script names the data or its folder by an absolute path, so it would not read a shuffled "
                    "copy. Make the path relative.",
                    f"{script.name} holds {found[1]}",
                )


def _path_in(word: str, base: Path) -> Path | None:
    try:
        path = located(base / Path(os.path.expandvars(shlex.split(word)[0])).expanduser())
        path.exists()
    except (ValueError, OSError, RuntimeError):
        # It is code, or too long for a path.
        return None
    return path
