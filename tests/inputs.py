"""Helpers for the tests that stop at the Dataset."""

from reportgen.dataset.building import build_dataset
from reportgen.io.source import load
from reportgen.settings import Settings


def dataset_of(data, **options):
    settings = Settings.from_options(**options)
    return build_dataset(load(data, settings), settings)


def written(folder, content, name="table.csv"):
    """A file with this text, these bytes or this frame."""
    if hasattr(content, "to_csv"):
        content = content.to_csv(index=False)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
