"""Saying which file was at fault, and why."""

from collections.abc import Iterator
from contextlib import contextmanager

from krr_gui.core.monitor import Stopped
from krr_gui.core.types import KrrError
from krr_gui.wording import reason, shortened


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the file's name before a refusal, or before the system's reason for not opening it."""
    try:
        yield
    except KrrError as error:
        error.args = (f"{name}: {error}",)
        raise
    except OSError as error:
        raise KrrError(f"{name}: {reason(error)}.") from error


@contextmanager
def library_reading() -> Iterator[None]:
    """What a library's reader raises is the file's fault. Keep our own code out, or its bugs would pass for damage."""
    try:
        yield
    except (KrrError, Stopped, MemoryError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # readers written in Rust report damage with a panic, which is no Exception
        cause = shortened(str(error), 120) or type(error).__name__
        raise KrrError(f"It is damaged, cut short or of another kind ({cause}).") from error
