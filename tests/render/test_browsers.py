"""The HTML of each kind of report, measured in Chromium and in Firefox from a phone's width to a desktop's."""

import json
import re
import subprocess
from html import escape
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import clinics, cohort, follow_up, program, simulated

import reportgen
from reportgen.render.html import to_page

WIDTHS = (360, 660, 820, 1280)
QUICK = {"effort": "quick", "repeats": 1, "folds": 3, "jobs": 1}
LONG = "systolic_blood_pressure_at_the_first_visit_after_discharge"
BROKEN = """<nav><ul><li><a href="#end" style="text-decoration: none">End</a></li></ul></nav>
<div style="overflow-x: auto"><table><tr><td style="padding-left: 400px">Last column</td></tr></table></div>
<p style="height: 2000px"></p><p id="end">End</p>"""


def reports(folder):
    files = [folder / f"validation_in_region_{number}_of_the_northern_province.csv" for number in (1, 2)]
    for number, file in enumerate(files, start=1):
        clinics([50] * 2, first=10 * number, seed=number).drop(columns="risk").to_csv(file, index=False)
    sites = clinics([70] * 3)
    classes = simulated(150, shares=(0.2,) * 5).rename(columns={"x0": LONG, "x1": "收缩压" * 8})
    classes["y"] = classes["y"].map(dict(enumerate([LONG, "肺腺癌", "मधुमेह", "سرطان الرئة", "healthy control"])))
    leaky = cohort().assign(discharge=lambda table: table.y + table.x5 / 20)
    cohorts = {"test": files, "batch": "site", "checklist": "tripod-ai", "only": "sites,holdout,calibration"}
    yield "flawed", reportgen.audit(leaky, "y", claimed="roc_auc=0.99", **QUICK)
    yield "classes", reportgen.audit(classes, "y", only="balance,features,target_leakage", **QUICK)
    yield "regression", reportgen.audit(simulated(shares=None), "y", only="balance,calibration", **QUICK)
    yield "survival", reportgen.audit(follow_up(), "status", duration="months", only="cut_point", **QUICK)
    yield "predictions", reportgen.audit(sites, "y", score="risk", only="sites", **QUICK)
    yield "cohorts", reportgen.audit(sites.drop(columns="risk"), "y", **cohorts, **QUICK)


def framed(pages, path):
    """One page that holds each report at each width, and measures them all when it has loaded."""
    frames = "".join(
        f'<iframe title="{name} at {width}" width="{width}" height="640" sandbox="allow-same-origin" '
        f'srcdoc="{escape(page)}"></iframe>'
        for name, page in pages.items()
        for width in WIDTHS
    )
    script = Path(__file__).with_name("layout_faults.js").read_text()
    style = "iframe { position: absolute; }"
    path.write_text(f'<!DOCTYPE html><meta charset="utf-8"><style>{style}</style><script>{script}</script>{frames}')
    return path


def in_chromium(path):
    executable = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=executable).new_page()
        page.goto(path.as_uri(), timeout=180_000)
        return page.evaluate("window.faults")


def in_firefox(path):
    """Playwright drives only its own build of Firefox. Asked for a screenshot, any build loads a page and quits."""
    (profile := path.with_name("profile")).mkdir(exist_ok=True)
    (profile / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    command = [program("firefox-esr", "firefox"), "--headless", "--profile", profile, "--window-size=99,99"]
    command += ["--screenshot", profile / "page.png", path.as_uri()]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    return json.loads(re.search("FAULTS (.*)", printed)[1])


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return {name: to_page(report.result).html for name, report in reports(tmp_path_factory.mktemp("cohorts"))}


@pytest.mark.parametrize("measured", [in_chromium, in_firefox])
def test_nothing_is_hidden_overlapping_or_out_of_reach(measured, pages, tmp_path):
    faults = measured(framed(pages | {"broken": BROKEN}, tmp_path / "frames.html"))
    planted = {"out of its box: Last column", "not underlined: End", "contents out of reach: End"}
    assert planted <= set(faults["broken at 360"])
    assert {title: found for title, found in faults.items() if found and not title.startswith("broken")} == {}
    assert len(faults) == (len(pages) + 1) * len(WIDTHS)


def test_a_status_has_one_name(pages):
    names = set(re.findall(r'class="status".*?</svg>([^<]*)', "".join(pages.values())))
    assert {"Pass", "Skipped"} < names <= {"Pass", "Avoided", "Open", "Warn", "Fail", "Skipped", "Error"}


def test_each_link_of_the_dome_summary_leads_to_evidence(pages):
    for page in pages.values():
        dome = re.search(r'<section id="dome">.*?</section>', page, re.DOTALL)[0]
        linked = set(re.findall(r'href="#(audit-\w+)"', dome))
        assert linked <= set(re.findall(r'<article id="([\w-]+)"', page))
    assert 'href="#audit-' in pages["flawed"].partition('<section id="dome">')[2]


def test_an_arabic_name_keeps_its_place_in_a_sentence(pages):
    assert set(re.findall("“سرطان الرئة”(.)", pages["classes"])) == {"\N{LEFT-TO-RIGHT MARK}"}
