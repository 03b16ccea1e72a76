import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression
from support import clinics, cohort, simulated

import reportgen
from reportgen.audits.battery import BATTERY
from reportgen.checklists import bottom_line
from reportgen.checklists.questions import questions

NOISE = np.random.default_rng(1).normal(size=300)


def told(result):
    return [str(sentence) for sentence in bottom_line.sentences(result)]


def run(table, **options):
    return reportgen.audit(table, "y", repeats=1, jobs=1, effort="quick", **options).result


def dots(result):
    return {dot.label: dot for dot in result.ladder.panels[0].dots}


@pytest.fixture(scope="module")
def sound():
    return run(simulated(400, signal=0.8), claimed="roc_auc=0.75")


def having(result, **statuses):
    audits = [replace(f, status=statuses[f.id]) if f.id in statuses else f for f in result.audits]
    return replace(result, audits=audits)


def test_a_sound_study_is_told_in_four_sentences(sound):
    what, score, verdict, claim = told(sound)
    assert "did not see the authors’ model" in what
    assert "“y” from 6 features in 400 rows" in what
    assert f"ROC AUC is {sound.estimate.with_interval()} on unseen rows, against 0.50 for guessing" in score
    assert (
        verdict == "This audit found no fault that inflates the score, but it cannot vouch for the authors’ own model."
    )
    assert claim == "The paper’s score of 0.75 is consistent with this audit."
    assert dots(sound)["The paper’s score"].measure.value == 0.75


@pytest.mark.parametrize("audit", sorted(set(BATTERY) - {"claim"}))
@pytest.mark.parametrize("status", ["open", "warn", "fail"])
def test_no_finding_that_needs_attention_leaves_a_plain_all_clear(sound, audit, status):
    result = having(sound, **{audit: status})
    (caveat,) = bottom_line.caveats(result)
    assert caveat.clause.removeprefix("the model is not ") in told(result)[2]
    assert set(bottom_line.first_questions(result)) <= set(questions(result))


def test_an_all_clear_says_what_did_not_run(sound):
    assert told(having(sound, traces="error"))[2].startswith("1 of this audit’s checks did not run")
    assert "did not run" in told(run(simulated(), only="balance"))[2]


@pytest.mark.parametrize(
    ("name", "error", "opening"),
    [
        ("marker", 0.4, "Whether this score holds is an open"),
        ("discharge", 0.4, "There is evidence"),
        ("v", 0.01, "This score should not"),
    ],
)
def test_a_leak_gives_the_verdict_the_corrected_score_and_the_first_question(name, error, opening):
    table = simulated(300, signal=0.3)
    table[name] = 2.5 * (table.y + error * NOISE)
    estimate = run(table, only="balance").estimate.value
    result = run(table, only="target_leakage,claim", claimed=f"balanced_accuracy={estimate:.2f}")
    _, _, verdict, claim = told(result)
    assert verdict.startswith(opening)
    assert verdict.endswith(f"{result.corrected.with_interval()} without “{name}”.")
    assert "consistent" not in claim
    assert name in bottom_line.first_questions(result)[0]
    assert dots(result)[f"Without “{name}”"].measure.value == result.corrected.value


def test_a_shortcut_is_drawn_against_its_own_proper_score_and_named_where_no_claim_is_given():
    result = run(cohort(40, signal=0.3, likeness=4, features=30), only="groups,preprocessing")
    measures = result.finding("groups").measures
    assert dots(result)["Shortcut: random split that ignores patients"].against == measures["grouped"].value
    assert f"it could read {measures['stratified'].value:.2f}" in told(result)[3]
    assert all(rung.against is not None for rung in result.finding("preprocessing").rungs)


def test_it_says_whose_model_it_is_and_how_it_does_elsewhere():
    own = run(simulated(), model=LogisticRegression(), test=simulated(seed=1), only="holdout")
    held_out = own.cohorts[0].metrics["balanced_accuracy"]
    assert "the authors’ own model" in told(own)[0]
    assert f"in a separate, held-out set it is {held_out.with_interval()}" in told(own)[1]
    assert "settings or features were chosen on these rows" in told(own)[2]
    assert dots(own)["The held-out set"].measure == held_out


def test_predictions_are_never_cleared_of_what_cannot_be_seen():
    result = run(clinics()[["y", "risk"]], score="risk")
    assert "the authors’ own predictions" in told(result)[0]
    assert "whether the model was trained on these rows" in told(result)[2]


def test_every_clause_belongs_to_an_audit():
    known = bottom_line.clauses()
    for audit, _, kind in (key.partition(".") for key in known.score | known.limits):
        assert kind in ("", "open", "warn", "fail", *BATTERY[audit].causes)


def test_a_score_that_may_be_luck_is_not_called_faultless(sound):
    unsure = replace(sound, estimate=replace(sound.estimate, low=0.48))
    assert told(unsure)[2].startswith("This score is too uncertain to rely on")


def test_a_score_in_doubt_is_not_the_number_in_bold(sound):
    stressed = [bottom_line.sentences(result)[1].stressed for result in (sound, having(sound, traces="fail"))]
    assert stressed == [f"ROC AUC is {sound.estimate.with_interval()}", ""]


def test_a_stand_in_earns_the_authors_predictions_no_pass_for_tuning():
    result = run(clinics().drop(columns="site"), score="risk", only="preprocessing,tuning")
    assert {finding.status for finding in result.audits} == {"skipped"}


@pytest.mark.parametrize(
    ("claimed", "said"), [("0.7", "0.70 is worse than the score in doubt"), ("0.84", "0.84 cannot")]
)
def test_a_claim_far_below_a_spoiled_score_does_not_share_its_doubt_or_its_digits(claimed, said):
    result = having(run(simulated(6_000, signal=1), claimed=f"roc_auc={claimed}", only="claim"), traces="fail")
    assert result.estimate.digits > 2
    assert told(result)[3].startswith(f"The paper’s score of {said}")
    assert f"a score of {said[:4]}." in " ".join(questions(result))


def test_a_held_out_set_that_overlaps_training_is_not_called_separate():
    score = told(run(simulated(), test=simulated(), only="holdout"))[1]
    assert "in a held-out set that overlaps training" in score
