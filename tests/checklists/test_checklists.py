import json
import re

import jsonschema
import pytest
from msgspec.structs import replace
from support import BRIEF, shared, simulated

import reportgen
from reportgen.audits.battery import BATTERY
from reportgen.checklists import registry, reviewer
from reportgen.checklists.checklist import FACTS, answer, checklist
from reportgen.checklists.methods import methods
from reportgen.checklists.questions import questions
from reportgen.engine.engine import Engine
from reportgen.results.result import Statement


@pytest.mark.parametrize(("name", "count"), [("dome", 21), ("reforms", 32), ("tripod-ai", 52)])
def test_each_list_is_whole_and_names_only_what_exists(name, count):
    items = checklist(name).items
    assert len({item.id for item in items}) == count
    assert {source for item in items for source in item.says + item.see} <= {*FACTS, *BATTERY}
    assert all(item.says or item.ask for item in items)


def test_the_reviewers_list_names_only_audits_and_causes_that_exist():
    known = {*BATTERY, *(f"{audit.id}.{cause}" for audit in BATTERY.values() for cause in audit.causes)}
    pitfalls = [pitfall for section in reviewer.lists().pitfalls.values() for pitfall in section]
    assert {name for pitfall in pitfalls for name in pitfall.audits} <= known


def test_nineteen_topics_are_computed_and_the_other_two_stay_empty(cohort_report):
    answers = [answer(item, cohort_report.result) for item in checklist("dome").items]
    assert [a.item.id for a in answers if not a.computed] == ["dataset.availability", "model.availability"]
    entry = registry.version_1(cohort_report.result)
    assert "150 rows from 30 patients" in entry["dataset"]["provenance"]
    assert (entry["dataset"]["availability"], entry["publication"]["title"]) == ("", "")
    assert registry.version_2(cohort_report.result)["data"]["availability"] == {}


@pytest.mark.parametrize(("export", "version"), [(registry.version_1, "1.0.0"), (registry.version_2, "2.0.0")])
def test_the_exports_are_valid_and_use_the_schemas_own_keys(cohort_report, export, version):
    schema = json.loads(shared(f"dome/schema-v{version}.json").read_text())
    said = Statement({"year": "2027"}, {item.id: "Ours." for item in checklist("dome").items})
    for result in (cohort_report.result, replace(cohort_report.result, authors=said)):
        entry = export(result)
        jsonschema.Draft7Validator(schema).validate(entry)
        for section in set(schema["required"]) - {"publication"}:
            topics = schema["properties"][section]["properties"]
            assert set(entry[section]) == set(topics) - {"done", "skip"}
            for topic, fields in entry[section].items():
                assert isinstance(fields, str) or set(fields) <= {*topics[topic]["properties"], "authors"}


def test_render_brings_in_answers_without_refitting(run, table_file, tmp_path, monkeypatch):
    run("audit", table_file, *BRIEF, "--format", "json")
    folder = tmp_path / "study-audit"
    predictions = (folder / "predictions.csv").read_bytes()
    (tmp_path / "answers.toml").write_text('[dome.dataset]\navailability = "On Zenodo, under CC BY."')
    table_file.unlink()
    monkeypatch.delattr(Engine, "run")
    flags = ("--config", "answers.toml", "--format", "html", "--checklist", "reforms", "--checklist", "tripod-ai")
    assert run("render", folder / "report.json", *flags).exit_code == 0
    page = (folder / "report.html").read_text()
    assert "<b>The authors:</b> On Zenodo, under CC BY." in page
    assert "Open.</span> Are the data and splits public?" not in page
    assert "Is the code public and runnable?" in page
    assert "REFORMS checklist" in page
    assert "TRIPOD+AI checklist" in page
    assert json.loads((folder / "dome.json").read_text())["dataset"]["availability"] == "On Zenodo, under CC BY."
    assert (folder / "predictions.csv").read_bytes() == predictions


def statuses(result):
    return {row.pitfall.id: row.status for rows in reviewer.rows(result).values() for row in rows}


def test_the_reviewer_sees_traps_and_what_was_not_checked(cohort_report):
    seen = statuses(cohort_report.result)
    assert len(seen) == 8 + 5
    assert (seen["L3.2"], seen["2"], seen["5"]) == ("avoided", "avoided", "pass")
    # Preprocessing passed, but the audit of traces was turned off.
    assert {seen[pitfall] for pitfall in ("L1.4", "L3.1", "3", "L1.2")} == {"skipped"}
    assert "each patient’s rows" in " ".join(questions(cohort_report.result))


def test_selection_is_not_blamed_on_other_preprocessing():
    result = reportgen.audit(simulated(60, 1000, signal=0), only=["preprocessing", "traces"], repeats=2).result
    assert (statuses(result)["L1.3"], statuses(result)["L1.2"]) == ("avoided", "skipped")


def test_a_topic_links_to_the_methods_only_where_they_hold_its_evidence(cohort_report):
    evidence = {
        "dataset.splits": "5-fold",
        "dataset.redundancy": "grouped by patient",
        "optimization.algorithm": "logistic regression",
        "optimization.encoding": "standard scaling",
        "optimization.features": f"{cohort_report.result.data.features} features",
        "evaluation.method": "cross-validation",
    }
    paragraph = methods(cohort_report.result).paragraph
    assert {item.id for item in checklist("dome").items if item.place == "methods"} == set(evidence)
    assert [words for words in evidence.values() if words not in paragraph] == []


def test_the_methods_never_pass_a_stand_in_off_as_the_authors_model(cohort_report):
    paragraph = methods(cohort_report.result).paragraph
    assert paragraph.startswith("The audit used logistic regression, as a stand-in for the study’s own model,")
    assert "the stand-in’s balanced accuracy" in paragraph
    assert not re.search(r"\b(We|our)\b", paragraph)


def test_the_methods_tell_only_of_what_ran(cohort_report):
    full = methods(cohort_report.result)
    assert "grouped by patient, repeated 2 times" in full.paragraph
    assert cohort_report.result.estimate.with_interval() in full.paragraph
    bare = methods(replace(cohort_report.result, audits=[]))
    assert ("permutation" in full.paragraph, "permutation" in bare.paragraph) == (True, False)
    assert f"[{len(bare.references)}]" in bare.paragraph
    assert len(bare.references) == len(full.references) - 1


def test_a_shift_that_the_score_survives_has_the_same_status_on_both_pages():
    table = simulated(300).assign(part=["train", "test"] * 150)
    table["x5"] += 3 * (table["part"] == "test")
    result = reportgen.audit(table, split="part", only=["holdout"], repeats=1).result
    assert (result.finding("holdout").status, statuses(result)["1"]) == ("pass", "pass")
