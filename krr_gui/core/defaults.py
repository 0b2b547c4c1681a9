"""Choosing the settings that were left open, from the training rows alone."""

from dataclasses import replace

from krr_gui.core import cost
from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.neighbours import summed_variance
from krr_gui.core.monitor import Monitor
from krr_gui.core.settings import Settings
from krr_gui.core.validation.spectrum import Spectrum

MOST_EXACT_ROWS = 25_000  # past this the closed form takes minutes on a laptop
DEFAULT_CENTERS = 2000


def choose_solver(settings: Settings, rows: int, features: int, most_exact: int = MOST_EXACT_ROWS) -> Settings:
    """Fill in the solver, the form and the number of centres. Quick enough for the GUI thread."""
    form = settings.form or ("primal" if features < rows else "dual")
    settings = replace(settings, form=form if settings.applies("form") else None)
    if settings.solver is None:
        settings = replace(settings, solver="closed-form")
        memory = cost.estimate(settings, rows, features).memory
        if settings.form != "primal" and rows > cost.SMALL_ROWS and (rows > most_exact or memory > cost.spare_memory()):
            settings = replace(settings, solver="nystrom", form=None)
    centers = min(rows, settings.centers or DEFAULT_CENTERS) if settings.solver == "nystrom" else None
    return replace(settings, centers=centers)


def choose_gamma(dataset: Dataset, settings: Settings) -> Settings:
    if settings.gamma is not None or not settings.applies("gamma"):
        return settings
    preparation, X = dataset.prepared(settings.preprocess)
    return replace(settings, gamma=1 / (summed_variance(X, preparation.feature_scales(settings.scales)) or 1))


def choose_ridge(dataset: Dataset, settings: Settings, monitor: Monitor) -> Settings:
    if settings.ridge is not None or not settings.applies("ridge"):
        return settings
    monitor.progress(0, "Choosing the ridge")
    preparation, X = dataset.prepared(settings.preprocess)
    rows = dataset.distinct_sample(1500 if len(X) > 10_000 else 1000, settings.seed)
    spectrum = Spectrum.of(settings, X[rows], dataset.y[rows], preparation.feature_scales(settings.scales))
    return replace(settings, ridge=spectrum.best_ridge()[0])
