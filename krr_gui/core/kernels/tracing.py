"""A kernel's functions as expressions, for the compiled loop. They are traced, so none is written a second time."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

_FORMS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "matmul": "({} * {})",
    "divide": "({} / {})",
    "minimum": "min({}, {})",
    "negative": "(-{})",
    "absolute": "abs({})",
    "exp": "exp({})",
    "sqrt": "sqrt({})",
}


class Symbol(NDArrayOperatorsMixin):
    """An expression for one feature or one entry, so a sum over features leaves it as it is."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> "Symbol":
        texts = (each.text if isinstance(each, Symbol) else f"real({float(each)!r})" for each in operands)
        return Symbol(_FORMS[ufunc.__name__].format(*texts))

    def sum(self, axis: int) -> "Symbol":
        return self
