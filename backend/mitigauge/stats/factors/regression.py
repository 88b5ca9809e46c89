"""Fits the logarithms of one case's trials by least squares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mitigauge.stats.factors.terms import ROUNDING
from mitigauge.stats.moments import Floats, Indices, Moments


@dataclass(frozen=True)
class Coefficient:
    value: float
    error: float
    # 0 where nothing is left to estimate the noise from.
    freedom: float

    @property
    def p_value(self) -> float | None:
        return float(2 * special.stdtr(self.freedom, -abs(self.value) / self.error)) if self.freedom else None

    def leaning_p_value(self, share_below: float) -> float | None:
        """Returns the p-value of a test that spends this share of its level on values below 0, and the rest above."""
        if (p_value := self.p_value) is None:
            return None
        return min(p_value / (2 * (share_below if self.value < 0 else 1 - share_below)), 1.0)

    def reach(self, alpha: float) -> float | None:
        return float(special.stdtrit(self.freedom, 1 - alpha / 2)) * self.error if self.freedom else None


@dataclass(frozen=True)
class Fit:
    """Holds a least-squares fit. Each row is a trial, and weighs 1 unless its samples stand in for trials."""

    rows: Moments
    columns: Sequence[Floats]
    # The number of each row's round, from 0 and without gaps. None if the rounds are not allowed for.
    rounds: Indices | None
    values: Floats
    # Each coefficient's variance, over that of one row of weight 1.
    spreads: Floats
    freedom: float
    deviation: float

    @classmethod
    def of(cls, rows: Moments, columns: Sequence[Floats], rounds: Indices | None) -> "Fit":
        """Fits the columns, one of which must be constant."""
        matrix = within_rounds(columns, rounds, rows.n)
        inverse = np.linalg.inv(matrix.T @ (rows.n[:, None] * matrix))
        # From the first row, so that equal values give exactly no effect.
        centred = within_rounds([rows.mean - rows.mean[0]], rounds, rows.n)[:, 0]
        values = inverse @ matrix.T @ (rows.n * centred)
        squares = rows.squares.sum() + rows.n @ (centred - matrix @ values) ** 2
        freedom = float(rows.n.sum()) - len(columns) - (0 if rounds is None else int(rounds.max()))
        return cls(rows, columns, rounds, values, np.diag(inverse), freedom, math.sqrt(squares / max(freedom, 1)))

    def coefficient(self, index: int, least_error: float) -> Coefficient:
        error = max(self.deviation * math.sqrt(self.spreads[index]), least_error)
        return Coefficient(float(self.values[index]), error, self.freedom)

    def remainder(self, column: Floats) -> Floats | None:
        """Returns the part of a column that this fit's columns cannot mimic, or None if they can mimic all of it."""
        root = np.sqrt(self.rows.n)
        both = within_rounds([*self.columns, column], self.rounds, self.rows.n)
        matrix, column = both[:, :-1], both[:, -1]
        left: Floats = column - matrix @ np.linalg.lstsq(root[:, None] * matrix, root * column)[0]
        return left if np.abs(left).max() > math.sqrt(ROUNDING) else None

    def adding(self, column: Floats) -> "Fit":
        return Fit.of(self.rows, [*self.columns, column], self.rounds)


def within_rounds(columns: Sequence[Floats], rounds: Indices | None, weights: Floats) -> Floats:
    """Makes a matrix of the columns, in which every round has the same mean.

    A fit to that gives the same effects as one with a column for each round, and needs no memory for those columns.
    """
    if rounds is None:
        return np.column_stack(columns)
    sizes = np.bincount(rounds, weights)
    sums = (np.bincount(rounds, weights * each) for each in columns)
    shifts = (own / sizes - own.sum() / sizes.sum() for own in sums)
    return np.column_stack([each - shift[rounds] for each, shift in zip(columns, shifts, strict=True)])
