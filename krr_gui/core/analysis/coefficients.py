"""A linear or quadratic model as an equation in the inputs' own units."""

import numpy as np

from krr_gui.core.model import KernelModel

CONSTANT = "constant"
MOST_QUADRATIC_FEATURES = 50  # These give 1,325 terms.


def coefficients(model: KernelModel) -> dict[str, float] | None:
    """Return the coefficient of each term of f, such as "a", "a × b" or "a²", or None for any other kind of model."""
    preparation = model.preparation
    names = [f"[{name}]" if name == CONSTANT else name for name in preparation.feature_names]
    shift = preparation.shift
    if model.slopes is not None:
        slopes = model.slopes / preparation.scale
        return {CONSTANT: model.bias - float(slopes @ shift), **dict(zip(names, slopes.tolist(), strict=True))}
    settings = model.settings
    if not settings.is_quadratic or len(names) > MOST_QUADRATIC_FEATURES:
        return None
    # Each centre's kernel is (a·x + c)² for x in its own units, so the weighted sum can be multiplied out.
    kernel = model.kernel
    a = kernel.gamma * kernel.scaled(kernel.scaled(model.centers)) / preparation.scale
    c = settings.coef0 - a @ shift
    products = a.T @ (model.weights[:, None] * a)
    linear = 2 * (model.weights * c) @ a
    squares = {}
    pairs = {}
    for first, second in zip(*np.triu_indices(len(names)), strict=True):
        if first == second and not preparation.is_value[first]:
            linear[first] += products[first, first]  # A column of 0 and 1 is its own square.
        elif first == second:
            squares[f"{names[first]}²"] = float(products[first, first])
        elif preparation.owner[first] != preparation.owner[second] or preparation.is_value[first]:
            pairs[f"{names[first]} × {names[second]}"] = float(2 * products[first, second])
    constant = model.bias + float(model.weights @ c**2)
    return {CONSTANT: constant, **dict(zip(names, linear.tolist(), strict=True)), **pairs, **squares}
