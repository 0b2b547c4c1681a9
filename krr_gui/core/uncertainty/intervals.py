"""Prediction intervals: a quantile of the held-out residuals, each measured against the spread expected of its row."""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.types import Floats, Indices, KrrError
from krr_gui.core.uncertainty.chances import USUAL_ODDS, Odds
from krr_gui.core.uncertainty.noise import Trend


@dataclass(frozen=True)
class Validation:
    """The error to expect on new rows, from the training rows alone."""

    method: str
    rmse: float
    uncertainty: float | None = None  # the standard error of the RMSE


@dataclass(frozen=True)
class Horizon:
    """How the spread grows past the last training time."""

    input: int
    last: float
    span: float  # the variance has doubled this far ahead
    power: float

    def factor(self, ahead: Floats) -> Floats:
        return np.asarray(np.sqrt(1 + (ahead.clip(0) / self.span) ** self.power))


@dataclass(frozen=True, eq=False)
class Situation:
    """What the spread of some rows' errors depends on."""

    prediction: Floats
    X: Floats  # with its gaps filled
    distances: Floats  # to the nearest landmark
    gaps: Floats  # how much the prediction would vary if the missing inputs were known
    ahead: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """docs/mathematics.md gives the formula."""

    validation: Validation
    landmarks: Indices  # among the model's centres
    scores: Floats  # sorted
    growth: float
    reach: float  # 99% of the held-out rows were this near
    steepness: float
    far: float  # beyond this a row is outside the data
    margins: Floats  # by which each input may pass its least and its greatest training value
    trends: tuple[Trend, ...] = ()
    horizon: Horizon | None = None
    gap_weight: float = 0.0  # one over the typical score, which puts a gap in the units of the spread
    never_negative: bool = False
    odds: Odds = USUAL_ODDS  # for two classes

    def spreads(self, rows: Situation) -> Floats:
        """A row for the lower side, and one for the upper."""
        spread = np.tile(np.sqrt(1 + self.growth * rows.distances**2), (2, 1))
        for trend in self.trends:
            spread *= trend.at(rows.prediction, rows.X)
        if self.horizon:
            spread *= self.horizon.factor(rows.ahead)
        return np.asarray(np.hypot(spread, self.gap_weight * rows.gaps))

    def bounds(self, rows: Situation, level: float) -> tuple[Floats, Floats]:
        from statistics import NormalDist

        if not 0 < level < 1:
            raise KrrError(f"The level must lie between 0 and 1, such as 0.9, not {level:g}.")
        count = len(self.scores)
        z = NormalDist().inv_cdf((1 + level) / 2)
        rank = math.ceil((count + 1) * level)
        quantile = self.scores[min(rank, count) - 1]
        if rank > count:  # too few residuals for this level: extend the largest as a normal tail would
            quantile *= z / NormalDist().inv_cdf((1 + count / (count + 1)) / 2)
        below, above = quantile * self.spreads(rows) + z * self.steepness * np.maximum(rows.distances - self.reach, 0)
        floor = 0 if self.never_negative else -np.inf
        centre = np.maximum(rows.prediction, floor)
        return np.maximum(centre - below, floor), centre + above
