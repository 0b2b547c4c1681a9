"""Writing files so that a failure loses nothing."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from krr_gui.core.types import KrrError


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, so a crash or a full disk leaves the old one as it was."""
    path = Path(path).resolve()
    draft = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if path.is_file():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise KrrError(f"Cannot save {path.name}: {error.strerror or error}.") from error


def write_bytes(path: str | Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def write_text(path: str | Path, text: str, encoding: str = "utf-8") -> None:
    write_bytes(path, text.encode(encoding))
