"""Tables in formats other than delimited text, each through its usual reader."""

import datetime
import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.io import limits
from krr_gui.io.archive import MANIFEST
from krr_gui.io.columns import Cells
from krr_gui.io.grid import table_body
from krr_gui.io.layout import find_layout, is_value
from krr_gui.io.matlab import read_variables
from krr_gui.io.table import Reading, chosen_part


def _text(value: Any) -> str | None:
    if isinstance(value, float):
        # A trailing zero keeps a true 1.234 from being taken for text that might mean 1234.
        text = repr(value).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.date):
        return value.isoformat()
    return None if value == "" else str(value)


def _check_extent(archive: zipfile.ZipFile) -> None:
    """The reader fills the whole rectangle between a sheet's first and last cell."""
    limits.check_archive(archive)
    if MANIFEST in archive.namelist():
        raise KrrError("It is a krr-gui model or project, where a table is needed.")
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4000))
            if extent:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
                limits.check_shape(int(extent[2]), columns, bytes_per_cell=64)


def read_workbook(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    from python_calamine import CalamineWorkbook

    if data.startswith(b"PK"):
        _check_extent(zipfile.ZipFile(io.BytesIO(data)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    wanted = chosen_part(reading.sheet, book.sheet_names, "sheet")
    best = None
    for name in [wanted] if wanted else book.sheet_names:  # the first sheet that has a table of numbers
        monitor.progress(0.1, f"Reading the sheet {name}")
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if not sheet.height:
            continue
        limits.check_shape(sheet.total_height + 1, sheet.total_width + 1, bytes_per_cell=120)
        rows = []
        for row in sheet.iter_rows():
            rows.append([_text(value) for value in row])
            if len(rows) % 1000 == 0:
                monitor.progress(0.1 + 0.4 * len(rows) / (sheet.total_height + 1), f"Reading the sheet {name}")
        head = [
            [(cell or "").strip() for cell in row]
            for row in rows[: (reading.skip or 0) + max(15, 40_000 // sheet.width)][: (reading.skip or 0) + 400]
        ]
        numeric = sum(sum(map(is_value, row)) >= 2 for row in head) >= 3
        if best is None or numeric:
            best = name, rows, head
        if numeric:
            break
    if best is None:
        raise KrrError(f"The sheet “{wanted}” is empty." if wanted else "Every sheet is empty.")
    name, rows, head = best
    layout = find_layout(
        [row if any(row) and not (row[0].startswith("# ") and not any(row[1:])) else [] for row in head], reading
    )
    body = rows[layout.start :]
    columns = []
    for index in range(len(rows[-1])):
        monitor.check()
        columns.append(pl.Series([row[index] for row in body], dtype=pl.String))
    cells = table_body(columns, layout.start + 1 + np.arange(len(body)), layout, replace(reading, sheet=name))
    return replace(cells, sheets=tuple(book.sheet_names))


def _matrix_columns(matrix: Any, what: str) -> list[pl.Series]:
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2):
        raise KrrError(
            f"{what} is not a table of real numbers: it has the shape {matrix.shape} and the type {matrix.dtype}."
        )
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    limits.check_shape(len(matrix), matrix.shape[1], bytes_per_cell=24)
    return [pl.Series(column) for column in np.ascontiguousarray(matrix.T, float)]


def read_npy(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    stream = io.BytesIO(data)
    version = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise KrrError("It holds pickled Python objects, which could run code. Save it as an array of numbers.")
    limits.check_bytes(np.prod(shape, dtype=float) * dtype.itemsize)
    array = np.load(io.BytesIO(data), allow_pickle=False)
    if array.dtype.names:
        return from_frame(pl.from_numpy(array), reading)
    return Cells(None, _matrix_columns(array, "The array"), reading)


def read_mat(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    described, matrix = read_variables(data, reading.sheet)
    columns = _matrix_columns(matrix, f"“{described['chosen']}”")
    return Cells(
        described["header"], columns, replace(reading, sheet=described["chosen"]), sheets=tuple(described["choices"])
    )


def read_arff(text: str, reading: Reading) -> Cells:
    import arff

    # The reader has no date type, so dates arrive as text and are read like any others.
    text = re.sub(r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", r"\1string", text)
    limits.check_shape(text.count("\n"), len(re.findall(r"(?i)@attribute", text)), bytes_per_cell=64)
    content = arff.loads(text)
    names = [name for name, _ in content["attributes"]]
    nominal = {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    columns = [
        pl.Series(
            [row[i] for row in content["data"]],
            dtype=pl.String if name in nominal or kind == "STRING" else pl.Float64,
            strict=False,
        )
        for i, (name, kind) in enumerate(content["attributes"])
    ]
    return Cells(names, columns, replace(reading, kinds=nominal | dict(reading.kinds)))


def read_parquet(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    scan = pl.scan_parquet(io.BytesIO(data))
    limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return from_frame(scan.collect(), reading)


def from_frame(frame: pl.DataFrame, reading: Reading) -> Cells:
    header, columns, notes, kinds = [], [], [], {}
    for column in frame.get_columns():
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
            notes.append(f"“{column.name}” holds {column.dtype.base_type()} values and is left out.")
            continue
        if column.dtype in (pl.Categorical, pl.Enum):
            kinds[column.name] = "category"
        if column.dtype == pl.Duration:
            column = column.dt.total_microseconds() / 86_400e6
        header.append(column.name)
        columns.append(
            column if column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime) else column.cast(pl.String)
        )
    return Cells(header, columns, replace(reading, kinds=kinds | dict(reading.kinds)), notes=notes)
