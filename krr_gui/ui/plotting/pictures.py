"""A figure on a white page, as PNG, SVG or PDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QMarginsF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from krr_gui.ui.plotting.figure import Figure, Range
from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.theme import PAPER

PICTURE_FORMATS = {"png": "PNG image", "svg": "SVG drawing", "pdf": "PDF"}
SIZE = QSize(600, 400)


@contextmanager
def _laid_out(figure: Figure, ranges: tuple[Range, Range] | None) -> Iterator[PlotView]:
    figure = replace(figure, layers=[layer for layer in figure.layers if getattr(layer, "style", "") != "ring"])
    view = PlotView(PAPER)
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(SIZE)
    view.show()
    try:
        view.draw(figure)
        if ranges:
            view.box.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
        view.grid.activate()
        view.draw(figure, hold=True)
        yield view
    finally:
        view.hide()
        view.deleteLater()
        QCoreApplication.sendPostedEvents(view, QEvent.Type.DeferredDelete)


def _paint(view: PlotView, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.LosslessImageRendering)
        for item in view.scene().items():
            if hasattr(item, "setExportMode"):  # draws dots as shapes, not from a cache of small images
                item.setExportMode(True, {"antialias": True, "painter": painter})
        page = QRectF(0, 0, SIZE.width(), SIZE.height())
        view.scene().prepareForPaint()
        view.scene().render(painter, page, page)


def as_image(figure: Figure, ranges: tuple[Range, Range] | None = None, sharpness: int = 4) -> QImage:
    with _laid_out(figure, ranges) as view:
        image = QImage(SIZE * sharpness, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(sharpness)
        image.fill(Qt.GlobalColor.white)
        _paint(view, image)
        image.setDotsPerMeterX(dots := round(view.logicalDpiX() * sharpness / 0.0254))
        image.setDotsPerMeterY(dots)
    return image


def as_png(image: QImage) -> bytes:
    """Safe on any thread."""
    image.save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def as_drawing(figure: Figure, kind: str, ranges: tuple[Range, Range] | None = None) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    with _laid_out(figure, ranges) as view:
        device: QSvgGenerator | QPdfWriter
        if kind == "svg":
            device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the version that can clip
            device.setOutputDevice(buffer)
            device.setSize(SIZE)
            device.setViewBox(QRect(0, 0, SIZE.width(), SIZE.height()))
        else:
            device = QPdfWriter(buffer)
            device.setPageSize(
                QPageSize(
                    QSizeF(SIZE) * 72 / view.logicalDpiX(),
                    QPageSize.Unit.Point,
                    matchPolicy=QPageSize.SizeMatchPolicy.ExactMatch,
                )
            )
            device.setPageMargins(QMarginsF())
        device.setResolution(view.logicalDpiX())
        _paint(view, device)
    return bytes(buffer.data().data())
