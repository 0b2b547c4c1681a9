"""A fitted model together with its prediction intervals."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from krr_gui.core.kernels.neighbours import Neighbours
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.scaling.preparation import UNSEEN
from krr_gui.core.types import Flags, Floats
from krr_gui.core.uncertainty.gaps import gap_spreads
from krr_gui.core.uncertainty.intervals import Calibration, Situation


@dataclass(frozen=True, eq=False)
class Forecast:
    """Predictions with their intervals. Each array has an entry for every row."""

    prediction: Floats
    low: Floats
    high: Floats
    outside: Flags  # These rows lie outside the training data.

    def of(self, rows: slice) -> "Forecast":
        return Forecast(self.prediction[rows], self.low[rows], self.high[rows], self.outside[rows])


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel(KernelModel):
    calibration: Callable[[Monitor], Calibration]  # It is worked out only when wanted, as it can cost another fit.

    @classmethod
    def of(cls, model: KernelModel, calibration: Callable[[Monitor], Calibration]) -> "TrainedModel":
        return cls(calibration=calibration, **{each.name: getattr(model, each.name) for each in fields(KernelModel)})

    def forecast(self, X: Floats, level: float = 0.9, monitor: Monitor = UNWATCHED) -> Forecast:
        calibration = self.calibration(monitor)
        horizon = calibration.horizon
        scales = self.distance_scales(horizon.input if horizon else None)
        neighbours = Neighbours(self.centers[calibration.landmarks], scales)
        found = Forecast(self.predict(X, monitor), np.empty(len(X)), np.empty(len(X)), np.empty(len(X), bool))
        for part in self.batches(X):
            filled = self.preparation.filled(X[part])
            rows = Situation(
                prediction=found.prediction[part],
                X=filled,
                distances=neighbours.nearest(self.preparation.apply(X[part]), monitor=monitor)[0],
                gaps=gap_spreads(self, X[part], calibration.landmarks, monitor),
                ahead=filled[:, horizon.input] - horizon.last if horizon else np.zeros(len(filled)),
            )
            found.low[part], found.high[part] = calibration.bounds(rows, level)
            found.outside[part] = self.out_of_range(X[part], monitor).any(axis=1) | (rows.distances > calibration.far)
        return found

    def out_of_range(self, X: Floats, monitor: Monitor = UNWATCHED) -> Flags:
        """Return for each cell whether it is a number past the training range, or an unseen category."""
        below, above = self.calibration(monitor).margins
        is_beyond = (self.preparation.low - below > X) | (self.preparation.high + above < X)
        return np.asarray(np.where(self.preparation.is_category, X == UNSEEN, is_beyond))
