"""The kernel matrix of some training rows, in an order that puts alike rows side by side."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.teaching.directions import some_rows
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, Indices

MOST_ROWS = 200
NEIGHBOURLY = 0.5  # Rows are neighbours if k(x, z) / √(k(x, x) k(z, z)) is at least this.


@dataclass(frozen=True, eq=False)
class KernelMatrix:
    dataset: Dataset
    model: TrainedModel
    rows: Indices
    values: Floats

    def neighbours(self, place: int) -> Indices:
        """Return the training rows that are alike to the one at this place in the matrix."""
        own = np.sqrt(self.values.diagonal().clip(0))
        return np.compress(self.values[place] >= NEIGHBOURLY * own * own[place], self.rows)


def _in_order(X: Floats) -> Indices:
    """Return the leaf order of Ward's clustering (Ward, 1963), or the sorted order of a single feature."""
    if X.shape[1] == 1:
        return np.argsort(X[:, 0], kind="stable")
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import pdist

    return np.asarray(leaves_list(linkage(pdist(X), "ward", optimal_ordering=True)))


def kernel_matrix(dataset: Dataset, model: TrainedModel, earlier: KernelMatrix | None) -> KernelMatrix:
    """Return the matrix. Its order does not depend on gamma, so that of `earlier` is kept where it still holds."""
    settings = model.settings
    X = dataset.prepared(settings.preparing)[1]
    before = earlier.model.settings if earlier and earlier.dataset is dataset else None
    if earlier and before and (before.preparing, before.scales) == (settings.preparing, settings.scales):
        rows = earlier.rows
    else:
        rows = some_rows(dataset, MOST_ROWS)
        rows = rows[_in_order(model.kernel.scaled(X[rows]))]
    return KernelMatrix(dataset, model, rows, model.kernel.basis(X[rows]).matrix(X[rows]))
