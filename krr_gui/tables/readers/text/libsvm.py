"""LIBSVM and SVMlight text: a target, then index:value for each input that is not 0."""

import io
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
    from sklearn.datasets import load_svmlight_file

    with library_reading():
        inputs, target = load_svmlight_file(io.BytesIO(data), zero_based=True)
    first = 0 if 0 in inputs.indices else 1
    limits.check_shape(inputs.shape[0], inputs.shape[1] - first + 1)
    values = np.ascontiguousarray(inputs[:, first:].T.toarray())
    columns = [pl.Series(f"x{index}", column) for index, column in enumerate(values, first)]
    expected = [name for name in reading.kinds if re.fullmatch(r"x\d+", name)]  # by a model, or a training file
    unmentioned = sorted(set(expected) - {column.name for column in columns}, key=lambda name: int(name[1:]))
    limits.check_shape(len(target), len(columns) + len(unmentioned))
    columns += [pl.Series(name, np.zeros(len(target))) for name in unmentioned]
    notes = [Note("source", "It was read as LIBSVM text, where absent entries are 0.", undo={"separator": "spaces"})]
    if re.search(rb"(?m)^[^#\s]+\s+qid:", data):
        notes.append(left_out("qid", "the numbers of queries"))
    return from_columns([*columns, pl.Series("y", target)], reading, notes)
