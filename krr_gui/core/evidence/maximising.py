"""Fitting a form's settings by their marginal likelihood.

Each kernel's offsets have a normal prior whose variance is estimated from the data as well (MacKay's update). Where the
rows cannot tell inputs apart it shrinks to zero, which leaves one gamma. Steps are Newton's, on the average information
matrix.
"""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.evidence.likelihood import Form, Likelihood, Surface
from krr_gui.core.kernels.parts import Part
from krr_gui.core.monitor import Monitor
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats

LOG_RIDGE_LIMITS = math.log(1e-8), math.log(1e3)
LEAST_FIRST_SPREAD = 0.3
LARGEST_SPREAD = 16.0  # variances of the offsets


@dataclass(frozen=True, eq=False, kw_only=True)
class Maximum:
    """The most probable settings of a form, with what another fit needs to start from them."""

    form: Form
    settings: Settings
    residuals: Floats  # These are leave-one-out, in the target's units.
    freedom: float  # This is the effective number of hyperparameters that the rows determined (MacKay, 1992).
    negative_log_evidence: float  # The hyperparameters are integrated out by Laplace's approximation.
    log_ridge: float
    found: dict[Part | None, tuple[Floats, float]]  # each summand's parameters, and the spread of its offsets


def _start(surface: Surface, earlier: Maximum | None) -> tuple[Floats, Floats]:
    """The parameters, and the precisions of their priors."""
    start = surface.centre.copy()
    pull = surface.pull.copy()
    if earlier:
        start[0] = start[0] if surface.form.settings.ridge else earlier.log_ridge
        for summand, place in zip(surface.summands, surface.places, strict=True):
            known, spread = earlier.found.get(summand.part, (start[:0], 1.0))
            start[place][: len(known)] = known[: place.stop - place.start]
            pull[place][place.stop - place.start - summand.offset_count :] = 1 / max(spread, LEAST_FIRST_SPREAD)
    return start, pull


def maximise_likelihood(surface: Surface, earlier: Maximum | None, steps: int, monitor: Monitor) -> Maximum:
    """A ridge in the form's settings stays as it is. Raises LinAlgError if the first system is singular."""
    start, pull = _start(surface, earlier)
    centre = surface.centre
    is_ridge_fixed = bool(surface.form.settings.ridge)
    point = surface.at(start)
    damping = 0.3
    offsets = [
        slice(at.stop - summand.offset_count, at.stop)
        for summand, at in zip(surface.summands, surface.places, strict=True)
    ]

    def negative_log_posterior(at: Likelihood) -> float:
        return at.negative_log_likelihood + float((at.parameters - centre) ** 2 @ pull) / 2

    def freedoms() -> Floats:
        """Rounding in a nearly singular system can put them outside their range."""
        return np.asarray(1 - np.linalg.inv(point.information + np.diag(pull)).diagonal() * pull).clip(0, 1)

    for step in range(steps):
        monitor.check()
        if surface.form.scaled and step >= 2:
            each = freedoms()
            for at in (at for at in offsets if at.start < at.stop):
                spread = 1 / pull[at.start]
                wanted = (point.parameters[at] ** 2).sum() / max(each[at].sum(), 1e-9)
                pull[at] = 1 / np.clip(wanted, spread / 3, min(3 * spread, LARGEST_SPREAD))
        gradient = point.gradient + pull * (point.parameters - centre)
        curvature = point.information + np.diag(pull + damping)
        if is_ridge_fixed or (point.parameters[0] <= LOG_RIDGE_LIMITS[0] and gradient[0] > 0):
            curvature[0, 0] = 1e12
        move = -np.linalg.solve(curvature, gradient)
        if -gradient @ move < 0.1 + 3e-4 * len(surface.y):
            break
        parameters = point.parameters + move / max(1, np.abs(move).max() / 2)
        parameters[0] = start[0] if is_ridge_fixed else np.clip(parameters[0], *LOG_RIDGE_LIMITS)
        try:
            trial = surface.at(parameters)
        except np.linalg.LinAlgError:
            trial = point
        better = negative_log_posterior(trial) < negative_log_posterior(point)
        point, damping = (trial, damping / 3) if better else (point, max(1, damping * 8))

    evidence = negative_log_posterior(point) + np.linalg.slogdet(np.eye(len(pull)) + point.information / pull)[1] / 2
    return Maximum(
        settings=surface.settings_at(point),
        residuals=surface.target.residuals(surface.actual, surface.unit * point.residuals),
        freedom=float(freedoms().sum()),
        negative_log_evidence=evidence - surface.log_jacobian,
        form=surface.form,
        log_ridge=float(point.parameters[0]),
        found={
            summand.part: (point.parameters[place], 1 / pull[place][-1] if summand.offset_count else 1.0)
            for summand, place in zip(surface.summands, surface.places, strict=True)
        },
    )
