"""Fits are spent where they can change a verdict."""

import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import findings_in, simulated, study_of

import reportgen
from reportgen.engine.engine import Trial

FITS = []


class Counted(NearestCentroid):
    def fit(self, X, y):
        FITS.append(len(y))
        return super().fit(X, y)


QUICK = [None, "knn", "tree", make_pipeline(StandardScaler(), SelectKBest(k=2), LogisticRegression())]
SLOW = [
    *("forest", "boosting", "svm", RandomForestClassifier(), make_pipeline(StandardScaler(), SVC()), Counted()),
    GridSearchCV(LogisticRegression(), {"C": [1, 2]}),
    RFE(LogisticRegression()),
    make_pipeline(SelectKBest(mutual_info_classif, k=2), LogisticRegression()),
]


@pytest.mark.parametrize(("model", "is_slow"), [(m, False) for m in QUICK] + [(m, True) for m in SLOW])
def test_a_model_is_costly_by_its_kind_unless_the_effort_is_thorough(model, is_slow):
    assert study_of(simulated(), model).is_costly() == is_slow
    assert not study_of(simulated(), model, effort="thorough").is_costly()


@pytest.mark.parametrize("signal", [1, 0])
def test_the_whole_battery_takes_at_most_six_times_the_estimate_s_fits(signal):
    FITS.clear()
    report = reportgen.audit(simulated(400, signal=signal, seed=1), "y", Counted(), jobs=1, quiet=True)
    assert len(FITS) <= 6 * 25
    findings = findings_in(report)
    assert findings["baseline"]["status"] == ("pass" if signal else "fail")
    assert findings["resampling"]["status"] == "pass"


def test_rounds_stop_only_where_a_gap_is_plainly_too_small():
    study = study_of(simulated(200), Counted())
    table, splits = study.engine.features_for(study.model), study.design.splits
    rounds = [
        len(study.predict_until(study.cannot_count, Trial(study.model, splits, other), study.model)[0].repeats)
        for other in (2 * table, table.assign(x5=9 * study.target.values))
    ]
    assert rounds == [1, 5]
