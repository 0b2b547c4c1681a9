"""The closed form's held-out residuals without refitting: w = P y, and the rows H left out err by P_HH⁻¹ w_H.

For a single row that is w_i / P_ii, the leave-one-out or PRESS residual (Allen, 1974).
"""

import math

import numpy as np

from krr_gui.core.numerics import lapack
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.schemes import Folds, RowSplit
from krr_gui.core.target import Target
from krr_gui.core.types import Floats


def weights_map(system: Floats, intercept: bool) -> tuple[Floats, float]:
    """Return P and the log determinant, overwriting K + ridge I. Raise `LinAlgError` if that is singular.

    With G = (K + ridge I)⁻¹ and u = G 1, P is G − u uᵀ / Σu, or G itself if there is no intercept.
    """
    lapack.factor(system)
    log_determinant = 2 * float(np.log(system.diagonal()).sum())
    lapack.invert_from_factor(system)
    for rows in spans(len(system), 128):  # The lower triangle is mirrored in strips, which stay in the cache.
        corner = system[rows, rows]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T
        system[: rows.start, rows] = system[rows, : rows.start].T
    if intercept:
        ones = system.sum(axis=1, keepdims=True)
        if not ones.sum() > 0:
            raise np.linalg.LinAlgError
        lapack.subtract_product(system, ones, ones / ones.sum())
        log_determinant += math.log(ones.sum())
    return system, log_determinant


def exact_residuals(system: Floats, y: Floats, intercept: bool, folds: Folds, target: Target) -> Floats:
    """Return the held-out residuals, overwriting K + ridge I. They and `y` are in the target's units."""
    return target.residuals(y[folds.rows], _fitted_residuals(system, target.encode(y), intercept, folds))


def _fitted_residuals(system: Floats, y: Floats, intercept: bool, folds: Folds) -> Floats:
    y = y - y.mean() if intercept else y
    if folds.trained is not None:
        return np.concatenate([_forecast_errors(system, y, intercept, split) for split in folds.splits()])
    to_weights, _ = weights_map(system, intercept)
    weights = to_weights @ y
    if len(folds.held) == len(y):
        return np.asarray(weights / to_weights.diagonal())[folds.rows]
    return np.concatenate([np.linalg.solve(to_weights[np.ix_(held, held)], weights[held]) for held in folds.held])


def _forecast_errors(system: Floats, y: Floats, intercept: bool, split: RowSplit) -> Floats:
    train, held = split
    right_sides = np.column_stack([y[train], np.ones(len(train))])
    weights, ones = np.linalg.solve(system[np.ix_(train, train)], right_sides).T
    bias = weights.sum() / ones.sum() if intercept else 0
    return np.asarray(y[held] - system[np.ix_(held, train)] @ (weights - bias * ones) - bias)
