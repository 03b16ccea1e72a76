"""Writing a report's folder without harming anything that is already in it."""

import re
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import msgspec
import pandas as pd

from reportgen.errors import FormatError, InputError, one_line
from reportgen.render.files import DrawPages, contents, pages
from reportgen.render.spreadsheet import safe_csv
from reportgen.results import Result
from reportgen.results.stored import ATTACHMENT, read_result

PREDICTIONS = "predictions.csv"
FILES = (
    "report.html",
    "report.pdf",
    ATTACHMENT,
    PREDICTIONS,
    "methods.md",
    "questions.md",
    "dome.json",
    "dome-v2.json",
)
FOLDS_HEADER = re.compile(rb"row,(.*,)?repeat,fold(,train_\d+)+\n")
GENERATOR = b'<meta name="generator" content="reportgen'
FIGURE = re.compile(r"figure-\d\d[a-d]?-\w+\.(svg|png)")


class _Signature(msgspec.Struct):
    format: int
    estimate: msgspec.Raw
    audits: msgspec.Raw


def _ours(folder: Path) -> list[Path]:
    """The files in a folder that bear one of a report's names."""
    figures = sorted(path for path in (folder / "figures").glob("figure-*") if FIGURE.fullmatch(path.name))
    return [path for name in FILES if (path := folder / name).exists()] + figures


def check(folder: Path, inputs: Collection[Path], formats: Collection[str]) -> None:
    """Refuse a folder that cannot be written, or in which a file of ours would replace someone else's."""
    try:
        present = _ours(folder)
        TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out.") from None
    is_ours = _holds_a_report(folder)
    for path in present:
        if _is_a_strangers_page(path) and path.suffix[1:] not in formats:
            continue
        if (
            not is_ours
            or _is_a_strangers_page(path)
            or any(given.exists() and path.samefile(given) for given in inputs)
        ):
            raise InputError(f"{path} would be overwritten, and is not an earlier report’s. Choose another --out.")


def _is_a_strangers_page(path: Path) -> bool:
    """'report' is a common name, so a paper's own may have been saved over ours."""
    try:
        if path.name == "report.pdf":
            read_result(path)
        return path.name == "report.html" and GENERATOR not in path.read_bytes()
    except (InputError, OSError):
        return True


def _holds_a_report(folder: Path) -> bool:
    try:
        msgspec.json.decode((folder / ATTACHMENT).read_bytes(), type=_Signature)
    except (OSError, ValueError, msgspec.DecodeError):
        return False
    return True


def save(
    result: Result,
    formats: Collection[str],
    folder: Path,
    predictions: pd.DataFrame | None = None,
    draw: DrawPages = pages,
) -> list[Path]:
    """Raises FormatError, after writing the rest, if one format could not be made."""
    try:
        files, failure = contents(result, formats, draw)
    except Exception as error:
        if predictions is None:
            raise
        # The fits took long, and the pages can be drawn again from this.
        files = {ATTACHMENT: result.to_json()}
        failure = (
            f"Only the numbers are written, as the pages could not be drawn. {type(error).__name__}: {one_line(error)}"
        )
    if predictions is not None:
        files[PREDICTIONS] = safe_csv(predictions)
    # Predictions are not in report.json, so under a redrawn report they stay only if they are its run's.
    earlier = read_result(folder / ATTACHMENT) if predictions is None and (folder / ATTACHMENT).exists() else None
    written = write(files, folder, kept=[PREDICTIONS] if earlier and earlier.run == result.run else [])
    if failure:
        raise FormatError(failure, written)
    return written


def save_folds(folds: pd.DataFrame, path: Path) -> None:
    """Only an earlier file of folds is replaced, and not one to which predictions were added."""
    try:
        if path.exists():
            with path.open("rb") as earlier:
                if not FOLDS_HEADER.fullmatch(earlier.readline(10_000)):
                    raise InputError(f"{path} would be overwritten, and is not a file of folds. Choose another --out.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(safe_csv(folds))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a file with --out.") from None


def write(files: dict[str, bytes], folder: Path, kept: Collection[str] = ()) -> list[Path]:
    """Everything is written aside and then moved in, so a failure leaves the previous report whole.

    That report's other files go, unless `kept`: an old page must not pass for this run's.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".partial-") as aside:
            staged = {name: Path(aside, Path(name).name) for name in files}
            for name, content in files.items():
                staged[name].write_bytes(content)
                (folder / name).parent.mkdir(exist_ok=True)
            names = {path: path.relative_to(folder).as_posix() for path in _ours(folder)}
            earlier = [path for path, name in names.items() if name not in kept and not _is_a_strangers_page(path)]
            moves = [(path, Path(aside, f"earlier-{path.name}")) for path in earlier]
            _move_all(moves + [(path, folder / name) for name, path in staged.items()])
    except OSError as error:
        message = f"Cannot write to {folder}: {error.strerror}. Any earlier report is still there."
        raise FormatError(message, []) from None
    return [path for path in _ours(folder) if path.relative_to(folder).as_posix() in files]


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Or none, as when a viewer on Windows holds the old PDF open."""
    with ExitStack() as undo:
        for source, destination in moves:
            source.replace(destination)
            undo.callback(destination.replace, source)
        undo.pop_all()
