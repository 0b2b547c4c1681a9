"""A widget that draws a `Figure`."""

import html
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QFont, QFontMetrics, QMouseEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QApplication, QGraphicsGridLayout, QGraphicsItem, QGraphicsTextItem, QRubberBand, QToolTip

from krr_gui.ui.plotting.axes import PlainAxis, ranges_of
from krr_gui.ui.plotting.colour_bar import ColourBar
from krr_gui.ui.plotting.figure import Axis, Band, Field, Figure, Line, Points, Range
from krr_gui.ui.plotting.items import ITEMS, Canvas
from krr_gui.ui.plotting.picking import cell_at, nearest_point, points_within
from krr_gui.ui.theme import Look
from krr_gui.ui.widgets.basics import plain_tip, reporting
from krr_gui.wording import shortened

_DASH_SWATCHES = ("—", "- -", "···", "–·–", "— —", "· ·", "–··", "—&nbsp; —")


class PlotView(pg.GraphicsView):
    """Drag pans, the wheel zooms, and a double click shows everything again. Shift and a drag picks points."""

    menu_wanted = Signal(object, object)  # this view, and where on the screen
    pointed = Signal(float, float)  # where the mouse is, in the units of the axes

    def __init__(self, look: Look) -> None:
        self.figure: Figure | None = None
        super().__init__()
        # Not a `PlotItem`, which spends most of its time building menus and axes that are never shown
        self.plot = pg.GraphicsWidget()
        self.box = pg.ViewBox(enableMenu=False)
        self.axes = {side: PlainAxis(side) for side in ("left", "bottom")}
        self.grid = QGraphicsGridLayout(self.plot)
        self.grid.setSpacing(0)
        self.grid.addItem(self.box, 0, 1)
        for side, place in (("left", (0, 0)), ("bottom", (1, 1))):
            self.axes[side].linkToView(self.box)
            self.axes[side].setZValue(0.5)
            self.axes[side].setFlag(QGraphicsItem.GraphicsItemFlag.ItemNegativeZStacksBehindParent)
            self.grid.addItem(self.axes[side], *place)
        self.grid.setRowStretchFactor(0, 1)
        self.grid.setColumnStretchFactor(1, 1)
        self.setCentralItem(self.plot)
        self.setMinimumSize(120, 90)
        self.box.disableAutoRange()
        self._heading = QGraphicsTextItem(self.plot)
        self._message = QGraphicsTextItem(self.plot)
        self._sheet = pg.ItemGroup()
        self._sheet.setParentItem(self.box)
        self._items: list[Any] = []
        self._colour_bar: Any = None
        self._dressed: object = None
        self._zoomed = False
        self._pressed = QPointF()
        self._band: QRubberBand | None = None
        self._refill = QTimer(self, singleShot=True, interval=0)
        self._refill.timeout.connect(self._fill)
        self.box.sigRangeChangedManually.connect(self._moved_by_hand)
        self.box.sigResized.connect(self._fill)
        self.look = look

    def set_look(self, look: Look) -> None:
        self.look = look
        if self.figure:
            self.draw(self.figure, hold=True)

    def draw(self, figure: Figure, hold: bool = False) -> None:
        """With `hold`, the axes stay as they are, so that the eye can see what moves."""
        before = self.figure
        self.figure = figure
        same_axes = bool(before and before.layers and (before.x.name, before.y.name) == (figure.x.name, figure.y.name))
        self._zoomed = self._zoomed and same_axes
        self._dress(figure)
        if not (same_axes and (hold or self._zoomed)):
            self._frame(figure)
        self._fill()

    @property
    def chosen_ranges(self) -> tuple[Range, Range] | None:
        """What the user has zoomed to, if anything."""
        across, up = self.box.viewRange()
        return (across, up) if self._zoomed else None

    def text_font(self) -> QFont:
        font = QApplication.font()
        font.setPointSizeF(font.pointSizeF() * 0.92 * self.look.zoom)
        return font

    def _dress(self, figure: Figure) -> None:
        """The heading, legend and axes, which seldom change and are slow to lay out."""
        look = self.look
        legend = {
            layer.legend: (_swatch(layer), layer.colour)
            for layer in figure.layers
            if isinstance(layer, Line | Points | Band) and layer.legend
        }
        scale = next((layer.scale for layer in figure.layers if isinstance(layer, Field)), None)
        axes = [(axis.name, axis.log, axis.names, axis.dates, axis.whole) for axis in (figure.x, figure.y)]
        dressing = (look, figure.title, legend, axes, figure.message, bool(figure.layers), scale, figure.square)
        if dressing == self._dressed:
            return
        self._dressed, font = dressing, self.text_font()
        self.setBackground(look.base)
        self.setAccessibleName(f"Plot: {figure.title}")
        keys = "".join(
            " &nbsp;&nbsp;<span style='white-space: nowrap'><span style='color: "
            f"{getattr(look, colour)}'>{swatch}</span>&nbsp;{html.escape(name)}</span>"
            for name, (swatch, colour) in legend.items()
        )
        self._write(
            self._heading, f"<b style='color: {look.text}'>{html.escape(shortened(figure.title, 90))}</b> {keys}"
        )
        self._write(self._message, f"<center>{html.escape(figure.message)}</center>")
        for side, axis in (("bottom", figure.x), ("left", figure.y)):
            self._dress_axis(self.axes[side], axis, font, bool(figure.layers))
        self._dress_colour_bar(scale, font)
        self._place_text()

    def _place_text(self) -> None:
        self._heading.setTextWidth(self.width() - 32 * self.look.zoom)
        self._heading.setPos(8, 0)
        top = self._heading.boundingRect().height() + 3
        right = 16 * self.look.zoom
        bottom = 2.0
        if self.figure and self.figure.square:
            bar = self._colour_bar.preferredWidth() if self._colour_bar and self._colour_bar.isVisible() else 0
            wide = self.width() - 4 - right - self.axes["left"].fixedWidth - bar
            high = self.height() - top - bottom - self.axes["bottom"].fixedHeight
            right = right + max(0, wide - high)
            bottom = bottom + max(0, high - wide)
        self.grid.setContentsMargins(4, top, right, bottom)
        for side, room in (("bottom", self.width() - right), ("left", self.height() - top - bottom)):
            item = self.axes[side]
            name = QFontMetrics(item.label.font()).elidedText(
                item.axis.name, Qt.TextElideMode.ElideRight, int(room) - 30
            )
            item.setLabel(html.escape(name), color=self.look.muted)
        self._message.setTextWidth(self.width() * 0.7)
        self._message.setPos(self.width() * 0.19, (self.height() - self._message.boundingRect().height() - 16) / 2)

    def _write(self, item: QGraphicsTextItem, markup: str) -> None:
        item.setFont(self.text_font())
        item.setDefaultTextColor(QColor(self.look.muted))
        item.setHtml(markup)
        item.setZValue(10)

    def _dress_axis(self, item: Any, axis: Axis, font: QFont, ticks: bool) -> None:
        item.axis = axis
        item.setPen(QPen(QColor(self.look.faint), 1))
        item.setTickPen(QPen(QColor(self.look.muted if ticks else self.look.base), 1))
        item.setTextPen(self.look.muted)
        item.setStyle(tickFont=font, showValues=ticks, hideOverlappingLabels=False, tickLength=0)
        item.setGrid(30 if ticks else False)
        item.label.setFont(font)
        line = self._heading.font().pointSizeF() * self.logicalDpiY() / 72
        if item.orientation == "bottom":
            item.setHeight(((1.4 if axis.name else 0) + (0.3 if axis.names == () else 1.7)) * line)
        else:
            letters = min(22, max(map(len, axis.names), default=0)) if axis.names is not None else 6
            item.setWidth(((1.9 if axis.name else 0) + 0.62 * letters + 0.5) * line)

    def _dress_colour_bar(self, scale: Axis | None, font: QFont) -> None:
        if scale and self._colour_bar is None:
            self._colour_bar = ColourBar()
            self.grid.addItem(self._colour_bar, 0, 2)
        if self._colour_bar:
            self._colour_bar.setVisible(scale is not None)
            self._colour_bar.setMaximumWidth(1000 if scale else 0)
        if scale:
            self._dress_axis(self._colour_bar.scale, scale, font, True)
            self._colour_bar.fill(scale)

    def _frame(self, figure: Figure) -> None:
        if (ranges := ranges_of(figure)) != [tuple(each) for each in self.box.viewRange()]:
            self.box.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)

    def _fill(self) -> None:
        if self.figure is None:
            return
        across, up = map(tuple, self.box.viewRange())
        size = max(self.box.width(), 1), max(self.box.height(), 1)
        canvas = Canvas(self.figure, self.look, self.text_font(), across, up, *size)
        spare = self._items
        self._items = []
        for depth, layer in enumerate(self.figure.layers):
            item = next((item for item in spare if type(item) is ITEMS[type(layer)]), None)
            if item is None:
                (item := ITEMS[type(layer)]()).setParentItem(self._sheet)
            else:
                spare.remove(item)
            item.setZValue(depth)
            item.show()
            item.fill(layer, canvas)
            self._items.append(item)
        for item in spare:
            item.hide()
        self._items += spare

    def _moved_by_hand(self) -> None:
        self._zoomed = True
        self._refill.start()

    def data_position(self, position: QPointF) -> tuple[float, float]:
        point = self.box.mapSceneToView(self.mapToScene(position.toPoint()))
        return point.x(), point.y()

    def point_at(self, position: QPointF, colour: str | None = None) -> tuple[Points, int] | None:
        inside = self.box.sceneBoundingRect().adjusted(-5, -5, 5, 5).contains(position)
        return (
            nearest_point(self.figure, self.data_position(position), self.box.viewPixelSize(), colour)
            if self.figure and inside
            else None
        )

    def _cell_at(self, position: QPointF) -> tuple[Field, int, int] | None:
        inside = self.box.sceneBoundingRect().contains(position)
        return cell_at(self.figure, self.data_position(position)) if self.figure and inside else None

    def description_at(self, position: QPointF) -> str:
        if (point := self.point_at(position)) and point[0].describe:
            return point[0].describe(point[1])
        if (cell := self._cell_at(position)) and cell[0].describe:
            return cell[0].describe(*cell[1:])
        return ""

    @reporting
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._band:
            self._band.setGeometry(QRectF(self._pressed, event.position()).normalized().toRect())
            return
        super().mouseMoveEvent(event)
        if not event.buttons():
            QToolTip.showText(event.globalPosition().toPoint(), plain_tip(self.description_at(event.position())), self)
            if self.figure and self.figure.layers and self.box.sceneBoundingRect().contains(event.position()):
                x, y = self.data_position(event.position())
                self.pointed.emit(
                    10 ** min(x, 300) if self.figure.x.log else x, 10 ** min(y, 300) if self.figure.y.log else y
                )

    @reporting
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        if event.button() == Qt.MouseButton.LeftButton and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._band = self._band or QRubberBand(QRubberBand.Shape.Rectangle, self)
            self._band.resize(0, 0)
            self._band.show()
        elif event.button() != Qt.MouseButton.RightButton:
            super().mousePressEvent(event)

    @reporting
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._band:
            self._band.deleteLater()
            self._band = None
            self._pick_within(self.data_position(self._pressed), self.data_position(event.position()))
        else:
            super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and (event.position() - self._pressed).manhattanLength() < 4:
            if (point := self.point_at(event.position())) and point[0].choose:
                point[0].choose([point[1]], bool(event.modifiers()))
            elif (cell := self._cell_at(event.position())) and cell[0].choose:
                cell[0].choose(*cell[1:])

    @reporting
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_everything()

    def _pick_within(self, corner: tuple[float, float], opposite: tuple[float, float]) -> None:
        for layer, places in points_within(self.figure, corner, opposite) if self.figure else ():
            if layer.choose:
                layer.choose(places, True)

    def show_everything(self) -> None:
        self._zoomed = False
        if self.figure:
            self.draw(self.figure)

    @reporting
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(self, event.globalPos())

    @reporting
    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.figure:
            self._place_text()


def _swatch(layer: Line | Points | Band) -> str:
    if isinstance(layer, Points):
        return {"ring": "○", "star": "★", "diamond": "◆", "dot": "●", "mark": "•"}.get(layer.style, "■")
    return (
        "<span style='color: #40808890'>■</span>" if isinstance(layer, Band) else f"<b>{_DASH_SWATCHES[layer.dash]}</b>"
    )
