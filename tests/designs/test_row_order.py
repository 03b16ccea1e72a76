"""Where the order of rows means nothing, a shuffled file gives the same report."""

import numpy as np
import pytest
from support import cohort, shared, simulated, study_of

import reportgen
from reportgen.audits.battery import ORDER

RANDOM = np.random.default_rng(0)
SITES = simulated(90, 6, 0.7, (0.7, 0.3)).assign(site=RANDOM.choice(list("abc"), 90), age=RANDOM.integers(40, 70, 90))
CASES = {
    "sites and a rare class": (SITES, {}),
    "patients": (cohort(30, 3, shares=None), {"claimed": "r2=0.9"}),
    "coarse rows and a tree": (simulated(80, 3).round(), {"model": "tree"}),
}


def values_in(content):
    if isinstance(content, dict | list):
        parts = content.values() if isinstance(content, dict) else content
        return [value for part in parts for value in values_in(part)]
    return [content]


@pytest.mark.parametrize("name", CASES)
def test_folds_numbers_and_verdicts_are_the_same(name):
    table, options = CASES[name]
    # These two cite lines of the file.
    only = [audit for audit in (*ORDER, "claim") if audit not in ("order", "duplicates")]
    seen = []
    for seed in (1, 2):
        shuffled = table.sample(frac=1, random_state=seed, ignore_index=True)
        report = reportgen.audit(shuffled, "y", only=only, effort="quick", repeats=1, folds=3, jobs=1, **options)
        folds = shuffled.iloc[report.predictions["row"] - 1].assign(fold=report.predictions["fold"].to_numpy())
        content = report.to_dict()
        seen.append((sorted(folds.to_numpy().tolist()), values_in([content[key] for key in ("metrics", "audits")])))
    assert seen[0][0] == seen[1][0]
    for first, second in zip(seen[0][1], seen[1][1], strict=True):
        assert first == (pytest.approx(second, rel=1e-6, abs=1e-7) if isinstance(second, float) else second)


def test_the_seed_does_not_decide_a_borderline_design():
    table = shared("studies/coimbra.csv")
    assert len({study_of(table, target="Classification", seed=seed).design.kind for seed in range(12)}) == 1
