"""Which reportgen this is. Copies installed from the repository on different days share a version number."""

import hashlib
from functools import cache
from pathlib import Path

from reportgen.render import TEMPLATES


@cache
def build() -> str:
    """A digest of the code and templates, the same in a wheel as in a clone, and whatever the line endings."""
    package = Path(__file__).parent.parent
    paths = [*package.rglob("*.py"), *package.rglob("*.toml"), *TEMPLATES.glob("*.html"), *TEMPLATES.glob("*.css")]
    contents = sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in paths)
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]
