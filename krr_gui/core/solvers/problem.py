"""What every solver is given and what it returns."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from krr_gui.core.history import History, Rates
from krr_gui.core.target import Target
from krr_gui.core.types import Floats, Indices, KrrError


@dataclass(frozen=True, eq=False)
class Progress:
    """The state of an SGD run, from which it can go on as if it had never ended."""

    epochs: int  # So many are complete.
    rates: Rates
    kernel_scale: float  # This is max K_ii. The step is the learning rate divided by it.
    visited: int = 0  # So many blocks of the next epoch are done.
    iterate: Floats | None = None  # These are the latest weights, where the model is their running average.

    @property
    def epochs_begun(self) -> int:
        return self.epochs + 1 if self.visited else self.epochs


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's answer: f(x) = Σ weights[i] k(x, centers[i]) + bias"""

    weights: Floats
    bias: float
    history: History = field(default_factory=History)
    _: KW_ONLY
    centers: Floats | None = None  # None stands for the training rows.
    slopes: Floats | None = None  # The primal has one weight for each feature.
    fitted: Floats | None = None  # Each training row has a value, or NaN where the solver does not get it for free.
    watched: Floats | None = None  # Each watched row has a value.
    checkpoint: "Solution | None" = None  # This earlier model has not seen the held rows.
    progress: Progress | None = None
    complete: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """Prepared rows. The watched rows are test rows that only the curves look at."""

    X: Floats
    y: Floats  # This is on the fitted scale, as are the solver's answers.
    actual: Floats  # This is y in the target's own units, which the curves use.
    target: Target
    order: Indices  # A closed form takes the rows in this order.
    held: int  # The checkpoint leaves out this many rows at the end of the order. With 0, there is none.
    X_watched: Floats
    y_watched: Floats  # This is in the target's own units.
    show: Callable[[Solution], None]

    def curve_points(self, steps: object, fitted: Floats, rows: Indices | slice, watched: Floats) -> Floats:
        """Return a row of a `History` for each model.

        `fitted` is models × the training rows `rows`, and `watched` is models × watched rows.
        """
        return self._points(steps, self.target.decode(fitted), self.actual[rows], watched)

    def _points(self, steps: object, fitted: Floats, y: Floats, watched: Floats) -> Floats:
        points = np.full((len(fitted), 5), np.nan)
        points[:, 0] = steps
        points[:, 1], points[:, 2] = self.target.mse_and_accuracy(fitted, y)
        if len(self.y_watched):
            points[:, 3], points[:, 4] = self.target.mse_and_accuracy(self.target.decode(watched), self.y_watched)
        return points

    def nested_points(self, sizes: list[int], fitted: Floats, watched: Floats) -> Floats:
        """Return curve points for the models of the first `sizes` rows, each scored on its own rows."""
        y = self.actual[self.order[: fitted.shape[1]]]
        # All models are scored at once, with a perfect prediction for each unused row, which is then discounted.
        is_used = np.arange(len(y)) < np.array(sizes)[:, None]
        points = self._points(sizes, np.where(is_used, self.target.decode(fitted), y), y, watched)
        unused_hits = np.append(np.cumsum(self.target.allowance(y)[::-1] > 0)[::-1], 0)[sizes]
        points[:, 1] *= len(y) / points[:, 0]
        points[:, 2] = (np.rint(points[:, 2] * len(y)) - unused_hits) / sizes
        return points

    def spread_out(self, rows: Indices, values: Floats, elsewhere: float) -> Floats:
        """Return a value for each training row: `values` at `rows`, and `elsewhere` at the others."""
        out = np.full(len(self.y), elsewhere)
        out[rows] = values
        return out


def singular(ridge: float) -> KrrError:
    return KrrError(
        f"The system is singular at ridge {ridge:g}: some rows repeat or are too alike for this kernel. "
        "Raise the ridge, or standardise the inputs.",
        "ridge",
    )
