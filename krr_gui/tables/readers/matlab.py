"""MATLAB files."""

import io
from contextlib import suppress
from functools import partial
from typing import Any

from krr_gui.core.monitor import Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables.blame import library_reading
from krr_gui.tables.readers.frames import listed_names
from krr_gui.tables.readers.matrices import Array, array_choices, from_arrays
from krr_gui.tables.table import Cells, Reading

_NUMERIC = {"double", "single", "logical", "sparse", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}
Variables = dict[str, Array | None]  # None for one that is not numeric


def read_mat(data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    variables = _open_hdf5(data) if data.startswith(b"MATLAB 7.") else _open_classic(data)
    arrays = {name: array for name, array in variables.items() if array}
    if not array_choices(arrays):
        held = f", only {listed_names(variables)}" if variables else ""
        raise KrrError(
            f"It holds no numeric matrix{held}. Save a table or a struct with table2array or writetable first."
        )
    return from_arrays(arrays, [name for name in variables if name not in arrays], reading)


def _open_hdf5(data: bytes) -> Variables:
    import h5py

    def as_array(item: Any) -> Array | None:
        if not isinstance(item, h5py.Dataset) or item.external or item.is_virtual or "MATLAB_empty" in item.attrs:
            return None
        # Strings and tables are stored as integers too, so only the class tells them from data.
        kind = item.attrs.get("MATLAB_class", "double")
        numeric = item.dtype.kind in "biuf" and (kind.decode() if isinstance(kind, bytes) else kind) in _NUMERIC
        return Array(item.shape[::-1], lambda: item[()].T) if numeric else None

    with library_reading():
        file = h5py.File(io.BytesIO(data))
        names = [name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
        return {name: as_array(file[name]) for name in names if not name.startswith("#")}


def _open_classic(data: bytes) -> Variables:
    import scipy.io
    import scipy.sparse

    def load(name: str, part: io.BytesIO) -> Any:
        matrix = scipy.io.loadmat(part)[name]
        return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix

    variables: Variables = {}
    with library_reading():
        # whosmat fails at a string or a table, so it is shown one variable at a time.
        for name, part in scipy.io.matlab.varmats_from_mat(io.BytesIO(data)):
            if not name:  # the workspace of function handles and objects
                continue
            try:
                [(_, shape, kind)] = scipy.io.whosmat(part)
            except TypeError:
                with suppress(LookupError, ValueError):  # an object keeps its name among its contents
                    name = load(name, part)[0]["s0"].decode()
                variables[name] = None
            else:
                variables[name] = Array(shape, partial(load, name, part)) if kind in _NUMERIC else None
    return variables
