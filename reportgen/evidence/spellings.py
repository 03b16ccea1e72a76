"""Labels that differ only in case, spacing or a full stop."""

import re

from reportgen.data.dataset import Dataset
from reportgen.evidence.issue import Issue
from reportgen.results.phrases import listed, quoted


def _spelled_alike(labels: list[str]) -> list[str]:
    """The first labels that differ only in case, spacing or a full stop. Genotypes such as AA and Aa do differ."""
    spellings: dict[str, list[str]] = {}
    for label in labels:
        if not re.fullmatch(r"(?i)(.)\1", label):
            spellings.setdefault(re.sub(r"[\s_]|\.$", "", label.casefold()), []).append(label)
    return next((alike for alike in spellings.values() if len(alike) > 1), [])


def labels_alike(dataset: Dataset) -> Issue | None:
    if not (alike := _spelled_alike(list(dataset.target.codes))):
        return None
    is_merged = len({dataset.target.codes[label] for label in alike}) == 1
    return Issue(
        "classes spelled in several ways",
        f"The labels {listed(map(quoted, alike))} differ only in case, spacing or a full stop, and are counted as "
        f"{'one class' if is_merged else 'different classes'}.",
        [dataset.target.name],
        warns=not is_merged,
        advice="Spell each class in one way.",
    )


def levels_alike(dataset: Dataset) -> Issue | None:
    # Case matters in what pairs are made of, such as SMILES.
    levels = {name: found for name, found in dataset.levels.items() if name not in dataset.pairs}
    columns = [
        name for name, found in levels.items() if _spelled_alike([text for text in found if isinstance(text, str)])
    ]
    sentence = f"Categories of {listed(map(quoted, columns), 3)} differ only in case, spacing or a full stop."
    advice = "Spell each category in one way."
    return (
        Issue("categories spelled in several ways", sentence, columns, warns=True, advice=advice) if columns else None
    )
