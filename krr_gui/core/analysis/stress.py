"""Harder ways of holding rows out, to find a group or a time that the validation does not know of."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import Monitor
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.schemes import Folds
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, Indices, KrrError
from krr_gui.core.validation.exact import exact_residuals
from krr_gui.core.validation.samples import distinct_sample

MOST_ROWS = 1000


@dataclass(frozen=True)
class Jump:
    """The RMSE is `factor` times as large when later rows are held out, or the rows that share a value of `column`."""

    factor: float
    column: str | None


def jumps(dataset: Dataset, model: TrainedModel, sharing: Mapping[str, Indices], monitor: Monitor) -> list[Jump]:
    """Return the jump in the RMSE for each harder way of holding rows out.

    `sharing` labels the training rows by each column that might be a group. Later rows are those further down the
    table.
    """
    if not dataset.scheme.is_independent:
        return []
    settings = model.settings
    rows = np.sort(distinct_sample(dataset, MOST_ROWS, model.settings.seed))
    X = dataset.prepared(settings.preparing)[1][rows]
    y = dataset.y[rows]
    if (origin := model.kernel.origin(X, settings.intercept)) is not None:
        X = X - origin
    system = model.kernel.basis(X).matrix(X, monitor)
    system[np.diag_indices(len(X))] += max(settings.ridge or 0, 1e-10 * system.diagonal().max())

    def rmse(held_out: Folds) -> float:
        monitor.check()
        residuals: Floats = exact_residuals(system.copy(), y, settings.intercept, held_out, model.target)
        return float(np.sqrt(np.mean(residuals**2)))

    harder: dict[str | None, Dataset] = {name: replace(dataset, groups=labels) for name, labels in sharing.items()}
    is_sorted_by_target = (np.diff(y) >= 0).all() or (np.diff(y) <= 0).all()
    if not is_sorted_by_target:
        harder[None] = replace(dataset, inputs=(Input("row"),), X=np.arange(float(len(dataset.y)))[:, None], time=0)
    found = []
    with suppress(np.linalg.LinAlgError, KrrError, ZeroDivisionError):  # There may be too few rows, or a perfect fit.
        usual = rmse(dataset.scheme.folds(rows))
        for column, other in harder.items():
            held_out = other.scheme.folds(rows)
            if len(held_out.held) > 1:
                found.append(Jump(rmse(held_out) / usual, column))
    return found
