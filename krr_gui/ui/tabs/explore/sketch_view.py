"""The model's plot, which becomes a sketch pad for made-up points."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent

from krr_gui.session.lessons.sketch import Sketch
from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.widgets.basics import reporting


class SketchView(PlotView):
    sketch: Sketch | None = None  # while the points can be edited
    _holding = False

    def _training_point(self, event: QMouseEvent | QContextMenuEvent) -> int | None:
        found = self.point_at(
            event.pos().toPointF() if isinstance(event, QContextMenuEvent) else event.position(), "train"
        )
        return found[1] if found else None

    @reporting
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            self.sketch
            and event.button() == Qt.MouseButton.LeftButton
            and self.box.sceneBoundingRect().contains(event.position())
        ):
            self._holding = True
            self.sketch.grab(self._training_point(event), *self.data_position(event.position()))
        else:
            super().mousePressEvent(event)

    @reporting
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.sketch:
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    @reporting
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._holding and self.sketch:
            x, y = self.data_position(event.position())
            across, up = self.box.viewRange()
            self.sketch.move(min(max(x, across[0]), across[1]), min(max(y, up[0]), up[1]))
            return
        super().mouseMoveEvent(event)
        shapes = Qt.CursorShape
        on_point = self.sketch and self._training_point(event) is not None
        self.viewport().setCursor(
            shapes.OpenHandCursor if on_point else shapes.CrossCursor if self.sketch else shapes.ArrowCursor
        )

    @reporting
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._holding and self.sketch:
            self.sketch.drop()
        else:
            super().mouseReleaseEvent(event)
        self._holding = False

    @reporting
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.sketch and (index := self._training_point(event)) is not None:
            self.sketch.remove(index)
        else:
            super().contextMenuEvent(event)
