"""Simulated cohorts with censored follow-up, sound and flawed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm


@dataclass(frozen=True)
class Cohort:
    patients: int
    features: int
    signal: float  # The SD of the log hazard.
    censored: float  # About this share.
    visits: int = 1
    is_coarse: bool = False  # With times in whole units, and so many ties.

    @classmethod
    def random(cls, random, patients=(100, 600), **fixed):
        size, width = (round(np.exp(random.uniform(*np.log(ends)))) for ends in (patients, (4, 60)))
        drawn = {"patients": size, "features": width, "signal": random.uniform(0.3, 1.2)}
        return cls(**drawn | {"censored": random.uniform(0.1, 0.8), "is_coarse": random.random() < 0.3} | fixed)

    def __str__(self):
        size = f"{self.patients} patients" + f" × {self.visits}" * (self.visits > 1)
        return (
            f"{size}, {self.features} features, signal {self.signal:g}, {self.censored:.0%} censored"
            + ", ties" * self.is_coarse
        )

    def draw(self, random, patients=None, visits=None):
        """Weibull times with proportional hazards in three features. A patient's visits share their outcome."""
        patients, visits = patients or self.patients, visits or self.visits
        levels = random.normal(size=(patients, self.features))
        times = 10 * random.weibull(1.3, patients) * np.exp(-self.signal * levels[:, :3].sum(axis=1) / np.sqrt(3) / 1.3)
        ends = 7.5 * random.lognormal(-1.3 * norm.ppf(self.censored), 0.7, patients)
        followed = np.minimum(times, ends)
        outcome = {"time": np.ceil(followed) if self.is_coarse else followed.round(3), "event": 1 * (times <= ends)}
        rows = np.repeat(np.arange(patients), visits)
        measured = levels[rows] + 0.5 * random.normal(size=(len(rows), self.features))
        table = (
            pd.DataFrame(measured.round(4))
            .add_prefix("x")
            .join(pd.DataFrame(outcome).iloc[rows].reset_index(drop=True))
        )
        return table.assign(patient_id=rows + patients) if self.visits > 1 else table


def sound(random):
    """With an age that matters, a category and missing cells."""
    table = Cohort.random(random, (60, 600)).draw(random)
    table = table.assign(
        age=(60 + 9 * table.pop("x0")).round(), stage=pd.cut(table.pop("x1"), [-99, -0.5, 0.7, 99], labels=list("abc"))
    )
    return table.assign(x3=table["x3"].mask(random.random(len(table)) < 0.1))


def noise(random, visits=1):
    return Cohort.random(random, (40, 400) if visits == 1 else (30, 150), signal=0, visits=visits).draw(random)


def repeated(random):
    """Many features, by which a model can know each patient again."""
    return Cohort.random(random, (100, 150), features=int(random.integers(80, 150)), signal=0.3, visits=4).draw(random)


def selected(random):
    """The noise features that go best with the outcome, as a log-rank screen finds them."""
    table = Cohort.random(random, (100, 250), features=2_000, signal=0).draw(random)
    times, events = table["time"].to_numpy(), table["event"].to_numpy()
    at_risk = (times[None] >= times[:, None]).sum(axis=1)
    residuals = events - ((times[None] <= times[:, None]) * events / at_risk).sum(axis=1)
    strength = table.filter(like="x").corrwith(pd.Series(residuals)).abs()
    return table[[*strength.nlargest(int(random.integers(20, 51))).index, "time", "event"]]


def second_endpoint(random):
    """The time to a relapse or the event, in other units and under a name that says nothing."""
    table = Cohort.random(random, signal=0.5).draw(random)
    relapse = random.exponential(table["time"].median() * random.uniform(1, 4), len(table))
    return table.assign(v=30.4 * np.minimum(table["time"], relapse))
