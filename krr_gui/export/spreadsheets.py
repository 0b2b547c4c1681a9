"""Writing CSV and xlsx files in which text stays text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from krr_gui.core.types import KrrError
from krr_gui.storage.archive import kind_of
from krr_gui.storage.atomic import atomic_write, scratch_folder

if TYPE_CHECKING:
    import polars as pl

MOST_XLSX_ROWS = 1_048_575
MOST_XLSX_COLUMNS = 16_384
WORK_SUFFIXES = (".krr", ".krrproj", ".py", ".onnx")
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^\s*[+-]?[\d.,]*(?:\d[eE][+-]?\d+)?%?\s*$"


def as_plain_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + cell if re.search(_FORMULA, cell) and not re.search(_NUMBER, cell) else cell


def as_pasteable(rows: Iterable[Iterable[str]]) -> str:
    """For the clipboard."""
    csv.writer(out := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(
        map(as_plain_text, row) for row in rows
    )
    return out.getvalue()


def write_csv(file: BinaryIO, names: list[str], parts: "Iterable[list[pl.Series]]") -> None:
    import polars as pl

    def rows(columns: list[pl.Series]) -> bytes:
        frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
        text = pl.col(pl.String)
        risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
        return (
            frame.with_columns(pl.when(risky).then(text.str.replace("^", "'")).otherwise(text))
            .write_csv(include_header=False)
            .encode()
        )

    csv.writer(
        header := io.StringIO(),
        lineterminator="\n",
        quoting=csv.QUOTE_ALL if "\r" in "".join(names) else csv.QUOTE_MINIMAL,
    ).writerow(map(as_plain_text, names))
    file.write(header.getvalue().encode())
    for columns in parts:
        file.write(rows(columns))


def _as_xlsx(names: list[str], parts: "Iterable[list[pl.Series]]", scratch: str) -> bytes:
    """Zipped in memory, because xlsxwriter leaves a zip file that fails half open, to complain later."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    def rows() -> Iterator[Iterable[object]]:
        yield names
        for place, columns in enumerate(parts):
            if not place:
                for column, values in enumerate(columns):
                    longest = max(len(str(cell)) for cell in (names[column], *values[:100]))
                    sheet.set_column(
                        column, column, min(longest, max(12, len(names[column])) if values.dtype.is_float() else 50) + 2
                    )
            yield from zip(*(column.to_list() for column in columns), strict=True)

    options = {
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd",
        "use_zip64": True,
        "tmpdir": scratch,
    }
    book = xlsxwriter.Workbook(content := io.BytesIO(), options)
    sheet = book.add_worksheet()
    with_time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    try:
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(rows()):
            if row > MOST_XLSX_ROWS or len(names) > MOST_XLSX_COLUMNS:
                raise KrrError(
                    f"A sheet holds {MOST_XLSX_ROWS:,} rows of {MOST_XLSX_COLUMNS:,} columns at most. Save as CSV."
                )
            for column, cell in enumerate(cells):
                if isinstance(cell, datetime) and cell.time() != time.min:
                    sheet.write_datetime(row, column, cell, with_time)
                elif cell is not None:
                    (sheet.write_string if isinstance(cell, str) else sheet.write)(row, column, cell)
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps
    finally:
        with suppress(OSError):
            sheet.row_data_fh.close()
    return content.getvalue()


def save_table(path: Path, names: list[str], parts: "Iterable[list[pl.Series]]") -> None:
    """As xlsx if the name says so, and otherwise as CSV. `parts` are stretches of rows."""
    is_saved_work = path.suffix.lower() in WORK_SUFFIXES or (path.is_file() and kind_of(path) != "table")
    if is_saved_work:
        raise KrrError(f"Cannot save a table as {path.name}: that name is a model's or a project's. Use .csv or .xlsx.")
    with atomic_write(path) as file:
        if path.suffix.lower() == ".xlsx":
            with scratch_folder(path.name) as scratch:
                content = _as_xlsx(names, parts, scratch)
            file.write(content)
        else:
            file.write(codecs.BOM_UTF8)  # or Excel takes it for cp1252
            write_csv(file, names, parts)
