"""The signs that a column gives a quantity away."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from reportgen.arrays import Floats
from reportgen.audits.target_leakage import scan
from reportgen.audits.target_leakage.scan import Scan, ScannedColumn, Suspect
from reportgen.scoring import association

COPY_CORRELATION = 0.99  # Simulation: Spearman's, with a quantity.
CLOSE_CORRELATION = 0.96  # Simulation: a suspect's rank correlation with a quantity.
STRONG = 0.5  # Judgement: the share of the outcome that a column with a correlation of 0.7 explains.
UNITS_PER_TERM = 10  # Judgement: with fewer, any columns would seem to give the target.
FORMULA_RESIDUAL = 1e-4  # Judgement: the share of the variance that rounding may leave in an exact formula.


class QuantityScan(Scan):
    def _error_size(self, errors: Floats, outcome: Floats) -> float:
        return float(errors.std() / outcome.std())

    def _is_strong(self, strength: float) -> bool:
        return strength >= STRONG

    def _by_levels(self, column: ScannedColumn) -> Suspect | None:
        if not column.has_levels or column.strength <= 0.5 or self.design.unit_count < scan.COPY_UNITS:
            return None
        runs = 1 + np.count_nonzero(np.diff(column.codes[np.lexsort((-column.codes, self.labels))]))
        are_repeated = np.mean(self._units_per_level(column.codes)[column.codes] > 1) >= scan.COPY_AGREEMENT
        is_banded = runs == column.codes.max() + 1 and are_repeated
        return Suspect([column.name], "is the target cut into bands", is_copy=True) if is_banded else None

    def _by_closeness(self, column: ScannedColumn, values: Floats) -> Suspect | None:
        if column.has_levels:
            # A few set doses may well decide a response; a banded copy of it is found by its levels.
            return None
        units = self.design.unit_count
        ranks = association.centred(rankdata(values)[:, None])
        correlation = float(np.sqrt(association.explained_linearly(ranks, self.outcome)[0]))
        if correlation >= (COPY_CORRELATION if units >= scan.COPY_UNITS else 1 - 1e-9):
            return Suspect([column.name], "rises or falls with the target almost exactly", is_copy=True)
        if correlation >= np.tanh(np.arctanh(CLOSE_CORRELATION) + scan.MARGIN / np.sqrt(units - 3)):
            return Suspect([column.name], f"follows the target closely (rank correlation {correlation:.2f})")
        return None

    def _together(self) -> Iterator[Suspect]:
        """A few columns of which the target is a weighted sum, such as the parts of a total, or a ratio or product."""
        yield from self._formula({c.name: c.values for c in self.columns if c.values is not None}, self.labels)
        if self.labels.min() > 0:
            yield from self._formula(self._logarithms(), np.log(self.labels))

    def _formula(self, left: dict[str, Floats], outcome: Floats) -> Iterator[Suspect]:
        residual = target = outcome - outcome.mean()
        chosen: list[str] = []
        while left and len(chosen) < min(scan.LARGEST_SET, self.design.unit_count // UNITS_PER_TERM):
            fits = association.explained_linearly(np.column_stack(list(left.values())), residual[:, None])
            chosen.append(list(left)[fits.argmax()])
            axis = association.basis(left.pop(chosen[-1])[:, None])
            left = {name: values - axis @ (axis.T @ values) for name, values in left.items()}
            residual = residual - axis @ (axis.T @ residual)
            # By the median, as one extreme value in both a column and the target would pass for a perfect fit.
            if np.median(residual**2) < FORMULA_RESIDUAL * np.median(np.square(target - np.median(target))):
                if len(chosen) > 1:
                    yield Suspect(chosen, "together give the target by an exact formula")
                return
