"""One of the profiler's plots, along which its input can be dragged."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.widgets.basics import reporting


class ProfileView(PlotView):
    dragged = Signal(float)
    nudged = Signal(int)  # by the arrow keys: −1 or 1

    @reporting
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @reporting
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        if event.buttons() & Qt.MouseButton.LeftButton and self.figure and self.figure.layers:
            self.dragged.emit(self.data_position(event.position())[0])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """There is nothing to pick."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    @reporting
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if by := {int(Qt.Key.Key_Left): -1, int(Qt.Key.Key_Right): 1}.get(event.key()):
            self.nudged.emit(by)
        else:
            event.ignore()
