"""Cohorts in which age bears on the outcome, with markers that may track it, tell more than it, or both."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import zscore
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.scoreboard.populations import TARGET, Population, shape, uneven_units
from benchmarks.scoreboard.scenario import Case, Scenario

STRAIGHT = (np.asarray,)
CURVES = (np.square, lambda age: np.exp(0.8 * age), lambda age: np.tanh(4 * (age - 0.3)))
"""A U, a risk that doubles every decade, and a step as at the menopause."""
OWN_SHARE, VISITS_SHARE, GAPS_SHARE = 0.15, 0.15, 0.15
NONE, CLEAR = (0, 0), (1.0, 2.5)


@dataclass(frozen=True)
class Cohort:
    """Each pair is a range to draw from."""

    signal: tuple[float, float]  # What the markers tell at equal age, as in Population.
    tracking: tuple[float, float]  # How far one SD of the cause moves each marker that tracks it, in its own SDs.
    is_read: bool  # Whether the covariates are features.
    cause: str = "age"
    curves: tuple = STRAIGHT + CURVES
    relevance: tuple[float, float] = (0.15, 0.65)  # The share of the outcome's liability that the cause explains.
    features: int | None = None
    is_bent: bool = False  # Whether two markers tell the outcome in a way that no straight line can see.
    is_scored: bool = False  # Whether the audit gets only the authors' out-of-fold predictions, and the covariates.

    def __call__(self, random):
        count, features, model = shape(random, (60, 400 if self.features else 2_000), widest=500)
        features = self.features or features
        traits = {"informative": 3} if self.features else {}
        traits |= {"classes": random.choice([2, 0], p=[0.7, 0.3])} if self.is_scored else {}
        population = Population.random(random, features, signal=random.uniform(*self.signal), **traits)
        known, driver = self._covariates(random, count)
        share = random.uniform(*self.relevance)
        liability = np.sqrt(share) * driver + np.sqrt(1 - share) * random.normal(size=count)

        has_visits = count <= 500 and random.random() < VISITS_SHARE
        units = uneven_units(random, count, 3) if has_visits else np.arange(count)
        hidden = 0.8 * population.noise(random, count)[units] + 0.6 * population.noise(random, len(units))
        trackers = random.permutation(features)[: random.integers(2, max(3, features // 3))]
        hidden[:, trackers] += driver[units, None] * random.uniform(*self.tracking)
        if self.is_bent:
            hidden[:, -2:] += (random.choice([-1, 1], (count, 2)) * np.maximum(liability + 1, 0)[:, None] * 1.5)[units]
        table = population.measure(random, hidden, population.outcomes_by(liability)[units])
        table = table.assign(**{name: values[units] for name, values in known.items()})

        options = {"drop": [] if self.is_read else list(known), "covariate": ["score"] * (self.cause == "score")}
        if self.is_scored:
            read, model = table.drop(columns=[TARGET, *options["drop"]]), pipeline(RidgeCV([1, 30, 1_000]))
            said = cross_val_predict(
                model, read, table[TARGET], groups=units, cv=GroupKFold(shuffle=True, random_state=0)
            )
            table, options = (
                table[[*known, TARGET]].assign(score=10 * zscore(said) if population.classes else said),
                {"score": "score"},
            )
        if has_visits:
            table["patient_id"] = units
        if self.features or self.is_bent or self.is_scored:
            model = None
        elif random.random() < OWN_SHARE:
            model = pipeline(LogisticRegression(C=0.1) if population.classes else RidgeCV([1, 30, 1_000]))
        return Case(table, model, options=options, units=units)

    def _covariates(self, random, count):
        """The columns, and the part of them that acts on the outcome and on the markers."""
        age = zscore(random.uniform(size=count) if random.random() < 0.5 else random.normal(size=count))
        is_male, score = random.random(count) < 0.5, random.poisson(np.exp(1.2 + 0.3 * age))
        is_missing = random.random(count) < 0.2 * (random.random() < GAPS_SHARE)
        known = {"age": np.where(is_missing, np.nan, np.round(58 + 12 * age)), "sex": np.where(is_male, "M", "F")}
        causes = {"age": self.curves[random.integers(len(self.curves))](age), "sex": 1.0 * is_male, "score": score}
        return known | ({"score": score} if self.cause == "score" else {}), zscore(causes[self.cause])


def pipeline(estimator):
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    words = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    return make_pipeline(make_column_transformer(numbers, words), estimator)


def scenario(name, title, *traits, **more):
    return Scenario(name, title, Cohort(*traits, **more), ("covariates",))


TRACK, DRIFT = (0.5, 2.0), (0.1, 0.5)
FAULTS = [
    scenario("age", "Markers track age, which is no feature", NONE, TRACK, False, curves=STRAIGHT),
    scenario("curved", "… along a curve", NONE, TRACK, False, curves=CURVES),
    scenario("age_read", "Markers track age, which is a feature too", NONE, TRACK, True),
    scenario("sex", "Markers track sex", NONE, TRACK, False, cause="sex"),
    scenario("score", "Markers track a clinical score, named by `--covariate`", NONE, TRACK, False, cause="score"),
    scenario("scored", "Ready-made predictions from markers that track age", NONE, TRACK, False, is_scored=True),
]
HONEST = [
    scenario("uses_age", "Age is a feature, and the markers add to it", CLEAR, NONE, True, curves=STRAIGHT),
    scenario("uses_curve", "… and age acts along a curve", CLEAR, NONE, True, curves=CURVES),
    scenario("weak", "… and the markers are weak", (0.5, 1.0), NONE, True),
    scenario("uses_scored", "Ready-made predictions from age and true markers", CLEAR, NONE, True, is_scored=True),
    scenario("apart", "Age is no feature, and the markers ignore it", (0.5, 2.5), NONE, False),
    scenario("drift", "True markers, while others drift with age", CLEAR, DRIFT, False),
    scenario("irrelevant", "Markers track age, and the outcome does not", (0, 2.5), TRACK, False, relevance=NONE),
    scenario("noise", "Age matters, is no feature, and the markers are noise", NONE, NONE, False),
    scenario("adds_to_score", "The markers add to a named clinical score", CLEAR, DRIFT, True, cause="score"),
    scenario("bent", "True markers that the linear stand-in cannot see", NONE, (0.3, 1.0), False, is_bent=True),
    scenario("sparse", "Three true markers among 500, many of which track age", (2, 3), DRIFT, False, features=500),
]
