"""The tabs. Each is built when it is first shown, so that the window opens quickly."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTabWidget

from krr_gui.session.session import Session
from krr_gui.ui.tabs.page import Page
from krr_gui.ui.tabs.training.tab import TrainingTab
from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.basics import label, reporting, say
from krr_gui.ui.widgets.layout import box, column, row

PAGES = ("Training", "Explore", "Diagnose", "Predict", "Data")


def _page_class(title: str) -> type[Page]:
    """Only the first tab is imported at the start."""
    if title == "Training":
        return TrainingTab
    from krr_gui.ui.tabs.data.tab import DataTab
    from krr_gui.ui.tabs.diagnose.tab import DiagnoseTab
    from krr_gui.ui.tabs.explore.tab import ExploreTab
    from krr_gui.ui.tabs.predict.tab import PredictTab

    return {"Explore": ExploreTab, "Diagnose": DiagnoseTab, "Predict": PredictTab, "Data": DataTab}[title]


class Tabs(QTabWidget):
    plot_menu_wanted = Signal(object, object)
    titles = PAGES

    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self._session = session
        self._theme = theme
        self._pages: dict[str, Page] = {}
        self._holders = {title: column() for title in PAGES}
        self.setMinimumWidth(560)  # a crowded tab squeezes its controls, and never pushes the window off the screen
        self.tabBar().setAccessibleName("Views")
        for title, holder in self._holders.items():
            self.addTab(box(holder), title)
        self.stale = label(style="badge")
        self.corner = row(self.stale, margins=(0, 2, 8, 2), spacing=2)
        self.setCornerWidget(box(self.corner))
        self.currentChanged.connect(self._turned)
        session.views.tab_wanted.connect(self.show_page)
        for signal in (session.stage.changed, session.activity.changed, session.setup.changed):
            signal.connect(self._mark_stale)
        self._turned()
        self._mark_stale()

    @property
    def current_title(self) -> str:
        return self.titles[self.currentIndex()]

    @property
    def has_runs(self) -> bool:
        """Whether the Runs table belongs under this tab."""
        return self.current_title in ("Training", "Explore")

    @property
    def current(self) -> Page:
        page: Page = self.page(self.current_title)
        return page

    def page(self, title: str) -> Any:
        if title not in self._pages:
            self._pages[title] = page = _page_class(title)(self._session, self._theme)
            page.plot_menu_wanted.connect(self.plot_menu_wanted)
            self._holders[title].addWidget(page)
        return self._pages[title]

    def show_page(self, title: str) -> None:
        if title in self.titles:
            self.setCurrentIndex(self.titles.index(title))

    def _turned(self) -> None:
        self._session.views.tab = self.current_title
        self.page(self.current_title)

    def _mark_stale(self) -> None:
        text = self._session.stage.staleness()
        measure = self.stale.fontMetrics()
        room = self.width() - self.tabBar().sizeHint().width() - 13 * measure.height()  # beside the corner's buttons
        say(self.stale, measure.elidedText(text, Qt.TextElideMode.ElideRight, room))
        self.stale.setToolTip(text)

    @reporting
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._mark_stale()
        super().resizeEvent(event)
