"""Reading a table from any source. The format is told from the content, so the file's extension does not matter."""

import gzip
import io
import re
from dataclasses import replace
from pathlib import Path

from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading, naming
from krr_gui.tables.cells.columns import Cells, type_columns
from krr_gui.tables.readers.arff_file import read_arff
from krr_gui.tables.readers.delimited import as_utf8, read_delimited
from krr_gui.tables.readers.frames import read_parquet
from krr_gui.tables.readers.matrices import read_mat, read_npy
from krr_gui.tables.readers.workbook import read_workbook
from krr_gui.tables.table import Reading, Source, Table

_GZIP, _ARFF = b"\x1f\x8b", re.compile(rb"(?im)^[ \t]*@relation\s")
_SIGNATURES = {
    b"PK\x03\x04": read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
    b"\x93NUMPY": read_npy,
    b"MATLAB 5.0 MAT": read_mat,
    b"MATLAB 7.3 MAT": read_mat,
    b"PAR1\x15": read_parquet,
}


def is_plain_text(path: Path) -> bool:
    """Whether the file is delimited text that can be cut at its line feeds."""
    with naming(path.name), path.open("rb") as file:
        start = file.read(200_000)
    return (
        b"\n" in start
        and b"\0" not in start
        and not start.startswith((*_SIGNATURES, _GZIP))
        and not _ARFF.search(start)
    )


def read_table(
    source: Source, reading: Reading | None = None, monitor: Monitor = UNWATCHED, keep_text: bool = False
) -> Table:
    with naming(source.name):
        monitor.progress(0, f"Opening {source.name}")
        cells = _cells(source, reading or Reading(), monitor, keep_text)
        if not cells.columns or not len(cells.columns[0]):
            raise KrrError("It holds no rows of data.")
        return replace(type_columns(source.name, cells, monitor, keep_text), source=source, asked=reading or Reading())


def _cells(source: Source, reading: Reading, monitor: Monitor, keep_text: bool) -> Cells:
    data = _content(source.content, monitor)
    for signature, reader in _SIGNATURES.items():
        if data.startswith(signature):
            return reader(data, reading, monitor)
    if reading.sheet is not None:
        raise KrrError(f"It is text, so it has no sheet “{reading.sheet}”.")
    data, reading = as_utf8(data, reading)
    if _ARFF.search(data[:200_000]):
        return read_arff(data.decode(), reading)
    return read_delimited(data, reading, monitor, keep_text, source.lines_skipped)


def _content(content: Path | bytes, monitor: Monitor) -> bytes:
    if isinstance(content, Path):
        limits.check_bytes(content.stat().st_size)
        with content.open("rb") as file:
            content = file.read() if content.is_file() else file.read(limits.MOST_BYTES + 1)  # a pipe has no size
        limits.check_bytes(len(content))
    if not content.startswith(_GZIP):
        return content
    unpacked = io.BytesIO()
    if (stated := int.from_bytes(content[-4:], "little")) < 1032 * len(content):  # deflate's best ratio
        limits.check_bytes(stated)
    with library_reading(), gzip.open(io.BytesIO(content)) as file:
        while block := file.read(16_000_000):
            monitor.progress(0.1, "Unpacking")
            limits.check_bytes(unpacked.tell() + len(block))
            unpacked.write(block)
    return unpacked.getvalue()
