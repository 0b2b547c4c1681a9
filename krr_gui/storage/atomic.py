"""Writing files so that a failure loses nothing."""

import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from krr_gui.core.types import KrrError
from krr_gui.wording import reason

_DRAFTS = ".*." + "[0-9a-f]" * 8 + ".part"
_QUIET_SECONDS = 5  # a draft is unlocked for a moment as it begins and as it ends


def same_file(one: str | Path, other: str | Path) -> bool:
    """By any spelling or link."""
    try:
        return Path(os.path.realpath(one)).samefile(os.path.realpath(other))
    except OSError:
        return False


def refuse_overwriting(path: str | Path | None, inputs: Iterable[str | Path | None]) -> None:
    for source in inputs:
        if path and source and same_file(path, source):
            raise KrrError(
                f"Cannot save {Path(path).name}: that would overwrite {Path(source).name}, which is in use as input. "
                "Choose another name."
            )


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, so a crash or a full disk leaves the old one as it was."""
    path = Path(path)
    try:
        is_stream = path.is_char_device() or path.is_fifo()  # such as /dev/null, which a file must not replace
        with path.open("wb") if is_stream else _drafting(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise KrrError(f"Cannot save {path.name}: {reason(error)}.") from error


@contextmanager
def _drafting(path: Path) -> Iterator[BinaryIO]:
    # Renaming a draft needs no permission on the file that it replaces, so a read-only file must be looked for.
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise KrrError(f"Cannot save {path.name}: it is read-only. Choose another name.")
    clear_stale_drafts(path.parent)
    draft = path.parent / f".{path.name[:100]}.{secrets.token_hex(4)}.part"
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # some network drives have no locks
                _lock(file)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, draft)
        _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    """On Windows, a virus scanner or OneDrive may hold either file for a moment."""
    for pause in (0.05, 0.2, 0.5, 1) if sys.platform == "win32" else ():
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def clear_stale_drafts(folder: Path) -> None:
    """Remove what a killed process left. One that is still writing holds a lock on its draft."""
    with suppress(OSError):
        for draft in folder.glob(_DRAFTS):
            with suppress(OSError):
                if draft.is_file() and time.time() - draft.stat().st_mtime > _QUIET_SECONDS:
                    with draft.open("r+b") as file:
                        _lock(file)
                    draft.unlink()


def _lock(file: BinaryIO) -> None:
    """Until the file is closed. Windows needs none, as it never deletes an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def scratch_folder(name: str) -> Iterator[str]:
    """For the temporary files that saving `name` needs. It goes with all that is in it, also after a failure."""
    try:
        with tempfile.TemporaryDirectory(prefix="krr-gui-", ignore_cleanup_errors=True) as folder:
            yield folder
    except OSError as error:
        raise KrrError(f"Cannot save {name}: {error.strerror or error} in the folder for temporary files.") from error


def write_bytes(path: str | Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def write_text(path: str | Path, text: str, encoding: str = "utf-8") -> None:
    write_bytes(path, text.encode(encoding))
