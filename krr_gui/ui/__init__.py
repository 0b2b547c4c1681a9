"""Panels, plots and theme. Draws the session's state and sends it requests."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from krr_gui.ui.shell.window import MainWindow

__all__ = ["MainWindow"]


def __getattr__(name: str) -> Any:
    """Qt is imported late, so that `launch` can first check for the system libraries that it needs."""
    if name != "MainWindow":
        raise AttributeError(name)
    from krr_gui.ui.shell.window import MainWindow

    return MainWindow
