"""Fitting gamma, ridge and one scale per input by the marginal likelihood of the matching Gaussian process.

The parameters are log gamma, log ridge, and each input's offset from log gamma. The offsets have a normal prior
whose variance is estimated from the data as well (MacKay's update). Where the rows cannot tell inputs apart it
shrinks to zero, which leaves one gamma. Steps are Newton's, on the average information matrix.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.families import KERNELS, apply_formula
from krr_gui.core.kernels.neighbours import summed_variance
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics import lapack
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats, Indices

LOG_RIDGE_LIMITS = math.log(1e-8), math.log(1e3)
GAMMA_PULL = 0.1  # a weak prior on log gamma, for where the likelihood is flat
FIRST_SPREAD, LARGEST_SPREAD = 1.0, 16.0  # variances of the offsets


@dataclass(frozen=True, eq=False)
class Sample:
    X: Floats
    y: Floats
    owner: Indices  # the input that each feature belongs to


@dataclass(frozen=True, eq=False)
class Point:
    """One set of parameters, judged on one sample."""

    parameters: Floats
    misfit: float  # the negative log likelihood
    gradient: Floats
    information: Floats
    residuals: Floats  # leave-one-out


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings
    residuals: Floats  # leave-one-out
    freedom: float  # how many parameters were in effect fitted
    misfit: float = 0.0
    parameters: Floats = field(default_factory=lambda: np.empty(0))
    spread: float = 0.0

    @property
    def error(self) -> float:
        return self.error_on(len(self.residuals))

    def error_on(self, rows: int) -> float:
        """The leave-one-out MSE of the first rows, raised for what was fitted to them and what could have been."""
        optimism = (4 * self.freedom + len(self.settings.scales or ()) / 2) / len(self.residuals)
        return float(np.mean(self.residuals[:rows] ** 2)) * math.exp(optimism)


def first_guess(settings: Settings, sample: Sample) -> Floats:
    if KERNELS[settings.kernel].measure == "manhattan":
        distance = float(np.abs(sample.X - sample.X.mean(axis=0)).mean(axis=0).sum())
    else:
        distance = summed_variance(sample.X)
    return np.log([0.3 / (distance or 1), 0.05])


def _scales(settings: Settings, offsets: Floats) -> Floats:
    return np.exp(offsets if KERNELS[settings.kernel].measure == "manhattan" else offsets / 2)


def _gap_sums(weights: Floats, points: Floats, measure: str) -> Floats:
    """out[i, f] = Σ_k weights[i, k] · (feature f's share of the measure between rows i and k)"""
    if measure == "manhattan":
        from krr_gui.core.numerics.compiled import weighted_gaps

        return weighted_gaps(weights, np.ascontiguousarray(points.T))
    squares = points**2
    return np.asarray(
        squares * weights.sum(axis=1, keepdims=True) - 2 * points * (weights @ points) + weights @ squares
    )


def judge(settings: Settings, sample: Sample, parameters: Floats) -> Point:
    """The signal's variance and the intercept are profiled out. Raises LinAlgError if the system is singular."""
    count, ridge, offsets = len(sample.y), math.exp(parameters[1]), parameters[2:]
    settings = replace(settings, gamma=math.exp(parameters[0]))
    basis = Basis(settings, sample.X, _scales(settings, offsets)[sample.owner] if len(offsets) else None)
    matrix, slope = np.empty((count, count)), np.empty((count, count))
    for down, across, measure in basis.measures(sample.X):
        measure.clip(1e-30, KERNELS[settings.kernel].farthest, out=measure)
        matrix[down, across] = values = apply_formula(settings, measure)
        # By a finite difference, so that a kernel needs no derivative written for it
        slope[down, across] = (apply_formula(settings, measure * (1 + 1e-5)) - values) / (measure * 1e-5)
    matrix[np.diag_indices(count)] += ridge
    lapack.factor(matrix)
    log_determinant = 2 * float(np.log(matrix.diagonal()).sum())
    lapack.invert_from_factor(matrix)
    inverse = np.tril(matrix)
    inverse += np.tril(matrix, -1).T
    if settings.intercept:
        ones = inverse.sum(axis=1)
        inverse -= np.outer(ones, ones / ones.sum())
        log_determinant += math.log(ones.sum())
    free_rows = count - settings.intercept
    weights = inverse @ sample.y
    variance = float(weights @ sample.y) / free_rows
    if not variance > 0:
        raise np.linalg.LinAlgError

    points, starts = basis.place(sample.X), np.flatnonzero(np.diff(sample.owner, prepend=-1))

    def per_parameter(features: Floats, for_ridge: Floats) -> Floats:
        per_input = [np.add.reduceat(features, starts, axis=1)] if len(offsets) else []
        return np.column_stack([features.sum(axis=1), for_ridge, *per_input])

    pulls = per_parameter(_gap_sums(slope * weights, points, basis.measure), ridge * weights)  # dK/dθ · w
    slope *= inverse
    traces = per_parameter(_gap_sums(slope, points, basis.measure), ridge * inverse.diagonal()).sum(axis=0)
    fits = weights @ pulls / variance
    information = (pulls.T @ (inverse @ pulls) / variance - np.outer(fits, fits) / free_rows) / 2
    misfit = (free_rows * math.log(variance) + log_determinant) / 2
    return Point(parameters, misfit, (traces - fits) / 2, information, weights / inverse.diagonal())


def climb(settings: Settings, sample: Sample, start: Floats, spread: float, steps: int, monitor: Monitor) -> Candidate:
    """`start` has offsets only if `spread` is above zero."""
    point, damping = judge(settings, sample, start), 0.3
    size, usual = len(start), float(first_guess(settings, sample)[0])

    def precision() -> Floats:
        return np.concatenate([[GAMMA_PULL, 0.01], np.full(size - 2, 1 / spread if spread else 0)])

    def cost(at: Point) -> float:
        return (
            at.misfit
            + GAMMA_PULL * (float(at.parameters[0]) - usual) ** 2 / 2
            + float(at.parameters[2:] @ at.parameters[2:]) / (2 * (spread or 1))
        )

    def freedom() -> float:
        covariance = np.linalg.inv(point.information + np.diag(precision()))
        return float((1 - covariance.diagonal() * precision())[2:].sum())

    for step in range(steps):
        monitor.check()
        offsets = point.parameters[2:]
        if spread and step >= 2:
            spread = float(
                np.clip(offsets @ offsets / max(freedom(), 1e-9), spread / 3, min(3 * spread, LARGEST_SPREAD))
            )
        gradient = point.gradient + np.concatenate(
            [[GAMMA_PULL * (point.parameters[0] - usual), 0], offsets / (spread or 1)]
        )
        curvature = point.information + np.diag(precision() + damping)
        if point.parameters[1] <= LOG_RIDGE_LIMITS[0] and gradient[1] > 0:
            curvature[1, 1] = 1e12
        move = -np.linalg.solve(curvature, gradient)
        if -gradient @ move < 0.1 + 2e-4 * len(sample.y):
            break
        parameters = point.parameters + move / max(1, np.abs(move).max() / 2)
        parameters[1] = np.clip(parameters[1], *LOG_RIDGE_LIMITS)
        try:
            trial = judge(settings, sample, parameters)
        except np.linalg.LinAlgError:
            trial = point
        point, damping = (trial, damping / 3) if cost(trial) < cost(point) else (point, max(1, damping * 8))

    gamma, ridge, *scales = (
        float(f"{value:.3g}") for value in (*np.exp(point.parameters[:2]), *_scales(settings, point.parameters[2:]))
    )
    occam = np.linalg.slogdet(np.eye(size - 2) + spread * point.information[2:, 2:])[1] / 2
    settings = replace(settings, gamma=gamma, ridge=ridge, scales=tuple(scales) or None)
    return Candidate(settings, point.residuals, 2 + freedom(), cost(point) + occam, point.parameters, spread)
