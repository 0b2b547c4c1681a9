"""One compiled loop from two rows' features to their kernel value to the sum that uses it, with no matrix between.

The loop is built from two expressions: a feature's share of the measure, of `a` and `b`, and the formula, of `s`.
`kernels/tracing.py` writes both from the kernel's own functions. This needs numba, so import it where it is used.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from krr_gui.core.numerics.compiled import FAST, compiled, exp32, exp64
from krr_gui.core.types import Floats

FILL, ADD, TIMES, MIRROR = range(4)
CACHE_BYTES = 42_000  # The features of the centres in hand take at most this, so that they stay in the L1 cache.


def _evaluate(expression: str, a: Any, b: Any) -> Any:
    """Evaluate an expression, in compiled code only. Its constants take the precision of `a`, and not float64."""


@overload(_evaluate, prefer_literal=True, jit_options={"fastmath": FAST, "forceinline": True}, strict=False)
def _compile_expression(expression: Any, a: Any, b: Any) -> Any:
    if not isinstance(expression, types.StringLiteral):
        return None
    names = {"real": np.float32, "exp": exp32} if a == types.float32 else {"real": np.float64, "exp": exp64}
    return eval(f"lambda expression, a, b: {expression.literal_value}", {"sqrt": np.sqrt, **names})


@functools.cache
def loop_for(share: str, formula: str) -> Callable[..., None]:
    @compiled(fastmath=FAST | {"reassoc"}, error_model="numpy")
    def loop(
        task: int, rows: Floats, columns: Floats, count: int, out: Floats, weights: Floats, sums: Floats, factor: float
    ) -> None:
        """Evaluate K between the rows and the first `count` centres. The rows of `columns` are features, in fours.

        FILL and ADD write factor · K into `out`. TIMES adds factor · K `weights` to the end of `sums`. MIRROR is for
        rows that are the centres next after `count`: it adds their share of the symmetric product on both sides.
        """
        widest = min(512, 64 * max(1, CACHE_BYTES // (64 * len(columns) * columns.itemsize)))
        measure = np.empty(widest, rows.dtype)
        back = np.empty(widest, rows.dtype)
        zero = rows.dtype.type(0)
        own = len(sums) - len(rows)
        for first in range(0, count, widest):
            width = min(widest, count - first)
            near = weights[first : first + width]
            back[:] = 0
            for i in range(len(rows)):
                for f in range(0, len(columns), 4):
                    a = rows[i, f]
                    b = rows[i, f + 1]
                    c = rows[i, f + 2]
                    d = rows[i, f + 3]
                    p = columns[f, first : first + width]
                    q = columns[f + 1, first : first + width]
                    r = columns[f + 2, first : first + width]
                    t = columns[f + 3, first : first + width]
                    for j in range(width):
                        before = measure[j] if f else zero
                        measure[j] = (
                            before
                            + (_evaluate(share, a, p[j]) + _evaluate(share, b, q[j]))
                            + (_evaluate(share, c, r[j]) + _evaluate(share, d, t[j]))
                        )
                total = zero
                if task == TIMES:
                    for j in range(width):
                        total += _evaluate(formula, measure[j], zero) * near[j]
                elif task == MIRROR:
                    weight = weights[count + i]
                    for j in range(width):
                        value = _evaluate(formula, measure[j], zero)
                        total += value * near[j]
                        back[j] += value * weight
                else:
                    line = out[i, first : first + width]
                    scale = rows.dtype.type(factor)
                    for j in range(width):
                        measure[j] = scale * _evaluate(formula, measure[j], zero)
                    for j in range(width):
                        line[j] = measure[j] + line[j] if task == ADD else measure[j]
                    continue
                sums[own + i] += factor * total
            if task == MIRROR:
                for j in range(width):
                    sums[first + j] += factor * back[j]

    return loop
