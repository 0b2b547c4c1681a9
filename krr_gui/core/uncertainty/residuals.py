"""A model's residuals on training rows that it was not shown."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from krr_gui.core import cost
from krr_gui.core.dataset import Dataset
from krr_gui.core.fitting import Fitting
from krr_gui.core.history import History
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import Monitor
from krr_gui.core.schemes import Folds, RowSplit
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.sgd.descent import Replay
from krr_gui.core.types import Floats, Indices
from krr_gui.core.uncertainty.intervals import Validation
from krr_gui.core.validation import samples
from krr_gui.core.validation.exact import exact_residuals
from krr_gui.core.validation.samples import FittingOrder, distinct_sample, fitting_order
from krr_gui.core.validation.spectrum import RidgeValidation

MOST_REFITTED_ROWS = 3000
MOST_ROWS_FOR_EVERY_FOLD = 1000
REFITS = 5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Actual minus predicted for some training rows."""

    method: str
    rows: Indices
    residuals: Floats
    units: Indices  # Residuals in one unit are correlated: it is a row's copies, a group, or a stretch of time.
    ahead: Floats | None = None  # With a time, each row lay this far past those that predicted it.

    @classmethod
    def of(cls, dataset: Dataset, method: str, splits: list[RowSplit], residuals: Floats) -> "HeldOut":
        """Return the record of these splits' residuals. Without a time, only the held side of each split is read."""
        rows = np.concatenate([held for _, held in splits])
        scheme = dataset.scheme
        return cls(method, rows, residuals, scheme.clusters(dataset.copies, rows), scheme.distances_ahead(splits))

    def clustering(self, values: Floats) -> float:
        """Return the design effect of the mean (Kish, 1965): how many of these values are worth one independent."""
        deviations = values - values.mean()
        count = len(np.unique(self.units))
        if count < 2 or not (largest := np.abs(deviations).max()):
            return 1.0
        deviations /= largest
        between = (np.bincount(self.units, deviations) ** 2).sum() * count / (count - 1)
        return max(1.0, float(between / (deviations**2).sum()))

    def validation(self, optimism: float) -> Validation:
        """Return the RMSE and its standard error by the delta method, both multiplied by `optimism`."""
        unit = float(np.abs(self.residuals).max()) or 1.0
        squares = (self.residuals / unit) ** 2
        rmse = math.sqrt(squares.mean())
        error = math.sqrt(squares.var() * self.clustering(squares) / len(squares)) / (2 * rmse or 1)
        return Validation(self.method, rmse * unit * optimism, error * unit * optimism)


def held_out_residuals(
    dataset: Dataset, model: KernelModel, history: History, complete: bool, monitor: Monitor
) -> HeldOut:
    """Return them by the exact formula where there is one, and otherwise by training again without some rows."""
    settings = model.settings
    distinct = np.unique(dataset.copies)
    if len(distinct) < 3:
        every = np.arange(len(dataset.y))
        return HeldOut("each row against another", every, dataset.y - dataset.y[::-1], every)
    has_formula = complete and not (settings.method.by_epoch or settings.method.approximate)
    is_small = len(distinct) <= samples.MOST_LEFT_OUT_ROWS
    if has_formula and (is_small or not settings.folds):
        if is_small:
            rows = distinct
        else:
            rows = np.sort(dataset.copies[distinct_sample(dataset, MOST_REFITTED_ROWS, settings.seed)])
        with suppress(np.linalg.LinAlgError):
            return _exact(dataset, model, rows, monitor)
    return _refitted(dataset, model, history, monitor)


def from_checkpoint(model: KernelModel, dataset: Dataset, order: FittingOrder, monitor: Monitor) -> HeldOut:
    residuals = dataset.y[order.held] - model.predict(dataset.X[order.held], monitor)
    return HeldOut.of(dataset, order.method, [(order.rows[: order.seen], order.held)], residuals)


def _method(found: Folds, sample: Indices, dataset: Dataset) -> str:
    return found.method + (f", on {len(sample):,} rows" if len(sample) < len(np.unique(dataset.copies)) else "")


def _exact(dataset: Dataset, model: KernelModel, rows: Indices, monitor: Monitor) -> HeldOut:
    settings = model.settings
    kernel = model.kernel
    X = dataset.prepared(settings.preparing)[1][rows]
    y = dataset.y[rows]
    found = dataset.scheme.folds(rows, settings.folds, settings.seed)
    if kernel.has_primal:
        residuals = RidgeValidation(kernel, X, y, settings.intercept, found, model.target).best_ridge(
            settings.ridge or 0, settings.ridge or 0
        )[1]
    else:
        system = kernel.basis(X).matrix(X, monitor)
        # Having m copies of a row is the same as having one, with an m-th of the ridge.
        system[np.diag_indices(len(X))] += (settings.ridge or 0) / np.bincount(dataset.copies)[rows]
        residuals = exact_residuals(system, y, settings.intercept, found, model.target)
    method = _method(found, rows, dataset)
    if found.trained is not None:
        return HeldOut.of(dataset, method, [(rows[train], rows[held]) for train, held in found.splits()], residuals)
    by_row = np.full(len(dataset.y), np.nan)
    by_row[rows[found.rows]] = residuals
    # Each copy gets the prediction of its original, and so a residual against its own target.
    by_row = by_row[dataset.copies] + dataset.y - dataset.y[dataset.copies]
    known = np.flatnonzero(~np.isnan(by_row))
    return HeldOut.of(dataset, method, [(known[:0], known)], by_row[known])


def _refitted(dataset: Dataset, model: KernelModel, history: History, monitor: Monitor) -> HeldOut:
    """Return the residuals of refits on the folds that were asked for.

    By default there are five folds of a sample, of which only one is used if they are large.
    """
    settings = model.settings.but(**history.first_values())
    if (settings.batch or 1) > 1 and not settings.folds:  # Batches are quick enough to run again on nearly every row.
        order = fitting_order(dataset, settings.seed)
        if len(order.held):
            split = order.rows[: min(order.seen, cost.EXACT_ROWS)], order.held
            return HeldOut.of(
                dataset, order.method, [split], _refit_residuals(dataset, settings, history, split, monitor)
            )
    stopped_at = len(dataset.y) if settings.method.by_epoch or not len(history.steps) else int(history.steps[-1])
    most = stopped_at if settings.folds else min(stopped_at, MOST_REFITTED_ROWS)
    rows = distinct_sample(dataset, max(5, most), settings.seed)
    count = settings.folds or (REFITS if dataset.time is None else None)
    found = dataset.scheme.folds(rows, count, settings.seed)
    splits = [(rows[train], rows[held]) for train, held in found.splits()]
    method = _method(found, rows, dataset)
    if dataset.scheme.is_independent and not settings.folds and len(rows) > MOST_ROWS_FOR_EVERY_FOLD:
        splits = splits[:1]
        method = f"a fifth of {len(rows):,} rows held back"
    residuals = [_refit_residuals(dataset, settings, history, split, monitor) for split in splits]
    return HeldOut.of(dataset, method, splits, np.concatenate(residuals))


def _refit_residuals(
    dataset: Dataset, settings: Settings, history: History, split: RowSplit, monitor: Monitor
) -> Floats:
    train, held = split
    fitting = Fitting(dataset.divided(np.resize(train, max(2, len(train))), held), settings, Replay(monitor, history))
    refit = fitting.model(fitting.solve())
    monitor.check()
    return dataset.y[held] - refit.predict(dataset.X[held], monitor)
