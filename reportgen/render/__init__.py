"""A Result as charts, HTML, PDF and terminal text. Nothing here reads anything but a Result."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package; a checkout holds them beside it.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
FONTS = {400: TEMPLATES / "fonts" / "ReportSans-Regular.ttf", 700: TEMPLATES / "fonts" / "ReportSans-Bold.ttf"}
