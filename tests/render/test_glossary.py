import re

import pytest

from reportgen.render.glossary import link_terms, term_in, terms
from reportgen.render.html import to_page
from reportgen.scoring import metrics, survival_metrics

METRICS = [*metrics.OF_TWO_CLASSES, *metrics.REGRESSION, survival_metrics.CONCORDANCE, survival_metrics.UNO_CONCORDANCE]


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_every_metric_has_a_meaning(metric):
    assert term_in(metric.label)


def test_each_term_is_found_by_its_own_name_and_has_its_own_anchor():
    assert [term.name for term in terms() if term_in(term.name) != term] == []
    assert len({term.anchor for term in terms()}) == len(terms())


def test_a_term_is_linked_once_in_each_finding():
    html, used = link_terms("<article><p>Balanced accuracy, and balanced accuracy.</p></article>" * 2)
    assert html.count('href="#term-balanced-accuracy"') == 2
    assert [term.name for term in used] == ["Balanced accuracy"]


def test_names_links_headings_and_attributes_are_left_alone():
    html = '<h3>Calibration</h3><p title="fold">“batch” and <a href="#x">Features</a></p>'
    assert link_terms(html) == (html, [])


def test_the_glossary_holds_just_the_terms_that_the_report_links(cohort_report):
    html = to_page(cohort_report.result).html
    defined = set(re.findall(r'<div id="(term-[^"]+)"', html))
    assert defined == set(re.findall(r'href="#(term-[^"]+)"', html))
    assert {"term-balanced-accuracy", "term-cross-validation", "term-stand-in"} <= defined
    assert "term-censored" not in defined
