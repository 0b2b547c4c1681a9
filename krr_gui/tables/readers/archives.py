"""Compressed files, and zip and tar archives."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading, naming
from krr_gui.tables.notes import Note
from krr_gui.tables.readers import foreign
from krr_gui.tables.readers.frames import listed_names
from krr_gui.tables.table import Cells, Reading, chosen_part

_GZIP = b"\x1f\x8b"
_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    _GZIP: gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_CLUTTER = re.compile(r"(?i)(^|/)(__MACOSX/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)")
_NOT_DATA = re.compile(
    r"(?i)(^|/)(read[ _-]?me|licen[cs]e|copying|citation|changelog)(\.\w+)?$|read[ _-]?me[^/]*$"
    r"|\.(md|rst|names|docx?|pptx?|png|jpe?g|gif|tiff?|svg|py|ipynb|r|rmd|m|do|sas|sps|ya?ml|toml|bib|tex)$"
)
_WITHIN = ": "  # between a member's name and its own sheet


@dataclass(frozen=True)
class Member:
    size: int  # as the archive states it
    open: Callable[[], Any]

    def start(self) -> bytes:
        with library_reading(), self.open() as file:
            return bytes(file.read(4000))


def is_compressed(data: bytes) -> bool:
    return any(re.match(signature, data) for signature in _COMPRESSIONS)


def is_archive(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06")) or data[257:265] in (b"ustar\x0000", b"ustar  \0")


def decompressed(data: bytes, monitor: Monitor) -> bytes:
    stated = int.from_bytes(data[-4:], "little")
    if data.startswith(_GZIP) and stated < 1032 * len(data):  # deflate's best ratio
        limits.check_bytes(stated)
    opener = next(opener for signature, opener in _COMPRESSIONS.items() if re.match(signature, data))
    return _unpacked(partial(opener, io.BytesIO(data)), monitor)


def _unpacked(open_file: Callable[[], Any], monitor: Monitor) -> bytes:
    """Stated sizes may be untrue, so the limit is held to what comes out."""
    unpacked = io.BytesIO()
    with library_reading(), open_file() as file:
        while block := file.read(16_000_000):
            monitor.progress(0.1, "Unpacking")
            limits.check_bytes(unpacked.tell() + len(block))
            unpacked.write(block)
    return unpacked.getvalue()


def members(data: bytes) -> dict[str, Member]:
    """The files in an archive, without folders and what operating systems leave there."""
    with library_reading():
        if data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            found = {
                info.filename: Member(info.file_size, partial(_open_zipped, archive, info))
                for info in archive.infolist()
                if not info.is_dir()
            }
        else:
            tar = tarfile.TarFile(fileobj=io.BytesIO(data))
            found = {info.name: Member(info.size, partial(tar.extractfile, info)) for info in tar if info.isfile()}
    return {name: member for name, member in found.items() if not _CLUTTER.search(name)}


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Any:
    if info.flag_bits & 1:
        raise KrrError("It is a zip archive that is protected by a password. Unpack it first.")
    if info.compress_type not in _ZIP_METHODS:
        raise KrrError("It is a zip archive with an unusual kind of compression. Unpack it first.")
    return archive.open(info)


def _tables(members: Mapping[str, Member], monitor: Monitor) -> list[str]:
    """The members that may hold a table, the likeliest first."""
    ranks = {}
    for name, member in members.items():
        monitor.check()
        if not member.size or _NOT_DATA.search(name):
            continue
        start = member.start()
        if not foreign.by_signature(start):
            prose = b"\0" not in start and not is_compressed(start) and 20 * len(re.findall(rb"\d", start)) < len(start)
            ranks[name] = (prose, not re.search(r"(?i)(?<![a-z])train[^/]*$", name), -member.size)
    return sorted(ranks, key=ranks.__getitem__)


def read_member(
    members: Mapping[str, Member], read: Callable[[str, bytes, Reading], Cells], reading: Reading, monitor: Monitor
) -> Cells:
    tables = _tables(members, monitor)
    if not tables:
        held = f"only {listed_names(members)}" if members else "no files"
        raise KrrError(f"It is an archive with no table in it: it holds {held}.")
    name, sheet = _chosen(tables, reading.sheet)
    with naming(name):
        limits.check_bytes(members[name].size)
        cells = read(name, _unpacked(members[name].open, monitor), replace(reading, sheet=sheet))
    text = f"“{name}” was read from the archive."
    if len(tables) > 1:
        text += f" It also holds {listed_names(other for other in tables if other != name)}."
        own = [name + _WITHIN + sheet for sheet in cells.sheets] or [name]
        chosen = name + _WITHIN + cells.reading.sheet if cells.sheets and cells.reading.sheet else name
        sheets = tuple(choice for table in tables for choice in (own if table == name else [table]))
        cells = replace(cells, sheets=sheets, reading=replace(cells.reading, sheet=chosen))
    return replace(cells, notes=[Note("source", text), *cells.notes])


def _chosen(tables: list[str], wanted: str | None) -> tuple[str, str | None]:
    """A member, and the sheet within it."""
    if wanted is None:
        return tables[0], None
    for name in sorted(tables, key=lambda name: name != wanted):
        if wanted.casefold() in (name.casefold(), name.rpartition("/")[2].casefold()):
            return name, None
        if wanted.casefold().startswith(name.casefold() + _WITHIN):
            return name, wanted[len(name + _WITHIN) :]
    if len(tables) == 1:
        return tables[0], wanted
    return chosen_part(wanted, tables, "table") or tables[0], None
