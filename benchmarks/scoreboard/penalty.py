"""Settings in which the stand-in's choice of penalty is set against the best one in hindsight."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.scoreboard.coverage import Setting
from benchmarks.scoreboard.scenario import Scenario

PENALTIES = 10 ** np.arange(-2, 5.1, 0.5)
NEW_ROWS = 2_000
SETTINGS = [
    Setting(40, 5, 1.5),
    Setting(200, 30, 1.5),
    Setting(100, 100, 2, is_messy=True),
    Setting(100, 500, 4, minority=0.15),
    Setting(120, 40, 2, classes=3),
    Setting(400, 10, 5, classes=4),
    Setting(40, 40, 2, rows_per_unit=5),
    Setting(40, 5, 2, classes=0),
    Setting(100, 100, 3, classes=0),
    Setting(125, 100, 3, classes=0, is_messy=True),
    Setting(60, 500, 5, classes=0, is_messy=True),
    Setting(40, 40, 2, classes=0, rows_per_unit=5),
]


def with_new_rows(setting, random):
    """The new rows are also the audit's held-out set, so that the stand-in's score is reportgen's own."""
    case = setting(random)
    fresh, new_units = case.fresh[:NEW_ROWS], case.units.max() + 1 + np.arange(NEW_ROWS)
    held_out = fresh.assign(subject=new_units) if "subject" in case.table else fresh
    table = pd.concat([case.table.assign(part="train"), held_out.assign(part="test")], ignore_index=True)
    units = np.append(case.units, new_units)
    return replace(case, table=table, fresh=fresh, units=units, options={"split": "part", "repeats": 1})


PENALTY = [
    Scenario(f"penalty_{number}", str(setting), partial(with_new_rows, setting), ("balance",))
    for number, setting in enumerate(SETTINGS, 1)
]
