"""The authors' folder, and scratch copies of it that lead nowhere back."""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from reportgen.audits.script.errors import UntestableError

MOST_BYTES = 2**30  # Budget.
MOST_FILES = 20_000  # Budget.
SCRATCH = "reportgen-script-"
NOT_COPIED = {".git", ".hg", ".svn", ".Rproj.user", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"}
Stamp = tuple[int, int, int, int]


def is_left_out(folder: Path) -> bool:
    """Version control, caches and Python environments: large, and no part of the analysis."""
    is_environment = any(os.path.exists(folder / sign) for sign in ("pyvenv.cfg", "conda-meta"))  # noqa: PTH110
    return folder.name in NOT_COPIED or folder.name.startswith(SCRATCH) or is_environment


def _stamp(status: os.stat_result) -> Stamp:
    """What changes when a file does."""
    return status.st_size, status.st_mtime_ns, status.st_ino, status.st_mode


@dataclass
class Folder:
    """What a copy holds. Places are relative to the root."""

    root: Path
    folders: list[Path] = field(default_factory=list)
    files: dict[Path, Path] = field(default_factory=dict)  # The real file behind each place.
    links: dict[Path, Path] = field(default_factory=dict)  # The place that each link leads to.
    stamps: dict[Path, Stamp] = field(default_factory=dict)
    size: int = 0

    @classmethod
    def at(cls, root: Path) -> Self:
        folder = cls(root)
        folder._add(root, Path(), {root.resolve(): Path()})
        return folder

    def _add(self, source: Path, place: Path, trees: dict[Path, Path]) -> None:
        """`trees` holds the place of each real folder that is copied. A link out of them adds another."""
        real = Path(os.path.realpath(source))
        tree = next((tree for tree in trees if real.is_relative_to(tree)), None)
        if tree and (own := trees[tree] / real.relative_to(tree)) != place:
            self.links[place] = own
        elif not os.access(real, os.R_OK):
            return
        elif real.is_file():
            self.files[place], self.stamps[place] = real, _stamp(real.stat())
            self.size += self.stamps[place][0]
        elif real.is_dir() and (tree == real or not (is_left_out(real) or any(t.is_relative_to(real) for t in trees))):
            trees |= {} if tree else {real: place}
            self.folders.append(place)
            for entry in sorted(real.iterdir()):
                self._add(entry, place / entry.name, trees)
        if self.size > MOST_BYTES or len(self.files) + len(self.folders) + len(self.links) > MOST_FILES:
            raise UntestableError(
                f"The folder that holds the script and the data is too large to copy (over 1 GB or {MOST_FILES:,} "
                "files). Put them in a folder of their own, and run the command there.",
                str(self.root),
            )

    def places_of(self, path: Path) -> list[Path]:
        real = path.resolve()
        return [place for place, source in self.files.items() if source == real]

    def changed_since(self, earlier: Self) -> set[Path]:
        return {place for place, stamp in self.stamps.items() if earlier.stamps.get(place) != stamp}


@dataclass
class Copy:
    """One worker's copy. Between runs only what a run has changed is copied again."""

    folder: Folder
    root: Path
    stamps: dict[Path, Stamp] = field(default_factory=dict)

    def reset(self, contents: Mapping[Path, bytes | None]) -> None:
        """As the original, but for these places. None leaves a file out."""
        folder = self.folder
        self.root.mkdir(parents=True, exist_ok=True)
        self.stamps = {place: stamp for place, stamp in self.stamps.items() if place not in contents}
        intact = set(self._pruned(Path(), set(folder.folders)))
        for place in folder.folders:
            if place not in intact:
                (self.root / place).mkdir(exist_ok=True)
        for place in folder.files.keys() - intact - contents.keys():
            shutil.copy2(folder.files[place], self.root / place)
            self.stamps[place] = _stamp((self.root / place).stat())
        for place, target in folder.links.items():
            (self.root / place).symlink_to(self.root / target)
        for place, content in contents.items():
            if content is not None:
                (self.root / place).write_bytes(content)

    def _pruned(self, parent: Path, folders: set[Path]) -> Iterator[Path]:
        """Removes all that is not as it was copied, and yields the rest."""
        for entry in list(os.scandir(self.root / parent)):
            place, status = parent / entry.name, entry.stat(follow_symlinks=False)
            if not stat.S_ISDIR(status.st_mode):
                if self.stamps.get(place) == _stamp(status):
                    yield place
                else:
                    Path(entry).unlink()
                continue
            Path(entry).chmod(stat.S_IRWXU)
            yield from self._pruned(place, folders)
            if place in folders:
                yield place
            else:
                Path(entry).rmdir()
