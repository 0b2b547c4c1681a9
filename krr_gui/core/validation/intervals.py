"""Prediction intervals: quantiles of held-out residuals, widened with the distance from the training rows."""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.kernels.families import KERNELS
from krr_gui.core.kernels.neighbours import Neighbours, first_copies, summed_variance
from krr_gui.core.solvers.problem import LeftOut, Problem, Solution
from krr_gui.core.types import Floats, Indices, KrrError

MOST_LANDMARKS = 3000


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


def without_copies(left_out: LeftOut, copies: Indices) -> LeftOut:
    """Leave out each row's identical copies with it, since they would give its target away."""
    counts = np.bincount(copies)[copies[left_out.rows]]
    kept = 1 - left_out.leverage
    factor = np.where(counts > 1, kept / np.maximum(1 - counts * left_out.leverage, 1e-12), 1)
    return LeftOut(left_out.rows, left_out.residuals * factor, left_out.leverage)


def calibrate(problem: Problem, solution: Solution, left_out: LeftOut) -> Calibration:
    copies = first_copies(problem.X, problem.y)
    own_rows = solution.settings.solver != "nystrom"
    landmarks = np.unique(copies) if own_rows else np.arange(len(solution.centers))
    landmarks = landmarks[:: math.ceil(len(landmarks) / MOST_LANDMARKS)]
    rows = problem.X[left_out.rows]
    neighbours = Neighbours(solution.centers[landmarks], problem.scales)
    radius = math.sqrt(summed_variance(solution.centers[landmarks], problem.scales)) or 1.0
    distances, nearest = neighbours.nearest(rows)
    is_itself = landmarks[nearest] == copies[left_out.rows] if own_rows else distances < 1e-6 * radius
    if len(landmarks) > 1:
        distances, _ = neighbours.nearest(rows, np.where(is_itself, nearest, -1))

    squares = left_out.residuals**2
    growths = np.array([0.05, 0.15, 0.5, 1.5, 5]) / max(float(np.mean(distances**2)), (0.25 * radius) ** 2)
    spreads = 1 + growths[:, None] * distances**2
    misfit = np.log((squares / spreads).mean(axis=1) + 1e-300) + np.log(spreads).mean(axis=1)  # Gaussian likelihood
    best = int((misfit * len(squares) / 2 + np.arange(len(growths))).argmin())  # a steeper growth must earn its place

    length = radius
    if (measure := KERNELS[solution.settings.kernel].measure) != "dot":
        length = min(radius, (2 * solution.settings.number("gamma")) ** (-0.5 if measure == "squared" else -1))
    reach = float(np.quantile(distances, 0.99))
    return Calibration(
        landmarks,
        np.sort(np.sqrt(squares / spreads[best])),
        float(growths[best]),
        reach,
        float(problem.y.std()) / max(length, reach),
        max(1.5 * reach, 0.15 * radius),
        math.sqrt(squares.mean()),
    )
