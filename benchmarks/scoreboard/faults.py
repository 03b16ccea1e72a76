"""Tables with one planted fault, whose size is drawn from faint to blatant."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, SMOTENC
from sklearn.feature_selection import f_classif, f_regression

from benchmarks.scoreboard.confounders import CONFOUNDER_FAULTS
from benchmarks.scoreboard.populations import TARGET, Population, between, shape, uneven_units, wandering
from benchmarks.scoreboard.processing import PROCESSING_FAULTS
from benchmarks.scoreboard.scenario import Case, Scenario, shuffled

UNITS = (40, 400)
WIDE = 0.7
"""A linear model memorises only where it has many features, so the faults that need that get wider tables."""
PERIODS, PERIODS_AHEAD, FUTURES = 30, 4, 20
SMALLEST_PICK = 0.01
TELLING_NAMES = ("outcome_code", "discharge_score", "followup_result", "final_grade", "post_treatment", "days_to_event")


def adjacent_subjects(random):
    rows_per_unit = random.uniform(2, 6)
    count, features, model = shape(random, UNITS, rows_per_unit, narrowness=WIDE)
    population, units = Population.random(random, features), uneven_units(random, count, rows_per_unit)
    table = population.clustered(random, units, random.uniform(0.1, 0.95), outcome_varies=random.random() < 0.2)
    return Case(table, model, population.fresh(random), units=units)


def scattered_subjects(random):
    return shuffled(random, adjacent_subjects(random))


def named_subjects(random):
    case = adjacent_subjects(random)
    name = random.choice(["patient_id", "Subject", "family"])
    options = {"group": "family"} if name == "family" else {}
    return shuffled(random, replace(case, table=case.table.assign(**{name: 100 + case.units}), options=options))


def stem_subjects(random):
    case = adjacent_subjects(random)
    pattern = random.choice(["S{0:03}_{1}", "study-{0}-v{1}", "P{0}T{1}", "rep{1}.m{0:03}"])
    visits = pd.Series(case.units).groupby(case.units).cumcount() + 1
    names = [pattern.format(*parts) for parts in zip(case.units, visits, strict=True)]
    return shuffled(random, replace(case, table=case.table.assign(sample_id=names)))


def confounded_batch(random):
    """New units come from the same batches, but whatever their outcome."""
    rows, features, model = shape(random, (40, 2_000))
    population, count = Population.random(random, features), random.integers(2, 9)
    offsets = random.normal(0, random.uniform(0.3, 1.5), (count, features))

    def draw(rows, link):
        liability = random.normal(size=rows)
        arrival = link * liability + np.sqrt(1 - link**2) * random.normal(size=rows)
        batches = arrival.argsort().argsort() * count // rows
        hidden = population.noise(random, rows) + offsets[batches]
        return population.measure(random, hidden, population.outcomes_by(liability)), batches

    table, batches = draw(rows, random.uniform(0.2, 1))
    return Case(table.assign(batch=batches), model, draw(min(2_000, 2_000_000 // features), 0)[0])


def label_copy(random, names):
    """A code with up to 40% of its cells drawn afresh, or a measurement with noise of up to the outcome's SD."""
    rows, features, model = shape(random, (40, 2_000))
    population, name = Population.random(random, features), str(random.choice(names))
    table, noise = population.draw(random, rows), random.random()
    outcomes = table[TARGET].to_numpy()
    if population.classes and random.random() < 0.5:
        copy = np.where(random.random(rows) < 0.4 * noise, random.permutation(outcomes), outcomes)
    else:
        copy = (outcomes + random.normal(0, between(0.05, 1, noise) * outcomes.std(), rows)).round(3)
    return Case(table.assign(**{name: copy}), model, population.fresh(random), leaked=(name,))


def jittered(random, table, population, jitter):
    """With noise of that many SDs on the continuous columns."""
    names = population.columns.index[population.columns["levels"] == 0]
    noise = random.normal(0, jitter, (len(table), len(names))) * population.columns["unit"][names].to_numpy()
    return pd.concat([table[names] + noise, table.drop(columns=names)], axis=1)[table.columns]


def duplicates(random, are_exact):
    extra = between(0.05, 3, random.random() ** 0.6)
    rows, features, model = shape(random, UNITS, 1 + extra, narrowness=WIDE)
    population = Population.random(random, features)
    table, copied = population.draw(random, rows), random.integers(rows, size=round(extra * rows))
    jitter = 0 if are_exact else between(0.005, 0.3, random.random())
    table = pd.concat([table, jittered(random, table.iloc[copied], population, jitter)])
    return shuffled(random, Case(table, model, population.fresh(random), units=np.append(np.arange(rows), copied)))


def selection(random):
    """The best 5 to 100 of a pool, which four times in five is pure noise."""
    rows, _, model = shape(random, (40, 400))
    kept, is_noise = round(between(5, 100, random.random())), random.random() < 0.8
    size = min(5_000, round(kept / between(0.002, 0.1, random.random() ** 1.5)))
    pool = Population.random(random, size, coded=0, missing=0, **{"signal": 0} if is_noise else {})
    table = pool.draw(random, rows)
    p_values = (f_classif if pool.classes else f_regression)(table.drop(columns=TARGET).to_numpy(), table[TARGET])[1]
    population = pool.only(np.sort(p_values.argsort()[:kept]))
    fresh = population.fresh(random)
    return Case(table[fresh.columns], model, fresh, is_in_scope=is_noise and kept <= SMALLEST_PICK * size)


def smote(random):
    minority = random.uniform(0.08, 0.3)
    rows, features, model = shape(random, (max(40, 8 / minority), 1_000), 2, narrowness=1)
    population = Population.random(random, features, classes=2, minority=minority, missing=0)
    table, is_coded = population.draw(random, rows), population.columns["levels"].to_numpy() > 0
    ratio = min(1.0, minority / (1 - minority) * between(1.5, 12, random.random()))
    sampler = partial(SMOTENC, np.flatnonzero(is_coded).tolist()) if 0 < is_coded.mean() < 1 else SMOTE
    features, labels = sampler(sampling_strategy=ratio, random_state=random.integers(2**31)).fit_resample(
        table.drop(columns=TARGET), table[TARGET]
    )
    saved = features.round(random.choice([2, 4, 12])).assign(**{TARGET: labels})
    return shuffled(random, Case(saved, model, population.fresh(random), unit_count=rows))


def drift(random):
    """The features' levels, their effects and the outcome all wander. New units come from many possible futures."""
    rows, features, model = shape(random, (60, 2_000), widest=1_000)
    population, memory = Population.random(random, features), random.uniform(0.8, 0.97)
    levels, effects, runs = random.uniform(0, [1.2, 2.5 / np.sqrt(features), 0.8])

    def draw(rows, states):
        periods = np.sort(random.integers(len(states), size=rows))
        level, effect, mood = np.split(states[periods], [features, 2 * features], axis=1)
        liability = runs * mood[:, 0] + np.sqrt(1 - runs**2) * random.normal(size=rows)
        hidden = population.noise(random, rows) + levels * level + effects * effect * liability[:, None]
        return population.measure(random, hidden, population.outcomes_by(liability)), periods

    past = wandering(random, PERIODS, 2 * features + 1, memory)
    futures = np.vstack([wandering(random, PERIODS_AHEAD, past.shape[1], memory, past[-1]) for _ in range(FUTURES)])
    table, periods = draw(rows, past)
    return Case(table.assign(month=periods), model, draw(2_000, futures)[0], {"time": "month"})


def shared_members(random):
    """Each member has features and a propensity. New pairs have two new members, and the members are the units."""
    pairs_per_member = random.uniform(2, 6)
    count, features, model = shape(random, UNITS, pairs_per_member, 1_000, WIDE)
    population, weight = Population.random(random, max(6, features)), random.uniform(0.2, 0.95)
    members = Population.random(random, len(population.columns) // 2, classes=0)
    drugs = round(count * random.uniform(0.25, 0.5))

    def draw(counts, pairs):
        sides = [members.draw(random, n).iloc[own].reset_index(drop=True) for n, own in zip(counts, pairs, strict=True)]
        propensity = sum(side.pop(TARGET).to_numpy() for side in sides) / np.sqrt(2)
        liability = np.sqrt(weight) * propensity + np.sqrt(1 - weight) * random.normal(size=len(propensity))
        table = pd.concat([sides[0].add_prefix("d"), sides[1].add_prefix("p")], axis=1)
        return table.assign(**{TARGET: population.outcomes_by(liability)})

    possible = drugs * (count - drugs)
    pairs = np.divmod(random.permutation(possible)[: round(count * pairs_per_member)], count - drugs)
    table = draw((drugs, count - drugs), pairs).assign(
        drug=[f"D{number}" for number in pairs[0]], protein=[f"P{number}" for number in pairs[1]]
    )
    fresh = draw((2_000, 2_000), [np.arange(2_000)] * 2)
    return Case(table, model, fresh, {"pair": ["drug", "protein"]}, unit_count=count)


def homologues(random):
    """Families whose members are about 60% to 98% identical in protein, or 75% to 98% in DNA."""
    members = random.uniform(2, 6)
    count, _, model = shape(random, UNITS, members)
    is_dna = random.random() < 0.5
    letters = np.array(list("ACGT" if is_dna else "ACDEFGHIKLMNPQRSTVWY"))
    population = Population.random(random, len(letters), plain=True, classes=random.choice([2, 0], p=[0.75, 0.25]))
    length, kept = random.integers(60, 300), np.sqrt(random.uniform(0.75 if is_dna else 0.6, 0.98))

    def draw(families):
        outcomes = population.outcomes(random, families.max() + 1)
        usage = np.exp(population.shift(outcomes) * np.sqrt(len(letters) / length))
        bounds = (usage.cumsum(axis=1) / usage.sum(axis=1, keepdims=True))[:, None]

        def spelled(owners):
            return (random.random((len(owners), length, 1)) > bounds[owners]).sum(axis=2)

        roots = spelled(np.arange(len(outcomes)))[families]
        codes = np.where(random.random(roots.shape) < kept, roots, spelled(families))
        starts = random.integers(length // 10, size=len(codes))
        texts = ["".join(row[start:]) for row, start in zip(letters[codes].tolist(), starts, strict=True)]
        return pd.DataFrame({"sequence": texts, TARGET: outcomes[families]})

    families = uneven_units(random, count, members)
    return shuffled(random, Case(draw(families), model, draw(np.arange(1_000)), units=families))


def contaminated_test_set(random):
    """5% to all of the test rows are exact copies, near copies, or later visits of named training patients."""
    rows, features, model = shape(random, UNITS, 1.4, narrowness=WIDE)
    population, tested = Population.random(random, features), max(20, round(0.4 * rows))
    shared = random.permutation(rows)[: round(tested * random.uniform(0.05, 1))]
    units = np.concatenate([np.arange(rows), shared, rows + np.arange(tested - len(shared))])
    how = random.choice(["exact", "near", "visits"])
    if how == "visits":
        table = population.clustered(random, units, random.uniform(0.5, 0.95)).assign(patient_id=1_000 + 7 * units)
    else:
        table = population.draw(random, units.max() + 1).iloc[units].reset_index(drop=True)
        jitter = between(0.005, 0.3, random.random()) * (how == "near")
        table = pd.concat([table[:rows], jittered(random, table[rows:], population, jitter)])
    table = table.assign(part=np.repeat(["train", "test"], [rows, tested]))
    return Case(table, model, population.fresh(random), {"split": "part"}, unit_count=rows)


UNNAMED = ("order", "duplicates")
FAULTS = [
    Scenario("named_subjects", "Repeated subjects, named", named_subjects, ("groups",), True),
    Scenario("stem_subjects", "Repeated subjects, in an identifier’s stem", stem_subjects, ("groups",), True),
    Scenario("adjacent_subjects", "Repeated subjects, unnamed, in adjacent rows", adjacent_subjects, UNNAMED, True),
    Scenario("scattered_subjects", "Repeated subjects, unnamed, in a shuffled file", scattered_subjects, UNNAMED),
    Scenario("confounded_batch", "Batch confounding", confounded_batch, ("confounding",)),
    Scenario(
        "named_copy",
        "Noisy copy of the label, telling name",
        partial(label_copy, names=TELLING_NAMES),
        ("target_leakage",),
    ),
    Scenario(
        "innocent_copy",
        "Noisy copy of the label, innocent name",
        partial(label_copy, names=["marker"]),
        ("target_leakage",),
    ),
    Scenario("exact_duplicates", "Exact duplicates", partial(duplicates, are_exact=True), ("duplicates",), True),
    Scenario("near_duplicates", "Near duplicates", partial(duplicates, are_exact=False), ("duplicates",), True),
    Scenario("selection", "Selection before saving", selection, ("traces",)),
    Scenario("smote", "SMOTE before saving", smote, ("traces",)),
    Scenario("drift_in_time", "Drift in time", drift, ("order",), True),
    Scenario("shared_members", "Shared pair members", shared_members, ("pairs",)),
    Scenario("homologues", "Homologous sequences", homologues, ("homology",), True),
    Scenario("contaminated_test_set", "A contaminated test set", contaminated_test_set, ("holdout",)),
    *PROCESSING_FAULTS,
    *CONFOUNDER_FAULTS,
]
