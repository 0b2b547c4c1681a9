"""The main window: it lays the panels out around one session."""

import sys
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QFontMetrics, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QScrollArea, QSplitter

from krr_gui.session.lessons.examples import DEMO
from krr_gui.session.session import Session
from krr_gui.study.choices import Choices
from krr_gui.ui.panels.attempts_panel import AttemptsPanel
from krr_gui.ui.panels.data_panel import DataPanel
from krr_gui.ui.panels.runs_panel import RunsPanel
from krr_gui.ui.panels.settings_panel import SettingsPanel
from krr_gui.ui.preferences import Preferences
from krr_gui.ui.shell.banner import Banner
from krr_gui.ui.shell.commands import Commands
from krr_gui.ui.shell.file_commands import FileCommands
from krr_gui.ui.shell.lesson_bar import LessonBar
from krr_gui.ui.shell.menus import Menus
from krr_gui.ui.shell.status_bar import StatusBar
from krr_gui.ui.tabs.host import Tabs
from krr_gui.ui.theme import APPEARANCES, Theme
from krr_gui.ui.widgets.basics import reporting
from krr_gui.ui.widgets.layout import STRETCH, box, column

USUAL_SIZE = QSize(1360, 860)
TITLE_BAR = 28
TALL_ENOUGH_FOR_RUNS = 780
FULL_SCREEN = Qt.WindowState.WindowFullScreen


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        # Python's collector would destroy Qt objects on whichever thread set it off; this runs it on the GUI thread.
        self._collector = GarbageCollector(interval=2.0)
        self._collector.timer.setParent(self)
        # Qt calls into Python hundreds of times a frame, and each call may wait this long for a busy worker.
        # Windows rounds it down to whole milliseconds, and at zero its threads would spin.
        sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.00005)
        self._begun = self._is_showing_lab = False
        self.preferences = Preferences()
        self.theme = Theme(self, self.preferences.get("appearance", next(iter(APPEARANCES))))
        self.session = session = Session(self)
        self.files = FileCommands(self, session)
        self.data_panel = DataPanel(
            session.analyses,
            session.notices,
            session.sketch,
            session.summary,
            session.views,
            session.workspace,
            self.files.open_test_file,
        )
        self.settings_panel = SettingsPanel(
            session.analyses,
            session.course,
            session.follower,
            session.notices,
            session.overlay,
            session.setup,
            session.stage,
            session.views,
            session.workspace,
            self.theme,
        )
        self.attempts = AttemptsPanel(session.tuner, session.workspace, self.theme)
        self.banner = Banner(session.notices, self.theme)
        self.recovery = Banner(session.document.recovery, self.theme)
        self._messages = box(column(self.recovery, self.banner, margins=(8, 0, 8, 0), spacing=2))
        self.lesson_bar = LessonBar(session.course, session.views, self.theme)
        self._parts: object = None
        self.tabs = Tabs(session, self.theme)
        self.runs_panel = RunsPanel(
            session.notices, session.opener, session.runs, session.validator, session.workspace, self.theme
        )
        self.status = StatusBar(session.activity, session.notices, session.stage)
        self.commands = Commands(self, self.theme)
        self._lay_out()
        self.tabs.currentChanged.connect(self._move_messages)
        for signal in (self.tabs.currentChanged, session.views.changed, session.runs.changed):
            signal.connect(self._show_parts)
        self._menus = Menus(
            window=self,
            session=session,
            commands=self.commands,
            files=self.files,
            tabs=self.tabs,
            runs_panel=self.runs_panel,
            theme=self.theme,
            preferences=self.preferences,
            toggle_presenting=self.toggle_presenting,
            wants_runs=self._wants_runs,
        )
        self._menus.build()
        self._move_messages()
        self._show_parts()
        self.theme.apply()  # last, as every widget that is placed under a style sheet is styled again
        session.document.changed.connect(self._show_title)
        self._show_title()
        self.setWindowIcon(self.theme.icon("app"))
        self.setAcceptDrops(True)
        session.views.runs_wanted.connect(self._make_room_for_runs)
        session.tuner.changed.connect(self._show_attempts, Qt.ConnectionType.QueuedConnection)
        session.document.file_used.connect(self.preferences.remember)
        session.setup.use(Choices(DEMO.settings))
        # Loading imports polars, which would slow the first paint. A window that is never shown goes on by the timer.
        session.workspace.loader.hold(True)
        QTimer.singleShot(500, self, self._begin)
        session.opener.open_example(DEMO)
        self.tabs.setFocus()

    def _begin(self) -> None:
        if not self._begun:
            self._begun = True
            self.session.begin()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._begun:
            QTimer.singleShot(0, self, self._begin)

    def open_file(self, path: str | Path) -> None:
        """Open a table, a model or a project in the background."""
        self.session.opener.open_file(Path(path).absolute())

    def toggle_presenting(self) -> None:
        presenting = not self.theme.presenting
        self.theme.present(self.screen().size() if presenting else None)
        self._show_parts()
        self.setWindowState(
            self.windowState() & ~FULL_SCREEN | (FULL_SCREEN if presenting else Qt.WindowState.WindowNoState)
        )

    def _show_title(self) -> None:
        document = self.session.document
        self.setWindowTitle(f"{document.path.stem}[*] – krr-gui" if document.path else "krr-gui[*]")
        self.setWindowModified(document.unsaved)

    def _wants_runs(self) -> bool:
        wanted = self.session.views.state.runs_panel
        return self.height() >= TALL_ENOUGH_FOR_RUNS if wanted is None else wanted

    def _move_messages(self) -> None:
        self.tabs.current.messages.addWidget(self._messages)
        if (notice := self.session.notices.current) and not notice.choices:
            self.session.notices.clear_passing()
        self.banner.shows_passing = self.tabs.current_title != "Data"  # which has the summary in full
        self.banner.refresh()

    def _show_parts(self) -> None:
        presenting = self.theme.presenting
        state = self.session.views.state
        lesson = self.session.course.lesson
        runs = self._wants_runs() and self.tabs.has_runs and not presenting
        parts = (presenting, state.side_panel, runs, state.lesson, state.step, len(self.session.runs.all))
        if parts == self._parts:
            return
        self._parts = parts
        for part in (self.menuBar(), self.status):
            part.setVisible(not presenting)
        has_data = not presenting or (lesson is not None and "recipe" in lesson.controls)
        self.data_panel.setVisible(has_data)
        lines = max(19, (19 if has_data else 15) * self.theme.look.zoom)
        self._side.setMinimumWidth(round(lines * QFontMetrics(QApplication.font()).height()))
        self._side.setVisible(state.side_panel)
        self.runs_panel.setVisible(runs)
        count = len(self.session.runs.all)
        self.commands.actions["runs_panel"].setIconText(f"Runs ({count})" if count else "Runs")
        self.commands.refresh()

    def _lay_out(self) -> None:
        self._side = QScrollArea(widgetResizable=True)
        self._side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._side.setWidget(
            box(column(self.data_panel, self.settings_panel, self.attempts, STRETCH, margins=(14, 10, 14, 8)), "panel")
        )
        self._down = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        self._down.addWidget(self.tabs)
        self._down.addWidget(self.runs_panel)
        self._down.setCollapsible(0, False)
        self._down.setStretchFactor(0, 1)
        self._make_room_for_runs(0)
        self._across = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._across.addWidget(self._side)
        self._across.addWidget(box(column(self._down), "results"))
        self._across.setStretchFactor(1, 1)
        self._across.setSizes([290, 990])
        self._splitters = {"side_panel": self._across, "runs_panel": self._down}
        whole = column(self.lesson_bar, self._across, spacing=0)
        whole.setStretch(1, 1)
        self.setCentralWidget(box(whole))
        self.setStatusBar(self.status)
        self.resize(USUAL_SIZE.boundedTo(self.screen().availableSize() - QSize(0, TITLE_BAR)))
        if geometry := self.preferences.get("geometry"):
            self.restoreGeometry(geometry)
            for name, splitter in self._splitters.items():
                splitter.restoreState(self.preferences.get(name, b""))

    def _show_attempts(self) -> None:
        """Scrolling moves the controls, so it is only for a list that is out of sight."""
        if self.attempts.isVisible() and self.attempts.table.viewport().visibleRegion().isEmpty():
            self._side.ensureWidgetVisible(self.attempts.table, 0, 0)

    def _make_room_for_runs(self, count: int) -> None:
        if count or self._is_showing_lab:
            self.session.views.change(runs_panel=True if count else None)
        self._is_showing_lab = bool(count)
        wanted = (max(count, 2) + 2) * self.runs_panel.table.verticalHeader().defaultSectionSize() + 18
        if not count or self._down.sizes()[1] < wanted:
            self._down.setSizes([max(self._down.height(), 600) - wanted, wanted])

    @reporting
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.commands.fit_toolbar()
        self._show_parts()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    @reporting
    def dropEvent(self, event: QDropEvent) -> None:
        path = next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())
        self.session.opener.open_file(Path(path), self.files.take_table)

    @reporting
    def closeEvent(self, event: QCloseEvent) -> None:
        # A script that closes the window cannot answer a question, so its work is kept for the next launch instead.
        if event.spontaneous() and self.session.document.at_risk:
            event.ignore()
            self.files.with_consent(self.close)
            return
        if not self.theme.presenting:
            self.preferences.set("geometry", self.saveGeometry())
            for name, splitter in self._splitters.items():
                self.preferences.set(name, splitter.saveState())
        self.hide()
        for dialog in self.findChildren(QDialog):
            dialog.hide()
        self.session.close()
        event.accept()
        self.closed.emit()
