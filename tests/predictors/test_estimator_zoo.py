"""Over many kinds of estimator, the estimate is plain scikit-learn's on the same folds."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from imblearn.combine import SMOTETomek
from imblearn.ensemble import BalancedBaggingClassifier, BalancedRandomForestClassifier
from imblearn.over_sampling import ADASYN, SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import InstanceHardnessThreshold, NearMiss
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, multiclass, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV, SelectFromModel, SelectKBest, SequentialFeatureSelector
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import balanced_accuracy_score, mean_squared_error, r2_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import PolynomialFeatures, QuantileTransformer, SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import folds_in, simulated
from xgboost import XGBClassifier, XGBRegressor

import reportgen

pytestmark = pytest.mark.filterwarnings("ignore")

SEED = {"random_state": 3}
QUIET = {"iterations": 5, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
LOGISTIC = linear_model.LogisticRegression
CLASSIFIERS = [
    LOGISTIC(C=0.1, class_weight="balanced"),
    linear_model.RidgeClassifier(),
    linear_model.RidgeClassifierCV(),
    linear_model.SGDClassifier(loss="modified_huber", **SEED),
    linear_model.Perceptron(**SEED),
    svm.SVC(),
    svm.NuSVC(nu=0.3),
    svm.LinearSVC(**SEED),
    GaussianNB(),
    BernoulliNB(),
    LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    QuadraticDiscriminantAnalysis(),
    KNeighborsClassifier(4),
    NearestCentroid(),
    GaussianProcessClassifier(),
    MLPClassifier((4,), max_iter=20, **SEED),
    DecisionTreeClassifier(**SEED),
    ensemble.RandomForestClassifier(6, **SEED),
    ensemble.ExtraTreesClassifier(6, **SEED),
    ensemble.GradientBoostingClassifier(n_estimators=4, **SEED),
    ensemble.HistGradientBoostingClassifier(max_iter=4, min_samples_leaf=4),
    ensemble.AdaBoostClassifier(n_estimators=4, **SEED),
    ensemble.BaggingClassifier(LOGISTIC(), 3, **SEED),
    ensemble.VotingClassifier([("a", LOGISTIC()), ("b", GaussianNB())]),
    ensemble.VotingClassifier([("a", LOGISTIC()), ("b", GaussianNB())], voting="soft"),
    ensemble.StackingClassifier([("a", svm.SVC()), ("b", GaussianNB())], LOGISTIC(), cv=3),
    multiclass.OneVsRestClassifier(svm.SVC()),
    multiclass.OneVsOneClassifier(GaussianNB()),
    CalibratedClassifierCV(svm.LinearSVC(**SEED), method="isotonic", cv=3),
    GridSearchCV(make_pipeline(StandardScaler(), svm.SVC()), {"svc__C": [0.1, 10]}, cv=3),
    RandomizedSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 9)}, n_iter=2, cv=2, **SEED),
    HalvingGridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1, 9]}, cv=2, **SEED),
    RFECV(LOGISTIC(), cv=2),
    make_pipeline(SimpleImputer(), StandardScaler(), PCA(3), LOGISTIC()),
    make_pipeline(KNNImputer(), SelectKBest(k=2), GridSearchCV(LOGISTIC(), {"C": [0.01, 1]}, cv=2)),
    make_pipeline(Nystroem(n_components=9, **SEED), LOGISTIC()),
    make_pipeline(make_union(PCA(2), SplineTransformer()), SelectFromModel(LOGISTIC()), GaussianNB()),
    make_pipeline(SequentialFeatureSelector(GaussianNB(), n_features_to_select=2, cv=2), GaussianNB()),
    make_sampling_pipeline(StandardScaler(), SMOTE(**SEED), LOGISTIC()),
    make_sampling_pipeline(SMOTETomek(**SEED), GridSearchCV(svm.SVC(), {"C": [0.1, 10]}, cv=2)),
    make_sampling_pipeline(NearMiss(), GaussianNB()),
    make_sampling_pipeline(InstanceHardnessThreshold(estimator=LOGISTIC(), cv=3, **SEED), GaussianNB()),
    BalancedRandomForestClassifier(5, **SEED),
    BalancedBaggingClassifier(n_estimators=3, **SEED),
    LGBMClassifier(n_estimators=4, min_child_samples=4, n_jobs=1, verbose=-1),
    XGBClassifier(n_estimators=4, n_jobs=1),
    CatBoostClassifier(**QUIET),
]
ONLY_BINARY = [
    TunedThresholdClassifierCV(LOGISTIC(), cv=3),
    TunedThresholdClassifierCV(LOGISTIC(), cv=0.3, refit=False, **SEED),
    FixedThresholdClassifier(GaussianNB(), threshold=0.2),
    make_sampling_pipeline(ADASYN(**SEED), KNeighborsClassifier()),
]
REGRESSORS = [
    linear_model.LinearRegression(),
    linear_model.RidgeCV(store_cv_results=True),
    linear_model.ElasticNetCV(cv=3),
    linear_model.HuberRegressor(),
    linear_model.BayesianRidge(),
    svm.SVR(),
    KernelRidge(kernel="rbf"),
    PLSRegression(2),
    KNeighborsRegressor(),
    GaussianProcessRegressor(alpha=1),
    MLPRegressor(hidden_layer_sizes=(4,), max_iter=20, **SEED),
    DecisionTreeRegressor(max_depth=3, **SEED),
    ensemble.RandomForestRegressor(6, **SEED),
    ensemble.GradientBoostingRegressor(n_estimators=4, **SEED),
    ensemble.StackingRegressor([("a", svm.SVR()), ("b", linear_model.Ridge())], linear_model.Ridge(), cv=3),
    TransformedTargetRegressor(linear_model.Ridge(), transformer=QuantileTransformer(n_quantiles=9)),
    make_pipeline(PolynomialFeatures(), StandardScaler(), linear_model.Lasso(0.1)),
    LGBMRegressor(n_estimators=4, min_child_samples=4, n_jobs=1, verbose=-1),
    XGBRegressor(n_estimators=4, n_jobs=1),
    CatBoostRegressor(**QUIET),
]
CASES = [(model, (0.7, 0.3)) for model in CLASSIFIERS + ONLY_BINARY]
CASES += [(model, (0.25, 0.35, 0.4)) for model in CLASSIFIERS] + [(model, None) for model in REGRESSORS]


@pytest.mark.parametrize(("model", "shares"), CASES, ids=lambda value: type(value).__name__)
def test_the_estimate_is_plain_scikit_learns(model, shares):
    table = simulated(90, 4, signal=0.8, shares=shares)
    report = reportgen.audit(table, "y", model, only="groups", repeats=1, folds=3, jobs=1)
    X, y, (folds,) = table.drop(columns="y"), table["y"], folds_in(report.predictions)
    predicted, metrics = np.ravel(cross_val_predict(model, X, y, cv=folds)), report.result.metrics
    assert report.result.estimate.value == pytest.approx(
        (balanced_accuracy_score if shares else r2_score)(y, predicted)
    )
    if not shares:
        assert metrics["mean_squared_error"].value == pytest.approx(mean_squared_error(y, predicted), rel=1e-5)
        return
    scoring = "roc_auc" if len(shares) == 2 else "roc_auc_ovr"
    if not pd.isna(auc := cross_val_score(model, X, y, cv=folds, scoring=scoring).mean()):
        assert metrics["roc_auc"].value == pytest.approx(auc)
