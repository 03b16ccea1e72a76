"""Writes the simulated cohorts, and the two tables that scikit-learn ships, into this folder."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes

HERE = Path(__file__).parent
PATIENTS, MARKERS = 90, 24


def simulated_cohort(seed=0):
    """No real people. Four markers shift with the disease, and every marker has a level peculiar to each patient."""
    random = np.random.default_rng(seed)
    is_ill = random.permutation(np.arange(PATIENTS) < 0.4 * PATIENTS)
    patients = pd.DataFrame(
        {
            "patient_id": [f"SIM{number:03}" for number in range(1, PATIENTS + 1)],
            "age": np.round(random.normal(56 + 4 * is_ill, 11)).astype(int),
            "sex": random.choice(["female", "male"], PATIENTS),
        }
    )
    levels = random.normal(size=(PATIENTS, MARKERS)) + 0.8 * np.outer(is_ill, np.arange(MARKERS) < 4)
    patient = np.repeat(np.arange(PATIENTS), random.integers(3, 7, PATIENTS))
    markers = 8 + levels[patient] + random.normal(0, 0.45, (len(patient), MARKERS))
    markers[random.random(markers.shape) < 0.01] = np.nan
    visits = pd.DataFrame(markers.round(2), columns=[f"marker_{number:02}" for number in range(1, MARKERS + 1)])
    diagnosis = np.where(is_ill[patient], "disease", "healthy")
    return patients.iloc[patient].reset_index(drop=True).join(visits).assign(diagnosis=diagnosis)


def simulated_survival(seed=0, patients=600):
    """No real people. The hazard rises with size, grade, nodes and two markers, and patients enter over four years."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "patient_id": [f"SIM{number:03}" for number in range(1, patients + 1)],
            "centre": random.choice(["north", "south", "east", "west", "central"], patients),
            "age": random.normal(60, 10, patients).round().astype(int),
            "tumour_mm": random.lognormal(3, 0.45, patients).round().astype(int),
            "grade": random.choice(["I", "II", "III"], patients, p=[0.2, 0.5, 0.3]),
            "nodes": random.poisson(random.gamma(0.8, 3, patients)),
        }
        | {f"marker_{number}": random.normal(8, 1, patients).round(2) for number in range(1, 9)}
    )
    log_hazard = 0.02 * table["tumour_mm"] + 0.5 * (table["grade"] == "III") + 0.1 * table["nodes"]
    log_hazard += 0.01 * table["age"] + 0.5 * table["marker_1"] - 0.4 * table["marker_2"]
    relapse = 110 * random.weibull(1.2, patients) * np.exp((log_hazard.mean() - log_hazard) / 1.2)
    end = np.minimum(random.uniform(48, 96, patients), random.exponential(300, patients))
    return table.assign(months=np.minimum(relapse, end).round(1), relapse=1 * (relapse <= end))


def breast_cancer():
    data = load_breast_cancer(as_frame=True)
    return data.data.assign(diagnosis=data.target_names[data.target])


def diabetes():
    return load_diabetes(as_frame=True, scaled=False).frame


if __name__ == "__main__":
    for make in (simulated_cohort, simulated_survival, breast_cancer, diabetes):
        make().to_csv(HERE / f"{make.__name__}.csv", index=False, lineterminator="\n")
