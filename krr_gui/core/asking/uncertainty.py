"""The posterior standard deviation of the matching Gaussian process, on the fitted scale.

Its square is variance · (k(x, x) − kᵀ (K + ridge I)⁻¹ k) (Rasmussen and Williams, 2006, section 2.2).
"""

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics import lapack
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats

MOST_POINTS = 1000


class Uncertainty:
    """It depends only on where the rows lie, so experiments that have not been run yet can lower it too."""

    def __init__(self, model: TrainedModel, monitor: Monitor) -> None:
        self._kernel = model.kernel
        self._monitor = monitor
        self._points = model.centers[:: 1 + (len(model.centers) - 1) // MOST_POINTS]
        self._ridge = max(model.settings.ridge or 0, 1e-9 * float(self._kernel.diagonal(self._points).max()), 1e-300)
        self._factor()
        # The signal variance is the model's squared norm over its effective number of parameters (MacKay, 1992).
        whitened = np.array([model.function(len(self._points), monitor)(self._points) - model.bias])
        inverse = np.eye(len(self._points))
        for rows in (whitened, inverse):
            lapack.solve_rows(self._lower, rows)
        precisions = (inverse**2).sum(axis=1)
        self._variance = float((whitened**2).sum()) / max(len(inverse) - self._ridge * float(precisions.sum()), 1)
        # This is each point's standard deviation when it is left out.
        self.left_out = np.sqrt(self._variance * (1 / precisions - self._ridge).clip(0))

    def _factor(self) -> None:
        self._basis = self._kernel.basis(self._points)
        self._lower = self._basis.matrix(self._points, self._monitor)
        # An added row may lie so far out that rounding in its own entries outweighs the ridge.
        self._lower += np.diag(np.maximum(self._ridge, 1e-9 * self._lower.diagonal()))
        lapack.factor(self._lower)

    def add(self, features: Floats) -> None:
        self._points = np.vstack([self._points, features])
        self._factor()

    def deviations(self, features: Floats) -> Floats:
        across = self._basis.matrix(features, self._monitor)
        lapack.solve_rows(self._lower, across)
        unexplained = self._kernel.diagonal(features) - np.einsum("ij,ij->i", across, across)
        return np.asarray(np.sqrt(self._variance * unexplained.clip(0)))
