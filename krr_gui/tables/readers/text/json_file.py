"""JSON and JSON lines, in the shapes that tables are given: records, rows, columns and pandas' orients."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.notes import Note
from krr_gui.tables.readers.child import in_child
from krr_gui.tables.readers.frames import from_columns, left_out
from krr_gui.tables.readers.matrices import source_note
from krr_gui.tables.table import Cells, Reading, chosen_part, unique_names

# An object, nested arrays, or an array that is alone on its lines. A header such as “[mm],[kg]” is none of them.
_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[{\[\]]|\[\s*[-\d"][^\[\]]*+(\Z|\]\s*\Z|\][ \r]*\n\s*\[))')
_SPACE = re.compile(r"\s*")
_NAME_KEYS = ("columns", "column_names", "feature_names", "fields", "header", "headers", "names")
_ROW_KEYS = ("data", "rows", "values")
_BRIEF_BYTES = 3_000_000  # the parser holds the GIL, which is felt past this size
_MOST_DEPTH = 30
_TOP = "(top level)"


@dataclass
class _Found:
    columns: dict[str, Sequence[Any]]
    named: bool = True
    notes: list[Note] = field(default_factory=list)
    categories: Sequence[str] = ()

    def size(self) -> int:
        return sum(map(len, self.columns.values()))


def is_json(start: bytes) -> bool:
    return bool(_START.match(start))


def read_json(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    return in_child(_read, data, reading, monitor) if len(data) > _BRIEF_BYTES else _read(data, reading, monitor)


def _read(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    limits.check_bytes(len(data), working_copies=12)
    document = _parsed(data.decode())
    tables = {path or _TOP: found for path, found in _tables(document, "", reading, 0) if found.size()}
    if not tables and isinstance(document, dict) and document:
        tables = {_TOP: _Found(_from_records([document]))}
    if not tables:
        raise KrrError("It is JSON with no table in it. A list of records, such as [{…}, {…}], would be read.")
    tables = {path: _flattened(found) for path, found in tables.items()}
    choices = sorted(tables, key=lambda path: -tables[path].size())
    chosen = chosen_part(reading.sheet, choices, "table") or choices[0]
    found = tables[chosen]
    columns = [_series(name, values, name in found.categories) for name, values in found.columns.items()]
    cells = from_columns(columns, reading, found.notes)
    if choices != [_TOP]:
        note = source_note([chosen], [path for path in choices if path != chosen])
        cells = replace(cells, notes=[note, *cells.notes])
    if len(choices) > 1:
        cells = replace(cells, sheets=tuple(choices), reading=replace(cells.reading, sheet=chosen))
    return cells if found.named else replace(cells, header=None)


def _parsed(text: str) -> Any:
    """Several documents, one after another, are the rows of one table."""
    text = text.rstrip()
    decoder = json.JSONDecoder(strict=False)
    documents = []
    end = 0
    while end < len(text):
        space = _SPACE.match(text, end)
        try:
            document, end = decoder.raw_decode(text, space.end() if space else end)
        except (ValueError, RecursionError) as error:
            raise KrrError(f"It begins as JSON, but is cut short or not valid ({error}).") from error
        documents.append(document)
    return documents[0] if len(documents) == 1 else documents


def _types(values: Sequence[Any]) -> set[type]:
    return set(map(type, values)) - {type(None)}


def _check_depth(depth: int) -> None:
    if depth > _MOST_DEPTH:
        raise KrrError(f"It is JSON that is nested more than {_MOST_DEPTH} deep, which no table is.")


def _tables(value: Any, path: str, reading: Reading, depth: int) -> Iterator[tuple[str, _Found]]:
    """Every table in a value, by the keys that lead to it."""
    _check_depth(depth)
    inner: dict[str, Any] = {}
    if isinstance(value, list):
        types = _types(value)
        if types == {dict}:
            yield path, _Found(_from_records(value))
        elif types == {list}:
            yield path, _from_rows([row for row in value if row is not None], None, reading)
        elif types & {dict, list}:
            inner = {str(place): item for place, item in enumerate(value, 1)}
        else:
            yield path, _Found({path or "value": value}, named=bool(path))
    elif isinstance(value, dict):
        if found := _described(value, reading) or _keyed(value):
            yield path, found
            return
        found = _from_lists(value)
        if found:
            yield path, found
        inner = {key: item for key, item in value.items() if not found or key not in found.columns}
    for key, item in inner.items():
        yield from _tables(item, f"{path}.{key}" if path else key, reading, depth + 1)


def _from_records(records: Sequence[Any]) -> dict[str, Sequence[Any]]:
    records = [record or {} for record in records]
    keys = dict.fromkeys(itertools.chain.from_iterable(records))
    limits.check_shape(len(records), len(keys))
    return {key: [record.get(key) for record in records] for key in keys}


def _from_rows(rows: list[list[Any]], names: list[str] | None, reading: Reading) -> _Found:
    if names is None and rows:
        words = all(isinstance(cell, str) and not re.fullmatch(r"[-+\d.,:/ ]+", cell) for cell in rows[0])
        if words if reading.header is None else reading.header:
            names = [str(cell) for cell in rows[0]]
            rows = rows[1:]
    width = len(names) if names is not None else max(map(len, rows), default=0)
    limits.check_shape(len(rows), width)
    for number, row in enumerate(rows, 1):
        if len(row) > width or (len(row) < width and not reading.short_rows):
            raise KrrError(f"Row {number} has {len(row)} values, where the table has {width} columns.")
    columns = [[row[place] if place < len(row) else None for row in rows] for place in range(width)]
    return _Found(dict(zip(unique_names(names or [""] * width), columns, strict=True)), named=names is not None)


def _described(value: dict[str, Any], reading: Reading) -> _Found | None:
    """Rows beside a list of their columns, as in pandas' split and table orients."""
    about = value["schema"] if isinstance(value.get("schema"), dict) else value
    fields = next((about[key] for key in _NAME_KEYS if isinstance(about.get(key), list)), None)
    rows = next((value[key] for key in _ROW_KEYS if isinstance(value.get(key), list)), None)
    if not fields or not rows:
        return None
    names = [str(each.get("name", each.get("id", "")) if isinstance(each, dict) else each) for each in fields]
    if _types(rows) == {dict}:
        found = _Found(_from_records(rows))
    elif all(isinstance(row, list) for row in rows):
        found = _from_rows(rows, names, reading)
    else:
        return None
    found.categories = [
        name for name, each in zip(names, fields, strict=True) if isinstance(each, dict) and "ordered" in each
    ]
    if isinstance(index := value.get("index"), list) and len(index) == len(rows):
        found.columns = _with_index(index, found.columns)
    if about.get("primaryKey") == ["index"] and "index" in found.columns:
        found.columns = _with_index(list(found.columns.pop("index")), found.columns)
    if isinstance(target := value.get("target"), list) and len(target) == len(rows):  # as scikit-learn has it
        found.columns.setdefault("target", target)
    return found


def _keyed(value: dict[str, Any]) -> _Found | None:
    """Objects in an object, as in pandas' columns and index orients. Nothing in the file says which it is."""
    parts = list(value.values())
    if not parts or not all(isinstance(part, dict) for part in parts):
        return None
    outer = list(value)
    inner = list(dict.fromkeys(itertools.chain.from_iterable(parts)))
    alike = 2 * sum(map(len, parts)) > len(outer) * len(inner)
    holds_tables = any(_types(list(part.values())) & {list, dict} for part in parts)
    if not _are_row_labels(outer) and (not alike or (holds_tables and len(outer) < 4 and not _are_row_labels(inner))):
        return None
    by_inner_key = _from_records(parts)
    as_index = (_are_row_labels(outer), all(len(_plain_types(c)) < 2 for c in by_inner_key.values()), len(outer))
    as_columns = (_are_row_labels(inner), all(len(_plain_types(list(p.values()))) < 2 for p in parts), len(inner))
    if as_index > as_columns:
        return _Found(_with_index(outer, by_inner_key))
    return _Found(_with_index(inner, {name: [part.get(key) for key in inner] for name, part in value.items()}))


def _plain_types(values: Sequence[Any]) -> set[type]:
    return {float if kind is int else kind for kind in _types(values)}


def _are_row_labels(keys: list[str]) -> bool:
    return all(re.fullmatch(r"\d+|\d{4}-\d\d-\d\d.*", key) for key in keys)


def _with_index(index: list[Any], columns: dict[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """An index of row numbers, which may be shuffled or have gaps, is no column. One of years or names is."""
    numbers = [int(label) for label in map(str, index) if re.fullmatch(r"[0-9]{1,9}", label)]
    counts_rows = len(numbers) == len(index) and (min(numbers, default=0) < 1000 or numbers != sorted(numbers))
    return columns if counts_rows or "index" in columns else {"index": index, **columns}


def _from_lists(value: dict[str, Any]) -> _Found | None:
    """Lists of one length are columns, or blocks of them as in {"X": [[…], …], "y": […]}."""
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item and dict not in _types(item)}
    if not lists:
        return None
    lengths = Counter(map(len, lists.values()))
    rows = max(lengths, key=lambda length: length * lengths[length])
    columns: dict[str, Sequence[Any]] = {key: item for key, item in lists.items() if len(item) == rows}
    if len(columns) == 1:
        return None
    return _Found(columns, notes=[left_out(key, f"a list that is not {rows:,} long") for key in lists.keys() - columns])


def _flattened(found: _Found) -> _Found:
    """Objects, and lists of one length, become a column for each of their parts."""
    columns: dict[str, Sequence[Any]] = {}
    notes = list(found.notes)

    def add(name: str, values: Sequence[Any], depth: int) -> None:
        _check_depth(depth)
        types = _types(values)
        if types == {dict}:
            for key, part in _from_records(values).items():
                add(f"{name}.{key}", part, depth + 1)
        elif types == {list} and len(lengths := {len(item) for item in values if item is not None}) == 1:
            limits.check_shape(len(values), len(columns) + max(lengths))
            for place in range(max(lengths)):
                add(f"{name}{place + 1}", [item[place] if item else None for item in values], depth + 1)
        elif types & {dict, list}:
            notes.append(left_out(name, "lists or objects of differing shapes"))
        else:
            columns[unique_names([*columns, name])[-1] if name in columns else name] = values

    for name, values in found.columns.items():
        add(name, values, 0)
    limits.check_shape(max(map(len, columns.values()), default=0), len(columns))
    return replace(found, columns=columns, notes=notes)


def _series(name: str, values: Sequence[Any], is_category: bool) -> pl.Series:
    types = _types(values)
    with library_reading():  # polars refuses half a surrogate pair, which JSON can spell
        if types == {bool}:
            return pl.Series(name, values, pl.Boolean)
        if types <= {int, float} and not is_category:
            return pl.Series(name, values, pl.Float64, strict=False)
        texts = pl.Series(name, [None if value is None else str(value) for value in values], pl.String)
    return texts.cast(pl.Categorical) if is_category else texts
