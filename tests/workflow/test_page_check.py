"""`verify` sees an edit to anything that a reader sees."""

from pathlib import Path

import pytest
from msgspec.structs import replace
from support import BRIEF, simulated

import reportgen
from reportgen.render.html import to_page
from reportgen.render.pdf import to_pdf
from reportgen.results import Measure
from reportgen.workflow.page_check import check_pages


@pytest.fixture(scope="module")
def result():
    return reportgen.audit(simulated(60, signal=0), only="baseline", effort="quick", repeats=1, jobs=1).result


def saved(kind, page, result, folder):
    path = folder / f"report.{kind}"
    path.write_bytes(to_pdf(page, result.to_json(), result.run.date) if kind == "pdf" else page.encode())
    return path


def with_a_better_dot(result):
    (chart,) = result.ladder.panels
    dots = [replace(chart.dots[0], measure=Measure(0.11)), *chart.dots[1:]]
    return replace(result, ladder=replace(result.ladder, panels=[replace(chart, dots=dots)]))


@pytest.mark.parametrize("kind", ["pdf", "html"])
def test_each_kind_of_edit_is_found(result, tmp_path, kind):
    page = to_page(with_a_better_dot(result)).html
    status = result.finding("baseline").status.capitalize()
    edits = {
        f"</svg>{status}": "</svg>Pass",
        "did not see the authors’ model: it uses a ": "saw the authors’ model: it uses no ",
        f"{result.estimate.text()} (95%": "0.99 (95%",
    }
    for old, new in edits.items():
        page = page.replace(old, new, 1)
    changes = " ".join(check_pages(saved(kind, page, result, tmp_path), result).changes)
    assert [edit for edit in ("“Pass", "did not see", "“0.99”", "a figure is not") if edit not in changes] == []


def test_other_page_breaks_are_no_edit(result, tmp_path):
    page = to_page(result).html.replace("margin: 19mm 22mm 21mm", "margin: 19mm 22.3mm 21mm")
    assert check_pages(saved("pdf", page, result, tmp_path), result) == ([], [])


def test_figures_of_another_version_are_said_to_be_unchecked(result, tmp_path):
    page = (
        to_page(result)
        .html.replace("with matplotlib ", "with matplotlib 0")
        .replace("svg+xml;base64,", "svg+xml;base64,IA")
    )
    changes, unchecked = check_pages(saved("html", page, result, tmp_path), result)
    assert (changes, len(unchecked)) == ([], 1)


def test_honest_reports_in_any_script_are_verified(run):
    simulated(60).replace({"y": {0: "स्वस्थ", 1: "患病"}}).rename(columns={"y": "निदान"}).to_csv("data.csv", index=False)
    run("audit", "data.csv", "--target", "निदान", *BRIEF)
    for name in ("report.pdf", "report.html"):
        done = run("verify", Path("data-audit", name), "data.csv", "--jobs", "1")
        assert done.stdout.endswith("words and statuses.\nVerified.\n")


def test_an_answer_stands_under_its_finding_and_changes_no_status(run, table_file):
    Path("answers.toml").write_text('[findings]\nbalance = "We <b>matched</b> the groups."\nscript = "None."')
    run("audit", table_file, *BRIEF, "--config", "answers.toml", "--format", "html")
    article = Path("study-audit/report.html").read_text().split('id="audit-balance"')[1].split("</article>")[0]
    assert "The authors:</b> We &lt;b&gt;matched" in article
    assert "</svg>Pass" in article
    assert "Not checked: the authors’ own answers" in run("verify", "study-audit/report.html", table_file).stdout


def test_the_questions_are_clean_text_with_the_claim_and_the_open_topics(run, table_file):
    run("audit", table_file, "--only", "claim", "--claimed", "log_loss=0.01", "--format", "json", "--jobs", "1")
    text = Path("study-audit/questions.md").read_text()
    assert "1. The authors report a score of 0.01, and this audit finds 0." in text
    assert "open DOME topics: provenance," in text
    assert "See " not in text
