"""What every solver is given and what it returns."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from krr_gui.core.history import History, Rates
from krr_gui.core.target import Target
from krr_gui.core.types import Floats, Indices, KrrError


@dataclass(frozen=True)
class Progress:
    """Where a descent stands."""

    epochs: int
    rates: Rates
    kernel_scale: float  # max K_ii: the step is the learning rate over this

    @property
    def ridge(self) -> float:
        """The one that the decay amounts to."""
        return self.rates.decay / self.rates.learning_rate * self.kernel_scale


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's answer: f(x) = Σ weights[i] k(x, centers[i]) + bias"""

    weights: Floats
    bias: float
    history: History = field(default_factory=History)
    _: KW_ONLY
    centers: Floats | None = None  # if they are not the training rows
    slopes: Floats | None = None  # the primal's weight per feature
    fitted: Floats | None = None  # for the training rows, NaN where the solver does not know it for free
    watched: Floats | None = None  # for the watched rows
    checkpoint: "Solution | None" = None  # a model on the way to this one that has not seen the held rows
    progress: Progress | None = None
    complete: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """Prepared rows. The watched rows are test rows that only the curves look at."""

    X: Floats
    y: Floats  # on the fitted scale, as are the answers
    actual: Floats  # the same in its own units, which the curves are in
    target: Target
    order: Indices  # in which a closed form takes the rows
    held: int  # how many of them, at the end, its checkpoint leaves out; 0 if none is wanted
    X_watched: Floats
    y_watched: Floats  # in its own units
    show: Callable[[Solution], None]

    def curve_points(self, steps: object, fitted: Floats, rows: Indices | slice, watched: Floats) -> Floats:
        """Rows of a `History`, one for each row of predictions. Those in `fitted` are of these training rows."""
        return self._points(steps, self.target.decode(fitted), self.actual[rows], watched)

    def _points(self, steps: object, fitted: Floats, y: Floats, watched: Floats) -> Floats:
        points = np.full((len(fitted), 5), np.nan)
        points[:, 0] = steps
        points[:, 1], points[:, 2] = self.target.mse_and_accuracy(fitted, y)
        if len(self.y_watched):
            points[:, 3], points[:, 4] = self.target.mse_and_accuracy(self.target.decode(watched), self.y_watched)
        return points

    def nested_points(self, sizes: list[int], fitted: Floats, watched: Floats) -> Floats:
        """For models of the first `sizes` rows in the order, each judged on its own rows."""
        y = self.actual[self.order[: fitted.shape[1]]]
        is_used = np.arange(len(y)) < np.array(sizes)[:, None]
        points = self._points(sizes, np.where(is_used, self.target.decode(fitted), y), y, watched)
        unused_hits = np.append(np.cumsum(self.target.allowance(y)[::-1] > 0)[::-1], 0)[sizes]
        points[:, 1] *= len(y) / points[:, 0]
        points[:, 2] = (np.rint(points[:, 2] * len(y)) - unused_hits) / sizes
        return points

    def spread_out(self, rows: Indices, values: Floats, elsewhere: float) -> Floats:
        """One value per training row, given those of some rows."""
        out = np.full(len(self.y), elsewhere)
        out[rows] = values
        return out


def singular(ridge: float) -> KrrError:
    return KrrError(
        f"The system is singular at ridge {ridge:g}: some rows repeat or are too alike for this kernel. "
        "Raise the ridge, or standardise the inputs.",
        "ridge",
    )
