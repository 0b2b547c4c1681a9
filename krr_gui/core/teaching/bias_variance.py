"""The bias-variance decomposition (Geman, Bienenstock and Doursat, 1992), from many samples of a known truth.

The expected squared error on new rows is bias² + variance + noise.
"""

from dataclasses import dataclass, replace

import numpy as np

from krr_gui.core import pipeline
from krr_gui.core.analysis.ranges import setting_span
from krr_gui.core.dataset import Dataset
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.settings import Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, KrrError

STEPS = 25


@dataclass(frozen=True, eq=False)
class World:
    """Samples that were drawn from one truth, which is known at the points X."""

    samples: tuple[Dataset, ...]
    X: Floats
    truth: Floats
    noise: float  # This is the variance of the noise.


@dataclass(frozen=True, eq=False)
class Fits:
    world: World
    values: Floats  # The shape is samples × points.

    @property
    def squared_bias(self) -> float:
        return float(np.mean((self.values.mean(axis=0) - self.world.truth) ** 2))

    @property
    def variance(self) -> float:
        return float(self.values.var(axis=0).mean())


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """Bias and variance across one setting. NaN stands for a fit that is not computed yet, or that diverged."""

    world: World
    name: str
    values: Floats
    parts: Floats  # Each value has a row with the squared bias and the variance.


def fit_each(world: World, settings: Settings, monitor: Monitor) -> Fits:
    def model_of(sample: Dataset) -> TrainedModel:
        monitor.check()
        return pipeline.fit(sample, settings, Quiet(monitor))

    return Fits(world, np.array([model_of(sample).predict(world.X) for sample in world.samples]))


def tradeoff(world: World, settings: Settings, name: str, monitor: Monitor) -> Tradeoff:
    values = np.geomspace(*setting_span(name, settings, world.samples[0]), STEPS)
    found = Tradeoff(world, name, values, np.full((STEPS, 2), np.nan))
    for place, value in enumerate(values.tolist()):
        try:
            fits = fit_each(world, settings.but(**{name: value}), monitor)
        except KrrError:  # The fit diverged or was singular, which leaves a gap.
            continue
        found.parts[place] = fits.squared_bias, fits.variance
        monitor.publish(replace(found, parts=found.parts.copy()))
    return found
