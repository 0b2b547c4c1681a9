"""Every action of the window, and the menus and toolbar that hold them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

from krr_gui.io.exports import PRIVACY_NOTE
from krr_gui.io.run_table import FORMATS
from krr_gui.session.examples import LESSONS, REAL_DATA
from krr_gui.ui import picture_commands
from krr_gui.ui.theme import APPEARANCES
from krr_gui.ui.widgets import plain_tip

if TYPE_CHECKING:
    from krr_gui.ui.window import MainWindow

Key = QKeySequence.StandardKey


class Commands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.actions: dict[str, QAction] = {}
        self._conditions: dict[str, Callable[[], object]] = {}
        self._icons: dict[QAction, str] = {}
        self._not_for_presenting: list[QAction] = []
        bar = window.menuBar()
        file_menu, edit, self._examples, run, view = (
            bar.addMenu(title) for title in ("&File", "&Edit", "E&xamples", "&Run", "&View")
        )
        self._fill_file(file_menu)
        self._fill_edit(edit)
        self._fill_examples(self._examples)
        self._fill_run(run)
        self._fill_view(view)
        window.runs_panel.offer([self.actions[name] for name in ("maths", "copy_tsv", "delete")], self._runs_menu)
        window.tabs.plot_menu_wanted.connect(partial(picture_commands.show_plot_menu, self._session))
        self.toolbar = self._make_toolbar()
        session = self._session
        for signal in (
            session.activity_changed,
            session.shown_changed,
            session.trainer.settings_changed,
            session.runs.changed,
        ):
            signal.connect(self.refresh)
        window.theme.changed.connect(self._restyle)
        self.refresh()

    def _add(
        self, menu: QMenu, name: str, text: str, tip: str, do: Callable[[], object],
        keys: str | Key = "", when: Callable[[], object] | None = None, icon: str = "",
    ) -> QAction:  # fmt: skip
        action = self.actions[name] = QAction(text, self._window)
        action.setObjectName(name)
        action.setToolTip(tip)
        action.setShortcuts(
            QKeySequence.keyBindings(keys) if isinstance(keys, Key) else [QKeySequence(key) for key in keys.split()]
        )
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: do())
        menu.addAction(action)
        menu.setToolTipsVisible(True)
        self._window.addAction(action)  # so that its keys work while the menu bar is hidden
        if when:
            self._conditions[name] = when
        if icon:
            self._icons[action] = icon
        return action

    def _fill_file(self, menu: QMenu) -> None:
        window, files = self._window, self._window.files
        self._add(menu, "open", "&Open…", "Open a table, a model or a project.", files.open, Key.Open, icon="open")
        self._recent = menu.addMenu("Open &recent")
        menu.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        self._add(
            menu,
            "save_project",
            "&Save project",
            "Save the data, settings and runs in one file.",
            files.save_project,
            Key.Save,
        )
        self._add(
            menu,
            "save_project_as",
            "Save project &as…",
            "Save them under another name.",
            partial(files.save_project, ask=True),
            "Ctrl+Shift+S",
        )
        self._export = menu.addMenu("&Export")
        self._fill_export(self._export)
        menu.addSeparator()
        self._add(
            menu, "quit", "&Quit", "Close krr-gui.", partial(files.with_consent, window.close), "Ctrl+Q"
        ).setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_export(self, menu: QMenu) -> None:
        window, files, session = self._window, self._window.files, self._session

        def has_model() -> object:
            return session.usable

        def was_trained() -> object:
            return session.selected and session.selected.result

        self._add(
            menu,
            "save_model",
            "&Model…",
            f"To open here again. {PRIVACY_NOTE}",
            partial(files.save_model, "krr"),
            "Ctrl+E",
            has_model,
        )
        self._add(
            menu,
            "save_script",
            "Model as a &Python script…",
            "One file that needs only numpy.",
            partial(files.save_model, "py"),
            when=has_model,
        )
        self._add(
            menu,
            "save_onnx",
            "Model as &ONNX…",
            "For onnxruntime, in any language.",
            partial(files.save_model, "onnx"),
            when=has_model,
        )
        menu.addSeparator()
        self._add(
            menu,
            "save_weights",
            "&Weights…",
            "The weights and the bias, as CSV.",
            partial(files.save_numbers, "weights"),
            when=has_model,
        )
        self._add(
            menu,
            "save_history",
            "Training &history…",
            "The points of the curves, as CSV.",
            partial(files.save_numbers, "history"),
            when=was_trained,
        )
        self._add(
            menu,
            "save_runs",
            "Runs &table…",
            "As TSV, CSV, Markdown or LaTeX.",
            partial(files.save_runs, window.runs_panel.text),
            when=lambda: session.runs.all,
        )
        menu.addSeparator()
        self._plots = menu.addMenu("P&lot")
        menu.aboutToShow.connect(self._list_plots)
        self._add(
            menu,
            "save_report",
            "&Report…",
            "The data, settings, errors, plots and runs on one web page.",
            lambda: picture_commands.save_report(window, session),
            when=was_trained,
        )

    def _list_plots(self) -> None:
        self._plots.clear()
        for view in self._window.tabs.current.plots:
            if view.isVisible() and view.figure and view.figure.layers:
                self._plots.addAction(
                    f"{view.figure.title}…".replace("&", "&&"), partial(picture_commands.save_plot, self._session, view)
                )
        self._plots.setEnabled(not self._plots.isEmpty())

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._window.preferences.recent_files:
            self._recent.addAction(
                f"{path.name}  ({path.parent})".replace("&", "&&"), partial(self._window.open_file, path)
            )
        self._recent.setEnabled(not self._recent.isEmpty())

    def _fill_edit(self, menu: QMenu) -> None:
        session, panel = self._session, self._window.runs_panel
        for name, action, keys in (
            ("undo", session.history.createUndoAction(self), Key.Undo),
            ("redo", session.history.createRedoAction(self), Key.Redo),
        ):
            action.setShortcuts(keys)
            menu.addAction(action)
            self._window.addAction(action)
            self.actions[name] = action
        menu.addSeparator()

        def has_runs() -> object:
            return session.runs.all

        copy = self._add(
            menu,
            "copy_tsv",
            "&Copy the Runs table",
            "Copy the table, to paste into a spreadsheet.",
            partial(panel.copy, "tsv"),
            Key.Copy,
            has_runs,
            "copy",
        )
        copy.setIconText("Copy")
        others = menu.addMenu("Copy the Runs table &as")
        for kind, title in list(FORMATS.items())[1:]:
            self._add(
                others, f"copy_{kind}", title, f"Copy the table as {title}.", partial(panel.copy, kind), when=has_runs
            )
        rename = self._add(
            menu,
            "rename",
            "Re&name run",
            "Give the selected run a name.",
            panel.start_renaming,
            when=lambda: session.selected,
        )
        delete = self._add(
            menu,
            "delete",
            "&Delete run",
            "Delete the selected runs; Undo brings them back.",
            session.runs.delete_selected,
            Key.Delete,
            lambda: session.selected,
            "delete",
        )
        delete.setIconText("Delete")
        delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._runs_menu = [copy, others.menuAction(), self.actions["save_runs"], rename, delete]
        menu.addSeparator()
        self._add(
            menu,
            "paste",
            "&Paste cells",
            "Use cells copied from a spreadsheet as the table.",
            self._window.files.paste,
            Key.Paste,
        )

    def _fill_examples(self, menu: QMenu) -> None:
        for group in (LESSONS, REAL_DATA):
            menu.addSeparator()
            for name, example in group.items():
                self._add(
                    menu,
                    f"example_{name}",
                    example.title,
                    plain_tip(example.advice),
                    partial(self._session.open_example, example),
                )

    def _fill_run(self, menu: QMenu) -> None:
        session, trainer = self._session, self._session.trainer

        def can_step() -> object:
            return (
                trainer.job.wanted.solver == "sgd"
                if trainer.job
                else trainer.can_train and trainer.settings.solver == "sgd"
            )

        def is_busy() -> bool:
            return any(runner.busy for runner in session.foreground)

        self._add(
            menu,
            "train",
            "&Train",
            "Train a model with these settings.",
            trainer.train,
            "Ctrl+R F5",
            lambda: trainer.can_train,
            "train",
        )
        self._add(
            menu,
            "pause",
            "&Pause",
            "Hold the run, or let it go on.",
            trainer.toggle_pause,
            "F6",
            lambda: trainer.job,
            "pause",
        ).setCheckable(True)
        self._add(menu, "step", "St&ep", "Run one epoch and pause.", trainer.step, "F7", can_step, "step")
        self._add(
            menu, "stop", "&Stop", "Stop now, and keep the model so far.", session.stop, "Ctrl+.", is_busy, "stop"
        )
        self._add(
            menu, "continue", "&Continue", "Carry on from the selected run for more epochs.", trainer.continue_training,
            "F8", lambda: trainer.can_train and trainer.continuable, "continue",
        )  # fmt: skip

        menu.addSeparator()
        self._add(
            menu,
            "tune",
            "&Auto-tune",
            "Find the best kernel and settings from the training rows.",
            session.tuner.start,
            "Ctrl+T",
            lambda: trainer.can_train,
            "tune",
        )
        menu.addSeparator()
        self._add(
            menu,
            "maths",
            "Show the &maths",
            "The selected run's objective and solution, and a script that repeats it.",
            self._window.show_maths,
            "Ctrl+Shift+M",
            lambda: session.selected and session.selected.result,
            "maths",
        )
        self._add(
            menu,
            "lab",
            "Fill the ridge &lab table",
            "Train the lab's eight models on a file of id, response and descriptors.",
            session.fill_lab_table,
            when=lambda: trainer.can_train,
        )

    def _fill_view(self, menu: QMenu) -> None:
        window = self._window
        for number, title in enumerate(window.tabs.titles, 1):
            self._add(
                menu,
                f"view_{title.lower()}",
                title,
                f"Show the {title} tab.",
                partial(window.tabs.show_page, title),
                f"Ctrl+{number}",
            )
        menu.addSeparator()
        self._add(
            menu,
            "present",
            "P&resent",
            "Fill the screen with just the plots and sliders; Esc comes back.",
            window.toggle_presenting,
            "F11 Ctrl+Shift+P",
            icon="present",
        ).setCheckable(True)
        self._leave = QShortcut(Key.Cancel, window, window.toggle_presenting)
        appearance, group = menu.addMenu("&Appearance"), QActionGroup(self)
        for title in APPEARANCES:
            action = self._add(
                appearance, f"appearance_{title.split()[-1].lower()}", title, "", partial(window.set_appearance, title)
            )
            action.setCheckable(True)
            action.setChecked(title == window.theme.appearance)
            group.addAction(action)

    def _make_toolbar(self) -> QToolBar:
        toolbar = self._window.addToolBar("Toolbar")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        menus = {
            "examples": (self._examples, "Open a lesson or a real data set."),
            "export": (self._export, "Save the model, its numbers or a report."),
        }
        for name in (
            "open",
            "examples",
            "",
            "train",
            "pause",
            "step",
            "stop",
            "continue",
            "",
            "tune",
            "",
            "export",
            "present",
        ):
            if not name:
                toolbar.addSeparator()
                continue
            action = menus[name][0].menuAction() if name in menus else self.actions[name]
            if name in menus:  # an action of its own, or the menu bar would show the icon in place of the title
                action = QAction(action.text(), toolbar)
                self._not_for_presenting += [action] * (name == "export")
                action.setMenu(menus[name][0])
                action.setToolTip(menus[name][1])
                self._icons[action] = name
            toolbar.addAction(action)
            if isinstance(made := toolbar.widgetForAction(action), QToolButton):
                made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
                made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                made.setObjectName("primary" if name == "train" else "")
        return toolbar

    def _restyle(self) -> None:
        theme = self._window.theme
        self._leave.setEnabled(theme.presenting)
        self.actions["present"].setChecked(theme.presenting)
        self.toolbar.setIconSize(QSize(18, 18) * theme.look.zoom)
        for action in self._not_for_presenting:
            action.setVisible(not theme.presenting)
        for action, name in self._icons.items():
            action.setIcon(self._window.theme.icon(name, "white" if name == "train" else None))

    def refresh(self) -> None:
        for name, condition in self._conditions.items():
            self.actions[name].setEnabled(bool(condition()))
        trainer = self._session.trainer
        paused = bool(trainer.job and trainer.job.paused)
        self.actions["pause"].setChecked(paused)
        self.actions["pause"].setText("&Resume" if paused else "&Pause")
        for name in ("step", "continue"):
            self.actions[name].setVisible(trainer.settings.solver == "sgd" or self.actions[name].isEnabled())
