"""Filming the plots as a training run or a slider's sweep goes by, and saving that as a GIF."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QImage, QPainter
from PySide6.QtWidgets import QProgressDialog

from krr_gui.core.monitor import Monitor
from krr_gui.session.film import Film
from krr_gui.session.session import Session
from krr_gui.storage.atomic import write_bytes
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.widgets.file_dialogs import ask_to_save

WIDEST = 1400
FRAME_MS = 100
LAST_FRAME_MS = 1500


def save_animation(page: Page, session: Session, name: str) -> None:
    """`name` is the setting that changes, or "epochs" for the selected run as it trained."""
    stem = "training" if name == "epochs" else name
    ask_to_save(page.window(), "Save the animation", stem, {"gif": "GIF"}, partial(Camera, page, session, name))


class Camera(QProgressDialog):
    """Modal, since the window itself plays the frames."""

    def __init__(self, page: Page, session: Session, name: str, path: Path) -> None:
        super().__init__(page.window())
        self._page = page
        self._session = session
        self._path = path
        self._film = Film(session, name)
        self._images = list[QImage]()
        self.setWindowTitle("Saving an animation")
        self.setLabelText("Drawing the frames…")
        self.setRange(0, len(self._film.values))
        self.canceled.connect(self._end)
        self._timer = QTimer(self, interval=5)
        self._timer.timeout.connect(self._look)
        self._timer.start()
        self.open()
        self._film.show(0)

    def _look(self) -> None:
        if not self._session.idle or self._page.is_behind:
            return
        if self._film.caption:  # there is none where the fit failed
            self._images.append(self._picture(self._film.caption))
        if (following := self._film.place + 1) < len(self._film.values):
            self._film.show(following)
            self.setValue(following)
            return
        self._end()
        if images := self._images:
            self._session.writer.export(self._path, partial(write_gif, images, self._path))

    def _end(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._film.end()
            self.hide()
            self.deleteLater()

    def _picture(self, caption: str) -> QImage:
        area = self._page.area
        look = self._page.theme.look
        for button in (buttons := [button for button in area.buttons if button.isVisible()]):
            button.hide()
        plots = area.grab().toImage()
        for button in buttons:
            button.show()
        font = QFont(area.font())
        font.setBold(True)
        strip = 1.8 * area.fontMetrics().height()
        scale = min(plots.devicePixelRatio(), WIDEST / area.width())
        image = QImage(round(area.width() * scale), round((area.height() + strip) * scale), QImage.Format.Format_RGB888)
        image.fill(QColor(look.base))
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.scale(scale, scale)
            painter.drawImage(QRectF(0, strip, area.width(), area.height()), plots)
            painter.setFont(font)
            painter.setPen(QColor(look.link))
            painter.drawText(QRectF(12, 0, area.width(), strip), Qt.AlignmentFlag.AlignVCenter, caption)
        return image


def write_gif(images: Sequence[QImage], path: Path, monitor: Monitor) -> None:
    from PIL import Image

    def opened(image: QImage) -> Image.Image:
        size = (image.width(), image.height())
        pixels = bytes(image.constBits())
        return Image.frombytes("RGB", size, pixels, "raw", "RGB", image.bytesPerLine())

    # One palette for all the frames, or the colours would flicker.
    samples = [opened(images[place]) for place in (0, len(images) // 2, -1)]
    sheet = Image.new("RGB", (samples[0].width, 3 * samples[0].height))
    for place, sample in enumerate(samples):
        sheet.paste(sample, (0, place * sample.height))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE)
    frames = []
    for done, image in enumerate(images):
        monitor.progress(done / len(images), f"Saving {path.name}")
        frames.append(opened(image).quantize(palette=palette, dither=Image.Dither.NONE))
    times = [*[FRAME_MS] * (len(frames) - 1), LAST_FRAME_MS]
    frames[0].save(content := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)
    monitor.check()
    write_bytes(path, content.getvalue())
