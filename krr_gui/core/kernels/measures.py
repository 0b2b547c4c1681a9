"""The ways of comparing two rows that kernels are built on.

The Python export copies these functions' source and the ONNX export traces them, so they use only arithmetic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


def squared_distance(points: Any, row: Any) -> Any:
    gaps = row - points
    return (gaps * gaps).sum(axis=1)


def manhattan_distance(points: Any, row: Any) -> Any:
    return abs(row - points).sum(axis=1)


def dot_product(points: Any, row: Any) -> Any:
    return points @ row


@dataclass(frozen=True)
class Measure:
    between: Callable[[Any, Any], Any]
    degree: int  # doubling the rows multiplies the measure by 2 to this power


SQUARED, MANHATTAN, DOT = Measure(squared_distance, 2), Measure(manhattan_distance, 1), Measure(dot_product, 2)
