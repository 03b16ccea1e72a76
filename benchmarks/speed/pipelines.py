"""The authors' models that are timed, through reportgen and through the plain script or a peer."""

from sklearn.compose import make_column_selector as of
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

prepare = make_column_transformer(
    (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), of(dtype_include="number")),
    (OneHotEncoder(handle_unknown="ignore"), of(dtype_exclude="number")),
    sparse_threshold=0,
)
logistic = make_pipeline(prepare, LogisticRegression(max_iter=1000, class_weight="balanced"))
linear = make_pipeline(StandardScaler(), LogisticRegression())
forest = RandomForestClassifier(random_state=0)
