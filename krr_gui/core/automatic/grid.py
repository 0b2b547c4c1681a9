"""Gamma and the ridge, chosen together by their validation error.

One eigendecomposition of a sample's kernel gives the exact held-out error of every ridge, so only gamma needs a grid.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.kernels.summands import rounded
from krr_gui.core.monitor import Monitor
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation.samples import dense_sample
from krr_gui.core.validation.spectrum import RidgeValidation

GAMMA_FACTORS = 4.0 ** np.arange(-4, 7)  # These multiply the typical gamma.
GRID_ROWS = 400
# A sample cannot show all the detail that more rows will, so of near ties in the MSE the larger gamma wins.
NEAR_TIE = 0.02

RidgeLimits = Callable[[Kernel, Floats], tuple[float, float]]  # It gives the least and the most ridge on some rows.


@dataclass(frozen=True)
class Trial:
    gamma: float | None
    ridge: float
    mse: float


def typical_gamma(dataset: Dataset, settings: Settings) -> float:
    """Return the gamma at which two random rows are about one length scale apart."""
    preparation, _ = dataset.prepared(settings.preparing)
    variances = dataset.variances(settings.preparing, preparation.feature_scales(settings.scales))
    return settings.family.default_gamma(variances)


def _final_rows(dataset: Dataset) -> int:
    """Return the size of the last sample. It grows slowly, so that choosing stays a small share of the fit."""
    return int(np.clip(700 * (len(dataset.y) / 3000) ** 0.25, 700, 1500))


def with_gamma_and_ridge(
    dataset: Dataset, settings: Settings, monitor: Monitor, limits: RidgeLimits | None = None
) -> Settings:
    """Fill in whichever of the two is open. `limits` take the place of the ridge in the settings."""
    is_gamma_open = settings.gamma is None and settings.applies("gamma")
    if not is_gamma_open and settings.ridge is not None and limits is None:
        return settings
    monitor.progress(0, "Choosing gamma" if is_gamma_open else "Choosing the ridge")
    preparation, X = dataset.prepared(settings.preparing)
    target = settings.make_target(dataset)
    typical = typical_gamma(dataset, settings) if is_gamma_open else settings.gamma
    scales = replace(settings, gamma=typical).make_kernel(preparation).scales
    sample = dense_sample(dataset, X, scales, _final_rows(dataset), settings.seed)

    def trials(gammas: Sequence[float | None], rows: Indices) -> list[Trial]:
        folds = dataset.scheme.folds(rows)

        def trial(gamma: float | None) -> Trial:
            monitor.check()
            kernel = replace(settings, gamma=gamma).make_kernel(preparation)
            validation = RidgeValidation(kernel, X[rows], dataset.y[rows], settings.intercept, folds, target)
            if limits:
                ridge, residuals = validation.best_ridge(*limits(kernel, X[rows]))
            elif settings.ridge is None:
                ridge, residuals = validation.best_ridge()
            else:
                ridge, residuals = validation.best_ridge(settings.ridge, settings.ridge)
            return Trial(gamma, ridge, float(np.mean(residuals**2)))

        return list(in_order(trial, gammas))

    def best_of(found: list[Trial]) -> Trial:
        """They come in order of rising gamma."""
        least = min(found, key=lambda each: each.mse)
        if len(dataset.y) <= len(sample):
            return least
        spread = max(0.0, max(each.mse for each in found) - least.mse)
        return next(each for each in reversed(found) if each.mse <= least.mse + min(NEAR_TIE * least.mse, spread / 2))

    if not is_gamma_open or typical is None:
        (best,) = trials([settings.gamma], sample)
        return replace(settings, ridge=best.ridge)
    few = sample[:GRID_ROWS]
    gammas = [rounded(typical * factor) for factor in GAMMA_FACTORS]
    # Neighbours in d dimensions lie about rows^(−1/d) of the range apart, and a narrower kernel seldom helps.
    finest = max(4, len(dataset.y) ** (2 / len(dataset.inputs)))
    found = trials(gammas[: np.count_nonzero(finest >= GAMMA_FACTORS)], few)
    while len(found) < len(gammas) and found[-1].mse < min(each.mse for each in found[:-1]):
        found += trials(gammas[len(found) : len(found) + 2], few)
    best = best_of(found)
    if len(sample) > len(few) and best.gamma:
        best = best_of(trials([best.gamma, rounded(2 * best.gamma)], sample))
    return replace(settings, gamma=best.gamma, ridge=best.ridge)
