"""LIBSVM and SVMlight text: a target, then index:value for each input that is not 0."""

import re

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.notes import Note
from krr_gui.tables.readers.frames import from_columns, left_out
from krr_gui.tables.table import Cells, Reading

_NUMBER = rb"[-+]?(?:[\d.]++(?:e[-+]?\d+)?|nan|inf)"
_ROW = re.compile(rb"(?i)%s(?:\s+qid:\d+)?(?:\s+\d+:%s)*+" % (_NUMBER, _NUMBER))
_CLOCK = re.compile(rb"\d\d?:[0-5]\d")


def is_libsvm(start: bytes) -> bool:
    lines = [line.partition(b"#")[0].strip() for line in start.split(b"\n", 200)[:200]]
    rows = [line for line in lines if line]
    whole = rows[:-1] or [row.rsplit(maxsplit=1)[0] for row in rows]  # the last may be cut short
    if not all(_ROW.fullmatch(row) for row in whole):
        return False
    entries = [row.split()[1:] for row in rows]
    if not any(b":" in entry for row in entries for entry in row):
        return False
    # “3.5 12:30” is more likely a number and a time of day.
    return any(len(row) > 2 or not all(map(_CLOCK.fullmatch, row)) for row in entries)


def read_libsvm(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    lines = pl.Series([data.decode()]).str.split("\n").explode().str.replace("#.*", "").str.strip_chars()
    words = pl.DataFrame({"word": lines.filter(lines != "").str.extract_all(r"\S+")}).with_row_index("row")
    pairs = (
        words.select("row", pl.col("word").list.slice(1))
        .explode("word")
        .filter(~pl.col("word").str.starts_with("qid:"))
    )
    with library_reading():
        target = words["word"].list.first().cast(pl.Float64)
        indices = pairs["word"].str.split_exact(":", 1).struct[0].cast(pl.UInt32).to_numpy().astype(int)
        entries = pairs["word"].str.replace("^[^:]*:", "").cast(pl.Float64).to_numpy()
    first = int(indices.min(initial=1))
    limits.check_shape(len(target), width := int(indices.max(initial=0)) - first + 1)
    values = np.zeros((width, len(target)))
    values[indices - first, pairs["row"]] = entries
    columns = [pl.Series(f"x{index}", column) for index, column in enumerate(values, first)]
    expected = [name for name in reading.kinds if re.fullmatch(r"x\d+", name)]  # by a model, or a training file
    unmentioned = sorted(set(expected) - {column.name for column in columns}, key=lambda name: int(name[1:]))
    limits.check_shape(len(target), len(columns) + len(unmentioned))
    columns += [pl.Series(name, np.zeros(len(target))) for name in unmentioned]
    notes = [Note("source", "It was read as LIBSVM text, where absent entries are 0.", undo={"separator": "spaces"})]
    if re.search(rb"(?m)^[^#\s]+\s+qid:", data):
        notes.append(left_out("qid", "the numbers of queries"))
    return from_columns([*columns, pl.Series("y", target)], reading, notes)
