"""What a page of a PDF shows, taken apart so that most of it stays the same wherever the lines and pages break."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

FOOT_POINTS = 50  # Layout: the running foot is lower than this, and the text higher.
SMALLEST_FIGURE = 50  # Layout: in pixels. The marks of the statuses are narrower.
FILLS, STROKES = (b"f", b"f*", b"F", b"B", b"B*", b"b", b"b*"), (b"S", b"s")
PICTURES, TEXTS = (b"Do", b"INLINE IMAGE", b"sh"), (b"TJ", b"Tj", b"'", b'"')
STYLES = {b"rg": "fill", b"g": "fill", b"k": "fill", b"sc": "fill", b"scn": "fill", b"Tr": "mode", b"gs": "opacity"}
UNSEEN = ("/Parent", "/P", "/Dest", "/Length", "/Filter", "/DecodeParms")


def digest(part: Any, known: dict[int, str]) -> str:
    """Of a page with all that it draws on, fonts too. `known` holds those of the objects that were met before."""
    if number := getattr(part, "idnum", None):
        if number not in known:
            known[number] = ""  # An object may refer to itself.
            known[number] = digest(part.get_object(), known)
        return known[number]
    if isinstance(part, dict):
        inner: Any = [(key, digest(value, known)) for key, value in sorted(dict.items(part)) if key not in UNSEEN]
    else:
        inner = [digest(value, known) for value in part] if isinstance(part, list) else part
    return hashlib.sha256(repr(inner).encode() + (part.get_data() if hasattr(part, "get_data") else b"")).hexdigest()


@dataclass
class PdfPage:
    words: list[str] = field(default_factory=list)
    foot: str = ""  # Without the page's number.
    figures: list[list[str]] = field(default_factory=list)  # Each one's strokes, in its own coordinates.
    layout: list[str] = field(default_factory=list)  # Where each piece of text is set.
    inks: list[str] = field(default_factory=list)  # How each thing outside the figures is drawn, in order.

    @classmethod
    def of(cls, page: Any) -> "PdfPage":
        reader, stream = _Reader(cls(), page), page.get_contents()
        for operands, operator in [] if stream is None else stream.operations:
            reader.operate(operator, operands)
        notes = [note.get_object() for note in page.annotations or []]
        reader.read.words += [f"[{note['/Subtype']}]" for note in notes if note["/Subtype"] != "/Link" or "/AP" in note]
        reader.read.foot = re.sub(r"\d+of\d+$", "", reader.read.foot)
        return reader.read


def _letters(font: Any) -> dict[bytes, str]:
    """By the two bytes that stand for each. pypdf's own reading garbles a font in which some letter is missing."""
    table = font["/ToUnicode"].get_data().decode("latin-1").partition("beginbfchar")[2] if "/ToUnicode" in font else ""
    pairs = re.findall(r"<(\w{4})> <(\w*)>", table)
    return {bytes.fromhex(code): bytes.fromhex(letter).decode("utf-16-be", "replace") for code, letter in pairs}


class _State(NamedTuple):
    """What a PDF saves and restores around a piece of drawing."""

    matrix: Any
    style: dict[str, str]
    letters: dict[bytes, str]


@dataclass
class _Reader:
    read: PdfPage
    page: Any
    state: _State = field(default_factory=lambda: _State(np.eye(3), {}, {}))
    saved: list[_State] = field(default_factory=list)
    frame: tuple[float, ...] = ()  # The last rectangle.
    line: Any = field(default_factory=lambda: np.eye(3))  # Where the next text starts.
    figure_depth: int = 0  # The length of `saved` when the present figure began.

    def operate(self, operator: bytes, operands: list[Any]) -> None:
        if operator == b"q":
            self.saved.append(self.state)
        elif operator == b"Q" and self.saved:
            self.state = self.saved.pop()
            self.figure_depth *= len(self.saved) >= self.figure_depth
        elif self.figure_depth:
            self.read.figures[-1].append(f"{operator!r}{self._wherever_placed(operator, operands)}")
        elif operator == b"cm" and self._opens_figure(operands):
            self.figure_depth = len(self.saved)
            self.read.figures.append([])
        elif operator in TEXTS:
            self._set_text(operands[-1] if operator == b"TJ" else operands[-1:])
        elif operator in FILLS:
            # Backgrounds come before a page's text, and only what comes after can cover it.
            self.read.inks.append(f"a {'shape' if self.read.layout else 'background'} {self.state.style.get('fill')}")
        elif operator in STROKES or operator in PICTURES:
            self.read.inks.append("a line" if operator in STROKES else "a picture")
        else:
            self._change_state(operator, operands)

    def _wherever_placed(self, operator: bytes, operands: list[Any]) -> object:
        """A group's name is its number in the document, and a figure's place shows in its scale's last digits."""
        if operator == b"Do":
            return self._resource("/XObject", operands[0]).get_data()
        return [f"{float(value):z.3f}" for value in operands] if operator == b"cm" else operands

    def _change_state(self, operator: bytes, operands: list[Any]) -> None:
        state = self.state
        if operator == b"re":
            self.frame = tuple(operands)
        elif operator == b"Tm":
            self.line = _matrix(operands)
        elif operator == b"cm":
            self.state = state._replace(matrix=_matrix(operands) @ state.matrix)
        elif operator in STYLES:
            self.state = state._replace(style=state.style | {STYLES[operator]: " ".join(map(str, operands))})
        elif operator == b"Tf":
            style = state.style | {"size": f"{float(operands[1]):.0f}"}
            self.state = state._replace(style=style, letters=_letters(self._resource("/Font", operands[0])))

    def _resource(self, kind: str, name: str) -> Any:
        return self.page["/Resources"][kind][name]

    def _opens_figure(self, operands: list[Any]) -> bool:
        """WeasyPrint clips to an image's rectangle, and then moves to its corner."""
        return len(self.frame) == 4 and operands == [1, 0, 0, 1, *self.frame[:2]] and self.frame[2] > SMALLEST_FIGURE

    def _set_text(self, parts: list[Any]) -> None:
        codes = b"".join(getattr(part, "original_bytes", b"") for part in parts)
        text = "".join(self.state.letters.get(codes[at : at + 2], "") for at in range(0, len(codes), 2))
        placed, box = self.line @ self.state.matrix, self.page.cropbox
        x, y = placed[2, :2]
        is_on_page = box.left <= x <= box.right and box.bottom <= y <= box.top
        style = sorted((self.state.style | {"scale": f"{placed[0, 0]:.2f} {placed[1, 1]:.2f}"}).items())
        self.read.inks.append(f"text {style}" if is_on_page else "text off the page")
        self.read.layout.append(f"{x:.1f} {y:.1f}")
        if y < FOOT_POINTS:
            self.read.foot += "".join(text.split())
        else:
            self.read.words += text.split()


def _matrix(operands: list[Any]) -> Any:
    return np.c_[np.array(operands, dtype=float).reshape(3, 2), [0, 0, 1]]
