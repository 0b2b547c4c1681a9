"""Naming the formats that are not read, each with a way to get its table out."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath

from krr_gui.core.types import KrrError
from krr_gui.places import MANIFEST

_EXPORT = "Export the table as CSV or xlsx."
_COPY = "Copy the table's cells and paste them, or save them as CSV."
_UNPACK = "Unpack it first, or pack it as zip."


@dataclass(frozen=True)
class Foreign:
    what: str
    remedy: str = _EXPORT


_LOCKED = Foreign("an Office file that is protected by a password", "Save a copy without the password.")
_WORD = Foreign("a Word document", _COPY)
_POWERPOINT = Foreign("a PowerPoint presentation", _COPY)
_NUMBERS = Foreign("an Apple Numbers, Pages or Keynote document")
_PICKLE = Foreign("a file of pickled Python objects", "Opening one could run code. Save the table as CSV or Parquet.")
_JMP = Foreign("a JMP file")
_MINITAB = Foreign("a Minitab file")
_ORIGIN = Foreign("an Origin project")
_PRISM = Foreign("a GraphPad Prism project")
_SIGNATURES = {
    rb"%PDF-\d": Foreign("a PDF document", _COPY),
    rb"\{\\rtf": Foreign("an RTF document", _COPY),
    rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|meta|table)[\s>]": Foreign("an HTML page", _COPY),
    rb"\s*(<\?xml\s|<(?!stata_dta)[A-Za-z][\w:.-]*(\s[^<>]*=[^<>]*)?>\s*<\w.{0,2000}?</)": Foreign("an XML document"),
    rb"SQLite format 3\0": Foreign("an SQLite database"),
    rb".{8}DUCK.\0": Foreign("a DuckDB database"),
    rb"\0\x01\0\0Standard (Jet|ACE) DB": Foreign("an Access database"),
    rb"\x89HDF\r\n": Foreign("an HDF5 or NetCDF-4 file", "Save the table as CSV, Parquet or npz."),
    rb"CDF[\x01\x02\x05]": Foreign("a NetCDF file", "Save the table as CSV, Parquet or npz."),
    rb"\x80[\x02\x03][\](}c)X]|\x80[\x04\x05]\x95": _PICKLE,
    rb"\([dl]p[01]\n|c(copy_?reg|numpy[\w.]*|pandas[\w.]*)\n\w+\np[01]\n": _PICKLE,
    rb"7z\xbc\xaf": Foreign("a 7z archive", _UNPACK),
    rb"Rar!\x1a": Foreign("a RAR archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": Foreign("a Zstandard archive", _UNPACK),
    rb"\x1f\x9d": Foreign("a Unix .Z archive", _UNPACK),
    rb"CPYU?A \d": _ORIGIN,
    rb"FEA1.*\0": Foreign("a file in Feather's first version", "Save it again as Feather or Parquet."),
    rb"\*\*COMPRESSED\*\*": Foreign("a SAS CPORT file", "Save the table as sas7bdat, xpt or CSV."),
}
_MEMBERS = {
    re.escape(MANIFEST) + "$": Foreign("a krr-gui model or project", "Choose the file that holds the data."),
    r"word/document\.xml": _WORD,
    r"ppt/presentation\.xml": _POWERPOINT,
    r".*(\.iwa|\.numbers/Index\.zip)$": _NUMBERS,
    r"[^/]+/data\.pkl$": _PICKLE,
}
_STREAMS = {
    "EncryptedPackage": _LOCKED,
    "Workbook": None,  # before the rest, as a workbook may embed a document
    "WordDocument": _WORD,
    "PowerPoint Document": _POWERPOINT,
}
_LOCKED_XLS = rb"\x09\x08\x10\0\0\x06\x05\0.{12}(\x86\0\0\0)?\x2f\0"  # a FILEPASS record after the first BOF
# Makers who publish no signature.
_EXTENSIONS = {
    **dict.fromkeys((".jmp", ".jrn", ".jmpprj"), _JMP),
    **dict.fromkeys((".mtw", ".mpj", ".mwx", ".mpx"), _MINITAB),
    **dict.fromkeys((".opj", ".opju", ".ogw", ".ogwu"), _ORIGIN),
    **dict.fromkeys((".pzf", ".prism"), _PRISM),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), _PICKLE),
    ".mat": Foreign("a .mat file in neither of MATLAB's current formats", "Save it again with save -v7."),
    ".numbers": _NUMBERS,
    ".dbf": Foreign("a dBase file"),
}


def refuse(kind: Foreign | None) -> None:
    if kind:
        raise KrrError(f"It is {kind.what}, not a table that krr-gui can read. {kind.remedy}")


def by_signature(data: bytes) -> Foreign | None:
    return next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, data[:4000], re.DOTALL)), None)


def by_members(members: Collection[str], name: str) -> Foreign | None:
    """For the formats that are zip archives."""
    for pattern, kind in _MEMBERS.items():
        if any(re.match(pattern, member) for member in members):
            return kind
    return _by_extension(name)


def by_description(stated: bytes) -> Foreign | None:
    """OpenDocument's texts and slides have the same members as its spreadsheets."""
    if b"encryption-data" in stated or b"encrypted-package" in stated:
        return _LOCKED
    other = re.match(rb"application/vnd\.oasis\.opendocument\.(text|presentation|graphics|base)", stated)
    return Foreign(f"an OpenDocument {other[1].decode()} file", _COPY) if other else None


def by_streams(data: bytes, name: str) -> Foreign | None:
    """For the container that xls shares with other programs."""
    if not data.startswith(b"\xd0\xcf\x11\xe0"):
        return None
    if re.search(_LOCKED_XLS, data, re.DOTALL):
        return _LOCKED
    for stream, kind in _STREAMS.items():
        if f"{stream}\0".encode("utf-16-le") in data:
            return kind
    return _by_extension(name)


def by_guess(data: bytes, name: str) -> Foreign | None:
    """Only for what is not text, as many signatures are a few letters that could begin a header."""
    import puremagic

    if kind := _by_extension(name):
        return kind
    try:
        matches = puremagic.magic_string(data)
    except (puremagic.PureError, ValueError):
        return None
    for match in matches:
        if match.mime_type.startswith("image/"):
            return Foreign(f"an image ({match.extension.lstrip('.').upper()})", "Open the data that it was made from.")
        if match.mime_type and not match.mime_type.startswith("text/") and len(match.byte_match) > 2:
            return Foreign(f"of the kind “{match.name}”")
    return None


def _by_extension(name: str) -> Foreign | None:
    return _EXTENSIONS.get(PurePath(name).suffix.lower())
