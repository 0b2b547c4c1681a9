"""Prediction intervals: quantiles of held-out residuals, widened with the distance from the training rows."""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.types import Floats, Indices, KrrError


@dataclass(frozen=True, eq=False)
class Calibration:
    """With d the distance to the nearest landmark, the half-width of an interval is

    quantile(scores) · √(1 + growth d²) + z · steepness · max(0, d − reach).
    """

    landmarks: Indices  # among the model's centres
    scores: Floats  # sorted
    growth: float
    reach: float  # 99% of the held-out rows were this near
    steepness: float
    far: float  # beyond this a row is outside the data
    rmse: float  # of the held-out residuals

    def half_widths(self, distances: Floats, level: float) -> Floats:
        from statistics import NormalDist

        if not 0 < level < 1:
            raise KrrError(f"The level must lie between 0 and 1, such as 0.9, not {level:g}.")
        count, z = len(self.scores), NormalDist().inv_cdf((1 + level) / 2)
        rank = math.ceil((count + 1) * level)
        quantile = self.scores[min(rank, count) - 1]
        if rank > count:  # too few residuals for this level: extend the largest as a normal tail would
            quantile *= z / NormalDist().inv_cdf((1 + count / (count + 1)) / 2)
        beyond = np.maximum(distances - self.reach, 0)
        return np.asarray(quantile * np.sqrt(1 + self.growth * distances**2) + z * self.steepness * beyond)
