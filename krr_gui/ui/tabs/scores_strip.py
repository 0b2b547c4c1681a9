"""The errors of a model, in one line above its plots."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from krr_gui.core.scaling.transform import Transform
from krr_gui.core.settings import Settings
from krr_gui.core.target import Target
from krr_gui.study.descriptions import score_texts, validation_text
from krr_gui.study.run import Run
from krr_gui.ui.theme import Theme

VALIDATION = "Validation RMSE"
WIDTHS = (1.1, 1.1, 1.1, 0.9, 1.85, 1.65)  # of the five errors, and of the validation
NARROW_WIDTHS = (0, 1, 0, 0.95, 1.7, 1.8)


class ScoresStrip(QWidget):
    """Painted, not made of labels: it changes with every frame, and must not make the window lay itself out again."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.rows: dict[str, dict[str, str]] = {}
        self.validation = ("", "")
        self._hollow: list[str] = []  # the parts whose accuracy is no success
        self.setAccessibleName("Errors")
        self.setToolTip(
            "Errors on the rows that the model learned from (train), and on those held back from it (test). "
            "Validation holds out training rows in turn, so use it to choose between runs."
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def display_run(self, run: Run | None, settings: Settings) -> None:
        train, test = (run.result.train, run.result.test) if run and run.result else (None, None)
        target = run.model.target if run else settings.target_with(Target(""), Transform())
        found = run.validation if run else None
        rows = {"train": score_texts(train, target), "test": score_texts(test, target)}
        validation = (validation_text(found), found.method if found else "")
        if (rows, validation) == (self.rows, self.validation):
            return
        self.rows = rows
        self.validation = validation
        self._hollow = [
            part for part, scores in (("train", train), ("test", test)) if scores and scores.accuracy_is_hollow
        ]
        texts = [f"{part} {name} {text}" for part, row in rows.items() for name, text in row.items()]
        self.setAccessibleDescription("; ".join([*texts, f"{VALIDATION} {', '.join(validation)}"]))
        self.update()

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(50 * line, round(3.3 * line))

    def minimumSizeHint(self) -> QSize:
        return QSize(24 * self.fontMetrics().height(), self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        look = self._theme.look
        plain = self.font()
        strong = QFont(self.font())
        strong.setWeight(QFont.Weight.DemiBold)
        strong.setPointSizeF(plain.pointSizeF() * 1.08)
        line = self.height() / 3
        margin = QFontMetricsF(strong).horizontalAdvance("Train") * 1.5
        widths = WIDTHS if self.width() >= 48 * self.fontMetrics().height() else NARROW_WIDTHS
        width = (self.width() - margin) / sum(widths)
        lefts = [margin + width * sum(widths[:place]) for place in range(len(widths))]
        with QPainter(self) as painter:

            def write(row: int, left: float, text: str, colour: str, font: QFont) -> None:
                painter.setFont(font)
                painter.setPen(QColor(colour))
                painter.drawText(QRectF(left, row * line, 3 * width, line), Qt.AlignmentFlag.AlignVCenter, text)

            for row, (part, texts) in enumerate(self.rows.items(), 1):
                write(row, 0, part.capitalize(), getattr(look, part), strong)
                for place, (name, text) in enumerate(texts.items()):
                    if not widths[place]:
                        continue
                    is_hollow = place == len(texts) - 1 and part in self._hollow
                    write(
                        row, lefts[place], text, look.muted if is_hollow else look.text, plain if is_hollow else strong
                    )
                    if row == 1:
                        write(0, lefts[place], name, look.muted, plain)
            write(0, lefts[-1], VALIDATION, look.muted, plain)
            write(1, lefts[-1], self.validation[0], look.validation, strong)
            write(2, lefts[-1], self.validation[1], look.muted, plain)
