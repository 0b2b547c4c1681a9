"""The decay, the learning rate and the epochs with which SGD lands where the closed form does.

SGD settles near the closed form with ridge = decay / step, where the step is the learning rate over max K_ii. Along an
eigenvector of K with eigenvalue λ, one row at a time closes the gap by the factor exp(−step · (λ + ridge)) an epoch.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from krr_gui.core.automatic.grid import GRID_ROWS, with_gamma_and_ridge
from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.kernels.summands import rounded
from krr_gui.core.monitor import Monitor
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.sgd.descent import estimated_scale, largest_diagonal
from krr_gui.core.solvers.sgd.rows import START_SHARE
from krr_gui.core.solvers.sgd.solving import MOST_AUTOMATIC_ROW_EPOCHS
from krr_gui.core.types import Floats
from krr_gui.core.validation.samples import distinct_sample

USUAL_RATE = 0.05  # This is the published learning rate.
LARGEST_RATE = 0.5  # Beyond this, the noise of single rows costs more than a smaller ridge gains.
LARGEST_DECAY = 0.02  # More would visibly shrink the whole model at the end of each epoch.
LEAST_EPOCHS = 20
SETTLED = 0.03  # A run has settled once its gap from the closed form is this share of that model's error.


def with_schedule(dataset: Dataset, settings: Settings, monitor: Monitor) -> Settings:
    """Fill in gamma, the rates, and for one row at a time, the epochs. The batch must have been chosen.

    Epochs that are given change none of the others, so that a shorter run is the beginning of a longer one.
    """
    is_by_rows = settings.batch == 1
    if settings.learning_rate is None and settings.decay is not None:
        rate = USUAL_RATE if is_by_rows else rounded(max(1 - settings.decay, USUAL_RATE))
        settings = replace(settings, learning_rate=rate)
    if settings.decay is None or (settings.gamma is None and settings.applies("gamma")):
        settings = with_gamma_and_ridge(dataset, settings, monitor, partial(_reachable_ridges, settings))
    if settings.decay is None:
        preparation, X = dataset.prepared(settings.preparing)
        scale = estimated_scale(settings.make_kernel(preparation), X, settings.intercept)
        settings = _with_rates(settings, (settings.ridge or 0) / scale)
    if settings.epochs is None and is_by_rows:
        settings = replace(settings, epochs=_epochs_to_settle(dataset, settings))
    return settings


def _reachable_ridges(settings: Settings, kernel: Kernel, X: Floats) -> tuple[float, float]:
    """Stopping after t epochs acts like a ridge of 1 / (step · t), so one row at a time can reach no smaller one."""
    scale = estimated_scale(kernel, X, settings.intercept)
    step = (settings.learning_rate or LARGEST_RATE) / scale
    least = 1 / (step * MOST_AUTOMATIC_ROW_EPOCHS) if settings.batch == 1 else 0.0
    if settings.decay is None:
        return least, math.inf
    ridge = max(least, settings.decay / step)
    return ridge, ridge


def _with_rates(settings: Settings, ridge: float) -> Settings:
    """`ridge` is a share of max K_ii, which makes it the decay over the learning rate."""
    if settings.learning_rate is not None:
        rate = settings.learning_rate
    elif settings.batch == 1:
        quick_enough = 3 / (ridge * MOST_AUTOMATIC_ROW_EPOCHS)  # It leaves e⁻³ of any gap.
        rate = float(f"{min(max(USUAL_RATE, quick_enough), LARGEST_RATE, LARGEST_DECAY / ridge):.2g}")
    else:
        rate = rounded(1 / (1 + ridge))  # Each batch is then solved in full.
    return replace(settings, learning_rate=rate, decay=rounded(min(ridge * rate, 0.999)))


def _epochs_to_settle(dataset: Dataset, settings: Settings) -> int:
    """Return the fewest epochs after which the spectrum of a sample expects SGD to have settled."""
    preparation, X = dataset.prepared(settings.preparing)
    rows = distinct_sample(dataset, GRID_ROWS, settings.seed)
    kernel = settings.make_kernel(preparation)
    X = X[rows]
    y = settings.make_target(dataset).encode(dataset.y[rows])
    if (origin := kernel.origin(X, settings.intercept)) is not None:
        X = X - origin
    matrix = kernel.basis(X).matrix(X)
    means = matrix.mean(axis=0) if settings.intercept else np.zeros(len(rows))
    y = y - y.mean() if settings.intercept else y
    values, vectors = np.linalg.eigh(matrix - means - means[:, None] + means.mean())
    values = values.clip(1e-300) / largest_diagonal(kernel.diagonal(X), means)  # As a share of max K_ii.
    decay, rate = settings.rates
    kept = values / (values + decay / rate)
    targets = y @ vectors
    # Generalised cross-validation gives the closed form's error (Golub, Heath and Wahba, 1979).
    error = np.mean(((1 - kept) * targets) ** 2) / max(np.mean(1 - kept) ** 2, 1e-300)
    of_random_start = (START_SHARE * np.abs(y).max() * values) ** 2 / 3
    epochs = np.geomspace(LEAST_EPOCHS, MOST_AUTOMATIC_ROW_EPOCHS, 21)
    left = np.exp(-2 * np.outer(epochs, np.minimum(rate * values + decay, 1)))
    is_settled = left @ ((kept * targets) ** 2 + of_random_start) / len(y) <= SETTLED**2 * error
    return int(float(f"{epochs[is_settled.argmax()]:.2g}")) if is_settled.any() else MOST_AUTOMATIC_ROW_EPOCHS
