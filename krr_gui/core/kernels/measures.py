"""The ways of comparing two rows that kernels are built on.

The Python export copies these functions' source and the ONNX export traces them, so they use only arithmetic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


def squared_distance(points: Any, row: Any) -> Any:
    gaps = row - points
    return (gaps * gaps).sum(axis=1)


def manhattan_distance(points: Any, row: Any) -> Any:
    return abs(row - points).sum(axis=1)


def dot_product(points: Any, row: Any) -> Any:
    return points @ row


def overlap(points: Any, row: Any) -> Any:
    """Return how far both rows go the same way from zero, summed over the features."""
    return (abs(points) + abs(row) - abs(row - points)).sum(axis=1) / 2


def shared_share(points: Any, row: Any) -> Any:
    """Return the Tanimoto similarity: of 0/1 rows, the bits that both have over those that either has."""
    shared = points @ row + 1e-100  # The tiny constant makes two empty rows alike.
    gaps = row - points
    return shared / (shared + (gaps * gaps).sum(axis=1))


@dataclass(frozen=True)
class Measure:
    between: Callable[[Any, Any], Any]
    degree: int  # Doubling the rows multiplies the measure, or its base, by 2 to this power.
    # Whole tiles are quicker through a base measure and each row's own size, which is Σ |x| ^ degree.
    base: "Measure | None" = None
    from_base: Callable[[Any, Any, Any], Any] = lambda tile, _, __: tile

    def origin(self, rows: Any) -> Any:
        """Return the point to measure from. A distance loses the fewest digits from a point among the rows."""
        if self in (SQUARED, MANHATTAN):
            return rows[:: 1 + len(rows) // 256].mean(axis=0)
        return np.zeros(rows.shape[1])

    def shares(self, points: Any, row: Any) -> Any:
        """Return what each feature adds, for a measure that is a sum over them."""
        return points * row if self is DOT else self.between(points[:, None], row)

    def sizes(self, rows: Any) -> Any:
        return (abs(rows) ** self.degree).sum(axis=1)


SQUARED = Measure(squared_distance, 2)
MANHATTAN = Measure(manhattan_distance, 1)
DOT = Measure(dot_product, 2)
OVERLAP = Measure(overlap, 1, MANHATTAN, lambda apart, a, b: (a + b - apart) / 2)
TANIMOTO = Measure(shared_share, 2, DOT, lambda shared, a, b: (shared + 1e-100) / (a + b - shared + 1e-100))
