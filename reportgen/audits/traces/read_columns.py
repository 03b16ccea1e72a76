"""Which columns the authors' model reads, found by changing them, since its code can name them in any way."""

from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.designs.design import Fold
from reportgen.engine.engine import Trial
from reportgen.engine.fitting import Fitted
from reportgen.engine.study import Study

MOST_READ = 120  # Budget: a model that reads more is not searched further.
FIRST_GROUPS = 128  # Budget: more than that, so that one round shows a model that reads everything.
PROBES = 8  # Simulation: rows for each change, since a tree heeds a column in only some of them.
CELLS_PER_CALL = 4_000_000  # Budget.


def read_columns(study: Study, names: pd.Index) -> pd.Index | None:
    """Those of these numeric features that move a fitted model's predictions, unless they are many.

    The search is quickest if the likeliest come first.
    """
    question = partial(_read, names, study.model.rejections)
    (places,) = study.engine.ask(study.model, study.design.splits[0][:1], question)
    return None if places is None else names[places]


def is_fixed(study: Study, read: pd.Index, unread: pd.Index) -> bool:
    """Whether the model keeps to these columns when their values move to the others. A fitted selector would follow."""
    table, fold = study.engine.features_for(study.model), study.design.splits[0][0]
    table, places = table.iloc[study.design.rows], np.searchsorted(study.design.rows, np.arange(len(table)))
    own = as_floats(table[read])
    weakened = own[study.design.random("feature list").permutation(len(own))]
    moved = own[:, np.arange(len(unread)) % len(read)]
    # The moved values are also enlarged, for selectors that go by variance.
    tables = (with_values(table, read.append(unread), np.hstack([weakened, gain * moved])) for gain in (0, 10))
    blank, tempting = study.engine.attempt([Trial(study.model, [[fold]], one, places=places) for one in tables])
    return blank is not None and tempting is not None and blank.folds[0].equals(tempting.folds[0])


def as_floats(table: pd.DataFrame) -> Floats:
    return table.to_numpy(dtype=float, na_value=np.nan)


def with_values(table: pd.DataFrame, names: pd.Index, values: Floats) -> pd.DataFrame:
    """The table with these columns replaced, in one block: assigning thousands of them is slow."""
    changed = pd.DataFrame(values, index=table.index, columns=names)
    return pd.concat([table.drop(columns=names), changed], axis=1)[table.columns]


def _read(
    names: pd.Index, rejections: tuple[type[Exception], ...], fitted: Fitted, fold: Fold, test: pd.DataFrame
) -> Integers | None:
    """Group testing: a group of columns whose change moves nothing is dropped, and any other is halved."""
    groups: list[Integers] = [*np.array_split(np.arange(len(names)), min(FIRST_GROUPS, len(names)))]
    found: list[int] = []
    values = as_floats(test[names])
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    rows = np.arange(PROBES) // 2 % len(test)
    probe = partial(_moves, fitted, test.iloc[rows], names, values[rows], ends[np.arange(PROBES) % 2])
    size = max(1, CELLS_PER_CALL // (PROBES * test.shape[1]))
    while groups:
        try:
            moves = np.concatenate([probe(groups[start : start + size]) for start in range(0, len(groups), size)])
        except rejections:
            return None
        moving = [group for group, does in zip(groups, moves, strict=True) if does]
        if len(found) + len(moving) > MOST_READ:
            return None
        found += [group[0] for group in moving if len(group) == 1]
        groups = [half for group in moving if len(group) > 1 for half in np.array_split(group, 2)]
    return np.sort(np.array(found, dtype=np.intp))


def _moves(
    fitted: Fitted, rows: pd.DataFrame, names: pd.Index, values: Floats, ends: Floats, groups: list[Integers]
) -> Labels:
    """For each group, whether setting its columns to their extremes moves a prediction. One call tries them all."""
    copies = np.tile(values, (len(groups) + 1, 1, 1))
    for copy, group in zip(copies, groups, strict=False):
        copy[:, group] = ends[:, group]
    stacked = rows.iloc[np.tile(np.arange(len(rows)), len(copies))].reset_index(drop=True)
    decisions, scores, *_ = fitted.predict(with_values(stacked, names, copies.reshape(-1, len(names))))
    outputs = np.reshape(decisions if scores is None else scores, (len(copies), -1))
    return np.asarray(~np.isclose(outputs[:-1], outputs[-1], rtol=1e-6, atol=0).all(axis=1))
