"""A tab's plots, side by side or with one of them filling the room."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import describe, reporting

Place = tuple[float, float, float, float]  # left, top, width and height, as shares of the area
Arrangement = Callable[[float], Sequence[Place | None]]  # from the area's height over its width; other plots are hidden


class PlotArea(QWidget):
    fill_wanted = Signal(object)  # the place of a plot, or None for all of them

    def __init__(self, theme: Theme, page: QWidget) -> None:
        super().__init__(page)
        self.hide()  # until it has a plot
        self._theme = theme
        self.plots: list[PlotView] = []
        self.buttons: list[QToolButton] = []
        self._arrangement: Arrangement = lambda _: []
        self._filled: int | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 140)
        theme.changed.connect(self._restyle)

    def add(self, plot: PlotView) -> None:
        plot.setParent(self)
        self.show()
        button = QToolButton(plot)
        button.setObjectName("corner")
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(partial(self._toggle, len(self.plots)))
        self.plots.append(plot)
        self.buttons.append(button)

    def arrange(self, arrangement: Arrangement, filled: int | None) -> None:
        if (arrangement, filled) != (self._arrangement, self._filled):
            self._arrangement = arrangement
            self._filled = filled
            self._restyle()

    def _toggle(self, place: int) -> None:
        self.fill_wanted.emit(None if self._filled == place else place)

    def _restyle(self) -> None:
        look = self._theme.look
        for plot, button in zip(self.plots, self.buttons, strict=True):
            if plot.look != look:
                plot.set_look(look)
            is_filled = self._filled is not None
            button.setIcon(self._theme.icon("shrink" if is_filled else "enlarge", look.aside))
            button.setIconSize(QSize(14, 14) * look.zoom)
            button.resize(QSize(22, 22) * look.zoom)
            title = "Show all the plots" if is_filled else "Fill the tab with this plot"
            describe(button, title, f"{title}.")
        self._lay_out()

    def _lay_out(self) -> None:
        width = self.width()
        height = self.height()
        places = {index: place for index, place in enumerate(self._arrangement(height / max(width, 1))) if place}
        several = len(places) > 1
        if self._filled is not None and self._filled in places:
            places = {self._filled: (0, 0, 1, 1)}
        for index, (plot, button) in enumerate(zip(self.plots, self.buttons, strict=True)):
            if index in places:
                left, top, wide, high = places[index]
                plot.setGeometry(QRectF(left * width, top * height, wide * width, high * height).toRect())
                button.move(plot.width() - button.width() - 4, 0)
                button.setVisible(several)
            plot.setVisible(index in places)

    @reporting
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()
