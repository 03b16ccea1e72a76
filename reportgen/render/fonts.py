"""Installed fonts for the characters that the report's own font lacks, as in Chinese, Hindi or Arabic names."""

import re
import unicodedata
from functools import cache

from matplotlib import get_data_path
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font

from reportgen.render import FONTS
from reportgen.results import listed, quoted

DEJAVU = f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf"
RIGHT_TO_LEFT_NAME = re.compile(r"“[^“”<>]*[\u0590-\u08ff][^“”<>]*”")


def in_reading_order(text: str) -> str:
    """Without these marks around it, an Arabic or Hebrew name changes places with the words or numbers beside it."""
    return RIGHT_TO_LEFT_NAME.sub("\N{LEFT-TO-RIGHT MARK}\\g<0>\N{LEFT-TO-RIGHT MARK}", text)


def fallbacks(text: str) -> dict[str, list[str]]:
    """By family, the files of the few installed fonts that a figure needs beyond ours and matplotlib's."""
    foreign = _foreign(text)
    return _cover(foreign and foreign - _among(foreign, DEJAVU))[0]


def advice(text: str) -> str:
    """What to tell the user if no font has some of the characters."""
    if not (missing := _cover(_foreign(text))[1]):
        return ""
    examples = listed((f"{quoted(letter)} (U+{ord(letter):04X})" for letter in sorted(missing)), 4)
    return (
        f"No installed font has {examples}, so the PDF and the figures may show a box for each. Install a font for "
        "that script, such as Noto Sans, and redraw the report with `reportgen render report.json`."
    )


def _foreign(text: str) -> frozenset[str]:
    """Spaces and control characters need no glyph."""
    letters = (letter for letter in set(text) if ord(letter) not in _own())
    return frozenset(letter for letter in letters if unicodedata.category(letter) not in ("Cc", "Cf", "Zs", "Zl", "Zp"))


@cache
def _own() -> frozenset[int]:
    return frozenset(FT2Font(str(FONTS[400])).get_charmap())


@cache
def _cover(letters: frozenset[str]) -> tuple[dict[str, list[str]], frozenset[str]]:
    """The fonts, and the letters that none has."""
    if not letters:
        return {}, letters
    chosen, held = {}, {name: _among(letters, paths[0]) for name, paths in _installed().items()}
    while useful := {name: len(own & letters) for name, own in held.items() if own & letters}:
        best = max(useful, key=useful.__getitem__)
        chosen[best], letters = _installed()[best], letters - held[best]
    return chosen, letters


def _among(letters: frozenset[str], path: str) -> set[str]:
    font = FT2Font(path)
    return {letter for letter in letters if font.get_char_index(ord(letter))}


@cache
def _installed() -> dict[str, list[str]]:
    """Each family's files, the plainest first. Matplotlib's own list is kept on disk, and misses a new font."""
    faces = []
    for path in findSystemFonts():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        name = font.family_name
        # Apple's LastResort has a box for every character.
        if font.scalable and "LastResort" not in name.replace(" ", ""):
            faces.append(("Sans" not in name, "Mono" in name, len(name), name, font.style_name != "Regular", path))
    families: dict[str, list[str]] = {}
    for *_, name, _, path in sorted(faces):
        families.setdefault(name, []).append(path)
    return families
