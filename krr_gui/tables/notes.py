"""What the user should know about a table. Code goes by a note's kind, and people read its text."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["unreadable", "respelled", "rows left out", "column left out", "suspicious", "count", "other"]


@dataclass(frozen=True)
class Note:
    kind: Kind
    text: str
