"""MATLAB files. Their readers can crash on a damaged one, so they run in a child process, which is this module."""

import io
import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from krr_gui.core.types import KrrError
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.table import chosen_part

SIDE_BY_SIDE = " + "  # joins the names of variables that are read as one table
Shapes = dict[str, tuple[int, ...]]


def read_variables(data: bytes, wanted: str | None) -> tuple[dict[str, Any], Any]:
    """The `choices`, the one `chosen` and its `header`; and its matrix."""
    command = [sys.executable, "-P", "-m", __name__, json.dumps(wanted)]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode:
        raise KrrError("It is damaged, and crashed MATLAB's file reader.")
    output = io.BytesIO(done.stdout)
    if "error" in (described := json.loads(output.readline())):
        raise KrrError(described["error"])
    return described, np.load(output, allow_pickle=False)


def _open_hdf5(data: bytes) -> tuple[Shapes, Callable[[str], Any]]:
    import h5py

    def is_numeric(item: Any) -> bool:
        within = isinstance(item, h5py.Dataset) and not item.external and not item.is_virtual
        return within and item.dtype.kind in "biuf" and item.attrs.get("MATLAB_class") != b"char"

    file = h5py.File(io.BytesIO(data))
    names = (name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink))
    return {name: file[name].shape[::-1] for name in names if is_numeric(file[name])}, lambda name: file[name][()].T


def _open_classic(data: bytes) -> tuple[Shapes, Callable[[str], Any]]:
    import scipy.io
    import scipy.sparse

    def load(name: str) -> Any:
        matrix = scipy.io.loadmat(io.BytesIO(data), variable_names=[name])[name]
        return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix

    numeric = ("double", "single", "int", "uint", "logical", "sparse")
    return {name: shape for name, shape, kind in scipy.io.whosmat(io.BytesIO(data)) if kind.startswith(numeric)}, load


def _read(data: bytes, wanted: str | None) -> tuple[dict[str, Any], Any]:
    stored, load = (_open_hdf5 if data.startswith(b"MATLAB 7.3") else _open_classic)(data)
    shapes = {
        name: shape[::-1] if shape[0] == 1 else shape
        for name, shape in stored.items()
        if len(shape) == 2 and max(shape) > 1
    }
    if not shapes:
        raise KrrError("It holds no numeric matrix. Save a table or a struct with table2array or writetable first.")
    largest = max(shapes, key=lambda name: shapes[name][0] * shapes[name][1])
    # X and y are usually saved apart, so vectors as long as the largest matrix are offered beside it.
    vectors = [name for name in shapes if name != largest and shapes[name] == (shapes[largest][0], 1)]
    together = sorted([largest, *vectors], key=lambda name: (name.lower().startswith(("y", "target")), name != largest))
    choices = list(dict.fromkeys([SIDE_BY_SIDE.join(together), *shapes]))
    chosen = chosen_part(wanted, choices, "variable") or choices[0]
    names = chosen.split(SIDE_BY_SIDE)
    limits.check_shape(shapes[names[0]][0], sum(shapes[name][1] for name in names))
    header = [f"{name}{place + 1 if shapes[name][1] > 1 else ''}" for name in names for place in range(shapes[name][1])]
    matrix = np.hstack([load(name).reshape(shapes[name]) for name in names])
    return {"choices": choices, "chosen": chosen, "header": header if len(names) > 1 else None}, matrix


def _answer() -> None:
    try:
        with library_reading():
            described, matrix = _read(sys.stdin.buffer.read(), json.loads(sys.argv[1]))
            np.save(content := io.BytesIO(), matrix, allow_pickle=False)
    except KrrError as error:
        described, content = {"error": str(error)}, io.BytesIO()
    sys.stdout.buffer.write(json.dumps(described).encode() + b"\n" + content.getvalue())


if __name__ == "__main__":
    _answer()
