"""Expected values are from R's metafor 3.8: predict(rma(y, sei = errors, test = "adhoc"), pi.type = "riley")."""

import numpy as np
import pytest
from scipy import stats

from reportgen.results import Measure
from reportgen.scoring.meta_analysis import pooled

ERRORS = [0.08, 0.10, 0.15, 0.07, 0.2, 0.12]


def slopes(values):
    margins = stats.norm.ppf(0.975) * np.array(ERRORS)
    return [Measure(value, value - margin, value + margin) for value, margin in zip(values, margins, strict=False)]


def test_sites_that_differ_give_metafors_figures():
    found = pooled(slopes([0.62, 0.95, 1.10, 0.78, 1.35, 0.84]), "")
    assert (found.mean.value, *found.mean.bounds) == pytest.approx((0.898325, 0.647769, 1.148881), abs=1e-4)
    assert (found.new_site.low, found.new_site.high) == pytest.approx((0.298260, 1.498390), abs=1e-4)
    assert (found.i_squared, found.heterogeneity_p) == pytest.approx((0.773888, 0.0020937), abs=1e-4)


def test_sites_that_agree_have_metafors_mean_and_a_wider_prediction():
    found = pooled(slopes([0.95, 1, 1.02, 0.97, 1.05, 0.99]), "")
    assert (found.mean.value, *found.mean.bounds) == pytest.approx((0.979155, 0.874144, 1.084167), abs=1e-4)
    # At an I² of 25%, the variance between sites is a third of the typical one within them (metafor's vt).
    margin = stats.t.ppf(0.975, 4) * np.sqrt(0.0108720 / 3 + 0.0408514**2)
    assert found.new_site.high == pytest.approx(0.979155 + margin, abs=1e-4)


def test_two_sites_give_a_mean_but_no_prediction_and_one_gives_nothing():
    assert pooled(slopes([0.9, 1.1]), "").new_site is None
    assert pooled(slopes([0.9]), "") is None


def test_a_site_with_a_perfect_score_counts():
    found = pooled([Measure(1, 0.85, 1), Measure(0.8, 0.7, 0.88), Measure(0.85, 0.75, 0.92)], "share")
    assert found.sites == 3
    assert 0 < found.new_site.low < found.mean.low < found.mean.value < found.mean.high < 1
