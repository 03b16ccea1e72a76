import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from support import audited, clinics, cohort, finding_of, public, simulated

import reportgen
from reportgen.audits.sites import AUDIT
from reportgen.render.html import to_page

SIX = clinics((300, 250, 200, 150, 120, 100))
FEATURES = ["x0", "x1"]


def left_out(table, model, score):
    parts = ((table[table["site"] != name], table[table["site"] == name]) for name in table["site"].unique())
    return [score(clone(model).fit(train[FEATURES], train["y"]), test) for train, test in parts]


def test_each_site_is_scored_by_a_model_fitted_on_the_others():
    table, model = SIX.drop(columns="risk"), LogisticRegression()
    sites = audited(table, model).result.sites
    expected = left_out(table, model, lambda m, test: roc_auc_score(test["y"], m.decision_function(test[FEATURES])))
    assert [level.metrics["roc_auc"].value for level in sites.levels] == pytest.approx(expected)
    assert [level.events for level in sites.levels] == table.groupby("site")["y"].sum().tolist()
    assert sites.new_site.low < sites.pooled.low < sites.pooled.high < sites.new_site.high


def test_a_quantity_and_several_classes():
    amounts = simulated(200, features=2, shares=None).assign(site=np.repeat(list("pqrs"), 50))
    sites = audited(amounts, Ridge()).result.sites
    expected = left_out(amounts, Ridge(), lambda model, test: r2_score(test["y"], model.predict(test[FEATURES])))
    assert [level.metrics["r2"].value for level in sites.levels] == pytest.approx(expected)
    assert min(expected) < sites.pooled.value < max(expected)
    three = simulated(240, shares=(0.3, 0.3, 0.4)).assign(site=np.repeat(list("pqr"), 80))
    assert finding_of(AUDIT, three, target="y", repeats=1).figures


def test_ready_made_risks_give_the_figures_of_proc_and_metafor():
    # r <- lapply(split(t, t$site), function(s) roc(s$y, s$risk)); a <- sapply(r, auc); v <- sapply(r, var)
    # predict(rma(qlogis(a), v / (a * (1 - a))^2, test = "adhoc"), transf = plogis, pi.type = "riley")
    result = reportgen.audit(SIX, "y", score="risk", only="sites").result
    sites = result.sites
    aucs = [0.716459, 0.733380, 0.867451, 0.759424, 0.941714, 0.621100]
    assert [level.metrics["roc_auc"].value for level in sites.levels] == pytest.approx(aucs, abs=1e-6)
    assert (sites.pooled.value, *sites.pooled.bounds) == pytest.approx((0.79236, 0.62357, 0.89786), abs=0.002)
    assert (sites.new_site.low, sites.new_site.high) == pytest.approx((0.29274, 0.97236), abs=0.002)
    assert result.finding("sites").status == "open"
    assert not sites.are_left_out
    assert "left out of training" not in result.finding("sites").summary + result.finding("sites").figures[0].caption


def test_like_sites_pass_and_two_are_too_few():
    alike = clinics([400] * 8, spread=0).drop(columns="risk")
    assert finding_of(AUDIT, alike, target="y", repeats=1).status == "pass"
    two = audited(alike[:800], None, only="sites").result
    assert (two.finding("sites").status, two.sites.new_site, len(two.sites.levels)) == ("open", None, 2)
    assert finding_of(AUDIT, alike[:400], target="y", repeats=1).status == "skipped"


def test_names_are_on_the_terminal_and_not_in_the_report():
    report = audited(SIX.drop(columns="risk")[::-1], None, only="sites,subgroups,confounding", subgroup="site")
    assert "A = St Clinic0; B = St Clinic1" in repr(report)
    page = to_page(report.result).html
    assert "St Clinic" not in page + report.result.to_json().decode()
    assert "Mean over 6 sites, each left out in turn" in page[: page.index('id="checklist"')]


def test_tiny_unnamed_and_one_sided_sites_are_left_out_of_the_mean():
    table = clinics((200, 200, 200, 40, 30, 3)).drop(columns="risk")
    table.loc[table["site"] == "St Clinic3", "y"] = 0
    table.loc[table["site"] == "St Clinic4", "site"] = None
    result = audited(table, None, only="sites").result
    assert [level.rows for level in result.sites.levels] == [200, 200, 200, 40]
    assert result.sites.summaries["balanced_accuracy"].sites == 3
    assert "3 sites" in result.finding("sites").detail


def test_the_order_of_the_rows_changes_no_letter():
    table = clinics([100] * 3).drop(columns="risk")
    assert audited(table[::-1], None).site_key == audited(table, None).site_key


def test_patients_seen_at_every_site_leave_nothing_to_train_on():
    table = cohort(visits=3).assign(site=lambda rows: rows.index % 3)
    assert finding_of(AUDIT, table, target="y", repeats=1).status == "skipped"


def test_many_sites_are_all_scored_and_drawn():
    result = audited(clinics([40] * 30).drop(columns="risk"), None, only="sites").result
    assert [level.name for level in result.sites.levels][25:28] == ["Site Z", "Site AA", "Site AB"]
    assert "20 largest sites" in to_page(result).html


def test_four_hospitals():
    options = {"positive": [1, 2, 3, 4], "batch": "dataset", "subgroup": "sex", "only": "sites,subgroups", "repeats": 1}
    result = reportgen.audit(public("heart_four_hospitals.csv"), "HeartDisease", **options).result
    assert [level.rows for level in result.sites.levels] == [304, 293, 200, 123]
    assert result.sites.pooled.value < result.estimate.value - 0.05
    assert result.finding("sites").status == "open"
    assert result.finding("subgroups").status != "pass"
