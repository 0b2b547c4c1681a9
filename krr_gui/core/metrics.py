"""How good predictions are."""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.types import Floats


@dataclass(frozen=True)
class Tolerance:
    size: float
    absolute: bool  # in the target's units, and not as a share of each value
    by_class: bool = False  # a prediction is accurate if it is on the right side of a half


@dataclass(frozen=True)
class Scores:
    mse: float
    rmse: float
    mae: float
    r2: float  # NaN for a constant target
    accuracy: float
    accuracy_of_mean: float  # of guessing the mean of these rows every time, or their commoner class
    auc: float = math.nan  # for two classes, the area under the ROC curve

    @property
    def accuracy_is_hollow(self) -> bool:
        """Whether it looks like a success, though the mean scores about as well."""
        return self.accuracy_of_mean >= max(0.5, self.accuracy - 0.05)


def allowance(actual: Floats, tolerance: Tolerance) -> Floats:
    """How far from each value a prediction may be and still count as accurate."""
    return tolerance.size * (np.ones_like(actual) if tolerance.absolute or tolerance.by_class else np.abs(actual))


def mse_and_accuracy(predicted: Floats, actual: Floats, tolerance: Tolerance) -> tuple[Floats, Floats]:
    """Along the last axis, so that one call scores many models."""
    errors = predicted - actual
    np.abs(errors, out=errors)
    hits = (predicted > 0.5) == (actual > 0.5) if tolerance.by_class else errors < allowance(actual, tolerance)
    accurate = np.count_nonzero(hits, axis=-1)
    return np.einsum("...i,...i->...", errors, errors) / len(actual), np.divide(accurate, len(actual))


def score(predicted: Floats, actual: Floats, tolerance: Tolerance) -> Scores | None:
    """Scores over the rows that have both values, or None if there are none."""
    known = ~np.isnan(predicted + actual)
    if not known.any():
        return None
    predicted, actual = predicted[known], actual[known]
    mse, accuracy = map(float, mse_and_accuracy(predicted, actual, tolerance))
    variance = float((actual - actual[0]).var())
    r2 = 1 - mse / variance if variance else math.nan
    of_mean, auc = float(mse_and_accuracy(np.full(len(actual), actual.mean()), actual, tolerance)[1]), math.nan
    if tolerance.by_class and variance:
        false, true = roc_curve(predicted, actual)
        auc = float(np.diff(false) @ (true[1:] + true[:-1])) / 2
    return Scores(mse, math.sqrt(mse), float(np.abs(predicted - actual).mean()), r2, accuracy, of_mean, auc)


def roc_curve(scores: Floats, actual: Floats) -> tuple[Floats, Floats]:
    """The shares of the first class and of the second that pass each threshold, from the highest down."""
    _, ranks = np.unique(-scores, return_inverse=True)
    first, second = (np.append(0, np.bincount(ranks, counted).cumsum()) for counted in (actual < 0.5, actual > 0.5))
    return first / max(first[-1], 1), second / max(second[-1], 1)


def correlations(X: Floats, y: Floats) -> Floats:
    """Of each column with y, over the rows where it is known; 0 if either is constant."""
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
