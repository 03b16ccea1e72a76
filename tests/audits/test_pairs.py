from functools import partial

import numpy as np
import pandas as pd
import pytest
from support import finding_of, public, simulated, study_of

from reportgen.audits import duplicates, pairs
from reportgen.dependence.units import pair_members

pairs_in = partial(finding_of, pairs.AUDIT, repeats=1, pair=["a", "b"], target="y")


def interactions(effects=(2, 0), prefixes="dp", regression=False, rows=600):
    """The outcome follows a feature of the pair, and a tendency of each member."""
    random = np.random.default_rng(0)
    a, b, x = random.integers(40, size=rows), random.integers(40, size=rows), random.normal(size=rows)
    y = x + random.normal(size=rows) + effects[0] * random.normal(size=40)[a] + effects[1] * random.normal(size=40)[b]
    names = {"a": [f"{prefixes[0]}{code}" for code in a], "b": [f"{prefixes[1]}{code}" for code in b]}
    return pd.DataFrame(names | {"x": x, "y": y if regression else (y > 0).astype(int)})


@pytest.mark.parametrize("regression", [False, True])
def test_the_score_falls_for_the_member_that_matters(regression):
    finding = pairs_in(interactions(regression=regression))
    gaps = {key: finding.measures[f"{key}_gap"].value for key in pairs.CASES}
    assert finding.status == "warn"
    assert min(gaps["new_first"], gaps["both_new"]) > 0.15 > 0.04 > gaps["new_second"]
    assert len(finding.rungs) == 3
    assert finding.measures["frequency"].value > 0.55


def test_an_unsure_fall_warns_where_members_bear_on_the_outcome():
    finding = pairs_in(interactions(effects=(0.9, 0), rows=300), seed=4)
    gaps = [finding.measures[f"{key}_gap"] for key in pairs.CASES]
    assert all(gap.low < 0 for gap in gaps)
    assert finding.status == "warn"
    assert "may do worse" in finding.summary


def test_members_that_do_not_matter_pass():
    finding = pairs_in(interactions(effects=(0, 0)))
    assert finding.status == "pass"
    assert finding.measures["frequency"].value == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("prefixes", ["dp", "pp"])
@pytest.mark.parametrize("sides", pairs.CASES.values())
def test_a_new_member_is_nowhere_in_training(prefixes, sides):
    table = interactions(prefixes=prefixes)
    study = study_of(table, pair=["a", "b"])
    names = table[["a", "b"]].to_numpy()
    folds = pairs._new_member_folds(study.design, pair_members(study.dataset.pairs), list(sides), 0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(600))
    assert not any(set(names[fold.test][:, sides].ravel()) & set(names[fold.train].ravel()) for fold in folds)


@pytest.mark.parametrize("prefixes", ["dp", "pp"])
def test_repeated_pairs_stay_together_in_either_order(prefixes):
    table = interactions(prefixes=prefixes)
    distinct = {tuple(sorted(pair)) for pair in zip(table["a"], table["b"], strict=True)}
    assert study_of(table, pair=["a", "b"]).design.unit_count == len(distinct)


def test_numbered_users_are_not_the_items_of_the_same_number():
    numbers = pd.DataFrame({"user": [1, 2], "item": [2, 1]})
    assert len(np.unique(pair_members(numbers))) == 4
    assert len(np.unique(pair_members(numbers.set_axis(["gene_a", "gene_b"], axis=1)))) == 2


def test_it_is_skipped_without_pairs_or_with_too_few_members():
    assert finding_of(pairs.AUDIT, simulated()).status == "skipped"
    table = simulated().assign(a=np.arange(120) % 3, b=np.arange(120) // 40)
    assert pairs_in(table).status == "skipped"


def test_the_davis_score_falls_as_members_become_new():
    options = {"pair": ["SMILES", "Target Sequence"], "drop": ["drug_encoding", "target_encoding"], "repeats": 1}
    study = study_of(public("davis_dti_pairs.csv"), **options)
    finding = pairs.AUDIT.run(study)
    scores = [finding.measures[key].value for key in ("stratified", "new_second", "new_first", "both_new")]
    assert scores == pytest.approx([0.72, 0.69, 0.63, 0.50], abs=0.035)
    assert (finding.status, finding.measures["repeated"].value) == ("warn", 324)
    assert duplicates.AUDIT.run(study).status == "pass"


def test_pairs_that_share_a_member_are_not_taken_for_replicates():
    random = np.random.default_rng(0)
    drugs, proteins = np.divmod(random.permutation(60 * 120)[:500], 120)
    table = pd.DataFrame(np.hstack([random.normal(size=(60, 40))[drugs], random.normal(size=(120, 20))[proteins]]))
    table = table.add_prefix("x").assign(drug=drugs, protein=proteins, y=random.integers(2, size=500))
    assert study_of(table, pair=["drug", "protein"]).design.unit_count == 500
