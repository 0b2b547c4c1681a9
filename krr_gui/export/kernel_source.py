"""A kernel as Python source, for the scripts that we write."""

import inspect

from krr_gui.core.kernels.families import KERNELS, effective_gamma
from krr_gui.core.settings import Settings

_MEASURES = {
    "squared": "np.array([((B - row) ** 2).sum(axis=1) for row in A])",
    "manhattan": "np.array([np.abs(B - row).sum(axis=1) for row in A])",
    "dot": "(A @ B.T)",
}


def kernel_source(settings: Settings) -> str:
    """Defines kernel(A, B), the matrix of k between the rows of A and those of B."""
    kernel = KERNELS[settings.kernel]
    if not kernel.parameters:
        return "def kernel(A, B):\n    return A @ B.T\n"
    function, arguments = kernel.formula(settings)
    formula = inspect.getsource(function).replace(": Any = ", "=").replace(": Any", "").replace(" -> Any", "")
    passed = "".join(f", {name}={value!r}" for name, value in arguments.items())
    call = f"{function.__name__}({effective_gamma(settings)!r} * {_MEASURES[kernel.measure]}{passed})"
    return f"{formula}\n\ndef kernel(A, B):\n    return {call}\n"
