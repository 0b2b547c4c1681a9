"""Solving linear ridge both ways, to show that the primal and the dual are one model."""

import time
from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.automatic.resolving import resolve
from krr_gui.core.cost import MOST_FACTORED_ROWS
from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.table import CLOSED_FORM
from krr_gui.core.types import KrrError


@dataclass(frozen=True)
class Comparison:
    sizes: tuple[int, int]  # The primal comes first, and then the dual.
    seconds: tuple[float, float]
    weight_gap: float  # This is the largest difference between the two forms' slopes.
    prediction_gap: float


def compare_forms(dataset: Dataset, settings: Settings, monitor: Monitor) -> Comparison:
    rows, features = dataset.shape
    if max(rows, features) > MOST_FACTORED_ROWS:
        raise KrrError(f"The systems are {features:,} and {rows:,} wide, and the larger would take too long.")
    settings = resolve(dataset, replace(settings, solver=CLOSED_FORM), monitor)
    models = []
    seconds = []
    for form in ("primal", "dual"):
        started = time.perf_counter()
        models.append(pipeline.fit(dataset, replace(settings, form=form), Quiet(monitor)))
        seconds.append(time.perf_counter() - started)
        monitor.check()
    primal, dual = models
    X = np.concatenate([dataset.X, dataset.X_test])
    assert primal.slopes is not None and dual.slopes is not None
    gaps = primal.slopes - dual.slopes, primal.predict(X) - dual.predict(X)
    return Comparison((features, rows), (seconds[0], seconds[1]), *(float(np.abs(gap).max()) for gap in gaps))
