"""Prediction intervals by normalised conformal prediction (Papadopoulos, Gammerman and Vovk, 2008).

The score of a held-out row is |residual| / spread, where the spread is the size of error expected of that row. With n
scores, an interval reaches the ⌈(n + 1) level⌉-th smallest score times the new row's spread to each side.
"""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.types import Floats, Indices, KrrError
from krr_gui.core.uncertainty.noise import Trend


@dataclass(frozen=True)
class Validation:
    """The error to expect on new rows, from the training rows alone."""

    method: str
    rmse: float
    uncertainty: float | None = None  # This is the standard error of the RMSE.


@dataclass(frozen=True)
class Horizon:
    """How the spread grows past the last training time."""

    input: int
    last: float
    span: float  # The variance has doubled this far ahead.
    power: float

    def factor(self, ahead: Floats) -> Floats:
        return np.asarray(np.sqrt(1 + (ahead.clip(0) / self.span) ** self.power))


@dataclass(frozen=True, eq=False)
class Situation:
    """What the spread of some rows' errors depends on."""

    prediction: Floats
    X: Floats  # Its gaps are filled.
    distances: Floats  # Each is to the nearest landmark.
    gaps: Floats  # The prediction would vary by this much if the missing inputs were known.
    ahead: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """Everything that a model's intervals need. docs/mathematics.md gives the formula."""

    validation: Validation
    landmarks: Indices  # These are the places of the model's centres that distances are measured to.
    scores: Floats  # The nonconformity scores are sorted.
    reach: float  # 99% of the held-out rows were this near to a landmark.
    steepness: float  # Beyond the reach, each unit of distance adds this standard deviation.
    far: float  # Beyond this a row is outside the data.
    margins: Floats  # Each input may pass its least and its greatest training value by this much.
    trends: tuple[Trend, ...] = ()
    horizon: Horizon | None = None
    gap_weight: float = 0.0  # This is 1 over the typical score, which puts a gap in the units of the spread.
    never_negative: bool = False
    growth: float = 0.0  # In some saved models, the variance grows as 1 + growth · distance².

    def spreads(self, rows: Situation) -> Floats:
        """Return the expected size of each row's error below and above its prediction, as 2 × rows."""
        spread = np.tile(np.sqrt(1 + self.growth * rows.distances**2), (2, 1))
        for trend in self.trends:
            spread *= trend.at(rows.prediction, rows.X)
        if self.horizon:
            spread *= self.horizon.factor(rows.ahead)
        return np.asarray(np.hypot(spread, self.gap_weight * rows.gaps))

    def bounds(self, rows: Situation, level: float) -> tuple[Floats, Floats]:
        """Return the lower and the upper end of each row's interval."""
        from statistics import NormalDist

        if not 0 < level < 1:
            raise KrrError(f"The level must lie between 0 and 1, such as 0.9, not {level:g}.")
        count = len(self.scores)
        z = NormalDist().inv_cdf((1 + level) / 2)
        rank = math.ceil((count + 1) * level)
        quantile = self.scores[min(rank, count) - 1]
        if rank > count:  # There are too few scores for this level, so extend the largest by a normal tail.
            quantile *= z / NormalDist().inv_cdf((1 + count / (count + 1)) / 2)
        below, above = quantile * self.spreads(rows) + z * self.steepness * np.maximum(rows.distances - self.reach, 0)
        floor = 0 if self.never_negative else -np.inf
        centre = np.maximum(rows.prediction, floor)
        return np.maximum(centre - below, floor), centre + above
