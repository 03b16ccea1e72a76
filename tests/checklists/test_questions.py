"""The questions that a reviewer takes to the authors."""

import re

import pytest
from msgspec.structs import replace

from reportgen.audits.battery import BATTERY
from reportgen.checklists.questions import markdown, question_about, questions, wordings, worth_asking
from reportgen.results import Corrected, Finding, Measure, Statement

LEAK = Finding(
    "warn", "", id="target_leakage", columns=["days {x}"], corrected=Corrected(0.641, reason="without “days {x}”")
)


def test_every_audit_has_a_question_that_needs_no_measure(cohort_report):
    assert set(wordings().findings) == set(BATTERY)
    for audit in BATTERY:
        assert question_about(Finding("warn", "", id=audit), cohort_report.result).endswith("?")


def test_each_cause_that_has_words_is_one_that_an_audit_reports():
    assert set(wordings().causes) <= {cause for audit in BATTERY.values() for cause in audit.causes}


def test_every_wording_is_short_and_ends_in_its_only_question():
    for wording in (wording for some in wordings().findings.values() for wording in some):
        assert len(wording.split()) <= 30
        assert wording.index("?") == len(wording) - 1


def test_a_question_names_the_columns_and_the_scores_at_stake(cohort_report):
    result = cohort_report.result
    assert question_about(LEAK, result) == (
        f"The score goes from {result.estimate.text()} to 0.64 without “days {{x}}”. Would “days {{x}}” be known at "
        "the moment of prediction, before the outcome?"
    )


@pytest.mark.parametrize(
    ("audit", "measures", "start"),
    [
        ("groups", {"gap": 0.123}, "A random split scores 0.12 better in this audit."),
        ("groups", {"gap": 0.001}, "Did every split"),
        ("groups", {"gap": -0.05}, "Did every split"),
        ("holdout", {"shared_groups": 0, "shared_rows": 1200}, "Some held-out rows (1,200) are copies"),
        ("holdout", {"shared_groups": 0, "shared_rows": 0, "score": 0.6}, "The held-out score is 0.60, against"),
        (
            "claim",
            {"claimed": 0.934, "estimate": 0.8},
            "The authors report a score of 0.934. Which model",
        ),
    ],
)
def test_only_a_number_that_bears_on_the_question_is_quoted(cohort_report, audit, measures, start):
    finding = Finding("warn", "", id=audit, measures={name: Measure(value) for name, value in measures.items()})
    assert question_about(finding, cohort_report.result).startswith(start)


def test_the_worst_comes_first_and_at_equal_status_the_claim_and_what_changes_the_score(cohort_report):
    statuses = {"groups": "avoided", "balance": "warn", "order": "pass", "baseline": "fail", "claim": "warn"}
    audits = [*(Finding(status, "", id=audit) for audit, status in statuses.items()), LEAK]
    asked = worth_asking(replace(cohort_report.result, audits=audits))
    assert [finding.id for finding in asked] == ["baseline", "claim", "target_leakage", "balance", "groups"]


def test_the_list_holds_the_claim_and_the_open_topics_and_copies_as_plain_text(cohort_report):
    result = cohort_report.result
    text = markdown(result)
    assert f"{result.estimate.with_interval()} for a stand-in model. Which score does the paper report" in text
    assert "these 30 patients" in text
    assert not re.search(r"See [A-Z]|\]\(|file:|#audit|--\w|[{}]", text)
    answered = replace(result, authors=Statement(answers={"dataset.provenance": "A trial."}))
    assert ["provenance" in questions(each)[-1] for each in (result, answered)] == [True, False]
