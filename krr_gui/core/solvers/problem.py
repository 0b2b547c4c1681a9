"""What every solver is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from krr_gui.core.history import History
from krr_gui.core.metrics import allowance, mse_and_accuracy
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats, Indices, KrrError


@dataclass(frozen=True, eq=False)
class LeftOut:
    """Actual minus predicted for some training rows, each by a model that did not see the row."""

    rows: Indices
    residuals: Floats
    leverage: Floats  # the share of its fitted value that each row owes to its own target; 0 if held back together


@dataclass(frozen=True, eq=False)
class Solution:
    """f(x) = Σ weights[i] k(x, centers[i]) + bias"""

    settings: Settings
    centers: Floats
    weights: Floats
    bias: float
    history: History = field(default_factory=History)
    fitted: Floats | None = None  # for the training rows, NaN where the solver does not know it for free
    watched: Floats | None = None  # for the watched rows
    slopes: Floats | None = None  # the linear kernel's weight per feature
    left_out: LeftOut | None = None
    complete: bool = True
    kernel_scale: float = 1.0  # for SGD, max K_ii: the step is the learning rate over this


@dataclass(frozen=True, eq=False)
class Problem:
    """Prepared rows. The watched rows are test rows that only the curves look at."""

    X: Floats
    y: Floats
    scales: Floats | None
    X_watched: Floats
    y_watched: Floats
    show: Callable[[Solution], None]

    def curve_points(self, steps: object, fitted: Floats, y: Floats, watched: Floats, settings: Settings) -> Floats:
        """Rows of a `History`, one for each row of predictions."""
        points = np.full((len(fitted), 5), np.nan)
        points[:, 0] = steps
        points[:, 1], points[:, 2] = mse_and_accuracy(fitted, y, settings)
        if len(self.y_watched):
            points[:, 3], points[:, 4] = mse_and_accuracy(watched, self.y_watched, settings)
        return points

    def nested_points(self, sizes: list[int], fitted: Floats, y: Floats, watched: Floats, settings: Settings) -> Floats:
        """For models of the first `sizes` rows, each judged on its own rows. Beyond them, `fitted` must equal `y`."""
        points = self.curve_points(sizes, fitted, y, watched, settings)
        unused_hits = np.append(np.cumsum(allowance(y, settings)[::-1] > 0)[::-1], 0)[sizes]
        points[:, 1] *= len(y) / points[:, 0]
        points[:, 2] = (np.rint(points[:, 2] * len(y)) - unused_hits) / sizes
        return points

    def shuffled(self, settings: Settings) -> Indices:
        return np.random.default_rng(settings.seed).permutation(len(self.y))

    def spread_out(self, rows: Indices, values: Floats, elsewhere: float) -> Floats:
        """One value per training row, given those of some rows."""
        out = np.full(len(self.y), elsewhere)
        out[rows] = values
        return out

    def kernel_origin(self, settings: Settings) -> Floats:
        """With an intercept the linear kernel ignores a shift, and shifting keeps large offsets from cancelling."""
        free = settings.kernel == "linear" and settings.intercept
        return self.X.mean(axis=0) if free else np.zeros(self.X.shape[1])


def singular(settings: Settings) -> KrrError:
    return KrrError(
        f"The system is singular at ridge {settings.ridge:g}: some rows repeat or are too alike for this kernel. "
        "Raise the ridge, or standardise the inputs.",
        "ridge",
    )


def largest_diagonal(diagonal: Floats) -> float:
    largest = float(diagonal.max())
    if not largest < 1e150:
        raise KrrError("The kernel's values overflow. Lower gamma or the degree, or standardise the inputs.", "gamma")
    return largest
