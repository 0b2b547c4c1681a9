"""What is remembered between launches."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from krr_gui.places import state_folder

MOST_RECENT = 10


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(str(state_folder() / "preferences.ini"), QSettings.Format.IniFormat)

    def get(self, name: str, default: Any = None) -> Any:
        return self._store.value(name, default)

    def set(self, name: str, value: Any) -> None:
        self._store.setValue(name, value)

    @property
    def recent_files(self) -> list[Path]:
        stored = self.get("recent") or []
        return [Path(name) for name in ([stored] if isinstance(stored, str) else stored)]

    def remember(self, path: Path) -> None:
        self.set("recent", [str(each) for each in dict.fromkeys([path, *self.recent_files])][:MOST_RECENT])
        self.set("folder", str(path.parent))
