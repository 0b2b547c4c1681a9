"""The periods of a series, from the peaks of its periodogram. The times may be unevenly spaced."""

import math

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.scaling.preparation import Preparing
from krr_gui.core.types import Flags, Floats, Indices

CALENDAR = (1.0, 7.0, 365.25 / 12, 365.25 / 4, 365.25)  # in days
MOST_PERIODS = 3
MOST_HARMONICS = 12
LEAST_CYCLES = 2
MOST_ROWS = 50_000
MOST_CELLS = 2**18
OVERSAMPLING = 8
TREND_KNOTS = 6


def find_periods(dataset: Dataset) -> list[float]:
    """The strongest first. They are suggestions: the likelihood decides."""
    assert dataset.times is not None and dataset.time is not None
    rows = np.flatnonzero(np.isfinite(dataset.times))
    rows = rows[np.argsort(dataset.times[rows], kind="stable")][-MOST_ROWS:]
    times = dataset.times[rows]
    gaps = np.diff(np.unique(dataset.times[rows]))
    if len(gaps) < 7:
        return []
    span = float(np.ptp(times))
    is_even = np.quantile(gaps, 0.25) > 0.85 * np.median(gaps)
    step = float(gaps[gaps < 1.2 * np.median(gaps)].mean() if is_even else np.quantile(gaps, 0.25))
    spectrum = _Periodogram(times - times[0], _detrended(dataset, rows), max(step, 4 * span / MOST_CELLS))
    is_date = dataset.inputs[dataset.time].kind == "date"
    periods = list[float]()
    drift = 0.25 if is_date or is_even else 0.12  # in cycles
    hinted = [each for each in (365.25, 7.0, 1.0) if is_date and spectrum.hints_at(each)]
    while len(periods) < MOST_PERIODS and (period := spectrum.strongest()):
        whole = [round(period / step) * step] if is_even and not is_date else []
        usual = [*CALENDAR, round(period)] if is_date else [round(period), *whole]
        # A round period is taken if the two would drift apart by little over the whole record.
        period = next((each for each in usual if each and abs(1 / each - 1 / period) * span < drift), period)
        spectrum.forget(period)
        periods.append(period if period in CALENDAR else float(f"{period:.7g}"))
    return list(dict.fromkeys([*periods, *hinted]))[: MOST_PERIODS + 1]


def _detrended(dataset: Dataset, rows: Indices) -> Floats:
    """What a broken line in time and straight lines in the other inputs leave of the target."""
    assert dataset.times is not None
    times = dataset.times[rows]
    y = dataset.y[rows]
    others = dataset.prepared(Preparing())[1]
    knots = np.linspace(times[0], times[-1], TREND_KNOTS if len(rows) > 40 else 2)
    columns = [np.interp(times, knots, hat) for hat in np.eye(len(knots))]
    if others.shape[1] < min(200, len(rows) / 5):
        columns += list(others[rows].T)
    design = np.column_stack(columns)
    y = np.log(y) if y.min() > 0 else y - y.mean()
    left = y - design @ np.linalg.lstsq(design, y)[0]
    return np.asarray(left / (np.abs(left).max() or 1) * (np.abs(left).max() > 1e-9 * np.abs(y).max()))


class _Periodogram:
    """Power as a multiple of that at nearby frequencies, since slow drift gives the low ones more by itself."""

    def __init__(self, times: Floats, values: Floats, step: float) -> None:
        from scipy.ndimage import median_filter

        cell = step / 4
        self.span = float(times[-1])
        cells = np.bincount(np.rint(times / cell).astype(int), values)
        size = 2 ** math.ceil(math.log2(OVERSAMPLING * len(cells)))
        self.frequencies = np.fft.rfftfreq(size, cell)[: int(size / 8 * 1.02) + OVERSAMPLING]
        self.power = np.abs(np.fft.rfft(cells, size)[: len(self.frequencies)]) ** 2
        coarse = np.arange(0, len(self.power), OVERSAMPLING)
        window = int(np.clip(len(coarse) // 4, 9, 41))
        background = median_filter(self.power[coarse], window, mode="mirror") / math.log(2)
        self.ratios = self.power / (np.interp(np.arange(len(self.power)), coarse, background) + 1e-12)
        self.open: Flags = self.frequencies >= LEAST_CYCLES / self.span
        self.significant = math.log(len(coarse)) + 3.5

    def _harmonics(self, period: float) -> Indices:
        places = np.rint(np.arange(1, MOST_HARMONICS + 1) / period / self.frequencies[1]).astype(int)
        return np.asarray(places[places < len(self.power)])

    def _support(self, period: float, bar: float) -> float:
        places = self._harmonics(period)
        return float((self.ratios[places] * self.open[places] - bar).clip(0).sum())

    def strongest(self) -> float | None:
        """The highest peak may be an overtone, so longer periods get it if their other overtones stand out too."""
        is_top = np.append(False, np.diff(self.power) > 0) & np.append(np.diff(self.power) <= 0, True)
        heights = self.power * (self.open & is_top & (self.ratios > self.significant))
        if not heights.any():
            return None
        best = first = 1 / float(self.frequencies[heights.argmax()])
        for longer in first * np.arange(2, 7):
            gain = self._support(longer, self.significant) - self._support(best, self.significant)
            if longer <= self.span / LEAST_CYCLES and gain > 0.1 * self._support(best, self.significant):
                best = float(longer)
        nearby = 1 / (1 / best + np.linspace(-0.3, 0.3, 41) / self.span)
        overtones = np.outer(1 / nearby, np.arange(1, len(self._harmonics(best)) + 1))
        return float(nearby[np.interp(overtones, self.frequencies, self.power).sum(axis=1).argmax()])

    def hints_at(self, period: float) -> bool:
        return len(self._harmonics(period)) >= 2 and period <= self.span / 1.5 and self._support(period, 3) > 0

    def forget(self, period: float) -> None:
        cycles = self.frequencies * period
        is_near = np.abs(cycles - np.rint(cycles).clip(1)) / period < 2.5 / self.span
        self.open = self.open & ~is_near
