"""Which inputs matter: the rise in the validation error when the model is fitted again without them.

No row is made up, as shuffling would, so the answer stays on the data. Inputs that move together can stand in for each
other, so they are left out together.

This is leave-one-covariate-out importance (Lei et al., 2018).
"""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.metrics import correlations
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats
from krr_gui.core.validation.samples import distinct_sample
from krr_gui.core.validation.spectrum import RidgeValidation

TOGETHER = 0.85  # Inputs count as one from this correlation.
MOST_SETS = 40
MOST_ROWS = 700


@dataclass(frozen=True)
class Importance:
    inputs: tuple[int, ...]
    rise: float  # The validation RMSE rises by this much without them.


def importances(dataset: Dataset, model: TrainedModel, monitor: Monitor) -> tuple[Importance, ...]:
    """Return the importance of each set of correlated inputs, largest first. Every input is in one set."""
    settings = model.settings
    features = dataset.prepared(model.settings.preparing)[1]
    rows = distinct_sample(dataset, min(MOST_ROWS, int((2e9 / features.shape[1]) ** 0.5)), settings.seed)
    X = features[rows]
    y = dataset.y[rows]
    held_out = dataset.scheme.folds(rows)

    def rmse_without(inputs: tuple[int, ...]) -> float:
        monitor.check()
        kernel = model.kernel.without(np.isin(model.preparation.owner, inputs))
        validation = RidgeValidation(kernel, X, y, settings.intercept, held_out, model.target)
        return float(np.sqrt(np.mean(validation.best_ridge()[1] ** 2)))

    sets = _correlated_sets(np.where(model.preparation.is_category, np.nan, dataset.X[rows]), y)
    whole, *rest = in_order(rmse_without, [(), *sets])
    found = (Importance(inputs, error - whole) for inputs, error in zip(sets, rest, strict=True))
    return tuple(sorted(found, key=lambda each: -each.rise))


def _correlated_sets(X: Floats, y: Floats) -> list[tuple[int, ...]]:
    """Return sets of correlated inputs.

    Each gathers round the remaining input that correlates best with the target, and the last takes all the rest.
    """
    is_category = np.isnan(X).all(axis=0)
    priority = np.where(is_category, 1, np.abs(correlations(X, y)))
    left = np.argsort(-priority, kind="stable")
    sets = list[tuple[int, ...]]()
    while len(left) and len(sets) < MOST_SETS - 1:
        leader = X[:, left[0]]
        known = ~np.isnan(leader)
        joins = np.abs(correlations(X[np.ix_(known, left)], leader[known])) >= TOGETHER
        joins[0] = True
        sets.append(tuple(left[joins].tolist()))
        left = left[~joins]
    return [*sets, tuple(left.tolist())] if len(left) else sets
