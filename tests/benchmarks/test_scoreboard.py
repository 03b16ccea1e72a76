"""A slice of the scoreboard, its arithmetic, and changes to a table that must change no verdict."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import norm
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from support import ROOT

from benchmarks.scoreboard import tables, trials, truth
from benchmarks.scoreboard.__main__ import main
from benchmarks.scoreboard.faults import FAULTS
from benchmarks.scoreboard.lookalikes import CAN_FAIL, LEAK_AUDITS, LOOKALIKES
from benchmarks.scoreboard.populations import TARGET, Population, uneven_units
from benchmarks.scoreboard.scenario import Case, shuffled
from reportgen.engine import dispatch

pytestmark = pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")

SEED = 0
QUICK = {"effort": "quick", "repeats": 1}
BEYOND_SIGHT = ("scattered_subjects", "innocent_copy")


def small_cases(scenario):
    cases = (trials.case_of(scenario, SEED, number) for number in range(1_000))
    return (case for case in cases if case.model != "forest" and case.table.size < 30_000)


def statuses(case, audits, **options):
    findings = trials.audit(case, audits, **QUICK | options).result.audits
    return {finding.id: finding.status for finding in findings if finding.id in audits}


@pytest.mark.parametrize("scenario", LOOKALIKES, ids=lambda scenario: scenario.name)
def test_a_clean_lookalike_is_not_accused(scenario):
    found = statuses(next(small_cases(scenario)), CAN_FAIL)
    assert not {"fail", "error"} & set(found.values())
    assert "warn" not in [found[audit] for audit in LEAK_AUDITS]


@pytest.mark.parametrize("scenario", [f for f in FAULTS if f.name not in BEYOND_SIGHT], ids=lambda fault: fault.name)
def test_a_large_fault_is_flagged(scenario):
    """One in twenty may be missed, so a second table gets a chance."""
    due = (case for case in small_cases(scenario) if trials.truth_of(scenario, case, True)["is_due"])
    assert any(set(statuses(case, scenario.audits).values()) & set(tables.FLAGS) for case in islice(due, 2))


def test_the_true_score_of_a_large_study_is_the_bayes_score():
    random = np.random.default_rng(SEED)
    population = Population.random(random, 5, plain=True, classes=2, minority=0.2, signal=2)
    found = truth.true_scores(Case(population.draw(random, 5_000), fresh=population.fresh(random, 20_000)))
    assert found == pytest.approx({"balanced_accuracy": norm.cdf(1), "roc_auc": norm.cdf(2**0.5)}, abs=0.01)


def test_the_scores_are_those_of_scikit_learn():
    random = np.random.default_rng(SEED)
    observed, chances = random.integers(3, size=60), random.dirichlet([1, 1, 1], 60)
    assert truth.scores(observed, chances.argmax(axis=1), chances) == pytest.approx(
        {
            "balanced_accuracy": balanced_accuracy_score(observed, chances.argmax(axis=1)),
            "roc_auc": roc_auc_score(observed, chances, multi_class="ovr"),
        }
    )


@pytest.mark.parametrize(("hits", "is_missed"), [(200, False), (190, False), (189, True)])
def test_a_target_is_missed_when_the_rate_is_on_its_wrong_side(hits, is_missed):
    assert tables.Check.rate(np.arange(200) < hits, at_least=0.95).is_missed == is_missed


def test_the_command_resumes_and_prints_tables_that_are_in_the_docs(tmp_path, monkeypatch):
    words = f"coarse named_copy noise_shuffled coverage_1 --datasets 2 --seed 0 --jobs 1 --keep {tmp_path}".split()
    printed = CliRunner().invoke(main, words, catch_exceptions=False).output
    monkeypatch.setattr(trials, "case_of", None)
    assert CliRunner().invoke(main, words, catch_exceptions=False).output == printed

    published = (ROOT / "docs" / "error-rates.md").read_text(encoding="utf-8")
    headings = [part.split("\n| ---")[0] for part in printed.split("### ")[1:]]
    assert len(headings) > 5
    assert [heading for heading in headings if heading not in published] == []


@cache
def clear_case(name):
    """The case, and the verdicts that its making calls for."""
    random = np.random.default_rng(SEED)
    population = Population.random(random, 12, plain=True, classes=2, minority=0.35, signal=1.5, coded=0.2)
    table = population.draw(random, 200)
    if name == "subjects":
        units = uneven_units(random, 80, 4)
        table = population.clustered(random, units, 0.9).assign(patient_id=units)
    elif name == "duplicates":
        table = pd.concat([table, table])
    elif name == "label copy":
        table = table.assign(x12=table[TARGET] + random.normal(0, 0.02, len(table)))
    elif name == "batch":
        table = table.assign(batch=table[TARGET])
    expected = dict.fromkeys(("duplicates", "target_leakage", "traces", "order", "baseline"), "pass")
    expected |= {"groups": "skipped", "confounding": "skipped"}
    return shuffled(random, Case(table)), expected | CLEAR_CASES[name]


CLEAR_CASES = {
    "clean": {},
    "subjects": {"groups": "avoided"},
    "duplicates": {"duplicates": "avoided"},
    "label copy": {"target_leakage": "fail"},
    "batch": {"confounding": "fail"},
}
CHANGES = {
    "column names": lambda table: table.rename(columns=lambda name: name.replace("x", "Größe ")),
    "column order": lambda table: table.iloc[:, ::-1],
    "class names": lambda table: table.assign(**{TARGET: table[TARGET].map({0: "well", 1: "ill"})}),
    "units": lambda table: table.assign(
        **{name: 32 + table[name] * 1e4 ** (place % 3 - 1) for place, name in enumerate(table.select_dtypes(float))}
    ),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", CLEAR_CASES)
def test_no_verdict_on_a_clear_case_depends_on(name, change):
    case, expected = clear_case(name)
    assert statuses(replace(case, table=CHANGES[change](case.table)), tuple(expected)) == expected


def test_no_verdict_depends_on_the_workers(monkeypatch):
    for limit in ("WORTH_STARTING", "WORTH_SENDING", "WORKERS_PAY_AFTER"):
        monkeypatch.setattr(dispatch, limit, 0)
    case, expected = clear_case("subjects")
    result = trials.audit(case, tuple(expected), **QUICK, jobs=2).result
    assert result.run.workers == 2
    assert {finding.id: finding.status for finding in result.audits if finding.id in expected} == expected
