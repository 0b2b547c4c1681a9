"""Where bundled files and the user's own state are kept."""

import os
from contextlib import suppress
from pathlib import Path

MANIFEST = "krr-gui.json"  # the member that marks a zip file as a model or a project
_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """`data`, `resources` or `docs`: inside the package once installed, and beside it in a checkout."""
    return _PACKAGE / folder if (_PACKAGE / folder).is_dir() else _PACKAGE.parent / folder


def state_folder() -> Path:
    """For preferences, autosaves and the log. It may be missing or read-only, and the app must work without it."""
    from platformdirs import user_data_path

    folder = Path(os.environ.get("KRR_GUI_HOME") or user_data_path("krr-gui", appauthor=False))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder
