"""Bins for charts that will be published."""

import numpy as np

from reportgen.arrays import Floats

ROUND_STEPS = np.array([1, 2, 5, 10])


def round_edges(values: Floats, bins: int) -> Floats:
    """At most about that many bins, on round numbers: the usual edges would be one patient's exact value."""
    rough = (float(np.ptp(values)) or 1.0) / bins
    magnitude = 10.0 ** np.floor(np.log10(rough))
    step = magnitude * ROUND_STEPS[np.searchsorted(ROUND_STEPS, rough / magnitude - 1e-9)]
    return np.asarray(np.arange(np.ceil(values.min() / step) - 1, np.floor(values.max() / step) + 2) * step)
