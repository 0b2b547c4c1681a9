"""The items that draw each kind of layer. They are made once and refilled, which keeps redraws quick.

They are placed in pixels, not in the data's units. Lines then keep their width on dense screens and in exported
files, which Qt's cosmetic pens do not, and large offsets such as timestamps lose no digits in an SVG.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsTextItem

from krr_gui.core.types import Floats, Indices
from krr_gui.ui.plotting.axes import cell_edges, placed
from krr_gui.ui.plotting.figure import Band, Field, Figure, Line, Note, Points, Range
from krr_gui.ui.plotting.thinning import density, extremes
from krr_gui.ui.theme import Look

MOST_DOTS = 4000  # more are drawn as a density, with the lonely ones kept
_EVERYWHERE = QRectF(-20, -20, 10_000, 10_000)  # the plot clips its items, so they need not measure themselves
_DASHES: tuple[list[int], ...] = ([], [4, 3], [1, 2], [6, 2, 1, 2], [10, 3], [2, 5], [6, 2, 1, 2, 1, 2], [14, 7])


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
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if dash % len(_DASHES):
            pen.setDashPattern(_DASHES[dash % len(_DASHES)])
        return pen

    def positions(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        return placed(x, self.figure.x), placed(y, self.figure.y)

    def pixels(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        """From positions. Qt draws lines to points far out of view very slowly, so those are brought nearer."""
        left, right = self.across
        bottom, top = self.up
        across = np.subtract(x, left) / (right - left)
        down = np.subtract(top, y) / (top - bottom)
        return np.clip(across, -200, 200) * self.width, np.clip(down, -20, 20) * self.height


class _Strokes(pg.PlotCurveItem):
    def stroke(self, points: tuple[Floats, Floats], pen: QPen, connect: str = "finite", smooth: bool = True) -> None:
        self.setSegmentedLineMode("on" if pen.style() == Qt.PenStyle.SolidLine else "off")
        self.setData(*points, pen=pen, connect=connect, antialias=smooth)

    def boundingRect(self) -> QRectF:
        return _EVERYWHERE


class LineItem(_Strokes):
    def fill(self, line: Line, canvas: Canvas) -> None:
        x, y = canvas.positions(line.x, line.y)
        if len(x) > max(100, canvas.width / 2) and not np.isnan(y).any():
            first, last = np.searchsorted(x, canvas.across)
            first = max(first - 1, 0)
            kept = first + extremes(y[first : last + 1], max(1, int(canvas.width / 4)))
            x = x[kept]
            y = y[kept]
        pen = canvas.pen(line.colour, line.width, line.dash, line.opacity)
        if not line.dash and line.opacity == 1:
            pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        self.stroke(canvas.pixels(x, y), pen)


class BandItem(QGraphicsPathItem):
    def paint(self, painter: QPainter, *arguments: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        super().paint(painter, *arguments)

    def fill(self, band: Band, canvas: Canvas) -> None:
        outline = canvas.positions(np.append(band.x, band.x[::-1]), np.append(band.low, band.high[::-1]))
        self.setPath(pg.arrayToQPath(*canvas.pixels(*outline)))
        self.setPen(Qt.PenStyle.NoPen)
        self.setBrush(tinted(getattr(canvas.look, band.colour), band.opacity))


class _Dots(pg.ScatterPlotItem):
    _sprites: object = None

    def place(self, points: tuple[Floats, Floats], symbol: Any, size: float, brush: Any) -> None:
        """Dots that have only moved keep their sprites. Setting those again is the slowest part of a redraw."""
        style = (len(points[0]), symbol, size, brush if isinstance(brush, QColor) else brush.tolist())
        if style == self._sprites:
            self.data["x"], self.data["y"] = points
            self.update()
        else:
            self._sprites = style
            self.setData(x=points[0], y=points[1], symbol=symbol, size=size, brush=brush, pen=None, antialias=True)

    def boundingRect(self) -> QRectF:
        return _EVERYWHERE

    def viewRect(self) -> QRectF:
        return _EVERYWHERE


_PARTS = {"cloud": pg.ImageItem, "stems": _Strokes, "rims": _Dots, "dots": _Dots}  # from the bottom up


class PointsItem(pg.ItemGroup):
    def __init__(self) -> None:
        super().__init__()
        self._parts: dict[str, Any] = {}

    def _part(self, name: str) -> Any:
        """Made when first wanted, as most layers need only one."""
        if name not in self._parts:
            self._parts[name] = part = _PARTS[name]()
            part.setParentItem(self)
            part.setZValue(list(_PARTS).index(name))
        return self._parts[name]

    def fill(self, points: Points, canvas: Canvas) -> None:
        x, y = canvas.positions(points.x, points.y)
        stemmed = points.style in ("stem", "bar")
        crowded = len(x) > MOST_DOTS and np.count_nonzero(~np.isnan(y)) > MOST_DOTS
        rim = "base" if points.style in ("star", "diamond") else points.colour if points.values is not None else None
        shown = {"stems": stemmed, "dots": not stemmed, "cloud": crowded and not stemmed, "rims": rim}
        for name, part in self._parts.items():
            part.setVisible(bool(shown[name]))
        if stemmed:
            self._fill_stems(x, y, points, canvas)
            return
        colour = getattr(canvas.look, points.colour)
        kept = self._fill_cloud(x, y, colour, canvas) if crowded else np.flatnonzero(np.isfinite(x + y))
        usual = 3.5 if len(x) > 1000 else 5 if len(x) > 300 else 6 if len(x) > 80 else 7.5
        symbol, size = {"ring": (_ring(), 16), "mark": ("o", 3.5), "star": ("star", 16), "diamond": ("d", 15)}.get(
            points.style, ("o", usual)
        )
        brush: Any = tinted(colour, 1 if points.style != "dot" else 0.55 if len(x) > 300 else 0.75)
        if points.values is not None:
            scale = next(layer.scale for layer in canvas.figure.layers if isinstance(layer, Field))
            brush = _shade_brushes()[np.interp(points.values[kept], scale.range or (0, 1), (0, 31)).round().astype(int)]
        at = canvas.pixels(x[kept], y[kept])
        zoom = canvas.look.zoom
        self._part("dots").place(at, symbol, size * zoom, brush)
        if rim:
            self._part("rims").place(
                at, symbol, (size + (3 if symbol == "o" else 6)) * zoom, tinted(getattr(canvas.look, rim))
            )

    def _fill_stems(self, x: Floats, y: Floats, points: Points, canvas: Canvas) -> None:
        if points.style == "bar":
            pitch = canvas.height / (canvas.up[1] - canvas.up[0])
            most = 22
            ends = np.column_stack([np.zeros(len(x)), x]).ravel(), y.repeat(2)
        else:
            pitch = canvas.width / (canvas.across[1] - canvas.across[0])
            most = 60
            first, last = np.searchsorted(x, canvas.across)
            kept = first + extremes(y[first:last], max(1, int(canvas.width)))
            ends = x[kept].repeat(2), np.column_stack([np.zeros(len(kept)), y[kept]]).ravel()
        width = min(0.7 * pitch, most) if pitch > 2.5 else 1.0
        self._part("stems").stroke(
            canvas.pixels(*ends), canvas.pen(points.colour, width / canvas.look.zoom), "pairs", pitch > 1
        )

    def _fill_cloud(self, x: Floats, y: Floats, colour: str, canvas: Canvas) -> Indices:
        shape = max(2, int(canvas.width / 3)), max(2, int(canvas.height / 3))
        counts, lonely = density(x, y, canvas.across, canvas.up, shape)
        picture = np.empty((*shape, 4), np.uint8)
        picture[..., :3] = QColor(colour).getRgb()[:3]  # type: ignore[index]
        picture[..., 3] = np.where(counts, 60 + 170 * np.log(counts.clip(1)) / math.log(max(counts.max(), 4)), 0)
        _show_picture(self._part("cloud"), picture, canvas.across, canvas.up, canvas)
        return lonely


@functools.cache
def _ring() -> QPainterPath:
    path = QPainterPath()
    for radius in (0.5, 0.37):
        path.addEllipse(QRectF(-radius, -radius, 2 * radius, 2 * radius))
    return path


@functools.cache
def _shade_brushes() -> Any:
    return np.array([pg.mkBrush(*colour) for colour in colour_map(False).getLookupTable(nPts=32)], object)


def _show_picture(item: Any, picture: Any, across: Range, up: Range, canvas: Canvas) -> None:
    (left, right), (bottom, top) = canvas.pixels(across, up)
    item.setImage(picture[:, ::-1], autoLevels=False, axisOrder="col-major")
    item.setRect(QRectF(left, top, right - left, bottom - top))


class FieldItem(pg.ImageItem):
    def fill(self, field: Field, canvas: Canvas) -> None:
        low, high = placed(field.scale.range, field.scale)
        shares = (placed(field.values, field.scale) - low) / ((high - low) or 1)
        colours = colour_map(field.scale.log).getLookupTable(nPts=256, alpha=True)
        picture = colours[(np.nan_to_num(shares).clip(0, 1) * 255).astype(int)]
        picture[np.isnan(shares), 3] = 0
        if len(picture) < 30:  # cells stay sharp in viewers that smooth images
            picture = picture.repeat(24, axis=0).repeat(24, axis=1)
        _show_picture(self, picture, cell_edges(field.x, canvas.figure.x), cell_edges(field.y, canvas.figure.y), canvas)


class NoteItem(pg.ItemGroup):
    def __init__(self) -> None:
        super().__init__()
        self.rule = _Strokes()
        self.text = QGraphicsTextItem(self)
        self.rule.setParentItem(self)

    def fill(self, note: Note, canvas: Canvas) -> None:
        across, down = map(float, canvas.pixels(*canvas.positions(note.x or 0, note.y or 0)))
        across = canvas.width * note.right if note.x is None else across
        self.rule.setVisible(note.x is not None and note.y is None)
        self.rule.stroke((np.full(2, across), np.array([0, canvas.height])), canvas.pen(note.colour, 1, 1))
        self.text.setFont(canvas.font)
        self.text.setDefaultTextColor(QColor(getattr(canvas.look, note.colour)))
        self.text.setPlainText(note.text)
        size = self.text.boundingRect()
        if note.y is None:
            self.text.setPos(across - size.width() if across > 0.7 * canvas.width else across, 0)
        else:
            self.text.setPos(across - note.centred * size.width() / 2, down - size.height() / 2)


ITEMS: dict[type, Any] = {Line: LineItem, Points: PointsItem, Band: BandItem, Field: FieldItem, Note: NoteItem}
