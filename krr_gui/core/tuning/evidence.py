"""Fitting gamma, ridge and one scale per input by the marginal likelihood of the matching Gaussian process.

The parameters are log gamma, log ridge, and each input's offset from log gamma. The offsets have a normal prior
whose variance is estimated from the data as well (MacKay's update). Where the rows cannot tell inputs apart it
shrinks to zero, which leaves one gamma. Steps are Newton's, on the average information matrix.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from krr_gui.core.monitor import Monitor
from krr_gui.core.preparation import tame_variances
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation.exact import weights_map

LOG_RIDGE_LIMITS = math.log(1e-8), math.log(1e3)
GAMMA_PULL = 0.1  # a weak prior on log gamma, for where the likelihood is flat
FIRST_SPREAD, LARGEST_SPREAD = 1.0, 16.0  # variances of the offsets


@dataclass(frozen=True, eq=False)
class Sample:
    X: Floats
    y: Floats
    owner: Indices  # the input that each feature belongs to


@dataclass(frozen=True, eq=False)
class Likelihood:
    """One set of parameters, judged on one sample."""

    parameters: Floats
    negative_log_likelihood: float
    gradient: Floats
    information: Floats
    residuals: Floats  # leave-one-out


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings
    residuals: Floats  # held out
    freedom: float  # how many parameters were in effect fitted
    negative_log_evidence: float = 0.0
    parameters: Floats = field(default_factory=lambda: np.empty(0))
    spread: float = 0.0
    independent: int = 0  # how many residuals they are worth, if fewer than they are

    @property
    def error(self) -> float:
        return self.error_on(len(self.residuals))

    def error_on(self, rows: int) -> float:
        """The held-out MSE of the first rows, raised for what was fitted to them and what could have been."""
        return float(np.mean(self.residuals[:rows] ** 2)) * self.optimism**2

    @property
    def optimism(self) -> float:
        """About by how much the fitted parameters flatter the RMSE."""
        fitted = 2 * self.freedom + len(self.settings.scales or ()) / 4
        return math.exp(fitted / (self.independent or len(self.residuals)))


def first_guess(settings: Settings, sample: Sample) -> Floats:
    variances = np.bincount(sample.owner, tame_variances(sample.X)).astype(float)
    return np.log([0.3 * settings.family.default_gamma(variances), settings.ridge or 0.05])


def _scales(settings: Settings, offsets: Floats) -> Floats:
    return np.exp(offsets / settings.family.measure.degree)


def likelihood_at(settings: Settings, sample: Sample, parameters: Floats) -> Likelihood:
    """The signal's variance and the intercept are profiled out. Raises LinAlgError if the system is singular."""
    count, ridge, offsets = len(sample.y), math.exp(parameters[1]), parameters[2:]
    scales = _scales(settings, offsets)[sample.owner] if len(offsets) else None
    system, contract = replace(settings, gamma=math.exp(parameters[0])).make_kernel(scales).gradient(sample.X)
    system[np.diag_indices(count)] += ridge
    inverse, log_determinant = weights_map(system, settings.intercept)
    free_rows = count - 1 if settings.intercept else count
    weights = inverse @ sample.y
    variance = float(weights @ sample.y) / free_rows
    if not variance > 0:
        raise np.linalg.LinAlgError

    starts = np.flatnonzero(np.diff(sample.owner, prepend=-1))

    def per_parameter(features: Floats, for_ridge: Floats) -> Floats:
        per_input = [np.add.reduceat(features, starts, axis=1)] if len(offsets) else []
        return np.column_stack([features.sum(axis=1), for_ridge, *per_input])

    pulls = per_parameter(contract(weights), ridge * weights)  # dK/dθ · w
    traces = per_parameter(contract(inverse), ridge * inverse.diagonal()).sum(axis=0)
    fits = weights @ pulls / variance
    information = (pulls.T @ (inverse @ pulls) / variance - np.outer(fits, fits) / free_rows) / 2
    value = (free_rows * math.log(variance) + log_determinant) / 2
    return Likelihood(parameters, value, (traces - fits) / 2, information, weights / inverse.diagonal())


def maximise_likelihood(
    settings: Settings, sample: Sample, start: Floats, spread: float, steps: int, monitor: Monitor
) -> Candidate:
    """`start` has offsets only if `spread` is above zero. A ridge in the settings stays as it is."""
    point, damping = likelihood_at(settings, sample, start), 0.3
    size, usual = len(start), float(first_guess(settings, sample)[0])

    def precision() -> Floats:
        return np.concatenate([[GAMMA_PULL, 0.01], np.full(size - 2, 1 / spread if spread else 0)])

    def negative_log_posterior(at: Likelihood) -> float:
        return (
            at.negative_log_likelihood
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
        if settings.ridge or (point.parameters[1] <= LOG_RIDGE_LIMITS[0] and gradient[1] > 0):
            curvature[1, 1] = 1e12
        move = -np.linalg.solve(curvature, gradient)
        if -gradient @ move < 0.1 + 2e-4 * len(sample.y):
            break
        parameters = point.parameters + move / max(1, np.abs(move).max() / 2)
        parameters[1] = start[1] if settings.ridge else np.clip(parameters[1], *LOG_RIDGE_LIMITS)
        try:
            trial = likelihood_at(settings, sample, parameters)
        except np.linalg.LinAlgError:
            trial = point
        better = negative_log_posterior(trial) < negative_log_posterior(point)
        point, damping = (trial, damping / 3) if better else (point, max(1, damping * 8))

    gamma, ridge, *scales = (
        float(f"{value:.3g}") for value in (*np.exp(point.parameters[:2]), *_scales(settings, point.parameters[2:]))
    )
    occam = np.linalg.slogdet(np.eye(size - 2) + spread * point.information[2:, 2:])[1] / 2
    settings = replace(settings, gamma=gamma, ridge=settings.ridge or ridge, scales=tuple(scales) or None)
    evidence = negative_log_posterior(point) + occam
    return Candidate(settings, point.residuals, 2 + freedom(), evidence, point.parameters, spread)
