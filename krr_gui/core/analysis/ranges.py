"""The stretch of each setting that is worth exploring, for the sliders, sweeps and maps."""

import math

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.kernels.measures import DOT
from krr_gui.core.settings import Settings
from krr_gui.core.types import Floats


def setting_span(name: str, settings: Settings, dataset: Dataset | None) -> tuple[float, float]:
    """Return the least and the greatest value. Gamma's follow its default, so raw inputs in any units work."""
    if name == "gamma":
        default = (
            settings.family.default_gamma(dataset.rough_variances(settings.preparing.preprocess)) if dataset else 1
        )
        usual = 10.0 ** round(math.log10(default))
        return usual * 1e-3, usual * 1e3
    if name == "ridge":
        return (1e-6, 1e5) if settings.family.measure is DOT else (1e-8, 1e3)
    return {"decay": (1e-7, 0.5), "learning_rate": (1e-4, 2.5)}[name]


def setting_steps(name: str, settings: Settings, dataset: Dataset | None, count: int) -> Floats:
    """Return values in geometric steps across the setting's span, to two figures."""
    return np.array([float(f"{value:.2g}") for value in np.geomspace(*setting_span(name, settings, dataset), count)])
