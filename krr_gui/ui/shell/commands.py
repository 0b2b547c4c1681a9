"""The window's actions: each has a name, knows when it is enabled, and may stand in the toolbar."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QToolButton

from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.number_box import NumberBox

Key = QKeySequence.StandardKey
Condition = Callable[[], object]


@dataclass(frozen=True)
class Command:
    name: str  # the action's object name
    text: str
    tip: str
    do: Callable[[], object]
    when: Condition | None = None
    keys: str | Key = ""
    checked: Condition | None = None


class Commands(QObject):
    def __init__(self, window: QMainWindow, theme: Theme) -> None:
        super().__init__(window)
        self._window, self._theme = window, theme
        self.actions: dict[str, QAction] = {}
        self._commands: list[Command] = []
        self._icons: dict[QAction, str] = {}
        self.toolbar = window.addToolBar("Toolbar")
        self.toolbar.setMovable(False)
        self.toolbar.toggleViewAction().setVisible(False)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        theme.changed.connect(self._restyle)

    def add(self, menu: QMenu, *commands: Command | None) -> None:
        """None stands for a separator."""
        menu.setToolTipsVisible(True)
        for command in commands:
            if command is None:
                menu.addSeparator()
                continue
            action, keys = QAction(command.text, self._window), command.keys
            action.setToolTip(command.tip)
            action.setCheckable(command.checked is not None)
            action.setShortcuts(
                QKeySequence.keyBindings(keys) if isinstance(keys, Key) else list(map(QKeySequence, keys.split()))
            )
            action.triggered.connect(lambda _=False, do=command.do: self._perform(do))
            self._commands.append(command)
            self.adopt(menu, command.name, action)

    def adopt(self, menu: QMenu, name: str, action: QAction) -> None:
        action.setObjectName(name)
        menu.addAction(action)
        self._window.addAction(action)  # so that its keys work while the menu bar is hidden
        self.actions[name] = action

    def with_icon(self, action: QAction, icon: str) -> QAction:
        action.setIconVisibleInMenu(False)
        self._icons[action] = icon
        return action

    def add_button(self, name: str, menu: QMenu | None = None, tip: str = "") -> None:
        """For an action, or for a menu."""
        if menu:  # an action of its own, or the menu bar would show the icon in place of the title
            self.actions[name] = QAction(menu.title(), self.toolbar, toolTip=tip)
            self.actions[name].setMenu(menu)
        self.toolbar.addAction(self.with_icon(self.actions[name], name))
        if isinstance(made := self.toolbar.widgetForAction(self.actions[name]), QToolButton):
            made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            made.setObjectName("primary" if name == "train" else "")

    def refresh(self) -> None:
        for command in self._commands:
            action = self.actions[command.name]
            for condition, apply in (
                (command.when, action.setEnabled),
                (command.checked, action.setChecked),
            ):
                if condition:
                    apply(bool(condition()))
        self.actions["pause"].setText("&Resume" if self.actions["pause"].isChecked() else "&Pause")

    def _perform(self, do: Callable[[], object]) -> None:
        # Buttons and keys leave the focus where it is, so a value that was just typed has not been taken yet.
        if isinstance(box := QApplication.focusWidget(), NumberBox):
            box.commit()
        do()
        self.refresh()

    def _restyle(self) -> None:
        self.toolbar.setIconSize(QSize(18, 18) * self._theme.look.zoom)
        for action, name in self._icons.items():
            action.setIcon(self._theme.icon(name, "white" if name == "train" else None))
        for name in ("export", "tune"):  # large type leaves no room for them
            self.actions[name].setVisible(not self._theme.presenting)
        self.refresh()
