"""Honest studies that are easily blamed."""

from dataclasses import replace

import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.scoreboard import truth
from benchmarks.scoreboard.confounders import referral_centres
from benchmarks.scoreboard.populations import TARGET, Population, shape, uneven_units
from benchmarks.scoreboard.scenario import Case, Scenario

EVERY_AUDIT = ()


def any_sound_table(random):
    rows, features, _ = shape(random, (60, 2_000), widest=300)
    population = Population.random(random, features, signal=random.uniform(1, 3))
    return Case(population.draw(random, rows), fresh=population.fresh(random))


def u_shaped_risk(random):
    """The claim is what a forest truly scores."""

    def draw(rows):
        features = random.normal(size=(rows, 12))
        is_case = random.random(rows) < expit(1.3 * (features[:, 0] ** 2 + features[:, 1] ** 2 - 2))
        return pd.DataFrame(features.round(3)).add_prefix("x").assign(**{TARGET: is_case.astype(int)})

    case = Case(draw(500))
    claimed = truth.headline(truth.true_scores(replace(case, model="forest", fresh=draw(2_000))))
    return replace(case, options={"claimed": f"balanced_accuracy={claimed:.2f}"})


def nearly_square(random):
    return Case(Population.random(random, 100, plain=True, classes=0, signal=3).draw(random, 125))


def many_idle_features(random):
    return Case(Population.random(random, 30, plain=True, classes=2, signal=1.5).draw(random, 200))


def _numbered_from_one(random, parts, patients):
    """Visits of patients from one population, numbered afresh in each part."""
    population, tables = Population.random(random, 12, signal=random.uniform(1, 2.5)), []
    for name in parts:
        units = uneven_units(random, patients, 3)
        tables.append(population.clustered(random, units, 0.7).assign(patient_id=units + 1, part=name))
    return pd.concat(tables, ignore_index=True)


def external_cohort(random):
    return Case(_numbered_from_one(random, ["train", "test"], 100), options={"split": "part"})


def numbered_by_site(random):
    return Case(_numbered_from_one(random, "ABCD", 60).rename(columns={"part": "site"}))


def boosting():
    return HistGradientBoostingClassifier(max_depth=2, max_iter=40, early_stopping=False)


def rare_outcome_and_usual_cut_off(random):
    """Boosting ranks the rows as well as the stand-in (ROC AUC 0.83), but at a risk of one half it finds few cases."""
    traits = {"classes": 2, "minority": 0.06, "signal": 1.4, "informative": 2, "tails": "skewed"}
    population = Population.random(random, 6, plain=True, **traits)
    return Case(population.draw(random, 3_000), f"{__name__}:boosting")


SOUND = Scenario("any_sound_table", "Any sound table", any_sound_table, EVERY_AUDIT)
HONEST = [
    Scenario(f"honest_{make.__name__}", title, make, audits)
    for make, title, audits in (
        (u_shaped_risk, "A U-shaped risk, with an honest claim for a forest", ("baseline", "models", "claim")),
        (nearly_square, "Regression on 125 rows and 100 features", ("baseline", "learning_curve", "calibration")),
        (many_idle_features, "Two classes, 200 rows and 30 features", ("baseline", "learning_curve", "calibration")),
        (referral_centres, "Referral centres see sicker patients", ("confounding",)),
        (external_cohort, "An external cohort whose patient numbers restart", ("holdout",)),
        (numbered_by_site, "Sites that each number their patients from 1", ("groups", "duplicates", "confounding")),
        (rare_outcome_and_usual_cut_off, "Boosting at the usual cut-off, with 6% cases", ("models",)),
    )
]
