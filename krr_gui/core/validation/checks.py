"""What held-out rows say about a model, worked out once and only when wanted."""

import math
from collections.abc import Callable

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.history import History
from krr_gui.core.kernels.neighbours import Neighbours, summed_variance
from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.validation.intervals import Calibration
from krr_gui.core.validation.residuals import HeldOut, held_out_residuals

MOST_LANDMARKS = 3000


class HeldOutChecks:
    """Threads may share one: the answers depend only on its arguments, so at worst two work out the same thing."""

    def __init__(
        self,
        dataset: Dataset,
        model: TrainedModel,
        history: History,
        complete: bool,
        from_solver: Callable[[Monitor], HeldOut] | None,
    ) -> None:
        self._dataset, self._model, self._history, self._complete = dataset, model, history, complete
        self.from_solver = from_solver  # the residuals of its checkpoint, which only another whole fit could replace
        self._held_out: HeldOut | None = None
        self._calibration: Calibration | None = None

    def held_out(self, monitor: Monitor) -> HeldOut:
        if self._held_out is None:
            with one_blas_thread():
                self._held_out = (
                    self.from_solver(monitor)
                    if self.from_solver
                    else held_out_residuals(self._dataset, self._model, self._history, self._complete, Quiet(monitor))
                )
        return self._held_out

    def calibration(self, monitor: Monitor) -> Calibration:
        if self._calibration is None:
            self._calibration = calibrate(self._dataset, self._model, self.held_out(monitor))
        return self._calibration


def calibrate(dataset: Dataset, model: TrainedModel, held: HeldOut) -> Calibration:
    kernel, own_rows = model.kernel, not model.settings.method.approximate
    landmarks = np.unique(dataset.copies) if own_rows else np.arange(len(model.centers))
    landmarks = landmarks[:: math.ceil(len(landmarks) / MOST_LANDMARKS)]
    rows = model.preparation.apply(dataset.X[held.rows])
    neighbours = Neighbours(model.centers[landmarks], kernel.scales)
    radius = math.sqrt(summed_variance(model.centers[landmarks], kernel.scales)) or 1.0
    distances, nearest = neighbours.nearest(rows)
    is_itself = landmarks[nearest] == dataset.copies[held.rows] if own_rows else distances < 1e-6 * radius
    if len(landmarks) > 1:
        distances, _ = neighbours.nearest(rows, np.where(is_itself, nearest, -1))
    squares = held.residuals**2
    growths = np.array([0.05, 0.15, 0.5, 1.5, 5]) / max(float(np.mean(distances**2)), (0.25 * radius) ** 2)
    spreads = 1 + growths[:, None] * distances**2
    misfit = np.log((squares / spreads).mean(axis=1) + 1e-300) + np.log(spreads).mean(axis=1)  # Gaussian likelihood
    best = int((misfit * len(squares) / 2 + np.arange(len(growths))).argmin())  # a steeper growth must earn its place
    length = min(radius, (2 * kernel.gamma) ** (-1 / kernel.measure.degree)) if kernel.is_stationary() else radius
    reach = float(np.quantile(distances, 0.99))
    return Calibration(
        landmarks=landmarks,
        scores=np.sort(np.sqrt(squares / spreads[best])),
        growth=float(growths[best]),
        reach=reach,
        steepness=float(dataset.y.std()) / max(length, reach),
        far=max(1.5 * reach, 0.15 * radius),
        rmse=math.sqrt(squares.mean()),
    )
