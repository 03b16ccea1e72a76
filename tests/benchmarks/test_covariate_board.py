import pandas as pd

from benchmarks.covariates.__main__ import blamed, missed, outcome
from benchmarks.covariates.scenarios import FAULTS, HONEST
from benchmarks.scoreboard.trials import case_of


def test_only_the_cohorts_meant_to_read_age_are_given_it():
    for scenario in (*FAULTS, *HONEST):
        case, cohort = case_of(scenario, 0, 0), scenario.make
        assert cohort.is_scored or ("age" not in case.options["drop"]) == cohort.is_read


def test_the_rates_count_what_they_say():
    found = pd.DataFrame({"status": ["warn", "open", "skipped", "pass"], "is_due": [True] * 3 + [False], "error": 0.0})
    assert missed("", found)["Flagged, of those due"].value == 2 / 3
    assert blamed("", found)["Warned"].value == 1 / 4


def test_a_cohort_goes_through_the_audit():
    scenario = FAULTS[0]
    case = next(case for number in range(50) if 300 < len((case := case_of(scenario, 0, number)).table) < 900)
    assert outcome(scenario, case)["status"] in ("open", "warn")
