"""Other usual ways to prepare a table, as steps."""

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler

from reportgen.arrays import Floats, Labels
from reportgen.predictors.steps import Step

BINS = 5
SKEWED_FROM = 1.0


class Logarithm:
    """log(x + c) of each column that is right-skewed and never negative; c is half its smallest positive value."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.columns = np.flatnonzero(are_skewed(features))
        chosen = features[:, self.columns]
        self.offset = np.where(chosen > 0, chosen, np.inf).min(axis=0) / 2
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        logged = features.copy()
        logged[:, self.columns] = np.log(np.maximum(features[:, self.columns], 0) + self.offset)
        return logged


def are_skewed(features: Floats) -> Labels:
    """Of a table with no missing cells. A column with two values is skewed when one is rare, but no log changes it."""
    lowest = features.min(axis=0)
    centred = features - features.mean(axis=0)
    squares = centred * centred
    is_skewed = (squares * centred).mean(axis=0) > SKEWED_FROM * squares.mean(axis=0) ** 1.5
    chosen: Labels = is_skewed & (lowest >= 0) & has_many_values(features)
    return chosen


def has_many_values(features: Floats) -> Labels:
    between: Labels = ((features > features.min(axis=0)) & (features < features.max(axis=0))).any(axis=0)
    return between


class Binner:
    """Each column of more than two values as the number of its quantile bin."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.columns = np.flatnonzero(has_many_values(features))
        self.edges = np.quantile(features[:, self.columns], np.arange(1, BINS) / BINS, axis=0)
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        binned = features.copy()
        binned[:, self.columns] = (features[:, self.columns] > self.edges[:, None]).sum(axis=0)
        return binned


class ZeroImputer:
    def transform(self, features: Floats, labels: object = None) -> Floats:
        return np.nan_to_num(features)

    fit_transform = transform


class NeighbourImputer:
    """KNNImputer, on standardised columns so that none dominates the distance by its units."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.scaler, self.imputer = StandardScaler(), KNNImputer(keep_empty_features=True)
        return np.asarray(self.imputer.fit_transform(self.scaler.fit_transform(features)))

    def transform(self, features: Floats) -> Floats:
        return np.asarray(self.imputer.transform(self.scaler.transform(features)))


class RangeScaler:
    """MinMaxScaler."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.lowest, self.range = features.min(axis=0), np.ptp(features, axis=0)
        self.range[self.range == 0] = 1
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        scaled: Floats = (features - self.lowest) / self.range
        return scaled


MIN_MAX = Step("min-max scaling", RangeScaler(), uses_labels=False)
LOGARITHM = Step("logarithms of skewed columns", Logarithm(), uses_labels=False)
BINNING = Step(f"{BINS} quantile bins", Binner(), uses_labels=False)
IMPUTE_ZERO = Step("zero for missing cells", ZeroImputer(), uses_labels=False)
IMPUTE_NEIGHBOURS = Step("nearest-neighbour imputation", NeighbourImputer(), uses_labels=False)
