"""NumPy's files, and making one table of several named arrays."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

import numpy as np
import polars as pl

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.notes import Note
from krr_gui.tables.readers.frames import from_columns, listed_names
from krr_gui.tables.table import Cells, Reading, chosen_part

_PICKLED = "It holds pickled Python objects, which could run code. Save it as an array of numbers."


@dataclass(frozen=True)
class Array:
    """One that is not loaded until it is chosen."""

    shape: tuple[int, ...]
    load: Callable[[], Any]
    names: Sequence[str] = ()  # of its columns


def read_npy(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    shape, dtype = _header(io.BytesIO(data))
    if dtype.hasobject:
        raise KrrError(_PICKLED)
    limits.check_bytes(math.prod(shape) * dtype.itemsize)
    with library_reading():
        array = np.load(io.BytesIO(data), allow_pickle=False)
    cells = from_columns(_columns(array, "The array"), reading)
    return cells if dtype.names else replace(cells, header=None)


def read_npz(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    def load(member: str) -> Any:
        with archive.open(member) as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    with library_reading():
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = [name for name in archive.namelist() if name.endswith(".npy") and "__MACOSX/" not in name]
        headers = {member: _header(archive.open(member)) for member in members}
    limits.check_bytes(sum(math.prod(shape) * dtype.itemsize for shape, dtype in headers.values()))
    plain = {member: header for member, header in headers.items() if not header[1].hasobject}
    if {"format.npy", "shape.npy", "data.npy"} <= plain.keys():
        raise KrrError("It holds a SciPy sparse matrix. Save it with toarray(), or in LIBSVM's format.")
    with library_reading():
        labels = [
            load(member).astype(str).tolist()
            for member, (shape, dtype) in plain.items()
            if dtype.kind in "SU" and len(shape) == 1 and re.search("(?i)names|col|feature|header", member)
        ]
    arrays = {}
    others = []
    for member, (shape, dtype) in headers.items():
        name = member.removesuffix(".npy")
        if dtype.names and member in plain and len(shape) == 1:
            arrays[name] = Array((shape[0], len(dtype.names)), partial(load, member), dtype.names)
        elif dtype.kind in "biuf" or (dtype.kind in "SUMm" and len(shape) == 1):
            names: Sequence[str] = next((names for names in labels if shape[1:] == (len(names),)), ())
            arrays[name] = Array(shape, partial(load, member), names)
        else:
            others.append(name)
    if not array_choices(arrays):
        raise KrrError(_PICKLED if len(plain) < len(headers) else "It holds no vector or matrix of numbers.")
    return from_arrays(arrays, others, reading)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    with library_reading():
        version = np.lib.format.read_magic(file)
        read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)
    if min(shape, default=0) < 0:
        raise KrrError(f"It is damaged: an array has the shape {shape}.")
    return shape, dtype


def _columns(array: Any, what: str) -> list[pl.Series]:
    if array.dtype.names or (array.dtype.kind in "SUMm" and array.ndim == 1):
        with library_reading():
            parts = {name: array[name] for name in array.dtype.names} if array.dtype.names else {"": array}
            return [_series(name, part) for name, part in parts.items()]
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise KrrError(
            f"{what} is not a table of real numbers: it has the shape {array.shape} and the type {array.dtype}."
        )
    matrix = array.reshape(-1, 1) if array.ndim == 1 else array
    limits.check_shape(len(matrix), matrix.shape[1], bytes_per_cell=24)
    return [pl.Series(column) for column in np.ascontiguousarray(matrix.T, float)]


def _series(name: str, values: Any) -> pl.Series:
    """polars takes neither byte strings as text, nor every unit of time, nor the other byte order."""
    usual = {"S": "U", "M": "M8[us]", "m": "m8[us]"}.get(values.dtype.kind, values.dtype.newbyteorder("="))
    return pl.Series(name, values.astype(usual))


def _extents(arrays: Mapping[str, Array]) -> dict[str, tuple[int, int]]:
    """The rows and columns of those that could be part of a table. A vector is a column, however it was stored."""
    extents = {}
    for name, array in arrays.items():
        size = math.prod(array.shape)
        if size > 1 and len(array.shape) <= 2:
            rows = size if array.shape[0] == 1 and not array.names else array.shape[0]
            extents[name] = (rows, size // rows)
    return extents


def _is_target(name: str) -> bool:
    return bool(re.match(r"(?i)y(?!ear)|target|response|label", re.split("[/$]", name)[-1]))


def _share(name: str) -> str:
    """Keeps y_test away from X_train where the two are equally long."""
    found = re.search("train|test|(?<![a-z])val", name.lower())
    return found[0] if found else ""


def array_choices(arrays: Mapping[str, Array]) -> dict[str, list[str]]:
    """The tables on offer, the likeliest first. X and y are usually saved apart, so they are put side by side."""
    extents = _extents(arrays)
    by_size = sorted(extents, key=lambda name: (_is_target(name), _share(name) != "train", -math.prod(extents[name])))
    choices: dict[str, list[str]] = {}
    placed: set[str] = set()
    for main in by_size:
        if main in placed:
            continue
        beside = [
            name
            for name, (rows, columns) in extents.items()
            if name != main
            and rows == extents[main][0]
            and (columns == 1 or _is_target(name))
            and _share(name) in (_share(main), "")
        ]
        together = sorted([main, *beside], key=_is_target)
        choices[" + ".join(together)] = together
        placed.update(together)
    first = sorted(
        choices,
        key=lambda key: (_share(key) != "train", -sum(math.prod(extents[name]) for name in choices[key])),
    )
    return {key: choices[key] for key in first} | {name: [name] for name in extents}


def from_arrays(arrays: Mapping[str, Array], others: Sequence[str], reading: Reading) -> Cells:
    """`others` names the file's variables that are not arrays."""
    choices = array_choices(arrays)
    extents = _extents(arrays)
    chosen = chosen_part(reading.sheet, choices, "variable") or next(iter(choices))
    names = choices[chosen]
    limits.check_shape(extents[names[0]][0], sum(extents[name][1] for name in names))
    columns = []
    for name in names:
        with library_reading():
            array = arrays[name].load()
        parts = _columns(array.ravel() if extents[name][1] == 1 else array, f"“{name}”")
        numbered = [f"{name}{place + 1}" for place in range(len(parts))] if len(parts) > 1 else [name]
        columns += [part.alias(label) for part, label in zip(parts, arrays[name].names or numbered, strict=True)]
    unused = [name for name in (*arrays, *others) if name not in names]
    cells = from_columns(columns, replace(reading, sheet=chosen), [source_note(names, unused)])
    named = len(names) > 1 or arrays[names[0]].names
    return replace(cells, header=cells.header if named else None, sheets=tuple(choices))


def source_note(used: Sequence[str], unused: Sequence[str]) -> Note:
    text = f"The table is made of {listed_names(used)}."
    return Note("source", f"{text} Left out: {listed_names(unused)}." if unused else text)
