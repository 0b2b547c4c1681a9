"""The kernel of a series: a slow trend, a straight line, a random walk, a short memory, and seasons that slowly change.

It is a structural time series model (Harvey, 1989) written as a Gaussian process. Its likelihood is that of forecasting
each row from those before it.
"""

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.likelihood import Form
from krr_gui.core.evidence.periods import find_periods
from krr_gui.core.kernels.parts import ADDITIVE, LINEAR, PERIODIC, SMOOTH, Part
from krr_gui.core.settings import Settings
from krr_gui.core.types import Indices

SLOW_GAMMA = 0.05
SLOW_PRECISION = 1.0
MEMORY_STEPS = 3


def trend_form(dataset: Dataset, rows: Indices, settings: Settings, scaled: bool = False) -> Form:
    """Return the form without seasons, for fitting on these rows."""
    assert dataset.time is not None
    moments = len(np.unique(dataset.X[rows, dataset.time]))
    steps_a_deviation = moments / 12**0.5  # Evenly spaced times have this standard deviation.
    memory = Part(SMOOTH, (dataset.names[dataset.time],), 0.02, (steps_a_deviation / MEMORY_STEPS,))
    parts = (Part(LINEAR), Part(ADDITIVE, weight=0.03), memory)
    return Form(settings.but(kernel="matern", nu=1.5, parts=parts), scaled, SLOW_GAMMA, SLOW_PRECISION)


def season_parts(dataset: Dataset) -> list[Part]:
    """Return a periodic part for each period that the periodogram suggests, the strongest first."""
    assert dataset.time is not None
    time = (dataset.names[dataset.time],)
    return [Part(PERIODIC, time, 0.1, (1.0,), period, fade=0.17) for period in find_periods(dataset)]
