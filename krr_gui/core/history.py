"""A run's curves: errors against epochs, or against rows used."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from krr_gui.core.types import Floats

COLUMNS = ("train_mse", "train_accuracy", "test_mse", "test_accuracy")


class Rates(NamedTuple):
    """The settings of SGD that may change while it runs."""

    decay: float
    learning_rate: float

    def ridge(self, kernel_scale: float) -> float:
        """Return decay / step, the ridge that these amount to, where the step is the learning rate over max K_ii."""
        return self.decay / self.learning_rate * kernel_scale


class Mark(NamedTuple):
    """A setting that was changed during an SGD run."""

    epoch: int
    name: str
    old: float
    new: float


@dataclass(frozen=True, eq=False)
class History:
    points: Floats = field(default_factory=lambda: np.empty((0, 5)))  # Each row holds the step, then COLUMNS.
    marks: tuple[Mark, ...] = ()

    @property
    def steps(self) -> Floats:
        return self.points[:, 0]

    def curve(self, name: str) -> Floats:
        return self.points[:, 1 + COLUMNS.index(name)]

    def first_values(self) -> dict[str, Any]:
        """Return the values that the changed settings had at the start."""
        return {mark.name: mark.old for mark in reversed(self.marks)}


class Recorder:
    """A history that grows. Earlier views of it stay valid, so another thread can draw them."""

    def __init__(self, start: History) -> None:
        self._points = start.points
        self._count = len(start.points)
        self.marks = start.marks

    def add(self, points: Floats) -> None:
        end = self._count + len(points)
        if end > len(self._points):
            self._points = np.concatenate([self._points[: self._count], np.empty((end + len(points), 5))])
        self._points[self._count : end] = points
        self._count = end

    def history(self) -> History:
        return History(self._points[: self._count], self.marks)


def row_counts(rows: int) -> list[int]:
    """Return the numbers of rows at which a closed-form curve has a point."""
    ratio = 1.15 if rows <= 500 else 1.5
    counts = {round(rows / ratio**power) for power in range(26 if rows <= 500 else 12)}
    if rows > 3000:  # The last rows take most of the time, and the plots should keep moving.
        counts |= {round(rows * share) for share in (0.55, 0.75, 0.82, 0.88, 0.94)}
    return sorted(count for count in counts if count >= 2)
