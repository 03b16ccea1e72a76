"""TRIPOD+AI and REFORMS: what a run settles, and what the authors must."""

import re
import tomllib

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, SplineTransformer
from support import BRIEF, plain_logistic, simulated

import reportgen
from reportgen.checklists.checklist import GUIDELINES, answer, checklist, progress
from reportgen.checklists.conditions import CONDITIONS
from reportgen.results import Statement

AUDITS = {"only": ["subgroups", "sites"], "repeats": 1, "jobs": 1}


def trial(rows=240, features=3, seed=0):
    table = simulated(rows, features, signal=1, seed=seed)
    table.loc[:9, "x2"] = np.nan
    return table.assign(sex=np.resize(["F", "M"], rows), site=np.resize(["a", "b", "c"], rows))


def answers(result, name):
    return {item.id: answer(item, result, name) for item in checklist(name).items}


def settled(result, name):
    return {item for item, given in answers(result, name).items() if not given.is_open}


@pytest.fixture(scope="module")
def full():
    model = plain_logistic(SimpleImputer())
    return reportgen.audit(trial(), "y", model, test=trial(seed=1), subgroup="sex", drop="sex", **AUDITS).result


@pytest.mark.parametrize("name", GUIDELINES)
def test_every_item_asks_a_question_and_names_known_conditions(name):
    for item in checklist(name).items:
        assert item.ask.endswith("?")
        assert set(item.settled_by) <= set(CONDITIONS)
        assert not item.topic or item.topic in {topic.id for topic in checklist("dome").items}


def test_a_full_run_settles_the_items_that_take_arithmetic(full):
    assert settled(full, "tripod-ai") == {"12a", "12b", "12d", "12g", "20c", "21", "23a", "23b"}
    assert settled(full, "reforms") == {"2c", "3e", "3f", "5c", "7b"}
    said = answers(full, "tripod-ai")
    assert "240 rows (120 of “0” and 120 of “1”)" in said["21"].computed
    assert f"{full.sites.pooled.in_brief()} over 3 sites, with I²" in said["23b"].computed


def test_without_sites_or_subgroups_their_items_stay_open_and_name_the_option():
    table = trial().drop(columns=["sex", "site"])
    said = answers(reportgen.audit(table, "y", plain_logistic(SimpleImputer()), **AUDITS).result, "tripod-ai")
    opened = [said[item].options for item in ("20c", "23a", "23b") if said[item].is_open]
    assert opened == [["--test"], ["--subgroup"], ["--batch"]]


def test_a_stand_in_answers_for_the_data_alone():
    result = reportgen.audit(trial(), "y", test=trial(seed=1), subgroup="sex", **AUDITS).result
    assert (settled(result, "tripod-ai"), settled(result, "reforms")) == ({"20c"}, {"3e", "3f"})


def test_ready_made_predictions_answer_for_their_scores_alone():
    table = trial().assign(score=lambda table: table["x0"])
    result = reportgen.audit(table, "y", score="score", subgroup="sex", **AUDITS).result
    assert (settled(result, "tripod-ai"), settled(result, "reforms")) == ({"12d", "23a", "23b"}, {"7b"})
    text = " ".join(given.computed for name in GUIDELINES for given in answers(result, name).values())
    assert not re.search("(?i)fitted|not trained on|cross-valid|left out of training", text)


def test_gaps_that_the_table_does_not_list_leave_their_item_open():
    assert "3f" not in settled(reportgen.audit(trial(features=80), "y", **AUDITS).result, "reforms")


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("7", "See page 7 of the paper."),
        ("pp. 7-8, S2", "See pages 7-8, S2 of the paper."),
        ("1990-1993", "1990-1993"),
        ("Not applicable", "Not applicable"),
        *((text, "") for text in ("TODO: ask", "?", "tbd", "Not reported.")),
    ],
)
def test_a_page_is_an_answer_and_a_placeholder_is_not(full, given, shown):
    found = answers(replace(full, authors=Statement(checklists={"tripod-ai": {"5b": given}})), "tripod-ai")["5b"]
    assert (found.authors, found.is_open) == (shown, not shown)


def test_a_dome_answer_closes_only_an_item_that_asks_no_more(full):
    said = Statement(answers={"dataset.provenance": "A trial.", "dataset.availability": "On Zenodo."})
    found = answers(replace(full, authors=said), "tripod-ai")
    assert [(found[item].authors, found[item].is_open) for item in ("5a", "18e")] == [
        ("A trial.", True),
        ("On Zenodo.", False),
    ]
    assert progress("tripod-ai", replace(full, authors=said)).startswith("Answered: 9 of 52 items. Open: 1, 2, 3a,")


def test_the_file_that_init_writes_completes_both_lists(run, table_file, tmp_path):
    run("init", table_file)
    path = tmp_path / "reportgen.toml"
    assert [len(tomllib.loads(path.read_text())[name]) for name in GUIDELINES] == [52, 32]
    run("audit", "--config", path, *BRIEF, "--format", "json")
    path.write_text(re.sub(r'(?m)^(\d+\w?) = ""', r"\1 = 4", path.read_text()))
    done = run("render", "study-audit/report.json", "--config", path, "--format", "html")
    assert "TRIPOD+AI. All 52 items are answered.\nREFORMS. All 32 items" in done.stdout
    page = (tmp_path / "study-audit" / "report.html").read_text().partition('id="tripod-ai"')[2]
    assert (page.count("See page 4 of the paper."), page.count("Open.")) == (84, 0)


def test_an_unknown_item_is_refused(run, table_file, tmp_path):
    (tmp_path / "bad.toml").write_text('[tripod-ai]\n28 = "Yes."')
    done = run("audit", table_file, "--config", "bad.toml")
    assert (done.exit_code, "TRIPOD+AI item" in done.stderr) == (2, True)


@pytest.mark.parametrize(("step", "is_open"), [(SplineTransformer(), False), (FunctionTransformer(np.tanh), True)])
def test_the_handling_of_each_predictor_is_named_unless_it_is_the_authors_code(step, is_open):
    model = plain_logistic(make_column_transformer((step, ["x0", "x1"]), remainder=SimpleImputer()))
    result = reportgen.audit(trial().drop(columns=["sex", "site"]), "y", model, **AUDITS).result
    said = answers(result, "tripod-ai")["12b"]
    assert " for “x0” and “x1”; SimpleImputer() for the rest." in said.computed
    assert said.is_open == is_open


def test_gaps_in_a_cohort_alone_are_not_denied():
    result = reportgen.audit(trial().dropna(), "y", test=trial(seed=1), **AUDITS).result
    assert "0 of 230 (Development) and 10 of 240" in answers(result, "reforms")["3f"].computed
