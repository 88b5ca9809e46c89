"""Fits the logarithms of one case's trials by least squares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mitigauge.stats.factors.terms import ROUNDING
from mitigauge.stats.moments import Floats, Moments


@dataclass(frozen=True)
class Coefficient:
    value: float
    error: float
    # 0 where nothing is left to estimate the noise from.
    freedom: float

    @property
    def p_value(self) -> float | None:
        return float(2 * special.stdtr(self.freedom, -abs(self.value) / self.error)) if self.freedom else None

    def reach(self, alpha: float) -> float | None:
        return float(special.stdtrit(self.freedom, 1 - alpha / 2)) * self.error if self.freedom else None


@dataclass(frozen=True)
class Fit:
    """Holds a least-squares fit. Each row is a trial, and weighs 1 unless its samples stand in for trials."""

    rows: Moments
    matrix: Floats
    values: Floats
    # Each coefficient's variance, over that of one row of weight 1.
    spreads: Floats
    freedom: float
    deviation: float

    @classmethod
    def of(cls, rows: Moments, columns: Sequence[Floats]) -> "Fit":
        matrix = np.column_stack(columns)
        inverse = np.linalg.inv(matrix.T @ (rows.n[:, None] * matrix))
        # From the first row, so that equal values give exactly no effect.
        centred = rows.mean - rows.mean[0]
        values = inverse @ matrix.T @ (rows.n * centred)
        squares = rows.squares.sum() + rows.n @ (centred - matrix @ values) ** 2
        freedom = float(rows.n.sum()) - len(columns)
        return cls(rows, matrix, values, np.diag(inverse), freedom, math.sqrt(squares / max(freedom, 1)))

    def coefficient(self, index: int, least_error: float) -> Coefficient:
        error = max(self.deviation * math.sqrt(self.spreads[index]), least_error)
        return Coefficient(float(self.values[index]), error, self.freedom)

    def remainder(self, column: Floats) -> Floats | None:
        """Returns the part of a column that this fit's columns cannot mimic, or None if they can mimic all of it."""
        root = np.sqrt(self.rows.n)
        left: Floats = column - self.matrix @ np.linalg.lstsq(root[:, None] * self.matrix, root * column)[0]
        return left if np.abs(left).max() > math.sqrt(ROUNDING) else None

    def adding(self, column: Floats) -> "Fit":
        return Fit.of(self.rows, [*self.matrix.T, column])
