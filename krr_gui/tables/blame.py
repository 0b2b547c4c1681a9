"""Saying which file was at fault, and why."""

from collections.abc import Iterator
from contextlib import contextmanager

from krr_gui.core.monitor import Stopped
from krr_gui.core.types import KrrError
from krr_gui.wording import shortened


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever a reader raises about a file into one line that names the file and the cause."""
    try:
        yield
    except (Stopped, KeyboardInterrupt, SystemExit):
        raise
    except KrrError as error:
        error.args = (f"{name}: {error}",)
        raise
    except BaseException as error:  # readers written in Rust report damage with a panic, which is no Exception
        cause = (
            getattr(error, "strerror", None)
            or f"It is damaged, cut short or of another kind ({shortened(str(error), 120) or type(error).__name__})"
        )
        raise KrrError(f"{name}: {cause}.") from error
