"""The tables that are timed."""

import numpy as np
import pandas as pd


def structured(rows):
    """With the columns that the optional audits need."""
    random = np.random.default_rng(rows)
    roles = {"batch": 6, "sex": 2, "drug": 60, "protein": 200}
    columns = {name: [f"{name}{code}" for code in random.integers(count, size=rows)] for name, count in roles.items()}
    return table(rows, 20).assign(**columns, part=random.choice(["train", "test"], rows, p=[0.8, 0.2]))


def table(rows, columns, classes=2, categorical=0, subjects=0, sequence=0, missing=0):
    random = np.random.default_rng(rows + columns)
    unit = random.integers(0, subjects, rows) if subjects else np.arange(rows)
    label = random.choice(max(classes, 2), rows, p=[0.65, 0.35] if classes <= 2 else None)[unit]
    X = random.normal(size=(rows, columns)) + (random.normal(size=(subjects, columns))[unit] if subjects else 0)
    X[:, : max(5, columns // 100)] += 0.7 * label[:, None]
    frame = pd.DataFrame(
        np.where(random.random(X.shape) < missing, np.nan, X).round(4) if missing else X.round(4)
    ).add_prefix("x")
    for number in range(categorical):
        frame[f"c{number}"] = random.choice(list("abcdefgh"), rows)
    if sequence:
        frame["peptide"] = ["".join(row) for row in random.choice(list("ACDEFGHIKLMNPQRSTVWY"), (rows, sequence))]
    if subjects:
        frame["subject"] = unit
    return frame.assign(y=label if classes else X[:, :5].sum(axis=1) + random.normal(size=rows))
