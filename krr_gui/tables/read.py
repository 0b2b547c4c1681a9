"""Reading a table from any source. The format is told from the content, so the file's extension does not matter."""

import codecs
import hashlib
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import naming
from krr_gui.tables.cells.columns import type_columns
from krr_gui.tables.readers import archives, foreign, stat_packages
from krr_gui.tables.readers.child import Reader, in_child
from krr_gui.tables.readers.frames import read_arrow, read_parquet
from krr_gui.tables.readers.matlab import read_mat
from krr_gui.tables.readers.matrices import read_npy, read_npz
from krr_gui.tables.readers.r_data import read_r
from krr_gui.tables.readers.text.arff_file import is_arff, read_arff
from krr_gui.tables.readers.text.delimited import as_utf8, read_delimited
from krr_gui.tables.readers.text.json_file import is_json, read_json
from krr_gui.tables.readers.text.libsvm import is_libsvm, read_libsvm
from krr_gui.tables.readers.workbook import read_workbook
from krr_gui.tables.table import Cells, Reading, Source, Table

_HEAD_BYTES = 200_000  # enough to tell the format
_SIGNATURES: dict[bytes, Reader] = {
    rb"\xd0\xcf\x11\xe0": read_workbook,
    rb"\x93NUMPY": read_npy,
    rb"PAR1\x15": read_parquet,
    rb"ARROW1\0\0|\xff{4}...\0[\x04-\x20]\0\0\0": partial(in_child, read_arrow),
    rb"MATLAB (5\.0|7\.\d) MAT": partial(in_child, read_mat),
    rb"RD[XAB][23]\r?\n|X\n\0\0\0[\x02\x03]|B\n[\x02\x03]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n": partial(
        in_child, read_r
    ),
    **dict.fromkeys(stat_packages.SIGNATURES, partial(in_child, stat_packages.read_dataset)),
}


def is_plain_text(path: Path) -> bool:
    """Whether the file is delimited text that can be cut at its line feeds."""
    with naming(path.name), path.open("rb") as file:
        start = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    if b"\n" not in start or b"\0" in start or archives.is_compressed(start) or foreign.by_signature(start):
        return False
    return not (_binary_reader(start) or _text_reader(start, Reading()))


def read_table(
    source: Source, reading: Reading | None = None, monitor: Monitor = UNWATCHED, keep_text: bool = False
) -> Table:
    with naming(source.name):
        monitor.progress(0, f"Opening {source.name}")
        cells = _cells(source, reading or Reading(), monitor, keep_text)
        if not cells.columns or not len(cells.columns[0]):
            raise KrrError("It holds no rows of data.")
        table = type_columns(source.name, cells, monitor, keep_text)
    file = source.content if isinstance(source.content, Path) else None
    digest = hashlib.sha1(bytes(source.content), usedforsecurity=False)
    digest.update(repr(table.reading.sheet).encode())
    return replace(table, source=source, asked=reading or Reading(), file=file, origin=digest.hexdigest())


def _cells(source: Source, reading: Reading, monitor: Monitor, keep_text: bool, depth: int = 0) -> Cells:
    if depth > limits.MOST_NESTING:
        raise KrrError(f"It is packed more than {limits.MOST_NESTING} times over. Unpack it first.")

    def read_inner(name: str, content: bytes, reading: Reading) -> Cells:
        return _cells(Source(name, content), reading, monitor, keep_text, depth + 1)

    data = _content(source.content)
    if archives.is_compressed(data):
        return read_inner(source.name, archives.decompressed(data, monitor), reading)
    if archives.is_archive(data):
        members = archives.members(data)
        foreign.refuse(foreign.by_members(members, source.name))
        for name in members.keys() & {"mimetype", "META-INF/manifest.xml"}:
            foreign.refuse(foreign.by_description(members[name].start()))
        if "content.xml" in members or any(name.startswith("xl/") for name in members):
            return read_workbook(data, reading, monitor)
        if data.startswith(b"PK") and members and all(name.endswith(".npy") for name in members):
            return read_npz(data, reading, monitor)
        return archives.read_member(members, read_inner, reading, monitor)
    foreign.refuse(foreign.by_signature(data) or foreign.by_streams(data, source.name))
    if reader := _binary_reader(data[:_HEAD_BYTES]):
        return reader(data, reading, monitor)
    try:
        text, reading = as_utf8(data, reading)
    except KrrError:
        foreign.refuse(foreign.by_guess(data, source.name))
        raise
    foreign.refuse(foreign.by_signature(text))
    reader = _text_reader(text[:_HEAD_BYTES], reading)
    if reading.sheet is not None and reader is not read_json:
        raise KrrError(f"It is text, so it has no sheet “{reading.sheet}”.")
    if reader:
        return reader(text, reading, monitor)
    return read_delimited(text, reading, monitor, keep_text, source.lines_skipped)


def _binary_reader(start: bytes) -> Reader | None:
    return next((reader for signature, reader in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def _text_reader(start: bytes, reading: Reading) -> Reader | None:
    """None for delimited text."""
    if is_json(start):
        return read_json
    if is_arff(start):
        return read_arff
    if reading.separator is None and is_libsvm(start):
        return read_libsvm
    return None


def _content(content: Path | bytes) -> bytes:
    if isinstance(content, bytes):
        return content
    limits.check_bytes(content.stat().st_size)
    with content.open("rb") as file:
        data = file.read() if content.is_file() else file.read(limits.MOST_BYTES + 1)  # a pipe has no size
    limits.check_bytes(len(data))
    return data
