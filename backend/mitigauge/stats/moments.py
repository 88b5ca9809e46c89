"""Computes counts, means and variances of many groups at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


class Groups:
    """Divides one flat array into consecutive groups, none of which may be empty."""

    def __init__(self, sizes: Sequence[int] | Indices) -> None:
        self.sizes: Indices = np.asarray(sizes, dtype=np.intp)
        self.starts: Indices = np.cumsum(self.sizes) - self.sizes
        self.owner: Indices = np.repeat(np.arange(len(self.sizes)), self.sizes)

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def min(self, values: Floats) -> Floats:
        return np.minimum.reduceat(values, self.starts)

    def max(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts)

    def median(self, values: Floats) -> Floats:
        ordered: Floats
        if len(set(self.sizes.tolist())) == 1:  # sorting the rows of a table is ten times quicker
            ordered = np.sort(values.reshape(-1, self.sizes[0])).ravel()
        else:
            ordered = values[np.lexsort((values, self.owner))]
        lower, upper = ordered[self.starts + (self.sizes - 1) // 2], ordered[self.starts + self.sizes // 2]
        medians: Floats = (lower + upper) / 2
        return medians

    def argmax(self, values: Floats) -> Indices:
        """Returns the position in the flat array of each group's largest value, or of the first if they tie."""
        is_largest = values == self.max(values)[self.owner]
        return np.minimum.reduceat(np.where(is_largest, np.arange(len(values)), len(values)), self.starts)


@dataclass(frozen=True)
class Moments:
    """Holds the count, mean and scatter of each of many sets of values."""

    n: Floats
    mean: Floats
    # The sum of squared deviations from the mean.
    squares: Floats

    @classmethod
    def of_each(cls, values: Floats) -> "Moments":
        """Makes each value a set of its own."""
        return cls(np.ones_like(values), values, np.zeros_like(values))

    @property
    def variance(self) -> Floats:
        """Returns each set's sample variance, which is 0 for a single value."""
        return self.squares / np.maximum(self.n - 1, 1)

    def __getitem__(self, index: Indices | slice) -> "Moments":
        return Moments(self.n[index], self.mean[index], self.squares[index])

    def logarithms(self) -> "Moments":
        """Returns the moments of the logarithms: exactly for single values, and to first order for summaries."""
        return Moments(self.n, np.log(self.mean), self.squares / self.mean**2)

    def pooled(self, groups: Groups) -> "Moments":
        """Merges the sets of each group into one."""
        n = groups.sum(self.n)
        # Measured from the smallest value, so that ties give exactly that value and no variance.
        origin = groups.min(self.mean)
        mean = origin + groups.sum(self.n * (self.mean - origin[groups.owner])) / n
        return Moments(n, mean, groups.sum(self.squares + self.n * (self.mean - mean[groups.owner]) ** 2))

    def where(self, condition: Flags, otherwise: "Moments") -> "Moments":
        """Takes this object's sets where the condition holds, and the other's elsewhere."""
        return Moments(
            np.where(condition, self.n, otherwise.n),
            np.where(condition, self.mean, otherwise.mean),
            np.where(condition, self.squares, otherwise.squares),
        )
