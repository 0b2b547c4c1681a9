"""ARFF, cut into words as Weka cuts it: commas and white space both separate, and % starts a comment."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import Indices, KrrError
from krr_gui.tables import limits
from krr_gui.tables.notes import Note
from krr_gui.tables.readers.frames import from_columns
from krr_gui.tables.table import Cells, Reading
from krr_gui.wording import counted, shortened

_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+"""
_NUMERIC = ("numeric", "real", "integer")
_JAVA_DATES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_DATES |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%3f", "a": "%p"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    details: list[str]  # the levels, or the pattern of dates

    def absent(self) -> str:
        """What a sparse row means by leaving it out."""
        if self.kind == "{":
            return self.details[0]
        return "0" if self.kind in _NUMERIC else "?"


def is_arff(start: bytes) -> bool:
    return bool(re.search(rb"(?im)^[ \t]*@relation\s", start))


def read_arff(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    marker = re.search(rb"(?im)^[ \t]*@data\b", data)
    if not marker:
        raise KrrError("It is an ARFF file with no @data line.")
    head = data[: marker.start()].decode().split("\n")
    attributes = _attributes(head)
    limits.check_shape(data.count(b"\n", marker.end()), len(attributes), bytes_per_cell=96)
    lines = pl.Series([data[marker.end() :].decode()]).str.split("\n").explode(empty_as_null=False)
    words = lines.str.extract_all(_WORD).list.filter(~pl.element().str.starts_with("%"))
    rows = pl.DataFrame({"words": words}).with_row_index("line", len(head)).filter(pl.col("words").list.len() > 0)
    monitor.check()
    if rows.is_empty():
        raise KrrError("It holds no rows of data.")
    words = rows["words"]
    line_numbers = rows["line"].to_numpy().astype(np.intp)
    notes = []
    weighted = (words.list.len() > 3) & words.list.get(-3, null_on_oob=True).eq_missing("{")
    if weighted.any():
        kept = words.list.len().cast(pl.Int64) - pl.Series(np.where(weighted, 3, 0))
        words = rows.select(pl.col("words").list.head(pl.lit(kept))).to_series()
        notes.append(Note("other", "The weights that it gives its rows are not used."))
    cells = _by_attribute(words, attributes, line_numbers)
    columns = [_typed(column, attribute) for column, attribute in zip(cells, attributes, strict=True)]
    return replace(from_columns(columns, reading, notes), lines=line_numbers)


def _attributes(head: list[str]) -> list[_Attribute]:
    attributes = []
    for number, line in enumerate(head, 1):
        if not line.lstrip().lower().startswith("@attribute"):
            continue
        words = [word for word in re.findall(_WORD, line)[1:] if not word.startswith("%")]
        kind = words[1].lower() if len(words) > 1 else ""
        if kind == "relational":
            raise KrrError("It is a multi-instance ARFF file. Flatten it with Weka's MultiInstanceToPropositional.")
        if kind not in (*_NUMERIC, "string", "date", "{"):
            raise KrrError(f"Line {number} gives no type that ARFF has: “{shortened(line)}”.")
        attributes.append(_Attribute(_unquoted(pl.Series(words[:1]))[0], kind, words[2:] or ["?"]))
    if not attributes:
        raise KrrError("It is an ARFF file with no @attribute lines.")
    return attributes


def _by_attribute(rows: pl.Series, attributes: list[_Attribute], lines: Indices) -> list[pl.Series]:
    """Put each word in its column. A sparse row is written {column value, column value}."""
    width = len(attributes)
    words = rows.explode(empty_as_null=False)
    lengths = rows.list.len().to_numpy().astype(int)
    sparse = (rows.list.first() == "{").to_numpy()
    if (misfits := ~sparse & (lengths != width)).any():
        wrong = misfits.argmax()
        raise KrrError(f"Line {lines[wrong]} has {counted(lengths[wrong], 'value')}, where {width} are declared.")
    row = np.repeat(np.arange(len(rows)), lengths)
    column = np.arange(len(words)) - (np.cumsum(lengths) - lengths)[row]
    paired = np.flatnonzero(sparse[row] & (column > 0) & (column % 2 == 0))
    column[paired] = words.gather(paired - 1).cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
    broken = sparse & ((lengths % 2 == 1) | (rows.list.last() != "}").to_numpy())
    broken[row[paired[(column[paired] < 0) | (column[paired] >= width)]]] = True
    if broken.any():
        raise KrrError(f"Line {lines[broken.argmax()]} is not a sparse row of {counted(width, 'attribute')}.")
    values = np.concatenate([np.flatnonzero(~sparse[row]), paired])
    pool = pl.concat([pl.Series([attribute.absent() for attribute in attributes]), words], rechunk=True)
    places = np.repeat(np.arange(width)[:, None], len(rows), axis=1)
    places[column[values], row[values]] = width + values
    return [pool.gather(chosen) for chosen in places]


def _unquoted(words: pl.Series) -> pl.Series:
    bare = words.str.replace(r"""^'(.*)'$|^"(.*)"$""", "${1}${2}")
    return bare.str.replace_all(r"\\[nrt]", " ").str.replace_all(r"\\(.)", "${1}").zip_with(bare != words, words)


def _typed(words: pl.Series, attribute: _Attribute) -> pl.Series:
    """Words that do not fit the declared type stay text, so that they are reported as in any other file."""
    texts = words.set(words == "?", None).alias(attribute.name)
    if attribute.kind in _NUMERIC and (numbers := texts.cast(pl.Float64, strict=False)).count() == texts.count():
        return numbers
    texts = _unquoted(texts)
    if attribute.kind == "{":
        return texts.cast(pl.Categorical)
    if attribute.kind == "date":
        java = _unquoted(pl.Series(attribute.details))[0]
        pattern = re.sub(r"'([^']*)'|([A-Za-z])\2*", lambda part: part[1] or _JAVA_DATES.get(part[0], part[0]), java)
        try:
            return texts.str.to_datetime(pattern, time_unit="us")
        except pl.exceptions.PolarsError:
            return texts
    return texts
