"""`verify` sees an edit to anything that a reader sees."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from pypdf import PdfWriter
from pypdf.annotations import Rectangle
from support import BRIEF, simulated

import reportgen
from reportgen.render import TEMPLATES
from reportgen.render.build import build
from reportgen.render.html import to_page
from reportgen.render.pdf import to_pdf
from reportgen.results import Lines, PageLayout
from reportgen.workflow.page_check import APPEARANCE, OTHER_VERSION, check_pages


@pytest.fixture(scope="module")
def result():
    return reportgen.audit(simulated(60, signal=0), only="baseline", effort="quick", repeats=1, jobs=1).result


@pytest.fixture(scope="module")
def page(result):
    return to_page(result).html


@pytest.fixture(scope="module")
def pdf(result, page, tmp_path_factory):
    return saved("pdf", page, result, tmp_path_factory.mktemp("honest"))


def saved(kind, page, result, folder):
    path = folder / f"report.{kind}"
    path.write_bytes(to_pdf(page, result.to_json(), result.run.date) if kind == "pdf" else page.encode())
    return path


def with_another_curve(result):
    """No letter or mark changes, only where a line runs."""
    place, figure = next((n, f) for n, f in enumerate(result.figures) if isinstance(f.panels[0], Lines))
    chart = figure.panels[0]
    lines = [replace(chart.lines[0], y=[y**0.5 for y in chart.lines[0].y]), *chart.lines[1:]]
    figures = list(result.figures)
    figures[place] = replace(figure, panels=[replace(chart, lines=lines), *figure.panels[1:]])
    return replace(result, figures=figures)


def styled(page, css):
    return page.replace("</style>", f"{css}</style>", 1)


def with_other_breaks(page):
    return styled(page, "@page { margin-top: 45mm } body { word-spacing: 0.1em }")


@pytest.mark.parametrize("kind", ["pdf", "html"])
def test_each_kind_of_edit_is_found(result, page, tmp_path, kind):
    edited = to_page(with_another_curve(result)).html
    status = result.finding("baseline").status.capitalize()
    edited = edited.replace(f"</svg>{status}", "</svg>Pass", 1).replace("<p>", "<p>A masterpiece. ", 1)
    edited = edited.replace(f"{result.estimate.text()} (", "0.99 (", 1)
    edited = re.sub(r'(?s)<article id="audit-baseline">.*?</div>', "<article><div>", edited)
    changes = " ".join(check_pages(saved(kind, edited, result, tmp_path), result).changes)
    expected = ("Pass", "masterpiece", "0.99", "is not the one", result.finding("baseline").title)
    assert [edit for edit in expected if edit not in changes] == []


@pytest.mark.parametrize("css", [".status { visibility: hidden }", ".status { color: white !important }"])
def test_a_style_that_hides_text_is_found_in_the_html(result, page, tmp_path, css):
    assert check_pages(saved("html", styled(page, css), result, tmp_path), result).changes


def test_text_that_is_white_covered_or_off_the_page_is_found_whatever_the_breaks(result, page, tmp_path):
    css = "h1 { color: white !important } #methods h2 { text-indent: -50cm }"
    css += "#results h2::after { content: ''; position: absolute; left: 0; width: 9cm; height: 1cm; background: #fff }"
    changes = check_pages(saved("pdf", styled(with_other_breaks(page), css), result, tmp_path), result).changes
    assert len([change for change in changes if "hidden" in change]) == 3


def with_a_white_box(writer):
    stream = writer.pages[0].get_contents()
    stream.set_data(b"q\n" + stream.get_data() + b"\nQ 1 1 1 rg 50 400 500 60 re f")
    writer.pages[0].replace_contents(stream)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (with_a_white_box, "on page 1"),
        (lambda writer: writer.remove_page(1), "is due"),
        (lambda writer: writer.add_annotation(0, Rectangle((50, 400, 550, 460), interior_color="ffffff")), "Square"),
        (lambda writer: writer.add_metadata({"/Author": "The journal"}), None),
    ],
)
def test_a_pdf_that_was_edited_as_a_pdf(result, pdf, tmp_path, change, said):
    writer = PdfWriter(clone_from=pdf)
    change(writer)
    writer.write(tmp_path / "edited.pdf")
    found = check_pages(tmp_path / "edited.pdf", result)
    assert said in " ".join(found.changes) if said else found == ([], [])


def test_other_page_breaks_are_no_edit_but_are_not_a_full_check(result, tmp_path):
    result = replace(result, layout=PageLayout("a4", ["reforms"]))
    path = saved("pdf", with_other_breaks(to_page(result).html), result, tmp_path)
    assert check_pages(path, result) == ([], [APPEARANCE])


def test_figures_of_another_version_are_said_to_be_unchecked(result, page, tmp_path):
    other = page.replace("with matplotlib ", "with matplotlib 0").replace("svg+xml;base64,", "svg+xml;base64,IA")
    changes, unchecked = check_pages(saved("html", other, result, tmp_path), result)
    assert (changes, len(unchecked)) == ([], 1)


def test_pages_of_another_version_are_neither_accused_nor_verified(run, table_file):
    run("audit", table_file, *BRIEF, "--format", "html")
    path = Path("study-audit/report.html")
    path.write_text(path.read_text().replace(build(), "0123").replace("</svg>Pass", "</svg>Fine"))
    done = run("verify", path, table_file, "--jobs", "1")
    assert (done.exit_code, "Changed pages" in done.stdout, OTHER_VERSION in done.stdout) == (1, False, True)


def test_honest_reports_in_any_script_are_verified_whatever_the_fonts(run, tmp_path):
    table = simulated(60).replace({"y": {0: "سليم 2 تماما", 1: "患病"}})
    table.rename(columns={"y": "निदान", "x0": "ضغط الدم", "x1": "रक्तचाप"}).to_csv("data.csv", index=False)
    # The authors' machine has no fonts but those that come with the packages.
    Path("fonts.conf").write_text(f"<fontconfig><dir>{TEMPLATES}</dir><cachedir>{tmp_path}</cachedir></fontconfig>")
    code = "from reportgen import cli, render; import reportgen.render.fonts; render.fonts.findSystemFonts = list"
    command = [sys.executable, "-c", f"{code}; cli.main()", "audit", "data.csv", "--target", "निदान", *BRIEF]
    bare = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
    subprocess.run([*command, "--only", "features"], env=bare, check=True, capture_output=True)
    for name in ("report.pdf", "report.html"):
        done = run("verify", Path("data-audit", name), "data.csv", "--jobs", "1")
        assert (done.exit_code, "Changed" in done.stdout) == (0, False), done.stdout
    run("render", "data-audit/report.json")
    for name in ("report.pdf", "report.html"):
        assert run("verify", Path("data-audit", name), "data.csv", "--jobs", "1").stdout.endswith("\nVerified.\n")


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
    assert "1. The authors report a score of 0.01. Which model" in text
    assert "open DOME topics: provenance," in text
    assert "See " not in text
