"""Tables that were processed with the outcome in view before they were saved, and honest ones that resemble them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler, TargetEncoder

from benchmarks.scoreboard.populations import TARGET, Population, between
from benchmarks.scoreboard.scenario import Case, Scenario, shuffled

NEIGHBOURS = 5
WEKA_DECIMALS = 6
LISTED = "listed_"
BATCH_NAMES = ("batch", "plate", "run", "series")


def drawn(random, low, high):
    return round(between(low, high, random.random()))


def weka_rows(random, real, count):
    """Between a row and one of its neighbours, with a separate gap for each column."""
    near = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(MinMaxScaler().fit_transform(real)).kneighbors()[1]
    own = np.arange(count) % len(real)
    start, end = real.to_numpy()[own], real.to_numpy()[near[own, random.integers(NEIGHBOURS, size=count)]]
    values = start + random.random(start.shape) * (end - start)
    return pd.DataFrame(values.round(WEKA_DECIMALS), columns=real.columns)


def survey(random, minority):
    """Numeric columns, of which none, some or all are answers on a scale."""
    traits = {"classes": 2, "minority": minority, "missing": 0, "signal": random.uniform(0.2, 1.5)}
    population = Population.random(random, drawn(random, 6, 80), coded=random.choice([0, 0.5, 1]), **traits)
    return replace(population, columns=population.columns.assign(is_text=False))


def weka_smote(random):
    """Three times in ten the table is then standardised, which hides its decimals."""
    minority, rows = random.uniform(0.08, 0.3), drawn(random, 100, 600)
    population = survey(random, minority)
    table = population.draw(random, rows)
    real = table[table[TARGET] == 1].drop(columns=TARGET)
    count = round((rows - 2 * len(real)) * random.uniform(0.4, 1))
    table = pd.concat([table, weka_rows(random, real, count).assign(**{TARGET: 1})])
    fresh, names = population.fresh(random), real.columns
    if random.random() < 0.3:
        scaler = StandardScaler().fit(table[names])
        table[names], fresh[names] = scaler.transform(table[names]), scaler.transform(fresh[names])
    return shuffled(random, Case(table, None, fresh, unit_count=rows))


def mixed_precision(random):
    """A second laboratory reports more decimals. It measured some of all rows, or some of the cases."""
    table = survey(random, random.uniform(0.2, 0.5)).draw(random, drawn(random, 100, 600))
    is_finer = (random.random(len(table)) < random.uniform(0.2, 0.9)) & (table[TARGET] >= random.integers(2))
    return Case(table.where(is_finer, table.round(1), axis=0))


def corrected(values, batches, outcomes, shrinks):
    """limma's removeBatchEffect, or with `shrinks` the empirical Bayes shifts and scales of ComBat."""
    members = np.eye(batches.max() + 1)[batches]
    covariates = np.empty((len(values), 0)) if outcomes is None else outcomes - outcomes.mean(axis=0)
    fit = np.linalg.lstsq(np.hstack([members, covariates]), values)[0]
    levels, effects = np.split(fit, [members.shape[1]])
    kept = members.mean(axis=0) @ levels + covariates @ effects
    if not shrinks:
        return values - members @ levels + members.mean(axis=0) @ levels
    spread = (values - members @ levels - covariates @ effects).std(axis=0)
    standard = (values - kept) / spread
    for rows in members.T.astype(bool):
        own, count = standard[rows], rows.sum()
        means, variances = own.mean(axis=0), own.var(axis=0, ddof=1)
        weight = count * means.var() / (count * means.var() + variances)
        shifts = weight * means + (1 - weight) * means.mean()
        prior = 2 + variances.mean() ** 2 / variances.var()
        scales = (variances.mean() * (prior - 1) + np.square(own - shifts).sum(axis=0) / 2) / (count / 2 + prior - 1)
        standard[rows] = (own - shifts) / np.sqrt(scales)
    return kept + standard * spread


def batch_corrected(random, uses_outcome=True, is_balanced=False):
    rows, features, count = drawn(random, 100, 200), drawn(random, 100, 1_000), random.integers(2, 7)
    traits = {"coded": 0, "missing": 0, "signal": random.choice([0, 1.5]) * random.random()}
    population = Population.random(random, features, classes=random.choice([2, 3, 0], p=[0.7, 0.15, 0.15]), **traits)
    table = population.draw(random, rows)
    outcomes, link = table.pop(TARGET).to_numpy(), random.uniform(0.4, 0.8)
    arrival = link * outcomes / outcomes.std() + np.sqrt(1 - link**2) * random.normal(size=rows)
    batches = arrival.argsort().argsort() * count // rows
    if is_balanced:
        batches = outcomes.argsort().argsort() % count
    offsets = random.normal(0, random.uniform(0, 1.5), (count, features)) * table.std().to_numpy()
    covariates = np.eye(population.classes)[outcomes, 1:] if population.classes else outcomes[:, None]
    values = table.to_numpy() + offsets[batches]
    values = corrected(values, batches, covariates if uses_outcome else None, shrinks=random.random() < 0.5)
    named = {str(random.choice(BATCH_NAMES)): [f"B{batch}" for batch in batches], TARGET: outcomes}
    return Case(pd.DataFrame(values.round(4), columns=table.columns).assign(**named), None, population.fresh(random))


def small_study(random):
    classes = random.choice([2, 0], p=[0.75, 0.25])
    population = Population.random(random, drawn(random, 5, 20), classes=classes, signal=random.uniform(0.3, 1.5))
    return population, population.draw(random, drawn(random, 100, 1_500))


def target_encoded(random):
    """One to three columns of meaningless categories, as plain means or smoothed in one of the usual three ways."""
    population, table = small_study(random)
    outcomes, how, decimals = table[TARGET], random.integers(4), random.choice([3, 4, 12])
    names = tuple(f"code{number}" for number in range(random.integers(1, 4)))
    for name in names:
        shares = random.dirichlet(np.full(round(len(table) / random.uniform(2, 10)), random.choice([1, 20])))
        codes = random.choice(len(shares), len(table), p=shares)
        means, sizes = (outcomes.groupby(codes).transform(what) for what in ("mean", "size"))
        weights = [1, sizes / (sizes + drawn(random, 1, 20)), 1 / (1 + np.exp((20 - sizes) / 10)), 1][how]
        values = weights * means + (1 - weights) * outcomes.mean()
        if how == 3:
            values = TargetEncoder().fit(codes[:, None], outcomes).transform(codes[:, None])[:, 0]
        table[name] = values.round(decimals)
    return Case(table, None, population.fresh(random), leaked=names)


def risk_score(random):
    """A coarse score on the outcome's own scale, from earlier patients: calibrated, or too timid."""
    _, table = small_study(random)
    levels, is_binary = drawn(random, 3, 60), table[TARGET].dtype.kind == "i"
    risks = random.beta(*random.uniform(0.7, 5, 2), levels)[random.integers(levels, size=len(table))]
    outcomes = (random.random(len(table)) < risks).astype(int) if is_binary else random.normal(risks, 0.3)
    score = risks.mean() + random.choice([1, 0.7, 0.4]) * (risks - risks.mean())
    return Case(
        table.assign(**{"risk": score.round(random.choice([2, 4])), TARGET: outcomes}), options={"keep": "risk"}
    )


def _listed(table):
    return table.filter(like=LISTED)


def by_function():
    return make_pipeline(FunctionTransformer(_listed), StandardScaler(), LogisticRegression())


def by_transformer():
    first = make_column_transformer((StandardScaler(), make_column_selector(LISTED)))
    return make_pipeline(first, LogisticRegression())


def by_filter():
    return make_pipeline(SelectKBest(k=10), StandardScaler(), LogisticRegression())


def by_lasso():
    return make_pipeline(StandardScaler(), LogisticRegression(l1_ratio=1, solver="liblinear", C=0.1))


def one_of(random, *makers):
    """As --model would name it, since a case's model is written to the journal."""
    return f"{__name__}:{random.choice(makers).__name__}"


def reading(random, table, names, fresh=None):
    """With a model that reads only these columns, which it knows by a mark on their names."""
    marked = {name: LISTED + name for name in names}
    fresh = None if fresh is None else fresh.rename(columns=marked)
    return Case(table.rename(columns=marked), one_of(random, by_function, by_transformer), fresh)


def markers(random, **traits):
    population = Population.random(random, drawn(random, 200, 1_500), classes=2, coded=0, missing=0, **traits)
    return population, population.draw(random, drawn(random, 100, 200))


def picked_list(random):
    """The best 5 to 40 by the F test, by ranks or by a lasso. `fresh` has only those, so the truth is the list's."""
    population, table = markers(random, signal=random.choice([0, 1.5]) * random.random())
    features, count, how = table.drop(columns=TARGET), drawn(random, 5, 40), random.integers(3)
    strengths = f_classif(features.rank() if how else features, table[TARGET])[0]
    if how == 2:
        lasso = LogisticRegression(l1_ratio=1, solver="liblinear", C=0.3, random_state=0)
        strengths = np.abs(lasso.fit(StandardScaler().fit_transform(features), table[TARGET]).coef_[0])
    kept = np.sort(np.argsort(-strengths)[: min(count, np.count_nonzero(strengths))])
    return reading(random, table, features.columns[kept], population.only(kept).fresh(random))


def prior_list(random):
    """The true markers, from faint to strong, as an earlier study might have named them."""
    count = drawn(random, 5, 40)
    signal, evenness = random.uniform(0.1, 0.9) * np.sqrt(count), random.choice([2, 1_000])
    population, table = markers(random, informative=count, signal=signal, evenness=evenness)
    return reading(random, table, population.columns.index[population.effects[0] != 0])


def selector_inside(random):
    _, table = markers(random, signal=random.uniform(0, 4))
    return Case(table, one_of(random, by_filter, by_lasso))


def scaled(random):
    _, table = small_study(random)
    names = table.drop(columns=TARGET).select_dtypes("number").columns
    table[names] = (StandardScaler() if random.random() < 0.5 else MinMaxScaler()).fit_transform(table[names])
    return Case(table)


TRACES = ("traces",)
PROCESSING_FAULTS = [
    Scenario("weka_smote", "Weka’s SMOTE before saving", weka_smote, TRACES),
    Scenario("batch_corrected", "Batch correction that used the outcome", batch_corrected, TRACES),
    Scenario("target_encoded", "Target encoding before saving", target_encoded, TRACES),
    Scenario("picked_list", "A model’s list of features, picked on these rows", picked_list, TRACES),
]
PROCESSING_LOOKALIKES = [
    Scenario("mixed_precision", "Two laboratories that round differently", mixed_precision, TRACES),
    Scenario(
        "blind_correction", "Batch correction without the outcome", partial(batch_corrected, uses_outcome=False), TRACES
    ),
    Scenario(
        "balanced_correction", "Correction of balanced batches", partial(batch_corrected, is_balanced=True), TRACES
    ),
    Scenario("risk_score", "An honest, coarse risk score", risk_score, TRACES),
    Scenario("prior_list", "A list of features that was known beforehand", prior_list, TRACES),
    Scenario("selector_inside", "Selection inside the pipeline", selector_inside, TRACES),
    Scenario("scaled", "Scaling before saving", scaled, TRACES),
]
