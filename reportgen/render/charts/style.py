"""The colours, marks and type that all charts share."""

import logging
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

from reportgen.render import FONTS, fonts
from reportgen.results import Tone, shortened

INK, GREY, PALE, BLUE, ORANGE = "#1c2530", "#66707c", "#c9ced5", "#1b5e91", "#b9500a"
COLOURS: dict[Tone, str] = {"main": BLUE, "alert": ORANGE, "muted": GREY, "claim": INK}
# A shape has one meaning in every figure. Colour only adds emphasis.
SCORE: Any = {"marker": "o", "markersize": 5, "linestyle": ""}
PROPER: Any = SCORE | {"markersize": 4, "markerfacecolor": "white", "markeredgewidth": 0.8}
CLAIM: Any = SCORE | {"marker": "*", "markersize": 9, "markeredgewidth": 0}
DASHES: dict[Tone, Any] = {"main": "solid", "alert": (0, (4, 1.5)), "muted": (0, (1, 1.8))}
SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", BLUE])
TYPE = 8.5  # Layout: points.
STYLE: Any = {
    "font.size": TYPE,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # So that text is as wide in a PNG as in an SVG.
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.5),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset", "legend.frameon"], False),
    "ytick.alignment": "center",
    "xtick.major.pad": 1.5,
    "axes.labelpad": 2,
    "svg.hashsalt": "reportgen",
}


@contextmanager
def styled(text: str) -> Iterator[None]:
    """With fonts for that text, and without the user's own matplotlib settings."""
    # DejaVu comes with matplotlib, so whatever it draws is the same on every machine.
    families = {"Report Sans": list(map(str, FONTS.values())), "DejaVu Sans": []} | fonts.fallbacks(text)
    for paths in families.values():
        for path in paths:
            _load(path)
    # A font with no bold serves in regular, which the user need not hear of.
    log = logging.getLogger("matplotlib.font_manager")
    was_disabled, log.disabled = log.disabled, True
    try:
        with mpl.rc_context(mpl.rcParamsDefault | STYLE | {"font.family": list(families)}):
            yield
    finally:
        log.disabled = was_disabled


@cache
def _load(path: str) -> None:
    fontManager.addfont(path)


def width_of(text: str) -> float:
    """In points and in bold, which is the widest that it may be set."""
    font = FontProperties(weight=700)
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))


def fitted(label: str, points: float, lines: int = 1) -> str:
    """Wrapped, and shortened if need be. It is measured, as a Chinese character is twice as wide as a Latin one."""
    text = label = " ".join(label.split())
    width = kept = len(label)
    while width > 4 and (excess := width_of(text) / points) > 1:
        width = max(4, min(width - 1, int(max(map(len, text.split("\n"))) / excess)))
        kept = min(kept, width * lines)
        while len(wrapped := textwrap.wrap(shortened(label, kept), width)) > lines:
            kept -= 1
        text = "\n".join(wrapped)
    return fonts.in_reading_order(text)
