"""From a request to the settings that leave nothing open."""

from krr_gui.core import cost
from krr_gui.core.automatic.grid import with_gamma_and_ridge
from krr_gui.core.automatic.schedule import with_schedule
from krr_gui.core.automatic.seasons import wants_seasons, with_trend_and_seasons
from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.planning import choose_solver, expected_cost
from krr_gui.core.settings import Settings


def resolve(dataset: Dataset, settings: Settings, monitor: Monitor = UNWATCHED) -> Settings:
    """Make every open choice, and refuse a fit that would not fit in memory.

    Only the epochs of SGD in batches stay open, since it finds out for itself when it has settled.
    """
    if wants_seasons(dataset, settings):
        monitor.progress(0, "Finding the trend and the seasons")
        settings = with_trend_and_seasons(dataset, settings, monitor)
    rows, features = dataset.shape
    settings = choose_solver(settings, rows, features)
    needed = expected_cost(settings, rows, features).memory
    cost.require_memory(needed, f"This fit of {rows:,} rows", settings.method.remedy)
    if settings.method.by_epoch:
        return with_schedule(dataset, settings, monitor)
    return with_gamma_and_ridge(dataset, settings, monitor)
