"""Finding the few inputs that matter among many, even if they only matter together.

A likelihood on a small sample has no slope towards such inputs. So each input is cut into bins, and an analysis of
variance on many rows tests every input, and every pair, for an effect on the target or on its spread.
"""

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.types import Flags, Floats, Indices
from krr_gui.core.validation.samples import distinct_sample

LEAST_INPUTS = 5
MOST_INPUTS = 300
BINS = 5
MOST_CELLS = 1_000_000  # The sample has at most this many rows × inputs.
FALSE_ALARM = 0.01  # This is the chance that any idle input is kept (Bonferroni).


def active_inputs(dataset: Dataset, seed: int) -> tuple[int, ...]:
    """Return the places of the inputs that have an effect.

    Return none if they are more than half of all, or if each shows in the mean by itself, as a likelihood finds those.
    """
    from scipy.special import chdtri

    count = len(dataset.inputs)
    if not LEAST_INPUTS <= count <= MOST_INPUTS:
        return ()
    rows = distinct_sample(dataset, MOST_CELLS // count, seed)
    bins = np.column_stack([_bins(column) for column in dataset.X[rows].T])
    members = (bins[:, :, None] == np.arange(BINS)).reshape(len(rows), -1).astype(np.float32)
    sizes = members.T @ members
    y = dataset.y[rows]

    def effects(values: Floats) -> tuple[Flags, Flags]:
        """Return which inputs have an effect on the values alone, and which have one in a pair."""
        sums = members.T @ (members * _standard_ranks(values)[:, None].astype(np.float32))
        # This is the sum of squares between the cells of each pair. On the diagonal, it is that between one's bins.
        between = (sums**2 / sizes.clip(1)).reshape(count, BINS, count, BINS).sum(axis=(1, 3))
        alone = between.diagonal()
        together = (between - alone - alone[:, None]).max(axis=1)
        tests = 2 * count, count * (count - 1)
        return (
            alone > chdtri(BINS - 1, FALSE_ALARM / 2 / tests[0]),
            together > chdtri((BINS - 1) ** 2, FALSE_ALARM / 2 / tests[1]),
        )

    is_plain, is_paired = effects(y)
    is_active = np.any([is_plain, is_paired, *effects(np.abs(y - np.median(y)))], axis=0)
    is_worth_trying = is_plain.sum() < is_active.sum() <= count / 2
    return tuple(np.flatnonzero(is_active).tolist()) if is_worth_trying else ()


def _bins(values: Floats) -> Indices:
    """Return the bin of each value. Bins hold about as many rows each, and equal values share one."""
    return np.searchsorted(np.sort(values), values) * BINS // len(values)


def _standard_ranks(values: Floats) -> Floats:
    """Ranks keep a few wild targets from deciding the tests."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray((ranks - ranks.mean()) / (ranks.std() or 1))
