"""A table as it was read, and the choices that went into reading it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.types import Floats, Indices, KrrError
from krr_gui.tables.notes import Note
from krr_gui.wording import shortened

if TYPE_CHECKING:  # polars is slow to import, and the window opens without it
    import polars as pl

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": " "}
ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")
SPREADSHEET_ERRORS = ("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv")
MISSING_TEXT = ("", "na", "n/a", "n.a.", "nan", "null", "?", "<na>", "\\n", "nat", *SPREADSHEET_ERRORS)
MOST_LEVELS = 2000  # of a category
KINDS = ("number", "date", "category", "text")
NUMERIC = ("number", "date")


@dataclass(frozen=True)
class Reading:
    """How to read a file. None means "work it out"; a table holds what was worked out."""

    sheet: str | None = None  # or the variable of a MATLAB file
    encoding: str | None = None
    separator: str | None = None  # a key of SEPARATORS
    skip: int | None = None  # lines above the table
    header: bool | None = None
    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "day-first" or "month-first"
    missing: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # values that look like codes for a missing one, and are not
    keep_rows: bool = False  # whether every line under the header is a row, even if it looks like a total or a note
    short_rows: bool = False  # whether rows may lack their last cells
    kinds: Mapping[str, str] = field(default_factory=dict)
    names: tuple[str, ...] = ()  # for a table that has no header
    renamed: Mapping[str, str] = field(default_factory=dict)
    usual: Spelling | None = None  # of the table that this one goes with, for what it does not settle itself
    evidence: Mapping[str, frozenset[str]] = field(default_factory=dict)  # the marks and date orders seen, by column


@dataclass(frozen=True)
class Source:
    """A file, or text that was pasted."""

    name: str
    content: Path | bytes
    lines_skipped: int = 0  # if it is a part of a file: for messages that name a line

    @classmethod
    def file(cls, path: str | Path) -> "Source":
        return cls(Path(path).name, Path(path).absolute())


@dataclass(frozen=True)
class Question:
    """Something that the file does not settle. Each answer is a change to the `Reading`."""

    text: str
    answers: Mapping[str, Mapping[str, Any]]
    columns: tuple[int, ...] = ()  # those that it affects; empty for all


class Ambiguous(KrrError):
    def __init__(self, question: Question) -> None:
        super().__init__(question.text, "data")
        self.question = question


@dataclass(frozen=True, eq=False)
class Cells:
    """A table's body before typing. Columns are strings, or have a type of their own."""

    header: list[str] | None
    columns: "list[pl.Series]"
    reading: Reading
    lines: Indices | None = None  # where each row stands in the file
    _: KW_ONLY
    sheets: tuple[str, ...] = ()
    notes: list[Note] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    rows_skipped: int = 0
    decimal_seen: str | None = None  # the mark in the columns that are already floats
    literal: bool = False  # whether a value stands as it is, however odd it is beside the others
    strict: bool = False  # whether a cell that cannot be read is an error

    def rows_from(self, start: int) -> "Cells":
        lines = None if self.lines is None else self.lines[start:]
        columns = [column[start:] for column in self.columns]
        return replace(self, columns=columns, lines=lines, rows_skipped=self.rows_skipped + start)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    names: tuple[str, ...]
    kinds: tuple[str, ...]
    columns: "tuple[Floats | pl.Series, ...]"  # numbers and dates as floats with NaN, the rest as strings with null
    reading: Reading = field(default_factory=Reading)
    _: KW_ONLY
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    questions: tuple[Question, ...] = ()
    spelling: Spelling = field(default_factory=Spelling)
    cells: Cells | None = None  # as they were before typing, where that was asked for
    source: Source | None = None
    asked: Reading = field(default_factory=Reading)  # the part of `reading` that the user chose
    file: Path | None = None  # A project remembers this, though it has no `source`.
    origin: str = ""  # It is equal for tables from one sheet of one file, or from the same pasted text.

    @property
    def identity(self) -> str:
        """What stays the same when the table is read again or its columns are renamed."""
        return self.origin or self.name

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The identity of each column."""
        return self.spelling.keys_of(self.names)

    def __len__(self) -> int:
        return len(self.columns[0])

    def numbers(self, column: int) -> Floats:
        values = self.columns[column]
        if not isinstance(values, np.ndarray):
            example = next((cell for cell in values if cell), "")
            raise KrrError(
                f"“{self.names[column]}” holds text, such as “{shortened(example)}”, where numbers are needed."
            )
        return values

    def texts(self, column: int) -> "pl.Series":
        import polars as pl

        values = self.columns[column]
        if not isinstance(values, np.ndarray):
            return values
        return pl.Series(values, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")

    def reading_alike(self, reading: Reading) -> Reading:
        """For a second file of the same columns, even if it has only the categories that look like numbers."""
        kinds = dict(zip(self.names, self.kinds, strict=True)) if self.reading.header else {}
        reading = replace(reading, missing=self.spelling.missing, keep=self.reading.keep, usual=self.spelling)
        return replace(reading, kinds=kinds, renamed=self.asked.renamed)

    def rows_from(self, start: int) -> "Table":
        cells = self.cells and self.cells.rows_from(start)
        return replace(self, columns=tuple(column[start:] for column in self.columns), cells=cells, notes=())

    def renamed(self, column: int, name: str) -> "Table":
        old = self.names[column]
        name = name.strip()
        if not name or name in self.names:
            raise KrrError(f"There is already a column named “{name}”." if name else "A column needs a name.")
        spelling = self.spelling.renamed(old, name)
        kinds = {name if each == old else each: kind for each, kind in self.asked.kinds.items()}
        return replace(
            self,
            names=tuple(name if each == old else each for each in self.names),
            notes=tuple(replace(note, column=name) if note.column == old else note for note in self.notes),
            spelling=spelling,
            asked=replace(self.asked, kinds=kinds, renamed={was: now for now, was in spelling.aliases.items()}),
        )

    def missing_count(self, column: int) -> int:
        values = self.columns[column]
        return int(np.isnan(values).sum()) if isinstance(values, np.ndarray) else values.null_count()

    def cell(self, row: int, column: int) -> str:
        return cell_text(self.columns[column][row], self.kinds[column])

    def require_settled(self, columns: list[int]) -> None:
        for question in self.questions:
            if not question.columns or not set(question.columns).isdisjoint(columns):
                raise Ambiguous(question)


def cell_text(value: Any, kind: str) -> str:
    if kind not in NUMERIC:
        return str(value or "")
    if math.isnan(value):
        return ""
    if kind == "date" and abs(value) < 3e6:
        return str(np.datetime64(round(value * 86400), "s")).removesuffix("T00:00:00").replace("T", " ")
    return f"{value:.15g}" if value % 1 == 0 else f"{value:.10g}"


def unnamed(column: int) -> str:
    return f"Column {column + 1}"


def unique_names(header: list[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for column, cell in enumerate(header):
        name = base = cell.strip() or unnamed(column)
        while name in names:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        names[name] = None
    return tuple(names)


def chosen_part(wanted: str | None, names: Iterable[str], what: str) -> str | None:
    """The sheet or variable that was asked for, in any letter case."""
    if wanted is None:
        return None
    names = list(names)
    for name in sorted(names, key=lambda name: name != wanted):
        if name.casefold() == wanted.casefold():
            return name
    raise KrrError(f"It has no {what} “{wanted}”. It has: {', '.join(names)}.")
