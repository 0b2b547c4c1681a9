"""The closed form's leave-one-out residuals without refitting: w = P y, and row i's residual is w_i / P_ii."""

import math

import numpy as np

from krr_gui.core.numerics import lapack
from krr_gui.core.types import Floats


def weights_map(system: Floats, intercept: bool) -> tuple[Floats, float]:
    """P and the log determinant, from K + ridge I, which is overwritten. Raises LinAlgError if that is singular.

    With G = (K + ridge I)⁻¹ and u = G 1, P is G − u uᵀ / Σu, or G itself if there is no intercept.
    """
    lapack.factor(system)
    log_determinant = 2 * float(np.log(system.diagonal()).sum())
    lapack.invert_from_factor(system)
    inverse = np.tril(system)
    inverse += np.tril(system, -1).T
    if intercept:
        ones = inverse.sum(axis=1)
        inverse -= np.outer(ones, ones / ones.sum())
        log_determinant += math.log(ones.sum())
    return inverse, log_determinant
