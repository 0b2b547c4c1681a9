"""The manual, read inside the app."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from krr_gui.places import bundled
from krr_gui.ui.widgets.basics import label
from krr_gui.ui.widgets.choices import Choice
from krr_gui.ui.widgets.layout import STRETCH, column, row

PAGES = {
    "guide.md": "Guide",
    "mathematics.md": "Mathematics",
    "data.md": "Data files",
    "formats.md": "Exports and formats",
    "scripting.md": "Command line and Python",
    "performance.md": "Performance",
    "architecture.md": "Architecture",
}
PICTURE_WIDTH = 760


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource:
            return super().loadResource(kind, name)
        picture = QImage(str(bundled("docs") / "images" / QUrl(name).fileName()))
        picture = picture.scaledToWidth(
            round(PICTURE_WIDTH * self.devicePixelRatio()), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(self.devicePixelRatio())
        return picture


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("krr-gui manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.pages = Choice("Page", "A page of the manual.", PAGES, letters=24)
        self.text = _Browser()
        self.text.setAccessibleName("Manual")
        self.pages.chosen.connect(self._open)
        self.text.sourceChanged.connect(self._opened)
        self.setLayout(column(row(label("Page"), self.pages, STRETCH), self.text, margins=(12, 10, 12, 12), spacing=8))
        self.resize(PICTURE_WIDTH + 90, 640)
        self._open(next(iter(PAGES)))

    def _open(self, page: str) -> None:
        self.text.setSource(QUrl.fromLocalFile(bundled("docs") / page))

    def _opened(self, source: QUrl) -> None:
        """Qt sets Markdown with no room to breathe."""
        self.pages.display(source.fileName())
        self.text.document().setDocumentMargin(18)
        block = self.text.document().begin()
        while block.isValid():
            if (style := block.blockFormat()).headingLevel():
                style.setTopMargin(20)
                style.setBottomMargin(8)
                QTextCursor(block).setBlockFormat(style)
            block = block.next()
