"""Figures as they are drawn: their shapes, marks and lettering."""

import io
import subprocess
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ft2font import FT2Font
from pypdf import PdfReader
from support import program, simulated

import reportgen
from reportgen.render import FONTS, charts
from reportgen.render.alt_text import alt_text
from reportgen.render.charts.dots import dot_chart
from reportgen.render.charts.style import styled
from reportgen.render.html import to_page
from reportgen.results import Bars, Dot, Dots, Forest, Lines, Matrix, Measure

SCRIPTS = {"zh": ("肺腺癌", "健康人"), "hi": ("मधुमेह", "स्वस्थ"), "ar": ("سرطان", "سليمة")}
LONG = ["Selecting 11 of 22 features before the split", "W" * 90, "收缩压" * 25, "a few short words " * 9, "x"]
NO_FONT = "\U00050000"  # Unicode has assigned nothing here.


def needs_font(language):
    if not subprocess.run([program("fc-list"), f":lang={language}"], capture_output=True, check=True).stdout:
        pytest.skip(f"no font for '{language}' is installed")


def marks(figure):
    drawn = [line for line in figure.axes[0].lines if line.get_marker() not in ("None", "")]
    return {line.get_xdata()[0]: (line.get_marker(), line.get_markerfacecolor() == "white") for line in drawn}


def assert_legible(figure, texts):
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    boxes = {text: text.get_window_extent(renderer) for text in texts if text.get_text()}
    for text, box in boxes.items():
        assert all(figure.bbox.padded(0.5).contains(*corner) for corner in box.corners()), text
    for one, other in combinations(boxes, 2):
        assert not boxes[one].padded(-0.5).overlaps(boxes[other]), (one, other)


@pytest.fixture(scope="module")
def rare():
    """The authors' own risks, all under 0.3."""
    random = np.random.default_rng(0)
    risk = random.uniform(0.01, 0.2, 3000)
    table = pd.DataFrame({"risk": risk, "y": 1 * (random.random(3000) < risk)})
    result = reportgen.audit(table, "y", score="risk", only="calibration", jobs=1).result
    figures = [*result.figures, *result.finding("calibration").figures]
    return {chart.y_label: chart for figure in figures for chart in figure.panels if isinstance(chart, Lines)}


@pytest.mark.parametrize("panels", [1, 2, 3])
def test_roc_and_calibration_plots_are_square(rare, panels):
    for chart in (rare["Sensitivity"], next(chart for chart in rare.values() if chart.distribution)):
        with styled(""):
            figure = charts.laid_out(chart, panels)
            (axes,) = figure.axes
            assert axes.bbox.width == pytest.approx(axes.bbox.height)
            assert axes.get_xlim() == axes.get_ylim()
            assert_legible(figure, [axes.xaxis.label, axes.yaxis.label, *axes.get_legend().texts])


def test_a_calibration_plot_spans_the_risks_that_there_are(rare):
    low, high = next(chart for chart in rare.values() if chart.distribution).x_range
    assert 0 <= low < 0.02
    assert 0.19 < high < 0.3


def test_a_score_has_one_mark_in_every_figure_and_tone():
    dots = [Dot("a", Measure(0.5), "muted"), Dot("b", Measure(0.6)), Dot("c", Measure(0.8), "alert", against=0.7)]
    chart = Dots("AUC", [*dots, Dot("d", Measure(0.9), "claim")])
    with styled(""):
        figure = charts.laid_out(chart, 1)
        drawn = marks(figure) | marks(charts.laid_out(Forest("AUC", {"A": Measure(0.3, 0.2, 0.4)}, None), 1))
    assert len({drawn[score] for score in (0.3, 0.5, 0.6, 0.8)}) == 1
    assert len({drawn[value] for value in (0.8, 0.7, 0.9)}) == 3
    assert {"0.80", "vs 0.70"} <= {text.get_text() for text in figure.axes[0].texts}
    assert "0.80 against 0.70" in alt_text(chart)


@pytest.mark.parametrize("is_narrow", [False, True])
@pytest.mark.parametrize("scale", [1, -123_456])
@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_labels_of_a_dot_chart_neither_collide_nor_clip(is_narrow, scale):
    dots = [Dot(label, Measure(scale * place / 9), against=scale / 2) for place, label in enumerate(LONG * 2)]
    with styled("".join(LONG)):
        figure = dot_chart(Dots(LONG[3], dots), is_narrow)
        (axes,) = figure.axes
        low, high = axes.get_xlim()
        ticks = [tick for tick in axes.get_xticklabels() if low <= tick.get_position()[0] <= high]
        assert_legible(figure, [*axes.texts, *ticks, axes.xaxis.label])
    assert axes.texts[0].get_text().split() == LONG[0].split()


@pytest.mark.parametrize("labels", [LONG, ["低分化肺腺癌", "高分化肺腺癌", "健康对照人群"], ["no", "yes"]])
@pytest.mark.filterwarnings("ignore:Glyph")
def test_class_names_neither_collide_nor_clip(labels):
    counts = np.ones((len(labels),) * 2).tolist()
    for chart in (Matrix("Predicted", "Observed", labels, counts), Bars("Rows", dict.fromkeys(labels, 5))):
        with styled("".join(labels)):
            figure = charts.laid_out(chart, 1)
            (axes,) = figure.axes
            level = [tick for tick in axes.get_xticklabels() if isinstance(chart, Matrix) and not tick.get_rotation()]
            assert_legible(figure, [*axes.get_yticklabels(), *level, *axes.texts])


@pytest.mark.parametrize("language", SCRIPTS)
def test_names_in_any_script_are_drawn_with_an_installed_font(language):
    needs_font(language)
    one, other = (Bars("Rows", {name: 5}) for name in SCRIPTS[language])
    assert charts.draw(one, "", True).png != charts.draw(other, "", True).png
    with styled(SCRIPTS[language][0]), warnings.catch_warnings(action="error"):
        charts.laid_out(one, 1).savefig(io.BytesIO(), format="svg")


def saved_with_classes(names, folder):
    table = simulated(60).assign(y=lambda table: table.y.map(dict(enumerate(names))))
    reportgen.audit(table, "y", positive=names[0], only="balance", repeats=1, jobs=1).save(folder)


def test_the_pdf_holds_chinese_names_and_nothing_is_said_of_fonts(tmp_path, caplog):
    needs_font("zh")
    saved_with_classes(SCRIPTS["zh"], tmp_path)
    assert SCRIPTS["zh"][0] in PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    assert "font" not in caplog.text


def test_a_character_that_no_font_has_is_named_once(tmp_path, caplog):
    saved_with_classes([f"a{NO_FONT}", "b"], tmp_path)
    (message,) = (record.message for record in caplog.records if record.name == "reportgen")
    assert all(words in message for words in ("No installed font", "U+50000", "reportgen render"))


def test_the_reports_own_signs_need_no_other_font(cohort_report):
    text = to_page(cohort_report.result).html + "†±×²≥−…"
    assert set(map(ord, text.replace("\n", ""))) <= set(FT2Font(str(FONTS[400])).get_charmap())
