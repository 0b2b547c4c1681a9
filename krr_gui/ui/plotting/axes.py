"""Axes: their ticks, and the ranges that they show."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from krr_gui.core.types import Floats
from krr_gui.tables.table import cell_text
from krr_gui.ui.plotting.figure import Axis, Band, Field, Figure, Line, Points, Range
from krr_gui.wording import number, shortened


def placed(values: Any, axis: Axis) -> Floats:
    """Values as positions along an axis. On a log axis, zero lies far below the rest."""
    return np.asarray(np.log10(np.maximum(values, 1e-300)) if axis.log else values, float)


class PlainAxis(pg.AxisItem):
    """Ticks in the data's own units, with no hidden factor."""

    def __init__(self, side: str) -> None:
        self.axis = Axis()
        super().__init__(side)
        self.enableAutoSIPrefix(False)

    def boundingRect(self) -> QRectF:
        """With room for the labels of the outermost ticks."""
        area: QRectF = super().boundingRect()
        return area.adjusted(-40, -15, 40, 15)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        letter = self.style["tickFont"].pointSizeF() if self.style["tickFont"] else 9
        upright = self.orientation != "bottom"
        room = max(3.0, size / (letter * (2.6 if upright else 7.5)))
        span = max(high - low, 1e-300)
        if self.axis.names is not None:
            every = max(1, math.ceil(len(self.axis.names) / (room * (2 if upright else 1))))
            return [(1, [i for i in range(0, len(self.axis.names), every) if low <= i <= high])]
        if self.axis.log and span < 1:
            values = _round_steps(10**low, 10**high, room)[1]
            return [(0, [math.log10(value) for value in values if value > 0])]
        if self.axis.log and span * 3 <= room:
            marks = (
                power + math.log10(lead) for power in range(math.floor(low), math.ceil(high) + 1) for lead in (1, 2, 5)
            )
            return [(0, [mark for mark in marks if low <= mark <= high])]
        if self.axis.log:
            step = math.ceil(span / (room + 0.5))
            return [(step, [power for power in range(math.ceil(low), math.floor(high) + 1) if power % step == 0])]
        if self.axis.dates and 60 < span < 1e6 and abs(low) < 3e6:
            return [_calendar_steps(low, high, room)]
        return [_round_steps(low, high, min(room, span) if self.axis.whole else room)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.axis.names is not None:
            return [shortened(self.axis.names[int(value)], 22) for value in values]
        if self.axis.log:
            return [number(10 ** min(value, 308), 3) for value in values]
        if self.axis.dates:
            letters = 4 if spacing >= 360 else 7 if spacing >= 30 else None
            return [cell_text(value, "date")[:letters] for value in values]
        largest = max(map(abs, values), default=0) or 1
        figures = max(4, math.ceil(math.log10(max(largest / spacing, 1))) + 1)
        return [number(value, figures) for value in values]


def _round_steps(low: float, high: float, most: float) -> tuple[float, list[float]]:
    rough = max(high - low, 1e-300) / max(most, 1)
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(lead * decade for lead in (1, 2, 5, 10) if lead * decade >= rough * 0.999)
    return step, [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)][:100]


def _calendar_steps(low: float, high: float, most: float) -> tuple[float, list[float]]:
    """The first days of some months or years."""
    first, last = np.array([low, high]).astype("datetime64[D]").astype("datetime64[M]").astype(int).tolist()
    rough = (last - first) / most
    step = (
        next((months for months in (1, 2, 3, 6, 12) if months >= rough), None) or 12 * _round_steps(0, rough / 12, 1)[0]
    )
    months = np.array(
        [month for month in range(first + 1, last + 1) if (month + 1970 * 12) % step == 0], "datetime64[M]"
    )
    return 30.0 * step, months.astype("datetime64[D]").astype(float).tolist()


def cell_edges(values: Floats, axis: Axis) -> Range:
    positions = placed(values, axis)
    half = (positions[-1] - positions[0]) / (len(positions) - 1) / 2 if len(positions) > 1 else 0.5
    return float(positions[0] - half), float(positions[-1] + half)


def ranges_of(figure: Figure) -> list[Range]:
    """Where each axis should begin and end."""
    ranges = []
    field = next((layer for layer in figure.layers if isinstance(layer, Field)), None)
    for place, axis in enumerate((figure.x, figure.y)):
        if field:
            ranges.append(cell_edges((field.x, field.y)[place], axis))
        elif axis.range:
            low, high = placed(axis.range, axis).tolist()
            ranges.append((low, high))
        else:
            ranges.append(_roomy(list(_framed(figure, place)), axis))
    if figure.square and not field:
        return [(min(low for low, _ in ranges), max(high for _, high in ranges))] * 2
    return ranges


def _framed(figure: Figure, place: int) -> Iterator[Floats]:
    for layer in figure.layers:
        if isinstance(layer, Points) or (isinstance(layer, Line) and layer.frames):
            yield (layer.x, layer.y)[place]
            if isinstance(layer, Points) and layer.style == ("bar", "stem")[place]:
                yield np.zeros(1)
        elif isinstance(layer, Band) and layer.frames:
            yield from ([layer.x], [layer.low, layer.high])[place]


def _roomy(arrays: list[Floats], axis: Axis) -> Range:
    """A range with round ends, so that it seldom moves while the values do."""
    usable = [
        kept for values in arrays if len(kept := values[np.isfinite(values) & (values > 0 if axis.log else True)])
    ]
    if not usable:
        return 0.0, 1.0
    low, high = placed([min(values.min() for values in usable), max(values.max() for values in usable)], axis)
    if axis.log:
        low, step = max(low, high - 70, min(high, 0) - 16), 0.5 if high - low > 1 else 0.1
    else:
        span = max(high - low, 1e-9 * abs(high)) if high > low else abs(high) or 1.0
        low = low - 0.03 * span
        high = high + 0.03 * span
        step = 2.0 ** math.floor(math.log2(span / 8))
    return math.floor(low / step - 0.1) * step, math.ceil(high / step + 0.1) * step
