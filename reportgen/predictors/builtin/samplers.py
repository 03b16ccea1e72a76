"""The usual remedies for skewed classes, as steps. imbalanced-learn is slow to import, and so is imported on use."""

from typing import Any

import numpy as np

from reportgen.arrays import Floats, Labels
from reportgen.predictors.steps import Step

SMOTE_NEIGHBOURS = 5  # Literature: the default of imbalanced-learn's SMOTE.


class _Smote:
    """SMOTE with as many neighbours as the smallest class allows; it copies rows where that is none."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit_resample(self, features: Floats, labels: Labels) -> Any:
        from imblearn.over_sampling import SMOTE, RandomOverSampler

        neighbours = min(SMOTE_NEIGHBOURS, np.unique(labels, return_counts=True)[1].min() - 1)
        sampler = SMOTE(k_neighbors=neighbours) if neighbours else RandomOverSampler()
        return sampler.set_params(random_state=self.seed).fit_resample(features, labels)


def smote(seed: int) -> Step:
    return Step("SMOTE", _Smote(seed))


def resamplers(seed: int) -> list[Step]:
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    over, under = RandomOverSampler(random_state=seed), RandomUnderSampler(random_state=seed)
    return [Step("random oversampling", over), Step("random undersampling", under), smote(seed)]
