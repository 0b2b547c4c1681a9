"""SGD carried on from a result one row at a time, with the numbers of the latest step."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.fitting import Fitting
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.solvers.problem import Solution
from krr_gui.core.solvers.sgd.rows import CentredKernel
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, KrrError


@dataclass(frozen=True, eq=False, kw_only=True)
class Update:
    """A visit to one row, or with no row, the decay that ends an epoch."""

    result: TrainingResult
    epoch: int  # Epochs count from 1.
    visit: int  # Visits count from 1 within the epoch.
    row: int | None
    prediction: float
    step: float
    old_weights: Floats
    new_weights: Floats
    before: TrainedModel
    after: TrainedModel


def update(result: TrainingResult, taken: int, monitor: Monitor) -> Update:
    """Return the step that follows `taken` others. An epoch has one for each row, and then the decay."""
    from krr_gui.core.numerics.compiled import visit_order

    settings = result.model.settings
    if settings.batch != 1:
        raise KrrError("This shows one row at a time, and this run took batches. Set the batch to 1.", "batch")
    y = result.model.target.encode(result.dataset.y)
    fitting = Fitting(result.dataset, settings, Quiet(monitor))
    kernel = CentredKernel(fitting.problem(), fitting.plan, monitor)
    level = float(y.mean()) if settings.intercept else 0.0
    step = settings.rates.learning_rate / kernel.largest
    weights = result.model.weights.copy()
    epochs, visits = divmod(taken, len(y) + 1)
    old = weights
    row = None
    prediction = np.nan
    for epoch in range(epochs + 1):
        order = visit_order(settings.seed, result.epochs + epoch, len(y))
        if epoch == epochs:
            order = order[: visits + 1]
        for part in spans(len(order), 256):
            monitor.check()
            for row, kernel_row in zip(order[part].tolist(), kernel.rows(order[part]), strict=True):
                old = weights.copy()
                prediction = float(kernel_row @ weights) * kernel.largest + level
                weights[row] -= step * (prediction - y[row])
        if epoch < epochs or visits == len(y):
            old = weights
            row = None
            weights = weights * (1 - settings.rates.decay)

    def model(weights: Floats) -> TrainedModel:
        plain = weights - weights.mean() if settings.intercept else weights
        fitted = fitting.model(Solution(plain, level - float(plain @ kernel.means)))
        return TrainedModel.of(fitted, result.model.calibration)

    return Update(
        result=result,
        epoch=result.epochs + epochs + 1,
        visit=visits + 1,
        row=row,
        prediction=prediction,
        step=step,
        old_weights=old,
        new_weights=weights,
        before=model(old),
        after=model(weights),
    )
