"""Auto-tune from start to end: which settings are open, and which strategy suits the table."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.likelihood import LEAST_ROWS
from krr_gui.core.monitor import UNWATCHED, Monitor, Stopped
from krr_gui.core.numerics.parallel import in_order, one_blas_thread
from krr_gui.core.settings import USUAL_KERNEL, Settings
from krr_gui.core.tuning import options
from krr_gui.core.tuning.groups import tune_groups
from krr_gui.core.tuning.independent import try_plain_kernels, tune_independent
from krr_gui.core.tuning.options import TRANSFORMS
from krr_gui.core.tuning.series import tune_series
from krr_gui.core.tuning.trials import Standing, Trials
from krr_gui.core.validation.samples import sample_to_choose_by

SEARCHED = ("gamma", "ridge", "scales", "form", "parts", *TRANSFORMS, "gain", "non_negative", "optimism")
VALIDATED_ROWS = 1000


def tune(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED, fixed: Collection[str] = ()) -> Settings:
    """Return the best settings found, or the best so far after a stop. Those named in `fixed` stay as they are."""
    return search(dataset, settings, monitor, fixed).best.settings


def search(dataset: Dataset, settings: Settings, monitor: Monitor, fixed: Collection[str] = ()) -> Standing:
    searched: tuple[str, ...] = SEARCHED
    if settings.method.by_epoch:
        searched = (*SEARCHED, "decay", "learning_rate", "epochs")
        fixed = {*fixed, "kernel", "nu", *TRANSFORMS}
    given = settings.with_defaults(name for name in searched if name not in fixed)
    given = replace(given, kernel=settings.kernel or USUAL_KERNEL)
    if "non_negative" not in fixed:
        given = replace(given, non_negative=is_amount(dataset))
    trials = Trials(dataset, given, fixed, monitor)
    monitor.progress(0, "Auto-tune: trying kernels")
    try:
        with one_blas_thread():
            _run(trials)
    except Stopped:
        if not trials.tried:
            raise
    return trials.standing()


def is_amount(dataset: Dataset) -> bool:
    return bool(dataset.y.min() >= 0 and not dataset.target.is_binary)


def _run(trials: Trials) -> None:
    if _has_likelihood(trials):
        if trials.dataset.time is not None and not trials.fixed & {"kernel", "parts"}:
            tune_series(trials)
        elif trials.dataset.scheme.is_independent:
            tune_independent(trials)
        else:
            tune_groups(trials)
    if not trials.tried:
        _by_validation_alone(trials)


def _has_likelihood(trials: Trials) -> bool:
    """Return whether the hyperparameters can be fitted by the marginal likelihood."""
    given = trials.given
    y = trials.dataset.y
    is_pinned = trials.fixed & {"gamma", "scales"} or given.ridge == 0 or given.parts
    is_smooth = "kernel" not in trials.fixed or given.family.is_stationary()
    return bool(not is_pinned and is_smooth and len(np.unique(trials.dataset.copies)) >= LEAST_ROWS and np.ptp(y))


def _by_validation_alone(trials: Trials) -> None:
    rows = sample_to_choose_by(trials.dataset, VALIDATED_ROWS, trials.given.seed)
    try_plain_kernels(trials, rows, None)
    tried = {each.settings.kernel for each in trials.tried}
    settings = [trials.given.but(**change) for change in options.kernels(trials)]
    others = [each for each in settings if each.kernel not in tried]
    trials.record(in_order(lambda each: trials.by_validation(each, rows), others))
