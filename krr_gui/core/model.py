"""A trained model: everything that prediction needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.preparation import UNSEEN, Input, Preparation
from krr_gui.core.settings import Settings
from krr_gui.core.spelling import Spelling
from krr_gui.core.types import Flags, Floats, KrrError
from krr_gui.core.validation.intervals import Calibration

RANGE_MARGIN = 0.1  # an input may pass its training range by this share of it before it counts as outside


@dataclass(frozen=True, eq=False)
class Forecast:
    prediction: Floats
    low: Floats
    high: Floats
    outside: Flags

    def coverage(self, actual: Floats) -> float | None:
        """The share of the known values that lie inside their intervals."""
        known = np.count_nonzero(~np.isnan(actual))
        return np.count_nonzero((self.low <= actual) & (actual <= self.high)) / known if known else None


def no_intervals(_: Monitor) -> Calibration:
    raise KrrError("This model was saved without its intervals.")


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel:
    """f(x) = Σ weights[i] k(x, centers[i]) + bias on prepared inputs. Rows come coded as `Input` describes."""

    settings: Settings  # those that would train it again, with nothing left open
    preparation: Preparation
    target: str
    columns: tuple[str, ...]  # of the table it was trained on
    spelling: Spelling
    centers: Floats
    weights: Floats
    bias: float
    slopes: Floats | None  # for the linear kernel, f(x) = x · slopes + bias
    calibration: Callable[[Monitor], Calibration] = no_intervals  # worked out when wanted, as it can cost a fit

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.preparation.inputs

    @cached_property
    def kernel(self) -> Kernel:
        return self.settings.make_kernel(self.preparation.feature_scales(self.settings.scales))

    @cached_property
    def missing_numbers(self) -> Floats:
        """The numbers that mean missing, with a column for each input and NaN to spare."""
        codes = [self.spelling.missing_numbers(item.name) if item.kind == "number" else [] for item in self.inputs]
        return np.array(list(zip_longest(*codes, fillvalue=np.nan))).reshape(-1, len(codes))

    def terms(self) -> tuple[Floats, Floats, Kernel]:
        """The shortest sum that gives f − bias: its centres, its weights, and its kernel."""
        if self.slopes is not None:
            return self.slopes[None], np.ones(1), replace(self.kernel, scales=None)
        if 0 < np.count_nonzero(self.weights) < len(self.weights):  # a run that was stopped early
            return self.centers[self.weights != 0], self.weights[self.weights != 0], self.kernel
        return self.centers, self.weights, self.kernel

    def _parts(self, X: Floats) -> list[slice]:
        return spans(len(X), max(1024, 2_000_000 // self.centers.shape[1]))

    def predict(self, X: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        centers, weights, kernel = self.terms()
        basis, out = kernel.basis(centers, len(X)), np.empty(len(X))
        for part in self._parts(X):
            out[part] = basis.combine(self.preparation.apply(X[part]), weights, monitor) + self.bias
        return out

    def forecast(self, X: Floats, level: float = 0.9, monitor: Monitor = UNWATCHED) -> Forecast:
        calibration = self.calibration(monitor)
        neighbours = Neighbours(self.centers[calibration.landmarks], self.kernel.scales)
        distances, outside = np.empty(len(X)), np.empty(len(X), bool)
        for part in self._parts(X):
            distances[part] = neighbours.nearest(self.preparation.apply(X[part]), monitor=monitor)[0]
            outside[part] = self.out_of_range(X[part]).any(axis=1) | (distances[part] > calibration.far)
        half = calibration.half_widths(distances, level)
        prediction = self.predict(X, monitor)
        return Forecast(prediction, prediction - half, prediction + half, outside)

    def out_of_range(self, X: Floats) -> Flags:
        """For each cell, whether it is a number well past the training range, or an unseen category."""
        low, high = self.preparation.low, self.preparation.high
        margin = RANGE_MARGIN * (high - low)
        return np.where(self.preparation.is_category, X == UNSEEN, (low - margin > X) | (high + margin < X))
