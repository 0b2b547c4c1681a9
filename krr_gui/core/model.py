"""A trained model: everything that prediction needs."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.preparation import UNSEEN, Input, Preparation
from krr_gui.core.settings import Settings
from krr_gui.core.types import Flags, Floats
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


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """f(x) = Σ weights[i] k(x, centers[i]) + bias on prepared inputs. Rows come coded as `Input` describes."""

    settings: Settings
    preparation: Preparation
    target: str
    columns: tuple[str, ...]  # of the table it was trained on
    missing: tuple[str, ...]  # the codes that stood for a missing value there
    centers: Floats
    weights: Floats
    bias: float
    slopes: Floats | None  # for the linear kernel, f(x) = x · slopes + bias
    calibration: Callable[[Monitor], Calibration]  # worked out when first wanted, as it can cost another fit

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.preparation.inputs

    @property
    def scales(self) -> Floats | None:
        return self.preparation.feature_scales(self.settings.scales)

    @property
    def missing_numbers(self) -> Floats:
        codes = (code.replace(",", ".") for code in self.missing)
        return np.array([float(code) for code in codes if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d\d?)?", code)])

    def terms(self) -> tuple[Floats, Floats, Floats | None]:
        """The shortest sum that gives f − bias: its centres, its weights, and the scales that its kernel takes."""
        if self.slopes is not None:
            return self.slopes[None], np.ones(1), None
        if 0 < np.count_nonzero(self.weights) < len(self.weights):  # a run that was stopped early
            return self.centers[self.weights != 0], self.weights[self.weights != 0], self.scales
        return self.centers, self.weights, self.scales

    def _parts(self, X: Floats) -> list[slice]:
        return spans(len(X), max(1024, 2_000_000 // self.centers.shape[1]))

    def predict(self, X: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        centers, weights, scales = self.terms()
        basis, out = Basis(self.settings, centers, scales, len(X)), np.empty(len(X))
        for part in self._parts(X):
            out[part] = basis.combine(self.preparation.apply(X[part]), weights, monitor) + self.bias
        return out

    def forecast(self, X: Floats, level: float = 0.9, monitor: Monitor = UNWATCHED) -> Forecast:
        calibration = self.calibration(monitor)
        neighbours = Neighbours(self.centers[calibration.landmarks], self.scales)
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
