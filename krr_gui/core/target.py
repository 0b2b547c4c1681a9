"""What is predicted: a number, perhaps fitted on another scale, or one of two classes."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from krr_gui.core.chances import USUAL_ODDS, Odds, chance, score_at
from krr_gui.core.metrics import Scores, area_under_curve
from krr_gui.core.scaling.transform import Transform
from krr_gui.core.types import Flags, Floats, Label


@dataclass(frozen=True)
class Target:
    """It encodes values for a solver, decodes the solver's answers, and scores predictions.

    A dataset's target has only a name and any classes. A fit adds what its settings say, and for classes, the odds.
    """

    name: str
    classes: tuple[Label, ...] = ()  # If there are two, these are what the values 0 and 1 stand for.
    transform: Transform = field(default_factory=Transform)
    tolerance: float = 0.1
    absolute_tolerance: bool = False  # Otherwise the tolerance is a share of each value.
    odds: Odds = USUAL_ODDS  # These turn the score of two classes, which are fitted as 0 and 1, into a chance.
    threshold: float = 0.5  # A chance above this means the second class.

    @property
    def is_binary(self) -> bool:
        return bool(self.classes)

    @property
    def is_labelled(self) -> bool:
        """Whether its classes have names other than 0 and 1, so that a fitted value is only a score."""
        return self.is_binary and self.classes != (0, 1)

    @property
    def is_transformed(self) -> bool:
        return self.transform.power != 1

    @property
    def response_name(self) -> str:
        """The name of the quantity that is explained and optimised."""
        return f"chance of {self.classes[1]}" if self.is_labelled else self.name

    def encode(self, y: Floats) -> Floats:
        """Take values from the target's own units to the scale on which it is fitted."""
        return self.transform.apply(y)

    def decode(self, fitted: Any) -> Any:
        """Take values from the fitted scale back to the target's own units."""
        return self.transform.restore(fitted)

    def residuals(self, y: Floats, fitted_residuals: Floats) -> Floats:
        """Return the residuals of `y` in its own units, given those on the fitted scale."""
        if not (self.is_transformed or self.transform.non_negative):
            return fitted_residuals
        return np.asarray(y - self.decode(self.encode(y) - fitted_residuals))

    def probability(self, scores: Floats) -> Floats:
        """Return the chance of the second class for each score."""
        return np.asarray(chance(scores, self.odds))

    def as_response(self, predictions: Floats) -> Floats:
        """Return what is explained and optimised: the prediction, or for named classes, the chance of the second."""
        return self.probability(predictions) if self.is_labelled else predictions

    @property
    def deciding_score(self) -> float:
        """The score at which the chance passes the threshold."""
        return score_at(self.threshold, self.odds)

    def is_second_class(self, scores: Any) -> Flags:
        return np.asarray(scores > self.deciding_score)

    def labels(self, scores: Any) -> NDArray[Any]:
        """Return the class that each score stands for."""
        return np.asarray(np.where(self.is_second_class(scores), self.classes[1], self.classes[0]))

    def allowance(self, actual: Floats) -> Floats:
        """Return how far from each value a prediction may be and still count as accurate."""
        is_absolute = self.absolute_tolerance or self.is_binary
        return self.tolerance * (np.ones_like(actual) if is_absolute else np.abs(actual))

    def mse_and_accuracy(self, predicted: Floats, actual: Floats) -> tuple[Floats, Floats]:
        """Average along the last axis, so that one call scores a row of predictions for each of many models."""
        errors = predicted - actual
        np.abs(errors, out=errors)
        hits = self.is_second_class(predicted) == actual if self.is_binary else errors < self.allowance(actual)
        mse = np.einsum("...i,...i->...", errors, errors) / len(actual)
        return mse, np.divide(np.count_nonzero(hits, axis=-1), len(actual))

    def score(self, predicted: Floats, actual: Floats) -> Scores | None:
        """Score the rows that have both values, or return None if there are none."""
        known = ~np.isnan(predicted + actual)
        if not known.any():
            return None
        predicted = predicted[known]
        actual = actual[known]
        mse, accuracy = map(float, self.mse_and_accuracy(predicted, actual))
        variance = float((actual - actual[0]).var())  # The shift makes that of a constant exactly zero.
        if self.is_binary:
            accuracy_of_mean = max(actual.mean(), 1 - actual.mean())
        else:
            _, accuracy_of_mean = self.mse_and_accuracy(np.full(len(actual), actual.mean()), actual)
        return Scores(
            mse=mse,
            rmse=math.sqrt(mse),
            mae=float(np.abs(predicted - actual).mean()),
            r2=1 - mse / variance if variance else math.nan,
            accuracy=accuracy,
            accuracy_of_mean=float(accuracy_of_mean),
            auc=area_under_curve(predicted, actual) if self.is_binary and variance else math.nan,
        )
