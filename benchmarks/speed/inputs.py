"""The tables that are timed."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.survival.cohorts import Cohort


def fingerprints(rows, bits):
    """Mostly zeros, as a molecule's are."""
    random = np.random.default_rng(rows + bits)
    X = (random.random((rows, bits)) < random.beta(0.5, 12, bits)).astype(int)
    activity = X @ random.normal(size=bits)
    activity += random.normal(0, 0.7 * activity.std(), rows)
    return pd.DataFrame(X).add_prefix("bit").assign(y=1 * (activity > np.median(activity)))


def many_classes(rows, columns, classes):
    random = np.random.default_rng(rows + columns)
    label = random.permutation(rows) % classes
    X = random.normal(0, 0.7, (classes, columns))[label] + random.normal(size=(rows, columns))
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(y=[f"type{code}" for code in label])


def followed(rows, columns):
    """With a time to an event."""
    return Cohort(rows, columns, signal=1, censored=0.5).draw(np.random.default_rng(0)).rename(columns={"event": "y"})


def scored(rows, columns):
    """With the authors' own predicted risks."""
    frame = table(rows, columns)
    return frame.assign(risk=expit(0.7 * frame.iloc[:, :5].sum(axis=1) - 1.8).round(4))


def structured(rows):
    """With the columns that the optional audits need."""
    random = np.random.default_rng(rows)
    roles = {"batch": 6, "sex": 2, "drug": 60, "protein": 200}
    columns = {name: [f"{name}{code}" for code in random.integers(count, size=rows)] for name, count in roles.items()}
    return table(rows, 20).assign(**columns, part=random.choice(["train", "test"], rows, p=[0.8, 0.2]))


def table(rows, columns, classes=2, subjects=0, sequence=0, missing=0):
    random = np.random.default_rng(rows + columns)
    unit = random.integers(0, subjects, rows) if subjects else np.arange(rows)
    label = random.choice(max(classes, 2), rows, p=[0.65, 0.35] if classes <= 2 else None)[unit]
    X = random.normal(size=(rows, columns)) + (random.normal(size=(subjects, columns))[unit] if subjects else 0)
    X[:, : max(5, columns // 100)] += 0.7 * label[:, None]
    frame = pd.DataFrame(
        np.where(random.random(X.shape) < missing, np.nan, X).round(4) if missing else X.round(4)
    ).add_prefix("x")
    if sequence:
        frame["peptide"] = ["".join(row) for row in random.choice(list("ACDEFGHIKLMNPQRSTVWY"), (rows, sequence))]
    if subjects:
        frame["subject"] = unit
    return frame.assign(y=label if classes else X[:, :5].sum(axis=1) + random.normal(size=rows))
