"""Opening the window as a program."""

import ctypes
import logging
import signal
import sys
from contextlib import suppress

from krr_gui.ui.system_libraries import obstacle


def launch(path: str | None = None) -> int:
    if problem := obstacle():
        print(f"krr-gui: {problem}", file=sys.stderr)
        return 2
    from PySide6.QtWidgets import QApplication

    from krr_gui.places import state_folder
    from krr_gui.session.notices import LOG_NAME
    from krr_gui.ui.shell.window import MainWindow

    with suppress(OSError):  # the log then goes to standard error
        logging.basicConfig(filename=state_folder() / LOG_NAME, format="%(asctime)s %(message)s", encoding="utf-8")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's event loop would swallow Ctrl+C
    if sys.platform == "win32":  # or the taskbar would show Python's icon
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("krr-gui")
    application = QApplication(["krr-gui"])
    window = MainWindow()
    sys.excepthook = lambda _, error, __: window.session.notices.report(error)
    if path:
        window.open_file(path)
    window.show()
    return application.exec()
