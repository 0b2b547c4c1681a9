"""What a zipped workbook's own files say, and its reader does not: the real size, and formulas without values."""

import copy
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.places import MANIFEST
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading

_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FORMULA = re.compile(rb"<c ([^<>]*)>\s*<f(?: [^<>]*/>|/>|[^<>]*>[^<]*</f>)\s*(<v[^<>]*>)?([^<]*)")


@dataclass
class Formulas:
    count: int = 0
    zeros: int = 0  # some programs save 0 for a formula that they have not calculated
    unsaved: int = 0

    def add(self, xml: bytes) -> None:
        if b"<f>" not in xml and b"<f " not in xml:
            return
        for attributes, has_value, value in _FORMULA.findall(xml):
            empty_text = has_value and b't="str"' in attributes
            self.count += 1
            self.zeros += value == b"0"
            self.unsaved += not value.strip() and not empty_text


def inspect_archive(data: bytes, monitor: Monitor) -> dict[str, Formulas]:
    """Refuse what is too large, and count each sheet's formulas."""
    with library_reading():
        archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_archive(archive)
    if MANIFEST in archive.namelist():
        raise KrrError("It is a krr-gui model or project, where a table is needed.")
    formulas: dict[str, Formulas] = {}
    for member in archive.infolist():
        size = 0
        rest = b""
        for block in _unpacked(archive, member):
            monitor.check()
            if member.filename.startswith("xl/worksheets/"):
                if not size:
                    _check_extent(block[:4000])
                whole_cells, _, rest = (rest[-100_000:] + block).rpartition(b"</c>")
                formulas.setdefault(member.filename.rpartition("/")[2], Formulas()).add(whole_cells)
            size += len(block)
            if size > member.file_size:
                raise KrrError("It holds more once unpacked than its size records say, so it is not safe to open.")
    if not any(sheet.count for sheet in formulas.values()):
        return {}
    return {name: formulas[file] for name, file in _sheet_files(archive).items() if file in formulas}


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """zipfile stops at the recorded size, but the workbook's reader would not."""
    unbounded = copy.copy(member)
    unbounded.file_size = 2**62
    with library_reading():
        file = archive.open(unbounded)
    with file:
        while True:
            with library_reading():
                block = file.read(4_000_000)
            if not block:
                return
            yield block


def _check_extent(start: bytes) -> None:
    """The reader fills the whole rectangle between a sheet's first and last cell."""
    if extent := _EXTENT.search(start):
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
        limits.check_shape(int(extent[2]), columns, bytes_per_cell=64)


def _sheet_files(archive: zipfile.ZipFile) -> dict[str, str]:
    with library_reading():
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
    return {
        sheet.get("name", ""): files.get(link, "")
        for sheet in book.iterfind(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }
