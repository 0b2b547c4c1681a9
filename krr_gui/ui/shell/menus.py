"""What stands in each menu and in the toolbar."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QMenu

from krr_gui.core.types import KrrError
from krr_gui.export.models import PRIVACY_NOTE
from krr_gui.export.python_lines import python_lines
from krr_gui.export.run_table import FORMATS
from krr_gui.places import state_folder
from krr_gui.session.lessons.examples import LESSONS, REAL_DATA
from krr_gui.session.notices import Notice
from krr_gui.session.session import Session
from krr_gui.study.descriptions import setting_title
from krr_gui.ui.panels.runs_panel import RunsPanel
from krr_gui.ui.panels.settings_panel import SLIDERS
from krr_gui.ui.preferences import Preferences
from krr_gui.ui.shell.commands import Commands, Key
from krr_gui.ui.shell.file_commands import FileCommands
from krr_gui.ui.shell.picture_commands import save_plot, show_plot_menu
from krr_gui.ui.tabs.host import Tabs
from krr_gui.ui.theme import APPEARANCES, Theme
from krr_gui.ui.widgets.basics import plain_tip
from krr_gui.version import __version__

TOOLBAR = (("open", "examples"), ("train", "pause", "step", "stop", "continue"), ("tune",), ("export", "present"))


@dataclass(kw_only=True, eq=False)
class Menus:
    window: QMainWindow
    session: Session
    commands: Commands
    files: FileCommands
    tabs: Tabs
    runs_panel: RunsPanel
    theme: Theme
    preferences: Preferences
    toggle_presenting: Callable[[], None]
    wants_runs: Callable[[], bool]

    def build(self) -> None:
        bar = self.window.menuBar()
        commands = self.commands
        session = self.session
        export = self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._examples(examples := bar.addMenu("E&xamples"))
        self._run(bar.addMenu("&Run"))
        self._view(bar.addMenu("&View"))
        self._help(bar.addMenu("&Help"))
        menus = {
            "examples": (examples, "Open a lesson or a real data set."),
            "export": (export, "Save the model, its numbers, a plot or a report."),
        }
        for group in TOOLBAR:
            for name in group:
                commands.add_button(name, *menus.get(name, ()))
            if group is not TOOLBAR[-1]:
                commands.toolbar.addSeparator()
        actions = commands.actions
        icons = {"maths": "maths", "copy_tsv": "copy", "delete": "delete"}
        buttons = [commands.with_icon(actions[name], icon) for name, icon in icons.items()]
        entries = [*(f"copy_{kind}" for kind in FORMATS), "copy_python", "save_runs", "rename", "delete"]
        self.runs_panel.offer(buttons, [actions[name] for name in entries])
        self.tabs.corner.addWidget(commands.button_for("side_panel"))
        self.tabs.corner.addWidget(runs := commands.button_for("runs_panel"))
        runs.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.theme.changed.connect(lambda: runs.setVisible(not self.theme.presenting))
        self.tabs.plot_menu_wanted.connect(partial(show_plot_menu, session.chosen, session.notices, session.writer))
        for signal in (
            session.activity.changed,
            session.stage.changed,
            session.setup.changed,
            session.runs.changed,
            self.tabs.currentChanged,
        ):
            signal.connect(commands.refresh)

    def _file(self, menu: QMenu) -> QMenu:
        """Returns the Export menu."""
        add = partial(self.commands.add, menu)
        files = self.files

        def list_recent() -> None:
            recent.clear()
            for path in self.preferences.recent_files:
                text = f"{path.name}  ({path.parent})".replace("&", "&&")
                recent.addAction(text, partial(self.session.opener.open_file, path))
            recent.setEnabled(not recent.isEmpty())

        add("open", "&Open…", "Open a table, a model or a project.", files.open, keys=Key.Open)
        recent = menu.addMenu("Open &recent")
        menu.aboutToShow.connect(list_recent)
        tip = "Read the open file again, keeping the roles and settings."
        session = self.session
        add(
            "reload",
            "Re&load the file",
            tip,
            session.opener.reload,
            when=lambda: session.opener.can_reload,
            keys="Ctrl+Shift+R",
        )
        menu.addSeparator()
        save_as = partial(files.save_project, ask=True)
        leave = partial(files.with_consent, self.window.close)
        add("save_project", "&Save project", "Keep the data and runs in one file.", files.save_project, keys=Key.Save)
        add("save_project_as", "Save project &as…", "Save under another name.", save_as, keys="Ctrl+Shift+S")
        self._export(export := menu.addMenu("&Export"))
        menu.addSeparator()
        add("quit", "&Quit", "Close krr-gui.", leave, keys="Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)
        return export

    def _export(self, menu: QMenu) -> None:
        add = partial(self.commands.add, menu)
        files = self.files
        session = self.session

        def usable() -> object:
            return session.stage.usable

        def list_plots() -> None:
            plots.clear()
            for view in self.tabs.current.plots:
                if view.isVisible() and view.figure and view.figure.layers:
                    plots.addAction(
                        f"{view.figure.title}…".replace("&", "&&"),
                        partial(save_plot, session.notices, session.writer, view),
                    )
            plots.setEnabled(not plots.isEmpty())

        model = files.save_model
        numbers = files.save_numbers
        trained = self._has_trained_run
        runs = partial(files.save_runs, self.runs_panel.text)
        report = self._ask_for_report
        add("save_model", "&Model…", PRIVACY_NOTE, partial(model, "krr"), when=usable, keys="Ctrl+E")
        add("save_script", "Model as a &Python script…", "It needs only numpy.", partial(model, "py"), when=usable)
        add("save_onnx", "Model as &ONNX…", "For onnxruntime, in any language.", partial(model, "onnx"), when=usable)
        menu.addSeparator()
        add("save_weights", "&Weights…", "The weights and bias, as CSV.", partial(numbers, "weights"), when=usable)
        add("save_history", "Training &history…", "The curves, as CSV.", partial(numbers, "history"), when=trained)
        add("save_runs", "Runs &table…", "As TSV, CSV, Markdown or LaTeX.", runs, when=lambda: session.runs.all)
        menu.addSeparator()
        plots = menu.addMenu("P&lot")
        menu.aboutToShow.connect(list_plots)
        self._animations(menu.addMenu("&Animation"))
        add(
            "save_report", "&Report…", "The verdict, the effects and your notes, on one web page.", report, when=trained
        )

    def _animations(self, menu: QMenu) -> None:
        session = self.session
        trainer = self.session.trainer

        def can_film(name: str) -> bool:
            if self.tabs.current_title not in ("Training", "Explore") or not trainer.can_train:
                return False
            return len(session.timeline.stops) > 1 if name == "epochs" else session.setup.settings.applies(name)

        def film(name: str) -> None:
            from krr_gui.ui.shell.animation import save_animation

            save_animation(self.tabs.current, session, name)

        titles = {"epochs": "This training run…"} | {
            name: f"Sweep of {setting_title(name).lower()}…" for name in SLIDERS
        }
        for name, title in titles.items():
            tip = "A GIF of the plots in view, for slides."
            self.commands.add(menu, f"animate_{name}", title, tip, partial(film, name), when=partial(can_film, name))

    def _edit(self, menu: QMenu) -> None:
        add = partial(self.commands.add, menu)
        session = self.session
        panel = self.runs_panel
        for name, action, keys in (
            ("undo", session.history.createUndoAction(menu), Key.Undo),
            ("redo", session.history.createRedoAction(menu), Key.Redo),
        ):
            action.setShortcuts(keys)
            self.commands.adopt(menu, name, action)

        def has_runs() -> object:
            return session.runs.all and self.tabs.has_runs

        def rename() -> None:
            session.views.change(runs_panel=True)
            panel.start_renaming()

        def has_selected() -> object:
            return session.runs.current and self.tabs.has_runs

        menu.addSeparator()
        add("paste", "&Paste cells", "Use cells copied from a spreadsheet.", self.files.paste, keys=Key.Paste)
        tip = "Leave out the highlighted rows, and fit again. Click a row, or drag over some with Shift."
        add(
            "exclude",
            "E&xclude highlighted rows",
            tip,
            session.chosen.exclude,
            when=lambda: session.chosen.rows,
            keys="Ctrl+K",
        )
        tip = "Use every excluded row again."
        add(
            "bring_back",
            "&Bring back excluded rows",
            tip,
            session.chosen.bring_back,
            when=lambda: session.chosen.any_excluded,
        )
        menu.addSeparator()
        tip = "Copy the Runs table, to paste into a spreadsheet."
        add("copy_tsv", "&Copy runs", tip, partial(panel.copy, "tsv"), when=has_runs, keys=Key.Copy).setIconText("Copy")
        for kind, title in FORMATS.items():
            if kind != "tsv":
                tip = f"Copy the Runs table as {title}."
                add(f"copy_{kind}", f"Copy runs as {title}", tip, partial(panel.copy, kind), when=has_runs)
        tip = "A few lines that repeat the selected run from its file."
        add("copy_python", "Copy as P&ython", tip, self._copy_python, when=self._has_trained_run)
        menu.addSeparator()
        add("rename", "Re&name run", "Give the selected run a name.", rename, when=has_selected)
        tip = "Delete the selected runs; Undo brings them back."
        delete = add("delete", "&Delete run", tip, session.runs.delete_selected, when=has_selected, keys=Key.Delete)
        delete.setIconText("Delete")
        delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    def _examples(self, menu: QMenu) -> None:
        for group in (LESSONS, REAL_DATA):
            menu.addSeparator()
            for name, example in group.items():
                opening = partial(self.session.opener.open_example, example)
                self.commands.add(menu, f"example_{name}", example.title, plain_tip(example.advice), opening)

    def _run(self, menu: QMenu) -> None:
        add = partial(self.commands.add, menu)
        session = self.session
        trainer = self.session.trainer

        def ready() -> bool:
            return trainer.can_train

        def paused() -> object:
            return trainer.job and trainer.job.paused

        def can_step() -> object:
            by_epoch = (trainer.job.wanted if trainer.job else session.setup.settings).method.by_epoch
            return by_epoch and (trainer.job or ready())

        def busy() -> bool:
            return session.activity.busy

        def can_continue() -> object:
            return ready() and trainer.continuable

        add("train", "&Train", "Train a model with these settings.", trainer.train, when=ready, keys="Ctrl+R F5")
        tip = "Hold the run, or let it go on."
        add("pause", "&Pause", tip, trainer.toggle_pause, when=lambda: trainer.job, keys="F6", checked=paused)
        add("step", "St&ep", "Run one epoch and pause.", trainer.step, when=can_step, keys="F7")
        add("stop", "&Stop", "Stop now, and keep the model so far.", session.activity.stop, when=busy, keys="Ctrl+.")
        tip = "Carry on from the selected run for more epochs."
        add("continue", "&Continue", tip, trainer.continue_training, when=can_continue, keys="F8")
        menu.addSeparator()
        tip = "Find the best kernel and settings from the training rows."
        add("tune", "&Auto-tune", tip, session.tuner.tune, when=ready, keys="Ctrl+T")
        menu.addSeparator()
        tip = "The selected run's objective and solution, and a script that repeats it."
        add("maths", "Show the &maths", tip, self._show_maths, when=self._has_trained_run, keys="Ctrl+Shift+M")
        tip = "Train the lab's eight models on a file of id, response and descriptors."
        add("lab", "Fill the ridge &lab table", tip, session.lab.fill_table, when=ready)

    def _view(self, menu: QMenu) -> None:
        add = partial(self.commands.add, menu)
        theme = self.theme
        for number, title in enumerate(self.tabs.titles, 1):
            showing = partial(self.tabs.show_page, title)
            add(f"view_{title.lower()}", title, f"Show the {title} tab.", showing, keys=f"Ctrl+{number}")
        menu.addSeparator()
        views = self.session.views
        course = self.session.course
        add(
            "side_panel",
            "&Side panel",
            "Fold the side panel away, or bring it back.",
            lambda: views.change(side_panel=not views.state.side_panel),
            keys="F9",
            checked=lambda: views.state.side_panel,
        )
        add(
            "runs_panel",
            "R&uns",
            "Fold the Runs table away, or bring it back.",
            lambda: views.change(runs_panel=not self.wants_runs()),
            when=lambda: self.tabs.has_runs and not theme.presenting,
            keys="Shift+F9",
            checked=lambda: not self.runs_panel.isHidden(),
        )
        for name, by, key in (("back", -1, "PgUp"), ("next", 1, "PgDown")):  # as a presenter's remote sends them
            text = f"{name.capitalize()} in the lesson"
            moving = partial(course.move, by)
            add(f"lesson_{name}", text, "", moving, when=partial(course.can_move, by), keys=key)
        menu.addSeparator()
        tip = "Fill the screen with just the plots and sliders; Esc comes back."
        keys = "F11 Ctrl+Shift+P"
        add("present", "P&resent", tip, self.toggle_presenting, keys=keys, checked=lambda: theme.presenting)
        leave = QShortcut(Qt.Key.Key_Escape, self.window, self.toggle_presenting)  # not Cancel: on a Mac that is Stop
        theme.changed.connect(lambda: leave.setEnabled(theme.presenting))
        appearance = menu.addMenu("&Appearance")
        for title in APPEARANCES:
            name = f"appearance_{title.split()[-1].lower()}"
            chosen = partial(self._has_appearance, title)
            self.commands.add(appearance, name, title, "", partial(self._set_appearance, title), checked=chosen)

    def _help(self, menu: QMenu) -> None:
        def about() -> None:
            text = f"krr-gui {__version__}. Its own files are kept in {state_folder()}"
            self.session.notices.show(Notice(text))

        add = partial(self.commands.add, menu)
        add("manual", "&Manual", "Open the manual.", self._show_manual, keys=Key.HelpContents)
        add("about", "&About krr-gui", "Show the version.", about).setMenuRole(QAction.MenuRole.AboutRole)

    def _has_trained_run(self) -> object:
        return self.session.runs.current and self.session.runs.current.result

    def _has_appearance(self, appearance: str) -> bool:
        return self.theme.appearance == appearance

    def _set_appearance(self, appearance: str) -> None:
        self.preferences.set("appearance", appearance)
        self.theme.choose(appearance)

    def _show_maths(self) -> None:
        from krr_gui.ui.shell.maths_dialog import MathsDialog

        _bring_up(
            self.window.findChild(MathsDialog)
            or MathsDialog(self.window, self.session.analyses, self.session.runs, self.session.writer)
        )

    def _copy_python(self) -> None:
        if run := self.session.runs.current:
            try:
                QApplication.clipboard().setText(python_lines(run))
                self.session.notices.confirmed.emit("Copied the run as Python.")
            except KrrError as error:
                self.session.notices.report(error)

    def _ask_for_report(self) -> None:
        from krr_gui.ui.shell.report_dialog import ReportDialog

        if run := self.session.runs.current:
            ReportDialog(self.window, self.session, run).open()

    def _show_manual(self) -> None:
        from krr_gui.ui.shell.manual import Manual

        _bring_up(self.window.findChild(Manual) or Manual(self.window))


def _bring_up(dialog: QDialog) -> None:
    dialog.show()
    dialog.raise_()
