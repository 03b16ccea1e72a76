"""Labels that differ only in case, spacing or a full stop."""

from collections.abc import Collection

from reportgen.audits.data_quality.defect import Defect
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.targets.target import Target
from reportgen.io.cells import plainly_spelled
from reportgen.results import listed, quoted


def _spelled_alike(labels: list[str]) -> list[str]:
    """The first labels that differ only in case, spacing or a full stop."""
    spellings: dict[str, list[str]] = {}
    for label in labels:
        spellings.setdefault(plainly_spelled(label), []).append(label)
    return next((alike for alike in spellings.values() if len(alike) > 1), [])


def labels_alike(target: Target, named: Collection[str]) -> Defect | None:
    """Authors who have `named` each spelling know of them."""
    if not (alike := _spelled_alike(list(target.codes))):
        return None
    return Defect(
        "classes spelled in several ways",
        f"The labels {listed(map(quoted, alike))} differ only in case, spacing or a full stop, and are counted as one "
        "class.",
        [target.name],
        warns=not set(alike) <= set(named),
        cause="spellings",
        advice="Spell each class in one way, and check that the paper’s analysis did not count the spellings as "
        "separate classes.",
    )


def levels_alike(dataset: Dataset) -> Defect | None:
    # Case matters in what pairs are made of, such as SMILES.
    levels = {name: found for name, found in dataset.levels.items() if name not in dataset.pairs}
    columns = [name for name, found in levels.items() if _spelled_alike(list(filter(None, found)))]
    sentence = f"Categories of {listed(map(quoted, columns), 3)} differ only in case, spacing or a full stop."
    kind, advice = "categories spelled in several ways", "Spell each category in one way."
    return Defect(kind, sentence, columns, warns=True, cause="spellings", advice=advice) if columns else None
