"""What the user should know about a table. Code goes by a note's kind, and people read its text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal[
    "source",  # which part of the file was read, and how
    "target",
    "structure",  # a group or a time
    "excluded",
    "column left out",
    "rows left out",
    "unreadable",  # cells that became missing
    "respelled",  # cells that were taken to mean something
    "suspicious",
    "count",
    "other",
]


@dataclass(frozen=True)
class Note:
    kind: Kind
    text: str  # a whole sentence
    column: str = ""  # the name of the one that it is about
    undo: Mapping[str, Any] = field(default_factory=dict)  # the fields of `Reading` that would have it otherwise
