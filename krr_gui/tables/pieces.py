"""Reading a large text table a piece at a time, so that memory does not grow with the file."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.types import KrrError
from krr_gui.tables.blame import naming
from krr_gui.tables.read import is_plain_text, read_table
from krr_gui.tables.readers.text.delimited import HEAD_LINES
from krr_gui.tables.table import Reading, Source, Table

PIECE_BYTES = 8_000_000


def _blocks(path: Path, lines: int) -> Iterator[bytes]:
    """That many lines, and then the rest in blocks. None ends inside a quoted cell."""
    with naming(path.name), path.open("rb") as file:
        block = bytearray().join(itertools.islice(file, lines))
        while block:
            # Empty rows count only where others follow, so a block does not end on one.
            while not block[block.rfind(b"\n", 0, -1) + 1 :].strip(b' \t\r\n,;|"') and (line := file.readline()):
                block += line
            quotes = block.count(b'"')
            for line in itertools.islice(file, 1000 * (quotes % 2)):  # a quote that stays open longer is only text
                block = block + line
                quotes = quotes + line.count(b'"')
                if not quotes % 2:
                    break
            yield bytes(block)
            block = bytearray(file.read(PIECE_BYTES) + file.readline())


def read_pieces(path: Path, reading: Reading, monitor: Monitor) -> Iterator[Table]:
    """Tables that keep their cells. Formats other than plain text come whole."""
    if not path.is_file() or path.stat().st_size < 2 * PIECE_BYTES or not is_plain_text(path):
        yield read_table(Source.file(path), reading, monitor, keep_text=True)
        return
    # What 1,234 or 03/04/2026 means may be settled only by the last row, so the file is read twice.
    for table in _pieces(path, reading, Quiet(monitor)):
        seen = reading.evidence
        more = {name: shown | seen.get(name, frozenset()) for name, shown in table.reading.evidence.items()}
        reading = replace(reading, evidence={**seen, **more})
    yield from _pieces(path, reading, monitor)


def _pieces(path: Path, reading: Reading, monitor: Monitor) -> Iterator[Table]:
    """Each block is read beneath the top of the file, so that it gets the same layout."""
    blocks = _blocks(path, (reading.skip or 0) + 2 * HEAD_LINES)
    top = next(blocks)
    opening = read_table(Source(path.name, top), reading, Quiet(monitor), keep_text=True)
    skipped = done = 0
    for number, block in enumerate(itertools.chain([next(blocks, b"")], blocks)):
        monitor.progress(done / path.stat().st_size, f"Reading {path.name}")
        table = read_table(Source(path.name, top + block, skipped), reading, Quiet(monitor), keep_text=True)
        if table.names != opening.names:
            raise KrrError(
                f"{path.name}: An unnamed column is empty at the top and has values further down. Give it a name."
            )
        if not number or len(table) > len(opening):
            yield table.rows_from(len(opening)) if number else table
        skipped = skipped + block.count(b"\n")
        done = done + len(block)
