"""Clean tables, most of which resemble a faulty one."""

from dataclasses import replace

import numpy as np

from benchmarks.scoreboard.confounders import CONFOUNDER_LOOKALIKES
from benchmarks.scoreboard.populations import TARGET, Population, between, shape
from benchmarks.scoreboard.processing import PROCESSING_LOOKALIKES
from benchmarks.scoreboard.scenario import Case, Scenario

LEAK_AUDITS = ("duplicates", "target_leakage", "traces", "order", "confounding", "groups")
CAN_FAIL = (*LEAK_AUDITS, "data_quality", "holdout")
"""With baseline, these hold every audit that can fail."""


def plain(random, units=(40, 5_000), widest=5_000, **traits):
    rows, features, model = shape(random, units, widest=widest)
    return Case(Population.random(random, features, **traits).draw(random, rows), model)


def with_columns(case, options=None, **columns):
    return replace(case, table=case.table.assign(**columns), options=options or {})


def meaningless_groups(random):
    case = plain(random)
    rows = len(case.table)
    return with_columns(case, patient_id=random.permutation(rows) % max(20, rows // random.integers(2, 9)))


def unrelated_batch(random):
    rows, features, model = shape(random)
    population, count = Population.random(random, features), random.integers(2, 9)
    batches = random.integers(count, size=rows)
    batches = np.sort(batches) if random.random() < 0.5 else batches
    hidden = population.noise(random, rows) + random.normal(0, random.uniform(0.2, 1.5), (count, features))[batches]
    return Case(population.measure(random, hidden, population.outcomes(random, rows)).assign(batch=batches), model)


def strong_feature(random):
    """Up to a ROC AUC of 0.98 alone, or a correlation of 0.95."""
    classes = random.choice([2, 0], p=[0.75, 0.25])
    return plain(random, classes=classes, informative=1, signal=random.uniform(1.5, 3) * (1 if classes else 2))


def all_informative(random):
    """Half the time the effects are all but equal, which is what selection looks like."""
    rows, features, model = shape(random, widest=300)
    signal, evenness = random.uniform(0.3, 1) * np.sqrt(features), random.choice([4, 1_000])
    population = Population.random(random, features, informative=features, signal=signal, evenness=evenness)
    return Case(population.draw(random, rows), model)


def coarse(random):
    return plain(random, widest=12, coded=1)


def sorted_by_label(random):
    case = plain(random)
    return replace(case, table=case.table.sort_values(TARGET, kind="stable", ignore_index=True))


def sorted_by_feature(random):
    case = plain(random)
    key = random.choice(case.table.columns.drop(TARGET))
    return replace(case, table=case.table.sort_values(key, ascending=bool(random.integers(2)), ignore_index=True))


def serial_identifiers(random):
    case = sorted_by_label(random) if random.random() < 0.5 else plain(random)
    pattern = random.choice(["S{0:04}", "GSM{1}", "2021-{0:04}-A", "P{2}_W{3:02}", "{4}_{0}"])
    arms = np.where(case.table[TARGET] > 0, "case", "control")
    names = [pattern.format(row, 48_213 + row, row // 12, row % 12, arm) for row, arm in enumerate(arms)]
    return with_columns(case, sample_id=names if random.random() < 0.8 else np.arange(len(names)) + 1)


def skewed(random):
    minority = between(0.02, 0.15, random.random())
    return plain(random, (max(40, 6 / minority), 5_000), classes=2, minority=minority)


def dated(random):
    case = plain(random, (60, 5_000))
    return with_columns(case, {"time": "day"}, day=np.sort(random.integers(1_000, size=len(case.table))))


def honest_test_set(random):
    case = coarse(random) if random.random() < 0.3 else plain(random, (60, 5_000))
    is_test = case.table[TARGET].rank(method="first") % 4 == 0
    return with_columns(case, {"split": "part"}, part=np.where(is_test, "test", "train"))


LOOKALIKES = [
    Scenario(make.__name__, title, make, CAN_FAIL)
    for make, title in (
        (plain, "Nothing unusual"),
        (meaningless_groups, "Meaningless groups"),
        (unrelated_batch, "A batch effect unrelated to the label"),
        (strong_feature, "One strong honest feature"),
        (all_informative, "All features informative"),
        (coarse, "Coarse features that repeat"),
        (sorted_by_label, "Sorted by the label"),
        (sorted_by_feature, "Sorted by one feature"),
        (serial_identifiers, "Serial identifiers"),
        (skewed, "Plain skew, 2% to 15% positive"),
        (dated, "Dates without drift"),
        (honest_test_set, "An honest test set"),
    )
]
LOOKALIKES += PROCESSING_LOOKALIKES + CONFOUNDER_LOOKALIKES
