"""A model's residuals on training rows that it was not shown."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.fitting import Fitting
from krr_gui.core.history import History
from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import Monitor
from krr_gui.core.solvers.sgd import Replay
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation import folds
from krr_gui.core.validation.exact import weights_map
from krr_gui.core.validation.spectrum import Spectrum

MOST_REFITTED_ROWS = 3000
MOST_ROWS_FOR_EVERY_FOLD = 1000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Actual minus predicted for some training rows."""

    rows: Indices
    residuals: Floats
    together: bool = True  # whether they were held back in blocks, and not left out one at a time


def held_out_residuals(
    dataset: Dataset, model: TrainedModel, history: History, complete: bool, monitor: Monitor
) -> HeldOut:
    """By the exact formula where there is one, and otherwise by training again without some rows."""
    method, distinct = model.settings.method, np.unique(dataset.copies)
    has_formula = complete and not (method.by_epoch or method.approximate)
    if has_formula and 3 <= len(distinct) <= folds.MOST_LEFT_OUT_ROWS:
        with suppress(np.linalg.LinAlgError):
            residuals = _left_out(dataset, model, distinct, monitor)
            return HeldOut(np.arange(len(dataset.y)), residuals[np.searchsorted(distinct, dataset.copies)], False)
    return _refitted(dataset, model, history, monitor)


def predicted_by(model: TrainedModel, dataset: Dataset, rows: Indices, monitor: Monitor) -> HeldOut:
    """For a model that has not seen these rows."""
    return HeldOut(rows, dataset.y[rows] - model.predict(dataset.X[rows], monitor))


def _left_out(dataset: Dataset, model: TrainedModel, distinct: Indices, monitor: Monitor) -> Floats:
    settings, kernel = model.settings, model.kernel
    X, y = dataset.prepared(settings.preprocess)[1][distinct], dataset.y[distinct]
    if kernel.has_primal:
        return Spectrum.of(kernel, X, y, settings.intercept).best_ridge(settings.ridge)[1]
    system = kernel.basis(X).matrix(X, monitor)
    # m copies of a row pull as hard as one row with an m-th of the ridge.
    system[np.diag_indices(len(X))] += (settings.ridge or 0) / np.bincount(dataset.copies)[distinct]
    to_weights, _ = weights_map(system, settings.intercept)
    return np.asarray(to_weights @ (y - y.mean() if settings.intercept else y) / to_weights.diagonal())


def _refitted(dataset: Dataset, model: TrainedModel, history: History, monitor: Monitor) -> HeldOut:
    """Five folds, or one if they are large. A closed form that was stopped is refitted on as many rows as it used."""
    settings = model.settings
    used = len(dataset.y) if settings.method.by_epoch or not len(history.steps) else int(history.steps[-1])
    rows = folds.distinct_sample(dataset, max(3, min(used, MOST_REFITTED_ROWS)), settings.seed)
    if len(rows) < 3:
        return HeldOut(rows, dataset.y[rows] - dataset.y[rows][::-1])
    parts = []
    for train, held in folds.k_folds(rows, 5)[: 5 if len(rows) <= MOST_ROWS_FOR_EVERY_FOLD else 1]:
        fitting = Fitting(
            dataset.divided(train, held), settings.but(**history.first_values()), Replay(monitor, history)
        )
        refit = fitting.model(fitting.solve())
        monitor.check()
        parts.append(predicted_by(refit, dataset, held, monitor))
    return HeldOut(np.concatenate([part.rows for part in parts]), np.concatenate([part.residuals for part in parts]))
