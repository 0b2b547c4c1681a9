"""Along a time, Train fits a trend with seasons, by one maximisation of the marginal likelihood."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.likelihood import LEAST_ROWS, Surface
from krr_gui.core.evidence.maximising import maximise_likelihood
from krr_gui.core.evidence.series import season_parts, trend_form
from krr_gui.core.monitor import Monitor
from krr_gui.core.settings import Settings
from krr_gui.core.validation.samples import sample_to_choose_by

USUAL_ROWS = 250  # The sample grows slowly beyond this, as the fit that follows takes longer too.
STEPS = 8


def wants_seasons(dataset: Dataset, settings: Settings) -> bool:
    """Any setting that describes a kernel means that the user has chosen one."""
    is_chosen = settings.kernel or settings.gamma or settings.scales or settings.parts or settings.ridge == 0
    return dataset.time is not None and not is_chosen and len(dataset.y) >= LEAST_ROWS


def with_trend_and_seasons(dataset: Dataset, settings: Settings, monitor: Monitor) -> Settings:
    """Return the settings as they are if the likelihood has no maximum, as for a constant target."""
    rows = sample_to_choose_by(dataset, round(USUAL_ROWS * max(1, len(dataset.y) / 1000) ** 0.25), settings.seed)
    request = settings if settings.applies("ridge") else replace(settings, ridge=None)
    form = trend_form(dataset, rows, request)
    form = form.but(parts=(*form.settings.parts, *season_parts(dataset)))
    with suppress(np.linalg.LinAlgError):
        return maximise_likelihood(Surface(form, dataset, rows), None, STEPS, monitor).settings
    return settings
