"""Splitting the body of a text table into columns, once its layout is known."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import Flags, Indices, KrrError
from krr_gui.tables.blame import library_reading


@dataclass(frozen=True, eq=False)
class Body:
    columns: list[pl.Series]
    lines: Indices  # each row's line in the file
    text: bytes  # as it was parsed, which may be a tidied copy
    first_line: int  # of that text
    separator: str

    def written(self, rows: Indices) -> pl.Series:
        return pl.Series(self.text.split(b"\n")).gather(self.lines[rows] - self.first_line).cast(pl.String)


def blank_lines(body: Body) -> Flags:
    """Which rows come from lines without so much as a separator. The parser gives those and ",," alike."""
    blank = np.zeros(len(body.lines), bool)
    rows = np.flatnonzero(body.columns[1].is_null().to_numpy())
    if len(rows):
        lines = body.written(rows)
        blank[rows] = (lines.str.strip_chars(" " if body.separator == "\t" else " \t") == "").to_numpy()
    return blank


def row_reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        return csv.reader(
            (line.replace("\t", " ").strip() + "\n" for line in lines),
            delimiter=" ",
            skipinitialspace=True,
            strict=strict,
        )
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _single_spaced(data: bytes) -> bytes:
    """One space between cells and none around them."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    pieces = []
    start = 0
    while start < len(codes):  # a piece at a time stays in the processor's cache
        stop = data.find(b"\n", start + 200_000) + 1 or len(codes)
        piece = codes[start:stop]
        start = stop
        for spaces, neighbours in ((np.s_[:-1], np.s_[1:]), (np.s_[1:], np.s_[:-1])):  # before a gap, then after one
            blank = piece == 32
            blank[spaces] &= piece[neighbours] <= 32
            piece = piece[~blank] if blank.any() else piece
        pieces.append(piece.data)
    return b"".join(pieces)


def _rewritten(data: bytes, separator: str, first_line: int, monitor: Monitor) -> bytes:
    """Standard CSV from text with loose quoting, which Python's reader forgives and polars' does not."""
    text = re.sub(rf'" +(?=[\n{separator}])', '"', data.decode()) if separator != " " else data.decode()
    reader = row_reader(io.StringIO(text), separator, strict=True)
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    line = 0
    try:
        for row in reader:
            monitor.check()
            writer.writerow(row)
            line = reader.line_num
    except csv.Error:
        raise KrrError(
            f"Line {first_line + line} has a quotation mark that does not close at the end of its cell."
        ) from None
    return out.getvalue().encode()


def parse_body(
    data: bytes,
    separator: str,
    width: int,
    first_line: int,
    above: int,
    plain: list[int],
    decimal_comma: bool,
    monitor: Monitor,
) -> Body:
    """Columns come as text, except that those in `plain` come as floats if every cell allows, which is far quicker.

    The first `above` lines are skipped.
    """

    def parse(floats: list[int]) -> pl.DataFrame:
        schema = dict.fromkeys(map(str, range(width)), pl.String) | dict.fromkeys(map(str, floats), pl.Float64)
        return pl.read_csv(
            data,
            has_header=False,
            skip_lines=above,
            separator=separator,
            schema=schema,
            decimal_comma=decimal_comma and bool(floats),
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )

    quoted = b'"' in data
    frame = None
    if separator == " " and not quoted:
        data = _single_spaced(data)
    if not quoted or (separator != " " and f'{separator} "'.encode() not in data and b'\n "' not in data):
        for floats in [plain, []] if plain else [[]]:
            monitor.check()
            with suppress(pl.exceptions.ComputeError):
                frame = parse(floats)
                break
    if frame is None:
        data = _rewritten(data, separator, first_line, monitor)
        separator = ","
        with library_reading():
            frame = parse([])
    lines = first_line + above + np.arange(frame.height)
    if quoted and frame.height + above < data.count(b"\n"):
        inner = frame.select(pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True)))
        lines[1:] += np.cumsum(inner.to_series().to_numpy()[:-1], dtype=int)
    return Body(frame.get_columns(), lines, data, first_line, separator)
