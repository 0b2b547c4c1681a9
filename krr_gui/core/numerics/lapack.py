"""In-place BLAS and LAPACK on row-major views, without the GIL.

`scipy.linalg` holds the GIL and would freeze the window, so its Cython routines are called through ctypes. Fortran
sees each array transposed: our lower triangle is its upper one.
"""

import ctypes
import functools
from typing import Any

import numpy as np

from krr_gui.core.types import Floats


@functools.cache
def _routine(name: str) -> Any:
    from scipy.linalg import cython_blas, cython_lapack

    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name]
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.CFUNCTYPE(None)(address_of(capsule, name_of(capsule)))


def _call(name: str, like: Floats, *arguments: Any) -> None:
    """Pass everything by reference, and each matrix with its leading dimension."""
    prefix, real = ("s", ctypes.c_float) if like.dtype == np.float32 else ("d", ctypes.c_double)
    passed: list[Any] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            rows, columns = argument.shape
            if argument.dtype != like.dtype or (rows and columns > 1 and argument.strides[1] != like.itemsize):
                raise TypeError("Matrices must be row-major and of one type.")
            leading = max(argument.strides[0] // like.itemsize, columns, 1)
            passed += [ctypes.c_void_p(argument.ctypes.data), ctypes.byref(ctypes.c_int(leading))]
        elif isinstance(argument, float):
            passed.append(ctypes.byref(real(argument)))
        elif isinstance(argument, int):
            passed.append(ctypes.byref(ctypes.c_int(argument)))
        else:
            passed.append(argument)
    _routine(prefix + name)(*passed)


def subtract_product(out: Floats, a: Floats, b: Floats) -> None:
    """Subtract a bᵀ from `out`."""
    _call("gemm", out, b"T", b"N", out.shape[1], out.shape[0], a.shape[1], -1.0, b, a, 1.0, out)


def add_column_product(out: Floats, a: Floats, b: Floats) -> None:
    """Add aᵀ b to `out`."""
    _call("gemm", out, b"N", b"T", out.shape[1], out.shape[0], len(a), 1.0, b, a, 1.0, out)


def add_gram(out: Floats, a: Floats, factor: float = 1.0) -> None:
    """Add factor · a aᵀ to the lower triangle of `out`."""
    _call("syrk", out, b"U", b"T", len(out), a.shape[1], factor, a, 1.0, out)


def add_column_gram(out: Floats, a: Floats) -> None:
    """Add aᵀ a to the lower triangle of `out`."""
    _call("syrk", out, b"U", b"N", len(out), len(a), 1.0, a, 1.0, out)


def solve_rows(lower: Floats, rows: Floats, transposed: bool = False) -> None:
    """Replace each row r by L⁻¹ r, or by L⁻ᵀ r if `transposed`."""
    shape = b"U", b"N" if transposed else b"T", b"N", len(lower)
    if len(rows) == 1:
        _call("trsv", rows, *shape, lower, rows.T)
    else:
        _call("trsm", rows, b"L", *shape, len(rows), 1.0, lower, rows)


def _in_place(name: str, matrix: Floats) -> None:
    failure = ctypes.c_int()
    _call(name, matrix, b"U", len(matrix), matrix, ctypes.byref(failure))
    if failure.value or not np.isfinite(matrix.diagonal()).all():
        raise np.linalg.LinAlgError("The matrix is not positive definite.")


def factor(matrix: Floats) -> None:
    """Replace the lower triangle by its Cholesky factor."""
    _in_place("potrf", matrix)


def invert_from_factor(lower: Floats) -> None:
    """Replace a Cholesky factor L by the lower triangle of (L Lᵀ)⁻¹."""
    _in_place("potri", lower)
