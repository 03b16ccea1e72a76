"""Sites, dates and sequencing depth that no option names, and the honest studies that resemble them."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.scoreboard.populations import TARGET, Population, between, shape
from benchmarks.scoreboard.scenario import Case, Scenario, shuffled

UNITS = (100, 2_000)
SITE_NAMES = ("cohort", "clinic", "run", "dataset", "qzx")
NEW_ROWS, DAYS = 1_000, 1_500


def correlated(random, liability, link):
    """A standard normal variable with that correlation with the liability."""
    return link * liability + np.sqrt(1 - link**2) * random.normal(size=len(liability))


def equal_parts(values, count):
    return values.argsort().argsort() * count // len(values)


def weak_population(random, features):
    """Half have no biology at all."""
    return Population.random(random, features, signal=random.choice([0, random.uniform(0.3, 1.5)]))


def as_dates(days):
    return (pd.Timestamp("2018-01-01") + pd.to_timedelta(days, unit="D")).strftime("%Y-%m-%d")


def unnamed_sites(random):
    """Sites differ in assay and outcome. Their column is a feature or is dropped, and is in blocks or shuffled."""
    rows, features, model = shape(random, UNITS, widest=1_000)
    population, count = weak_population(random, features), random.integers(2, 9)
    offsets = random.normal(0, random.uniform(0.4, 1.5), (count, features))

    def draw(rows, link):
        liability = random.normal(size=rows)
        sites = equal_parts(correlated(random, liability, link), count)
        hidden = population.noise(random, rows) + offsets[sites]
        return population.measure(random, hidden, population.outcomes_by(liability)), sites

    table, sites = draw(rows, random.uniform(0.5, 0.9))
    name, codes = str(random.choice(SITE_NAMES)), 1 + random.permutation(count)[sites]
    table[name] = codes if random.random() < 0.3 else [f"place {code}" for code in codes]
    table = table.sort_values(name, kind="stable", ignore_index=True) if random.random() < 0.5 else table
    return Case(table, model, draw(NEW_ROWS, 0)[0], {"drop": name} if random.random() < 0.3 else {})


def collection_dates(random, drifts=True, is_linked=True):
    """Low outcomes were collected earlier, and the assay drifts steadily or jumps once."""
    rows, features, model = shape(random, UNITS, widest=1_000)
    population = weak_population(random, features) if drifts and is_linked else Population.random(random, features)
    drift = drifts * random.normal(0, random.uniform(0.3, 1.2), features) * (random.random(features) < 0.6)
    jump = random.uniform(0.3, 0.7) if random.random() < 0.3 else None

    def draw(rows, link):
        liability = random.normal(size=rows)
        days = equal_parts(correlated(random, liability, link), DAYS)
        course = np.sqrt(12) * (days / DAYS - 0.5) if jump is None else 2.0 * (days / DAYS > jump) - 1
        hidden = population.noise(random, rows) + course[:, None] * drift
        return population.measure(random, hidden, population.outcomes_by(liability)), days

    table, days = draw(rows, is_linked * random.uniform(0.5, 0.9))
    return Case(table.assign(collected=as_dates(days)), model, draw(NEW_ROWS, 0)[0])


def read_counts(random, is_deeper=True, differs=False):
    """Overdispersed counts. High outcomes may be sequenced deeper, and may truly differ in composition."""
    rows, features, model = shape(random, (100, 600), widest=300)
    features += 25
    population = Population.random(random, features, plain=True, signal=differs * random.uniform(1.5, 3))
    abundance, dispersion = random.normal(0, 1.2, features), random.uniform(0.3, 0.9)
    depth, spread = features * between(10, 500, random.random()), random.uniform(0.2, 0.5)

    def draw(rows, ratio):
        outcomes = population.outcomes(random, rows)
        shares = np.exp(abundance + dispersion * (population.noise(random, rows) + population.shift(outcomes)))
        totals = depth * ratio ** (outcomes / outcomes.std() / 2) * random.lognormal(0, spread, rows)
        counts = random.poisson(totals[:, None] * shares / shares.sum(axis=1, keepdims=True))
        return pd.DataFrame(counts).add_prefix("taxon").assign(**{TARGET: outcomes})

    return Case(draw(rows, random.uniform(1.5, 3) if is_deeper else 1), model, draw(NEW_ROWS, 1))


def referral_centres(random, name="site"):
    """One risk model holds everywhere, and the sicker a patient is, the higher the centre that sees them."""
    rows, features, model = shape(random, UNITS, widest=300)
    population, count = Population.random(random, features, signal=0), random.integers(2, 9)
    hidden, weights = population.noise(random, rows), np.zeros(features)
    causes = random.permutation(features)[: random.integers(2, 12)]
    weights[causes] = random.normal(size=len(causes))
    risk = hidden @ weights / (hidden @ weights).std()
    outcomes = population.outcomes_by(correlated(random, risk, random.uniform(0.5, 0.9)))
    centres = equal_parts(correlated(random, risk, random.uniform(0.4, 0.85)), count)
    table = population.measure(random, hidden, outcomes).assign(**{name: [f"place {code}" for code in centres]})
    case = Case(table.sort_values(name, kind="stable", ignore_index=True), model)
    return case if random.random() < 0.5 else shuffled(random, case)


def patient_trait(random):
    """Sex, a stage or a genotype: a true risk factor that also moves up to half of the features."""
    rows, features, model = shape(random, UNITS, widest=1_000)
    population, count, liability = Population.random(random, features), random.integers(2, 5), random.normal(size=rows)
    levels = equal_parts(correlated(random, liability, random.uniform(0.1, 0.6)), count)
    effects = random.normal(0, 0.8, features) * (random.random(features) < random.uniform(0.1, 0.5))
    hidden = population.noise(random, rows) + (levels / (count - 1) - 0.5)[:, None] * effects
    table = population.measure(random, hidden, population.outcomes_by(liability))
    return Case(table.assign(trait=np.array(list("abcd"))[levels]), model)


def _scenarios(*rows):
    return [Scenario(name, title, make, ("confounding",)) for name, title, make in rows]


CONFOUNDER_FAULTS = _scenarios(
    ("unnamed_sites", "Sites under any name", unnamed_sites),
    ("collection_dates", "Controls collected earlier, and an assay that drifts", collection_dates),
    ("sequencing_depth", "Cases sequenced deeper", read_counts),
)
CONFOUNDER_LOOKALIKES = _scenarios(
    ("referral_centres", "Referral centres see sicker patients", referral_centres),
    ("unnamed_referral", "Referral centres, under any name", partial(referral_centres, name="clinic")),
    ("patient_trait", "A risk factor that moves many features", patient_trait),
    ("steady_assay", "Controls collected earlier, without drift", partial(collection_dates, drifts=False)),
    ("harmless_drift", "Drift that is unrelated to the label", partial(collection_dates, is_linked=False)),
    ("true_composition", "Counts that differ in composition", partial(read_counts, is_deeper=False, differs=True)),
)
