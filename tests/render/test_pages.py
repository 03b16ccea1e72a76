"""The PDF through its text, attachments and page images, and the HTML in a real browser."""

import io
import json
import re
import subprocess
from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from support import clinics, cohort, program, public

import reportgen
from reportgen.render.html import to_page
from reportgen.render.pdf import to_pdf
from reportgen.results.result import PageLayout, Statement

HOSTILE = "<script>x</script>{{ 7*191 }} $a_$b$"
SECRETS = ("Zyxwv", "QX7", "Rarity")
DPI = 50


def awkward_table():
    """Thirty classes with long Greek and accented names, markup for a column's name, and identifiers all over."""
    table = cohort(120, visits=2, features=5, shares=(1 / 30,) * 30, signal=0.3)
    patient = table.pop("patient_id")
    names = {code: f"{code} β-thalassémie {'très longue ' * 6}"[:80] for code in range(29)} | {29: HOSTILE}
    return table.rename(columns={"x0": HOSTILE, "x1": "Ω" * 80}).assign(
        y=table["y"].map(names),
        patient_id="Zyxwv" + patient.astype(str),
        sample_id=[f"QX7{row:04}" for row in table.index],
        plate=np.where(patient < 4, "Rarity" + patient.astype(str), "plate " + (patient % 3).astype(str)),
        town=np.where(patient % 40 == 0, "Rarity" + patient.astype(str), "Leeds"),
    )


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    home = tmp_path_factory.mktemp("Zyxwv")
    awkward_table().to_csv(home / "table.csv", index=False)
    (home / "answers.toml").write_text(f"[publication]\ntitle = '{HOSTILE}'\n[dome.model]\navailability = '{HOSTILE}'")
    options = {
        "effort": "quick",
        "repeats": 1,
        "subgroup": "town",
        "paper": "letter",
        "skip": "baseline,resampling,tuning,preprocessing",
        "jobs": 1,
    }
    reportgen.audit(home / "table.csv", config=home / "answers.toml", **options).save(home / "audit")
    return home / "audit"


@pytest.fixture(scope="module")
def parkinsons(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parkinsons")
    reportgen.audit(public("parkinsons.data"), jobs=1).save(folder)
    return folder


@cache
def pages_of(folder):
    return [" ".join(page.extract_text().split()) for page in PdfReader(folder / "report.pdf").pages]


def assert_well_set(folder):
    """No ink in the margins, and every page but the last over half full."""
    command = [program("pdftoppm"), "-gray", "-r", str(DPI), folder / "report.pdf", folder.parent / folder.name]
    subprocess.run(command, check=True)
    images = sorted(folder.parent.glob(f"{folder.name}-*.pgm"))
    side, top, bottom = (round(millimetres / 25.4 * DPI) for millimetres in (20, 17, 20))
    for number, path in enumerate(images, start=1):
        ink = np.asarray(Image.open(path)) < 200
        assert ink[top:, side:-side].sum() == ink.sum(), f"page {number}"
        lines = ink[top:-bottom].any(axis=1)
        assert path == images[-1] or np.flatnonzero(lines)[-1] > 0.55 * len(lines), f"page {number}"
    assert len(images) == len(pages_of(folder))


def test_parkinsons_fits_its_limits_and_page_one_stands_alone(parkinsons):
    pages = pages_of(parkinsons)
    result = json.loads((parkinsons / "report.json").read_text())
    assert len(pages) <= 14
    assert (parkinsons / "report.pdf").stat().st_size < 1.5e6
    assert (parkinsons / "report.html").stat().st_size < 1e6
    for phrase in (f"{result['estimate']['value']:.2f} (95% CI", "unseen subjects", "stand-in", "--group", "Figure 1."):
        assert phrase in pages[0]
    assert pages[1].startswith("Reviewer’s checklist")
    assert pages[2].startswith("Participants")
    assert_well_set(parkinsons)


def test_the_pdf_is_archival_and_carries_report_json_but_no_predictions(awkward):
    pdf = PdfReader(awkward / "report.pdf")
    assert dict(pdf.attachments) == {"report.json": [(awkward / "report.json").read_bytes()]}
    assert re.search(rb'pdfaid:part(="|>)3', pdf.xmp_metadata.stream.get_data())
    assert list(map(round, pdf.pages[0].mediabox[2:])) == [612, 792]
    assert pdf.outline


def test_every_figure_and_font_reaches_the_pdf(cohort_report, tmp_path, caplog):
    """WeasyPrint only logs what it could not load."""
    cohort_report.save(tmp_path)
    assert not [record for record in caplog.records if re.search("Failed to load|cannot be loaded", record.message)]
    fonts = PdfReader(tmp_path / "report.pdf").pages[0]["/Resources"]["/Font"].values()
    assert any("Report" in font.get_object()["/BaseFont"] for font in fonts)


def test_awkward_names_stay_on_the_page(awkward):
    assert "error" not in {finding["status"] for finding in json.loads((awkward / "report.json").read_text())["audits"]}
    assert "β-thalassémie" in " ".join(pages_of(awkward))
    assert_well_set(awkward)


def test_markup_stays_text(awkward):
    page = (awkward / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;x&lt;/script&gt;{{ 7*191 }} $a_$b$" in page
    assert "".join(pages_of(awkward)).replace(" ", "").count(HOSTILE.replace(" ", "")) >= 3


def test_no_identifier_rare_level_or_path_is_published(awkward):
    published = [path for path in awkward.rglob("*") if path.suffix in (".json", ".md", ".svg", ".csv")]
    html = re.sub(r"base64,[\w+/=]+", "", (awkward / "report.html").read_text())
    for text in (html, *pages_of(awkward), *(path.read_text() for path in published)):
        assert not [secret for secret in SECRETS if secret in text]


def test_each_figure_is_a_file_in_both_forms(awkward):
    drawn = sorted(awkward.glob("figures/*.svg"))
    assert len(drawn) == (awkward / "report.html").read_text().count("<img ")
    for path in drawn:
        assert Image.open(path.with_suffix(".png")).info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_twenty_thousand_features_do_not_swell_the_page():
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(20, 20_000)) * (np.arange(20_000) % 4 > 0)).add_prefix("gene_")
    report = reportgen.audit(wide.assign(y=[0, 1] * 10), effort="quick", repeats=1, jobs=1)
    page = to_page(report.result).html
    assert len(page.encode()) < 1e6
    assert len(to_pdf(page, report.result.to_json(), report.result.run.date)) < 1.5e6


def test_the_pdf_fetches_nothing(cohort_report, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "private.png")
    page = f'<title>t</title><img src="{(tmp_path / "private.png").as_uri()}" alt="">'
    assert not PdfReader(io.BytesIO(to_pdf(page, b"{}", cohort_report.result.run.date))).pages[0].images


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_works_offline_without_scripts(browser, awkward, width):
    page = browser.new_page(java_script_enabled=False, offline=True, viewport={"width": width, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((awkward / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [(awkward / "report.html").as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt.length > 20)")
    leaving = "[...document.links].filter(link => !(link.hash && document.querySelector(link.hash)))"
    assert page.evaluate(f"{leaving}.map(link => link.protocol + link.download)") == ["data:report.json"]
    assert page.get_by_role("navigation", name="Contents").is_visible()


@pytest.mark.parametrize("width", [360, 1280])
def test_axe_finds_nothing_serious(browser, cohort_report, width):
    said = Statement({"title": "A paper"}, {"model.availability": "Public."})
    result = replace(cohort_report.result, authors=said, layout=PageLayout(checklists=["reforms"]))
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.set_content(to_page(result).html)
    violations = Axe().run(page).response["violations"]
    assert not [violation["id"] for violation in violations if violation["impact"] in ("serious", "critical")]


@pytest.mark.parametrize("count", [2, 8])
def test_page_one_holds_the_cohorts_or_else_their_range(tmp_path, count):
    files = [tmp_path / f"validation_in_region_{number}_of_the_northern_province.csv" for number in range(count)]
    for number, file in enumerate(files, start=1):
        clinics([60] * 3, first=10 * number, seed=number).drop(columns="risk").to_csv(file, index=False)
    options = {"only": "balance,sites,holdout", "repeats": 1, "jobs": 1, "paper": "letter", "threshold": 0.3}
    result = reportgen.audit(clinics().drop(columns="risk"), "y", test=files, **options).result
    # Without the cohorts' figures, which are slow to draw and have no bearing on page one.
    pdf = to_pdf(to_page(replace(result, figures=[])).html, b"{}", result.run.date)
    first, second, *rest = (" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages)
    in_table = [one.metrics["roc_auc"].in_brief() for one in result.cohorts]
    scores = [one.metrics["balanced_accuracy"].value for one in result.cohorts]
    assert all(cell in (first if count == 2 else " ".join(rest)) for cell in in_table)
    assert f"in {count} held-out cohorts it is {min(scores):.2f} to {max(scores):.2f}" in first
    assert result.sites.pooled in [dot.measure for dot in result.ladder.panels[0].dots]
    assert second.startswith("Reviewer’s checklist")


def test_a_line_that_just_fits_before_a_link_is_not_broken_after_its_first_word():
    text = 'Many short words fill this line to its end, see <a href="#x">Balance</a>.'
    page = "".join(f'<p style="font: 10pt sans-serif; width: {width}pt">{text}</p>' for width in range(170, 250))
    pdf = PdfReader(io.BytesIO(to_pdf(page, b"{}", date(2020, 1, 1))))
    lines = [line.split() for sheet in pdf.pages for line in sheet.extract_text().splitlines()]
    assert [len(line) > 5 for line in lines if line[:1] == ["Many"]] == [True] * 80
