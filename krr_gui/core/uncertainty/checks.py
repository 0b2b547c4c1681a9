"""What held-out rows say about a model, worked out once and only when wanted."""

from collections.abc import Callable

from krr_gui.core.dataset import Dataset
from krr_gui.core.history import History
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import one_blas_thread
from krr_gui.core.uncertainty.calibration import calibrate
from krr_gui.core.uncertainty.intervals import Calibration, Validation
from krr_gui.core.uncertainty.residuals import HeldOut, held_out_residuals


class HeldOutChecks:
    """A cache that threads may share. Its answers depend only on its arguments, so at worst two repeat the work."""

    def __init__(
        self,
        dataset: Dataset,
        model: KernelModel,
        history: History,
        complete: bool,
        from_solver: Callable[[Monitor], HeldOut] | None,
    ) -> None:
        self._dataset = dataset
        self._model = model
        self._history = history
        self._complete = complete
        # This gives the residuals of the solver's checkpoint, which would otherwise take another whole fit.
        self.from_solver = from_solver
        self._held_out: HeldOut | None = None
        self.known_validation: Validation | None = None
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

    def validation(self, monitor: Monitor) -> Validation:
        if self.known_validation is None:
            self.known_validation = self.held_out(monitor).validation(self._model.settings.optimism)
        return self.known_validation

    def calibration(self, monitor: Monitor) -> Calibration:
        if self._calibration is None:
            self._calibration = calibrate(self._dataset, self._model, self.held_out(monitor), monitor)
        return self._calibration
