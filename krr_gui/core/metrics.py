"""How good predictions are."""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.types import Floats


@dataclass(frozen=True)
class Scores:
    mse: float
    rmse: float
    mae: float
    r2: float  # This is NaN for a constant target.
    accuracy: float
    accuracy_of_mean: float  # Always guessing the mean of these rows, or their commoner class, scores this.
    auc: float = math.nan  # For two classes, this is the area under the ROC curve.

    @property
    def accuracy_is_hollow(self) -> bool:
        """Whether it looks like a success, though the mean scores about as well."""
        return self.accuracy_of_mean >= max(0.5, self.accuracy - 0.05)


def roc_curve(scores: Floats, actual: Floats) -> tuple[Floats, Floats]:
    """Return the false and the true positive rate at each threshold, from the highest down. `actual` holds 0 and 1."""
    _, ranks = np.unique(-scores, return_inverse=True)
    negatives = np.append(0, np.bincount(ranks, 1 - actual).cumsum())
    positives = np.append(0, np.bincount(ranks, actual).cumsum())
    return negatives / max(negatives[-1], 1), positives / max(positives[-1], 1)


def area_under_curve(scores: Floats, actual: Floats) -> float:
    false_positives, true_positives = roc_curve(scores, actual)
    return float(np.trapezoid(true_positives, false_positives))


def correlations(X: Floats, y: Floats) -> Floats:
    """Return Pearson's correlation of each column with y, over the rows where it is known, or 0 for a constant."""
    known = ~np.isnan(X)
    with np.errstate(all="ignore"):
        gaps, target_gaps = (
            np.where(known, each - np.where(known, each, 0).sum(axis=0) / known.sum(axis=0), 0)
            for each in (X, y[:, None])
        )
        found: Floats = np.nan_to_num(
            (gaps * target_gaps).sum(axis=0) / np.sqrt((gaps**2).sum(axis=0) * (target_gaps**2).sum(axis=0))
        )
    return found
