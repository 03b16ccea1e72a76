"""Fixed settings in which the intervals are checked against the true score."""

from dataclasses import dataclass

from benchmarks.scoreboard.populations import Population, uneven_units
from benchmarks.scoreboard.scenario import Case, Scenario

FRESH_ROWS, LIKENESS = 10_000, 0.5


@dataclass(frozen=True)
class Setting:
    units: int
    features: int
    signal: float
    classes: int = 2
    minority: float = 0.5
    rows_per_unit: int = 1
    outcome_varies: bool = False
    is_messy: bool = False
    """With correlated, heavy-tailed, categorical and missing values."""
    model: str | None = None

    def __str__(self):
        size = f"{self.units} subjects × {self.rows_per_unit}" if self.rows_per_unit > 1 else str(self.units)
        traits = [
            f"signal {self.signal:g}",
            *([f"{self.classes} classes"] if self.classes > 2 else []),
            *([f"{self.minority:.0%} positive"] if self.minority < 0.5 else []),
            *(["outcome varies within subjects"] if self.outcome_varies else []),
            *(["messy"] if self.is_messy else []),
            *filter(None, [self.model]),
        ]
        return f"{size} rows, {self.features} features, {', '.join(traits)}"

    def __call__(self, random):
        mess = {"correlation": 0.3, "tails": "heavy", "coded": 0.3, "missing": 0.1} if self.is_messy else {}
        traits = {"classes": self.classes, "minority": self.minority, "signal": self.signal}
        population = Population.random(random, self.features, plain=True, **traits, **mess)
        units = uneven_units(random, self.units, self.rows_per_unit)
        table = population.clustered(random, units, LIKENESS, self.outcome_varies)
        table = table.assign(subject=units) if self.rows_per_unit > 1 else table
        return Case(table, self.model, population.fresh(random, FRESH_ROWS), units=units)


SETTINGS = [
    Setting(40, 5, 0),
    Setting(40, 5, 1.5),
    Setting(60, 200, 3),
    Setting(100, 10, 4),
    Setting(150, 10, 2, classes=3, is_messy=True),
    Setting(200, 20, 1, minority=0.15),
    Setting(600, 30, 0.5),
    Setting(32, 20, 1.5, minority=0.25, rows_per_unit=6),
    Setting(100, 20, 1, rows_per_unit=5, is_messy=True),
    Setting(20, 10, 1, rows_per_unit=20, outcome_varies=True),
    Setting(40, 5, 2, classes=0),
    Setting(200, 20, 0, classes=0),
    Setting(200, 10, 4, classes=0, is_messy=True),
    Setting(600, 30, 2, classes=0),
    Setting(20, 5, 2, classes=0, rows_per_unit=10, outcome_varies=True),
    Setting(100, 10, 2, classes=0, rows_per_unit=4),
    Setting(100, 10, 1.5, minority=0.35, model="forest"),
    Setting(30, 10, 1.5, rows_per_unit=4, model="forest"),
    Setting(100, 5, 2, classes=0, is_messy=True, model="forest"),
]
# The estimate is made whatever the audits, and balance is the cheapest of them.
COVERAGE = [
    Scenario(f"coverage_{number}", str(setting), setting, ("balance",)) for number, setting in enumerate(SETTINGS, 1)
]
