"""Numbers, counts and long text in plain words."""

import math
import re
import sys
from collections.abc import Sequence


def number(value: float | None, figures: int = 4) -> str:
    if value is None or math.isnan(value):
        return "–"
    if 10**figures <= abs(value) < 1e7:
        return f"{value:.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{figures}g}")


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"
    if seconds < 90:
        return f"{seconds:.{0 if seconds >= 10 else 1}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def shortened(text: str, most: int = 40) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Quoted names, with a count of those that do not fit."""
    parts = [f"“{shortened(name)}”" for name in names[: most if len(names) <= most else most - 1]]
    if len(names) > most:
        parts.append(f"{len(names) - len(parts):,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def brief(name: str, most: int) -> str:
    """A long name loses its brackets first, as they mostly hold units."""
    return shortened(name if len(name) <= most else name.partition("(")[0].strip() or name, most)


def reason(error: OSError) -> str:
    """Why a file could not be used, without a full stop."""
    is_locked = sys.platform == "win32" and isinstance(error, PermissionError)
    return f"{error.strerror or error}".rstrip(".") + (". If it is open in Excel or elsewhere, close it" * is_locked)
