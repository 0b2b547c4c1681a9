"""What stands in each menu and in the toolbar."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QMenu

from krr_gui.export.models import PRIVACY_NOTE
from krr_gui.export.run_table import FORMATS
from krr_gui.places import state_folder
from krr_gui.session.lessons.examples import LESSONS, REAL_DATA
from krr_gui.session.notices import Notice
from krr_gui.ui.shell.commands import Command, Key
from krr_gui.ui.theme import APPEARANCES
from krr_gui.ui.widgets.basics import plain_tip

if TYPE_CHECKING:
    from krr_gui.ui.shell.window import MainWindow

TOOLBAR = (("open", "examples"), ("train", "pause", "step", "stop", "continue"), ("tune",), ("export", "present"))


def _picture_command(name: str, *arguments: object) -> None:
    """Imported at first use, so that the window opens sooner."""
    from krr_gui.ui.shell import picture_commands

    getattr(picture_commands, name)(*arguments)


def build_menus(window: "MainWindow") -> None:
    bar, commands, session = window.menuBar(), window.commands, window.session
    export = _file(window, bar.addMenu("&File"))
    _edit(window, bar.addMenu("&Edit"))
    _examples(window, examples := bar.addMenu("E&xamples"))
    _run(window, bar.addMenu("&Run"))
    _view(window, bar.addMenu("&View"))
    _help(window, bar.addMenu("&Help"))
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
    window.runs_panel.offer(
        buttons, [actions[name] for name in (*(f"copy_{kind}" for kind in FORMATS), "save_runs", "rename", "delete")]
    )
    window.tabs.plot_menu_wanted.connect(partial(_picture_command, "show_plot_menu", session))
    for signal in (
        session.activity_changed,
        session.shown_changed,
        session.trainer.settings_changed,
        session.runs.changed,
        window.tabs.currentChanged,
    ):
        signal.connect(commands.refresh)


def _file(window: "MainWindow", menu: QMenu) -> QMenu:
    """Returns the Export menu."""
    add, files = window.commands.add, window.files

    def list_recent() -> None:
        recent.clear()
        for path in window.preferences.recent_files:
            recent.addAction(f"{path.name}  ({path.parent})".replace("&", "&&"), partial(window.open_file, path))
        recent.setEnabled(not recent.isEmpty())

    add(menu, Command("open", "&Open…", "Open a table, a model or a project.", files.open, keys=Key.Open))
    recent = menu.addMenu("Open &recent")
    menu.aboutToShow.connect(list_recent)
    add(
        menu,
        None,
        Command(
            "save_project", "&Save project", "Keep the data and runs in one file.", files.save_project, keys=Key.Save
        ),
        Command(
            "save_project_as",
            "Save project &as…",
            "Save under another name.",
            partial(files.save_project, ask=True),
            keys="Ctrl+Shift+S",
        ),
    )
    _export(window, export := menu.addMenu("&Export"))
    add(
        menu, None, Command("quit", "&Quit", "Close krr-gui.", partial(files.with_consent, window.close), keys="Ctrl+Q")
    )
    window.commands.actions["quit"].setMenuRole(QAction.MenuRole.QuitRole)
    return export


def _export(window: "MainWindow", menu: QMenu) -> None:
    add, files, session = window.commands.add, window.files, window.session

    def has_model() -> object:
        return session.usable

    def trained() -> object:
        return session.selected and session.selected.result

    def list_plots() -> None:
        plots.clear()
        for view in window.tabs.current.plots:
            if view.isVisible() and view.figure and view.figure.layers:
                plots.addAction(
                    f"{view.figure.title}…".replace("&", "&&"), partial(_picture_command, "save_plot", session, view)
                )
        plots.setEnabled(not plots.isEmpty())

    model, numbers, runs = files.save_model, files.save_numbers, partial(files.save_runs, window.runs_panel.text)
    add(
        menu,
        Command("save_model", "&Model…", PRIVACY_NOTE, partial(model, "krr"), has_model, "Ctrl+E"),
        Command("save_script", "Model as a &Python script…", "It needs only numpy.", partial(model, "py"), has_model),
        Command("save_onnx", "Model as &ONNX…", "For onnxruntime, in any language.", partial(model, "onnx"), has_model),
        None,
        Command("save_weights", "&Weights…", "The weights and bias, as CSV.", partial(numbers, "weights"), has_model),
        Command("save_history", "Training &history…", "The curves, as CSV.", partial(numbers, "history"), trained),
        Command("save_runs", "Runs &table…", "As TSV, CSV, Markdown or LaTeX.", runs, lambda: session.runs.all),
        None,
    )
    plots = menu.addMenu("P&lot")
    menu.aboutToShow.connect(list_plots)
    report = partial(_picture_command, "save_report", window, session)
    add(menu, Command("save_report", "&Report…", "The errors, plots and runs on one web page.", report, trained))


def _edit(window: "MainWindow", menu: QMenu) -> None:
    commands, session, panel = window.commands, window.session, window.runs_panel
    for name, action, keys in (
        ("undo", session.history.createUndoAction(menu), Key.Undo),
        ("redo", session.history.createRedoAction(menu), Key.Redo),
    ):
        action.setShortcuts(keys)
        commands.adopt(menu, name, action)

    def has_runs() -> object:
        return session.runs.all and not panel.isHidden()

    def has_selected() -> object:
        return session.selected and not panel.isHidden()

    copies = [
        Command(
            f"copy_{kind}",
            f"Copy runs as {title}",
            f"Copy the Runs table as {title}.",
            partial(panel.copy, kind),
            has_runs,
        )
        for kind, title in FORMATS.items()
        if kind != "tsv"
    ]
    commands.add(
        menu,
        None,
        Command("paste", "&Paste cells", "Use cells copied from a spreadsheet.", window.files.paste, keys=Key.Paste),
        None,
        Command(
            "copy_tsv",
            "&Copy runs",
            "Copy the Runs table, to paste into a spreadsheet.",
            partial(panel.copy, "tsv"),
            has_runs,
            Key.Copy,
        ),
        *copies,
        None,
        Command("rename", "Re&name run", "Give the selected run a name.", panel.start_renaming, has_selected),
        Command(
            "delete",
            "&Delete run",
            "Delete the selected runs; Undo brings them back.",
            session.runs.delete_selected,
            has_selected,
            Key.Delete,
        ),
    )
    commands.actions["copy_tsv"].setIconText("Copy")
    commands.actions["delete"].setIconText("Delete")
    commands.actions["delete"].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)


def _examples(window: "MainWindow", menu: QMenu) -> None:
    for group in (LESSONS, REAL_DATA):
        menu.addSeparator()
        for name, example in group.items():
            opening = partial(window.session.open_example, example)
            window.commands.add(menu, Command(f"example_{name}", example.title, plain_tip(example.advice), opening))


def _run(window: "MainWindow", menu: QMenu) -> None:
    session, trainer = window.session, window.session.trainer

    def ready() -> bool:
        return trainer.can_train

    def by_epoch() -> bool:
        return (trainer.job.wanted if trainer.job else trainer.settings).solver == "sgd"

    def busy() -> bool:
        return any(runner.busy for runner in session.foreground)

    window.commands.add(
        menu,
        Command("train", "&Train", "Train a model with these settings.", trainer.train, ready, "Ctrl+R F5"),
        Command(
            "pause",
            "&Pause",
            "Hold the run, or let it go on.",
            trainer.toggle_pause,
            lambda: trainer.job,
            "F6",
            checked=lambda: trainer.job and trainer.job.paused,
        ),
        Command(
            "step",
            "St&ep",
            "Run one epoch and pause.",
            trainer.step,
            lambda: by_epoch() and (trainer.job or ready()),
            "F7",
        ),
        Command("stop", "&Stop", "Stop now, and keep the model so far.", session.stop, busy, "Ctrl+."),
        Command(
            "continue",
            "&Continue",
            "Carry on from the selected run for more epochs.",
            trainer.continue_training,
            lambda: ready() and trainer.continuable,
            "F8",
        ),
        None,
        Command(
            "tune",
            "&Auto-tune",
            "Find the best kernel and settings from the training rows.",
            session.tuner.start,
            ready,
            "Ctrl+T",
        ),
        None,
        Command(
            "maths",
            "Show the &maths",
            "The selected run's objective and solution, and a script that repeats it.",
            window.show_maths,
            lambda: session.selected and session.selected.result,
            "Ctrl+Shift+M",
        ),
        Command(
            "lab",
            "Fill the ridge &lab table",
            "Train the lab's eight models on a file of id, response and descriptors.",
            session.fill_lab_table,
            ready,
        ),
    )


def _view(window: "MainWindow", menu: QMenu) -> None:
    add, theme = window.commands.add, window.theme
    for number, title in enumerate(window.tabs.titles, 1):
        showing = partial(window.tabs.show_page, title)
        add(menu, Command(f"view_{title.lower()}", title, f"Show the {title} tab.", showing, keys=f"Ctrl+{number}"))
    tip = "Fill the screen with just the plots and sliders; Esc comes back."
    add(
        menu,
        None,
        Command(
            "present",
            "P&resent",
            tip,
            window.toggle_presenting,
            keys="F11 Ctrl+Shift+P",
            checked=lambda: theme.presenting,
        ),
    )
    leave = QShortcut(Key.Cancel, window, window.toggle_presenting)
    theme.changed.connect(lambda: leave.setEnabled(theme.presenting))
    appearance = menu.addMenu("&Appearance")
    for title in APPEARANCES:
        name, chosen = (
            f"appearance_{title.split()[-1].lower()}",
            partial(lambda title: theme.appearance == title, title),
        )
        add(appearance, Command(name, title, "", partial(window.set_appearance, title), checked=chosen))


def _help(window: "MainWindow", menu: QMenu) -> None:
    def about() -> None:
        from importlib.metadata import version

        window.session.notices.show(Notice(f"krr-gui {version('krr-gui')}. Its own files are kept in {state_folder()}"))

    window.commands.add(
        menu,
        Command("manual", "&Manual", "Open the manual.", window.show_manual, keys=Key.HelpContents),
        Command("about", "&About krr-gui", "Show the version.", about),
    )
    window.commands.actions["about"].setMenuRole(QAction.MenuRole.AboutRole)
