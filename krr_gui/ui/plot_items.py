"""The pyqtgraph items that draw each kind of layer. They are made once and refilled, which keeps redraws quick."""

import functools
import html
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from krr_gui.core.thinning import density, extremes
from krr_gui.core.types import Floats
from krr_gui.io.table import cell_text, shortened
from krr_gui.io.wording import number
from krr_gui.ui.figure import Axis, Band, Field, Figure, Line, Note, Points, Range
from krr_gui.ui.theme import Look

MOST_DOTS = 4000  # more are drawn as a density, with the lonely ones kept
_DASHES: tuple[list[int], ...] = ([], [4, 3], [1, 2], [6, 2, 1, 2], [10, 3], [2, 5], [6, 2, 1, 2, 1, 2], [14, 7])


def placed(values: Any, axis: Axis) -> Floats:
    """Values as positions along an axis. On a log axis, zero lies far below the rest."""
    return np.asarray(np.log10(np.maximum(values, 1e-300)) if axis.log else values, float)


def tinted(colour: str, opacity: float = 1.0) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


@functools.cache
def colour_map(reverse: bool) -> Any:
    viridis = pg.colormap.get("viridis")
    return pg.ColorMap(viridis.pos, viridis.getColors()[:: -1 if reverse else 1])


@dataclass(frozen=True)
class Canvas:
    """What an item needs to know about the plot that it is on."""

    figure: Figure
    look: Look
    font: QFont
    across: Range
    up: Range
    width: float
    height: float

    def pen(self, colour: str, width: float = 1.0, dash: int = 0, opacity: float = 1.0) -> QPen:
        pen = QPen(tinted(getattr(self.look, colour), opacity), width * self.look.zoom)
        pen.setCosmetic(True)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if dash % len(_DASHES):
            pen.setDashPattern(_DASHES[dash % len(_DASHES)])
        return pen

    def near(self, y: Floats) -> Floats:
        """Qt draws lines to points far out of view very slowly."""
        low, high = self.up
        return np.clip(y, low - 20 * (high - low), high + 20 * (high - low))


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
        room = max(2.0, size / (letter * (2.6 if upright else 7.5)))
        span = max(high - low, 1e-300)
        if self.axis.names is not None:
            every = math.ceil(len(self.axis.names) / (room * (2 if upright else 1)))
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
        return [_round_steps(low, high, min(room, span) if self.axis.whole else room)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.axis.names is not None:
            return [shortened(self.axis.names[int(value)], 22) for value in values]
        if self.axis.log:
            return [number(10 ** min(value, 308), 3) for value in values]
        if self.axis.dates:
            return [cell_text(value, "date") for value in values]
        largest = max(map(abs, values), default=0) or 1
        figures = max(4, math.ceil(math.log10(max(largest / spacing, 1))) + 1)
        return [number(value, figures) for value in values]


def _round_steps(low: float, high: float, most: float) -> tuple[float, list[float]]:
    rough = max(high - low, 1e-300) / max(most, 1)
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(lead * decade for lead in (1, 2, 5, 10) if lead * decade >= rough * 0.999)
    return step, [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)][:100]


class LineItem(pg.PlotCurveItem):
    def fill(self, line: Line, canvas: Canvas) -> None:
        x, y = placed(line.x, canvas.figure.x), placed(line.y, canvas.figure.y)
        if len(x) > max(100, canvas.width / 2) and not np.isnan(y).any():
            first, last = np.searchsorted(x, canvas.across)
            first = max(first - 1, 0)
            kept = first + extremes(y[first : last + 1], max(1, int(canvas.width / 4)))
            x, y = x[kept], y[kept]
        self.setSegmentedLineMode("off" if line.dash else "on")
        pen = canvas.pen(line.colour, line.width, line.dash, line.opacity)
        if not line.dash and line.opacity == 1:
            pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        self.setData(x, canvas.near(y), pen=pen, connect="finite", antialias=True)


class BandItem(QGraphicsPathItem):
    def paint(self, painter: QPainter, *arguments: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        super().paint(painter, *arguments)

    def fill(self, band: Band, canvas: Canvas) -> None:
        x = placed(np.concatenate([band.x, band.x[::-1]]), canvas.figure.x)
        self.setPath(
            pg.arrayToQPath(x, canvas.near(placed(np.concatenate([band.low, band.high[::-1]]), canvas.figure.y)))
        )
        self.setPen(Qt.PenStyle.NoPen)
        self.setBrush(tinted(getattr(canvas.look, band.colour), band.opacity))


class PointsItem(pg.ItemGroup):
    def __init__(self) -> None:
        super().__init__()
        self.cloud, self.stems, self.dots = (
            pg.ImageItem(axisOrder="col-major"),
            pg.PlotCurveItem(),
            pg.ScatterPlotItem(),
        )
        for part in (self.cloud, self.stems, self.dots):
            part.setParentItem(self)
        self.dots.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.stems.setSegmentedLineMode("on")

    def fill(self, points: Points, canvas: Canvas) -> None:
        x, y = placed(points.x, canvas.figure.x), placed(points.y, canvas.figure.y)
        colour, zoom = getattr(canvas.look, points.colour), canvas.look.zoom
        stemmed = points.style in ("stem", "bar")
        self.stems.setVisible(stemmed)
        self.dots.setVisible(not stemmed)
        self.cloud.setVisible(not stemmed and len(x) > MOST_DOTS)
        if stemmed:
            self._fill_stems(x, y, points, canvas)
            return
        kept = np.flatnonzero(np.isfinite(x + y)) if len(x) <= MOST_DOTS else self._fill_cloud(x, y, colour, canvas)
        size = 3.5 if len(x) > 1000 else 5 if len(x) > 300 else 6 if len(x) > 80 else 7.5
        look: dict[str, Any] = {
            "symbol": "o",
            "size": size * zoom,
            "pen": None,
            "brush": tinted(colour, 0.55 if len(x) > 300 else 0.75),
        }
        if points.style == "ring":
            look |= {"size": 14 * zoom, "pen": canvas.pen(points.colour, 2), "brush": None}
        elif points.style == "mark":
            look |= {"size": 3.5 * zoom, "brush": tinted(colour)}
        elif points.style in ("star", "diamond"):
            look |= {
                "symbol": "star" if points.style == "star" else "d",
                "size": 17 * zoom,
                "pen": canvas.pen("base"),
                "brush": tinted(colour),
            }
        elif points.values is not None:
            scale = next(layer.scale for layer in canvas.figure.layers if isinstance(layer, Field))
            shades = np.interp(points.values[kept], scale.range or (0, 1), (0, 31)).round().astype(int)
            look |= {
                "size": (size + 2) * zoom,
                "pen": canvas.pen(points.colour, 1.2),
                "brush": _shade_brushes()[shades],
            }
        self.dots.setData(x=x[kept], y=y[kept], antialias=True, **look)

    def _fill_stems(self, x: Floats, y: Floats, points: Points, canvas: Canvas) -> None:
        if points.style == "bar":
            pitch, most = canvas.height / (canvas.up[1] - canvas.up[0]), 22
            ends = np.column_stack([np.zeros(len(x)), x]).ravel(), y.repeat(2)
        else:
            pitch, most = canvas.width / (canvas.across[1] - canvas.across[0]) * (x[1] - x[0] if len(x) > 1 else 1), 60
            first, last = np.searchsorted(x, canvas.across)
            kept = first + extremes(y[first:last], max(1, int(canvas.width)))
            ends = x[kept].repeat(2), np.column_stack([np.zeros(len(kept)), canvas.near(y[kept])]).ravel()
        width = min(0.7 * pitch, most) if pitch > 2.5 else 1.0
        self.stems.setData(
            *ends, connect="pairs", pen=canvas.pen(points.colour, width / canvas.look.zoom), antialias=bool(pitch > 1)
        )

    def _fill_cloud(self, x: Floats, y: Floats, colour: str, canvas: Canvas) -> Any:
        shape = max(2, int(canvas.width / 3)), max(2, int(canvas.height / 3))
        counts, lonely = density(x, y, canvas.across, canvas.up, shape)
        picture = np.empty((*shape, 4), np.uint8)
        picture[..., :3] = QColor(colour).getRgb()[:3]  # type: ignore[index]
        picture[..., 3] = np.where(counts, 60 + 170 * np.log(counts.clip(1)) / math.log(max(counts.max(), 4)), 0)
        self.cloud.setImage(picture, autoLevels=False)
        self.cloud.setRect(_rectangle(canvas.across, canvas.up))
        return lonely


@functools.cache
def _shade_brushes() -> Any:
    return np.array([pg.mkBrush(*colour) for colour in colour_map(False).getLookupTable(nPts=32)], object)


def _rectangle(across: Range, up: Range) -> QRectF:
    return QRectF(across[0], up[0], across[1] - across[0], up[1] - up[0])


def cell_edges(values: Floats, axis: Axis) -> Range:
    positions = placed(values, axis)
    half = (positions[-1] - positions[0]) / (len(positions) - 1) / 2 if len(positions) > 1 else 0.5
    return float(positions[0] - half), float(positions[-1] + half)


class FieldItem(pg.ImageItem):
    def fill(self, field: Field, canvas: Canvas) -> None:
        low, high = placed(field.scale.range, field.scale)
        shares = (placed(field.values, field.scale) - low) / ((high - low) or 1)
        picture = colour_map(field.scale.log).getLookupTable(nPts=256, alpha=True)[
            (np.nan_to_num(shares).clip(0, 1) * 255).astype(int)
        ]
        picture[np.isnan(shares), 3] = 0
        self.setImage(picture, autoLevels=False, axisOrder="col-major")
        self.setRect(_rectangle(cell_edges(field.x, canvas.figure.x), cell_edges(field.y, canvas.figure.y)))


class NoteItem(pg.ItemGroup):
    def __init__(self) -> None:
        super().__init__()
        self.rule, self.text = pg.PlotCurveItem(), pg.TextItem()
        self.rule.setParentItem(self)
        self.text.setParentItem(self)

    def fill(self, note: Note, canvas: Canvas) -> None:
        x = canvas.across[note.right] if note.x is None else float(placed(note.x, canvas.figure.x))
        y = canvas.up[1] if note.y is None else float(placed(note.y, canvas.figure.y))
        self.rule.setVisible(note.x is not None and note.y is None)
        self.rule.setData([x, x], list(canvas.up), pen=canvas.pen(note.colour, 1, 1))
        leftwards = x > canvas.across[0] + 0.7 * (canvas.across[1] - canvas.across[0])
        self.text.setFont(canvas.font)
        self.text.setHtml(f"<span style='color: {getattr(canvas.look, note.colour)}'>{html.escape(note.text)}</span>")
        self.text.setAnchor((float(leftwards), 0.0) if note.y is None else (0.0, 0.5))
        self.text.setPos(x, y)


ITEMS: dict[type, Any] = {Line: LineItem, Points: PointsItem, Band: BandItem, Field: FieldItem, Note: NoteItem}
