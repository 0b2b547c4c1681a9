"""The errors of a model, in one line above its plots."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from krr_gui.core.metrics import Scores
from krr_gui.core.settings import Settings
from krr_gui.study.descriptions import score_texts
from krr_gui.study.run import Run
from krr_gui.ui.theme import Theme


class ScoresStrip(QWidget):
    """Painted, not made of labels: it changes with every frame, and must not make the window lay itself out again."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.rows: dict[str, dict[str, str]] = {}
        self.setAccessibleName("Errors")
        self.setToolTip(
            "Errors on the rows that the model learned from (train), and on those held back from it (test)."
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def display(self, settings: Settings, **scores: Scores | None) -> None:
        rows = {part: score_texts(values, settings) for part, values in scores.items()}
        if rows == self.rows:
            return
        self.rows = rows
        self.setAccessibleDescription(
            "; ".join(f"{part} {name} {text}" for part, row in self.rows.items() for name, text in row.items())
        )
        self.update()

    def display_run(self, run: Run | None, settings: Settings) -> None:
        train, test = (run.result.train, run.result.test) if run and run.result else (None, None)
        self.display(run.model.settings if run else settings, train=train, test=test)

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(42 * line, round(3.5 * line))

    def minimumSizeHint(self) -> QSize:
        return QSize(26 * self.fontMetrics().height(), self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        look, plain, strong = self._theme.look, self.font(), QFont(self.font())
        strong.setWeight(QFont.Weight.DemiBold)
        strong.setPointSizeF(plain.pointSizeF() * 1.08)
        line, margin = self.height() / 3, QFontMetricsF(strong).horizontalAdvance("Train") * 1.5
        width = (self.width() - margin) / 5
        with QPainter(self) as painter:

            def write(row: int, left: float, text: str, colour: str, font: QFont) -> None:
                painter.setFont(font)
                painter.setPen(QColor(colour))
                painter.drawText(QRectF(left, row * line, 2 * width, line), Qt.AlignmentFlag.AlignVCenter, text)

            for row, (part, texts) in enumerate(self.rows.items(), 1):
                write(row, 0, part.capitalize(), getattr(look, part), strong)
                for place, (name, text) in enumerate(texts.items()):
                    write(row, margin + place * width, text, look.text, strong)
                    if row == 1:
                        write(0, margin + place * width, name, look.muted, plain)
