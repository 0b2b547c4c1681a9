"""What every tab has in common."""

from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer, Signal, SignalInstance
from PySide6.QtGui import QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QWidget

from krr_gui.session.session import Session
from krr_gui.session.tasks import Analysis
from krr_gui.ui.plotting.figure import Figure
from krr_gui.ui.plotting.view import PlotView
from krr_gui.ui.tabs.plot_area import Arrangement, PlotArea
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import reporting
from krr_gui.ui.widgets.layout import column

View = TypeVar("View", bound=PlotView)


class Page(QWidget):
    """Refreshes once however many things change together, and does no work while it is hidden."""

    title = ""
    plot_menu_wanted = Signal(object, object)

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.session = session
        self.theme = theme
        # For the banner. A tab puts it where it takes room from plots or rows, and moves no control.
        self.messages = column(spacing=0)
        self.area = PlotArea(theme, self)
        self.area.fill_wanted.connect(self._fill_with)
        self.plots = self.area.plots
        self._analyses: list[Analysis[Any]] = []
        self._pending = QTimer(self, singleShot=True, interval=0)
        self._pending.timeout.connect(self._refresh_if_visible)
        self._undrawn: dict[PlotView, Figure] = {}
        self._turn = QTimer(self, singleShot=True, interval=0)
        self._turn.timeout.connect(self._draw_next)
        self.follow(session.stage.changed, session.views.changed, theme.changed)

    def refresh(self) -> None:
        raise NotImplementedError

    def follow(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.refresh_soon)

    def refresh_soon(self) -> None:
        self._pending.start()

    def offer_exclusion(self, rows: QWidget) -> None:
        """In the menu of a list whose selected rows are the highlighted ones."""
        rows.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        exclude = rows.addAction("E&xclude these rows", self.session.chosen.exclude)
        exclude.setShortcut(QKeySequence.StandardKey.Delete)
        exclude.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    def add_plot(self) -> PlotView:
        return self.adopt_plot(PlotView(self.theme.look))

    def arrange(self, arrangement: Arrangement) -> None:
        self.area.arrange(arrangement, self.filled)

    @property
    def filled(self) -> int | None:
        """The place of the plot that fills this tab."""
        filled = self.session.views.state.filled
        return filled[1] if filled and filled[0] == self.title else None

    def _fill_with(self, place: int | None) -> None:
        self.session.views.change(filled=None if place is None else (self.title, place))

    @property
    def is_behind(self) -> bool:
        """Whether something is still to be drawn."""
        return self._pending.isActive() or self._turn.isActive()

    def draw_at_once(self, figures: list[Figure], hold: bool = False) -> None:
        self._undrawn.clear()
        for plot, figure in zip(self.plots, figures, strict=False):
            plot.draw(figure, hold)

    def draw_in_turn(self, figures: dict[PlotView, Figure]) -> None:
        """One plot for each turn of the event loop, where all together would make a pause."""
        self._undrawn |= figures
        self._turn.start()

    def _draw_next(self) -> None:
        if plot := next(iter(self._undrawn), None):
            plot.draw(self._undrawn.pop(plot))
            self._turn.start()

    def adopt_plot(self, plot: View) -> View:
        self.area.add(plot)
        plot.menu_wanted.connect(self.plot_menu_wanted)
        return plot

    def watch(self, *analyses: Analysis[Any]) -> None:
        """Refresh when they change, and pause them while the page is hidden."""
        self._analyses += analyses
        self.follow(*(analysis.changed for analysis in analyses))

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()

    @reporting
    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        for analysis in self._analyses:
            analysis.pause()
