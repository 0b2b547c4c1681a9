"""Errors across one setting or two, from the training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from krr_gui.core import cost, pipeline
from krr_gui.core.analysis.ranges import setting_steps
from krr_gui.core.automatic.resolving import resolve
from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import UNWATCHED, Monitor, Quiet, QuietWithCurves
from krr_gui.core.numerics.parallel import CORES, in_order, one_blas_thread
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.sgd.batches import USUAL_EPOCHS
from krr_gui.core.solvers.table import CLOSED_FORM
from krr_gui.core.types import Floats, KrrError
from krr_gui.core.validation.samples import distinct_sample, with_validation
from krr_gui.core.validation.spectrum import RidgeValidation

MOST_ROWS = 1000
SGD_ENTRIES = 3e8  # One SGD fit of a sweep may visit this many kernel entries.
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Sweep:
    """Errors across one setting. NaN stands for a fit that is not computed yet, or that diverged."""

    name: str
    values: Floats
    outcomes: Floats  # Each value has a row with the training MSE, the validation MSE and the norm of the weights.
    rows: int


@dataclass(frozen=True, eq=False)
class ErrorMap:
    name: str  # This names the setting that is varied against gamma.
    gammas: Floats
    values: Floats
    errors: Floats
    rows: int
    method: str = "validation"


def _most_rows(settings: Settings) -> int:
    if settings.method.by_epoch:
        return int(np.clip((SGD_ENTRIES / (settings.epochs or 1)) ** 0.5, 100, MOST_ROWS))
    return MOST_ROWS


def _for_validation(dataset: Dataset, settings: Settings, monitor: Monitor) -> tuple[Dataset, Settings]:
    if not settings.method.by_epoch:
        settings = replace(settings, solver=CLOSED_FORM)
    settings = resolve(dataset, settings, Quiet(monitor))
    return with_validation(dataset, _most_rows(settings), settings.seed), settings


def _outcome(part: Dataset, settings: Settings, monitor: Monitor) -> tuple[float, float, float]:
    try:
        result = pipeline.train(part, settings, Quiet(monitor))
    except KrrError:  # The fit diverged or was singular, which leaves a gap.
        return np.nan, np.nan, np.nan
    monitor.check()
    assert result.train and result.test
    return result.train.mse, result.test.mse, float(np.linalg.norm(result.model.weights))


def _fill(
    out: Floats,
    work: Callable[[Item], ArrayLike],
    items: Sequence[Item],
    show: Callable[[Floats], object],
    monitor: Monitor,
) -> None:
    with one_blas_thread():
        for place, answer in enumerate(in_order(work, items)):
            out[place] = answer
            monitor.publish(show(out.copy()))
            monitor.progress((place + 1) / len(items), "")


def sweep(dataset: Dataset, settings: Settings, name: str, monitor: Monitor = UNWATCHED) -> Sweep:
    part, settings = _for_validation(dataset, settings, monitor)
    values = setting_steps(name, settings, dataset, 25)
    found = Sweep(name, values, np.full((len(values), 3), np.nan), len(part.y) + len(part.y_test))
    _fill(
        found.outcomes,
        lambda value: _outcome(part, settings.but(**{name: value}), monitor),
        list(values),
        lambda out: replace(found, outcomes=out),
        monitor,
    )
    return found


def along_epochs(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> Sweep:
    """Return SGD's curves, averaged over the folds, of which there are five by default."""
    settings = resolve(dataset, settings, Quiet(monitor))
    last = settings.epochs or USUAL_EPOCHS
    settings = replace(settings, epochs=last)
    rows = distinct_sample(dataset, _most_rows(settings), settings.seed)
    found = dataset.scheme.folds(rows, settings.folds or 5, settings.seed)
    epochs = np.unique(np.geomspace(1, last, 200).round())
    outcomes = np.zeros((len(epochs), 3))
    for train, held in found.splits():
        history = pipeline.train(dataset.divided(rows[train], rows[held]), settings, QuietWithCurves(monitor)).history
        monitor.check()
        for column, curve in enumerate(("train_mse", "test_mse")):
            outcomes[:, column] += np.interp(epochs, history.steps, history.curve(curve)) * len(held) / len(found.rows)
    return Sweep("epochs", epochs, outcomes, len(rows))


def ridge_map(
    dataset: Dataset, settings: Settings, gammas: Floats, ridges: Floats, monitor: Monitor = UNWATCHED
) -> ErrorMap:
    """Return the exact held-out MSE (gammas × ridges) on every distinct row, with the preparation held fixed."""
    preparation, X = dataset.prepared(settings.preparing)
    cost.require_memory(40.0 * CORES * len(X) ** 2, f"A map of {len(X):,} rows", "Use a sample of them.")
    if not (np.isfinite(ridges) & (ridges > 0)).all():
        raise KrrError("Every ridge of a map must be a number above 0.")

    rows = np.unique(dataset.copies)
    held_out = dataset.scheme.folds(rows, settings.folds, settings.seed)
    target = settings.make_target(dataset)

    def errors_at(gamma: float) -> Floats:
        monitor.check()
        kernel = replace(settings, gamma=gamma).make_kernel(preparation)
        validation = RidgeValidation(kernel, X[rows], dataset.y[rows], settings.intercept, held_out, target)
        return np.asarray((validation.residuals(ridges) ** 2).mean(axis=1))

    found = ErrorMap("ridge", gammas, ridges, np.full((len(gammas), len(ridges)), np.nan), len(rows), held_out.method)
    _fill(found.errors, errors_at, list(gammas), lambda out: replace(found, errors=out), monitor)
    return found


def settings_map(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> ErrorMap:
    """Return a map of gamma against ridge, or for SGD against decay on held-back rows. Large data is sampled."""
    gammas = setting_steps("gamma", settings, dataset, 13)
    if not settings.method.by_epoch:
        rows = np.sort(distinct_sample(dataset, MOST_ROWS, settings.seed))
        return ridge_map(
            dataset.divided(rows, rows[:0]), settings, gammas, setting_steps("ridge", settings, dataset, 23), monitor
        )
    part, settings = _for_validation(dataset, settings, monitor)
    decays = setting_steps("decay", settings, dataset, 8)

    def errors_at(gamma: float) -> list[float]:
        return [_outcome(part, replace(settings, gamma=gamma, decay=decay), monitor)[1] for decay in decays]

    found = ErrorMap(
        "decay", gammas, decays, np.full((len(gammas), len(decays)), np.nan), len(part.y) + len(part.y_test)
    )
    _fill(found.errors, errors_at, list(gammas), lambda out: replace(found, errors=out), monitor)
    return found
