"""From a good closed form to the SGD settings that do best on held-back training rows."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import Monitor, Quiet, QuietWithCurves
from krr_gui.core.numerics.parallel import in_order
from krr_gui.core.settings import Settings
from krr_gui.core.validation.samples import with_validation

MOST_ROWS = 1000
MOST_EPOCHS = 2000
RATES = (0.05, 0.2, 0.6)
GAMMA_FACTORS = (1, 3, 10)  # SGD is slow on a flat kernel, so a sharper one can get further


def descent_settings(
    dataset: Dataset, exact: Settings, fixed: Collection[str], monitor: Monitor
) -> Iterator[tuple[float, Settings, float]]:
    """Yields the share done, the best settings so far, and their validation RMSE."""
    part = with_validation(dataset, MOST_ROWS, exact.seed)
    epochs = exact.epochs if "epochs" in fixed else MOST_EPOCHS

    def attempt(choice: tuple[float, float]) -> tuple[Settings, float]:
        factor, rate = choice
        trial = replace(
            exact, gamma=exact.gamma and float(f"{exact.gamma * factor:.3g}"), learning_rate=rate, epochs=epochs
        )
        if "decay" not in fixed:
            scale = pipeline.train(part, replace(trial, epochs=1), Quiet(monitor)).kernel_scale
            trial = replace(trial, decay=float(f"{min((exact.ridge or 0) * rate / scale, 0.5):.2g}"))
        curve = pipeline.train(part, trial, QuietWithCurves(monitor)).history.curve("test_mse")
        monitor.check()
        # Each epoch is judged with those after it, so that one lucky shuffle does not decide.
        starts = np.arange(epochs)
        stops = np.minimum(starts + 5 + starts // 4, epochs)
        totals = np.append(0, np.cumsum(curve))
        smooth = (totals[stops] - totals[starts]) / (stops - starts)
        enough = epochs - 1 if "epochs" in fixed else int(np.argmax(smooth <= 1.005 * smooth[: epochs * 9 // 10].min()))
        return replace(trial, epochs=int(stops[enough]), ridge=None), float(smooth[enough])

    factors = GAMMA_FACTORS if exact.applies("gamma") and "gamma" not in fixed else (1,)
    choices = [
        (factor, rate) for factor in factors for rate in ((exact.learning_rate,) if "learning_rate" in fixed else RATES)
    ]
    best = exact
    least = np.inf
    with closing(in_order(attempt, choices)) as attempts:
        for place, (settings, error) in enumerate(attempts, 1):
            if error < 0.98 * least:
                best = settings
                least = error
            yield place / len(choices), best, float(np.sqrt(least))
