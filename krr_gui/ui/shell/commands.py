"""The window's actions: each has a name, knows when it is enabled, and may stand in the toolbar."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QToolButton

from krr_gui.ui.theme import Theme
from krr_gui.ui.widgets.number_box import NumberBox

Key = QKeySequence.StandardKey
Condition = Callable[[], object]


class Commands(QObject):
    def __init__(self, window: QMainWindow, theme: Theme) -> None:
        super().__init__(window)
        self._window = window
        self._theme = theme
        self.actions: dict[str, QAction] = {}
        self._enabled_when: dict[QAction, Condition] = {}
        self._checked_when: dict[QAction, Condition] = {}
        self._icons: dict[QAction, str] = {}
        self.toolbar = window.addToolBar("Toolbar")
        self.toolbar.setMovable(False)
        self.toolbar.toggleViewAction().setVisible(False)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        theme.changed.connect(self._restyle)

    def add(
        self,
        menu: QMenu,
        name: str,
        text: str,
        tip: str,
        do: Callable[[], object],
        *,
        when: Condition | None = None,
        keys: str | Key = "",
        checked: Condition | None = None,
    ) -> QAction:
        menu.setToolTipsVisible(True)
        action = QAction(text, self._window)
        action.setToolTip(tip)
        action.setShortcuts(
            QKeySequence.keyBindings(keys) if isinstance(keys, Key) else list(map(QKeySequence, keys.split()))
        )
        action.triggered.connect(lambda: self._perform(do))
        if when:
            self._enabled_when[action] = when
        if checked:
            action.setCheckable(True)
            self._checked_when[action] = checked
        self.adopt(menu, name, action)
        return action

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

    def button_for(self, name: str) -> QToolButton:
        made = QToolButton()
        made.setDefaultAction(self.with_icon(self.actions[name], name))
        made.setObjectName("corner")
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    def fit_toolbar(self) -> None:
        """In a narrow window, the buttons whose pictures everyone knows lose their words, a player's first."""
        names = ("pause", "step", "stop", "continue", "present", "export", "open")
        with_words = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        without = Qt.ToolButtonStyle.ToolButtonIconOnly
        for wordless in ((), names[:4], names):
            for name in names:
                if isinstance(made := self.toolbar.widgetForAction(self.actions[name]), QToolButton):
                    made.setToolButtonStyle(without if name in wordless else with_words)
            if self.toolbar.sizeHint().width() <= self._window.width():
                return

    def refresh(self) -> None:
        for action, enabled in self._enabled_when.items():
            action.setEnabled(bool(enabled()))
        for action, checked in self._checked_when.items():
            action.setChecked(bool(checked()))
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
        self.fit_toolbar()
        self.refresh()
