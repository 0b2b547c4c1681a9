"""A table inside a project file."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import Struct

from krr_gui.core.scaling.spelling import Spelling
from krr_gui.storage import archive
from krr_gui.storage.archive import Member
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.notes import Note
from krr_gui.tables.table import KINDS, NUMERIC, SEPARATORS, Question, Reading, Table


class TableEntry(Struct):
    name: str
    names: tuple[str, ...]
    kinds: tuple[str, ...]
    notes: tuple[Note, ...]
    header: bool | None
    spelling: Spelling
    questions: tuple[Question, ...]
    numbers: Member
    texts: Member | None
    asked: Reading
    file: str | None = None
    origin: str = ""


def describe_table(table: Table, writer: archive.Writer) -> TableEntry:
    numbers = [values for values in table.columns if isinstance(values, np.ndarray)]
    texts = {str(place): values for place, values in enumerate(table.columns) if not isinstance(values, np.ndarray)}
    stored = None
    if texts:
        import polars as pl

        pl.DataFrame(texts).write_parquet(content := io.BytesIO(), compression="uncompressed")
        stored = writer.content(content.getvalue(), "parquet")
    return TableEntry(
        name=table.name,
        names=table.names,
        kinds=table.kinds,
        notes=tuple(replace(note, undo={}) for note in table.notes),  # undoing one, like answering, takes the file
        header=table.reading.header,
        spelling=table.spelling,
        questions=tuple(replace(question, answers={}) for question in table.questions),
        numbers=writer.array(np.stack(numbers) if numbers else np.empty((0, len(table)))),
        texts=stored,
        asked=table.asked,
        file=str(table.file) if table.file else None,
        origin=table.origin,
    )


def check_reading(reading: Reading) -> None:
    archive.require(reading.separator in (None, *SEPARATORS) and set(reading.kinds.values()) <= set(KINDS))


def _find_file(entry: TableEntry, folder: Path) -> Path | None:
    """Look where the file was, and then beside the project, since the two may have been moved together."""
    # Merely looking at a network path would connect to a server that the project's author chose.
    was = Path(entry.file) if entry.file and not entry.file.startswith(("//", "\\\\")) else None
    beside = folder / Path(entry.name).name if entry.file or not entry.origin else None
    with suppress(OSError):
        return next((path for path in (was, beside) if path and path.is_file()), was)
    return None


def restore_table(entry: TableEntry, reader: archive.Reader, folder: Path) -> Table:
    """`folder` is that of the project."""
    check_reading(entry.asked)
    kinds = entry.kinds
    archive.require(len(entry.names) == len(kinds) > 0 and set(kinds) <= set(KINDS))
    numbers = reader.array(entry.numbers, (sum(kind in NUMERIC for kind in kinds), None), finite=False)
    limits.check_shape(numbers.shape[1], len(kinds))
    texts = []
    if entry.texts:
        import polars as pl

        with library_reading():
            scan = pl.scan_parquet(io.BytesIO(reader.content(entry.texts)))
            archive.require(scan.select(pl.len()).collect().item() == numbers.shape[1])
            archive.require(scan.collect_schema().dtypes() == [pl.String] * (len(kinds) - len(numbers)))
            texts = scan.collect().get_columns()
    archive.require(len(texts) + len(numbers) == len(kinds) and not np.isinf(numbers).any())
    next_number = iter(numbers)
    next_text = iter(texts)
    return Table(
        entry.name,
        entry.names,
        kinds,
        tuple(next(next_number) if kind in NUMERIC else next(next_text) for kind in kinds),
        Reading(header=bool(entry.header), missing=entry.spelling.missing),
        notes=entry.notes,
        spelling=entry.spelling,
        questions=entry.questions,
        asked=entry.asked,
        file=_find_file(entry, folder),
        origin=entry.origin,
    )
