"""Every kind of design, on seeded random tables."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import cohort, simulated, study_of

from reportgen.dependence.links import joined_short_of_giants
from reportgen.designs.permutation import permuted_labels
from reportgen.designs.planning import plan
from reportgen.errors import InputError

KINDS = ("stratified", "grouped", "blocked", "temporal", "temporal by entry", "temporal panel")


def table_for(kind, seed):
    """A table, its options, and the subject of each row."""
    random = np.random.default_rng(seed)
    shares = [(0.5, 0.5), (0.75, 0.25), (0.4, 0.3, 0.3), None][seed % 4]
    if kind in ("stratified", "temporal"):
        table = simulated(random.integers(80, 200), shares=shares, seed=seed)
        options = {"time": "t"} if kind == "temporal" else {}
        table = table.assign(t=random.integers([4, 30, 10_000][seed % 3], size=len(table)))
        return table.drop(columns=[] if options else "t"), options, np.arange(len(table))
    table = cohort(random.integers(50, 70), 6, shares=shares, seed=seed)
    if kind == "blocked":
        table = table.sort_values("y", kind="stable") if seed % 3 == 0 else table
        return table.drop(columns="patient_id"), {}, np.arange(len(table))
    table = table.sample(frac=0.8, random_state=seed)
    visit = table.groupby("patient_id").cumcount() % [2, 6][seed % 2]
    times = {"temporal by entry": {"t": table["patient_id"] + 3 * visit}, "temporal panel": {"t": visit}}.get(kind, {})
    return table.assign(**times), {"time": "t"} if times else {}, table["patient_id"].to_numpy()


@pytest.fixture(scope="module", params=[(kind, seed) for kind in KINDS for seed in range(4)], ids=str)
def case(request):
    kind, seed = request.param
    table, options, subjects = table_for(kind, seed)
    design = study_of(table, target="y", seed=seed, repeats=2, **options).design
    assert design.kind.replace("shuffled", "stratified") == kind.split()[0]
    return design, table, subjects


def assert_sound(folds, table, subjects):
    tested = np.concatenate([fold.test for fold in folds])
    assert len(tested) == len(set(tested))
    for fold in folds:
        assert min(len(fold.train), len(fold.test)) > 0
        assert not set(subjects[fold.train]) & set(subjects[fold.test])
        if fold.design.kind == "temporal":
            assert table["t"].iloc[fold.train].max() < table["t"].iloc[fold.test].min()


def test_no_split_leaks(case):
    design, table, subjects = case
    parts = [design, replace(design, folds=2), replace(design, folds=10), design.at_most(60), *design.halves(0)]
    for part in parts:
        assert len(part.partition()) == part.fold_count <= part.folds
        assert_sound(part.partition(), table, subjects)
    assert_sound(design.leave_one_out()[0], table, subjects)


def test_every_fold_tests_every_class(case):
    design, _, _ = case
    assert all(set(design.classes[fold.test]) == set(design.classes) for fold in design.partition())
    tested = np.concatenate([fold.test for fold in design.partition()])
    assert (len(tested) == len(design.rows)) == (design.kind != "temporal")


def test_inner_folds_keep_to_the_design(case):
    design, table, subjects = case
    for fold in design.partition():
        assert len(fold.inner_folds()) >= 1
        for train, test in fold.inner_folds():
            train, test = fold.train[train], fold.train[test]
            assert not set(subjects[train]) & set(subjects[test])
            assert set(design.classes[train]) == set(design.classes)
    if design.kind == "temporal" and table["t"].iloc[fold.train].nunique() > 3:
        assert table["t"].iloc[train].max() < table["t"].iloc[test].min()


def test_smaller_training_sets_are_nested(case):
    design, _, _ = case
    fold = design.partition()[-1]
    quarter, half, whole = (set(fold.smaller(share).train) for share in (0.25, 0.5, 1))
    assert quarter < half < whole == set(fold.train)
    assert len(half) == pytest.approx(len(whole) / 2, rel=0.25)


def test_halves_share_no_subject(case):
    design, _, subjects = case
    first, second = design.halves(3)
    assert not set(subjects[first.rows]) & set(subjects[second.rows])
    assert len(first.rows) + len(second.rows) == len(design.rows)


def test_repeats_differ_and_ordered_designs_run_once(case):
    design, _, _ = case
    partitions = {frozenset(fold.key for fold in repeat) for repeat in design.splits}
    assert len(partitions) == len(design.splits) == (1 if design.kind in ("blocked", "temporal") else 2)


def test_permutations_move_whole_subjects_and_lose_the_labels(case):
    design, table, subjects = case
    labels = table["y"].to_numpy()
    permuted = list(islice(permuted_labels(design, labels), 40))
    assert all(pd.Series(other).groupby(subjects).nunique().max() == 1 for other in permuted)
    assert abs(np.mean([np.corrcoef(labels, other)[0, 1] for other in permuted])) < 0.3
    assert len({other.tobytes() for other in permuted}) > 25


def recording(rows=400, seed=0):
    series = lfilter([1], [1, -0.95], np.random.default_rng(seed).normal(size=(rows, 7)), axis=0)
    return pd.DataFrame(series[:, 1:]).add_prefix("x").assign(y=series[:, 0])


@pytest.mark.parametrize("options", [{}, {"time": "t"}])
def test_shifts_keep_the_labels_as_smooth_as_they_were(options):
    table = recording().assign(t=range(400))
    labels = table["y"].to_numpy()
    for permuted in islice(permuted_labels(study_of(table, **options).design, labels), 5):
        assert sorted(permuted) == sorted(labels)
        assert pd.Series(permuted).autocorr() > 0.8


def test_labels_that_alternate_are_not_shifted_onto_themselves():
    table = simulated(120).assign(y=np.arange(120) % 2, t=range(120))
    shifted = islice(permuted_labels(study_of(table, time="t").design, table["y"].to_numpy()), 200)
    assert np.mean([(other == table["y"]).all() for other in shifted]) < 0.05


def test_blocks_are_contiguous_and_so_is_less_data():
    design = study_of(recording()).design
    assert np.array_equal(np.concatenate([fold.test for fold in design.partition()]), np.arange(400))
    assert np.count_nonzero(np.diff(design.partition()[0].smaller(0.25).train) > 1) <= 1


def test_blocks_are_cut_between_subjects():
    table = cohort(43, 5, features=20)
    folds = study_of(table.drop(columns="patient_id")).design.partition()
    assert_sound(folds, table, table["patient_id"].to_numpy())


def test_a_class_of_two_runs_gives_two_folds_and_a_wide_interval():
    table = cohort(40, 5, features=20, signal=4, shares=(0.95, 0.05))
    study = study_of(table.drop(columns="patient_id"))
    assert (study.design.kind, study.design.fold_count) == ("blocked", 2)
    assert_sound(study.design.partition(), table, table["patient_id"].to_numpy())
    assert study.estimate.low < 0.7


def test_the_temporal_estimate_equals_scikit_learn_trained_on_the_past():
    table = simulated(150, shares=None).assign(t=np.random.default_rng(0).permutation(150))
    ordered = table.sort_values("t").drop(columns="t")
    X, y = ordered.drop(columns="y"), ordered["y"]
    model = make_pipeline(StandardScaler(), Ridge())
    predicted = [model.fit(X[:start], y[:start]).predict(X[start : start + 20]) for start in range(50, 150, 20)]
    assert study_of(table, model, time="t").estimate.value == pytest.approx(r2_score(y[50:], np.concatenate(predicted)))


@pytest.mark.parametrize(
    ("table", "options", "folds", "note"),
    [
        (simulated(60, shares=(0.95, 0.05)), {}, 3, "the smallest class has only that many rows"),
        (cohort(8), {}, 4, "only that many patients"),
        (simulated(90).assign(t=np.arange(90) % 3), {"time": "t"}, 2, "too few distinct times"),
        (simulated(90).assign(t=np.arange(90) % 2), {"time": "t"}, 1, "1 fold is used"),
    ],
)
def test_folds_shrink_with_a_note(table, options, folds, note):
    study = study_of(table, **options)
    design, notes = plan(study.dataset, study.settings)
    assert design.fold_count == folds
    assert note in notes[-1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (cohort(3), {"group": "patient_id"}, "Too few groups"),
        (simulated().assign(t=1), {"time": "t"}, "only one value"),
        (simulated().sort_values("y").assign(t=lambda table: table["y"]), {"time": "t"}, "occurs only early"),
        (simulated(shares=(0.98, 0.02)).assign(g=lambda t: t.index * (1 - t["y"])), {"group": "g"}, "only one group"),
    ],
)
def test_a_design_that_cannot_work_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        study_of(table, target="y", **options)


def test_group_none_infers_nothing_but_keeps_time():
    table = pd.concat([cohort()] * 2).assign(t=range(300))
    assert study_of(table.drop(columns="t"), group="none").design.kind == "stratified"
    design = study_of(table, group="none", time="t").design
    assert (design.kind, design.unit_count) == ("temporal", 300)


def test_copies_join_the_subjects_that_share_them():
    table = cohort(30)
    again = table[table["patient_id"] < 5].assign(patient_id=lambda copy: copy["patient_id"] + 100)
    assert study_of(pd.concat([table, again])).design.unit_count == 30


def test_only_the_giant_component_is_left_apart():
    chain = np.array([np.arange(7), np.arange(1, 8)])
    units, loose = joined_short_of_giants(np.arange(12), np.hstack([chain, [[10], [11]]]), np.zeros(12, dtype=int))
    assert (loose, len(set(units)), units[10] == units[11]) == (8, 11, True)
